"""The plain way to do each job. `make speed` times these, and the tests use them as independent answers."""

import math

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from dga_core.models.rbpnn import RBPNN
from dga_core.models.woa_svm import split_order
from dga_core.rules.duval import PENTAGON_1


class SVCTree(ClassifierMixin, BaseEstimator):
    def __init__(self, C: float = 1.0, gamma: float = 1.0) -> None:
        self.C = C
        self.gamma = gamma

    def fit(self, X: np.ndarray, y: np.ndarray) -> SVCTree:
        self.classes_, self.nodes_ = split_order(X, y), []
        for label in self.classes_[:-1]:
            self.nodes_.append(SVC(C=self.C, gamma=self.gamma).fit(X, y == label))
            X, y = X[y != label], y[y != label]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        claims = [node.predict(X) for node in self.nodes_] + [np.ones(len(X), dtype=bool)]
        return self.classes_[np.argmax(claims, axis=0)]


def rbpnn_at_once(model: RBPNN, X: np.ndarray) -> np.ndarray:
    hidden = rbf_kernel(X, model.centres_, gamma=0.5 / model.sigma_**2)
    return model.classes_[(hidden @ model.membership_ @ model.weights_).argmax(axis=1)]


def _ratio(top: float, bottom: float) -> float:
    return top / bottom if bottom else math.inf if top else math.nan


def _three_ratio(x: float, y: float, z: float) -> str:
    if math.isnan(x + y + z):
        return "?"
    if x >= 0.1:
        return ("D1" if x >= 3 else "D2") + ("+T" if y >= 1 else "")
    if z >= 3:
        return "T3"
    if y >= 1:
        return "T2" if z >= 1 else "T1"
    if y < 0.1:
        return "PD" if z < 1 else "?"
    return "T1" if z >= 1 else "?"


def _iec_599(x: float, y: float, z: float) -> str:
    if math.isnan(x + y + z):
        return "?"
    if y < 0.1:
        return "PD" if x <= 3 and z < 1 else "?"
    if x >= 0.1:
        return "?" if y > 1 or z < 1 else "D2" if x <= 3 and z > 3 else "D1"
    if y > 1:
        return "T1" if z < 1 else "T2" if z <= 3 else "T3"
    return "N" if z < 1 else "T1" if z <= 3 else "?"


def _iec_60599(x: float, y: float, z: float) -> str:
    if y < 0.1 and z < 0.2:
        return "PD"
    d1, d2 = x > 1 and 0.1 <= y <= 0.5 and z > 1, 0.6 <= x <= 2.5 and 0.1 <= y <= 1 and z > 2
    if d1 or d2:
        return "D1/D2" if d1 and d2 else "D1" if d1 else "D2"
    if y > 1:
        return "T1" if z < 1 else "T2" if x < 0.1 and z <= 4 else "T3" if x < 0.2 and z > 4 else "?"
    return "?"


def _rogers(x: float, y: float, z: float) -> str:
    if x < 0.1 and y <= 1 and z < 1:
        return "PD" if y < 0.1 else "N"
    if x < 0.1 and y >= 0.1 and 1 <= z <= 3:
        return "T2" if y > 1 else "T1"
    if x < 0.1 and y > 1 and z > 3:
        return "T3"
    return "D2" if 0.1 <= x <= 3 and 0.1 <= y <= 1 and z > 3 else "?"


def _doernenburg(r1: float, r2: float, r3: float, r4: float) -> str:
    if r3 < 0.3 and r4 > 0.4:
        return "T" if r1 > 1 and r2 < 0.75 else "PD" if r1 < 0.1 else "?"
    return "D1/D2" if 0.1 < r1 < 1 and r2 > 0.75 and r3 > 0.3 and r4 < 0.4 else "?"


def _triangle(ch4: float, c2h4: float, c2h2: float) -> str:
    if not (total := ch4 + c2h4 + c2h2):
        return "?"
    m, e, a = 100 * ch4 / total, 100 * c2h4 / total, 100 * c2h2 / total
    if m >= 98:
        return "PD"
    if e >= 50 and a < 15:
        return "T3"
    if a < 4:
        return "T1" if e < 20 else "T2"
    if a >= 13 and e < 23:
        return "D1"
    return "D2" if a >= 29 or (a >= 13 and e < 40) else "DT"


_AXES = [(math.cos(math.radians(angle)), math.sin(math.radians(angle))) for angle in (90, 162, 234, 306, 18)]
_EDGES = {zone: list(zip(corners, corners[1:] + corners[:1])) for zone, corners in PENTAGON_1.items()}


def _pentagon(gases: list[float]) -> str:
    total = sum(gases)
    points = [(100 * gas / total * cos, 100 * gas / total * sin) for gas, (cos, sin) in zip(gases, _AXES)]
    area = x = y = 0.0
    for (x1, y1), (x2, y2) in zip(points, points[1:] + points[:1]):
        cross = x1 * y2 - x2 * y1
        area, x, y = area + cross, x + (x1 + x2) * cross, y + (y1 + y2) * cross
    x, y = x / (3 * area), y / (3 * area)
    for zone, edges in _EDGES.items():
        inside = False
        for (x1, y1), (x2, y2) in edges:
            if (y1 > y) != (y2 > y) and x < x1 + (y - y1) * (x2 - x1) / (y2 - y1):
                inside = not inside
        if inside:
            return zone
    return "?"


def rules_for_one(gases: list[float]) -> tuple[str, ...]:
    """The seven ungated answers for one sample, in the order of dga_core.rules.RULES."""
    h2, ch4, c2h6, c2h4, c2h2 = gases
    x, y, z = _ratio(c2h2, c2h4), _ratio(ch4, h2), _ratio(c2h4, c2h6)
    coded = _three_ratio(x, y, z), _iec_60599(x, y, z), _iec_599(x, y, z), _rogers(x, y, z)
    doernenburg = _doernenburg(y, x, _ratio(c2h2, ch4), _ratio(c2h6, c2h2))
    return *coded, doernenburg, _triangle(ch4, c2h4, c2h2), _pentagon([h2, c2h6, ch4, c2h4, c2h2])
