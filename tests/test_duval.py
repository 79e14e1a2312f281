import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from dga_core import GASES
from dga_core.plots import duval_diagrams
from dga_core.rules import apply_rules, apply_subtype_rules, duval

# Published answers (docs/rules.md names the sources): the triangle, its three gases in its own order, and the zone.
TRIANGLE_VECTORS = [
    (1, (130, 96, 0), "T2"),
    (4, (15204, 4627, 1286), "S"),
    (4, (75.6, 28.9, 97.7), "ND"),
    (4, (59.5, 88.2, 32.5), "C"),
    (4, (12.0, 51.6, 72.4), "O"),
    (4, (95.3, 5.9, 1.1), "S"),
    (4, (500, 200, 5), "S"),
    (4, (2000, 40, 15.5), "S"),
    (5, (315, 274, 151), "C"),
    (5, (99.7, 51.4, 20.4), "T2"),
    (5, (27.0, 19.2, 60.3), "ND"),
    (5, (16.6, 1.3, 44.8), "O"),
    (5, (52.0, 1.3, 2.4), "O"),
    (5, (63.6, 8.2, 82.4), "S"),
    (5, (50.3, 87.7, 68.7), "T3"),
    (5, (84.3, 12.7, 18.9), "C"),
    (5, (40, 10, 15.5), "C"),
]
PENTAGON_2_VECTORS = [
    ((50, 120, 80, 60, 30), "C"),
    ((29, 204, 264, 17, 0), "O"),
    ((555, 1050, 489, 3520, 29), "T3-H"),
    ((754, 2647, 1127, 2590, 6), "C"),
    ((6, 46, 12, 9, 0), "C"),
    ((500, 200, 5, 10, 5), "S"),
    ((955, 6, 28, 1, 1), "PD"),
    ((843, 138, 30, 1, 1), "S"),
]


def gases_of(triangle, three):
    gases = np.zeros((5, np.size(three[0])))
    gases[[GASES.index(gas) for gas in duval.TRIANGLE_GASES[triangle]]] = np.reshape(three, (3, -1))
    return gases


def zones(answers):
    index, codes = answers
    return np.array(codes)[index].tolist()


@pytest.mark.parametrize(("triangle", "three", "zone"), TRIANGLE_VECTORS)
def test_published_triangle_zones(triangle, three, zone):
    assert zones(duval.TRIANGLES[triangle].classify(gases_of(triangle, three))) == [zone]


@pytest.mark.parametrize(("ppm", "zone"), PENTAGON_2_VECTORS)
def test_published_zones_of_pentagon_2(ppm, zone):
    assert zones(duval.pentagon(np.array([ppm]).T, 2)) == [zone]


@pytest.mark.parametrize("triangle", duval.TRIANGLES)
def test_every_point_of_a_triangle_is_in_one_zone(triangle):
    first, second = np.mgrid[:401, :401].reshape(2, -1)
    three = np.array([first, second, 400 - first - second])[:, first + second <= 400] / 4
    assert three.shape[1] == 80_601
    assert (np.sum(duval.TRIANGLES[triangle].matches(gases_of(triangle, three)), axis=0) == 1).all()


@pytest.mark.parametrize("pentagon", duval.PENTAGONS)
def test_every_centroid_is_in_one_zone(pentagon):
    x, y = duval.pentagon_centroid(np.random.default_rng(0).lognormal(0, 2, (5, 100_000)))
    assert (sum(duval.in_polygon(zone, x, y).astype(int) for zone in duval.PENTAGONS[pentagon].values()) == 1).all()


@pytest.mark.parametrize(
    ("ppm", "first", "refined"),
    [
        ((843, 138, 30, 1, 1), ["PD", "S"], ["S", "", ""]),
        ((29, 204, 264, 17, 0), ["T1", "T1"], ["O", "", "O"]),
        ((754, 2647, 1127, 2590, 6), ["T2", "T2"], ["S", "C", "C"]),
        ((555, 1050, 489, 3520, 29), ["T3", "T3"], ["", "T3", "T3-H"]),
        ((1570, 1110, 175, 1780, 1830), ["D2", "D2"], ["", "", ""]),
        ((6, 46, 12, 9, 0), ["N", "N"], ["", "", ""]),
    ],
)
def test_subtype_diagrams_apply_only_after_the_faults_that_they_refine(ppm, first, refined):
    assert [codes[0] for codes in apply_rules([ppm], ["duval-triangle-1", "duval-pentagon-1"]).values()] == first
    assert [codes[0] for codes in apply_subtype_rules([ppm]).values()] == refined


def can_reach(three, row, error):
    """Whether gases within the error fit a row of the table, as a linear programme in ppm."""
    bounds = []
    for gas, interval in row.items():
        bounds += [interval.low / 100 - np.eye(3)[gas], np.eye(3)[gas] - min(interval.high, 101) / 100]
    box = [(ppm * (1 - error), ppm * (1 + error)) for ppm in three]
    return linprog(np.zeros(3), bounds, np.zeros(len(bounds)), bounds=box).success


def test_the_measurement_error_check_agrees_with_linear_programming():
    rng = np.random.default_rng(0)
    three = rng.lognormal(5, 1.2, (3, 120))
    three[rng.integers(3, size=20), np.arange(20)] = 0
    own, table = zones(duval.TRIANGLE_1.classify(gases_of(1, three))), duval.TRIANGLE_1
    expected = [
        any(can_reach(ppm, row, 0.15) for code, row in zip(table.codes, table.rows) if code != zone)
        for ppm, zone in zip(three.T, own)
    ]
    assert 30 < sum(expected) < 90
    assert duval.error_changes_zone(gases_of(1, three), 0.15).tolist() == expected


@given(st.lists(st.integers(0, 60), min_size=3, max_size=3))
def test_the_measurement_error_check_misses_no_change_of_zone(three):
    factors = np.random.default_rng(0).choice(np.linspace(0.8501, 1.1499, 9), (3, 2000))
    with np.errstate(invalid="ignore"):
        reached = set(zones(duval.TRIANGLE_1.classify(gases_of(1, np.array(three)[:, None] * factors))))
    assert duval.error_changes_zone(gases_of(1, three), 0.15)[0] or len(reached) == 1


@pytest.mark.parametrize("diagram", ["triangle-1", "triangle-4", "triangle-5", "pentagon-1", "pentagon-2"])
def test_a_sample_is_drawn_in_the_zone_that_it_is_judged_to_be_in(diagram):
    ppm, number = np.random.default_rng(0).lognormal(3, 2.5, (3000, 5)), int(diagram[-1])
    judged = zones(duval.TRIANGLES[number].classify(ppm.T) if "triangle" in diagram else duval.pentagon(ppm.T, number))
    (ax,) = duval_diagrams(ppm, ["T3"] * len(ppm), diagrams=[f"duval-{diagram}"]).figure.axes
    inside = np.array([patch.get_path().contains_points(ax.collections[0].get_offsets()) for patch in ax.patches])
    assert (inside.sum(axis=0) == 1).all()
    assert [ax.patches[i].get_gid() for i in inside.argmax(axis=0)] == judged
    assert set(judged) <= {text.get_text() for text in ax.texts}


def test_tags_of_samples_in_one_place_do_not_hide_each_other():
    plot = duval_diagrams([[900, 400, 20, 1, 0]] * 10, ["PD"] * 10, tags=[str(rank) for rank in range(1, 11)])
    plot.image()
    for ax in plot.figure.axes:
        boxes = [text.get_bbox_patch().get_window_extent() for text in ax.texts if text.get_gid() == "tag"]
        assert len(boxes) == 10 and all(box.count_overlaps(boxes) == 1 for box in boxes)
