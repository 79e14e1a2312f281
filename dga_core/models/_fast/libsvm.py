"""The one call to a private part of scikit-learn: the LIBSVM binding beneath `SVC`.

The searches solve many thousands of tiny problems, on which `SVC` spends most of its time checking its input.
`python -m tools.speed.svm_bindings` measures what the public alternatives cost, and the tests compare this call with
`SVC`.
"""

from typing import Any, NamedTuple

import numpy as np
from sklearn.svm import _libsvm


class Solution(NamedTuple):
    """A solved one-versus-one problem, in LIBSVM's layout. A positive decision value votes for the earlier class."""

    support: np.ndarray  # The rows that are support vectors, class by class.
    coefficients: np.ndarray  # (n_classes - 1, n_support_vectors)
    intercepts: np.ndarray  # One for each pair of classes.


def solve(data: np.ndarray, y: np.ndarray, C: float, **options: Any) -> Solution:
    """Train an SVM. The options are `kernel`, `gamma` and `sample_weight`, which mean what they do for `SVC`."""
    _libsvm.set_verbosity_wrap(0)
    support, _, _, coefficients, intercepts, *_ = _libsvm.fit(
        np.ascontiguousarray(data), y.astype(float), C=C, **options
    )
    return Solution(support, coefficients, intercepts)
