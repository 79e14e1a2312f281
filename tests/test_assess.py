import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_hex
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import classification_report, roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from dga_core import GASES, assess
from dga_core._utils.errors import InputError
from dga_core.benchmark import assessment, exchange, latex
from dga_core.benchmark.language import Language
from dga_core.benchmark.running import run_trials
from dga_core.benchmark.scoreboard import Scoreboard
from dga_core.benchmark.store import stored_predictions
from dga_core.benchmark.trials import all_trials
from dga_core.cli import main
from dga_core.features import GasFeatures
from dga_core.methods import get_method
from dga_core.plots.style import HIGHLIGHT

NAME = r"[ν-KNN_2] & 5% $x$ \ #{~^}"


@pytest.fixture(scope="module")
def trials(corpus):
    """Built once, here and for the code under test."""
    found = all_trials(corpus)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(exchange, "labelled_table", lambda *_: corpus)
        patch.setattr(exchange, "all_trials", lambda corpus: found)
        yield found


@pytest.fixture(scope="module")
def found(trials, tmp_path_factory):
    out = tmp_path_factory.mktemp("results")
    (out / "notes.tex").write_text("mine")
    return assess(get_method("adaptive-knn"), NAME, out, ["adaptive-knn", "three-ratio"])


def test_a_stored_method_ties_with_itself_in_every_protocol(found):
    compared = [key for key, table in found.tables.items() if table.index.names[0] == "method"]
    assert len(compared) == 13
    for key in compared:
        table = found.tables[key].filter(regex="^(?!difference|p_value)")
        np.testing.assert_allclose(table.loc[NAME], table.loc["adaptive-knn"], atol=0.5, err_msg=key)
    said = found.predictions.query("track == 'all' and trial.str.endswith('fold-00')").groupby("protocol")["predicted"]
    for handicap in ("error-20", "size-10"):
        assert (said.get_group(handicap).to_numpy() != said.get_group("folds").to_numpy()).mean() > 0.03


def test_tables_agree_with_the_returned_predictions(found):
    rows = found.predictions.query("track == 'faults' and protocol == 'folds'")
    report = pd.DataFrame(classification_report(rows["recorded"], rows["predicted"], output_dict=True)).T
    ours = found.tables["per_class_faults"].loc[NAME]
    np.testing.assert_allclose(ours, report.loc[ours.index].iloc[:, [3, 0, 1, 2]] * [1 / 3, 100, 100, 100])
    arcs_called_sparks = ((rows["recorded"] == "D2") & (rows["predicted"] == "D1")).sum()
    assert found.tables["confusion_faults"].loc["D2", "D1"] == arcs_called_sparks

    rows = found.predictions.query("track == 'all' and protocol == 'unseen'")
    by_source = 100 * (rows["recorded"] == rows["predicted"]).groupby(rows["trial"]).mean()
    assert found.tables["unseen_sources_all"].loc[NAME, "accuracy"] == pytest.approx(by_source.mean())
    assert found.tables["unseen_sources_all"].loc[NAME, "tc10"] == pytest.approx(by_source["all-unseen-tc10"])

    normals = found.predictions.query("track == 'ufpa-detection' and recorded == 'N'")
    false_alarms = found.tables["ufpa_detection"].loc[NAME, "false_alarms"]
    assert false_alarms == pytest.approx(100 * (normals["predicted"] != "N").mean())


def test_the_files(found):
    assert (found.folder / "notes.tex").read_text() == "mine"
    assert not (found.folder / assessment._UNFINISHED).exists()
    board = pd.read_csv(found.folder / "leaderboard_all.csv", index_col="method")
    assert board["accuracy"].to_dict() == pytest.approx(found.tables["leaderboard_all"]["accuracy"].to_dict())
    assert "faults track" in board.loc["three-ratio", "note"]
    paragraph = (found.folder / "methods.txt").read_text("utf-8")
    assert all(words in paragraph for words in ("version 2 of its corpus: 1,865", "iet-gtd.2018.5564", "Holm", "Pará"))
    for key, plot in found.figures.items():
        pdf = (found.folder / f"{key}.pdf").read_bytes()
        assert b"/FontFile2" in pdf and b"/Type3" not in pdf and re.search(rb"/MediaBox \[ 0 0 252 ", pdf)
        colours = {to_hex(line.get_color()).upper() for line in plot.figure.axes[0].lines}
        assert (HIGHLIGHT in colours) != key.startswith("confusion")


def pdflatex(folder):
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "results.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-1000:]
    return run.stdout


def test_the_latex_compiles_and_fits_the_page(found):
    assert "Overfull" not in pdflatex(found.folder)


def test_any_latin_or_greek_letter_compiles_and_the_usual_ones_print_as_themselves(tmp_path):
    letters = " ".join(map(chr, [*range(0xA1, 0x180), *range(0x391, 0x3CA)]))
    document = latex.document([[latex.escape(letters)]], letters, Language())
    (tmp_path / "results.tex").write_text(document, "utf-8")
    pdflatex(tmp_path)
    assert not any(f"U+{ord(letter):04X}" in document for letter in "łšğΩΔ")


def test_a_method_with_decision_values_gets_a_detection_curve_also_from_its_file(trials):
    trial, ridge = trials[-1], make_pipeline(GasFeatures("log"), RidgeClassifier())
    table = run_trials(ridge, [trial], "")
    rows = trial.tests["ufpa"]
    values = pd.DataFrame(ridge.fit(trial.train, trial.train["fault"]).decision_function(rows), columns=ridge.classes_)
    area = 100 * roc_auc_score(rows["fault"] != "N", values.drop(columns="N").max(axis=1) - values["N"])
    for predictions in (table, exchange.read_predictions(table, [trial], "ridge")["ridge"]):
        board = Scoreboard([trial], {"ridge": predictions}, "ridge")
        assert board.ufpa_detection().loc["ridge", "roc_area"] == pytest.approx(area)
        assert board.ufpa_curves()["ridge"].mean() == pytest.approx(area, abs=1)
    with pytest.raises(InputError, match="fault_score must be a number"):
        exchange.read_predictions(table.assign(fault_score=table["fault_score"][1:]), [trial], "ridge")


@given(st.text(st.sampled_from("\\{}$&#^_%~[*a \n"), max_size=12))
def test_escaped_text_holds_no_live_special_character(text):
    rest = re.sub(r"\\text[a-z]+\{\}|\\[&%$#_{}]|\{[\[*]\}", "", latex.escape(text))
    assert set(rest) <= set("a ")


def test_a_file_of_the_users_is_never_replaced_and_nothing_is_fitted_first(trials, tmp_path):
    (tmp_path / "methods.tex").write_text("my own paragraph")
    with pytest.raises(InputError, match="methods.tex"):
        assess(GaussianNB(var_smoothing="would fail"), out=tmp_path)
    assert (tmp_path / "methods.tex").read_text() == "my own paragraph"


def test_exported_folds_and_a_file_of_predictions_give_the_same_scores(found, tmp_path):
    assert CliRunner().invoke(main, ["folds", str(tmp_path)]).exit_code == 0
    train, test = (pd.read_csv(tmp_path / name) for name in ("train.csv", "test.csv"))
    assert "fault" not in test and len(test) == len(found.predictions)
    parts = []
    for trial, rows in test[test["trial"].str.startswith("faults-fold")].groupby("trial"):
        fit = train[train["trial"] == trial]
        model = get_method("adaptive-knn").fit(fit[list(GASES)], fit["fault"])
        parts.append(rows.assign(predicted=model.predict(rows[list(GASES)])))
    # Shuffled, with padded labels, and saved by a spreadsheet under the name that our own file would have.
    mine = pd.concat(parts).sample(frac=1, random_state=0).rename(columns={"predicted": "Predicted"})
    mine["Predicted"] = mine["Predicted"].str.lower().str.ljust(3)
    mine.to_csv(tmp_path / "predictions.csv", sep=";", decimal=",", encoding="utf-8-sig", index=False)
    before = (tmp_path / "predictions.csv").read_bytes()

    with pytest.warns(UserWarning, match="lack of predictions: leaderboard_all"):
        again = assess(tmp_path / "predictions.csv", NAME, tmp_path, ["adaptive-knn", "three-ratio"])
    assert (tmp_path / "predictions.csv").read_bytes() == before
    for key in ("confusion_faults", "noise_faults"):
        pd.testing.assert_frame_equal(again.tables[key], found.tables[key])
    assert "outside test" not in again.methods_paragraph and "“all”" not in again.methods_paragraph


def test_our_own_file_of_predictions_reads_back(found, trials):
    read = exchange.read_predictions(found.folder / "predictions.csv", trials, "yours")[NAME]
    pd.testing.assert_frame_equal(read, found.predictions[read.columns], check_dtype=False)
    assert "p_T12" in read and "p_T1" in read


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows[1:], "no prediction for 1 rows"),
        (lambda rows: rows.replace({"predicted": {"PD": "<undefined>"}}), "no prediction for"),
        (lambda rows: pd.concat([rows, rows[:2]]), "more than one prediction for 2 rows"),
        (lambda rows: rows.assign(protocol="folds"), "does not test"),
        (lambda rows: rows.drop(columns="id"), "column named each of id"),
        (lambda rows: rows.assign(predicted=3), "answered '3', but the classes are PD"),
        (lambda rows: rows.assign(p_PD=rows["p_PD"] * 100), "add up to 1"),
        (lambda rows: rows.rename(columns={"p_PD": "p_D1", "p_D1": "p_D2", "p_D2": "p_PD"}), "not the likeliest"),
        (lambda rows: rows[:0], "no prediction in it"),
    ],
)
def test_unusable_predictions_are_refused_with_their_cause(found, trials, spoil, message):
    rows = found.predictions.query("track == 'ufpa-typing'")
    with pytest.raises(InputError, match=message):
        exchange.read_predictions(spoil(rows), trials[-2:], "mine")


def test_t12_is_refused_where_t1_and_t2_are_told_apart(found, trials):
    rows = found.predictions.query("track == 'faults' and protocol == 'folds'").loc[:, :"predicted"]
    merged = rows.replace({"predicted": {"T1": "T12", "T2": "T12"}})
    with pytest.raises(InputError, match="tells T1 from T2"):
        exchange.read_predictions(merged.drop(columns="recorded"), trials, "mine")
    with pytest.warns(UserWarning, match="counted as wrong"):  # A file that version 0.2.0 wrote still opens.
        assert len(exchange.read_predictions(merged, trials, "mine")["mine"]) == len(rows)
    with pytest.raises(InputError, match="tells T1 from T2"):
        run_trials(Merging(), [trial for trial in trials if trial.name == "faults-fold-00"], "")


class Merging(GaussianNB):
    def predict(self, X):
        return np.full(len(X), "T12")


def test_a_file_that_version_0_2_0_wrote_gives_the_scores_that_it_gave(trials, tmp_path):
    # The stored copy has its column `recorded` blanked, since the labels are not ours to pass on.
    table = pd.read_csv(Path(__file__).with_name("stored") / "predictions_0.2.0.csv.gz")
    table["recorded"] = table["id"].map(trials[-2].tests["ufpa"].set_index("id")["fault"])
    table.to_csv(tmp_path / "old.csv", index=False)
    with pytest.warns(UserWarning, match="lack of predictions"):
        scores = assess(tmp_path / "old.csv", out=tmp_path, methods=[]).tables["ufpa_typing"].loc["yours"]
    assert scores[:"log_loss"].tolist() == pytest.approx([68.438003, 59.638664, 77.237343, 0.641619, 1.086187])


def test_lucky_splits_spread_as_a_binomial_does(trials):
    board = Scoreboard(trials, {"knn": stored_predictions("knn", trials)}, "knn")
    lucky = board.lucky_splits("all", [120]).loc[120]
    p = board.leaderboard("all").loc["knn", "accuracy"] / 100
    assert lucky["mean"] == pytest.approx(100 * p, abs=0.3)
    # Whole groups make the spread a little wider than independent rows would.
    assert 1 < (lucky["high"] - lucky["low"]) / (2 * 196 * np.sqrt(p * (1 - p) / 120)) < 1.25
