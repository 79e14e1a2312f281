"""Several methods on the same splits. Scores are in per cent, and differences in percentage points."""

import hashlib
import pickle
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import joblib
import numpy as np
import pandas as pd

from dga_core._utils.parallel import edited_modules, parallel_map
from dga_core.evaluation import fitting, metrics
from dga_core.evaluation.intervals import Estimate, RepeatScores, RowScores, checked_scores
from dga_core.evaluation.splits import Split
from dga_core.gases import gas_columns
from dga_core.rules import RULES
from dga_core.vocabulary import in_order, rules_can_name

ProbabilityMetric = Callable[[np.ndarray, np.ndarray, list[str]], Any]


def percent(hits: Any) -> float:
    """The share of true values in per cent, or NaN if there are no values."""
    return 100 * float(np.mean(hits)) if len(hits) else np.nan


def class_counts(**parts: pd.DataFrame) -> pd.DataFrame:
    """Rows by class, in a column for each named table."""
    counts = pd.DataFrame({name: rows["fault"].value_counts() for name, rows in parts.items()})
    return counts.loc[in_order(counts.index)].fillna(0).astype(int)


def summarise(estimates: Mapping[Any, Estimate], limits: tuple[float, float] = (-np.inf, np.inf)) -> pd.DataFrame:
    """The table that the plots take: a row for each estimate, with its mean and the ends of its 95 % interval."""
    rows = [(estimate.mean, estimate.low, estimate.high) for estimate in estimates.values()]
    return pd.DataFrame(rows, pd.Index(list(estimates)), ["mean", "low", "high"]).clip(*limits)


def _by_split(values: list[Any]) -> Any:
    return pd.DataFrame(values).reset_index(drop=True) if isinstance(values[0], dict | pd.Series) else pd.Series(values)


def _classes(splits: list[Split]) -> list[str]:
    return in_order(
        {fault for split in splits for rows in (split.train, split.test) for fault in rows["fault"].unique()}
    )


@dataclass
class Results:
    """What several methods answered on the same splits.

    `rows` holds every row that some split tests, in the order of the columns of a `RowScores`.
    """

    splits: list[Split]
    predicted: dict[Any, list[np.ndarray]] = field(default_factory=dict)  # By method, the labels for each split.
    models: dict[Any, list[Any]] = field(default_factory=dict)  # By method, the fitted model of each split.

    def __post_init__(self) -> None:
        self.truth = [split.test["fault"].to_numpy(dtype=object) for split in self.splits]
        self.classes = _classes(self.splits)
        tested = pd.concat([split.test for split in self.splits])
        # A user's file may repeat an id and a joined table an index, but not both in one row.
        position, _ = pd.MultiIndex.from_arrays([tested.index, tested["id"]]).factorize()
        self.rows = tested.iloc[np.unique(position, return_index=True)[1]]
        self._positions = np.split(position, np.cumsum([len(truth) for truth in self.truth])[:-1])
        self.test_rows = float(np.mean([len(truth) for truth in self.truth]))
        training_rows = float(np.mean([len(split.train) for split in self.splits]))
        self.training_share = training_rows / (training_rows + self.test_rows)

    def add(self, name: Any, models: list[Any]) -> None:
        """Enter a method's fitted models, one for each split."""
        self.models[name] = models
        self.predicted[name] = [fitting.answers(m, split.test, self.classes) for m, split in zip(models, self.splits)]

    def vary(self, name: Any, base: Any, **params: Any) -> None:
        """Enter the fitted models of `base` again, with settings that need no new fit."""
        self.add(name, [deepcopy(model).set_params(**params) for model in self.models[base]])

    def probabilities(self, name: Any) -> list[np.ndarray]:
        """For each split, one method's probabilities, with a row for each test row and a column for each class."""
        return [fitting.probabilities(m, split.test, self.classes) for m, split in zip(self.models[name], self.splits)]

    # Scores by row. Every interval for a test score comes from these.

    def by_row(self, scores: Sequence[np.ndarray]) -> RowScores:
        """Gather a score for each test row of each split."""
        values = np.full((len(self.splits), len(self.rows)), np.nan)
        for repeat, positions, found in zip(values, self._positions, scores):
            repeat[positions] = found
        weights = self.rows["weight"].to_numpy() if "weight" in self.rows else np.ones(len(self.rows))
        return RowScores(values, pd.factorize(self.rows["group"])[0], weights, self.training_share)

    def right(self, name: Any, fault: str | None = None) -> RowScores:
        """100 for each right answer and 0 for each wrong one. Their mean is the accuracy, or a `fault`'s recall."""
        points = np.nan if name in RULES and not rules_can_name(self.classes) else 100.0
        scores = self.by_row([points * (truth == said) for truth, said in zip(self.truth, self.predicted[name])])
        return scores if fault is None else scores.only(self.rows["fault"] == fault)

    def probability_scores(self, name: Any, metric: ProbabilityMetric) -> RowScores:
        """A metric that scores each row's probabilities, such as `metrics.log_loss_by_row`."""
        return self.by_row([metric(truth, p, self.classes) for truth, p in zip(self.truth, self.probabilities(name))])

    def difference(self, first: Any, second: Any, fault: str | None = None) -> Estimate:
        """The first method's accuracy minus the second's, in points, or the same for a `fault`'s recall."""
        return (self.right(first, fault) - self.right(second, fault)).estimate()

    # One number for each split: a table has a row for each split, and a column for each method.

    @property
    def accuracy(self) -> pd.DataFrame:
        """The accuracy in per cent, with a row for each split and a column for each method."""
        return self.recall(None)

    def recall(self, fault: str | None) -> pd.DataFrame:
        """The same table for the rows of one class, or for all rows if `fault` is None."""
        return pd.DataFrame({name: self.right(name, fault).by_repeat() for name in self.predicted})

    def score(self, metric: Callable[[np.ndarray, np.ndarray], float]) -> pd.DataFrame:
        """`metric(truth, predicted)`; blank for a rule that cannot name the classes."""
        table = pd.DataFrame({name: map(metric, self.truth, found) for name, found in self.predicted.items()})
        if not rules_can_name(self.classes):
            table[[name for name in table if name in RULES]] = np.nan
        return table

    def score_probabilities(self, name: Any, metric: ProbabilityMetric) -> Any:
        """`metric(truth, p, classes)` for one method."""
        return _by_split([metric(truth, p, self.classes) for truth, p in zip(self.truth, self.probabilities(name))])

    # Numbers that the training rows give.

    def each(self, name: Any, measure: Callable[[Any, Split], Any]) -> Any:
        """`measure(model, split)` of the training rows, as `RepeatScores`, or a dict of them for several values."""
        found = _by_split([measure(model, split) for model, split in zip(self.models[name], self.splits)])
        if isinstance(found, pd.DataFrame):
            return {key: RepeatScores(values, self.training_share) for key, values in found.items()}
        return RepeatScores(found, self.training_share)

    def training_accuracy(self, name: Any) -> RepeatScores:
        def accuracy(model: Any, split: Split) -> float:
            return percent(fitting.answers(model, split.train, self.classes) == split.train["fault"])

        return self.each(name, accuracy)

    # Summaries: a mean and a 95 % interval in each row.

    def summary(self, scores: Any = None, limits: tuple[float, float] = (0, 100)) -> pd.DataFrame:
        """Each method's accuracy, or other `scores`, with the columns `mean`, `low` and `high`.

        `scores` is a dict of `RowScores`, of `RepeatScores` or of such dicts. The intervals are cut off at `limits`.
        """
        if scores is None:
            scores = {name: self.right(name) for name in self.predicted}
        return summarise(_estimates(scores), limits)

    def gains_over(self, reference: Any) -> pd.DataFrame:
        """Each other method's paired difference in accuracy from one of them."""
        return summarise({name: self.difference(name, reference) for name in self.predicted if name != reference})

    def by_class(self, names: list[Any] | None = None) -> pd.DataFrame:
        """The recall of each (method, class), with the accuracy as the class "all"."""
        faults = [*self.classes, None]
        scores = {(name, f or "all"): self.right(name, f) for name in names or self.predicted for f in faults}
        return self.summary(scores).rename_axis(["method", "fault"])

    def reliability(self, names: list[Any]) -> pd.DataFrame:
        """The accuracy in each (method, bin of confidence), with the bin's mean confidence as `x`."""
        accuracy, confidence = {}, {}
        for name in names:
            top = [100 * p.max(axis=1) for p in self.probabilities(name)]
            bins, right = self.by_row([metrics.confidence_bins(values) for values in top]).values, self.right(name)
            for number in range(int(np.nanmax(bins)) + 1):
                accuracy[name, number] = right.where(bins == number)
                confidence[name, number] = self.by_row(top).where(bins == number).estimate().mean
        return self.summary(accuracy).assign(x=pd.Series(confidence))

    def confusion_counts(self, name: Any) -> pd.DataFrame:
        """How often each true class (a row) was called each class, over all splits."""
        table = pd.crosstab(np.concatenate(self.truth), np.concatenate(self.predicted[name]))
        table = table.reindex(index=self.classes, columns=in_order([*self.classes, *table.columns]), fill_value=0)
        return table.rename_axis(index="recorded", columns="predicted")

    def confusion(self, name: Any) -> pd.DataFrame:
        """The same in per cent of each true class."""
        counts = self.confusion_counts(name)
        return 100 * counts.div(counts.sum(axis=1).clip(lower=1), axis=0)


def _estimates(scores: Any) -> dict[Any, Estimate]:
    estimates: dict[Any, Estimate] = {}
    for name, values in scores.items():
        if isinstance(values, Mapping):
            estimates |= {(name, inner): estimate for inner, estimate in _estimates(values).items()}
        else:
            estimates[name] = checked_scores(values).estimate()
    return estimates


def evaluate(methods: Mapping[Any, Any], splits: list[Split]) -> Results:
    """Fit a copy of each method on the training rows of each split, and predict the test rows.

    `methods` holds unfitted scikit-learn classifiers, by the names that tables and figures should show.

    >>> from dga_core.notebook import draws, get_method, load_dataset
    >>> results = evaluate({"rogers": get_method("rogers")}, draws(load_dataset("synthetic"), 100, 2))
    >>> results.accuracy.shape
    (2, 1)
    """
    return evaluate_several([(methods, splits)])[0]


def _fit_and_answer(method: Any, train: pd.DataFrame, seed: int, test: pd.DataFrame, classes: list[str]) -> Any:
    model = fitting.fit_one(method, train, seed)
    return model, fitting.answers(model, test, classes)


def _method_key(method: Any) -> Any:
    """Equal for methods that are equal in every way, since sweeps cross at the default.

    Code that a notebook defines can be changed under the same name, so a method that holds any is equal to no other.
    """
    try:
        return object() if b"__main__" in pickle.dumps(method) else joblib.hash(method)
    except pickle.PicklingError, AttributeError:  # Such as a method that holds a lambda.
        return object()


def _split_key(split: Split) -> tuple[Any, ...]:
    """All that a fit and its answers can depend on."""
    gases = [gas_columns(rows).tobytes() for rows in (split.train, split.test)]
    labels = [split.train[name].tolist() for name in ("fault", "group", "source") if name in split.train]
    return split.seed, *(hashlib.sha256(part).digest() for part in (*gases, repr(labels).encode()))


def evaluate_several(
    experiments: list[tuple[Mapping[Any, Any], list[Split]]], fits: dict[Any, Any] | None = None
) -> list[Results]:
    """As `evaluate`, with all the fits in one pool. `fits` remembers them, so that none is made twice."""
    fits = {} if fits is None else fits
    tasks: dict[Any, tuple[Any, ...]] = {}
    planned, edits = [], tuple(edited_modules())  # A fit is not used again once the code has changed.
    for methods, splits in experiments:
        results, method_keys = Results(splits), {name: _method_key(method) for name, method in methods.items()}
        split_keys = [(_split_key(split), tuple(results.classes), edits) for split in splits]
        planned.append((results, method_keys, split_keys))
        for split, split_key in zip(splits, split_keys):
            rows = (split.train, split.seed, fitting.gases_of(split.test), results.classes)
            for name, method in methods.items():
                if (method_keys[name], split_key) not in fits:
                    tasks[method_keys[name], split_key] = (method, *rows)
    fits.update(zip(tasks, parallel_map(_fit_and_answer, list(tasks.values()), "fitting")))
    for results, method_keys, split_keys in planned:
        for name, key in method_keys.items():
            results.models[name], results.predicted[name] = map(list, zip(*(fits[key, one] for one in split_keys)))
    return [results for results, _, _ in planned]
