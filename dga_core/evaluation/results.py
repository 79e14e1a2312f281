"""Several methods on the same splits. Scores are in per cent, with a row a split and a column a method."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from dga_core.evaluation import metrics
from dga_core.evaluation.fitting import answers, fit_all, probabilities
from dga_core.evaluation.intervals import Estimate, mean_interval
from dga_core.evaluation.splits import Split
from dga_core.rules import RULES
from dga_core.vocabulary import in_order, rules_can_name


def percent(hits: Any) -> float:
    return 100 * float(np.mean(hits)) if len(hits) else np.nan


def class_counts(**parts: pd.DataFrame) -> pd.DataFrame:
    """Rows by class, in a column for each named table."""
    counts = pd.DataFrame({name: rows["fault"].value_counts() for name, rows in parts.items()})
    return counts.loc[in_order(counts.index)].fillna(0).astype(int)


def _by_split(values: list[Any]) -> Any:
    return pd.DataFrame(values).reset_index(drop=True) if isinstance(values[0], dict | pd.Series) else pd.Series(values)


@dataclass
class Results:
    splits: list[Split]
    predicted: dict[Any, list[np.ndarray]] = field(default_factory=dict)
    models: dict[Any, list[Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.truth = [split.test["fault"].to_numpy(dtype=object) for split in self.splits]
        self.classes = in_order({*np.concatenate(self.truth), *self.splits[0].train["fault"].unique()})
        self.test_rows = float(np.mean([len(truth) for truth in self.truth]))
        self.test_per_train = self.test_rows / np.mean([len(split.train) for split in self.splits])

    def add(self, name: Any, models: list[Any]) -> None:
        """Enter a method's fitted models, one a split."""
        self.models[name] = models
        self.predicted[name] = [answers(model, split.test, self.classes) for model, split in zip(models, self.splits)]

    def score(self, metric: Callable[[np.ndarray, np.ndarray], float]) -> pd.DataFrame:
        """`metric(truth, predicted)` for each split and method; blank for a rule that cannot name the classes."""
        table = pd.DataFrame({name: map(metric, self.truth, found) for name, found in self.predicted.items()})
        if not rules_can_name(self.classes):
            table[[name for name in table if name in RULES]] = np.nan
        return table

    def vary(self, name: Any, base: Any, **params: Any) -> None:
        """Enter the fitted models of `base` again, with settings that need no new fit."""
        self.add(name, [deepcopy(model).set_params(**params) for model in self.models[base]])

    def score_probabilities(self, name: Any, metric: Callable[[np.ndarray, np.ndarray, list[str]], Any]) -> Any:
        """`metric(truth, p, classes)` for one method on each split."""
        return _by_split([metric(truth, p, self.classes) for truth, p in zip(self.truth, self.probabilities(name))])

    def reliability(self, names: list[Any]) -> pd.DataFrame:
        """The summary of accuracy in each (method, bin of confidence), with the bin's confidence as `x`."""
        bins = {name: self.score_probabilities(name, metrics.reliability) for name in names}
        confidence = pd.concat({name: table["confidence"].mean() for name, table in bins.items()})
        return self.summary({name: table["accuracy"] for name, table in bins.items()}).assign(x=confidence)

    @property
    def accuracy(self) -> pd.DataFrame:
        return self.score(lambda truth, predicted: percent(truth == predicted))

    def recall(self, fault: str) -> pd.DataFrame:
        return self.score(lambda truth, predicted: percent(predicted[truth == fault] == fault))

    def each(self, name: Any, measure: Callable[[Any, Split], Any]) -> Any:
        """`measure(model, split)` for one method on each split: a Series, or a table if it gives several values."""
        return _by_split([measure(model, split) for model, split in zip(self.models[name], self.splits)])

    def training_accuracy(self, name: Any) -> pd.Series:
        return self.each(
            name,
            lambda model, split: percent(answers(model, split.train, self.classes) == split.train["fault"]),
        )

    def probabilities(self, name: Any) -> list[np.ndarray]:
        return [probabilities(model, split.test, self.classes) for model, split in zip(self.models[name], self.splits)]

    def estimate(self, values: Any) -> Estimate:
        return mean_interval(values, self.test_per_train)

    def difference(self, first: Any, second: Any) -> Estimate:
        """The paired difference in accuracy, in points."""
        accuracy = self.accuracy
        return self.estimate(accuracy[first] - accuracy[second])

    def summary(self, scores: Any = None, limits: tuple[float, float] = (0, 100)) -> pd.DataFrame:
        """The mean, low and high of each column of `scores` (a table, or a dict of tables or of Series).

        By default, of each method's accuracy.
        """
        if not isinstance(scores, pd.DataFrame):
            scores = self.accuracy if scores is None else pd.concat(scores, axis=1)
        estimates = [self.estimate(values) for values in scores.to_numpy().T]
        return pd.DataFrame(estimates, scores.columns, Estimate._fields).clip(*limits)

    def gains_over(self, reference: Any) -> pd.DataFrame:
        """The summary of each other method's paired difference from one."""
        accuracy = self.accuracy
        return self.summary(accuracy.drop(columns=[reference]).sub(accuracy[reference], axis=0), (-100, 100))

    def by_class(self, names: list[Any] | None = None) -> pd.DataFrame:
        """The summary of recall for each (method, class), and of accuracy as the class "all"."""
        scores = {fault: self.recall(fault) for fault in self.classes} | {"all": self.accuracy}
        table = {(name, fault): scores[fault][name] for name in names or self.predicted for fault in scores}
        return self.summary(pd.DataFrame(table)).rename_axis(["method", "fault"])

    def confusion(self, name: Any) -> pd.DataFrame:
        """What each true class (a row) was called, in per cent, over all splits."""
        table = pd.crosstab(np.concatenate(self.truth), np.concatenate(self.predicted[name]), normalize="index")
        table = table.reindex(index=self.classes, columns=in_order([*self.classes, *table.columns]), fill_value=0)
        return 100 * table.rename_axis(index="recorded", columns="predicted")


def evaluate(methods: Mapping[Any, Any], splits: list[Split]) -> Results:
    """Fit a copy of each method on the training rows of each split, and predict the test rows."""
    return evaluate_several([(methods, splits)])[0]


def evaluate_several(experiments: list[tuple[Mapping[Any, Any], list[Split]]]) -> list[Results]:
    """As `evaluate`, with all the fits in one pool."""
    jobs = [(method, s.train, s.seed) for methods, splits in experiments for method in methods.values() for s in splits]
    fitted, all_results = iter(fit_all(jobs)), [Results(splits) for _, splits in experiments]
    for results, (methods, splits) in zip(all_results, experiments):
        for name in methods:
            results.add(name, [next(fitted) for _ in splits])
    return all_results
