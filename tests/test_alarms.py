"""A dangerous transformer is never called quiet."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from dga_core import GASES, diagnose, read_samples
from dga_core.diagnosis import shipped
from dga_core.diagnosis.fleet import fleet
from dga_core.diagnosis.samples import examine
from dga_core.reader.roles import typed_samples

ARC, CALM, RAISED, ZEROS = (700, 210, 28, 350, 480), (12, 5, 3, 2, 0), (60, 5, 3, 2, 0), (0,) * 5
SPARK, HOT = (40, 9, 3, 8, 8), (40, 300, 90, 900, 0)


def history(*rows, dates=None, **columns):
    dates = dates or [f"{2015 + i}-03-01" for i in range(len(rows))]
    return pd.DataFrame(rows, columns=GASES, dtype=object).assign(**{"Transformer": "A", "Date": dates} | columns)


def standings(table):
    """Each transformer's standing, by its name."""
    typed = typed_samples(read_samples(table))
    ranked = fleet(examine(typed))[1]
    return {typed.transformer_names[i]: standing for i, standing in zip(ranked["transformer"], ranked["standing"])}


PPM = st.sampled_from([0, 0.5, 4, 30, 450, 6000])
HISTORIES = st.lists(st.one_of(st.just(CALM), st.tuples(*[PPM] * 5)), min_size=1, max_size=4)
UNREADABLE = st.sampled_from(["", ">5000", ">1", "#REF!", "-3", "pending"])
ANY_GASES = st.one_of(st.sampled_from([CALM, ZEROS, ("ND",) * 5]), st.tuples(*[PPM | UNREADABLE] * 5))
LATER_ROWS = st.tuples(
    ANY_GASES,
    st.sampled_from(["2018-03-01 09:00", "2024-01-01", "2099-01-01", "14-Mar-65", ""]),
    st.sampled_from(["North", "South", "Ester", ""]),
)


def urgent_among(tables):
    return {name for name, standing in standings(pd.concat(tables)).items() if standing == "attention"}


# Each example is a fleet, because a dozen transformers take no longer than one.
@settings(max_examples=6)
@given(st.lists(st.tuples(HISTORIES, st.sampled_from(GASES), UNREADABLE), min_size=12, max_size=20))
@example([([CALM, (12, 5, 3, 2, 480)], "C2H2", ""), ([CALM, ARC], "H2", ">5000")])
def test_losing_one_gas_of_the_latest_sample_never_makes_an_urgent_transformer_quiet(units):
    tables = [history(*rows, Transformer=f"U{i}") for i, (rows, _, _) in enumerate(units)]
    urgent = urgent_among(tables)
    for table, (rows, gas, cell) in zip(tables, units):
        table.loc[len(rows) - 1, gas] = cell
    after = standings(pd.concat(tables))
    assert "quiet" not in {after[name] for name in urgent}


@settings(max_examples=8)
@given(
    st.lists(st.tuples(HISTORIES, LATER_ROWS), min_size=12, max_size=20),
    st.sampled_from(["Zone", "区域", "Substation", "Fluid", "Serial No"]),
)
@example([([ARC], (CALM, "2024-01-01", "South")), ([ARC], (ZEROS, "2024-01-01", "North"))], "Zone")
def test_no_one_later_row_takes_an_urgent_transformer_off_the_first_page(units, header):
    tables = [history(*rows, Transformer=f"U{i}", **{header: "North"}) for i, (rows, _) in enumerate(units)]
    later = [
        history(gases, dates=[date], Transformer=f"U{i}", **{header: cell})
        for i, (_, (gases, date, cell)) in enumerate(units)
    ]
    after = standings(pd.concat(tables + later))
    for name in urgent_among(tables):
        assert after.get(f"{name} (North)", after.get(name)) in ("attention", "confirm")


@settings(max_examples=4)
@given(st.lists(st.lists(LATER_ROWS, min_size=2, max_size=5), min_size=12, max_size=20))
@example([[(CALM, "2018-03-01 09:00", "South"), (CALM, "2024-01-01", "South")]])
def test_no_number_of_later_rows_takes_an_arc_off_the_first_page(units):
    rows = [
        (f"U{i}", *gases, date, zone)
        for i, later in enumerate(units)
        for gases, date, zone in [(ARC, "2017-01-01", "North"), *later]
    ]
    after = standings(pd.DataFrame(rows, columns=["Transformer", *GASES, "Date", "Zone"], dtype=object))
    assert set(after.values()) <= {"attention", "confirm", "fallen"}


def test_a_flagged_value_counts_as_a_lower_bound():
    cells = ["480*", "480 H", "480 (HH)", "480+", "480↑", ">480 E", "480 U", "pending"]
    table = diagnose(read_samples(history(*[(12, 5, 3, 2, cell) for cell in cells], dates=[""] * len(cells))))
    assert table["urgency"].fillna(0).tolist() == [240] * 6 + [0, 0]


def test_a_transformer_with_a_tap_changer_is_judged():
    assert standings(history(ARC, **{"Equipment type": "Transformer w/ OLTC"})) == {"A": "attention"}


@pytest.mark.parametrize(
    "text",
    [
        "Einheit,H2,CH4,C2H6,C2H4,C2H2\nVol.-%,1.2,0.3,0.1,0.4,0.5",
        "Концентрация газов, % об.\nH2,CH4,C2H6,C2H4,C2H2\n1.2,0.3,0.1,0.4,0.5",
    ],
)
def test_per_cent_does_not_pass_for_ppm(tmp_path, text):
    (path := tmp_path / "lab.csv").write_text(text, encoding="utf-8")
    with pytest.raises(ValueError, match="in ppm"):
        read_samples(path)


def test_a_sheet_of_numbers_is_not_passed_over_in_silence(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "lab.xlsx") as book:
        history(CALM).to_excel(book, sheet_name="North", index=False)
        history(ARC).to_excel(book, sheet_name="South", index=False, header=False)
    with pytest.warns(UserWarning, match="sheet 'South'"):
        read_samples(path)


@pytest.mark.parametrize(
    ("rows", "dates", "standing"),
    [
        ([CALM, (">5000", 210, 28, 350, 480)], None, "attention"),
        ([CALM, (12, 5, 3, 2, ">900")], None, "attention"),
        ([CALM, (12, 5, 3, 2, "")], None, "incomplete"),
        ([ARC, ZEROS, ("ND",) * 5], None, "attention"),
        ([ARC, (12, 5, "", 2, 0), (12, 5, 3, 2, "<50")], None, "attention"),
        ([ARC, CALM, CALM], ["2020-01-01", "2098-01-01", "14-Mar-65"], "attention"),
        ([ARC, CALM], None, "confirm"),
        ([ARC, RAISED], None, "confirm"),
        ([ARC, CALM, ZEROS], None, "confirm"),
        ([ARC, CALM, CALM], ["2020-01-01 09:00", "2020-01-01 09:20", "2020-01-01 09:40"], "confirm"),
        ([ARC, CALM, CALM], ["2020-01-01 09:00", "2020-02-01 09:20", "2020-02-01 09:40"], "confirm"),
        ([ARC, CALM, CALM], None, "fallen"),
        ([CALM, RAISED, ARC], ["2024-03-01", "2024-09-01", "2015-03-01"], "fallen"),
        ([SPARK, CALM, CALM], None, "fallen"),
        ([CALM, (12, 5, 3, 2, 4), CALM, CALM], None, "fallen"),
        ([(12, 5, 3, 2, 7), CALM, CALM], None, "quiet"),
        ([HOT, CALM, CALM], None, "quiet"),
        ([HOT, RAISED, RAISED], None, "watch"),
        ([(0.07, 0.021, 0.003, 0.035, 0.048)], None, "incomplete"),
        ([CALM, ZEROS, CALM], None, "quiet"),
    ],
)
def test_what_clears_an_alarm(rows, dates, standing):
    assert standings(history(*rows, dates=dates)) == {"A": standing}


def test_a_gas_that_raised_the_alarm_must_be_measured_to_clear_it():
    assert standings(history(CALM, CALM, CALM, CO=[9000, None, None])) == {"A": "attention"}
    assert standings(history(CALM, CALM, CALM, CO=[300, None, None])) == {"A": "quiet"}


def test_the_readable_gases_are_judged():
    table = diagnose(read_samples(history((700, 210, "", 350, 480), (60, 5, "", 2, 0), dates=["", ""])))
    assert table.loc[0, ["level", "status", "urgency", "fault"]].tolist() == [3, 3, 240, "?"]
    assert table.loc[1, ["level", "status", "fault"]].isna().all() and "H2 above 40" in table.loc[1, "reason"]


@pytest.mark.parametrize(
    "header", ["Location", "Substation ID", "Plant name", "Facility", "Customer", "厂站", "Phase", "相别"]
)
def test_namesakes_are_two_transformers(header):
    assert standings(history(ARC, CALM, **{header: ["N", "S"]})) == {"A (N)": "attention", "A (S)": "quiet"}


def test_a_tag_names_a_transformer_before_its_kind_does():
    table = history(SPARK, CALM, Transformer=["A", "B"], Equipment="Power transformer")
    assert standings(table.rename(columns={"Transformer": "Tag No"})) == {"A": "attention", "B": "quiet"}


def test_a_site_that_is_written_once_for_a_block():
    table = history(CALM, ARC, CALM, CALM, Substation=["North", "", "South", ""])
    assert standings(table) == {"A (North)": "attention", "A (South)": "quiet"}


def test_a_name_that_is_written_once_reaches_its_samples_and_no_footnote():
    table = history(CALM, ARC, CALM, ("",) * 5, Transformer=["A", "", "B", ""])
    assert standings(table) == {"A": "attention", "B": "quiet"}


@given(st.tuples(*[st.floats(0, 300)] * 5), st.tuples(*[st.floats(0, 300)] * 5))
def test_suspicion_never_falls_when_a_gas_rises(ppm, more):
    before, after = shipped.detector().suspects(np.cumsum([ppm, more], axis=0))
    assert after >= before and min(shipped.detector().slopes) > 0
