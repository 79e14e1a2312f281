import datetime

import numpy as np
import pandas as pd
import pytest
from dateutil.relativedelta import relativedelta
from hypothesis import given
from hypothesis import strategies as st

from dga_core import GASES, diagnose, read_samples

QUIET = dict(zip(GASES, (5, 2, 2, 2, 0)))
SEALED = {"O2": 3000, "N2": 60000}


def history(days, **gases):
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D")
    return pd.DataFrame({"Transformer": "A", "Date": dates} | QUIET | gases)


def typed(**cells):
    """As `history`, from cells as a laboratory writes them."""
    days = cells.pop("days", [0])
    return diagnose(read_samples(history(days, **cells).astype("str")))


def test_the_published_rate_example():
    samples = history([0, 123, 125], H2=[40, 40, 60])
    assert diagnose(samples.assign(**SEALED))["status"].tolist() == [1, 1, 1]
    last = diagnose(samples.set_index(["Transformer", "Date"])).iloc[-1]
    assert (last["level"], last["status"]) == (2, 3)
    assert last["reason"] == (
        "H2 above 40 ppm (Table 1); H2 up 30.2 ppm per year over 4-9 months (Table 4: 25); "
        "limits for O2/N2 unknown (taken as above 0.2) and age unknown"
    )


@pytest.mark.parametrize(
    ("days", "gases", "statuses"),
    [
        ([0, 7], {"C2H4": [1, 21]}, [1, 1]),  # Equal to the limit.
        ([0, 7], {"C2H4": [1.1, 21.1]}, [1, 1]),
        ([0, 7, 14], {"C2H4": [1, 18, 42]}, [1, 1, 2]),  # Too short for a rate.
        ([0, 200, 400], {"C2H2": [0.3, 0.3, 0.3]}, [1, 1, 1]),
        ([0, 200, 400], {"C2H2": [0.3, 0.3, 0.4]}, [1, 1, 3]),
        ([0, 400, 731], {"C2H4": [2, 10, 18]}, [1, 1, 3]),  # Exactly 24 months.
        ([0, 400, 732], {"C2H4": [2, 10, 18]}, [1, 1, 1]),
        ([0, 150, 304], {"C2H4": [2, 4.5, 7]}, [1, 1, 1]),  # 6 ppm per year, against 7 under 10 months and 5 from then.
        ([0, 150, 305], {"C2H4": [2, 4.5, 7]}, [1, 1, 3]),
        ([0, 30, 60], {"CO": [100, np.nan, 300]}, [1, 1, 2]),
        ([0, 0], {"C2H4": [1, 40]}, [1, 1]),  # Neither sample of one date is the earlier.
        ([0, 30, 200, 230], {"C2H2": [0, 0, 0.9, 0]}, [1, 1, 3, 1]),  # The slope is positive, but the gas is gone.
        ([0], {"CO": [700]}, [3]),
    ],
)
def test_tables_3_and_4(days, gases, statuses):
    table = diagnose(history(days, **gases))
    assert table["status"].tolist() == statuses and (table["level"] == 1).all()


def test_rising_gas_opens_the_rules_gates():
    samples = history([0, 60], H2=[9, 130], CH4=[3, 50], C2H6=[2, 8], C2H4=[2, 65], C2H2=[0, 3])
    rules = ["three-ratio", "duval-triangle-1"]
    assert diagnose(samples)[rules].to_numpy().tolist() == [["N", "N"], ["T3", "T3"]]
    assert diagnose(samples.tail(1))[rules].to_numpy().tolist() == [["N", "N"]]


def plain_status(earlier):
    """The flow chart for methane at O2/N2 above 0.2, from (date, ppm) pairs in order, up to the sample judged."""
    (date, ppm), rate_is_high = earlier[-1], False
    window = [(day, value) for day, value in earlier[-6:] if day >= date - relativedelta(months=24)]
    if len(window) >= 3 and window[0][0] <= date - relativedelta(months=4):
        slope = np.polyfit([(day - date).days / 365.25 for day, _ in window], [value for _, value in window], 1)[0]
        rate_is_high = slope > (3 if window[0][0] <= date - relativedelta(months=10) else 4) + 1e-6
    if ppm > 50 or rate_is_high:
        return 3
    return 2 if ppm > 20 or (len(earlier) > 1 and ppm - earlier[-2][1] > 10) else 1


def test_the_status_agrees_with_the_flow_chart_written_out():
    rng, rows = np.random.default_rng(0), []
    for transformer in range(60):
        days = rng.integers(1, rng.choice([40, 150, 500]), 10).cumsum()
        dates = [datetime.date(2015, 1, 31) + datetime.timedelta(int(day)) for day in days]
        samples = list(zip(dates, np.abs(rng.normal(0, rng.choice([1, 8]), 10).cumsum()).round(1)))
        rows += [(transformer, *samples[i], plain_status(samples[: i + 1])) for i in range(10)]
    table = pd.DataFrame(rows, columns=["Transformer", "Date", "CH4", "expected"]).sample(frac=1, random_state=0)
    assert table["expected"].value_counts().min() > 20
    assert diagnose(table.assign(H2=1, C2H6=1, C2H4=1, C2H2=0))["status"].tolist() == table["expected"].tolist()


PPM = st.sampled_from([0, 0.5, 3, 30, 95, 4000])


@given(st.lists(st.tuples(st.sampled_from("AB"), st.integers(0, 5), PPM, PPM), min_size=2, max_size=9))
def test_neither_row_order_nor_later_samples_matter(rows):
    names, visits, hydrogen, acetylene = map(list, zip(*rows))
    samples = history(np.multiply(visits, 100), H2=hydrogen, C2H2=acetylene).assign(Transformer=names)
    earlier = samples[samples["Date"] <= samples["Date"].median()].iloc[::-1]
    pd.testing.assert_frame_equal(diagnose(earlier), diagnose(samples).loc[earlier.index])


@given(
    st.lists(st.lists(PPM, min_size=6, max_size=6), min_size=1, max_size=3),
    st.lists(st.sampled_from([1, 1.1, 3, 200]), min_size=6, max_size=6),
    st.sampled_from([{}, SEALED]),
)
def test_more_gas_never_lowers_urgency(rows, factors, oxygen):
    samples = history(np.arange(len(rows)) * 100, **dict(zip((*GASES, "CO"), np.transpose(rows) * 1.0)), **oxygen)
    versions = [samples.assign(Transformer=name) for name in ("as it is", "more of some", "more of all")]
    for version, by in zip(versions[1:], (factors, max(factors))):
        version.loc[len(rows) - 1, [*GASES, "CO"]] *= by
    urgency = diagnose(pd.concat(versions)).loc[len(rows) - 1, "urgency"].tolist()
    assert urgency == sorted(urgency)


def test_urgency_follows_the_amount_and_the_rise_of_gas():
    severe, arcing, slight, quiet = (
        (80000, 9000, 2, 3, 0),
        (800, 1700, 900, 850, 120),
        (96, 4, 1, 1, 0),
        (5, 2, 2, 2, 0),
    )
    assert diagnose([severe, arcing, slight, quiet])["urgency"].tolist() == [400, 60, 0.48, 0]
    assert diagnose(history([0, 90, 100], C2H2=[0, 17, 17]))["urgency"].tolist() == [0, 17, 8.5]


@pytest.mark.parametrize(
    ("cells", "level"),
    [
        ({"C2H2": "<2"}, 1),
        ({"C2H2": "<2"} | SEALED, None),
        ({"C2H2": "<1"} | SEALED, 1),
        ({"C2H2": "<50"}, None),
        ({"C2H2": "<5", "H2": 60}, 2),
        ({"C2H2": "<10", "H2": 60}, None),
        ({"C2H2": "<10", "H2": 900}, 3),
        ({"C2H2": "ND"}, 1),
    ],
)
def test_no_level_is_given_that_a_detection_limit_leaves_open(cells, level):
    row = typed(**cells).iloc[0]
    if level:
        assert row["level"] == row["status"] == level
    else:
        assert row[["level", "status", "fault"]].isna().all() and "detection limit of C2H2" in row["note"]


def test_no_fault_is_named_that_a_detection_limit_leaves_open():
    hot = {"H2": 300, "CH4": 250, "C2H6": 40, "C2H4": 600}
    fine, coarse = (typed(**hot, C2H2=limit).iloc[0] for limit in ("<1", "<900"))
    assert fine[["fault", "duval-triangle-1"]].tolist() == ["T3", "T3"]
    assert coarse[["level", "fault", "duval-triangle-1"]].tolist() == [3, "?", "?"]
    assert "leaves the fault open" in coarse["note"]


@pytest.mark.parametrize(
    ("acetylene", "status", "is_open"),
    [(["<1", "<1"], 1, False), (["<1", "1"], 2, False), (["<1", "0.6"], 1, True), (["0", "0.6"], 2, False)],
)
def test_a_rise_counts_only_beyond_the_earlier_detection_limit(acetylene, status, is_open):
    row = typed(days=[0, 30], C2H2=acetylene).iloc[1]
    assert (row["status"], "open whether C2H2 is rising" in row["note"]) == (status, is_open)
