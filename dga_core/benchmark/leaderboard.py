"""Scores from the stored predictions, and a user's estimator beside them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_clusterer, is_regressor

from dga_core._utils.errors import InputError
from dga_core.benchmark import frozen
from dga_core.benchmark.store import stored_predictions
from dga_core.benchmark.trials import PROBABILITIES
from dga_core.data.datasets import load_dataset
from dga_core.evaluation import metrics
from dga_core.evaluation.intervals import p_value
from dga_core.evaluation.results import Results, evaluate
from dga_core.evaluation.splits import Split, unseen_sources
from dga_core.methods import METHODS, get_method
from dga_core.rules import RULES

QUICK_BASELINES = ("three-ratio", "duval-triangle-1", "knn", "adaptive-knn", "rbpnn")


@dataclass
class StoredResults(Results):
    """Results read from the benchmark's files. `rows` has each method's stored rows, a table a split."""

    rows: dict[str, list[pd.DataFrame]] = field(default_factory=dict)

    def probabilities(self, name: Any) -> list[np.ndarray]:
        if name not in self.rows:
            return super().probabilities(name)
        return [rows[PROBABILITIES].to_numpy() for rows in self.rows[name]]


def stored_results(corpus: pd.DataFrame, protocol: str = "folds", methods: Sequence[str] = METHODS) -> StoredResults:
    """The protocols are "folds", "unseen", "conflicts" (the folds with those rows restored), "error-5",
    "error-10", "error-20" (per cent) and "size-10", "size-25", "size-50" (per cent of the training rows)."""
    splits = {str(i): split for i, split in enumerate(frozen.frozen_splits(corpus))}
    if protocol == "unseen":
        splits = unseen_sources(corpus)
    elif protocol == "conflicts":
        restored = zip(splits.items(), frozen.conflicting_samples())
        splits = {key: Split(s.train, pd.concat([s.test, more]), s.seed) for (key, s), more in restored}
    elif protocol != "folds":
        splits = dict(list(splits.items())[: frozen.N_FOLDS])
    results = StoredResults(list(splits.values()))
    for method in methods:
        table = stored_predictions(method)
        table = table[table["protocol"].isin(["folds", protocol] if protocol == "conflicts" else [protocol])]
        parts = dict(list(table.set_index("id").groupby("split")))
        results.rows[method] = [parts[key].loc[split.test["id"]] for key, split in splits.items()]
        results.predicted[method] = [rows["predicted"].to_numpy(dtype=object) for rows in results.rows[method]]
    return results


def probability_scores(results: Results, metric: Any) -> pd.DataFrame:
    """`metric(truth, p, classes)` on each split, for the methods that give probabilities."""
    fitted = {name: hasattr(models[0], "predict_proba") for name, models in results.models.items()}
    names = [name for name in results.predicted if fitted.get(name, name not in RULES)]
    return pd.DataFrame({name: results.score_probabilities(name, metric) for name in names})


def leaderboard(results: Results, reference: str) -> pd.DataFrame:
    """Best first. `difference` is the reference's accuracy minus the row's, in points, split by split."""
    accuracy = results.accuracy
    lead = accuracy.drop(columns=reference).rsub(accuracy[reference], axis=0)
    board = results.summary().rename(columns={"mean": "accuracy"})
    board["macro_f1"] = results.score(metrics.macro_f1).mean()
    board["log_loss"] = probability_scores(results, metrics.log_loss).mean()
    board[["difference", "difference_low", "difference_high"]] = results.summary(lead, (-100, 100))
    board["p_value"] = pd.Series({name: p_value(lead[name], results.test_per_train) for name in lead.dropna(axis=1)})
    return board.sort_values("accuracy", ascending=False, kind="stable").rename_axis("method")


def compare(
    estimator: Any, dataset: Any = "corpus", methods: Sequence[str] | None = None, name: str = "yours"
) -> pd.DataFrame:
    """Score a scikit-learn classifier on 5 x 3 grouped folds, and return the leaderboard.

    The estimator is given a DataFrame of the five gases in ppm, `groups` if its `fit` takes them, and a
    `random_state` for each fold. On the corpus the folds are the frozen ones and the other `methods` (by
    default all) are read from store. On any other data (a name, a path, or a table from `load_dataset`)
    they are fitted; the default is a few quick ones.
    """
    usable = not isinstance(estimator, type) and all(hasattr(estimator, call) for call in ("predict", "get_params"))
    if not usable or (hasattr(estimator, "__sklearn_tags__") and (is_clusterer(estimator) or is_regressor(estimator))):
        raise InputError("compare needs an instance of a scikit-learn classifier, such as RandomForestClassifier().")
    methods = [methods] if isinstance(methods, str) else methods
    if unknown := set(methods or ()) - set(METHODS):
        raise InputError(f"Unknown methods {', '.join(sorted(unknown))}; choose from {', '.join(METHODS)}.")
    if name in METHODS:
        raise InputError(f"The name {name!r} is taken by one of our methods.")
    if not isinstance(dataset, pd.DataFrame):
        data = load_dataset(dataset)
    elif lacking := {"id", "fault", "source", "group"} - set(dataset):
        raise InputError(f"The table lacks {', '.join(sorted(lacking))}; make it with load_dataset.")
    else:
        data, dataset = dataset, "The table"
    if dataset == "corpus":
        results: Results = stored_results(data, "folds", METHODS if methods is None else methods)
        results.add(name, evaluate({name: estimator}, results.splits).models[name])
        return leaderboard(results, name)
    splits = frozen.as_splits(data, frozen.deal(data))
    if min(split.train["fault"].nunique() for split in splits) < 2:
        raise InputError(f"{dataset} needs two classes with at least two separate groups each.")
    gate = {"gate": bool((data["fault"] == "N").any())}  # Without normal rows, "normal" is never right.
    chosen = QUICK_BASELINES if methods is None else methods
    others = {method: get_method(method, **(gate if method in RULES else {})) for method in chosen}
    board = leaderboard(evaluate({name: estimator, **others}, splits), name)
    return board.rename_axis(columns="synthetic data") if (data["source"] == "synthetic").any() else board
