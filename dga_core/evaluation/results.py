"""Several methods on the same splits. Scores are in per cent, and differences in percentage points."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from pickle import PicklingError
from typing import Any

import joblib
import numpy as np
import pandas as pd

from dga_core._utils.parallel import parallel_map
from dga_core.evaluation import fitting, metrics
from dga_core.evaluation.intervals import Estimate, RowScores, mean_over_repeats
from dga_core.evaluation.splits import Split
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

    Attributes
    ----------
    splits : list of Split
    predicted : dict
        For each method, its labels for the test rows of each split.
    models : dict
        For each method, its fitted model on each split.
    rows : DataFrame
        Every row that some split tests, in the order of the columns of a `RowScores`.
    classes : list of str
    """

    splits: list[Split]
    predicted: dict[Any, list[np.ndarray]] = field(default_factory=dict)
    models: dict[Any, list[Any]] = field(default_factory=dict)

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
        """100 for each right answer and 0 for each wrong one. Their mean is the accuracy, or a `fault`'s recall.

        Parameters
        ----------
        name : str
            The method.
        fault : str, optional
            Score only the rows of this class.

        Returns
        -------
        RowScores
            `claims.score` takes these, and two of them can be subtracted.
        """
        points = np.nan if name in RULES and not rules_can_name(self.classes) else 100.0
        scores = self.by_row([points * (truth == said) for truth, said in zip(self.truth, self.predicted[name])])
        return scores if fault is None else scores.only(self.rows["fault"] == fault)

    def probability_scores(self, name: Any, metric: ProbabilityMetric) -> RowScores:
        """A metric that scores each row's probabilities, such as `metrics.log_loss_by_row`."""
        return self.by_row([metric(truth, p, self.classes) for truth, p in zip(self.truth, self.probabilities(name))])

    def difference(self, first: Any, second: Any, fault: str | None = None) -> Estimate:
        """The first method's accuracy minus the second's on the same rows, or the same for a `fault`'s recall.

        Parameters
        ----------
        first, second : str
            The methods.
        fault : str, optional
            Score only the rows of this class.

        Returns
        -------
        Estimate
            In points, with the `mean`, `low` and `high` of its 95 % interval.
        """
        return (self.right(first, fault) - self.right(second, fault)).estimate()

    # One number for each split: a table has a row for each split, and a column for each method.

    @property
    def accuracy(self) -> pd.DataFrame:
        """The accuracy in per cent, with a row for each split and a column for each method."""
        return self.recall(None)

    def recall(self, fault: str | None) -> pd.DataFrame:
        """The same table for the rows of one class, or for all rows if `fault` is None."""
        table = pd.DataFrame({name: self.right(name, fault).by_repeat() for name in self.predicted})
        return _measured_on(table, 1 - self.training_share)

    def score(self, metric: Callable[[np.ndarray, np.ndarray], float]) -> pd.DataFrame:
        """`metric(truth, predicted)`; blank for a rule that cannot name the classes."""
        table = pd.DataFrame({name: map(metric, self.truth, found) for name, found in self.predicted.items()})
        if not rules_can_name(self.classes):
            table[[name for name in table if name in RULES]] = np.nan
        return _measured_on(table, 1 - self.training_share)

    def score_probabilities(self, name: Any, metric: ProbabilityMetric) -> Any:
        """`metric(truth, p, classes)` for one method."""
        scores = [metric(truth, p, self.classes) for truth, p in zip(self.truth, self.probabilities(name))]
        return _measured_on(_by_split(scores), 1 - self.training_share)

    def each(self, name: Any, measure: Callable[[Any, Split], Any]) -> Any:
        """`measure(model, split)` of one method's fitted models: a Series, or a table if it gives several values."""
        found = [measure(model, split) for model, split in zip(self.models[name], self.splits)]
        return _measured_on(_by_split(found), self.training_share)

    def training_accuracy(self, name: Any) -> pd.Series:
        def accuracy(model: Any, split: Split) -> float:
            return percent(fitting.answers(model, split.train, self.classes) == split.train["fault"])

        return self.each(name, accuracy)

    # Summaries: a mean and a 95 % interval in each row.

    def summary(self, scores: Any = None, limits: tuple[float, float] = (0, 100)) -> pd.DataFrame:
        """Each method's accuracy, or other `scores`, with its 95 % interval.

        Parameters
        ----------
        scores : dict, optional
            `RowScores`, Series with a number for each split, or tables of such Series, by name.
        limits : (low, high), default (0, 100)
            The intervals are cut off at these values.

        Returns
        -------
        DataFrame
            A row for each name, with the columns `mean`, `low` and `high`.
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

    def confusion(self, name: Any) -> pd.DataFrame:
        """What each true class (a row) was called, in per cent, over all splits."""
        table = pd.crosstab(np.concatenate(self.truth), np.concatenate(self.predicted[name]), normalize="index")
        table = table.reindex(index=self.classes, columns=in_order([*self.classes, *table.columns]), fill_value=0)
        return 100 * table.rename_axis(index="recorded", columns="predicted")


def _measured_on(scores: Any, share_of_rows: float) -> Any:
    """Note on a table how much of the data set each of its numbers comes from, which its intervals depend on."""
    scores.attrs["share_of_rows"] = share_of_rows
    return scores


def _estimates(scores: Any) -> dict[Any, Estimate]:
    estimates = {}
    for name, values in scores.items():
        if isinstance(values, RowScores):
            estimates[name] = values.estimate()
        elif isinstance(values, pd.Series):
            estimates[name] = mean_over_repeats(values, values.attrs.get("share_of_rows", 0))
        else:
            estimates |= {(name, inner): estimate for inner, estimate in _estimates(values).items()}
    return estimates


def evaluate(methods: Mapping[Any, Any], splits: list[Split]) -> Results:
    """Fit a copy of each method on the training rows of each split, and predict the test rows.

    Parameters
    ----------
    methods : dict
        Unfitted scikit-learn classifiers, by the names that tables and figures should show.
    splits : list of Split
        From `draws` or `repeated_splits`.

    Returns
    -------
    Results

    Examples
    --------
    >>> from dga_core.notebook import draws, get_method, load_dataset
    >>> results = evaluate({"rogers": get_method("rogers")}, draws(load_dataset("synthetic"), 100, 2))
    >>> results.accuracy.shape
    (2, 1)
    """
    return evaluate_several([(methods, splits)])[0]


def _fit_and_answer(method: Any, train: pd.DataFrame, seed: int, test: pd.DataFrame, classes: list[str]) -> Any:
    model = fitting.fit_one(method, train, seed)
    return model, fitting.answers(model, test, classes)


def _identity(method: Any) -> Any:
    try:
        return joblib.hash(method)
    except PicklingError:  # Such as a method that holds a lambda.
        return id(method)


def evaluate_several(experiments: list[tuple[Mapping[Any, Any], list[Split]]]) -> list[Results]:
    """As `evaluate`, with all the fits in one pool."""
    all_results = [Results(splits) for _, splits in experiments]
    # Sweeps cross at the default, so methods that are equal in every way share their fits.
    identities = [{name: _identity(method) for name, method in methods.items()} for methods, _ in experiments]
    tasks: dict[tuple[int, Any, int], tuple[Any, ...]] = {}
    for number, (methods, splits) in enumerate(experiments):
        for repeat, split in enumerate(splits):
            rows = (split.train, split.seed, fitting.gases_of(split.test), all_results[number].classes)
            tasks |= {(number, identities[number][name], repeat): (method, *rows) for name, method in methods.items()}
    done = dict(zip(tasks, parallel_map(_fit_and_answer, list(tasks.values()), "fitting")))
    for number, results in enumerate(all_results):
        for name, identity in identities[number].items():
            fits = [done[number, identity, repeat] for repeat in range(len(results.splits))]
            results.models[name], results.predicted[name] = map(list, zip(*fits))
    return all_results
