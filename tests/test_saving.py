import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from dga_core import GASES, get_method, load_model, save_model
from dga_core._utils.errors import InputError
from dga_core.cli import main
from dga_core.models.ensemble import FamilyEnsemble, archive
from dga_core.rules.features import rule_features

STORED = Path(__file__).with_name("stored")


def small(**settings):
    return get_method("ensemble", n_trees=5, cv=2, **settings)


@pytest.fixture(scope="module")
def saved(synthetic, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "model.npz"
    save_model(small().fit(synthetic[:200], synthetic["fault"][:200]), path)
    return path


@pytest.mark.parametrize(("features", "output"), [("rules", "default"), ("log", "pandas"), ("log-max", "default")])
def test_a_loaded_model_takes_gases_and_answers_the_same(synthetic, tmp_path, features, output):
    model = small(features=features).set_output(transform=output).fit(synthetic[:200], synthetic["fault"][:200])
    save_model(model, tmp_path / "my.npz")
    loaded, queries = load_model(tmp_path / "my.npz"), synthetic[list(GASES)] * [1, 1, 1, 1, 50]
    np.testing.assert_allclose(loaded.predict_proba(queries), model.predict_proba(queries), rtol=1e-12)
    assert loaded[-1].threshold_ == model[-1].threshold_ and loaded[-1].get_params() == model[-1].get_params()
    flags = [each[-1].unfamiliar(each[0].transform(queries)) for each in (loaded, model)]
    assert flags[0].any() and (flags[0] == flags[1]).all()


@pytest.mark.parametrize("labels", [(3, 7), ("电弧", "other"), (False, True)])
def test_the_estimator_alone_keeps_any_labels(logs, tmp_path, labels):
    X, y = logs[0], np.where(logs[1] == "D2", *labels)
    model = FamilyEnsemble(dict.fromkeys(y, "one"), n_trees=3, cv=2).fit(X, y)
    model.save(tmp_path / "bare")
    assert FamilyEnsemble.load(tmp_path / "bare").predict(X).tolist() == model.predict(X).tolist()
    with pytest.raises(InputError, match="5 inputs.*FamilyEnsemble.load"):
        load_model(tmp_path / "bare")


@pytest.mark.parametrize("version", [1, 2])
def test_a_released_file_predicts_as_it_did_at_its_release(tmp_path, version):
    path = STORED / f"ensemble_format_{version}.npz"
    answers = pd.read_csv(STORED / f"ensemble_format_{version}_synthetic_answers.csv")
    whole, bare = load_model(path), FamilyEnsemble.load(path)
    save_model(whole, tmp_path / "again.npz")
    again = load_model(tmp_path / "again.npz")
    for p in (whole.predict_proba(answers), bare.predict_proba(rule_features(answers)), again.predict_proba(answers)):
        np.testing.assert_allclose(p, answers[bare.classes_], atol=1e-6)
    sets = whole[-1].prediction_sets(p)
    assert [set(bare.classes_[row]) for row in sets] == [set(text.split()) for text in answers["candidates"]]
    assert (bare.unfamiliar(rule_features(answers)) == answers.get("unfamiliar", False)).all()


def test_the_file_holds_no_training_row(synthetic, tmp_path):
    rows = synthetic[:100].assign(fault=["lonely", *synthetic["fault"][1:100]])
    save_model(small().fit(rows, rows["fault"]), tmp_path / "my.npz")
    with np.load(tmp_path / "my.npz") as arrays:
        numbers = np.concatenate([array.ravel() for array in arrays.values() if array.dtype.kind == "f"])
    logs = np.log1p(rows[list(GASES)].to_numpy())
    is_stored = np.isin(logs.astype(np.float32), numbers.astype(np.float32)) & (logs > 0)
    assert is_stored.sum(axis=1).max() <= 1


def test_only_a_fitted_ensemble_is_saved(synthetic, tmp_path):
    with pytest.raises(InputError, match="must be fitted"):
        save_model(small(), tmp_path / "my.npz")
    with pytest.raises(InputError, match="got GasFeatures followed by KNN"):
        save_model(get_method("knn"), tmp_path / "my.npz")
    assert not list(tmp_path.iterdir())


def test_foreign_files_are_named(saved, tmp_path, monkeypatch):
    path = tmp_path / "file.npz"
    for content in (b"", b"H2,CH4\n1,2\n", pickle.dumps(small()), saved.read_bytes()[:-50]):
        path.write_bytes(content)
        with pytest.raises(InputError, match="not a model file"):
            load_model(path)
    for arrays, message in (
        ({"x": np.ones(3)}, "not a saved model"),
        ({"format": 3}, "has format 3"),
        ({"format": 2}, "lacks 'classes_'"),
        ({"format": 2, "classes_": np.array([{}])}, "pickled model is never loaded"),
    ):
        np.savez(path, **arrays)
        with pytest.raises(InputError, match=message):
            load_model(path)
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="limit for a model file"):
        load_model(saved)


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("0.0.left", lambda left: np.minimum(left, 0)),  # A walk that would never end.
        ("0.0.feature", lambda feature: feature + 100),
        ("0.0.value", lambda value: value[:, :2]),
        ("1.0.hidden_weights", lambda weights: weights * np.nan),
        ("classes_", lambda classes: classes[:3]),
        ("temperature_", lambda temperature: -temperature),
        ("header", lambda header: str(header).replace('"rules"', '"other"')),
    ],
)
def test_a_damaged_model_is_refused_on_loading(saved, tmp_path, name, spoil):
    with np.load(saved) as arrays:
        np.savez(tmp_path / "damaged.npz", **{**arrays, name: spoil(arrays[name])})
    with pytest.raises(InputError, match="damaged model file"):
        load_model(tmp_path / "damaged.npz")


@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_a_changed_byte_is_refused_or_harmless(saved, place, change):
    content, path = bytearray(saved.read_bytes()), saved.with_name("changed.npz")
    content[int(place * len(content))] ^= change
    path.write_bytes(content)
    try:
        loaded = load_model(path)
    except InputError:
        return
    sample = [[100, 50, 20, 10, 5]]
    np.testing.assert_array_equal(loaded.predict_proba(sample), load_model(saved).predict_proba(sample))


def test_dga_train(synthetic, tmp_path):
    data, out = tmp_path / "mine.csv", tmp_path / "my.npz"
    rows = synthetic[:80].assign(finding=np.where(synthetic["C2H2"][:80] > 5, "1", "2"))
    rows[[*GASES, "finding"]].to_csv(data, index=False)
    reading = ["--label", "finding", "--labels", "1=D2,2=T3"]
    result = CliRunner().invoke(main, ["train", str(data), "--out", str(out), *reading])
    assert result.exit_code == 0 and "Trained on 80 rows" in result.output, result.output
    assert load_model(out).predict([[200, 50, 10, 60, 300], [200, 300, 90, 500, 0]]).tolist() == ["D2", "T3"]

    before = data.read_bytes()
    assert "must end in .npz" in CliRunner().invoke(main, ["train", str(data), "--out", str(data), *reading]).output
    one_class = ["train", str(data), "--out", str(out), "--label", "finding", "--labels", "1=D2,2=D2"]
    assert "at least two classes" in CliRunner().invoke(main, one_class).output
    assert data.read_bytes() == before


def test_dga_train_says_what_it_does_with_the_labels(synthetic, tmp_path):
    rows = synthetic.groupby("fault_detail").head(12).query("fault_detail in ('N', 'T1', 'T2')")
    rows[list(GASES)].assign(fault=rows["fault_detail"].replace("N", "Sano")).to_csv(tmp_path / "a.csv", index=False)

    def train(*options):
        return CliRunner().invoke(main, ["train", str(tmp_path / "a.csv"), "--out", str(tmp_path / "a.npz"), *options])

    assert "--labels 'Sano=N'" in train().stderr and not (tmp_path / "a.npz").exists()
    assert "24 rows labelled T1 or T2 are merged" in train("--labels", "Sano=N").stderr
    assert "merged" not in train("--labels", "Sano=N", "--keep-t1-t2").stderr
    assert list(load_model(tmp_path / "a.npz").classes_) == ["N", "T1", "T2"]
