"""Labelled data by name, from a file or from a table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from dga_core._utils.errors import InputError
from dga_core.data import corpus
from dga_core.data.labelled import labelled_rows
from dga_core.data.sources import SOURCES, DataUnavailable, fetch_all, read_source
from dga_core.data.synthetic import synthetic_rows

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
    **reading: Any,
) -> pd.DataFrame:
    """Load labelled samples, with groups of rows that must stay on one side of any split.

    Parameters
    ----------
    name : str, Path or DataFrame, default "synthetic"
        "corpus", a source such as "tc10" or "ufpa", "synthetic", or your own labelled file or table.
    raw : bool, default False
        Give a source as published, with its defects and duplicates. For your own data, keep each row's position
        as its index, so that rows which were left out show as gaps.
    label : str, optional
        The header of the column of true labels in your own data.
    labels : mapping, optional
        What your labels mean, such as `{1: "PD", "NO": "N"}`. Fault codes and their usual names need no entry.
    group : str, optional
        The header of the column that names each sample's transformer.
    **reading
        Options of `read_samples`.

    Returns
    -------
    DataFrame
        `id`, the five gases in ppm, `fault` (with T1 and T2 merged into T12), `fault_detail` (as recorded), `source`
        and `group`. The corpus also has `sources`, which lists every source that holds the sample. For your own
        data, `attrs["columns"]` says which columns were taken for the labels and the groups.

    Examples
    --------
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
        rows = labelled_rows(own, label, labels, group, reading)
        return rows if raw else rows.reset_index(drop=True)
    if name == "synthetic":
        return corpus.with_groups(corpus.with_fault(synthetic_rows()))[corpus.COLUMNS]
    rows = published_rows(str(name))
    if raw:
        return corpus.with_groups(rows)[corpus.COLUMNS]
    samples = corpus.distinct_samples(corpus.repair(rows))
    return corpus.with_groups(samples[~samples["conflict"]])[corpus.COLUMNS + ["sources"] * (name == "corpus")]
