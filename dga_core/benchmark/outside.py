"""Training on the corpus and testing on other data, always without the rows that the corpus already holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from dga_core.benchmark.leaderboard import Predictions, ProtocolResults, best_first, labelled_table
from dga_core.benchmark.running import FAULT_SCORE, check_classifier, run_trials
from dga_core.benchmark.trials import new_rows, trial_of
from dga_core.data.corpus import repair, zeroed_markers
from dga_core.data.datasets import load_dataset, published_rows
from dga_core.evaluation.metrics import roc_area_of_hits
from dga_core.evaluation.splits import Split, faults_only
from dga_core.gases import gas_array
from dga_core.methods import get_method
from dga_core.rules import limits
from dga_core.vocabulary import FAULTS, GASES, merge_t1_t2

QUICK_METHODS = ("extra-trees", "adaptive-knn", "three-ratio", "duval-triangle-1", "duval-pentagon-1")
FALSE_ALARM_PERCENTS = np.arange(101)


@dataclass(frozen=True)
class NewRowScores:
    """How methods that were trained on the corpus score on a table's new rows.

    `scores` is indexed by task and method. The task "faults" has the faulty samples, and rules run without their gates;
    if there are normal samples, "all" includes them. Of the table's rows, `n_in_corpus` resemble a row of the corpus's
    sources, `n_other_labels` have a label that the corpus lacks, and the other `n_new` are scored.
    """

    scores: pd.DataFrame
    n_in_corpus: int
    n_other_labels: int
    n_new: int

    @property
    def note(self) -> str:
        """What was left out, in words."""
        total = self.n_in_corpus + self.n_other_labels + self.n_new
        note = (
            f"Left out {self.n_in_corpus:,} of {total:,} rows as copies or look-alikes of rows in the corpus's sources"
        )
        if self.n_other_labels:
            note += f", and {self.n_other_labels:,} whose label is not one of {', '.join(FAULTS)}"
        if not self.n_new:
            return f"{note}. No row is left to score."
        note += f". The methods were trained on the corpus and scored on the other {self.n_new:,}."
        gated = ' On "all", rules answer "normal" below their gates; compare with them on "faults".'
        return note + gated * ("all" in self.scores.index.get_level_values("task"))

    def __repr__(self) -> str:
        return f"{self.note}\n{self.scores.round(1).to_string()}" if self.n_new else self.note


def source_rows() -> pd.DataFrame:
    """Every row of the corpus's sources, as published and as repaired, also those that the recipe discards."""
    published = published_rows()
    return pd.concat([zeroed_markers(published), repair(published)]).drop_duplicates(list(GASES))


def score_on_new_rows(table: Any, methods: Sequence[str] | Mapping[str, Any] | None = None) -> NewRowScores:
    """Train methods on the corpus, and score them on those rows of a labelled table that the corpus does not hold.

    `table` is anything that `load_dataset` takes or gives. `methods` is a list of our methods' names, or any
    classifiers as {name: estimator}; the default is a few quick ones. The intervals are taken over blocks of
    consecutive rows, which often come from one transformer.

    >>> score_on_new_rows("tc10", ["rogers"]).n_in_corpus  # doctest: +SKIP
    113
    """
    if not isinstance(methods, Mapping):
        names = QUICK_METHODS if methods is None else [methods] if isinstance(methods, str) else methods
        methods = {name: get_method(name) for name in names}
    for estimator in methods.values():
        check_classifier(estimator)
    table, corpus = labelled_table(table), load_dataset("corpus")
    new = new_rows(table, source_rows())
    rows = new.assign(fault=merge_t1_t2(new["fault"]))
    rows = rows[rows["fault"].isin(FAULTS)]
    normal, splits = rows["fault"] == "N", {}
    if not normal.all():
        splits["faults"] = Split(faults_only(corpus), rows[~normal], 0)
    if normal.any():
        splits["all"] = Split(corpus, rows, 0)

    scores = []
    if trials := [trial_of(task, task, "new", split) for task, split in splits.items()]:
        predictions = Predictions(trials, {name: run_trials(one, trials, name) for name, one in methods.items()})
        for task, split in splits.items():
            summary = best_first(predictions.results(task, "new").accuracies())
            scores += [(task, name, len(split.test), *values) for name, *values in summary.itertuples()]
    board = pd.DataFrame(scores, columns=["task", "method", "rows", "accuracy", "low", "high"])
    return NewRowScores(board.set_index(["task", "method"]), len(table) - len(new), len(new) - len(rows), len(rows))


# Detection: is there a fault at all?


def threshold_alarms(rows: pd.DataFrame) -> dict[str, np.ndarray]:
    """Which samples each rule's gate lets through, and which reach each gas level of IEEE C57.104-2019."""
    gases, unknown = gas_array(rows).T, np.full(len(rows), np.nan)
    level = np.max([limits.gas_level(gas, ppm, unknown, unknown) for gas, ppm in zip(GASES, gases)], axis=0)
    return {
        "DL/T 722 gate": limits.above_attention_values(gases),
        "IEC 60599 gate": limits.above_typical_values(gases),
        "IEEE 2008 gate": limits.above_l1(gases),
        "IEEE 2019 level 2+": level >= 2,
        "IEEE 2019 level 3": level >= 3,
    }


def _fault_scores(results: ProtocolResults) -> dict[str, np.ndarray]:
    """For each method that has a score: one minus its probability of N, or else a score of its own."""
    own = {name: parts[0][FAULT_SCORE].to_numpy() for name, parts in results.tables.items() if FAULT_SCORE in parts[0]}
    normal = results.classes.index("N")
    return own | {name: 1 - results.probabilities(name)[0][:, normal] for name in results.with_probabilities()}


def detection_table(results: ProtocolResults, names: Sequence[str]) -> pd.DataFrame:
    """False alarms and faults found, in per cent, for the named methods, the gates and the IEEE levels.

    A method raises an alarm unless it answers N. `roc_area` covers every threshold on its score.
    """
    faulty = results.truth[0] != "N"
    alarms = {name: results.predicted[name][0] != "N" for name in names} | threshold_alarms(results.rows)
    raised = {name: results.by_row([100.0 * alarm]) for name, alarm in alarms.items()}
    scores = {name: score for name, score in _fault_scores(results).items() if name in names}
    measures = {
        "false_alarms": {name: values.only(~faulty) for name, values in raised.items()},
        "faults_found": {name: values.only(faulty) for name, values in raised.items()},
        "roc_area": {
            name: results.by_row([roc_area_of_hits(faulty[:, None], score[:, None])]) for name, score in scores.items()
        },
    }
    parts = [
        results.summary(values).set_axis([measure, f"{measure}_low", f"{measure}_high"], axis=1)
        for measure, values in measures.items()
    ]
    return best_first(pd.concat(parts, axis=1).astype(float), "roc_area")


def detection_curves(results: ProtocolResults) -> pd.DataFrame:
    """The faults found at each rate of false alarms (the index), for each method that has a score."""
    curves = {}
    for name, score in _fault_scores(results).items():
        false_alarms, found, _ = roc_curve(results.truth[0] != "N", score)
        curves[name] = np.interp(FALSE_ALARM_PERCENTS, 100 * false_alarms, 100 * found)
    return pd.DataFrame(curves, pd.Index(FALSE_ALARM_PERCENTS, name="false_alarms"))
