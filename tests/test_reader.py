import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dga_core import GASES, read_samples
from dga_core._utils.errors import InputError
from dga_core.data.sources import cache_folder
from dga_core.reader import cells
from dga_core.reader.names import gas_named

PPM = [[1250.5, 35.2, 4, 0, 12], [7, 1250, 0.25, 3, 1]]
HEADER = "H2,CH4,C2H6,C2H4,C2H2"


@pytest.fixture
def read(tmp_path):
    def read(text, saved_as="utf-8", **options):
        (tmp_path / "lab.csv").write_bytes(text.encode(saved_as))
        return read_samples(tmp_path / "lab.csv", **options)

    return read


def ppm(table):
    return table[list(GASES)].to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        f"id,{HEADER}\n007,1250.5,35.2,4,0,12\nb,7,1250,0.25,3,1",
        f'id,{HEADER}\r007,"1,250.5",35.2,4,ND,12\rb,7,"1,250",.25,3,1\r',
        "sep=;\r\nid;H2;CH4;C2H6;C2H4;C2H2;\r\n007;1.250,5;35,2;4;<1;12;\r\n;;;;;;\r\nb;7;1.250;0,25;3;1;\r\n",
        'Report, "main" tank\n\nC2H2\tid\th2\tCH₄\tC2H6 (ppm)\tEthylene\n'
        "12\t007\t1 250,5\t35,2\t4\t-\n1\tb\t7\t1 250\t0,25\t3\n",
        f"id,{HEADER}\n,ppm,ppm,µL/L,(ppm),ppm\n007, 1250.5 ,35.2 ppm,4,n.d.,12\nid,{HEADER}\nb,7,1.25E+03,0.25,3,1\n",
        "id|H2|CH4|%CH4|C2H6|C2H4|C2H2|CH4/H2\n007|1'250.5|35.2|9|4|0|12|9\nb|７|1250|9|0.25|3|1|9\n",
        "id  H2  CH4  C2H6  C2H4  C2H2\n007  1250.5  35.2  4  0  12\nb  7  1250  0.25  3  1\n",
        f"id,{HEADER}\n,-,-,-,-,-\n007 ,1250.5,35.2,4,0,12\nb,7,1250,0.25,3,1",
        f"id,{HEADER}\n,ppm,ppm,ppb,ppm,ppm\n007,1250.5,35.2,4000,0,12\nb,7,1250,250,3,1",
    ],
)
def test_files_as_people_save_them(read, text):
    table = read(text)
    assert ppm(table) == PPM and list(table["id"]) == ["007", "b"]


@pytest.mark.parametrize(
    ("header", "encodings"),
    [
        ("站,氢气,甲烷,乙烷,乙烯,乙炔", "gbk utf-8 utf-8-sig utf-16"),
        ("Año,Hidrógeno,Metano,Etano,Etileno,Acetileno", "cp1252 utf-8"),
        ("Unité,Hydrogène (H2),Méthane,Éthane,Éthylène,Acétylène", "cp1252 utf-16"),
        ("Größe,Wasserstoff,Methan,Ethan,Ethen,Ethin", "cp1252"),
        ("Nº,Hidrogênio,Metano,Etano,Eteno,Etino", "cp1252"),
        ("Бак,Водород,Метан,Этан,Этилен,С2Н2", "utf-8 utf-16"),
    ],
)
def test_languages_and_encodings(read, header, encodings):
    for encoding in encodings.split():
        table = read(f"{header}\nx,1,2,3,4,5\n", encoding)
        assert ppm(table) == [[1, 2, 3, 4, 5]] and table.columns[0] == header.split(",")[0]


@pytest.mark.parametrize(
    "header", ["C3H6", "H2O", "H2S", "CH4/H2", "TDCG", "H2 rate", "C2H2 limit", "ΔH2", "Color", "CO2/CO"]
)
def test_lookalike_headers_are_not_gases(header):
    assert gas_named(header) is None


@given(
    st.lists(st.lists(st.integers(0, 9_999_999), min_size=5, max_size=5), max_size=4),
    st.sampled_from([";", "\t", "|"]),
    st.sampled_from([(",", "."), (".", ","), (" ", ","), ("", ","), ("", ".")]),
)
def test_any_number_in_any_convention(tmp_path_factory, rows, separator, marks):
    values = (np.array([[5] * 5, *rows]) / 10).tolist()
    lines = [GASES, *([f"{x:,.1f}".translate(dict(zip(b",.", marks))) for x in row] for row in values)]
    path = tmp_path_factory.mktemp("numbers") / "lab.txt"
    path.write_text("\n".join(separator.join(line) for line in lines))
    assert ppm(read_samples(path)) == values


def test_no_row_vanishes_and_each_says_why(read):
    table = read(
        f"id,{HEADER}\na,,1,1,1,1\nb,-3,1,1,1,1\nc,1,oops,1,1,1\nd,1,1,1,1,<0.5\ne,35,2,1,1,1,1\nTotal,9,9,9,9,9\nf\n"
    )
    assert table["reading_note"].tolist()[:6] == [
        "H2 is missing",
        'H2 "-3" is negative',
        'CH4 "oops" is not a number',
        'C2H2 "<0.5" is below detection, taken as 0',
        "the cells of line 6 do not line up with the header: give it one cell for each column",
        '"Total" marks a row of totals or limits, not a sample: if it is a sample, change that cell',
    ]
    np.testing.assert_array_equal(table["H2"], [np.nan, -3, 1, 1, np.nan, np.nan, np.nan])


@pytest.mark.parametrize(
    ("text", "message", "option", "h2"),
    [
        ("H2;CH4;C2H6;C2H4;C2H2\n1,250;1;1;1;1", 'line 2, column "H2".*"1,250".*--decimal', {"decimal": ","}, 1.25),
        ("H2;CH4;C2H6;C2H4;C2H2\n1.250;1;1;1;1", "--decimal", {"decimal": ","}, 1250),
        ("H2;CH4;C2H6;C2H4;C2H2\n1,250;1.5;1,5;1;1", "--decimal", {"decimal": "."}, 1250),
        (f"{HEADER},Hydrogen\n1,1,1,1,1,9", '#1 "H2" and #6 "Hydrogen".*--column', {"columns": {"H2": "#6"}}, 9),
        ("G1,CH4,C2H6,C2H4,C2H2\n9,1,1,1,1", "no column for H2.*--column", {"columns": {"h2": "G1"}}, 9),
    ],
)
def test_an_ambiguity_is_named_with_the_option_that_settles_it(read, text, message, option, h2):
    with pytest.raises(InputError, match=message):
        read(text)
    assert read(text, **option)["H2"][0] == h2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (HEADER, "no samples"),
        (f'id,{HEADER}\n"a,1,1,1,1,1\nb,1,1,1,1,1\n', "quotation mark"),
        (f"{HEADER}\n1,2,3,4,5\nCH4,H2,C2H6,C2H4,C2H2\n1,2,3,4,5", "line 3 changes"),
        ("H2 %,CH4 %,C2H6 %,C2H4 %,C2H2 %\n1,2,3,4,90", "per cent"),
        ("PK\x03\x04 cut short", "cannot be read"),
        ("PAR1 cut short", "cannot be read"),
    ],
)
def test_unusable_files(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_workbooks(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "lab.xlsx"
    book.active.append(["Read me first"])
    for row in (["Results"], [], ["id", *GASES], ["007", 1.125, "35,2", 4, "<1", True], [8, 7, 1250, 0.25, 3, 1]):
        (book["Oil"] if "Oil" in book else book.create_sheet("Oil")).append(row)
    book.save(path)
    table = read_samples(path)
    np.testing.assert_array_equal(ppm(table), [[1.125, 35.2, 4, 0, np.nan], PPM[1]])
    assert list(table["id"]) == ["007", "8"]
    book.copy_worksheet(book["Oil"])
    book.save(path)
    with pytest.raises(InputError, match="'Oil', 'Oil Copy'.*--sheet"):
        read_samples(path)
    assert len(read_samples(path, sheet="Oil Copy")) == 2
    book["Oil"]["XFD1048576"] = "stray"
    book.save(path)
    with pytest.raises(InputError, match="beyond the limit"):
        read_samples(path)


def test_parquet_with_an_index(tmp_path):
    pd.DataFrame(PPM, pd.Index(["007", "b"], name="id"), GASES).to_parquet(tmp_path / "lab.parquet")
    table = read_samples(tmp_path / "lab.parquet")
    assert ppm(table) == PPM and list(table["id"]) == ["007", "b"]


def test_size_limit(read, monkeypatch):
    monkeypatch.setattr(cells, "MAX_ROWS", 10)
    with pytest.raises(InputError, match="beyond the limit"):
        read(HEADER + "\n1,2,3,4,5" * 200)


@pytest.mark.parametrize(
    ("name", "n_rows"),
    [
        ("lab_export_semicolons.csv", 1866),
        ("fleet_history.parquet", 4563),
        ("monitor_export_chinese.xlsx", 183),
        ("health_index.csv", 470),
    ],
)
def test_real_lab_files(name, n_rows):
    if not (path := cache_folder().parent / "lab-files" / name).exists():
        pytest.skip("needs the real lab files, in lab-files beside the data cache")
    table = read_samples(path)
    assert len(table) == n_rows and (table[list(GASES)] >= 0).all(axis=None)


@pytest.mark.parametrize(
    ("head", "h2"),
    [
        (f"Dissolved gas (ppb)\n{HEADER}", 0.82),
        (f"ppb,ppb,ppb,ppb,ppb\n{HEADER}", 0.82),
        (f"Survey, 100 %\n{HEADER}", 820),
        (f"{HEADER}\n‰,‰,‰,‰,‰", 820_000),
        ("H2 (mL/L),CH4,C2H6,C2H4,C2H2", 820_000),
    ],
)
def test_a_unit_counts_wherever_it_is_stated(read, head, h2):
    assert read(f"{head}\n820,1,1,1,1")["H2"].tolist() == [pytest.approx(h2)]


def test_another_columns_unit_is_not_the_gases(read):
    assert read(f"Furans (ppb),,,,,\n2-FAL,{HEADER}\n9,820,1,1,1,1")["H2"][0] == 820


@pytest.mark.parametrize(
    "text",
    [f",Gas content %,,,,\nid,{HEADER}\nA", f"id,{HEADER}\n" + ",ppm/day" * 5 + "\nA", f"Unit,{HEADER}\nppb"],
)
def test_a_unit_that_cannot_be_converted_is_refused(read, text):
    with pytest.raises(InputError, match="in ppm"):
        read(f"{text},1,2,3,4,5")


def test_cells_that_only_look_like_gas_values(read):
    table = read(f"id,{HEADER},O2\na,1,1,1,1,560¹,-\nb,-,-,-,-,-,1\nIEEE limit,1,1,1,1,1,1\nc,1,1,1,1,1\n")
    assert table["C2H2"].isna().tolist() == [True] * 4 and np.isnan(table["O2"][0])
    assert "fewer cells" in table["reading_note"][3]


def test_cells_merged_downwards(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Transformer", "Gases"], [None, *GASES], ["A", *PPM[0]], [None, *PPM[1]]):
        book.active.append(row)
    for cells_merged in ("A1:A2", "B1:F1", "A3:A4"):
        book.active.merge_cells(cells_merged)
    book.save(tmp_path / "lab.xlsx")
    table = read_samples(tmp_path / "lab.xlsx")
    assert list(table["Transformer"]) == ["A", "A"] and ppm(table) == PPM
