import io
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from dga_core import GASES, diagnose, get_method
from dga_core._utils.files import CHECKOUT
from dga_core.cli import main
from dga_core.diagnosis import shipped
from dga_core.evaluation.fitting import fit_one
from dga_core.rules import RULES

ARC = dict(zip(GASES, (820, 260, 31, 410, 560)))
EXAMPLE = CHECKOUT / "data" / "example_lab.csv"


def one(*ppm, **more):
    return diagnose(dict(zip(GASES, ppm)) | more).iloc[0]


def dga(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_an_arc():
    row = diagnose(ARC).iloc[0]
    assert list(row.index) == ["level", "fault", "probability", "candidates", *RULES, "note"]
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


def test_normal_at_level_three_is_no_diagnosis(monkeypatch):
    monkeypatch.setattr(shipped, "fault_probabilities", lambda ppm: np.tile([0, 0, 0.9, 0.1, 0, 0], (len(ppm), 1)))
    assert one(60, 1, 1, 1, 0)[["level", "fault", "probability"]].tolist() == [2, "N", 0.9]
    row = one(99, 1, 1, 1, 0)
    assert (row["fault"], row["candidates"]) == ("?", "PD") and np.isnan(row["probability"])


@pytest.mark.parametrize(
    ("sample", "more", "note"),
    [
        ((4, 6, 2, 15, 0), {"CO": 900}, "CO is high"),
        ((38, 6, 2, 15, 0), {}, "could change the level"),
        ((95, 38, 104, 4, 0), {}, "stray gassing"),
        ((0, 0, 900_000, 0, 900_000), {}, "unlike the training data"),
        ((300, 50, 5, 0, 200), {}, "the rules and the model disagree"),
        ((np.nan, 1, 1, 1, 1), {}, "not diagnosed: H2 is missing"),
        ((1, 1, 1, -1, 1), {}, "not diagnosed: C2H4 is negative"),
    ],
)
def test_notes(sample, more, note):
    assert note in one(*sample, **more)["note"]
    assert note not in one(140, 690, 230, 1850, 12)["note"]


@given(st.lists(st.tuples(*[st.sampled_from([0, 0.3, 8, 95, 4000, np.nan, -1])] * 5), min_size=1, max_size=6))
def test_a_row_gets_the_same_answer_in_any_company(rows):
    samples = pd.DataFrame(rows, columns=GASES, index=["same"] * len(rows))
    together, alone = diagnose(samples), diagnose(samples.tail(1))
    assert len(together) == len(rows)
    assert together.tail(1).to_csv() == alone.to_csv()


def test_the_shipped_model_is_the_one_that_the_code_builds(corpus):
    assert shipped.MODEL_FILE.stat().st_size < 5e6
    rebuilt = fit_one(get_method("ensemble"), corpus, 0).predict_proba(corpus)
    # Another build of the libraries may round a split the other way, and then grows other trees.
    assert np.abs(rebuilt - shipped.fault_probabilities(corpus[list(GASES)].to_numpy())).mean() < 0.01


def test_three_formats_agree():
    as_csv = pd.read_csv(io.StringIO(dga("diagnose", EXAMPLE, "--format", "csv").stdout), dtype=str)
    as_json, table = json.loads(dga("diagnose", EXAMPLE, "--format", "json").stdout), dga("diagnose", EXAMPLE)
    assert list(as_csv["fault"][:4]) == [row["fault"] for row in as_json[:4]] == ["N", "D2", "T3", "PD"]
    assert as_csv["Sample ID"][0] == as_json[0]["Sample ID"] == "001" and as_json[5]["level"] is None
    assert "not elevated" in table.stdout and "1 not diagnosed" in table.stderr


def test_report_puts_arcs_above_stray_gassing(tmp_path):
    dga("diagnose", EXAMPLE, "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert re.findall(r"#\d · (\d+)", page) == ["003", "002", "004", "005", "006", "001"]
    assert "data:image/png" in page and "http" not in re.sub(r"base64,[^\"]*", "", page)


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
    for arguments, message in [
        ([path, "--report", path], "not the input's"),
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
