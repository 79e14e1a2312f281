"""Short remarks on each of many samples, joined into one text per sample."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_SEPARATOR = "; "
_BLOCK_ROWS = 100_000


class Notes:
    """Collects remarks as numbers, and writes the text only once, because text is slow on a million rows.

    >>> notes = Notes(3)
    >>> notes.add(np.array([True, False, True]), "first")
    >>> notes.choose(np.array([-1, -1, 1]), ["unused", "second"])
    >>> list(notes.joined())
    ['first', '', 'first; second']
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._remarks: list[tuple[np.ndarray, pa.Array]] = []

    def add(self, where: np.ndarray, remark: str) -> None:
        """Give `remark` to the samples for which `where` is true."""
        self.choose(where.astype(np.int8) - 1, [remark])

    def choose(self, positions: np.ndarray, remarks: Sequence[str]) -> None:
        """Give each sample the remark at its position in `remarks`, or none where the position is -1."""
        if (positions >= 0).any():
            texts = pa.array(["", *(remark and _SEPARATOR + remark for remark in remarks)], pa.large_string())
            self._remarks.append(((positions + 1).astype(np.min_scalar_type(len(texts))), texts))

    def add_texts(self, texts: Any) -> None:
        """Give each sample its own text, which may be empty."""
        positions, distinct = pd.factorize(texts)
        self.choose(positions, [str(text) for text in distinct])

    def extend(self, other: Notes, rows: np.ndarray | slice = slice(None)) -> None:
        """Add the remarks of `other`, whose samples are these `rows` of ours."""
        for positions, texts in other._remarks:
            spread = np.zeros(self._size, dtype=positions.dtype)
            spread[rows] = positions
            self._remarks.append((spread, texts))

    def joined(self, rows: np.ndarray | None = None) -> Any:
        """The remarks on `rows`, or on every sample, as a pandas array of text. A row of -1 gives NaN."""
        rows = np.arange(self._size) if rows is None else rows
        nothing, blocks = pa.scalar("", pa.large_string()), []
        for start in range(0, len(rows), _BLOCK_ROWS):
            block = rows[start : start + _BLOCK_ROWS]
            parts = [texts.take(positions[block]) for positions, texts in self._remarks]
            text = pc.binary_join_element_wise(pc.if_else(block >= 0, nothing, None), *parts, nothing)
            blocks.append(pc.binary_replace_slice(text, 0, len(_SEPARATOR), ""))
        return pd.array(pa.chunked_array(blocks, pa.large_string()), dtype="str")
