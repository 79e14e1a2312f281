import codecs
import csv
import io
import json
import os
import re
import subprocess
import sys
from dataclasses import astuple

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from dga_core import GASES, diagnose, get_method, save_model
from dga_core._utils.errors import InputError
from dga_core._utils.files import CHECKOUT
from dga_core._utils.spreadsheet import csv_blocks
from dga_core.cli import main
from dga_core.diagnosis import shipped
from dga_core.rules import RULES, SUBTYPE_RULES
from tools import diagnosis_figures, shipped_model

ARC = dict(zip(GASES, (820, 260, 31, 410, 560)))
EXAMPLE = CHECKOUT / "data" / "example_lab.csv"
MANUAL = (CHECKOUT / "docs" / "diagnosing.md").read_text("utf-8")


class Always:
    """A model that gives every sample the same probabilities."""

    def __init__(self, **probabilities):
        self.classes_, self.probabilities = list(probabilities), list(probabilities.values())

    def predict_proba(self, ppm):
        return np.tile(self.probabilities, (len(ppm), 1))


def one(*ppm, model=None, **more):
    return diagnose(dict(zip(GASES, ppm)) | more, model).iloc[0]


def dga(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_an_arc():
    row = diagnose(ARC).iloc[0]
    assert list(row.index) == [
        "level",
        "status",
        "urgency",
        "fault",
        "probability",
        "candidates",
        *RULES,
        *SUBTYPE_RULES,
        "reason",
        "note",
    ]
    assert (row["level"], row["fault"], row["candidates"].split()[0], row["three-ratio"]) == (3, "D2", "D2", "D2")


def test_level_one_has_no_invented_probability():
    row = one(4, 6, 2, 15, 0)
    assert (row["level"], row["fault"], row["candidates"]) == (1, "N", "") and np.isnan(row["probability"])


def test_oxygen_and_age_choose_the_limits():
    sample = (5, 60, 5, 5, 0)
    assert one(*sample)["level"] == 3
    assert one(*sample, O2=1000, N2=60000)["level"] == one(*sample, **{"O2/N2": "0,1"})["level"] == 1
    assert one(*sample, O2=1000, N2=60000, **{"Age (years)": "5"})["level"] == 2
    assert one(*sample, oxygen=1000, Nitrogen=60000, **{"Age (months)": 60})["level"] == 2
    built_in = one(5, 1, 1, 55, 0, Age=2021)
    assert built_in["level"] == 2 and "taken as unknown" in built_in["note"]


@pytest.mark.parametrize(
    ("ppm", "normal", "fault", "probability", "note"),
    [
        ((45, 1, 1, 1, 0), {"N": 0.1}, "N", np.nan, "too like a healthy"),
        ((1, 1, 200, 1, 0), {"N": 0.1}, "?", np.nan, "too like a healthy"),
        ((900, 1, 1, 1, 0), {"N": 0.1}, "PD", 0.9, ""),
        ((900, 1, 1, 1, 0), {"N": 0.7}, "PD", 0.3, "normal likelier"),
        ((900, 1, 1, 1, 0), {"OK": 0.7}, "PD", 0.3, "normal likelier"),
    ],
)
def test_the_detector_says_whether_and_the_model_says_which(ppm, normal, fault, probability, note):
    row = one(*ppm, model=Always(**normal, PD=1 - sum(normal.values())))
    np.testing.assert_equal((row["fault"], row["probability"]), (fault, probability))
    assert note in row["note"]


def test_most_rules_against_the_model_is_noted():
    notes = [one(*ARC.values(), model=Always(**{name: 1}))["note"] for name in ("T3", "D2", "bushing")]
    assert ["the rules and the model disagree" in note for note in notes] == [True, False, False]


@pytest.mark.parametrize(
    ("sample", "more", "note"),
    [
        ((4, 6, 2, 15, 0), {"CO": 900}, "CO is high"),
        ((38, 6, 2, 15, 0), {}, "could change the level"),
        ((95, 38, 104, 4, 0), {}, "stray gassing"),
        ((0, 0, 900_000, 0, 900_000), {}, "unlike the training data"),
        ((100, 520, 100, 480, 0), {}, "could change the zone in triangle 1"),
        ((12, 6, 2, 9, 30), {}, "from a tap changer"),
        ((np.nan, 1, 1, 1, 1), {}, "not diagnosed: H2 is missing"),
        ((1, 1, 1, -1, 1), {}, "not diagnosed: C2H4 is negative"),
    ],
)
def test_notes(sample, more, note):
    assert note in one(*sample, **more)["note"]
    assert note not in one(140, 690, 230, 1850, 12)["note"]


def test_severe_partial_discharge_is_not_called_mild():
    row = one(80000, 9000, 2, 3, 0)
    assert (row["duval-pentagon-1"], row["fault"]) == ("S", "PD") and "mild" not in row["note"]


@given(st.lists(st.tuples(*[st.sampled_from([0, 0.3, 8, 95, 4000, np.nan, -1])] * 5), min_size=1, max_size=6))
def test_a_row_gets_the_same_answer_in_any_company(rows):
    samples = pd.DataFrame(rows, columns=GASES, index=["same"] * len(rows))
    together, alone = diagnose(samples), diagnose(samples.tail(1))
    assert len(together) == len(rows)
    assert together.tail(1).to_csv() == alone.to_csv()


def test_a_model_with_classes_of_its_own(synthetic, tmp_path):
    faults = synthetic[synthetic["fault"] != "N"].head(300)
    labels = faults["fault"].map(lambda code: "hot <spot>" if code.startswith("T") else "any discharge")
    fitted = get_method("ensemble", n_trees=10, cv=2).fit(faults, labels)
    save_model(fitted, tmp_path / "own.npz")
    printed = dga(
        "diagnose", EXAMPLE, "--model", tmp_path / "own.npz", "--format", "json", "--report", tmp_path / "r.html"
    )
    own, usual = (
        pd.DataFrame(json.loads(result.stdout)) for result in (printed, dga("diagnose", EXAMPLE, "--format", "json"))
    )
    assert own["fault"][:4].tolist() == ["N", "any discharge", "hot <spot>", "any discharge"]
    same = ["level", "status", "urgency", "reason", *RULES]
    pd.testing.assert_frame_equal(own[same], usual[same])
    assert diagnose(ARC, fitted)["probability"][0] == fitted.predict_proba([list(ARC.values())]).max().round(3)
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "hot &lt;spot&gt;" in page and "own.npz" in page and "non-commercial" not in page
    with pytest.raises(InputError, match="must be fitted"):
        diagnose(ARC, get_method("ensemble"))


def test_three_formats_agree():
    as_csv = pd.read_csv(io.StringIO(dga("diagnose", EXAMPLE, "--format", "csv").stdout), dtype=str)
    as_json, table = json.loads(dga("diagnose", EXAMPLE, "--format", "json").stdout), dga("diagnose", EXAMPLE)
    assert list(as_csv["fault"][:4]) == [row["fault"] for row in as_json[:4]] == ["N", "D2", "T3", "PD"]
    assert as_csv["Sample ID"][0] == as_json[0]["Sample ID"] == "001" and as_json[5]["level"] is None
    assert "not elevated" in table.stdout and "1 not diagnosed" in table.stderr


def test_a_sample_is_called_by_its_row_and_a_file_can_be_one_unit(tmp_path):
    (path := tmp_path / "monitor.csv").write_text(
        "Monitor\n\nDate,H2,CH4,C2H6,C2H4,C2H2\n2024-01-01,9,1,1,1,0\n\n2024-01-02,39,1,1,1,0\n"
    )
    alone, as_one = (dga("diagnose", path, *options).stdout for options in ([], ["--transformer", "T7"]))
    assert re.findall(r"^row \d+", alone, re.MULTILINE) == ["row 4", "row 6"]
    assert "H2 up 30 ppm" in as_one and "H2 up" not in alone
    assert "Quarry" in dga("diagnose", "--example").stdout


def test_files_that_excel_opens(tmp_path):
    path = tmp_path / "lab.csv"
    path.write_text("id,站,H2,CH4,C2H6,C2H4,C2H2\n007,=1+1,820,260,31,410,560\n008,北,,1,1,1,1\n", "utf-8")
    assert [dga("diagnose", path, "--out", tmp_path / f"out.{kind}").stdout for kind in ("csv", "xlsx")] == ["", ""]
    printed = dga("diagnose", path, "--format", "csv").stdout_bytes
    assert (tmp_path / "out.csv").read_bytes() == codecs.BOM_UTF8 + printed
    header, first, second = openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows
    assert [(cell.value, cell.data_type) for cell in first[:3]] == [("007", "s"), ("=1+1", "s"), (820, "n")]
    assert [row[7].value for row in (header, first, second)] == ["level", 3, None] and second[1].value == "北"


@given(st.lists(st.text('a1 ,;"=+＝-@\n\r\t', max_size=5), min_size=1, max_size=5))
def test_csv_keeps_text_and_holds_no_formula_under_either_separator(cells):
    text = "".join(csv_blocks(pd.DataFrame({"id": 1, "text": cells}), 2))
    read = [row[1] for row in csv.reader(io.StringIO(text, newline=""))][1:]
    assert [cell.replace("'", "") for cell in read] == cells
    for separator in ",;":
        for cell in (cell for row in csv.reader(io.StringIO(text, newline=""), delimiter=separator) for cell in row):
            assert not re.match(r"\s*[=＝@]|\s*[+-].*a", cell)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no file names in raw bytes")
def test_a_file_name_in_another_encoding(tmp_path):
    path = tmp_path / os.fsdecode("油样.csv".encode("gbk"))
    path.write_text("H2,CH4,C2H6,C2H4,C2H2\n1,1,1,1,1")
    assert dga("diagnose", path, "--report", tmp_path / "r.html").exit_code == 0
    assert ".csv" in (tmp_path / "r.html").read_text("utf-8")


def test_users_text_stays_text(tmp_path):
    path = tmp_path / "lab.csv"
    path.write_text("id,@x,fault,H2,CH4,C2H6,C2H4,C2H2\n=1+1,-5,mine,1,1,1,1,1\n<b>\x1b[2J,+A1,,<i>,1,1,1,1\n")
    written = pd.read_csv(io.StringIO(dga("diagnose", path, "--format", "csv").stdout), dtype=str)
    assert written.iloc[:, :3].fillna("").to_dict("list") == {
        "id": ["'=1+1", "<b>\x1b[2J"],
        "'@x": ["-5", "'+A1"],
        "fault (input)": ["mine", ""],
    }
    assert "\x1b" not in dga("diagnose", path, "--report", tmp_path / "r.html").stdout
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "&lt;b&gt;" in page and "<i>" not in page


def test_mistakes_get_a_message_and_the_input_survives(tmp_path):
    path = tmp_path / "lab.html"
    path.write_bytes(EXAMPLE.read_bytes())
    os.link(path, tmp_path / "same.csv")
    for arguments, message in [
        ([path, "--report", path], "not the input's"),
        ([path, "--out", tmp_path / "same.csv"], "not the input's"),
        ([path, "--out", tmp_path / "out.xls"], ".csv or .xlsx"),
        ([path, "--model", path], "lab.html"),
        ([path, "--h2", 1], "not both"),
        (["--h2", 1], "--ch4"),
        ([path, "--encoding", "klingon"], "--encoding"),
        ([path, "--report", path / "r.html"], "lab.html"),
        ([CHECKOUT / "LICENSE"], "no column for H2"),
    ]:
        result = dga("diagnose", *arguments)
        assert result.exit_code and message in result.stderr
    assert path.read_bytes() == EXAMPLE.read_bytes()


@pytest.mark.parametrize(
    ("code", "heavy"),
    [("import dga_core.cli", "numpy pandas"), (f"import dga_core; dga_core.diagnose({ARC})", "torch matplotlib")],
)
def test_heavy_libraries_load_only_when_needed(code, heavy):
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True)
    assert not set(heavy.split()) & set(loaded.split())


def test_the_shipped_detector_is_the_one_that_the_code_builds_and_the_manual_scores(corpus):
    built, stored = shipped_model.fitted_detector(shipped_model.detector_rows(corpus)), shipped.detector()
    np.testing.assert_allclose(np.hstack(astuple(built)), np.hstack(astuple(stored)), atol=0.02)
    for name, row in diagnosis_figures.alarm_shares(corpus).iterrows():
        assert f"| {name} | {' | '.join(row)} |" in MANUAL
