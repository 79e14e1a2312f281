"""Groups of rows that look like copies of one sample, found in memory that grows linearly with the rows."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from dga_core.vocabulary import GASES, NOT_DETECTED_PPM

_NEIGHBOURS = 6  # Any number gives the same groups. A larger one takes more memory and fewer rounds.


def _components(size: int, links: list[np.ndarray]) -> np.ndarray:
    """The connected component of each of `size` nodes. Each array of links has two rows: from and to."""
    first, second = np.hstack(links)
    graph = coo_array((np.ones(len(first), dtype=bool), (first, second)), shape=(size, size))
    return connected_components(graph, directed=False)[1]


def _nearest(points: np.ndarray, among: np.ndarray, radius: float, k: int = 1) -> np.ndarray:
    """Positions of each point's k nearest in `among` within the radius, and `len(among)` where there are fewer."""
    return KDTree(among).query(points, k, p=np.inf, distance_upper_bound=np.nextafter(radius, np.inf))[1]


def _clusters(points: np.ndarray, radius: float) -> np.ndarray:
    """The components that result from linking all points that differ by at most `radius` in every coordinate.

    Samples of a steady transformer all lie that close, so listing the pairs would take quadratic memory. Each
    point is linked to a few neighbours instead, which can miss a link only between two crowded points.
    """
    points, point_of = np.unique(points, axis=0, return_inverse=True)
    neighbours = _nearest(points, points, radius, _NEIGHBOURS)
    found = neighbours < len(points)
    cluster = _components(len(points), [np.array([np.nonzero(found)[0], neighbours[found]])])
    crowded = np.flatnonzero(found[:, -1])
    while links := _links_between_clusters(points[crowded], cluster[crowded], radius):
        cluster = _components(len(points), links)[cluster]
    return cluster[point_of]


def _links_between_clusters(points: np.ndarray, cluster: np.ndarray, radius: float) -> list[np.ndarray]:
    """At least one link for every cluster that touches another.

    Two clusters' numbers differ in some binary digit, so it is enough to split the points by each digit in turn,
    and to look from each half into the other.
    """
    number, links = pd.factorize(cluster)[0], []
    for digit in range(int(number.max(initial=0)).bit_length()):
        is_set = (number >> digit) % 2 == 1
        for here in (is_set, ~is_set):
            nearest = _nearest(points[here], points[~here], radius)
            if (found := nearest < (~here).sum()).any():
                links.append(np.unique([cluster[here][found], cluster[~here][nearest[found]]], axis=1))
    return links


def group_numbers(ppm: np.ndarray, units: np.ndarray | None = None) -> np.ndarray:
    """A number for each row, shared by rows that look like copies or come from one transformer.

    Copies differ by rounding, by exchanged gases (they are alike once sorted) or by one mistyped gas.

    Parameters
    ----------
    ppm : ndarray of shape (n_rows, 5)
    units : ndarray of shape (n_rows,), optional
        Each row's transformer, or None where it is not known.

    Returns
    -------
    ndarray of shape (n_rows,)
        Groups are numbered from 0, in the order of their first rows.

    Examples
    --------
    >>> group_numbers(np.array([[100, 50, 20, 10, 5], [9, 8, 7, 6, 0], [100, 50, 10, 20, 5]])).tolist()
    [0, 1, 0]
    """
    # Markers such as 0.001 for "not detected" must not pass for three telling gases that agree.
    logs, rows = np.log1p(np.where(ppm > NOT_DETECTED_PPM, ppm, 0.0)), np.arange(len(ppm))
    links = [np.empty((2, 0), dtype=int)]

    def join(members: np.ndarray, cluster: np.ndarray) -> None:
        _, first, cluster = np.unique(cluster, return_index=True, return_inverse=True)
        links.append(np.array([members, members[first[cluster]]]))

    join(rows, _clusters(np.sort(logs, axis=1), 0.05))
    for four in combinations(range(len(GASES)), 4):
        telling = rows[(logs[:, four] > 0).sum(axis=1) >= 3]
        join(telling, _clusters(logs[telling][:, four], 0.01))
    if units is not None:
        unit = pd.factorize(units)[0]
        join(rows[unit >= 0], unit[unit >= 0])
    return pd.factorize(_components(len(rows), links))[0]
