"""The leaderboard, from stored and new predictions, and `compare`, which puts a user's estimators on it."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.base import BaseEstimator

from dga_core._utils.errors import InputError
from dga_core.benchmark import frozen
from dga_core.benchmark.running import check_classifier, probability_columns, run_trials
from dga_core.benchmark.store import stored_predictions
from dga_core.benchmark.trials import Trial, fold_trials
from dga_core.data.corpus import COLUMNS, with_t1_t2_apart
from dga_core.data.datasets import load_dataset
from dga_core.evaluation import metrics
from dga_core.evaluation.fingerprint import settings_key
from dga_core.evaluation.fitting import seeded
from dga_core.evaluation.intervals import Estimate, RowScores, holm_levels
from dga_core.evaluation.results import Results
from dga_core.evaluation.splits import Split
from dga_core.evaluation.stores import advice
from dga_core.gases import gas_array
from dga_core.methods import METHODS, get_method
from dga_core.rules import RULES

QUICK_BASELINES = ("three-ratio", "duval-triangle-1", "knn", "adaptive-knn", "rbpnn")
GATED = "gated rules: see the faults track"
DEFAULT_NAME = "yours"
_FEW_ROWS = 10  # With fewer right or wrong answers than this, an interval from the standard error is too narrow.


@dataclass
class ProtocolResults(Results):
    """Results made from tables of predictions. `tables` has each method's predictions, in a table for each split."""

    tables: dict[str, list[pd.DataFrame]] = field(default_factory=dict)

    def by_row(self, scores: Sequence[np.ndarray]) -> RowScores:
        # In cross-validation every row is tested as well as trained on, and what sets the folds apart is mostly their
        # test rows. The allowance that draws need for shared training rows would count it again. Without it, 95 %
        # intervals cover 95 to 98 % of the time (tools/fold_coverage.py).
        gathered = replace(super().by_row(scores), training_share=0)
        if len(self.splits) > 1:
            return gathered
        # With one fit, the interval is for that model, and comes from the test groups alone. Two identical repeats
        # give exactly that, since they add no variance between repeats.
        return replace(gathered, values=np.tile(gathered.values, (2, 1)))

    def accuracies(self) -> pd.DataFrame:
        """Each method's `accuracy`, from `low` to `high`. Near 0 and 100, that includes the exact binomial interval."""
        table, n_rows = self.summary().rename(columns={"mean": "accuracy"}), len(self.rows)
        for name, row in table.dropna(subset="accuracy").iterrows():
            n_right = round(row["accuracy"] * n_rows / 100)
            if min(n_right, n_rows - n_right) < _FEW_ROWS:
                low, high = 100 * np.array(binomtest(n_right, n_rows).proportion_ci())
                table.loc[name, ["low", "high"]] = np.fmin(low, row["low"]), np.fmax(high, row["high"])
        return table

    def pooled(self) -> ProtocolResults:
        """Splits that share no test row as one, in which each of them counts equally."""
        tests = [split.test.assign(weight=1 / len(split.test)) for split in self.splits]
        results = ProtocolResults([replace(self.splits[0], test=pd.concat(tests))])
        for name, parts in self.tables.items():
            results.enter(name, [pd.concat(parts)])
        return results

    def with_probabilities(self) -> list[str]:
        columns = probability_columns(self.classes)
        return [name for name, parts in self.tables.items() if parts[0].reindex(columns=columns).notna().all(axis=None)]

    def probabilities(self, name: Any) -> list[np.ndarray]:
        return [part[probability_columns(self.classes)].to_numpy() for part in self.tables[name]]

    def enter(self, name: str, tables: list[pd.DataFrame]) -> None:
        self.tables[name] = tables
        self.predicted[name] = [table["predicted"].to_numpy(dtype=object) for table in tables]


class Predictions:
    """What several methods predicted in the same trials. A method may lack whole protocols."""

    def __init__(self, trials: list[Trial], tables: Mapping[str, pd.DataFrame]) -> None:
        self.trials, self.methods = trials, list(tables)
        self._parts: dict[str, dict[Any, pd.DataFrame]] = {
            name: dict(list(table.groupby(["trial", "protocol"]))) for name, table in tables.items()
        }

    def has(self, name: str, track: str, *protocols: str) -> bool:
        """Whether a method has predictions for all of these protocols."""
        trials = {trial.name for trial in self.trials if trial.track == track}
        return set(protocols) <= {protocol for trial, protocol in self._parts[name] if trial in trials}

    def results(self, track: str, protocol: str = "folds", on_trials_of: str | None = None) -> ProtocolResults:
        """One protocol's results, in the trials that also have the protocol `on_trials_of`, if that is given.

        The protocols are "folds", "conflicts" (the folds with those rows restored), "unseen", "ufpa", "error-5",
        "error-10" and "error-20" (per cent), and "size-10", "size-25" and "size-50" (per cent of the training rows).
        """
        needed = {protocol, on_trials_of or protocol}
        trials = [trial for trial in self.trials if trial.track == track and needed <= set(trial.tests)]
        protocols = ["folds", "conflicts"] if protocol == "conflicts" else [protocol]
        results = ProtocolResults([Split(t.train, _joined([t.tests[p] for p in protocols]), t.seed) for t in trials])
        for name, parts in self._parts.items():
            if self.has(name, track, *protocols):
                results.enter(name, [_joined([parts[trial.name, one] for one in protocols]) for trial in trials])
        return results


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables) if len(tables) > 1 else tables[0]


def stored_tables(trials: list[Trial], methods: Sequence[str] | None = None) -> dict[str, pd.DataFrame]:
    """The stored predictions of `methods`. One that is not stored is fitted if it was asked for, and else left out."""
    tables = {}
    for method in METHODS if methods is None else methods:
        if (table := stored_predictions(method, trials)) is not None:
            tables[method] = table
        elif methods is not None:
            tables[method] = run_trials(get_method(method), trials, method)
    if methods is None and (missing := [method for method in METHODS if method not in tables]):
        warnings.warn(
            f"Left out, because no predictions are stored for these rows: {', '.join(missing)}. Name a method in "
            f"`methods` to fit it now, or {advice('make benchmark')}.",
            stacklevel=3,
        )
    return tables


def holm_table(differences: Mapping[str, Estimate]) -> pd.DataFrame:
    """Paired differences, with their intervals and p-values adjusted for their number by Holm's method."""
    known = {name: estimate for name, estimate in differences.items() if not np.isnan(estimate.standard_error)}
    p = pd.Series({name: estimate.p_value() for name, estimate in known.items()}, dtype=float)
    ends = [estimate.interval(level) for estimate, level in zip(known.values(), holm_levels(p.to_numpy()))]
    table = pd.DataFrame(ends, p.index, ["difference_low", "difference_high"], dtype=float).clip(-100, 100)
    table.insert(0, "difference", pd.Series({name: estimate.mean for name, estimate in known.items()}, dtype=float))
    return table.assign(p_value=(p.sort_values(kind="stable") * np.arange(len(p), 0, -1)).cummax().clip(upper=1))


def best_first(table: pd.DataFrame, column: str = "accuracy") -> pd.DataFrame:
    return table.sort_values(column, ascending=False, kind="stable").rename_axis("method")


def leaderboard(results: ProtocolResults, reference: str) -> pd.DataFrame:
    """Best first. `difference` is the reference's accuracy minus the row's, in points, on the same test rows."""
    board = results.accuracies()
    board["macro_f1"] = results.score(metrics.macro_f1).mean()
    losses = {name: results.score_probabilities(name, metrics.log_loss).mean() for name in results.with_probabilities()}
    board["log_loss"] = pd.Series(losses, dtype=float)
    differences = {name: results.difference(reference, name) for name in results.predicted if name != reference}
    return best_first(board.join(holm_table(differences)))


def by_name(estimator: Any, name: str) -> dict[str, Any]:
    """One estimator or a dict of them as a dict, under names that none of our methods has."""
    several = isinstance(estimator, Mapping)
    if several and (name != DEFAULT_NAME or not estimator):
        raise InputError('Give several methods as {"full": a, "no attention": b}, and then no `name`.')
    named = dict(estimator) if several else {name: estimator}
    for one in named:
        if not isinstance(one, str) or not one.strip():
            raise InputError(f"A method's name must be some text; got {one!r}.")
        if one in METHODS:
            raise InputError(f"The name {one!r} is taken by one of our methods. Call yours 'my {one}', for example.")
    _warn_of_seeds_alone(named)
    return named


def _warn_of_seeds_alone(named: Mapping[str, Any]) -> None:
    """Such variants would score the same, as if the seed did not matter."""
    estimators = {name: one for name, one in named.items() if isinstance(one, BaseEstimator)}
    for (first, a), (second, b) in combinations(estimators.items(), 2):
        if settings_key(a) != settings_key(b) and settings_key(seeded(a, 0)) == settings_key(seeded(b, 0)):
            message = f"The settings of {first!r} and {second!r} differ only in random_state, which has no effect here."
            warnings.warn(f"{message} Each fold sets its own seed.", stacklevel=4)
            return


def checked_methods(methods: Sequence[str] | None) -> list[str] | None:
    if methods is None:
        return None
    methods = [methods] if isinstance(methods, str) else list(dict.fromkeys(methods))
    if unknown := [str(method) for method in methods if method not in METHODS]:
        raise InputError(f"Unknown methods {', '.join(unknown)}; choose from {', '.join(METHODS)}.")
    return methods


def is_corpus(dataset: Any, keep_t1_t2: bool = False) -> bool:
    """Whether the frozen folds and the stored predictions apply."""
    if not (isinstance(dataset, str) and dataset == "corpus"):
        return False
    if keep_t1_t2:
        raise InputError(
            'The corpus\'s tracks are frozen, and its track "faults" already tells T1 from T2. '
            "Leave out --keep-t1-t2 (keep_t1_t2 in Python), which is for other data."
        )
    return True


def labelled_table(dataset: Any, keep_t1_t2: bool = False) -> pd.DataFrame:
    """A table from `load_dataset` as it is; anything else is loaded by it. Every row gets an id of its own."""
    if isinstance(dataset, pd.DataFrame) and {"id", "fault", "source", "group"} <= set(dataset):
        gas_array(dataset)
        if dataset[["fault", "group"]].isna().any(axis=None):
            raise InputError("Some rows of the table have no `fault` or no `group`.")
        # The user may have relabelled `fault`, and then the finer labels no longer apply.
        finer = dataset.get("fault_detail", dataset["fault"]).where(dataset["fault"] == "T12", dataset["fault"])
        data = dataset.assign(fault_detail=finer).reindex(columns=COLUMNS)
        if keep_t1_t2 and len(data := with_t1_t2_apart(data)) < len(dataset):
            warnings.warn(f"Left out {len(dataset) - len(data):,} rows that say only T12.", stacklevel=3)
    else:
        data = load_dataset(dataset, keep_t1_t2=keep_t1_t2)
    data = data.reset_index(drop=True)
    ids = data["id"].astype("str").fillna("")
    return data.assign(id=ids if ids.is_unique else [f"{one} #{row}" for row, one in enumerate(ids, start=1)])


def compare(
    estimator: Any,
    dataset: Any = "corpus",
    methods: Sequence[str] | None = None,
    name: str = DEFAULT_NAME,
    track: str = "all",
    keep_t1_t2: bool = False,
) -> pd.DataFrame:
    """Score a scikit-learn classifier, or a dict of them by name, on 5 x 3 grouped folds, and return the leaderboard.

    A copy is fitted to each fold. It is given a DataFrame of the five gases in ppm, labels as text, `groups` if any
    part of it takes them, and the fold's seed in every `random_state`.

    - On the `dataset` "corpus", the folds are the frozen ones and the other methods' predictions are the stored ones.
      On anything else that `load_dataset` takes or gives, new folds are drawn and the other methods are fitted to them.
    - `methods` names the methods to compare with: by default all on the corpus, and a few quick ones on other data.
    - The `track` "all" includes the normal samples, so a rule answers "normal" below its gate. It merges T1 and T2,
      unless `keep_t1_t2` is set. "faults" has faulty samples only, tells T1 from T2, and runs the rules without their
      gates. Quote a margin over a rule from "faults".

    The table has a row for each method, best first. `accuracy` is in per cent, with its 95 % interval from `low` to
    `high`. `difference` is the accuracy of your first estimator minus the row's, in points. Its interval and `p_value`
    are adjusted by Holm's method for the number of other rows, your own among them.

    >>> from sklearn.dummy import DummyClassifier
    >>> list(compare(DummyClassifier(), "synthetic", ["rogers"], track="faults").index)
    ['rogers', 'yours']
    """
    own, methods = by_name(estimator, name), checked_methods(methods)
    for one in own.values():
        check_classifier(one)
    keep_t1_t2 = keep_t1_t2 and track == "all"  # The other track does so anyway.
    on_corpus, data = is_corpus(dataset, keep_t1_t2), labelled_table(dataset, keep_t1_t2)
    if on_corpus:
        trials = fold_trials(frozen.frozen_splits(data, track), track)
        others = stored_tables(trials, methods)
    else:
        trials = _new_fold_trials(data, track)
        chosen = QUICK_BASELINES if methods is None else methods
        others = {method: run_trials(get_method(method), trials, method) for method in chosen}
    tables = {label: run_trials(one, trials, label) for label, one in own.items()}
    results = Predictions(trials, tables | others).results(track)
    board = leaderboard(results, next(iter(own)))
    if (data["source"] == "synthetic").any():
        return board.rename_axis(columns="synthetic data")
    return board.rename_axis(columns=GATED) if "N" in results.classes and set(others) & set(RULES) else board


def _new_fold_trials(data: pd.DataFrame, track: str) -> list[Trial]:
    rows = frozen.track_rows(data, track)
    if (n_coarse := (data["fault"] != "N").sum() - len(rows)) > 0:
        warnings.warn(f"This track tells T1 from T2, so {n_coarse:,} rows labelled T12 are left out.", stacklevel=3)
    if not (splits := frozen.new_splits(data, track)):
        raise InputError(
            f'On the track "{track}", the data needs two classes with two separate groups or more in each.'
        )
    return fold_trials(splits, track)
