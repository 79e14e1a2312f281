"""Labelled data by name or path."""

import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from dga_core._utils.errors import InputError
from dga_core.data import corpus
from dga_core.data.sources import SOURCES, DataUnavailable, fetch_all, read_source
from dga_core.data.synthetic import synthetic_rows
from dga_core.reader.cells import column_text
from dga_core.reader.names import columns_for, fault_code
from dga_core.reader.samples import read_samples
from dga_core.vocabulary import GASES, MEANINGS

REAL_SETS = ("corpus", *SOURCES)


def real_data_available() -> bool:
    """Whether the sources are cached or can be fetched. A corrupt file raises instead."""
    try:
        return bool(fetch_all())
    except DataUnavailable:
        return False


def published_rows(name: str = "corpus") -> pd.DataFrame:
    names = corpus.CORPUS_SOURCES if name == "corpus" else [name]
    return corpus.with_fault(pd.concat([read_source(source) for source in names], ignore_index=True))


def load_dataset(name: str | Path = "synthetic", raw: bool = False, **reading: Any) -> pd.DataFrame:
    """A table of id, the five gases in ppm, fault, fault_detail, source and group.

    name : "corpus", one of the sources, "synthetic", or the path of a labelled file.
    raw : give a source as published, with its defects and duplicates.
    reading : options of `read_samples`, for a file.

    The corpus also has `sources`: every source that holds the sample. Keep a group on one side of a split.
    """
    if name == "synthetic":
        return corpus.with_groups(corpus.with_fault(synthetic_rows()))[corpus.COLUMNS]
    if name not in REAL_SETS:
        if not Path(name).exists():
            raise InputError(f"{name} is neither a file nor one of {', '.join(REAL_SETS)}, synthetic.")
        return _labelled_file(Path(name), reading)
    rows = published_rows(str(name))
    if raw:
        return corpus.with_groups(rows)[corpus.COLUMNS]
    samples = corpus.distinct_samples(corpus.repair(rows))
    return corpus.with_groups(samples[~samples["conflict"]])[corpus.COLUMNS + ["sources"] * (name == "corpus")]


def _text(column: pd.Series) -> pd.Series:
    """Blank where a cell only says that it is not known."""
    text = column_text(column).str.strip()
    return text.mask(text.str.fullmatch(r"[-–—?]+|n/?a|unknown", case=False), "")


def _labels(samples: pd.DataFrame, path: Path) -> pd.Series:
    def codes(header: str) -> pd.Series:
        typed = _text(samples[header]).str.replace(r"^(\d+)\.0+$", r"\1", regex=True)
        return typed.map({label: fault_code(label) for label in typed.unique()})

    names = [header for role in ("id", "transformer") for header in columns_for(role, samples.columns)]
    others = samples.select_dtypes(exclude="float").columns.drop(names)  # Transformers are often called T1 and T2.
    named = ["fault"] if "fault" in samples else columns_for("fault", samples.columns)
    found = named or [header for header in others if codes(header).isin(MEANINGS).mean() > 0.5]
    if len(found) != 1:
        cause = f"could be in any of {', '.join(map(repr, found))}" if found else "were not found"
        raise InputError(f'{path}: the fault labels {cause}. Name their column "fault".')
    labels = codes(found[0])
    # "Bushing" and "bushing" are one class, spelt as it first appears.
    return labels.groupby(labels.str.casefold()).transform("first")


def _labelled_file(path: Path, reading: dict[str, Any]) -> pd.DataFrame:
    samples = read_samples(path, **reading)
    labels, row_numbers = _labels(samples, path), (samples.index + 1).astype(str)
    ids, units = (columns_for(role, samples.columns) for role in ("id", "transformer"))
    rows = samples[list(GASES)].assign(
        id=_text(samples[ids[0]]) if ids else row_numbers, fault_detail=labels, source=path.name
    )
    usable = (samples[list(GASES)] >= 0).all(axis=1) & (labels != "")
    if not usable.any():
        raise InputError(f"{path}: no row has both five readable gases and a label.")
    if not usable.all():
        warnings.warn(
            f"{path.name}: {(~usable).sum()} of {len(rows)} rows lack a label or a readable gas and are left "
            f"out, starting with sample {', '.join(row_numbers[~usable][:5])}.",
            stacklevel=3,
        )
    unit = _text(samples.loc[usable, units[0]]).str.casefold().replace("", None).to_numpy() if units else None
    return corpus.with_groups(corpus.with_fault(rows[usable]), unit)[corpus.COLUMNS]
