import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dga_core import GASES, diagnose, read_samples
from dga_core._utils.errors import InputError
from dga_core.reader.dates import read_dates
from dga_core.reader.roles import typed_samples


def table(**columns):
    return pd.DataFrame(columns).assign(**dict.fromkeys(GASES, 1))


def dates(*cells, order=None):
    return pd.Series(read_dates(pd.Series(cells, dtype=object), order)).dt.strftime("%F %R").fillna("").tolist()


@pytest.mark.parametrize(
    ("header", "role"),
    [
        ("Equipment", "transformer"),
        ("Transformer Tag", "transformer"),
        ("Unit", "transformer"),
        ("设备名称", "transformer"),
        ("Sampling date (dd/mm/yyyy)", "date"),
        ("Ratio_O2_N2", "O2/N2"),
        ("Ratio (O2/N2)", "O2/N2"),
        ("Year of manufacture", "age"),
        ("Oil Type", "fluid"),
        *((header, None) for header in ("Updated by", "Date (manufacture)", "Group", "Voltage", "N2/O2", "Oil temp")),
    ],
)
def test_headers(header, role):
    assert typed_samples(table(**{header: ["7"]})).taken == ({role: [header]} if role else {})


def test_a_unit_of_measurement_is_no_transformer():
    assert typed_samples(table(Unit=["ppm", "µL/L"])).taken == {}


def test_each_column_can_be_chosen_or_switched_off():
    samples = table(Transformer=["A"], Bank=["B"], Drawn=["01/02/2024"], Age=["5"])
    columns = {"unit": "#2", "date": "Drawn", "age": ""}
    from_file = typed_samples(read_samples(samples, columns=columns, date_order="mdy").head(1))
    from_table = typed_samples(samples, columns | {"unit": "Bank"}, "mdy")
    for typed in (from_file, from_table):
        assert typed.taken == {"transformer": ["Bank"], "date": ["Drawn"]}
        assert typed.date[0] == np.datetime64("2024-01-02") and np.isnan(typed.age_years[0])
    for read in (read_samples, diagnose):
        with pytest.raises(InputError, match='no column "When" to take for the date'):
            read(samples, columns={"date": "When"})


def test_a_serial_number_splits_a_name_unless_it_only_counts_the_rows():
    numbers = [
        typed_samples(table(**{"Transformer": "T1", "Serial No": serials})).transformer
        for serials in ([1, 2, 3], [70412, 88100, 70412])
    ]
    assert [len(set(found)) for found in numbers] == [1, 2]


def test_one_name_at_two_sites_is_two_transformers():
    typed = typed_samples(
        table(Station=["East", "West", "East", "?", "Hill", ""], Transformer=["T1", "T1", "t 1", "T2", "T2", "-"])
    )
    names = [typed.transformer_names[number] if number >= 0 else None for number in typed.transformer]
    assert names == ["T1 (East)", "T1 (West)", "T1 (East)", "T2", "T2", None]


@pytest.mark.parametrize(
    "cell",
    [
        "2024-04-25",
        "2024/4/25",
        "20240425",
        20240425,
        "25.04.2024",
        "4/25/2024",
        "4/25/24",
        "25-Apr-24",
        "April 25, 2024",
    ]
    + ["2024年4月25日", 45407, pd.Timestamp("2024-04-25"), "2024-04-25T00:00:00+08:00", "4/25/2024 12:00 AM"],
)
def test_dates_as_people_write_them(cell):
    assert dates(cell) == ["2024-04-25 00:00"]


def test_times_and_cells_that_are_no_dates():
    assert dates("4/25/2024 1:30 PM", "2024-04-25 08:15:00") == ["2024-04-25 13:30", "2024-04-25 08:15"]
    assert dates("", None, "soon", "2024", 3, "31/02/2024", "1900-01-01", "May") == [""] * 8


@given(st.lists(st.dates(pd.Timestamp("1990").date(), pd.Timestamp("2030").date()), min_size=1, max_size=4), st.data())
def test_a_date_is_read_rightly_or_refused(days, data):
    order, pattern = data.draw(st.sampled_from([("dmy", "%d/%m/%Y"), ("mdy", "%m-%d-%y"), ("ymd", "%y.%m.%d")]))
    cells, expected = ([day.strftime(form) for day in days] for form in (pattern, "%Y-%m-%d 00:00"))
    assert dates(*cells, order=order) == expected
    try:
        assert dates(*cells) == expected
    except InputError as error:
        assert f"--date-order {order}" in str(error)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["03/04/2024", "05/06/2024"], "03 April 2024 or 04 March 2024"),
        (["13/04/2024", "04/13/2024"], "not all in one"),
    ],
)
def test_ambiguous_dates_stop_a_history_and_nothing_else(cells, message):
    with pytest.raises(InputError, match=f"{message}.*--date-order dmy"):
        diagnose(table(Transformer="A", Date=cells))
    assert diagnose(table(Transformer="A", Date=cells), date_order="dmy")["level"].notna().all()
    assert diagnose(read_samples(table(Date=cells)))["level"].notna().all()


@pytest.mark.parametrize(
    ("header", "refused", "accepted"),
    [
        ("Fluid", ["Natural ester", "FR3", "MIDEL 7131", "Silicone", "天然酯"], ["Mineral, PCB free", "Nytro", ""]),
        ("Compartment", ["OLTC", "Tap changer", "LTC-A", "有载分接开关", "Bushing"], ["Main tank (no OLTC)", "Bottom"]),
        (
            "Equipment type",
            ["Circuit breaker", "Current transformer", "Transformer bushing", "OLTC", "Transformer tap changer"],
            ["Transformer with OLTC", "OLTC transformer", "有载调压变压器", "Power transformer (LTC)", "Reactor"],
        ),
        ("Transformer", ["T1 OLTC"], ["Chester 1", "Voltcraft"]),
    ],
)
def test_only_mineral_oil_from_the_main_tank_is_diagnosed(header, refused, accepted):
    diagnoses = diagnose(table(**{header: refused + accepted}))
    assert diagnoses["level"].isna().tolist() == [True] * len(refused) + [False] * len(accepted)
    assert all(note.startswith(f'not diagnosed: "{cell}" is not') for cell, note in zip(refused, diagnoses["note"]))


@pytest.mark.parametrize("headers", [["Sample date (next due)", "Sample date (last)"], ["Date (manufacture)"]])
def test_a_date_that_may_be_of_something_else_is_not_taken(headers):
    samples = table(Transformer=["A"], **dict.fromkeys(headers, "2020-01-01"))
    with pytest.raises(InputError, match="day of sampling.*--column date=HEADER"):
        typed_samples(samples)
    assert typed_samples(samples, {"date": headers[-1]}).taken["date"] == headers[-1:]
    assert typed_samples(samples.assign(**{"Test date": "2021-01-01"})).taken["date"] == ["Test date"]


@pytest.mark.parametrize(
    ("header", "cells"), [("Year energized", [2019, 1980, 2030]), ("投运日期", ["2019-01-05", "5.3.1980", "soon"])]
)
def test_a_year_in_service_gives_the_age_on_the_day_of_sampling(header, cells):
    typed = typed_samples(table(Transformer="A", Date="2024-06-01", **{header: cells}))
    np.testing.assert_equal(typed.age_years, [5, 44, np.nan])


def test_the_type_of_a_number_does_not_change_the_answer():
    samples = pd.DataFrame([[200, 50, 5, 7, 0.7]], columns=GASES)
    for single in (samples.astype("float32"), samples.to_numpy("float32"), read_samples(samples.astype("float32"))):
        assert diagnose(single)["three-ratio"].tolist() == ["D2"]
    with_a_gap = pd.DataFrame([[1, 1, 1, 1, 1], [pd.NA, 1, 1, 1, 1]], columns=GASES, dtype="Int64")
    assert diagnose(with_a_gap)["level"].tolist() == [1, pd.NA]
