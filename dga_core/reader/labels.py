"""The column of a labelled table that holds each sample's fault."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from dga_core._utils.errors import InputError
from dga_core.reader.cells import column_text
from dga_core.reader.names import ALL_GASES, columns_for, fault_code
from dga_core.reader.samples import READING_NOTE
from dga_core.vocabulary import MEANINGS

_COMPUTED = re.compile(
    r"duval|roger|d(?:o|oe|ö)rnenb|triang|pentagon|ratio(?![a-z])|key.?gas|(?<![a-z])(?:iec|ieee|pred)|method|model|"
    r"比值|三角|五边|预测",
    re.IGNORECASE,
)
# Transformers, bays and phases also have names such as T1, S and N, and any test may be OK. These prove nothing.
_EVERYDAY_CODES = r"[NST]|T\d+|OK"


def known_text(column: pd.Series) -> pd.Series:
    """A column as text, which is blank where a cell only says that it is not known. 1.0 is the same as 1."""
    text = column_text(column).str.strip().str.replace(r"^(\d+)\.0+$", r"\1", regex=True)
    return text.mask(text.str.fullmatch(r"[-–—?]+|n/?a|unknown", case=False), "")


def fault_labels(column: pd.Series, meanings: Mapping[Any, Any] | None = None) -> pd.Series:
    """Each cell's fault code. `meanings` comes first, and a label that has no code stays as it was typed."""
    typed, meanings = known_text(column), meanings or {}
    keys = known_text(pd.Series(list(meanings), dtype=object)).str.casefold()
    meant = {key: str(value) for key, value in zip(keys, meanings.values()) if key}
    labels = typed.map({label: fault_code(meant.get(label.casefold(), label)) for label in typed.unique()})
    # "Bushing" and "bushing" are one class, which is spelt as it first appears.
    return labels.groupby(labels.str.casefold()).transform("first")


def _other_headers(samples: pd.DataFrame) -> list[str]:
    return [header for header in samples if header not in (*ALL_GASES, READING_NOTE)]


def _listed(headers: list[str]) -> str:
    return ", ".join(map(repr, headers[:15])) + ", ..." * (len(headers) > 15)


def named_column(samples: pd.DataFrame, wanted: str, option: str) -> str:
    """The header that an option names, in any letter case."""
    headers = _other_headers(samples)
    found = [header for header in headers if header == wanted]
    found = found or [header for header in headers if str(header).casefold() == str(wanted).strip().casefold()]
    if len(found) != 1:
        others = f"its other columns are {_listed(headers)}" if headers else "it has only gases"
        raise InputError(f"it has no column {wanted!r}, which was given as the {option}; {others}.")
    return found[0]


def _share_of_fault_names(column: pd.Series, meanings: Mapping[Any, Any] | None) -> float:
    typed = known_text(column)
    known = fault_labels(column, meanings).isin(MEANINGS)[typed != ""]
    return 0.0 if typed[typed != ""][known].str.fullmatch(_EVERYDAY_CODES, case=False).all() else known.mean()


def label_column(
    samples: pd.DataFrame, meanings: Mapping[Any, Any] | None, follows_a_rule: Callable[[pd.Series], bool]
) -> str:
    """The one column that can be taken for the true labels. Any doubt is an error that names the option.

    A column qualifies by its header, or by being the only one with fault names in it. One that holds a method's
    answers, judging by its header or (where only its content speaks for it) by `follows_a_rule`, never does.
    """
    advice = "Name the column of true labels with --label HEADER (label= in Python)."
    if {"fault", "probability", "candidates"} <= set(samples):
        raise InputError(f"its column 'fault' seems to hold the answers of `dga diagnose`. {advice}")
    if "fault" in samples:
        return "fault"
    names = [header for role in ("id", "transformer") for header in columns_for(role, samples.columns)]
    headers = [header for header in _other_headers(samples) if header not in names]
    texts = [header for header in headers if not pd.api.types.is_float_dtype(samples[header])]
    shares = {header: _share_of_fault_names(samples[header], meanings) for header in texts}
    by_header = [header for header in columns_for("fault", headers) if not _COMPUTED.search(str(header))]
    by_content = [header for header in texts if shares[header] > 0 and header not in by_header]
    computed = [one for one in by_content if _COMPUTED.search(str(one)) or follows_a_rule(fault_labels(samples[one]))]
    by_content = [header for header in by_content if header not in computed]

    if len(by_header) == 1:  # Another column of fault names is a rival only if it says something else.
        labels = fault_labels(samples[by_header[0]], meanings)
        full = [header for header in by_content if shares[header] > 0.5]
        by_content = [header for header in full if (fault_labels(samples[header], meanings) != labels).any()]
    if len(candidates := by_header + by_content) > 1:
        raise InputError(f"the fault labels could be in any of {_listed(candidates)}. {advice}")
    if by_header or (by_content and shares[by_content[0]] > 0.5):
        return candidates[0]
    cause = "the fault labels were not found" + (f" among {_listed(headers)}" if headers else "")
    if computed:
        cause += f"; what is in {_listed(computed)} seems to be computed by a rule or a model"
    raise InputError(f"{cause}. {advice}")
