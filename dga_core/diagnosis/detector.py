"""Is there a fault at all? The ensemble learnt mostly from faults, so this small model answers that question."""

from dataclasses import dataclass

import numpy as np


def suspicion(ppm: np.ndarray, slopes: np.ndarray, midpoints: np.ndarray) -> np.ndarray:
    """Minus the log of the chance that none of the five gases shows a fault.

    Each gas shows one with a chance that is logistic in log(1 + ppm), and is one half at its midpoint. No slope is
    negative, so suspicion never falls when a gas rises.

    >>> np.exp(-suspicion(np.zeros((1, 5)), np.ones(5), np.zeros(5))).round(5).tolist()  # Five even chances.
    [0.03125]
    """
    return np.logaddexp(0, slopes * (np.log1p(ppm) - midpoints)).sum(axis=1)


@dataclass(frozen=True)
class Detector:
    """The parameters of `suspicion`, in the order of GASES, and the suspicion above which a fault is named."""

    slopes: list[float]
    midpoints: list[float]
    threshold: float

    def suspects(self, ppm: np.ndarray) -> np.ndarray:
        return suspicion(ppm, np.array(self.slopes), np.array(self.midpoints)) > self.threshold
