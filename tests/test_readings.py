import json
import shutil

import pandas as pd
import pytest
from sklearn.svm import SVC

from dga_core import get_method
from dga_core._utils.errors import InputError
from dga_core._utils.files import READINGS
from dga_core.evaluation import claims, readings, stores
from dga_core.evaluation.fingerprint import settings_key
from dga_core.evaluation.results import evaluate
from dga_core.evaluation.splits import draws
from dga_core.models import adaptive_knn
from dga_core.readings import all_readings
from tools.readings import store_readings

CHOICES = {"dataset": ["synthetic"], "input": ["log", "shares"], "k": [15, 5]}


def experiment(data, reading, width=0.5):
    method = get_method("adaptive-knn", features=reading["input"], k_max=reading["k"], width=width)
    variants = {"sum": ("knn", {"model__combine": "sum"})}
    return readings.Experiment(
        {"knn": method, "rule": get_method("rogers")}, draws(data, 80, 10, reading.get("seed", 0)), variants
    )


def declared(experiment=experiment, **more):
    def thesis(results):
        return claims.beats("", results.difference("knn", "rule"))

    return readings.Readings(
        "07_toy", CHOICES, experiment, thesis, lambda results: results.accuracy["sum"].mean(), **more
    )


@pytest.fixture(scope="module", autouse=True)
def two_seeds():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(readings, "SEEDS", (0, 3))
        yield


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("readings", numbered=False)
    store_readings(declared(), folder / "work", folder)
    return folder


def test_a_stored_reading_equals_a_direct_run_and_holds_no_measurement(store, synthetic):
    last = readings.readings_table(declared(), store).iloc[-1]
    methods = {"rule": get_method("rogers")}
    methods |= {way: get_method("adaptive-knn", features="shares", k_max=5, combine=way) for way in ("product", "sum")}
    results = evaluate(methods, draws(synthetic, 80, 10))
    direct = results.difference("product", "rule")
    assert [last["ours"], last["low"]] == pytest.approx([direct.mean, direct.low])
    assert last["score"] == pytest.approx(results.accuracy["sum"].mean())
    assert pd.read_parquet(store / "07_toy.parquet").select_dtypes("number").columns.empty


def test_changed_settings_and_changed_code_are_both_noticed(store, monkeypatch):
    assert readings.check_readings(declared(), store) == []
    with pytest.raises(InputError, match="make readings"):
        readings.readings_table(declared(lambda data, reading: experiment(data, reading, width=0.4)), store)
    monkeypatch.setattr(adaptive_knn, "local_density", lambda k, d_k: -k / (1 + d_k))
    assert "AdaptiveKNN now differs" in readings.check_readings(declared(), store)[0]


def test_an_interrupted_run_resumes(store, tmp_path, monkeypatch):
    answer, calls = readings.Answers.compute, []

    def interrupted_once(fit):
        calls.append(fit)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return answer(fit)

    monkeypatch.setattr(readings.Answers, "compute", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        store_readings(declared(), tmp_path / "work", tmp_path)
    store_readings(declared(), tmp_path / "work", tmp_path)
    assert len(calls) == 5 + 2 + 1  # Four settings and one shared rule, one more seed of both, the interrupted call.
    pd.testing.assert_frame_equal(*(pd.read_parquet(folder / "07_toy.parquet") for folder in (store, tmp_path)))


def test_a_seed_equals_a_direct_run_with_that_seed(store, synthetic):
    methods = {"knn": get_method("adaptive-knn", features="log"), "rule": get_method("rogers")}
    direct = evaluate(methods, draws(synthetic, 80, 10, seed=3)).difference("knn", "rule")
    assert readings.seeds_table(declared(), store).loc[3, "ours"] == pytest.approx(direct.mean)
    with pytest.raises(ValueError, match="must draw with"):
        store_readings(declared(lambda data, reading: experiment(data, reading | {"seed": 0})), store / "work", store)


def test_a_reading_that_is_set_aside_keeps_its_numbers_and_loses_its_verdict(store, tmp_path):
    shutil.copy(store / "07_toy.parquet", tmp_path)
    paper = declared(set_aside=lambda reading, results: "k is too small" if reading["k"] == 5 else None)
    table, before = readings.readings_table(paper, tmp_path), readings.readings_table(declared(), store)
    assert table["verdict"].isna().tolist() == (table["set aside"] == "k is too small").tolist() == [False, True] * 2
    assert table["ours"].tolist() == before["ours"].tolist()


def test_ready_made_rows_are_checked_and_an_edit_makes_them_void(store, tmp_path):
    shutil.copytree(store, tmp_path, dirs_exist_ok=True)
    saved = json.loads((store / "07_toy.json").read_text())
    saved["readings"][0]["ours"] = 99
    (tmp_path / "07_toy.json").write_text(json.dumps(saved))
    assert "not what the stored answers give" in readings.check_readings(declared(), tmp_path)[0]
    (tmp_path / "07_toy.json").write_text(json.dumps(saved | {"key": "of other code"}))
    assert readings.readings_table(declared(), tmp_path)["ours"][0] < 99


def test_stored_fits_are_kept_until_their_code_changes(store, tmp_path, monkeypatch):
    shutil.copytree(store, tmp_path, dirs_exist_ok=True)
    assert store_readings(declared(), tmp_path / "work", tmp_path) == 0
    monkeypatch.setattr(adaptive_knn, "local_density", lambda k, d_k: -k / (1 + d_k))
    assert store_readings(declared(), tmp_path / "work", tmp_path) == 4 + 1  # The rule's fits are kept.


def test_a_key_follows_the_chosen_settings_and_not_a_librarys_new_parameter():
    def __init__(self, C=1.0, brand_new="auto"):
        SVC.__init__(self, C=C)
        self.brand_new = brand_new

    __init__.__module__ = SVC.__module__
    newer = type("SVC", (SVC,), {"__init__": __init__})
    assert settings_key(newer(C=3)) == settings_key(SVC(C=3)) != settings_key(newer(C=3, brand_new="off"))
    assert len({settings_key(get_method("adaptive-knn", width=width)) for width in (0.5, 0.4, None)}) == 3


def test_advice_names_no_tool_that_a_wheel_lacks(tmp_path, monkeypatch):
    monkeypatch.setattr(stores, "CHECKOUT", None)
    with pytest.raises(InputError, match="reinstall") as error:
        readings.readings_table(declared(), tmp_path)
    assert "make" not in str(error.value)


@pytest.mark.parametrize("paper", all_readings().values(), ids=lambda paper: paper.notebook)
def test_each_paper_declares_enough_readings_and_uses_every_option(paper):
    table = pd.DataFrame(paper.declared())
    assert len(table) >= 24 and table["dataset"].nunique() >= 3 and "ufpa" not in set(table["dataset"])
    assert table.iloc[0].tolist() == [options[0] for options in paper.choices.values()]
    assert all(set(table[choice]) == set(options) for choice, options in paper.choices.items())


def test_the_stored_tables_are_ready_made_for_this_code():
    """Otherwise every run judges all the readings again, which takes a minute."""
    keys = {name: json.loads((READINGS / f"{name}.json").read_bytes())["key"] for name in all_readings()}
    assert keys == {name: readings.judging_key(one) for name, one in all_readings().items()}, "Run `make readings`."
