"""A user's labelled file or table as a data set."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dga_core._utils.errors import InputError
from dga_core.data import corpus
from dga_core.reader.cells import column_text
from dga_core.reader.finder import ColumnFinder, find_transformers
from dga_core.reader.labels import fault_labels, label_column, named_column
from dga_core.reader.names import columns_for
from dga_core.reader.samples import numbered_samples
from dga_core.rules import apply_rules
from dga_core.vocabulary import FAULTS, GASES, MEANINGS, as_classes, in_order

_CALLER = 4  # The stack level of the user's call to `load_dataset`, seen from a helper of `labelled_rows`.


class ColumnsChosen(UserWarning):
    """Says which columns were taken for the labels and the groups, where no option named them."""


def labelled_rows(
    data: Path | pd.DataFrame,
    label: str | None,
    labels: Mapping[Any, Any] | None,
    group: str | None,
    options: dict[str, Any],
) -> pd.DataFrame:
    """The usable rows in the columns of a data set, indexed by their positions. `load_dataset` has the options."""
    name = data.name if isinstance(data, Path) else "table"
    numbered = numbered_samples(data, **options)
    samples = numbered.reset_index(drop=True)
    gases = samples[list(GASES)]
    readable = (gases >= 0).all(axis=1)
    try:
        if label is None:
            label_header = label_column(
                samples, labels, lambda found: _follows_a_rule(gases[readable], found[readable])
            )
        else:
            label_header = named_column(samples, label, "label")
        units, group_headers = _units(samples, group)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None

    ids = columns_for("id", samples.columns)
    rows = gases.assign(
        id=column_text(samples[ids[0]]).str.strip() if ids else (samples.index + 1).astype(str),
        fault_detail=fault_labels(samples[label_header], labels),
        source=name,
    )
    if label_header == "fault" and {"fault_detail", "source"} <= set(samples):  # One of our own tables.
        finer = fault_labels(samples["fault_detail"])
        rows["fault_detail"] = rows["fault_detail"].mask(
            (rows["fault_detail"] == "T12") & finer.isin(["T1", "T2"]), finer
        )
        rows["source"] = column_text(samples["source"])
    usable = readable & (rows["fault_detail"] != "")
    if not usable.any():
        raise InputError(f"{name}: no row has both five readable gases and a label.")

    rows = corpus.with_groups(corpus.with_fault(rows[usable]), units[usable])[corpus.COLUMNS]
    rows = rows.set_axis(samples.index[usable])
    grouping = (
        f"rows are grouped by {', '.join(map(repr, group_headers))} and"
        if group_headers
        else "no column groups the rows, so they are grouped"
    )
    rows.attrs["columns"] = f"{name}: the labels are from {label_header!r}; {grouping} by their likeness."
    guessed = label_header not in (label, "fault") or not set(group_headers) <= {group, "group"}
    where = ("row", numbered.index) if isinstance(data, Path) else ("position", samples.index)
    _warn_about(rows, name, where[0], where[1][~usable.to_numpy()], labels or {}, guessed)
    return rows


def _units(samples: pd.DataFrame, group: str | None) -> tuple[np.ndarray, list[str]]:
    """Each row's transformer as a number or NaN, and the headers that say so. A chosen `group` is never split."""
    if group is None and "group" in map(str.casefold, samples) and not find_transformers(ColumnFinder(samples))[1]:
        group = "group"
    chosen = {} if group is None else {"transformer": named_column(samples, group, "group"), "site": ""}
    finder = ColumnFinder(samples, chosen)
    number, _ = find_transformers(finder)
    return np.where(number >= 0, number, np.nan), [header for taken in finder.taken.values() for header in taken]


def _follows_a_rule(gases: pd.DataFrame, labels: pd.Series) -> bool:
    """Whether some rule gives nearly all of these fault labels."""
    coarse = np.array(as_classes(labels.tolist(), FAULTS), dtype=object)
    faults = np.isin(coarse, FAULTS) & (coarse != "N")
    if faults.sum() < 5:
        return False
    answers = apply_rules(gases[faults], gate=False).values()
    return any(np.mean(np.array(as_classes(codes, FAULTS)) == coarse[faults]) >= 0.97 for codes in answers)


def _warn_about(
    rows: pd.DataFrame, name: str, place: str, left_out: pd.Index, meanings: Mapping[Any, Any], guessed: bool
) -> None:
    if guessed:
        warnings.warn(rows.attrs["columns"], ColumnsChosen, stacklevel=_CALLER)
    if len(left_out):
        warnings.warn(
            f"{name}: {len(left_out)} of {len(rows) + len(left_out)} rows lack a label or a readable gas "
            f"and are left out, starting with {place} {', '.join(map(str, left_out[:5]))}.",
            stacklevel=_CALLER,
        )
    settled = {*MEANINGS, *(str(value).strip() for value in meanings.values())}
    if unknown := [label for label in in_order(rows["fault"].unique()) if label not in settled]:
        warnings.warn(
            f"{name}: these labels are not known faults, so each is a class of its own: "
            f"{', '.join(map(repr, unknown[:10]))}{', ...' * (len(unknown) > 10)}. To give them fault codes, use "
            "--labels LABEL=CODE,... (labels= in Python).",
            stacklevel=_CALLER,
        )
