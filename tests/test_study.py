import pandas as pd
import pytest

from dga_core.evaluation import claims
from dga_core.runs import outputs, study
from dga_core.runs.study import Study


@pytest.fixture
def shown(monkeypatch, tmp_path, synthetic):
    """What studies display. Every data set is the synthetic one here, under whatever name."""
    texts = []
    monkeypatch.setattr(outputs, "display", lambda data, **_: texts.append(data["text/plain"]))
    monkeypatch.setattr(study, "load_dataset", lambda name: synthetic)
    monkeypatch.setattr(study, "runs_folder", lambda: tmp_path)
    monkeypatch.setenv("DGA_RUN_KIND", "default")
    return texts


@pytest.mark.parametrize("keys_in_index", [True, False])
def test_keys_are_never_rounded_and_values_once(shown, keys_in_index):
    table, one = pd.DataFrame({"rate": [0.0001, 2**-15], "mean": [83.146, 83.2496]}), Study("a")
    one.table("rates", "Rates", table.set_index("rate") if keys_in_index else table)
    assert shown[0].split()[-4:] == ["0.0001", "83.1", "3.0517578125e-05", "83.2"]
    pd.testing.assert_frame_equal(pd.read_csv(one.folder / "rates.csv"), table, check_exact=True)


def test_runs_by_hand_do_not_overwrite_each_other(shown, tmp_path):
    for value in (1, 2):
        Study("a").table("t", "T", pd.DataFrame({"value": [value]}))
    saved = tmp_path.glob("interactive/*/figures/a/t.csv")
    assert sorted(path.read_text() for path in saved) == ["value\n1\n", "value\n2\n"]


def test_a_false_statement_is_named_in_the_default_run_alone(shown, monkeypatch):
    accuracy, default = 80, Study("a")
    with pytest.raises(AssertionError, match=r"false:\n  accuracy > 90$"):
        default.holds(accuracy > 70, accuracy > 90)
    monkeypatch.setenv("DGA_RUN_KIND", "custom")
    Study("a").holds(accuracy > 90)


def test_claims_are_found_by_their_words(shown):
    one = Study("a")
    one.claims([claims.score(text, 95, [70, 74, 71, 78, 72] * 2) for text in ("Recall", "Recall of PD", "Accuracy")])
    assert one.claim("Acc").verdict == "not reproduced" and one.claim("Recall").claim == "Recall"
    with pytest.raises(KeyError, match="Recall of PD"):
        one.claim("Rec")


def test_stored_results_are_for_the_public_data_only(shown):
    assert [Study("a", name).can_use_stored() for name in ("corpus", "synthetic", "mine.csv")] == [True, False, False]


@pytest.mark.parametrize("tolerance", ["5 percent", {"los": 1}])
def test_a_misspelt_tolerance_is_refused(shown, tolerance):
    with pytest.raises(ValueError, match="tolerance"):
        Study("a").show(pd.DataFrame({"loss": [0.5]}), tolerance=tolerance)
