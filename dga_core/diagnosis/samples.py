"""What each sample means: its level and status, its urgency, its likely fault, the rules' answers and the cautions."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from dga_core._utils.notes import Notes
from dga_core.diagnosis.fault import fitted_model, name_faults
from dga_core.diagnosis.status import Status, at_most, level_of
from dga_core.diagnosis.urgency import ATTENTION_FROM, urgency
from dga_core.reader.roles import TypedSamples, typed_samples
from dga_core.rules import RULES, SUBTYPE_RULES, apply_rules, apply_subtype_rules
from dga_core.rules.duval import error_changes_zone
from dga_core.rules.limits import L1_PPM
from dga_core.vocabulary import GASES, NO_DIAGNOSIS

MEASUREMENT_ERROR = 0.15  # The accuracy that is usually expected of a laboratory.
TAP_CHANGER_NOTE = "C2H2/H2 is above 2, so oil or gas may be leaking in from a tap changer"
INCOMPLETE_NOTE = "no fault can be named without all five gases"
_ERROR_NOTE = f"a {100 * MEASUREMENT_ERROR:.0f} % measurement error could change"


@dataclass(frozen=True)
class Findings:
    """The result of `diagnose` as `table`, with what a report needs beside it."""

    samples: TypedSamples
    status: Status
    table: pd.DataFrame


def diagnose(
    samples: Any, model: Any = None, *, columns: Mapping[str, Any] | None = None, date_order: str | None = None
) -> pd.DataFrame:
    """Diagnose samples of mineral oil from the main tanks of transformers.

    `samples` is a table from `read_samples`, any table or (n, 5) array of the five gases in ppm, or one sample as a
    dict. Columns for CO, CO2, O2, N2, the age, the fluid, the transformer and the date are used if they are there.
    `columns` and `date_order` are as in `read_samples`.

    `model` replaces the shipped ensemble. It is a saved model's path, or any fitted classifier that takes the five
    gases in ppm and has `predict_proba`. Only the ensemble gives candidates.

    The result has a row for each sample, on the same index, with `level`, `status`, `urgency`, `fault`, `probability`,
    `candidates`, a column for each rule, `reason` and `note`. A row that lacks a gas is judged by the others, and has
    no answer that they leave open. `attrs["taken"]` says which columns were used.

    >>> diagnose({"H2": 1570, "CH4": 1110, "C2H6": 175, "C2H4": 1780, "C2H2": 1830})["fault"].tolist()
    ['D2']
    """
    return examine(typed_samples(samples, columns, date_order), model).table


def examine(samples: TypedSamples, model: Any = None) -> Findings:
    """Diagnose samples whose columns have been read already."""
    status, size = Status(samples), len(samples.table)
    has_level = status.level == status.level_at_most  # The gases that were read can prove level 3 without the rest.
    rows = np.flatnonzero(has_level & samples.complete)
    ppm = np.column_stack([samples.ppm[gas][rows] for gas in GASES])
    answers, cautions = _answers_within_detection_limits(fitted_model(model), samples, status, rows, ppm)

    urgencies = urgency(samples.at_least, status.rising, status.status)
    notes = Notes(size)
    notes.extend(samples.notes)
    notes.extend(status.notes)
    notes.extend(cautions, rows)
    notes.extend(_cautions(samples, status, rows, ppm, answers), rows)
    notes.extend(_stray_gassing(ppm, (status.level[rows] > 1) & (urgencies[rows] < ATTENTION_FROM)), rows)
    notes.add(has_level & ~samples.complete, INCOMPLETE_NOTE)
    note = pd.Series(notes.joined())
    if not has_level.all():
        note[~has_level] = "not diagnosed: " + note[~has_level]

    # A sample whose level is open still shows the limits that it is known to exceed.
    informative = has_level | (status.status > 1)
    table = pd.DataFrame(
        {
            "level": pd.Series(status.level, dtype="Int64").where(has_level),
            "status": pd.Series(status.status, dtype="Int64").where(informative & (status.status == status.at_most)),
            "urgency": np.where(informative, urgencies, np.nan),
            **{name: _spread(values, rows, size) for name, values in answers.items()},
            "reason": status.reason(np.where(informative, np.arange(size), -1)),
            "note": note,
        },
        copy=False,
    ).set_axis(samples.table.index)
    table["fault"] = table["fault"].mask(has_level & ~samples.complete, NO_DIAGNOSIS)
    table.attrs["taken"] = samples.taken
    return Findings(samples, status, table)


def _spread(values: np.ndarray, rows: np.ndarray, size: int) -> Any:
    """A column with `values` in `rows`, and missing elsewhere."""
    position = np.full(size, -1)
    position[rows], distinct = pd.factorize(values)
    return pd.array(distinct, dtype="str" if values.dtype == object else float).take(position, allow_fill=True)


def _answers(model: Any, ppm: np.ndarray, level: np.ndarray, rising: np.ndarray) -> tuple[dict[str, np.ndarray], Notes]:
    rules = apply_rules(ppm)
    # The standards apply the rules when a concentration or a rate is exceeded. Doernenburg's still needs enough gas.
    for name, ungated in apply_rules(ppm[rising], set(RULES) - {"doernenburg"}, gate=False).items():
        rules[name][rising] = ungated
    faults, notes = name_faults(model, ppm, level, rules)
    return faults | rules | apply_subtype_rules(ppm, rules), notes


def _answers_within_detection_limits(
    model: Any, samples: TypedSamples, status: Status, rows: np.ndarray, ppm: np.ndarray
) -> tuple[dict[str, np.ndarray], Notes]:
    """The model's and the rules' answers, with "?" for any that a high detection limit leaves open.

    A gas below detection counts as 0, as in the training data. But if its detection limit is above a threshold of
    the standards, it is also tried at that limit, alone and with every other such gas.
    """
    rising = status.any_rising[rows]
    answers, notes = _answers(model, ppm, status.level[rows], rising)
    highest = np.column_stack([at_most(samples, gas)[rows] for gas in GASES])
    above_table_1 = np.column_stack([status.gas_levels_at_most[gas][rows] > 1 for gas in GASES])
    is_high = (highest > ppm) & (above_table_1 | (highest > L1_PPM.T))
    unclear = np.flatnonzero(is_high.any(axis=0))
    is_open = {name: np.zeros(len(rows), dtype=bool) for name in ("fault", *RULES, *SUBTYPE_RULES)}
    for gases in (list(subset) for count in range(len(unclear)) for subset in combinations(unclear, count + 1)):
        tried = np.flatnonzero(is_high[:, gases].all(axis=1))
        raised = ppm[tried]
        raised[:, gases] = highest[tried][:, gases]
        other, _ = _answers(model, raised, level_of(raised, samples, rows[tried]), rising[tried])
        for name, changed in is_open.items():
            changed[tried] |= other[name] != answers[name][tried]
    for name, changed in is_open.items():
        answers[name][changed & (answers[name] != "")] = NO_DIAGNOSIS
    answers["probability"][is_open["fault"]], answers["candidates"][is_open["fault"]] = np.nan, ""
    notes.add(is_open["fault"], "a detection limit leaves the fault open")
    return answers, notes


def _stray_gassing(ppm: np.ndarray, moderate: np.ndarray) -> Notes:
    """Only for moderate amounts of gas, because the hydrogen of a severe partial discharge lies in zone S too."""
    stray, notes = moderate.copy(), Notes(len(ppm))
    stray[moderate] = apply_rules(ppm[moderate], ["duval-pentagon-1"], gate=False)["duval-pentagon-1"] == "S"
    notes.add(stray, "may be mild overheating or stray gassing (pentagon zone S)")
    return notes


def _cautions(
    samples: TypedSamples, status: Status, rows: np.ndarray, ppm: np.ndarray, answers: Mapping[str, np.ndarray]
) -> Notes:
    notes = Notes(len(rows))
    notes.add(samples.no_gas[rows], "none of the five gases reaches 1 ppm, so check the unit; it clears no alarm")
    notes.add(status.rise_only[rows], "every gas is within Table 1: confirm the rise by a new sample")
    from_tap_changer = (samples.ppm["C2H2"] > 2 * at_most(samples, "H2")) & (status.gas_levels["C2H2"] > 1)
    notes.add(from_tap_changer[rows], TAP_CHANGER_NOTE)

    # The level never falls as a gas rises, so the two extremes show every change that the error can make.
    lowest, highest = (level_of(ppm * (1 + error), samples, rows) for error in (-MEASUREMENT_ERROR, MEASUREMENT_ERROR))
    notes.add(lowest != highest, f"{_ERROR_NOTE} the level")
    near_an_edge = answers["duval-triangle-1"] != "N"
    near_an_edge[near_an_edge] = error_changes_zone(np.ascontiguousarray(ppm[near_an_edge].T), MEASUREMENT_ERROR)
    notes.add(near_an_edge, f"{_ERROR_NOTE} the zone in triangle 1")
    for gas in ("CO", "CO2"):
        notes.add(status.gas_levels[gas][rows] > 1, f"{gas} is high: check the paper insulation")
    return notes
