"""Files that could be misread in silence. Each refusal is tried with the remedy that it names."""

import gzip
import html
import io
import re
import warnings
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from dga_core import GASES, diagnose, read_samples
from dga_core._utils.errors import InputError
from dga_core.cli import main

HEADER = ",".join(GASES)
ARC, CALM = [640, 190, 22, 305, 470], [11, 7, 3, 2, 0]
ARC_TEXT, CALM_TEXT = (",".join(map(str, ppm)) for ppm in (ARC, CALM))
BY_POSITION = {gas: f"#{i}" for i, gas in enumerate(GASES, 1)}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "lab"
        if isinstance(content, openpyxl.Workbook):
            content.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_samples(path, **options)

    return read


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def ppm(table):
    """The gases of each row, or None for a row that was refused."""
    return [None if np.isnan(row).any() else row.tolist() for row in table[list(GASES)].to_numpy()]


@pytest.mark.parametrize(
    ("title", "footnote", "h2"),
    [
        ("Units: ppb", "", 0.64),
        ("Unit:,ppb\nLaboratory:,East\n", "", 0.64),
        ("单位：ppb", "", 0.64),
        ("Report", "All values in ppb", 0.64),
        ("Unit: T4\nMoisture (%)\nGas content (%),4.5\n", "", 640),
        ("Units: µL/L", "", 640),
        ("Furans,Units: ppb\nLoad,(%)\n", "", 640),
        ("Gases in ppm; O2 in %", "", 640),
    ],
)
def test_a_unit_in_a_title_or_a_footnote(read, title, footnote, h2):
    assert read(f"{title}\nid,{HEADER}\na,{ARC_TEXT}\n{footnote}")["H2"].tolist() == [pytest.approx(h2)]


@pytest.mark.parametrize("unit", ["%", "vol %", "mg/kg"])
def test_a_stated_unit_that_is_not_converted_is_refused(read, unit):
    with pytest.raises(InputError, match="in ppm"):
        read(f"Unit: {unit}\n\nid,{HEADER}\na,0.06,0.02,0.01,0.03,0.05")


def test_a_title_that_may_state_the_unit(read):
    with pytest.raises(InputError, match="unit in its header"):
        read(f"Results in ppb of the May survey\n\n{HEADER}\n{ARC_TEXT}")
    header = ",".join(f"{gas} (ppb)" for gas in GASES)
    assert read(f"Results in ppb of the May survey\n\n{header}\n{ARC_TEXT}")["H2"][0] == 0.64


def test_cells_shown_in_per_cent(read):
    book = workbook([*GASES, "O2", "Load"], [0.4, 0.1, 0.05, 0.2, 0.25, 0.02, 0.8], [*ARC, 0.02125, 0.8])
    for cell in [*book.active[2], *book.active[3][5:]]:
        cell.number_format = "0.0%"
    table = read(book)
    assert ppm(table) == [None, ARC] and 'H2 "40 %" is in per cent' in table["reading_note"][0]
    assert table["O2"].tolist() == [20_000, 21_250]


@pytest.mark.parametrize(
    ("last", "lines", "expected"),
    [
        ("Remarks", ["a,2,640,19,22,35,47", f"b,{CALM_TEXT},fine"], [None, CALM]),
        ("Remarks", ["a,2,640,19,22,35,47"], [None]),
        ("Crew", ["a,64,19,22,1,305.5,47", f"b,{CALM_TEXT}"], [None, CALM]),
        ("Remarks,Crew", ["a,2,640,19,22,35,47", f"b,{CALM_TEXT}", f"c,{CALM_TEXT},fine,JS"], [None, CALM, CALM]),
        ("Remarks", [f"a,{CALM_TEXT},2", f"b,{ARC_TEXT},fine"], [CALM, ARC]),
        ("Water", [f"a,{ARC_TEXT},12", f"b,{ARC_TEXT},9", f"c,{ARC_TEXT},"], [ARC] * 3),
        ("Water", [f"a,{ARC_TEXT},12"], [ARC]),
        ("Age", [f"a,{ARC_TEXT},12", f"b,{CALM_TEXT},"], [ARC, CALM]),
    ],
)
def test_a_comma_of_thousands_that_fills_an_omitted_column(read, last, lines, expected):
    assert ppm(read("\n".join([f"id,{HEADER},{last}", *lines]))) == expected


@settings(max_examples=15, deadline=None)
@given(st.integers(1, 7), st.integers(0, 2), st.sampled_from(["", ",", ",fine"]))
def test_a_line_that_lost_any_cell_is_refused(tmp_path_factory, lost, line, ending):
    rows = [["a", *map(str, ARC), "400", "3100"] for _ in range(3)]
    del rows[line][lost]
    path = tmp_path_factory.mktemp("short") / "lab.csv"
    path.write_text(f"id,{HEADER},CO,CO2,Remarks\n" + "".join(",".join(row) + ending + "\n" for row in rows))
    assert ppm(read_samples(path)) == [None if i == line else ARC for i in range(3)]


@pytest.mark.parametrize("others", [[], [f"c,{CALM_TEXT},"]])
def test_a_shift_is_refused_however_many_lines_have_it(read, others):
    lines = [f"id,{HEADER},Comment", "a,3,260,19,22,35,0,", "b,1,040,19,22,35,0,", *others]
    assert ppm(read("\n".join(lines))) == [None, None] + [CALM] * len(others)
    assert ppm(read(f"id,{HEADER}\na,{ARC_TEXT},\nb,{CALM_TEXT},")) == [ARC, CALM]


def test_a_bound_does_not_settle_the_decimal_mark(read):
    text = f"{';'.join(GASES)}\n3.400;9;8;7;<0.5"
    with pytest.raises(InputError, match="--decimal"):
        read(text)
    assert read(text, decimal=",").loc[0, ["H2", "C2H2 detection limit"]].tolist() == [3400, 0.5]


@pytest.mark.parametrize("ethane", ["Ethane", "Etahne"])
def test_a_table_of_limits_above_the_header(read, ethane):
    limits = f",Hydrogen,Methane,{ethane},Ethylene,Acetylene\nWarning level,100,120,65,50,1\nLimit,700,400,100,100,9"
    table = read(f"{limits}\n\nTransformer,{HEADER}\nA,{ARC_TEXT}\nB,{CALM_TEXT}")
    assert ppm(table) == [ARC, CALM] and table["Transformer"].tolist() == ["A", "B"]


def test_a_formula_beside_other_words(read):
    table = read(f"H2,CH4,C2H6,C2H4,C2H2 Acetilyne,CO Carbonmonoxid gas\n{ARC_TEXT},1700")
    assert ppm(table) == [ARC] and table["CO"][0] == 1700
    with pytest.warns(UserWarning, match="--column 'CO=CO lab 2'"):
        read(f"{HEADER},CO lab 2\n{ARC_TEXT},1700")
    with pytest.raises(InputError, match="C2H2 xyz"):
        read("a," * 20 + f"{HEADER} xyz\n" + "1," * 20 + ARC_TEXT)


def test_a_line_may_leave_off_an_empty_remark(read):
    assert ppm(read(f"{HEADER},Remarks\n{ARC_TEXT},check\n{ARC_TEXT},again\n{CALM_TEXT}")) == [ARC, ARC, CALM]
    assert ppm(read(f"{HEADER},CO\n{ARC_TEXT},400\n{CALM_TEXT},")) == [ARC, CALM]


def test_quotation_marks_swallow_no_sample(read):
    text = f'Site,{HEADER}\nEast,{CALM_TEXT}\n",{ARC_TEXT}\n",{CALM_TEXT}\n'
    with pytest.raises(InputError, match="line 3 joins.*write the words out"):
        read(text)
    assert ppm(read(text.replace('"', "East"))) == [CALM, ARC, CALM]
    assert ppm(read(f'{HEADER},Remarks\n{ARC_TEXT},"Seen by A, B, C, D, E.\nAgain in 2 weeks"\n')) == [ARC]


def test_a_ditto_mark_repeats_the_fluid(read):
    table = read(workbook(["Fluid", *GASES], ["Ester", *ARC], ['"', *ARC], ["Mineral", *ARC], ["ditto", *ARC]))
    assert diagnose(table)["level"].isna().tolist() == [True, True, False, False]


@pytest.mark.parametrize(
    "content",
    [
        f"{ARC_TEXT}\n{CALM_TEXT}",
        "640,0;190,0;22,0;305,0;470,0\n11;7;3;2;0",
        f"0,1,2,3,4\n{ARC_TEXT}\n{CALM_TEXT}",
        f"a,b,c,d,e\n{ARC_TEXT}\n{CALM_TEXT}",
        workbook(ARC, CALM),
    ],
)
def test_gases_chosen_by_position_lose_no_sample(read, content):
    with pytest.raises(InputError, match="--column"):
        read(content)
    assert ppm(read(content, columns=BY_POSITION)) == [ARC, CALM]


def test_no_table_is_passed_over(read):
    book, misspelt = workbook(GASES, CALM), [*GASES[:4], "Acetilyne"]
    other = book.create_sheet("May")
    for row in (misspelt, ARC):
        other.append(row)
    with pytest.raises(InputError, match="'May' names four gases.*--sheet.*--column"):
        read(book)
    assert ppm(read(book, sheet="May", columns={"C2H2": "Acetilyne"})) == [ARC]
    other["E1"], other.sheet_state = "C2H2", "veryHidden"
    assert ppm(read(book)) == [CALM]
    with pytest.raises(InputError, match="row 1 heads another table.*C2H2"):
        read(workbook(misspelt, ARC, GASES, CALM))


@pytest.mark.parametrize(
    "second",
    ["H2,CH4,Acetylen,C2H4,Ehtane,CO,CO2", "H2,Mehtane,C2H2,C2H4,Ehtane,CO,CO2", f"{HEADER},Carbon dioxide,CO ppm"],
)
def test_a_second_header_that_moves_a_gas(read, second):
    text = f"{HEADER},CO,CO2\n{CALM_TEXT},90,900\n{{}}\n{ARC_TEXT},90,900"
    with pytest.raises(InputError, match="line 3 changes the columns"):
        read(text.format(second))
    assert ppm(read(text.format("H2,CH4,Ehtane,C2H4,C2H2,CO,CO2"))) == [CALM, None, ARC]


def with_sheet(*rows):
    book = workbook(GASES, CALM)
    other = book.create_sheet("May")
    for row in rows:
        other.append(row)
    return book


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (with_sheet(*zip(GASES, ARC)), "sheet 'May'"),
        (with_sheet(ARC), "sheet 'May'"),
        (with_sheet(ARC_TEXT.split(",")), "sheet 'May'"),
        *[
            (f"{HEADER},{header}\n{CALM_TEXT},85", "These columns were not read")
            for header in ("C2H2 (2)", "C2H2 retest", "C2H2.1", "Repeat acetylene (µL/L)", "乙炔复测")
        ],
        (workbook(GASES, [*CALM, "", *GASES], [*CALM, "", *ARC]), "named again in sheet .*row 2"),
        (workbook(GASES, *([*CALM, "", *pair] for pair in zip(GASES, ARC))), "named again in column #7"),
    ],
)
def test_gases_that_are_not_read_are_on_the_first_page(read, tmp_path, content, cause):
    with pytest.warns(UserWarning, match=cause):
        read(content)
    with pytest.warns(UserWarning, match=cause):
        CliRunner().invoke(main, ["diagnose", str(tmp_path / "lab"), "--report", str(page := tmp_path / "r.html")])
    assert re.search(cause, html.unescape(page.read_text("utf-8").split("<nav")[0]))


def test_other_mentions_of_a_gas_give_no_warning(read):
    derived = "C2H2/C2H4,H2 rate,C2H2 (ppm/day),H2_limit,CH4 %,ΔH2,H2 lower bound,C2H2 status,H2O"
    key_gases = "".join(f"\n{CALM_TEXT},{gas}" for gas in (*GASES, "H2"))
    with warnings.catch_warnings(action="error", category=UserWarning):
        assert ppm(read(f"{HEADER},{derived},C2H2 retest\n{CALM_TEXT}{',2' * 9},")) == [CALM]
        assert ppm(read(f"{HEADER},Key gas{key_gases}")) == [CALM] * 6
        assert ppm(read(with_sheet(*zip(GASES, ["A gas"] * 5)))) == [CALM]
        assert ppm(read(f"{HEADER},C2H2 (2)\n{CALM_TEXT},85", columns={"C2H2": "C2H2"})) == [CALM]


def test_a_merged_sample_counts_once(read):
    book = workbook([*GASES, "Remarks"], [*ARC, "first"], [*[None] * 5, "second"], CALM, [12, 7, 3, 2])
    for merged in ("A2:A3", "B2:B3", "C2:C3", "D2:D3", "E2:E3", "E4:E5"):
        book.active.merge_cells(merged)
    assert ppm(read(book)) == [ARC, CALM, [12, 7, 3, 2, 0]]


def test_a_row_of_errors_does_not_vanish(read):
    table = read(workbook(GASES, ["#REF!"] * 5, CALM, ["#DIV/0!"] * 5))
    assert ppm(table) == [None, CALM, None] and 'H2 "#REF!" is not a number' in table["reading_note"][0]


def test_far_cells(read):
    book = workbook(GASES, ARC)
    book.active["CZ1048576"].number_format = "0.0"
    assert ppm(read(book)) == [ARC]
    book = workbook(GASES, ARC)
    book.active["XFD2"] = "x"
    assert read(book).shape == (1, 7)
    book.active["A90000"] = "x"
    with pytest.raises(InputError, match="column XFD and row 90,000.*delete them"):
        read(book)


@pytest.mark.parametrize(
    ("header", "labels", "is_sample"),
    [
        ("Station", ["Town Limits", "Max", "East"], [True] * 3),
        ("Station", ["East", "Min", "Max"], [True, False, False]),
        ("id", ["Max", "a", "Total:"], [False, True, False]),
        ("id", ["IEEE C57.104 limits", "Alarm limit", "Limit (IEC 60599)", "a"], [False] * 3 + [True]),
        ("id", ["Utility limits", "a"], [False, True]),
        ("id,By", ["a,Max", "b,Max", "c,Jo"], [True] * 3),
        ("Station,Date", ["East,2024-05-01", "Max,", "West,2024-05-01"], [True, False, True]),
        ("No,Item", ["1,T1", ",Limit", "3,Average"], [True, False, False]),
        ("Date,Owner", ["2024-05-01,Total", ",Total"], [True, False]),
    ],
)
def test_totals_and_limits_are_told_from_names(read, header, labels, is_sample):
    table = read(f"{header},{HEADER}\n" + "".join(f"{label},{ARC_TEXT}\n" for label in labels))
    assert table["H2"].notna().tolist() == is_sample


def zipped(text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("lab.csv", text)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f'"{HEADER}"\n"{ARC_TEXT}"', "each line is a single cell"),
        (workbook([HEADER], [ARC_TEXT]), "each line is a single cell"),
        ("Gas,May\n" + "".join(f"{gas},9\n" for gas in GASES), "Transpose"),
        ("H2,C2H4,C2H2,CO\n1,2,3,4", "All five gases are needed"),
        (b"MATLAB 5.0 MAT-file\x00\x9c", "MATLAB"),
        (b"%PDF-1.7", "PDF"),
        (gzip.compress(HEADER.encode(), mtime=0), "Unpack"),
        (zipped(HEADER), "Unpack"),
        ("<html><table>", "HTML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_real_cause(read, content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(content)
    assert "--column" not in str(refusal.value) and "--encoding" not in str(refusal.value)


def test_typed_tables(tmp_path):
    on_a_limit = pd.DataFrame([[200, 50, 5, 7, 0.7]], columns=GASES)
    on_a_limit.astype("float32").to_parquet(tmp_path / "lab.parquet")
    assert diagnose(read_samples(tmp_path / "lab.parquet"))["three-ratio"].tolist() == ["D2"]
    table = pd.DataFrame([ARC, [None, *CALM[1:]]], columns=GASES, dtype="Int64")
    for samples in (table, read_samples(table)):
        assert diagnose(samples)["level"].tolist() == [3, pd.NA]


def test_a_guessed_encoding_is_named_and_can_be_overruled(tmp_path):
    path = tmp_path / "lab.csv"
    path.write_text(f"Site,{HEADER}\nPeñón,{ARC_TEXT}\n" + f"East,{CALM_TEXT}\n" * 200, "cp1252")
    assert ppm(read_samples(path)) == [ARC] + [CALM] * 200
    assert "--encoding cp1252" in CliRunner().invoke(main, ["diagnose", str(path)]).stderr
    assert read_samples(path, encoding="cp1252")["Site"][0] == "Peñón"


@pytest.mark.parametrize("name", ["t 1", "T1\x00", "\u200bT1", "\x1b[31mT1\x1b[0m"])
def test_unseen_characters_split_no_history(read, name):
    text = f"Transformer,Date,{HEADER}\nT1,2024-01-01,1,1,1,1,0\n{name},2024-02-01,1,1,1,1,0.5\n"
    assert diagnose(read(text))["status"].tolist() == [1, 2]


def test_text_that_looks_binary(read):
    assert ppm(read(f"id,{HEADER}\na{chr(0) * 9},{ARC_TEXT}")) == [ARC]
    with pytest.raises(InputError, match="Otherwise export"):
        read(bytes(range(256)))


@pytest.mark.parametrize(("name", "guessed"), [("North", False), ("Süd Köln Umspannwerk Größe", True)])
def test_the_command_names_an_encoding_only_when_it_had_to_guess(tmp_path, name, guessed):
    (tmp_path / "lab.csv").write_text(f"Site,H2,CH4,C2H6,C2H4,C2H2\n{name},200,50,5,7,1\n", "cp1252")
    result = CliRunner().invoke(main, ["diagnose", str(tmp_path / "lab.csv")])
    assert result.exit_code == 0 and ("Read the text as" in result.output) == guessed
