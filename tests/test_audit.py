import json
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from dga_core import GASES, audit, load_dataset
from dga_core.auditing import STRETCH_KINDS, audit_rows
from dga_core.auditing.reference import Reference
from dga_core.auditing.stretches import best_stretches
from dga_core.cli import main
from tools.audit_trials import DEFECTS, is_found, planted, shuffled

pytestmark = pytest.mark.filterwarnings("ignore:The real data is not available")


@pytest.fixture(scope="module")
def stand_in():
    return Reference.synthetic()


@pytest.fixture
def no_real_data(monkeypatch, tmp_path):
    monkeypatch.setenv("DGA_DATA_DIR", str(tmp_path / "empty"))


def rows_of(findings, kind, words=""):
    return {
        row for found in findings.itertuples() if found.kind == kind and words in found.detail for row in found.rows
    }


def overlap(found, *blocks):
    expected = {row for first, last in blocks for row in range(first, last + 1)}
    return len(found & expected) / len(found | expected)


@given(st.lists(st.tuples(st.integers(-4, 4), st.integers(-4, 4)), min_size=1, max_size=10), st.integers(1, 5))
def test_stretches_gain_as_much_as_an_exhaustive_search(values, cost):
    evidence = np.array(values, dtype=float)

    @cache
    def most(first):
        ends = range(first + 1, len(evidence) + 1)
        gains = [evidence[first:end].sum(axis=0).max() - cost + most(end) for end in ends]
        return max([most(first + 1), *gains]) if gains else 0

    found = best_stretches(evidence, cost)
    assert sum(evidence[one.rows, one.defect].sum() - cost for one in found) == most(0)
    assert all(one.rows[-1] < following.rows[0] for one, following in zip(found, found[1:]))


def test_the_defects_of_alan2321_are_found_from_the_other_sources_alone(corpus):
    findings = audit_rows(load_dataset("alan2321", raw=True), Reference(corpus[corpus["source"] != "alan2321"]))
    assert overlap(rows_of(findings, "exchanged-gases", "C2H6 and C2H4"), (0, 106), (1223, 1644)) > 0.95
    short_blocks = (337, 345), (353, 368), (424, 433), (439, 448), (467, 476)
    assert overlap(rows_of(findings, "exchanged-gases", "C2H6 and C2H2"), *short_blocks) > 0.9
    assert overlap(rows_of(findings, "rule-labelled", "three-ratio, with D1 and D2 reversed"), (1223, 1644)) > 0.95
    assert overlap(rows_of(findings, "exchanged-labels", "D1 and D2"), (1496, 1644)) > 0.95
    assert overlap(rows_of(findings, "series"), (1645, 2320)) > 0.95


@pytest.mark.parametrize("name", ["tc10", "dgalab589", "mei387", "lcoy355"])
def test_sound_sources_raise_no_alarm(corpus, name):
    table, reference = load_dataset(name, raw=True), Reference(corpus[corpus["source"] != name])
    for rows in (table, shuffled(table, np.random.default_rng(0))):
        assert not audit_rows(rows, reference)["kind"].isin(STRETCH_KINDS).any()


@pytest.mark.parametrize("defect", [name for name in DEFECTS if name != "D1 and D2"])
def test_planted_defects_are_found(synthetic, stand_in, defect):
    rng = np.random.default_rng(0)
    spoilt = [planted(synthetic, defect, np.arange(first, first + 200), rng) for first in (0, 130, 270, 400)]
    assert sum(is_found(synthetic, table, DEFECTS[defect], stand_in) for table in spoilt) >= 3


@pytest.mark.parametrize("pair", list(combinations(GASES, 2)), ids="-".join)
def test_the_exchanged_pair_is_named(synthetic, stand_in, pair):
    spoilt = synthetic.copy()
    spoilt.loc[200:259, list(pair)] = synthetic.loc[200:259, list(pair[::-1])].to_numpy()
    assert overlap(rows_of(audit_rows(spoilt, stand_in), "exchanged-gases", " and ".join(pair)), (200, 259)) > 0.8


def test_a_small_file_that_a_rule_labelled_throughout(synthetic, stand_in):
    spoilt = planted(synthetic[:70], "duval-triangle-1", np.arange(70), np.random.default_rng(0))
    assert len(rows_of(audit_rows(spoilt, stand_in), "rule-labelled", "duval-triangle-1")) > 60


def test_sound_rows_raise_no_alarm_however_they_are_sorted(synthetic, stand_in):
    for keys in (["id"], ["fault_detail"], ["fault", "H2"], ["C2H2"]):
        assert audit_rows(synthetic.sort_values(keys), stand_in).empty


def test_rows_are_the_files_own_even_after_an_unusable_one(tmp_path, no_real_data):
    lines = ["1,2,3,4,5,", "90,7,3,1,0,PD", "5,60,9,80,2,T1", "90.02,7,3,1,0.001,PD", "5,60,9,80,2,T2"]
    lines += ["7,700,70,30,0,T1", "7,700,70,30,0,T12", "300,1,1,1,9,Bushing"]
    (tmp_path / "mine.csv").write_text("\n".join(["H2,CH4,C2H6,C2H4,C2H2,fault", *lines]), encoding="utf-8")
    with pytest.warns(UserWarning) as said:
        findings = audit(tmp_path / "mine.csv")
    assert findings[["kind", "rows"]].to_numpy().tolist() == [
        ["duplicates", [1, 3]],
        ["duplicates", [5, 6]],
        ["conflicts", [2, 4]],
    ]
    overlap_unchecked, labels_unchecked = findings.attrs["not_checked"]
    assert "overlap with the corpus was not checked" in overlap_unchecked and "Bushing" in labels_unchecked
    assert overlap_unchecked in [str(warning.message) for warning in said]


def test_a_table_of_one_row_has_no_findings():
    findings = audit(pd.DataFrame([[1234.5, 2, 3, 4, 5, "PD"]], index=["a"], columns=[*GASES, "fault"]))
    assert findings.empty and list(findings) == ["kind", "rows", "detail"]


def test_dga_audit_scores_only_the_new_rows(corpus, synthetic, tmp_path):
    copies = corpus[corpus["fault"] != "N"].sample(30, random_state=0)
    new = synthetic.query("fault != 'N' and C2H2 > 1").head(40)
    pd.concat([new, copies])[[*GASES, "fault"]].to_csv(tmp_path / "mine.csv", index=False)
    result = CliRunner().invoke(main, ["audit", str(tmp_path / "mine.csv"), "--format", "json", "--method", "rogers"])
    report = json.loads(result.stdout)
    assert [(found["kind"], found["rows"]) for found in report["findings"]] == [("in-corpus", list(range(40, 70)))]
    assert [(score["method"], score["rows"]) for score in report["scores"]] == [("rogers", 40)]
    assert "Left out 30 of 70" in report["scores_note"]


def test_dga_audit_without_the_real_data(synthetic, tmp_path, no_real_data):
    text = synthetic.iloc[[*range(50), 3]][[*GASES, "fault"]].to_csv(index=False)
    (tmp_path / "mine.csv").write_text(text.replace("fault", "fault\n,,,,,\n"))  # Two blank lines under the header.
    result = CliRunner().invoke(main, ["audit", str(tmp_path / "mine.csv")])
    assert result.exit_code == 0 and "Rows 7, 54:" in result.output and "No method was scored" in result.output
