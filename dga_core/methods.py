"""Every method by name, with its gas preprocessing in front."""

from importlib import import_module
from typing import Any, Self

from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import has_fit_parameter

from dga_core._utils.errors import InputError
from dga_core.features import GasFeatures
from dga_core.models.rule import Rule
from dga_core.rules import RULES
from dga_core.rules.features import rule_features
from dga_core.vocabulary import FAMILIES

# name: (module in dga_core.models, class, features, settings). Modules load on demand; torch is slow to.
LEARNERS: dict[str, tuple[str, str, str, dict[str, Any]]] = {
    "fusion-svm": ("fusion_svm", "FusionSVM", "ppm", {"families": FAMILIES}),
    "cnn": ("cnn", "CNN", "shares", {}),
    "adaptive-knn": ("adaptive_knn", "AdaptiveKNN", "log-max", {}),
    "woa-svm": ("woa_svm", "BoostedSVMTree", "log", {}),
    "rbpnn": ("rbpnn", "RBPNN", "log", {}),
    # Partial discharge is no milder arc: its gases make it a family of its own.
    "ensemble": ("ensemble", "FamilyEnsemble", "rules", {"families": {**FAMILIES, "PD": "PD"}}),
    "svm": ("svm", "PairwiseSVM", "log", {}),
    "knn": ("baselines", "KNN", "log-max", {}),
    "bpnn": ("baselines", "BPNN", "log", {"cv": 3}),
    "random-forest": ("baselines", "RandomForest", "all", {"cv": 3}),
    "rbf-network": ("baselines", "RBFNetwork", "log", {}),
}
PAPER_METHODS = tuple(LEARNERS)[:5]
METHODS = (*LEARNERS, *RULES)


class GasPipeline(Pipeline):
    """Features, then a model. `fit` hands `groups` on to a model that splits its training rows."""

    def fit(self, X: Any, y: Any = None, groups: Any = None, **params: Any) -> Self:
        if groups is not None and has_fit_parameter(self[-1], "groups"):
            params["model__groups"] = groups
        return super().fit(X, y, **params)


def get_method(name: str, **params: Any) -> Any:
    """An unfitted classifier on raw ppm, seeded with 0.

    `params` override the model's settings, and `features` its input (see GasFeatures; "rules" is the
    ensemble's). A rule takes `gate` and its own options.

    >>> get_method("rogers").predict([[555, 1050, 489, 3520, 29]]).tolist()
    ['T3']
    """
    if name in RULES:
        return Rule(name, params.pop("gate", True), params or None)
    if name not in LEARNERS:
        raise InputError(f"Unknown method {name!r}; choose from {', '.join(METHODS)}.")
    module, model_class, features, settings = LEARNERS[name]
    features = params.pop("features", features)
    model = getattr(import_module(f"dga_core.models.{module}"), model_class)(random_state=0, **settings)
    front = FunctionTransformer(rule_features) if features == "rules" else GasFeatures(features)
    return GasPipeline([("features", front), ("model", model.set_params(**params))])
