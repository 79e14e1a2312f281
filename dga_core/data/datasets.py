"""Labelled data by name, from a file or from a table."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from dga_core._utils.errors import InputError
from dga_core.data import corpus
from dga_core.data.sources import SOURCES, DataUnavailable, fetch_all, read_source
from dga_core.data.synthetic import synthetic_rows
lazy from dga_core.data.labelled import labelled_rows  # The core's one door to the reader of users' files.

REAL_SETS = ("corpus", *SOURCES)


def real_data_available() -> bool:
    """Whether the corpus's sources are cached or can be fetched. A corrupt file raises an error instead."""
    try:
        return bool(fetch_all(corpus.CORPUS_SOURCES))
    except DataUnavailable:
        return False


def published_rows(name: str = "corpus") -> pd.DataFrame:
    """The rows of one source, or of the corpus's six, exactly as they were published."""
    names = corpus.CORPUS_SOURCES if name == "corpus" else [name]
    return corpus.with_fault(pd.concat([read_source(source) for source in names], ignore_index=True))


def load_dataset(
    name: str | Path | pd.DataFrame = "synthetic",
    raw: bool = False,
    *,
    label: str | None = None,
    labels: Mapping[Any, Any] | None = None,
    group: str | None = None,
    keep_t1_t2: bool = False,
    **file_options: Any,
) -> pd.DataFrame:
    """Load labelled samples, with groups of rows that must stay on one side of any split.

    `name` is "corpus", a source such as "tc10" or "ufpa", "synthetic", or your own labelled file or DataFrame. The
    result has `id`, the five gases in ppm, `fault` (with T1 and T2 merged into T12), `fault_detail` (as recorded),
    `source` and `group`. The corpus also has `sources`, which lists every source that holds the sample.

    - `raw` gives a source as published, with its defects and duplicates. For your own data, it keeps each row's
      position as its index, so that rows which were left out show as gaps.
    - `keep_t1_t2` keeps T1 and T2 apart in `fault`. Rows that say only T12 are then left out.
    - `label` and `group` are the headers of your columns of true labels and of transformers' names.
      `attrs["columns"]` says which were taken.
    - `labels` says what your labels mean, as in `{1: "PD", "NO": "N"}`. The usual names need no entry.
    - Any other option is one of `read_samples`.

    >>> mine = pd.DataFrame(
    ...     [["A", 58, 240, 71, 515, 2, 6], ["A", 74, 310, 90, 660, 3, 6], ["B", 880, 31, 6, 1, 0, 1]],
    ...     columns=["Trafo", "H2", "CH4", "C2H6", "C2H4", "C2H2", "code"],
    ... )
    >>> load_dataset(mine, label="code", labels={1: "PD", 6: "T3"}, group="Trafo")[["fault", "group"]].values.tolist()
    [['T3', 0], ['T3', 0], ['PD', 1]]
    """
    if isinstance(name, pd.DataFrame) or name not in (*REAL_SETS, "synthetic"):
        own = name if isinstance(name, pd.DataFrame) else Path(name)
        if isinstance(own, Path) and not own.exists():
            raise InputError(f"{name} is neither a file nor one of {', '.join(REAL_SETS)}, synthetic.")
        rows = labelled_rows(own, label, labels, group, file_options)
    else:
        rows = _named_rows(str(name), raw)
    if keep_t1_t2:
        apart = corpus.with_t1_t2_apart(rows)
        if len(apart) < len(rows):
            warnings.warn(
                f"{len(rows) - len(apart)} rows say T12, and not T1 or T2, so they are left out.", stacklevel=2
            )
        rows = apart
    return rows if raw else rows.reset_index(drop=True)


def _named_rows(name: str, raw: bool) -> pd.DataFrame:
    if name == "synthetic":
        return corpus.with_groups(corpus.with_fault(synthetic_rows()))[corpus.COLUMNS]
    rows = published_rows(name)
    if raw:
        return corpus.with_groups(rows)[corpus.COLUMNS]
    samples = corpus.distinct_samples(corpus.repair(rows))
    return corpus.with_groups(samples[~samples["conflict"]])[corpus.COLUMNS + ["sources"] * (name == "corpus")]


def t1_t2_note(rows: pd.DataFrame) -> str:
    """A sentence for the owner of these rows if `fault` merges their T1 and T2, and otherwise nothing."""
    n_merged = (rows["fault_detail"].isin(["T1", "T2"]) & (rows["fault"] == "T12")).sum()
    remedy = "--keep-t1-t2 (keep_t1_t2=True in Python) keeps them apart."
    return f"{n_merged} rows labelled T1 or T2 are merged into one class, T12. {remedy}" if n_merged else ""
