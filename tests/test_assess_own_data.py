"""`assess` with several methods, on a user's file, and in Chinese."""

import re
import shutil
import subprocess
import warnings
from pathlib import Path
from string import Formatter

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from dga_core import GASES, assess, compare, load_dataset, plots
from dga_core._utils.errors import InputError
from dga_core.benchmark import assessment, paragraph
from dga_core.benchmark.language import CATALOGUE
from dga_core.benchmark.trials import own_data_trials
from dga_core.cli import main
from dga_core.features import GasFeatures
from dga_core.plots import fonts

BAYES = make_pipeline(GasFeatures("log"), GaussianNB())
OWN = {"full": BAYES, "- logs": GaussianNB(), "guess": DummyClassifier()}
FULL = "method == 'full' and protocol == 'folds'"


@pytest.fixture(autouse=True)
def no_public_data(monkeypatch):
    monkeypatch.setattr(paragraph, "real_data_available", lambda: False)


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing is most of the cost on a small file."""
    for drawing in ("accuracy", "confusion", "curves"):
        monkeypatch.setattr(f"dga_core.benchmark.figures.{drawing}", lambda *_, **__: None)


@pytest.fixture(scope="module")
def file(synthetic, tmp_path_factory):
    """Faults only, with an id that repeats."""
    rows = synthetic[synthetic["fault"] != "N"].head(60)
    path = tmp_path_factory.mktemp("mine") / "mine.csv"
    rows[list(GASES)].assign(id=np.arange(60) // 2, fault=rows["fault_detail"]).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def found(file):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(paragraph, "real_data_available", lambda: False)
        return assess(OWN, out=file.parent / "results", methods=["rogers"], dataset=file, keep_t1_t2=True)


def test_several_methods_share_one_table_and_one_adjustment(found, file):
    table = found.tables["leaderboard_all"]
    pd.testing.assert_frame_equal(table, compare(OWN, file, ["rogers"], keep_t1_t2=True))
    assert set(table.index) == {*OWN, "rogers"}
    others = table.drop("full")
    np.testing.assert_allclose(others["difference"], table.loc["full", "accuracy"] - others["accuracy"])
    alone = compare({name: OWN[name] for name in ("full", "guess")}, file, [], keep_t1_t2=True)
    assert others["p_value"].idxmin() == "guess"
    assert table.loc["guess", "p_value"] / alone.loc["guess", "p_value"] == pytest.approx(3)


def test_a_small_file_gets_only_what_it_can_give_and_the_paragraph_says_so(found):
    assert set(found.tables) == {"leaderboard_all", "per_class_all", "confusion_all", "noise_all"}
    assert {"T1", "T2"} <= set(found.tables["confusion_all"].index)
    assert found.tables["confusion_all"].sum(axis=None) == 3 * 60 == len(found.predictions.query(FULL))
    text = found.methods_paragraph
    assert re.search("too small to separate full from [^.]*- logs", text) and "too small" in repr(found)
    assert not re.search("too small[^.]*guess", text)
    assert not any(words in text for words in ("frozen", "merged", "outside test", "Learning", "gate", "[2]"))


def test_no_deprecation_warning_buries_the_summary(file, tmp_path, no_figures):
    with warnings.catch_warnings(action="error", category=FutureWarning):
        found = assess(GaussianNB(), out=tmp_path, methods=[], dataset=file, keep_t1_t2=True)
    assert found.tables["per_class_all"]["recall"].nunique() > 1


def test_a_table_of_one_repeat_says_so(found):
    assert found.tables["noise_all"].loc[("full", 0), "accuracy"] != found.tables["leaderboard_all"].accuracy["full"]
    assert "first repeat" in (found.folder / "noise_all.tex").read_text("utf-8")


def test_its_figures_can_be_restyled(found, tmp_path):
    again = plots.redraw("leaderboard_all", found.folder)
    assert again.numbers.index.tolist() == found.figures["leaderboard_all"].numbers.index.tolist()
    options = ["--run", str(found.folder), "--font", "DejaVu Serif", "--out", str(tmp_path / "a.svg")]
    assert CliRunner().invoke(main, ["figure", "confusion_all", *options]).exit_code == 0
    svg = (tmp_path / "a.svg").read_text("utf-8")
    assert "DejaVu Serif" in svg and ">T1<" in svg and ">nan<" not in svg


def test_the_predictions_of_several_methods_read_back_but_not_for_other_data(found, file, tmp_path, no_figures):
    command = ["assess", str(found.folder / "predictions.csv"), "--dataset", str(file), "--out", str(tmp_path)]
    assert CliRunner().invoke(main, [*command, "--method", "rogers", "--keep-t1-t2"]).exit_code == 0
    assert (tmp_path / "leaderboard_all.csv").read_bytes() == (found.folder / "leaderboard_all.csv").read_bytes()
    assert "the same --dataset and --keep-t1-t2" in CliRunner().invoke(main, command).output


def test_merging_is_said_and_a_second_method_keeps_the_first_ones_predictions(file, tmp_path, no_figures):
    first = assess(BAYES, out=tmp_path, methods=[], dataset=file)
    assert "T12" in first.tables["confusion_all"] and "T1" in first.tables["confusion_faults"]
    assert "--keep-t1-t2" in repr(first) and "T1 and T2 are merged" in first.methods_paragraph
    assert "merged" in (tmp_path / "leaderboard_all.tex").read_text("utf-8")
    assert "merged" not in (tmp_path / "leaderboard_faults.tex").read_text("utf-8")
    before = (tmp_path / "predictions.csv").read_bytes()
    with pytest.warns(UserWarning, match="kept as predictions.earlier-1.csv"):
        assess(DummyClassifier(), out=tmp_path, methods=[], dataset=file)
    assert (
        (tmp_path / "predictions.earlier-1.csv").read_bytes() == before != (tmp_path / "predictions.csv").read_bytes()
    )


def test_labels_of_ones_own_need_no_rule_and_read_back(synthetic, tmp_path, no_figures):
    data = synthetic.head(30).assign(fault=["low", "Very high"] * 15)
    first = assess(BAYES, out=tmp_path, methods=["rogers"], dataset=data)
    assert list(first.tables["leaderboard_all"].index) == ["yours"] and "synthetic" in first.methods_paragraph
    again = assess(tmp_path / "predictions.csv", out=tmp_path, methods=[], dataset=data)
    pd.testing.assert_frame_equal(again.tables["leaderboard_all"], first.tables["leaderboard_all"])


def test_overlap_with_the_corpus_is_counted(corpus, tmp_path, no_figures, monkeypatch):
    monkeypatch.setattr(paragraph, "real_data_available", lambda: True)
    new = corpus.head(20).assign(**{gas: 1e5 + np.arange(20) * 1e4 * (gas == "H2") for gas in GASES})
    table = pd.concat([corpus.tail(12), new])[[*GASES, "fault"]]
    text = assess(BAYES, out=tmp_path, methods=[], dataset=table).methods_paragraph
    assert "on 32 samples" in text and "Of these samples, 12 equal or resemble" in text


def test_no_group_of_a_file_is_split(synthetic):
    data = synthetic.assign(group=np.arange(len(synthetic)) // 7)
    trials = own_data_trials(data)
    assert {trial.track for trial in trials} == {"all", "faults"}
    for trial in trials:
        assert not any(set(rows["group"]) & set(trial.train["group"]) for rows in trial.tests.values())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"estimator": {}}, "several methods"),
        ({"estimator": OWN, "name": "mine"}, "no `name`"),
        ({"estimator": {"svm": BAYES}}, "taken by one of our methods"),
        ({"language": "de"}, '"en" or "zh"'),
        ({"dataset": "corpus", "keep_t1_t2": True}, "frozen"),
        ({"dataset": load_dataset("synthetic").head(4)}, "needs 5 separate groups"),
    ],
)
def test_unusable_arguments_are_refused_before_anything_is_written(file, tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        assess(**{"estimator": BAYES, "dataset": file, "out": tmp_path} | arguments)
    assert not list(tmp_path.iterdir())


# Chinese


def test_both_languages_take_the_same_values_and_the_terms_are_the_glossarys():
    for name, text in CATALOGUE["texts"].items():
        en, zh = ({field for _, field, _, _ in Formatter().parse(text[code]) if field} for code in ("en", "zh"))
        assert en == zh, name
    glossary = (Path(__file__).parents[1] / "docs/glossary.md").read_text("utf-8")
    chinese = " ".join(line.split("|")[2] for line in glossary.splitlines() if line.startswith("|"))
    words = {word for term in CATALOGUE["terms"].values() for word in re.findall("[一-龥]{2,}", term)}
    assert not {word for word in words if word not in chinese} - {
        "及以上",
        "正常样本的误报率",
        "低能放电兼过热",
        "高能放电兼过热",
    }


def test_a_missing_font_stops_chinese_before_any_fit(file, tmp_path, monkeypatch):
    monkeypatch.setattr(fonts, "_installed_fonts", lambda: {"DejaVu Sans"})
    monkeypatch.setattr(assessment, "run_trials", None)
    fonts._supplying.cache_clear()
    with pytest.raises(InputError, match="fonts-noto-cjk"):
        assess(BAYES, out=tmp_path, dataset=file, language="zh")


def test_the_chinese_results_compile_under_xelatex_and_hold_no_english(found, file, tmp_path):
    if not all(map(shutil.which, ("xelatex", "pdftotext"))) or subprocess.run(["kpsewhich", "ctex.sty"]).returncode:
        pytest.skip("needs xelatex with ctex, and pdftotext")
    mine = found.predictions.query("method == 'full'")
    assess(mine, "本文方法", tmp_path, ["three-ratio"], dataset=file, keep_t1_t2=True, language="zh")
    command = ["xelatex", "-interaction=nonstopmode", "-halt-on-error", "results.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0 and "Overfull" not in run.stdout, run.stdout[-1000:]
    pages = subprocess.run(["pdftotext", "results.pdf", "-"], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert "Mismatch" not in pages.stderr  # Of a font's declared type and its file.
    assert all(words in pages.stdout for words in ("本文方法", "三比值法", "局部放电", "准确率", "语言模型"))
    assert set(re.findall("[A-Za-z]{3,}", pages.stdout)) <= {"dga", "core", "scikit", "learn", "Holm"}
