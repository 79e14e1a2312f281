import shutil

import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline

from dga_core import GASES, compare, get_method
from dga_core._utils.errors import InputError
from dga_core._utils.files import CHECKOUT
from dga_core.benchmark import fingerprint, frozen
from dga_core.benchmark import store as benchmark
from dga_core.benchmark.trials import trials
from dga_core.methods import METHODS


def test_frozen_folds_are_stratified_and_no_trial_leaks(corpus):
    splits = frozen.frozen_splits(corpus)
    counts = pd.DataFrame([split.test["fault"].value_counts() for split in splits])
    assert len(splits) == 15 and (counts.sum() == 3 * corpus["fault"].value_counts()[counts.columns]).all()
    assert (counts.max() - counts.min()).max() <= 10
    assert sum(map(len, frozen.conflicting_samples())) == 3 * 88
    for trial in trials(corpus).values():
        for protocol, rows in trial.tests.items():
            assert not set(rows["id"]) & set(trial.train["id"])
            assert protocol == "conflicts" or not set(rows["group"]) & set(trial.train["group"])


def test_changed_folds_are_refused(corpus, monkeypatch, tmp_path):
    (tmp_path / "folds.csv").write_text(frozen.FOLDS_FILE.read_text().replace(",0\n", ",1\n", 1))
    monkeypatch.setattr(frozen, "FOLDS_FILE", tmp_path / "folds.csv")
    with pytest.raises(InputError, match="has changed"):
        frozen.frozen_splits(corpus)


@pytest.mark.parametrize("method", METHODS)
def test_stored_predictions_hold_no_gas_and_no_label(method):
    assert not {*GASES, "fault"} & set(benchmark.stored_predictions(method))


def test_the_key_follows_code_settings_and_data_but_not_comments(synthetic, monkeypatch, tmp_path):
    shutil.copytree(CHECKOUT / "dga_core", tmp_path / "dga_core")
    monkeypatch.setattr(fingerprint, "_ROOT", tmp_path)

    def changes(file, old, new):
        before, path = fingerprint.fingerprint("fusion-svm", synthetic), tmp_path / "dga_core" / file
        assert old in (text := path.read_text("utf-8"))
        path.write_text(text.replace(old, new), "utf-8")
        return fingerprint.fingerprint("fusion-svm", synthetic) != before

    assert changes("models/platt.py", "1e-5", "1e-6") and changes("models/platt.py", "n_positive + 2", "n_positive - 2")
    assert changes("methods.py", '"FusionSVM", "ppm"', '"FusionSVM", "log"')
    assert not changes("models/platt.py", "Newton", "newton") and not changes("models/cnn.py", "17", "18")
    assert fingerprint.fingerprint("knn", synthetic) != fingerprint.fingerprint("knn", synthetic.assign(H2=1.0))


def test_the_benchmark_resumes_and_a_changed_prediction_is_caught(corpus, tmp_path):
    where = {"folder": tmp_path, "methods": ("rogers",)}
    assert benchmark.run_benchmark(tmp_path / "cache", **where) == 36
    next((tmp_path / "cache").rglob("fold-3.parquet")).unlink()
    assert benchmark.run_benchmark(tmp_path / "cache", **where) == 1
    assert benchmark.check_benchmark(**where) == []
    benchmark.stored_predictions("rogers", tmp_path).replace("T3", "T12").to_parquet(tmp_path / "rogers.parquet")
    assert "differ" in benchmark.check_benchmark(**where)[0]


def test_a_stored_method_ties_with_itself(corpus):
    board = compare(get_method("adaptive-knn"))
    assert set(board.index) == {"yours", *METHODS}
    assert board.loc["adaptive-knn", "difference"] == pytest.approx(0, abs=0.05)
    assert board.loc["yours", "log_loss"] == pytest.approx(board.loc["adaptive-knn", "log_loss"], abs=0.005)
    assert board.loc["three-ratio", "difference_low"] > 0 > board.loc["ensemble", "difference_high"]


def test_compare_on_other_data(synthetic, tmp_path):
    synthetic.drop(columns=["fault_detail", "source"]).to_csv(tmp_path / "mine.csv", index=False)
    board = compare(DummyClassifier(), tmp_path / "mine.csv", methods=["rogers"])
    assert list(board.index) == ["rogers", "yours"]
    assert board.loc["yours", "accuracy"] == pytest.approx(100 * (synthetic["fault"] == "T3").mean(), abs=0.1)
    assert compare(DummyClassifier(), "synthetic", "rogers").columns.name == "synthetic data"
    for unusable in (DummyClassifier, KMeans()):
        with pytest.raises(InputError, match="instance"):
            compare(unusable)


def test_compare_looks_inside_pipelines_and_searches():
    assert compare(make_pipeline(get_method("rogers")), "synthetic", "rogers").loc["rogers", "difference"] == 0
    search = GridSearchCV(DummyClassifier(), {"strategy": ["prior"]}, cv=GroupKFold(2))
    assert compare(search, "synthetic", []).loc["yours", "accuracy"] > 25
