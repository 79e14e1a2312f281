"""Rows that look like samples but must not be diagnosed: shifted cells, and totals or limits."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from dga_core._utils.notes import Notes
from dga_core.reader.cells import Cells, column_text
from dga_core.reader.names import SUMMARY, columns_for
from dga_core.reader.numbers import is_gas_value

_NAME_OR_SUMMARY = "max|min|.* limits?"
_REMARKS = r"comment|remark|note|observa|obs\b|bemerk|kommentar|coment|备注|примеч"


def shifted_rows(cells: Cells, body: pd.DataFrame, gases: Collection[int]) -> Notes:
    """A note on each line of a text file whose cells may not be under their headers. `gases` are positions."""
    notes = Notes(len(body))
    if cells.lengths is None:
        return notes
    lengths = cells.lengths[body.index].to_numpy()
    # Some programs end every line with a separator. If only some lines are longer than the header, they are shifted.
    width, full = len(cells.header), lengths[lengths >= len(cells.header)]
    misshapen = body.index.isin(cells.misshapen) | (lengths > (full.min() if len(full) else width))
    lengths = np.minimum(lengths, width)
    split = ~misshapen & (cells.separator == ",") & _split_at_thousands(cells.header, body, lengths, gases)
    short = ~misshapen & ~split & _lost_a_cell(cells.header, body, lengths, gases, misshapen | split)
    for rows, words in (
        (misshapen, "the cells of line {} do not line up with the header: give it one cell for each column"),
        (
            split,
            "the cells of line {} may be shifted by a comma in a number, as in 1,820: remove that comma or, if there "
            "is none, save the file as .xlsx",
        ),
        (short, "line {} has fewer cells than the header, so they may be shifted: keep a separator for every column"),
    ):
        notes.choose(np.where(rows, rows.cumsum() - 1, -1), [words.format(line) for line in body.index[rows]])
    return notes


def _lost_a_cell(
    header: list[str], body: pd.DataFrame, lengths: np.ndarray, gases: Collection[int], shifted: np.ndarray
) -> np.ndarray:
    """Some programs leave off the empty cells at the end of a line, so a short line is not always wrong.

    It is wrong if it has no number in the last column in which the file's usual lines have one.
    """
    is_short = lengths < len(header)
    if not is_short.any() or shifted.all():
        return np.zeros(len(body), dtype=bool)
    counts = np.bincount(lengths[~shifted])
    usual = np.flatnonzero(counts == counts.max())[-1]
    for i in body.columns[body.columns < usual][::-1]:
        number, filled = is_gas_value(body[i]), (body[i].str.strip() != "").to_numpy()
        if i in gases or 2 * number[~shifted].sum() > filled[~shifted].sum():
            return is_short & ~number & ((lengths < usual) | (filled & (i > min(gases)) & (lengths == i + 1)))
    return np.zeros(len(body), dtype=bool)


def _split_at_thousands(
    header: list[str], body: pd.DataFrame, lengths: np.ndarray, gases: Collection[int]
) -> np.ndarray:
    """An unquoted 1,820 makes no line too long if the line leaves off an empty last column.

    Such a line shows two signs: a short number before one of three digits, and a number in a last column that
    otherwise holds text or nothing.
    """
    split = np.zeros(len(body), dtype=bool)
    for last in body.columns[body.columns > max(gases)]:
        if not (lengths == last + 1).any() or any(columns_for(role, [header[last]]) for role in ("age", "O2/N2", "id")):
            continue
        number = is_gas_value(body[last])
        rows = np.flatnonzero(number & (lengths == last + 1))
        n_words_or_absent = (~number & ((body[last] != "").to_numpy() | (lengths <= last))).sum()
        is_remark = re.search(_REMARKS, header[last], re.IGNORECASE)
        if not (is_remark or number.sum() <= max(n_words_or_absent, len(body) > 1)):
            continue
        pair = np.zeros(len(rows), dtype=bool)
        for i in (i for i in body.columns if i <= max(gases) and i + 1 in body):
            before, after = body[i].iloc[rows], body[i + 1].iloc[rows]
            pair |= (before.str.fullmatch(r"[1-9]\d{0,2}") & after.str.fullmatch(r"\d{3}(?:\.\d+)?\s*")).to_numpy()
        if is_remark or pair.sum() == number.sum():  # One number without such a pair shows that numbers belong here.
            split[rows[pair]] = True
    return split


def summary_rows(cells: Cells, body: pd.DataFrame, gases: Collection[int]) -> Notes:
    """A note on each row that is labelled as a total, an average or a limit. A row with a date is a sample."""
    dates, names = columns_for("date", cells.header), columns_for("site", cells.header)
    names += columns_for("transformer", cells.header)
    dated, named, sure, doubtful = np.zeros((4, len(body)), dtype=bool)
    for i in (i for i in body if cells.header[i] in dates):
        dated |= column_text(body[i]).str.contains("[0-9]").to_numpy()
    label = np.full(len(body), None)
    for i in body.select_dtypes(["object", "string", "category"]).columns.difference(list(gases)):
        position, distinct = pd.factorize(text := column_text(body[i]))
        words = pd.Series(distinct).str.lower().str.strip(" :.()*")
        is_summary, is_either = (words.str.fullmatch(one).to_numpy()[position] for one in (SUMMARY, _NAME_OR_SUMMARY))
        # To the right of the gases, "Average" is a remark on the sample, unless nothing else names the row.
        is_right = i > min(gases)
        found = (is_summary | is_either) & ~dated & ~(named & is_right)
        may_be_a_name = ~is_summary & (named | (cells.header[i] in names)) & ~dated.any()
        sure, doubtful = sure | (found & ~(may_be_a_name | is_right)), doubtful | found
        label[found] = text[found].str.strip()
        named |= (words != "").to_numpy()[position]
    # A station may be called Max or City Limits. Such a row is a summary only next to one, or below the last sample.
    closing = np.logical_and.accumulate(doubtful[::-1])[::-1]
    beside = np.r_[False, sure[:-1]] | np.r_[sure[1:], False]
    label[~(sure | closing | beside)] = None
    position, distinct = pd.factorize(label)
    notes = Notes(len(body))
    advice = "marks a row of totals or limits, not a sample: if it is a sample, change that cell"
    notes.choose(position, [f'"{text}" {advice}' for text in distinct])
    return notes
