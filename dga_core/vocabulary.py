"""The gases, the fault codes, and how a rule's answer is read as one of a data set's classes."""

from collections.abc import Collection, Iterable
from typing import Any

GASES = ("H2", "CH4", "C2H6", "C2H4", "C2H2")
FAULTS = ("N", "PD", "D1", "D2", "T12", "T3")
NO_DIAGNOSIS = "?"
NOT_DETECTED_PPM = 0.01  # Some sources write "not detected" as a tiny number; up to here it counts as zero.

MEANINGS = {
    "N": "normal",
    "PD": "partial discharge",
    "D1": "low-energy discharge",
    "D2": "high-energy discharge",
    "T1": "overheating below 300 °C",
    "T2": "overheating at 300-700 °C",
    "T12": "overheating below 700 °C",
    "T3": "overheating above 700 °C",
    "D1+T": "low-energy discharge with overheating",
    "D2+T": "high-energy discharge with overheating",
    "DT": "discharge and overheating",
    "D1/D2": "discharge of either energy",
    "T": "overheating at any temperature",
    "S": "stray gassing of the oil",
    NO_DIAGNOSIS: "no diagnosis",
}

FAMILIES = {
    "N": "normal",
    **dict.fromkeys(("PD", "D1", "D2", "D1/D2"), "discharge"),
    **dict.fromkeys(("T1", "T2", "T12", "T3", "T", "S"), "overheating"),
    **dict.fromkeys(("D1+T", "D2+T", "DT"), "multiple"),
}

# An answer that is not among the data's classes counts as the first stand-in that is.
_STAND_INS = {
    "T1": ("T12", "T"),
    "T2": ("T12", "T"),
    "T3": ("T",),
    "D1": ("D1/D2",),
    "D2": ("D1/D2",),
    "D1+T": ("DT", "D1", "D1/D2"),
    "D2+T": ("DT", "D2", "D1/D2"),
    "DT": ("D2+T",),
    "D1/D2": ("D2",),
    "T": ("T3",),
    "S": ("T1", "T12", "T"),
}


def as_classes(answers: Collection[str], classes: Collection[str]) -> list[str]:
    """The classes that a rule's answers are scored as. An answer with no counterpart stays, and is wrong.

    >>> as_classes(["T1", "D2+T", "DT", "?"], FAULTS)
    ['T12', 'D2', 'DT', '?']
    """
    scored_as = {
        answer: next((name for name in (answer, *_STAND_INS.get(answer, ())) if name in classes), answer)
        for answer in set(answers)
    }
    return [scored_as[answer] for answer in answers]


def merge_t1_t2(labels: Any) -> Any:
    """A pandas Series of labels with T1 and T2 as T12, since many sources do not tell the two apart."""
    return labels.replace({"T1": "T12", "T2": "T12"})


def in_order(labels: Iterable[str]) -> list[str]:
    """The distinct labels in the field's customary order, unknown ones last."""
    present = set(labels)
    return [code for code in MEANINGS if code in present] + sorted(present - set(MEANINGS))


def rules_can_name(classes: Iterable[str]) -> bool:
    """Whether any fault among these classes is one that a rule could answer."""
    return any(label in FAMILIES and label != "N" for label in classes)
