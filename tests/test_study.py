import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier

from dga_core.evaluation.intervals import Estimate
from dga_core.notebook import RepeatScores, Study, claims, draws, evaluate, get_method
from dga_core.saved import SavedResults
from dga_core.study import outputs, run, study
from dga_core.study.run import Run


@pytest.fixture
def shown(monkeypatch, tmp_path, synthetic):
    """What studies display. Every data set is the synthetic one here, under whatever name."""
    texts = []
    monkeypatch.setattr(outputs, "display", lambda data, **_: texts.append(data["text/plain"]))
    monkeypatch.setattr(study, "load_dataset", lambda name: synthetic)
    monkeypatch.setattr(run, "runs_folder", lambda: tmp_path)
    return texts


def test_keys_are_never_rounded_and_values_once(shown):
    table, one = pd.DataFrame({"rate": [0.0001, 2**-15], "mean": [83.146, 83.2496]}), Study("a")
    one.table("rates", "Rates", table.set_index("rate"))
    assert shown[0].split()[-4:] == ["0.0001", "83.1", "3.0517578125e-05", "83.2"]
    pd.testing.assert_frame_equal(pd.read_csv(one.folder / "rates.csv"), table, check_exact=True)


def test_sections_share_equal_fits_and_no_others(shown, synthetic):
    one, splits = Study("a"), draws(synthetic, 60, 3)
    first = one.evaluate({"a": get_method("adaptive-knn")}, splits)
    methods = {"same": get_method("adaptive-knn"), "other": get_method("adaptive-knn", k_max=3)}
    second = one.evaluate(methods, draws(synthetic, 60, 3)[:2])
    assert second.models["same"][1] is first.models["a"][1] is not second.models["other"][1]
    pd.testing.assert_frame_equal(second.accuracy, evaluate(methods, splits[:2]).accuracy)
    relabelled = draws(synthetic.assign(fault=synthetic["fault"].str.lower()), 60, 3)
    assert one.evaluate(methods, relabelled).predicted["same"][0][0].islower()


def test_a_class_that_a_notebook_defines_again_is_fitted_again(shown, synthetic, monkeypatch):
    one, splits = Study("a"), draws(synthetic, 60, 2)
    for answer in ("N", "T3"):
        body = {"predict": lambda self, X, answer=answer: [answer] * len(X), "__module__": "__main__"}
        monkeypatch.setattr("__main__.Mine", mine := type("Mine", (DummyClassifier,), body), raising=False)
        assert one.evaluate({"mine": mine()}, splits).predicted["mine"][0][0] == answer


def test_each_experiments_claims_are_judged_alone_and_the_joint_correction_is_reported(shown):
    one, marginal = Study("a"), Estimate(2.1, 1, 29, 30)  # p is 0.045.
    for text in ("First", "Second", "First"):
        one.claims([claims.beats(text, marginal)])
    saved = json.loads((one.folder / "claims.json").read_text())
    assert [(claim["claim"], claim["verdict"]) for claim in saved] == [
        ("First", "reproduced"),
        ("Second", "reproduced"),
    ]
    one.verdicts()
    assert '"First" would be inconclusive; "Second" would be inconclusive' in shown[-1]


def test_runs_by_hand_do_not_overwrite_each_other(shown, tmp_path):
    for value in (1, 2):
        Study("a").table("t", "T", pd.DataFrame({"value": [value]}))
    saved = tmp_path.glob("interactive/*/figures/a/t.csv")
    assert sorted(path.read_text() for path in saved) == ["value\n1\n", "value\n2\n"]


def test_a_false_statement_is_named_in_the_default_run_alone(shown, monkeypatch, tmp_path):
    monkeypatch.setenv(*Run(str(tmp_path), "default").environment().popitem())
    accuracy, default = 80, Study("a")
    with pytest.raises(AssertionError, match=r"false:\n  accuracy > 90$"):
        default.holds(accuracy > 70, accuracy > 90)
    monkeypatch.delenv("DGA_RUN")
    Study("a").holds(accuracy > 90)


def test_claims_are_found_by_their_words(shown):
    one = Study("a")
    one.claims(
        [claims.score(text, 95, RepeatScores([70, 74] * 5, 0)) for text in ("Recall", "Recall of PD", "Accuracy")]
    )
    assert one.claim("Acc").verdict == "not reproduced" and one.claim("Recall").claim == "Recall"
    with pytest.raises(KeyError, match="Recall of PD"):
        one.claim("Rec")


def test_stored_results_are_for_the_public_data_only(shown):
    assert [Study("a", name).can_use_stored() for name in ("corpus", "synthetic", "mine.csv")] == [True, False, False]


@pytest.mark.parametrize("tolerance", ["5 percent", {"los": 1}])
def test_a_misspelt_tolerance_is_refused(shown, tolerance):
    with pytest.raises(ValueError, match="tolerance"):
        Study("a").show(pd.DataFrame({"loss": [0.5]}), tolerance=tolerance)


@given(st.lists(st.sampled_from(["007", "1", "NA", "- attention", "=1+1", "a;+b", "模型"]), min_size=1, unique=True))
def test_a_saved_table_is_read_with_the_names_that_it_had(tmp_path_factory, names):
    table, folder = pd.DataFrame(1.5, pd.Index(names, name="method"), names), tmp_path_factory.mktemp("saved")
    SavedResults(folder, "QUICK RUN").save_table("t", "T", table)
    pd.testing.assert_frame_equal(SavedResults(folder).table("t"), table)
