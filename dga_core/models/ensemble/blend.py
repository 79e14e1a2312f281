"""How the ensemble's fitted parts combine into one score for each class."""

from dataclasses import dataclass

import numpy as np

from dga_core.models.base import normalised
from dga_core.models.ensemble.network import DenseNetwork
from dga_core.models.ensemble.trees import Forest


@dataclass
class Stage:
    """One choice, such as that of the family, or of the severity within a family.

    Attributes
    ----------
    outputs : ndarray of shape (n_classes,)
        For each class, the predictor's output that leads to it, or -1 if this choice does not concern the class.
    predictor : Forest or DenseNetwork
        Gives the probability of each output.
    """

    outputs: np.ndarray
    predictor: Forest | DenseNetwork


@dataclass
class Blend:
    """The mean of several members, each of which multiplies the probabilities of its stages.

    Attributes
    ----------
    members : list of list of Stage
    counts : ndarray of shape (n_classes,)
        The number of training rows in each class.
    """

    members: list[list[Stage]]
    counts: np.ndarray

    def log_scores(self, X: np.ndarray) -> np.ndarray:
        """Log probabilities before calibration, with part of the training rows' class imbalance removed."""
        p = np.ones((len(self.members), len(X), len(self.counts)))
        for member_p, stages in zip(p, self.members):
            for stage in stages:
                concerned = stage.outputs >= 0
                member_p[:, concerned] *= stage.predictor(X)[:, stage.outputs[concerned]]
        balanced = p.mean(axis=0) * (self.counts > 0) / np.sqrt(np.maximum(self.counts, 1))
        return np.log(normalised(balanced) + 1e-4)
