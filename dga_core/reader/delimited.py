"""A text file whose cells are set off by commas, semicolons, tabs, bars or spaces."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from dga_core._utils.errors import InputError
from dga_core.reader.cells import HEADER_SEARCH_ROWS, MAX_BYTES, Cells, GasCount, IsSample, best_header, check_size

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
_SEPARATORS = "\t;|, "  # The earlier wins a tie, because commas and spaces also occur inside cells.
_BLOCK_ROWS = 20_000
_QUOTE_ADVICE = "If it is a ditto mark or an inch sign, write the words out."


def delimited_cells(data: bytes, encoding: str | None, count: GasCount, is_sample: IsSample) -> Cells:
    text, encoding = _decoded(data, encoding)
    n_lines = max(text.count("\n"), text.count("\r"))
    check_size(n_rows=n_lines)
    head = list(islice(io.StringIO(text[:2_000_000], newline=""), HEADER_SEARCH_ROWS))

    def first_rows(separator: str) -> Iterator[list[str]]:
        return (next(_rows([line[: csv.field_size_limit()]], separator), []) for line in head)

    found = {mark: best_header(first_rows(mark), count) for mark in _SEPARATORS}
    separator = max(found, key=lambda mark: found[mark][0])
    if not found[separator][0]:  # No header was found, and the message should still show sensible cells.
        separator = max(_SEPARATORS[:-1], key="".join(head).count)
    *above, first = list(islice(first_rows(separator), found[separator][1] + 1)) or [[]]
    check_size(n_rows=n_lines, n_columns=len(first))

    cells, lengths, lines = _all_cells(text, len(above), separator)
    starts = lengths.cumsum() - lengths
    header = cells[: lengths[0]].to_pylist() if len(lines) else []
    if is_sample(header):
        header = [""] * len(header)
    else:
        starts, lengths, lines = starts[1:], lengths[1:], lines[1:]

    columns = {i: cells.take(pa.array(starts + i, mask=lengths <= i)).fill_null("") for i in range(len(header))}
    used = {i: column for i, column in columns.items() if header[i] or pc.any(pc.not_equal(column, "")).as_py()}
    body = pd.DataFrame({i: pd.array(column, dtype="str") for i, column in used.items()}, lines, copy=False)

    # An unquoted "35,2" among commas, or a blank among spaces, moves every later cell of its line.
    usual = max(len(header), int(np.bincount(lengths, minlength=1).argmax()))
    shifted = (lengths > usual) | ((separator == " ") & (lengths < len(header)))
    for i in range(len(header), usual):
        extra = pc.utf8_trim_whitespace(cells.take(pa.array(starts + i, mask=lengths <= i)).fill_null(""))
        shifted |= pc.not_equal(extra, "").to_numpy()
    return Cells(header, body, above, "line", separator, encoding, pd.Series(lengths, lines), body.index[shifted])


def _decoded(data: bytes, encoding: str | None) -> tuple[str, str]:
    # chardet names no encoding for a file with many control characters, and the default then holds.
    encoding = (
        encoding or chardet.detect(data, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    )
    try:
        return data.decode(encoding).removeprefix("\ufeff"), encoding
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"it cannot be read as text ({error}). If it is text, name its encoding with --encoding. Otherwise export "
            "the table as CSV or .xlsx."
        ) from None


def _rows(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _all_cells(text: str, skipped: int, separator: str) -> tuple[pa.ChunkedArray, np.ndarray, np.ndarray]:
    """The cells of all rows laid end to end, each row's number of cells, and the line on which it ends."""
    reader = _rows(islice(io.StringIO(text, newline=""), skipped, None), separator, strict=True)
    blocks: list[pa.Array] = []
    lengths: list[int] = []
    ends, end = [], 0
    try:
        while len(lengths) == len(blocks) * _BLOCK_ROWS:
            cells: list[str] = []
            for row in islice(reader, _BLOCK_ROWS):
                if reader.line_num > end + 1:
                    _check_one_sample(row, separator, skipped + end + 1)
                cells += row
                lengths.append(len(row))
                ends.append(end := reader.line_num)
            blocks.append(pa.array(cells, pa.large_string()))
    except csv.Error as error:
        raise InputError(
            f"a quotation mark in line {skipped + end + 1} is unbalanced ({error}). {_QUOTE_ADVICE}"
        ) from None
    whole = pa.chunked_array([pa.concat_arrays(blocks)])  # Cells are taken far more quickly from one block.
    return whole, np.array(lengths, dtype=int), skipped + np.array(ends, dtype=int)


def _check_one_sample(row: list[str], separator: str, line: int) -> None:
    """A quoted remark may take several lines, but two stray quotation marks can also join several samples."""
    lines = (text.split(separator) for text in separator.join(row).splitlines())
    n_samples = sum(sum(bool(re.fullmatch(r"\s*<?[\d.,]+\s*", cell)) for cell in cells) >= 3 for cells in lines)
    if n_samples > 1 and any(cell.count(separator) >= 4 and re.search("[\r\n]", cell) for cell in row):
        raise InputError(f"a quotation mark in line {line} joins it to the samples below. {_QUOTE_ADVICE}")
