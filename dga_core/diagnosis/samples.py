"""What a sample means: its gas level, its likely fault, the rules' answers and what to be wary of."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from dga_core.data.synthetic import strangeness
from dga_core.diagnosis import shipped
from dga_core.gases import gas_columns
from dga_core.reader.cells import column_text
from dga_core.reader.names import columns_for, gas_named, ppm_per_unit
from dga_core.reader.numbers import MAX_PPM
from dga_core.reader.samples import READING_NOTE, joined_notes
from dga_core.rules import apply_rules
from dga_core.rules.limits import gas_level
from dga_core.vocabulary import FAULTS, GASES, NO_DIAGNOSIS, as_classes

STRAY_GASSING = "may be mild overheating or stray gassing (pentagon zone S)"
_MAX_AGE = 120
# Answers that span several of the model's classes agree with each; any other is read as in scoring.
_SPANS = {"T": ("T12", "T3"), "D1/D2": ("D1", "D2"), "DT": ("D1", "D2", "T3")}


def _where(condition: np.ndarray, note: str) -> np.ndarray:
    return np.array(["", note], dtype=object)[condition.astype(int)]


def _number(samples: pd.DataFrame, header: str | None) -> np.ndarray:
    """An optional column as floats, NaN where it is absent or makes no sense."""
    if header not in samples:
        return np.full(len(samples), np.nan)
    column = samples[header]
    if not pd.api.types.is_numeric_dtype(column):
        column = column.astype("str").str.replace(",", ".").str.extract(r"^\s*([\d.]+)\s*(?:y\w*|年)?\s*$")[0]
    values = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    return np.where(values >= 0, values, np.nan)


def _other_gas(samples: pd.DataFrame, gas: str) -> np.ndarray:
    header = gas if gas in samples else next((name for name in samples if gas_named(str(name)) == gas), None)
    return _number(samples, header) * ppm_per_unit(str(header))


def _oxygen_ratio(samples: pd.DataFrame) -> np.ndarray:
    nitrogen, stated = _other_gas(samples, "N2"), next(iter(columns_for("O2/N2", samples.columns)), None)
    measured = _other_gas(samples, "O2") / np.where(nitrogen > 0, nitrogen, np.nan)
    return np.where(np.isnan(measured), _number(samples, stated), measured)


def _age(samples: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Years, and where an age is given but cannot be used, as with a year of manufacture."""
    header = next(iter(columns_for("age", samples.columns)), None)
    per_year = next((n for word, n in (("month", 12), ("day", 365.25)) if word in str(header).lower()), 1)
    years = _number(samples, header) / per_year
    given = column_text(samples[header]).ne("").to_numpy() if header else np.zeros(len(samples), dtype=bool)
    return np.where(years <= _MAX_AGE, years, np.nan), given & ~(years <= _MAX_AGE)


def _level(ppm: np.ndarray, conditions: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    return np.max([gas_level(gas, column, *conditions) for gas, column in zip(GASES, ppm.T)], axis=0)


def _rules_disagree(rules: dict[str, np.ndarray], fault: np.ndarray) -> np.ndarray:
    """Whether most of the rules that name a fault name another one."""
    balance, (fault_number, faults) = np.zeros(len(fault)), pd.factorize(fault)
    for answers in rules.values():
        number, codes = pd.factorize(answers)
        votes = np.zeros((len(codes), len(faults)))
        for row, code in zip(votes, codes):
            if code not in ("N", NO_DIAGNOSIS):
                row[:] = np.where(np.isin(faults, _SPANS.get(code) or as_classes([code], FAULTS)), 1, -1)
        balance += votes[number, fault_number]
    return balance < 0


def _type_elevated(ppm: np.ndarray, level: np.ndarray, rules: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The model's part of the answer, for samples above level 1."""
    p, classes = shipped.fault_probabilities(ppm), shipped.model().classes_.astype(object)
    fault, sets = classes[p.argmax(axis=1)], shipped.model().prediction_sets(p)
    notes = [
        _where(_rules_disagree(rules, fault), "the rules and the model disagree"),
        _where(strangeness(ppm) > shipped.screens()["strange"], "unlike the training data"),
    ]
    # So much gas is not normal, whatever it resembles; what is left to offer is the likeliest faults.
    doubt = (fault == "N") & (level == 3)
    sets[doubt] = shipped.model().prediction_sets(p[doubt] * (classes != "N")) & (classes != "N")
    ranked = np.argsort(-p, axis=1, kind="stable")
    listed = np.where(np.take_along_axis(sets, ranked, axis=1), ranked + 1, 0)
    _, example, kind = np.unique(listed @ 8 ** np.arange(len(classes)), return_index=True, return_inverse=True)
    stray = apply_rules(ppm, ["duval-pentagon-1"], gate=False)["duval-pentagon-1"] == "S"
    notes += [_where(doubt, "high gas that resembles no recorded fault"), _where(stray, STRAY_GASSING)]
    return {
        "fault": np.where(doubt, NO_DIAGNOSIS, fault),
        "probability": np.where(doubt, np.nan, p.max(axis=1).round(3)),
        "candidates": np.array([" ".join(classes[row[row > 0] - 1]) for row in listed[example]], dtype=object)[kind],
        "note": joined_notes(notes, len(ppm)),
    }


def _diagnose_readable(samples: pd.DataFrame, ppm: np.ndarray) -> pd.DataFrame:
    age, unusable_age = _age(samples)
    conditions = _oxygen_ratio(samples), age
    level, rules = _level(ppm, conditions), apply_rules(ppm)
    up = level > 1
    typed = pd.DataFrame(_type_elevated(ppm[up], level[up], {name: codes[up] for name, codes in rules.items()}))
    typed = (
        typed.set_axis(np.flatnonzero(up)).reindex(range(len(ppm))).fillna({"fault": "N", "candidates": "", "note": ""})
    )
    lower, higher = (_level(ppm * (1 + sign * 0.15), conditions) for sign in (-1, 1))
    notes = [
        _where(ppm.sum(axis=1) == 0, "all five gases are zero"),
        _where(unusable_age, "the age is not a number of years, and is taken as unknown"),
        typed.pop("note").to_numpy(dtype=object),
        _where(lower != higher, "a 15 % measurement error could change the level"),
        *(
            _where(
                gas_level(gas, _other_gas(samples, gas), *conditions) > 1, f"{gas} is high: check the paper insulation"
            )
            for gas in ("CO", "CO2")
        ),
    ]
    typed.insert(0, "level", pd.array(level, dtype="Int64"))
    return typed.assign(**rules, note=joined_notes(notes, len(ppm)))


def _reasons(ppm: np.ndarray, said: np.ndarray) -> Iterator[np.ndarray]:
    """Why rows cannot be diagnosed, where the reader has not said so already."""
    for gas, column in zip(GASES, ppm.T):
        yield _where(np.isnan(column) & (said == ""), f"{gas} is missing")
        yield _where(((column < 0) | (column > MAX_PPM)) & (said == ""), f"{gas} is negative or impossibly large")


def diagnose(samples: Any) -> pd.DataFrame:
    """A row for each sample, on the same index: level, fault, probability, candidates, each rule, note.

    `samples` is a table from `read_samples`, any DataFrame with the five gases in ppm, an (n, 5) array, or
    one sample as a dict. O2, N2, CO, CO2 and an age column are used if they are there. A row that cannot
    be diagnosed has only a note. docs/diagnosing.md says how to read the answer.

    >>> diagnose({"H2": 1570, "CH4": 1110, "C2H6": 175, "C2H4": 1780, "C2H2": 1830})["fault"].tolist()
    ['D2']
    """
    if isinstance(samples, dict | pd.Series):
        samples = pd.DataFrame([samples] if all(np.ndim(value) == 0 for value in dict(samples).values()) else samples)
    ppm = gas_columns(samples)
    if not isinstance(samples, pd.DataFrame):
        samples = pd.DataFrame(index=range(len(ppm)))
    readable = ((ppm >= 0) & (ppm <= MAX_PPM)).all(axis=1)
    table = _diagnose_readable(samples[readable], ppm[readable]).set_axis(np.flatnonzero(readable))
    table = table.reindex(range(len(ppm)))
    said = samples.get(READING_NOTE, pd.Series("", samples.index)).fillna("").to_numpy(dtype=object)
    table["note"] = joined_notes(
        [said, *_reasons(ppm, said), table["note"].fillna("").to_numpy(dtype=object)], len(ppm)
    )
    table.loc[~readable, "note"] = "not diagnosed: " + table.loc[~readable, "note"]
    return table.set_axis(samples.index)
