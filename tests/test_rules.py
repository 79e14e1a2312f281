import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dga_core import get_method
from dga_core.rules import RULES, apply_rules, duval
from dga_core.rules.limits import gas_level
from dga_core.rules.ratios import THREE_RATIO
from tools.speed.plain import rules_for_one

# Published worked examples (docs/rules.md names them): the gases, then IEC 60599, the three-digit code,
# Rogers, Doernenburg, Triangle 1, the pentagon's centroid and Pentagon 1.
VECTORS = [
    ((31, 192, 130, 31, 0), "T1 020 ? T T1", (-17.3, -9.1), "T1"),
    ((50, 120, 80, 60, 30), "T1 120 ? T D2", (-7.35, -5.79), "T1"),
    ((29, 204, 264, 17, 0), "T1 020 ? T T1", (-22.24, -4.26), "T1"),
    ((555, 1050, 489, 3520, 29), "T3 022 T3 T T3", (6.29, -18.13), "T3"),
    ((754, 2647, 1127, 2590, 6), "T2 021 T2 T T2", (-3.91, -14.63), "T2"),
    ((2070, 31879, 1127, 38192, 55), "T3 022 T3 T T3", (1.39, -25.29), "T3"),
    ((6, 46, 12, 9, 0), "T1 020 ? T T1", (-13.66, -15.93), "T1"),
    ((270, 190, 4, 17, 5), "? 102 D2 ? T1", (-4.35, 0.02), "T1"),
    ((27, 70, 81, 306, 10), "T2 022 T3 T T3", (5.62, -15.15), "T3"),
    ((51, 83, 39, 73, 118), "? 121 ? ? D2", (5.74, -1.72), "D2"),
    ((12.62, 70.33, 152.33, 16.92, 0), "T1 020 ? T T1", (-22.09, -0.71), "T1"),
    ((78, 20, 11, 13, 28), "D1 101 ? D1/D2 D1", (3.19, 14.22), "D1"),
    ((305, 100, 33, 161, 541), "D1 202 ? D1/D2 D1", (14.32, 8.38), "D1"),
    ((1230, 163, 27, 233, 692), "D1 102 D2 D1/D2 D1", (9.00, 16.48), "D1"),
    ((545, 130, 16, 153, 239), "D1/D2 102 D2 D1/D2 D2", (6.41, 12.28), "D2"),
    ((1570, 1110, 175, 1780, 1830), "D2 102 D2 D1/D2 D2", (8.81, -0.63), "D2"),
    ((3090, 5020, 323, 3800, 2540), "? 122 ? ? D2", (2.57, -7.54), "T3"),
    ((1270, 3450, 520, 1390, 8), "T2 021 T2 T T2", (-7.35, -15.57), "T2"),
    ((6709, 10500, 1400, 17700, 750), "T3 022 T3 T T3", (3.21, -17.51), "T3"),
    ((48, 610, 29, 10, 0), "T1 020 ? T PD", (-17.13, -21.94), "T1"),
    ((66, 60, 2, 7, 0), "? 002 ? ? T1", (-6.54, -7.25), "T2"),
    ((500, 200, 5, 10, 5), "? 101 ? ? T1", (-1.98, 11.54), "S"),
    ((955, 6, 28, 1, 1), "PD 110 ? PD DT", (-0.86, 32.20), "PD"),
    ((843, 138, 30, 1, 1), "? 100 ? ? PD", (-1.28, 23.62), "S"),
    ((2000, 40, 15.5, 10, 4.5), "? 110 ? PD DT", (-0.18, 31.42), "PD"),
]


def answer(rule, gases, gate=False, **options):
    return apply_rules([gases], [rule], gate, **options)[rule][0]


@pytest.mark.parametrize(("gases", "expected", "centroid", "zone"), VECTORS)
def test_published_vectors(gases, expected, centroid, zone):
    found = [answer(rule, gases) for rule in ("iec-60599", "rogers", "doernenburg", "duval-triangle-1")]
    found.insert(1, THREE_RATIO[2000].digits(np.array([gases]))[0])
    assert found == expected.split()
    np.testing.assert_allclose(duval.pentagon_centroid(np.array([gases]).T)[:, 0], centroid, atol=0.02)
    assert answer("duval-pentagon-1", gases) == zone


def test_inputs_are_not_rounded():
    assert answer("duval-triangle-1", (0, 5.5, 0, 10.1, 2.7)) == "T3"
    assert answer("duval-triangle-1", (0, 6, 0, 10, 3)) == "DT"


def test_tables_agree_with_the_rules_written_out():
    rng = np.random.default_rng(0)
    ppm = rng.lognormal(3, 2, (40_000, 5))
    ppm[np.arange(10_000), rng.integers(5, size=10_000)] = 0
    found = np.transpose(list(apply_rules(ppm, gate=False).values()))
    assert (found == np.array([rules_for_one(row) for row in ppm.tolist()])).all()


@pytest.mark.parametrize("rule", RULES)
def test_no_gas_is_normal_behind_the_gate_and_undiagnosed_without_it(rule):
    assert (answer(rule, (0,) * 5, gate=True), answer(rule, (0,) * 5)) == ("N", "?")


def test_acetylene_without_ethylene_is_a_discharge():
    rules = ("three-ratio", "doernenburg", "duval-triangle-1", "duval-pentagon-1", "rogers")
    assert [answer(rule, (300, 50, 5, 0, 200), gate=True) for rule in rules] == [
        "D1",
        "D1/D2",
        "D1",
        "D1",
        "?",
    ]


@given(
    st.sampled_from(list(RULES)),
    st.lists(st.integers(0, 30), min_size=5, max_size=5),
    st.sampled_from([0.1, 0.7, 33]),
)
def test_ungated_answers_depend_on_proportions_alone_even_on_an_edge(rule, gases, scale):
    assert answer(rule, gases) == answer(rule, np.multiply(gases, scale))


def test_a_lone_gas_lies_a_third_of_the_way_along_its_axis():
    expected = [(0, 33.33), (-19.59, -26.97), (-31.70, 10.30)]
    np.testing.assert_allclose(duval.pentagon_centroid(np.eye(5)[:, :3]).T, expected, atol=0.01)


def test_options_and_gates():
    assert [answer("three-ratio", (100, 50, 50, 10, 0), edition=year) for year in (2000, 2014)] == ["?", "T1"]
    assert [answer("iec-60599", (100, 50, 50, 10, 0), literal_t1=on) for on in (False, True)] == ["?", "T1"]
    assert [answer("three-ratio", (h2, 5, 5, 1, 0), gate=True) for h2 in (150, 151)] == ["N", "PD"]
    # One raised gas is no longer normal, but too little for Doernenburg's ratios to be valid.
    assert answer("doernenburg", (900, 5, 5, 1, 0), gate=True) == "?"


def test_scoring_reads_codes_as_the_datas_classes():
    rows = [(754, 2647, 1127, 2590, 6), (3090, 5020, 323, 3800, 2540), (1000, 10, 10, 20, 0)]
    assert get_method("three-ratio").score(rows, ["T12", "D2", "PD"]) == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("ppm", "o2_n2", "age", "level"),
    [
        (90, 0.2, np.nan, 1),
        (90, 0.21, np.nan, 3),
        (90, 0.1, 9, 2),
        (90, 0.1, 10, 1),
        (40, 0.5, 30, 2),
        (40, 0.5, 31, 3),
    ],
)
def test_methane_levels(ppm, o2_n2, age, level):
    assert gas_level("CH4", *np.array([[ppm], [o2_n2], [age]])) == [level]
