"""Every table of the benchmark, with one method as the reference. `assess` and notebook 06 both use it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support

from dga_core._utils.errors import InputError
from dga_core.benchmark import outside
from dga_core.benchmark.frozen import N_FOLDS, TRACKS
from dga_core.benchmark.language import Language
from dga_core.benchmark.leaderboard import Predictions, ProtocolResults, best_first, leaderboard, stored_tables
from dga_core.benchmark.running import run_trials
from dga_core.benchmark.trials import (
    DETECTION,
    ERROR_PERCENTS,
    TRAINING_PERCENTS,
    TYPING,
    Trial,
    all_trials,
    own_data_trials,
)
from dga_core.methods import get_method
from dga_core.rules import RULES
from dga_core.vocabulary import rules_can_name

ERRORS = {percent: f"error-{percent}" for percent in ERROR_PERCENTS}
SIZES = {percent: f"size-{percent}" for percent in TRAINING_PERCENTS}


def usable_on(data: pd.DataFrame, methods: Sequence[str]) -> list[str]:
    """Without IEC codes as labels, no rule can be scored."""
    return [name for name in methods if name not in RULES or rules_can_name(data["fault"])]


class Scoreboard(Predictions):
    """The benchmark's tables. Scores are in per cent, with 95 % intervals from `low` to `high`.

    `tables` has each method's predictions in the `trials`. The others are compared with the `reference`, and its
    `variants` are shown wherever it is. Captions and figures are worded in `language`.
    """

    def __init__(
        self,
        trials: list[Trial],
        tables: Mapping[str, pd.DataFrame],
        reference: str,
        variants: Sequence[str] = (),
        language: Language | None = None,
    ) -> None:
        if reference not in tables:
            raise InputError(f"The reference must be one of {', '.join(tables)}; got {reference!r}.")
        super().__init__(trials, tables)
        self.reference, self.own, self.language = reference, [reference, *variants], language or Language()
        self.results = cache(self.results)  # type: ignore[method-assign]

    @classmethod
    def stored(cls, corpus: pd.DataFrame, ufpa: pd.DataFrame, reference: str) -> Scoreboard:
        """The benchmark itself, from the stored predictions."""
        trials = all_trials(corpus, ufpa)
        return cls(trials, stored_tables(trials), reference)

    @classmethod
    def fitted(cls, data: pd.DataFrame, methods: Sequence[str]) -> Scoreboard:
        """The same cross-validation on other data, for each track that it allows. The first method is the reference."""
        trials = own_data_trials(data)
        if not (methods := usable_on(data, methods)):
            raise InputError("The benchmark needs a method that can learn these labels.")
        return cls(trials, {name: run_trials(get_method(name), trials, name) for name in methods}, methods[0])

    @property
    def tracks(self) -> list[str]:
        """The tracks on whose folds the reference was scored."""
        return [track for track in TRACKS if self.has(self.reference, track, "folds")]

    @property
    def has_rules(self) -> bool:
        return any(name in RULES for name in self.methods)

    def leaderboard(self, track: str) -> pd.DataFrame:
        return leaderboard(self.results(track), self.reference)

    def lineup(self, ranked: Sequence[str]) -> list[str]:
        """What a figure of curves shows: the reference and its variants, the best other learners, and the best rule."""
        own = [name for name in self.own if name in ranked or name == self.reference]
        others = [name for name in ranked if name not in own]
        learners, rules = ([name for name in others if (name in RULES) == is_rule] for is_rule in (False, True))
        return [*own, *learners[: max(1, 4 - len(own))], *rules[:1]]

    def per_class(self, track: str) -> pd.DataFrame:
        """Each (method, class): its number of rows, and its precision, recall and F1 over all folds together."""
        results, tables = self.results(track), {}
        classes = pd.Index(results.classes, name="class")
        truth = classes.get_indexer(np.concatenate(results.truth))
        for name, parts in results.predicted.items():
            said = classes.get_indexer(np.concatenate(parts))
            *scores, _ = precision_recall_fscore_support(
                truth, said, labels=range(len(classes)), average=None, zero_division=np.nan
            )
            tables[name] = pd.DataFrame(100 * np.transpose(scores), classes, ["precision", "recall", "f1"])
            tables[name].insert(0, "rows", results.rows["fault"].value_counts())
        return pd.concat(tables, names=["method"])

    def confusion(self, track: str) -> pd.DataFrame:
        """How often the reference gave each answer for each recorded class. A row is counted once in each repeat."""
        return self.results(track).confusion_counts(self.reference)

    def conflicts(self) -> pd.DataFrame:
        """The track "all" with the samples whose sources disagree on the label restored, as test rows only."""
        return best_first(self.results("all", "conflicts").accuracies())

    def unseen_sources(self, track: str) -> pd.DataFrame:
        """The accuracy on each source, then the leaderboard of their mean. Its intervals are for these six sources."""
        results = self.results(track, "unseen")
        by_source = results.accuracy.set_axis([split.test["source"].iloc[0] for split in results.splits]).T
        board = leaderboard(results.pooled(), self.reference).drop(columns=["macro_f1", "log_loss"])
        return best_first(by_source.join(board))

    def ufpa_typing(self) -> pd.DataFrame:
        return leaderboard(self.results(TYPING, "ufpa"), self.reference)

    def ufpa_detection(self) -> pd.DataFrame:
        results = self.results(DETECTION, "ufpa")  # A rule detects by its gate, and the gates have rows of their own.
        return outside.detection_table(results, [name for name in results.predicted if name not in RULES])

    def ufpa_curves(self) -> pd.DataFrame:
        return outside.detection_curves(self.results(DETECTION, "ufpa"))

    def is_gated(self, track: str) -> bool:
        """Whether the rules ran with their gates, as they do wherever some samples are normal."""
        return track == "all" and any("N" in trial.classes for trial in self.trials if trial.track == track)

    def merges_t1_t2(self, track: str) -> bool:
        rows = next(trial.train for trial in self.trials if trial.track == track)
        return bool((rows["fault"] != rows["fault_detail"]).any())

    def sizes(self, track: str) -> dict[int, str]:
        """The protocols of the reference's learning curve, by their per cent. A small data set has few, or none."""
        return {percent: size for percent, size in SIZES.items() if self.has(self.reference, track, "folds", size)}

    def noise(self, track: str) -> pd.DataFrame:
        """The accuracy of each (method, measurement error in per cent)."""
        results = {0: self._first_repeat(track)} | {x: self.results(track, name) for x, name in ERRORS.items()}
        return self._curves(results, "error_percent")

    def learning_curve(self, track: str) -> pd.DataFrame:
        """The accuracy of each (method, number of training rows)."""
        results = [*(self.results(track, name) for name in self.sizes(track).values()), self._first_repeat(track)]
        sizes = [round(np.mean([len(split.train) for split in one.splits])) for one in results]
        return self._curves(dict(zip(sizes, results)), "training_rows")

    def _first_repeat(self, track: str) -> ProtocolResults:
        return self.results(track, "folds", ERRORS[ERROR_PERCENTS[0]])

    def _curves(self, results: Mapping[int, ProtocolResults], x_name: str) -> pd.DataFrame:
        table = pd.concat({x: one.accuracies() for x, one in results.items()}, names=[x_name, "method"]).swaplevel()
        ranked = table["accuracy"].groupby("method").mean().sort_values(ascending=False, kind="stable").index
        return table.loc[ranked]

    def prediction_sets(self, track: str, protocol: str, name: str) -> pd.DataFrame:
        """The test rows, with whether a method's set of candidates `covers` the recorded class, and its `size`."""
        results = self.results(track, protocol)
        rows = pd.concat([split.test for split in results.splits])
        candidates = pd.concat(results.tables[name])["candidates"].str.split()
        covers = [100.0 * (fault in labels) for fault, labels in zip(rows["fault"], candidates)]
        return rows.assign(covers=covers, size=candidates.str.len().to_numpy())

    def lucky_splits(self, track: str, test_sizes: Sequence[int]) -> pd.DataFrame:
        """What the reference scores on one test set of each size, from thousands of test sets of whole groups.

        95 % of them score from `low` to `high`. `best of 100` is the median of the best score among 100 sets.
        """
        right = self.results(track).right(self.reference)
        repeats = np.nanmax(right.values.reshape(-1, N_FOLDS, right.values.shape[1]), axis=1)
        quantiles = {"low": 0.025, "high": 0.975, "best of 100": 0.5 ** (1 / 100)}
        rows = []
        for size in test_sizes:
            scores = replace(right, values=repeats).one_study(size).studies
            rows.append([scores.mean(), *np.quantile(scores, list(quantiles.values())), scores.max()])
        return pd.DataFrame(rows, pd.Index(test_sizes, name="test rows"), ["mean", *quantiles, "highest"])
