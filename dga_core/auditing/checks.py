"""The audit's checks. docs/audit.md explains each one, and gives its measured false alarms and power.

Evidence is a natural log of a likelihood ratio. Each row's evidence is capped, so that no few odd rows make a finding.
"""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from dga_core.auditing.reference import Reference, label_numbers
from dga_core.auditing.stretches import Stretch, best_stretches, trimmed
from dga_core.data.corpus import linked_to, sample_numbers, zeroed_markers
from dga_core.data.grouping import group_numbers
from dga_core.gases import GAS_PAIRS, gas_array
from dga_core.rules import RULES, apply_rules
from dga_core.vocabulary import FAULTS, GASES, as_classes

NORMAL = FAULTS.index("N")
DISCHARGES = (FAULTS.index("D1"), FAULTS.index("D2"))
LABEL_PAIRS = tuple(combinations(range(len(FAULTS)), 2))

# The evidence that a stretch needs before it is reported.
EXCHANGE_COST = 14.0
RULE_COST = 20.0
SERIES_COST = 25.0

_ROW_CAP = 3.0
_TWIN_EVIDENCE = 3.0
_RULE_AGREEMENT = 0.98  # Labels that a rule computed still differ from ours in a few rows, by rounding or by edition.
_SERIES_MEMORY = 3  # A row is compared with this many before it, since a few units may be sampled in turn.
_CLOSE = 0.3  # In log(1 + ppm), for every gas.
_CLOSE_BY_CHANCE, _CLOSE_IN_A_SERIES = 0.05, 0.75


class Finding(NamedTuple):
    kind: str
    rows: np.ndarray  # Positions.
    detail: str


@dataclass
class Rows:
    """A file's rows as the checks see them. A weight below 1 keeps repeated rows from counting as new evidence."""

    ppm: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


def exchanged_gases(ppm: np.ndarray, pair: tuple[int, int]) -> np.ndarray:
    return ppm[:, exchanged_labels(np.arange(len(GASES)), pair)]


def exchanged_labels(labels: np.ndarray, pair: tuple[int, int]) -> np.ndarray:
    return np.where(labels == pair[0], pair[1], np.where(labels == pair[1], pair[0], labels))


def _own(by_class: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each row's value in the column of its own label."""
    return by_class[np.arange(len(labels)), labels]


def _agreement_evidence(agrees: np.ndarray, if_defect: float, if_sound: float | np.ndarray) -> np.ndarray:
    return np.log(np.where(agrees, if_defect / if_sound, (1 - if_defect) / (1 - if_sound)))


# Copies


def repeated_samples(table: pd.DataFrame) -> list[Finding]:
    """A finding for each sample that occurs more than once: `conflicts` if its labels differ, else `duplicates`."""
    samples, recorded, findings = sample_numbers(table), table["fault_detail"].to_numpy(dtype=object), []
    repeated = np.flatnonzero(np.bincount(samples)[samples] > 1)
    for rows in pd.Series(repeated).groupby(samples[repeated], sort=False).indices.values():
        rows = repeated[rows]
        labels = list(dict.fromkeys(recorded[rows]))
        # T12 includes both T1 and T2, so it contradicts neither.
        distinct = set(labels) - ({"T12"} if {"T1", "T2"} & set(labels) else set())
        detail = f"{len(rows):,} rows agree to 0.1 ppm in every gas, and are labelled {' and '.join(map(str, labels))}."
        findings.append(Finding("conflicts" if len(distinct) > 1 else "duplicates", rows, detail))
    return findings


def in_corpus(table: pd.DataFrame, reference: Reference) -> list[Finding]:
    if not reference.is_real or not (linked := linked_to(table, reference.rows)).any():
        return []
    samples = sample_numbers(pd.concat([table[list(GASES)], reference.rows[list(GASES)]]))
    n_exact = np.isin(samples[: len(table)][linked], samples[len(table) :]).sum()
    detail = (
        f"{linked.sum():,} of {len(table):,} rows ({linked.mean():.0%}) are in the corpus: {n_exact:,} to 0.1 ppm, and "
        "any others as look-alikes. They cannot test a model that was trained on the corpus."
    )
    return [Finding("in-corpus", np.flatnonzero(linked), detail)]


# Series


def _step_sizes(logs: np.ndarray) -> np.ndarray:
    """How far each row is from the nearest of the few rows before it."""
    steps = np.full((_SERIES_MEMORY, len(logs)), np.inf)
    for lag, step in enumerate(steps, start=1):
        change = logs[lag:] - logs[:-lag]
        # A unit's gases rise and fall together, so a change in their common level counts for less.
        change -= 0.5 * change.mean(axis=1, keepdims=True)
        step[lag:] = np.abs(change).max(axis=1)
    return steps.min(axis=0)


def series(ppm: np.ndarray) -> tuple[list[Finding], np.ndarray]:
    """Runs in which rows keep resembling the rows before them, and which rows of the whole file do so."""
    close = _step_sizes(np.log1p(ppm)) <= _CLOSE
    findings = []
    for found in best_stretches(_agreement_evidence(close, _CLOSE_IN_A_SERIES, _CLOSE_BY_CHANCE)[:, None], SERIES_COST):
        rows = np.r_[found.rows[0] - 1, found.rows]  # The first sample of a series resembles nothing before it.
        detail = (
            f"{close[rows].sum():,} of {len(rows):,} rows closely resemble one of the {_SERIES_MEMORY} rows before "
            f"them, which under {_CLOSE_BY_CHANCE:.0%} of unrelated samples of one class do. They may be "
            "repeated samples of a few transformers, which must stay on one side of a split."
        )
        findings.append(Finding("series", rows, detail))
    return findings, close


# Exchanged gases and labels


def _gas_evidence(rows: Rows, reference: Reference) -> np.ndarray:
    """For each pair of gases, how much better each row fits its label, and the corpus, once they are exchanged."""
    as_given, has_twin = _own(reference.log_densities(rows.ppm), rows.labels), reference.twin_labels(rows.ppm) >= 0
    is_fault = (rows.labels >= 0) & (rows.labels != NORMAL)  # Healthy fleets differ too much to have a typical mix.
    evidence = []
    for pair in GAS_PAIRS:
        ppm = exchanged_gases(rows.ppm, pair)
        fit = (_own(reference.log_densities(ppm), rows.labels) - as_given).clip(-_ROW_CAP, _ROW_CAP)
        evidence.append(fit * is_fault + _TWIN_EVIDENCE * (1.0 * (reference.twin_labels(ppm) >= 0) - has_twin))
    return np.transpose(evidence) * rows.weights[:, None]


def _label_evidence(rows: Rows, reference: Reference) -> np.ndarray:
    """For each pair of labels, how much better each row fits the other one, and its twin's label."""
    densities, twin = reference.log_densities(rows.ppm), reference.twin_labels(rows.ppm)
    evidence = []
    for pair in LABEL_PAIRS:
        other = exchanged_labels(rows.labels, pair)
        fit = (_own(densities, other) - _own(densities, rows.labels)).clip(-_ROW_CAP, _ROW_CAP)
        evidence.append(fit + _TWIN_EVIDENCE * (1.0 * (twin == other) - (twin == rows.labels)))
    return np.transpose(evidence) * rows.weights[:, None]


def gas_exchanges(rows: Rows, reference: Reference) -> tuple[list[Finding], Rows]:
    """Stretches with two gases exchanged, and the rows with those gases put right."""
    evidence, mended, findings = _gas_evidence(rows, reference), rows.ppm.copy(), []
    # Exchanged labels compete for the rows, because one defect can pass for the other.
    for found in best_stretches(np.c_[evidence, _label_evidence(rows, reference)], EXCHANGE_COST):
        if found.defect < len(GAS_PAIRS):
            found = trimmed(found, evidence, EXCHANGE_COST)
            pair, here = GAS_PAIRS[found.defect], evidence[found.rows, found.defect]
            mended[found.rows] = exchanged_gases(rows.ppm[found.rows], pair)
            before, after = ((reference.twin_labels(ppm[found.rows]) >= 0).sum() for ppm in (rows.ppm, mended))
            detail = (
                f"{GASES[pair[0]]} and {GASES[pair[1]]} seem exchanged. Exchanging them back makes "
                f"{(here > 0).sum():,} rows more plausible and {(here < 0).sum():,} less so"
            )
            twins = f"; {after:,} rows then match a row of the corpus, against {before:,} as given."
            findings.append(Finding("exchanged-gases", found.rows, detail + (twins if before or after else ".")))
    return findings, replace(rows, ppm=mended)


def label_exchanges(rows: Rows, reference: Reference) -> tuple[list[Finding], Rows]:
    """Stretches with two labels exchanged, and the rows with those labels put right.

    D1 and D2 stay as given: they overlap too much for the edges of a stretch to be sure, and `rule_labels` tries both.
    """
    evidence, mended = _label_evidence(rows, reference), rows.labels.copy()
    findings = []
    for found in best_stretches(evidence, EXCHANGE_COST):
        pair, labels = LABEL_PAIRS[found.defect], rows.labels[found.rows]
        sides = [evidence[found.rows[labels == label], found.defect] for label in pair]
        # Sources draw the line between classes differently, which moves rows one way only. An exchange moves both.
        if min(side.sum() for side in sides) < _ROW_CAP:
            continue
        first, second = (FAULTS[label] for label in pair)
        detail = (
            f"{first} and {second} seem exchanged: {(sides[0] > 0).sum():,} of {len(sides[0]):,} rows labelled {first} "
            f"look more like {second}, and {(sides[1] > 0).sum():,} of {len(sides[1]):,} labelled {second} look "
            f"more like {first}."
        )
        findings.append(Finding("exchanged-labels", found.rows[np.isin(labels, pair)], detail))
        if pair != DISCHARGES:
            mended[found.rows] = exchanged_labels(labels, pair)
    return findings, replace(rows, labels=mended)


# Labels that a rule computed


def _rule_answers(ppm: np.ndarray) -> dict[str, np.ndarray]:
    """Each ungated rule's answers as label numbers."""
    return {
        name: label_numbers(np.array(as_classes(codes, FAULTS))) for name, codes in apply_rules(ppm, gate=False).items()
    }


def _typed(answers: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The faults to which a rule gives a class. Normal rows say nothing, because gates differ between laboratories."""
    return (answers >= 0) & (labels >= 0) & (labels != NORMAL)


def _usual_agreement(answers: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each class, how often a rule agrees with sound labels.

    A file may be sorted by its labels, so this is the greater of the rule's recall and its precision.
    """
    typed, n = _typed(answers, labels), len(FAULTS)
    counts = np.bincount(n * labels[typed] + answers[typed], minlength=n * n).reshape(n, n)
    agreement = (counts.diagonal() + 1) / (np.minimum(counts.sum(axis=0), counts.sum(axis=1)) + 2)
    return agreement.clip(0.7, 0.97)


def rule_labels(rows: Rows, reference: Reference) -> list[Finding]:
    """Stretches whose labels follow one rule far more closely than sound labels do, perhaps with D1 and D2 reversed."""
    answers = _rule_answers(rows.ppm)
    usual = {name: _usual_agreement(codes, reference.labels) for name, codes in _rule_answers(reference.ppm).items()}
    labellings = {False: rows.labels, True: exchanged_labels(rows.labels, DISCHARGES)}
    candidates = [(name, reversed_) for reversed_ in labellings for name in RULES]

    def evidence(name: str, reversed_: bool) -> np.ndarray:
        labels = labellings[reversed_]
        agreement = _agreement_evidence(answers[name] == labels, _RULE_AGREEMENT, usual[name][labels])
        return agreement * _typed(answers[name], labels) * rows.weights

    # A reversal is a second defect, and so needs evidence of its own.
    costs = np.array([RULE_COST + 2 * _ROW_CAP * reversed_ for _, reversed_ in candidates])
    by_row = np.transpose([evidence(*candidate) for candidate in candidates])
    stretches = [trimmed(found, by_row, RULE_COST / 2) for found in best_stretches(by_row, costs)]
    # The whole file is one hypothesis, where its stretches are many, and so it needs less evidence.
    if not stretches and (margins := by_row.sum(axis=0) - costs + RULE_COST / 2).max() > 0:
        stretches = [Stretch(np.arange(len(by_row)), int(margins.argmax()))]
    findings = []
    for found in stretches:
        name, reversed_ = candidates[found.defect]
        labels = labellings[reversed_]
        typed, agrees = found.rows[_typed(answers[name], labels)[found.rows]], answers[name] == labels
        detail = (
            f"The labels seem computed by {name}{', with D1 and D2 reversed' * reversed_}. It gives the label of "
            f"{agrees[typed].sum():,} of the {len(typed):,} faults that it can type ({agrees[typed].mean():.0%}), "
            f"where sound labels would give at most about {usual[name][labels[typed]].mean():.0%}."
        )
        findings.append(Finding("rule-labelled", found.rows, detail))
        if reversed_:
            discharges = found.rows[np.isin(labels[found.rows], DISCHARGES)]
            detail = (
                f"D1 and D2 seem exchanged: {name} gives the other of the two labels to {agrees[discharges].sum():,} "
                f"of these {len(discharges):,} discharges."
            )
            findings.append(Finding("exchanged-labels", discharges, detail))
    return findings


def all_findings(table: pd.DataFrame, reference: Reference) -> list[Finding]:
    """Run every check. Each one sees the rows as the checks before it have mended them."""
    table = zeroed_markers(table)
    ppm, labels = gas_array(table), label_numbers(table["fault"])
    runs, resembles_previous = series(ppm)
    groups = group_numbers(ppm)
    rows = Rows(ppm, labels, np.minimum(1 / np.bincount(groups)[groups], np.where(resembles_previous, 0.2, 1)))
    gases, rows = gas_exchanges(rows, reference)
    exchanges, rows = label_exchanges(rows, reference)
    by_rule = rule_labels(rows, reference)

    # Where a rule shows that D1 and D2 are reversed, its edges are the sharper ones.
    reversed_rows = [row for finding in by_rule if finding.kind == "exchanged-labels" for row in finding.rows]
    exchanges = [one for one in exchanges if np.isin(one.rows, reversed_rows).mean() < 0.5]
    return [*repeated_samples(table), *in_corpus(table, reference), *gases, *exchanges, *by_rule, *runs]
