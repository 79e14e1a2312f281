import pandas as pd
import pytest

from dga_core import get_method
from dga_core._utils.errors import InputError
from dga_core.evaluation import claims, readings
from dga_core.evaluation.results import evaluate
from dga_core.evaluation.splits import draws
from dga_core.models import adaptive_knn
from dga_core.readings import all_readings

CHOICES = {"dataset": ["synthetic"], "input": ["log", "shares"], "k": [15, 5]}


def experiment(data, reading, width=0.5):
    method = get_method("adaptive-knn", features=reading["input"], k_max=reading["k"], width=width)
    variants = {"sum": ("knn", {"model__combine": "sum"})}
    return readings.Experiment({"knn": method, "rule": get_method("rogers")}, draws(data, 80, 10), variants)


def declared(experiment=experiment):
    def thesis(results):
        return claims.beats("", results.difference("knn", "rule"))

    return readings.Readings("07_toy", CHOICES, experiment, thesis, lambda results: results.accuracy["sum"].mean())


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("readings")
    readings.run_readings(declared(), folder / "work", folder)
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
    monkeypatch.setenv("DGA_JOBS", "1")
    assert readings.check_readings(declared(), store) == []
    with pytest.raises(InputError, match="make readings"):
        readings.readings_table(declared(lambda data, reading: experiment(data, reading, width=0.4)), store)
    monkeypatch.setattr(adaptive_knn, "local_density", lambda k, d_k: -k / (1 + d_k))
    assert "AdaptiveKNN differ" in readings.check_readings(declared(), store)[0]


def test_an_interrupted_run_resumes(store, tmp_path, monkeypatch):
    monkeypatch.setenv("DGA_JOBS", "1")
    answer, calls = readings._answer, []

    def interrupted_once(fit):
        calls.append(fit)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return answer(fit)

    monkeypatch.setattr(readings, "_answer", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        readings.run_readings(declared(), tmp_path / "work", tmp_path)
    readings.run_readings(declared(), tmp_path / "work", tmp_path)
    assert len(calls) == 5 + 1  # Four settings of the method, one shared rule, and the interrupted call.
    pd.testing.assert_frame_equal(*(pd.read_parquet(folder / "07_toy.parquet") for folder in (store, tmp_path)))


@pytest.mark.parametrize("paper", all_readings().values(), ids=lambda paper: paper.notebook)
def test_each_paper_declares_enough_readings_and_uses_every_option(paper):
    table = pd.DataFrame(paper.declared())
    assert len(table) >= 24 and table["dataset"].nunique() >= 3 and "ufpa" not in set(table["dataset"])
    assert table.iloc[0].tolist() == [options[0] for options in paper.choices.values()]
    assert all(set(table[choice]) == set(options) for choice, options in paper.choices.items())
