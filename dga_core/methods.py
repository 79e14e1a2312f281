"""The registry: every method by name, with its gas preprocessing in front."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Self

from sklearn import get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from dga_core._utils.errors import InputError
from dga_core.features import GasFeatures
from dga_core.models.rule import Rule
from dga_core.rules import RULES
from dga_core.vocabulary import FAMILIES


@dataclass(frozen=True)
class Learner:
    """An entry of the registry."""

    estimator: str  # The module in `dga_core.models` and its class. It is imported on first use: torch is slow to load.
    features: str  # The input; see `GasFeatures`.
    paper: str | None = None  # The notebook that reproduces the method's paper.
    settings: dict[str, Any] = field(default_factory=dict)  # What differs from the class's defaults.


LEARNERS = {
    "fusion-svm": Learner("fusion_svm.FusionSVM", "ppm", "01_svm_probability_fusion", {"families": FAMILIES}),
    "cnn": Learner("cnn.CNN", "percent", "02_cnn_sweeps"),
    "adaptive-knn": Learner("adaptive_knn.AdaptiveKNN", "log-max", "03_adaptive_knn"),
    "woa-svm": Learner("woa_svm.BoostedSVMTree", "log", "04_woa_adaboost_svm"),
    "rbpnn": Learner("rbpnn.RBPNN", "ratios", "05_rbpnn"),
    # Partial discharge is no milder arc: its gases make it a family of its own.
    # The first 20 of its features are those of "all", and the first five are the log gases.
    "ensemble": Learner(
        "ensemble.FamilyEnsemble",
        "rules",
        settings={"families": {**FAMILIES, "PD": "PD"}, "n_tree_inputs": 20, "n_screen_inputs": 5},
    ),
    "svm": Learner("svm.PairwiseSVM", "log"),
    "knn": Learner("baselines.KNN", "log-max"),
    "bpnn": Learner("baselines.BPNN", "log"),
    "random-forest": Learner("baselines.RandomForest", "all"),
    "rbf-network": Learner("baselines.RBFNetwork", "log"),
    "extra-trees": Learner("baselines.extra_trees", "all"),
    "gradient-boosting": Learner("baselines.gradient_boosting", "all"),
    # Paper 04's rivals: its tree of SVMs without boosting, under another search.
    "pso-svm": Learner("woa_svm.BoostedSVMTree", "log", settings={"optimiser": "pso", "n_rounds": 1}),
    "ga-svm": Learner("woa_svm.BoostedSVMTree", "log", settings={"optimiser": "ga", "n_rounds": 1}),
    "ssa-svm": Learner("woa_svm.BoostedSVMTree", "log", settings={"optimiser": "ssa", "n_rounds": 1}),
}
PAPER_METHODS = tuple(name for name, learner in LEARNERS.items() if learner.paper)
METHODS = (*LEARNERS, *RULES)


class GasPipeline(Pipeline):
    """Features, then a model. `fit` hands `groups` and `sources` on to a model that splits its rows by them."""

    def fit(self, X: Any, y: Any = None, groups: Any = None, sources: Any = None, **params: Any) -> Self:
        prefix = "" if get_config()["enable_metadata_routing"] else "model__"
        for name, values in {"groups": groups, "sources": sources}.items():
            if values is not None and has_fit_parameter(self[-1], name):
                params[prefix + name] = values
        return super().fit(X, y, **params)


def get_method(name: str, **params: Any) -> Any:
    """Make an unfitted scikit-learn classifier that takes the five gases in ppm.

    `name` is a learner or a rule; docs/methods.md lists them. A learner is a pipeline whose last step, `model[-1]`, is
    the estimator. `features` names its input (see `GasFeatures`), and the other `params` override its settings. Its
    seed, `random_state`, is 0 unless it is given. A rule takes `gate` and its own options.

    >>> get_method("rogers").predict([[555, 1050, 489, 3520, 29]]).tolist()
    ['T3']
    """
    if name in RULES:
        return Rule(name, params.pop("gate", True), params or None)
    if name not in LEARNERS:
        raise InputError(f"Unknown method {name!r}; choose from {', '.join([*LEARNERS, *RULES])}.")
    learner = LEARNERS[name]
    module, _, maker = learner.estimator.rpartition(".")
    model = getattr(import_module(f"dga_core.models.{module}"), maker)(**learner.settings)
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    features = GasFeatures(params.pop("features", learner.features))
    return GasPipeline([("features", features), ("model", model.set_params(**params))])
