"""What trustworthy rows look like. The audit weighs a file's rows against this."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.stats import multivariate_t

from dga_core.data.corpus import with_fault
from dga_core.data.synthetic import synthetic_rows
from dga_core.gases import gas_array
from dga_core.vocabulary import FAULTS

_TWIN_DISTANCE = 0.02  # In log(1 + ppm), for every gas: about 2 %.
_WRONG_LABELS = 0.03  # The share of rows that resemble another class even in a sound file.


def label_numbers(labels: pd.Series | np.ndarray) -> np.ndarray:
    """Each label's position in FAULTS, or -1 for any other label."""
    return pd.Index(FAULTS).get_indexer(labels)


@dataclass
class Reference:
    """Labelled rows that are taken to be sound.

    Attributes
    ----------
    rows : DataFrame
        The five gases, `fault` and `fault_detail`.
    is_real : bool
        False for synthetic rows, of which no file can hold a copy.
    """

    rows: pd.DataFrame
    is_real: bool = True

    @classmethod
    def synthetic(cls) -> Reference:
        """The stand-in for the corpus where the real data is not available."""
        return cls(with_fault(synthetic_rows(4000, seed=12345)), is_real=False)

    @cached_property
    def ppm(self) -> np.ndarray:
        return gas_array(self.rows)

    @cached_property
    def labels(self) -> np.ndarray:
        return label_numbers(self.rows["fault"])

    @cached_property
    def _distributions(self) -> list[list[Any]]:
        """For each class, heavy-tailed distributions of the log gases: one each for T1 and T2, else one."""
        logs, recorded = np.log1p(self.ppm), self.rows["fault_detail"].to_numpy()
        states = [
            [logs[recorded == state] for state in (("T1", "T2") if name == "T12" else (name,))] for name in FAULTS
        ]
        return [[multivariate_t(part.mean(axis=0), 0.75 * np.cov(part.T), df=8) for part in parts] for parts in states]

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(np.log1p(self.ppm))

    def log_densities(self, ppm: np.ndarray) -> np.ndarray:
        """How typical each row is of each class, as (n_rows, 6)."""
        logs = np.log1p(ppm)
        density = np.column_stack([np.mean([one.pdf(logs) for one in parts], axis=0) for parts in self._distributions])
        return np.log((1 - _WRONG_LABELS) * density + _WRONG_LABELS * density.mean(axis=1, keepdims=True))

    def twin_labels(self, ppm: np.ndarray) -> np.ndarray:
        """The label number of the reference row that each row is a copy of, or -1 if it is a copy of none."""
        if not self.is_real:
            return np.full(len(ppm), -1)
        twin = self._tree.query(np.log1p(ppm), p=np.inf, distance_upper_bound=_TWIN_DISTANCE)[1]
        return np.where((ppm > 0).sum(axis=1) >= 3, np.append(self.labels, -1)[twin], -1)
