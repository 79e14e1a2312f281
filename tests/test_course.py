import re
import subprocess
import sys
from importlib import import_module
from types import SimpleNamespace

import nbformat
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from dga_core._utils.errors import InputError
from dga_core.cli import main
from dga_core.course import (
    assignment_file,
    assignment_key,
    beside_default,
    check,
    defaults,
    needs_torch,
    three_ratio_answers,
)
from dga_core.course.exercises import EXERCISES
from dga_core.course.handout import COURSE, class_copies, student_copy, write_copies
from dga_core.course.sliders import slider_panel
from dga_core.plots import duval_diagrams
from dga_core.runs.notebooks import solved_lessons
from dga_core.study.run import Run
from dga_core.study.study import Study
from tools.course_copies import repository_copies

# For each exercise: right answers, then wrong ones. For a function, its arguments come first.
VALUES = {
    "1.1": (["202", 202, [2, 0, 2], "2 0 2", ("2", "0", "2"), np.array([2, 0, 2])], ["212", 203, [2, 0], "D1"]),
    "1.3": (["D1", "d1", " D1 "], ["N", "D2", ["D1", "D2"], 1]),
    "1.4": (["T3", "t3", ["T3"]], ["N", "T2", "hot"]),
    "2.2": (["log", "Log", ["log"]], ["ratios", "shares", "log or ratios"]),
    "3.2": ([85, 85.0, "85 %", 80 + 20 / 4], [85.8, 85.01, 90, 0.85, [85, 85]]),
    "3.3": (
        [("split", "oversample", "tune", "test"), "Split, oversample, tune, test"],
        [["oversample", "split", "tune", "test"], ["split", "oversample", "test", "tune"], ["split"]],
    ),
    "3.4": (["rule", "RULE"], ["faults", "both", True]),
    "4.1": ([0.86, 0.32 + 0.54, np.float32(0.86)], [1.4, 0.865, 0.28, 86]),
    "4.2": ([859, 859.0, np.int64(859), "859"], [853, 858, 860, 804, 859.4]),
    "4.3": ([5, 5.0, np.array([5])], [3, 7, 5.04, 1]),
    "4.5": ([[1, 0.9], (1.0, 0.9), pd.Series([1, 0.9])], [[0.9, 1], [0.5, 0.45], 1.9, [0.6, 0.8]]),
    "5.3": ([0.02, 1 / 50, "2%", "2 %"], [0.5, 2, 1 / 49, 1 / 51, "20%", "two"]),
    "6.2": (["inconclusive", "Inconclusive."], ["better", "worse", "a tie"]),
    "6.3": ([4800, 4.8e3], [1200, 600, 4799]),
}
FUNCTIONS = {
    "1.2": (
        "x",
        ["[100 * x[i] / (x[1] + x[3] + x[4]) for i in (1, 3, 4)]", "tuple(x[[1, 3, 4]] / x[[1, 3, 4]].sum() * 100)"],
        ["100 * x[[1, 3, 4]] / x.sum()", "x[[1, 3, 4]] / 2", "[30, 60, 10]", "100 * x[2:] / x[2:].sum()"],
    ),
    "2.1": (
        "x",
        ["(x.T / x.sum(1)).T", "[row / sum(row) for row in x]", "pd.DataFrame(x).div(x.sum(1), axis=0)"],
        ["x / x.sum(axis=1)", "x / x.sum(axis=0)", "x / x.sum()", "x / x.max(1)[:, None]"],
    ),
    "2.3": (
        "c",
        ["[row[i] / sum(row) for i, row in enumerate(c)]", "np.diag(c / c.sum(1, keepdims=True))"],
        ["np.diag(c) / c.sum(0)", "np.trace(c) / c.sum()", "c.max(1) / c.sum(1)", "np.diag(c) / c.sum()"],
    ),
    "3.1": (
        "a, b",
        ["sum(g in a for g in b) / len(b)", "pd.Series(b).isin(a).mean()"],
        [
            "len(set(a) & set(b)) / len(set(b))",
            "len(set(a) & set(b)) / len(b)",
            "np.isin(a, b).mean()",
            "np.isin(b, a).sum() / len(a)",
        ],
    ),
    "4.4": (
        "e",
        ["0.5 * (np.log(1 - e) - np.log(e))", "np.log(np.sqrt(1 / e - 1))"],
        ["np.log((1 - e) / e)", "np.log10(1 / e - 1) / 2", "np.log(e / (1 - e)) / 2", "abs(np.log(1 / e - 1)) / 2"],
    ),
    "5.1": (
        "p, t",
        ["np.where(p >= t)", "{i for i, x in enumerate(p) if x >= t}", "[i for i in np.argsort(-p) if p[i] >= t]"],
        ["np.argsort(-p)[:2]", "[p.argmax()]", "np.flatnonzero(p > t)", "p[p >= t]", "p >= t"],
    ),
    "5.2": (
        "b, r, f",
        ["b * r / (b * r + f - b * f)", "1 - (1 - b) * f / (b * r + (1 - b) * f)"],
        ["r", "b * r / (b * r + f)", "r / (r + f)", "b / (b + (1 - b) * f)"],
    ),
    "6.1": (
        "c, s",
        ["int(np.linalg.norm(c - s, axis=1).argmin())", "min(range(len(c)), key=lambda i: sum((c[i] - s) ** 2))"],
        [
            "(c @ s).argmax()",
            "((c - s) ** 2).sum(1).argmax()",
            "abs(c - s).sum(1).argmin()",
            "abs(c - s).max(1).argmin()",
            "((c - s).sum(1) ** 2).argmin()",
            "((c - s) ** 2).sum(0).argmin()",
        ],
    ),
}


def function(exercise, body):
    return eval(f"lambda {FUNCTIONS[exercise][0]}: {body}")


@pytest.fixture
def said(capsys):
    def say(exercise, answer):
        check(exercise, answer)
        return capsys.readouterr().out

    return say


@pytest.mark.parametrize("exercise", EXERCISES)
def test_right_answers_pass_however_written_and_wrong_ones_fail(exercise, said):
    right, wrong = VALUES.get(exercise) or FUNCTIONS[exercise][1:]
    for verdict, answers in {"right.": right, "not yet.": wrong, "not answered yet.": [...]}.items():
        for answer in answers:
            given = function(exercise, "..." if answer is ... else answer) if exercise in FUNCTIONS else answer
            assert said(exercise, given).startswith(f"Exercise {exercise}: {verdict}"), answer


def test_a_miss_shows_the_input_the_result_and_the_wanted_form(said):
    in_per_cent = said("2.3", function("2.3", "100 * np.diag(c) / c.sum(1)"))
    assert "asks for a fraction" in in_per_cent and "counts = [[8.0, 2.0], [10.0, 30.0]]" in in_per_cent
    assert "returned [80.0, 75.0]" in in_per_cent
    raised = said("2.1", function("2.1", "x / x.sum(axis=1)"))
    assert "keepdims=True" in raised and "stopped with ValueError" in raised and len(raised.splitlines()) == 4
    assert "positions" in said("5.1", function("5.1", "p >= t"))
    assert "but rounded" in said("1.2", function("1.2", "(100 * x[[1, 3, 4]] / x[[1, 3, 4]].sum()).round(1)"))
    assert "`return`" in said("4.4", lambda error: None)
    assert "function itself" in said("4.4", 1.1)


def test_a_function_that_changes_its_input_does_not_change_the_exercise(said):
    def in_place(ppm):
        ppm /= ppm.sum(axis=1, keepdims=True)
        return ppm

    assert ": right." in said("2.1", in_place)
    assert ": not yet." in said("2.1", lambda ppm: ppm)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.sampled_from(list(EXERCISES)),
    st.recursive(st.none() | st.floats() | st.integers() | st.text(), lambda inner: st.lists(inner, max_size=3)),
)
def test_no_answer_gives_a_traceback(exercise, answer):
    check(exercise, answer)
    check(exercise, lambda *_: answer)


def test_the_copies_in_the_repository_are_current():
    for path, copy in repository_copies().items():
        assert nbformat.read(path, 4).cells == copy.cells, f"{path.name}: run make course ARGS=--no-run"


def test_students_get_no_answers_outputs_or_assertions():
    for solved in solved_lessons():
        text = nbformat.writes(student_copy(solved))
        assert not re.search(r"# solution|study\.holds|assert |For the teacher|output_type", text), solved.name


def test_a_wrong_formula_is_not_called_a_slip_that_fits_only_one_input(said):
    # On the first input these give 0.2, which is the right answer rounded, and 0.95, which is the recall.
    for formula in ["2 * f", "max(r, 0.9)"]:
        assert "Divide the true alarms" in " ".join(said("5.2", function("5.2", formula)).split())
    assert "but rounded" in said("5.2", function("5.2", "round(b * r / (b * r + f - b * f), 2)"))
    assert "We need the reverse" in said("5.2", function("5.2", "r"))


# One process runs every lesson, because starting Python and importing take longer than most lessons do. Each student's
# copy runs first. Then come the cells that it lacks: the solutions, the teacher's cells and the checks of the text.
RUN_LESSONS = """
import sys, nbformat
from dga_core.course.handout import student_copy
from dga_core.runs.notebooks import solved_lessons
for solved in solved_lessons():
    names, for_students = {}, {cell.id: cell.source for cell in student_copy(solved).cells}
    cells = [cell for cell in nbformat.read(solved, 4).cells if cell.cell_type == "code"]
    for cell in cells:
        exec(for_students.get(cell.id, ""), names)
    for cell in cells:
        if cell.source != for_students.get(cell.id):
            exec(compile(cell.source, solved.name, "exec"), names)
"""


def test_without_data_every_copy_runs_every_solution_is_right_and_the_text_holds(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    settings = {"DGA_OFFLINE": 1, "DGA_DATA_DIR": tmp_path, **Run(str(tmp_path), "custom").environment()}
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))
    printed = subprocess.check_output([sys.executable, "-X", "utf8", "-c", RUN_LESSONS], encoding="utf-8")
    for verdict in ("not answered yet", "right"):
        assert re.findall(rf"Exercise (\S+): {verdict}\.", printed) == list(EXERCISES)
    assert printed.count("SYNTHETIC DATA: ") == printed.count('The boxes "In the stored run" describe the real') == 5
    # The assignment's lead belongs to no row of its table.
    assert re.search(r"Your lead over the rule is [+-]\d", printed)


def test_a_student_can_see_which_text_describes_the_stored_run():
    for solved in solved_lessons():
        for cell in student_copy(solved).cells:
            assert cell.source.startswith("> **In the stored run.** ") == (
                "stored-run" in cell.metadata.get("tags", ())
            )


def test_a_few_samples_lie_above_the_zones_names_and_one_with_no_place_is_mentioned():
    triangle, pentagon = duval_diagrams([[500, 0, 0, 0, 0]], ["PD"]).figure.axes
    assert any("Not drawn: the sample,\nwith no CH₄, C₂H₄ or C₂H₂" in text.get_text() for text in triangle.texts)
    assert not any("Not drawn" in text.get_text() for text in pentagon.texts)
    (dot,) = pentagon.collections
    assert dot.zorder > max(text.zorder for text in pentagon.texts if text.get_text() in ("PD", "S", "D1"))


def test_without_torch_the_lesson_says_what_to_install(monkeypatch):
    import_module("dga_core.models.base")  # SciPy cannot be imported while torch is blocked in this way.
    monkeypatch.delitem(sys.modules, "dga_core.models.cnn", raising=False)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(Exception, match="pip install .*torch"):
        needs_torch()


def test_a_slider_starts_at_the_default_shows_plain_numbers_and_redraws():
    calls = []
    slider = slider_panel(lambda ppm=1850: calls.append(ppm), {"ppm": [0.5, 5000]}).children[0].children[0]
    slider.value = 5000
    assert [label for label, _ in slider.options] == ["0.5", "1,850", "5,000"] and calls == [1850, 5000]


@pytest.mark.parametrize("teacher", [[], ["--teacher"]])
def test_the_handout_stands_alone(tmp_path, teacher):
    assert CliRunner().invoke(main, ["course", str(tmp_path / "a class"), *teacher]).exit_code == 0
    written = list((tmp_path / "a class").rglob("*.ipynb"))
    assert any(path.parent.name == "solutions" for path in written) == bool(teacher)
    for path in written:
        text = "".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown")
        assert all((path.parent / link).exists() for link in re.findall(r"\]\((?!\w+:)([^)#]+)", text)), path.name
    assert (tmp_path / "a class/thesis_template.ipynb") in written
    assert "study.holds" not in (tmp_path / "a class/papers/03_adaptive_knn.ipynb").read_text("utf-8")
    assert "(papers/03_adaptive_knn.ipynb)" in (tmp_path / "a class/4c_adaptive_neighbours.ipynb").read_text("utf-8")


def test_the_lessons_links_lead_somewhere():
    for path in [*COURSE.glob("*.ipynb"), *solved_lessons()]:
        text = "".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown")
        assert all((path.parent / link).exists() for link in re.findall(r"\]\((?!\w+:)([^)#]+)", text)), path.name


def test_only_untouched_copies_are_replaced(tmp_path):
    copies = class_copies(tmp_path)
    answered, foreign, untouched = list(copies)[:3]
    write_copies(copies)
    answered.write_text(answered.read_text("utf-8").replace("code = ...", "code = 202"), "utf-8")
    foreign.write_text("my notes", "utf-8")
    before = answered.read_bytes()
    for notebook in copies.values():
        notebook.cells[0].source = "A new edition"
    assert write_copies(copies) == [answered, foreign]
    assert answered.read_bytes() == before and foreign.read_text("utf-8") == "my notes"
    assert nbformat.read(untouched, 4).cells[0].source == "A new edition"


@pytest.mark.parametrize("number", [0, 1, 17])
def test_the_assignments_key_points_at_its_defects(number):
    table, key = assignment_file(number), assignment_key(number)
    copies, exchanged, by_rule = (table.loc[first:last] for first, last in key.to_numpy())
    assert table.index[table.duplicated()].equals(copies.index)
    assert (three_ratio_answers(by_rule) == by_rule["fault"]).all()
    hot = exchanged.query("fault == 'T3'")
    assert hot["H2"].median() > hot["C2H4"].median()


@pytest.mark.parametrize("path", sorted(COURSE.parent.glob("0[1-5]_*.ipynb")), ids=lambda path: path.stem)
def test_each_question_to_explore_can_be_followed_and_has_an_answer(path):
    cells = nbformat.read(path, 4).cells
    (questions,) = (cell.source.split("## To explore")[1] for cell in cells if "## To explore" in cell.source)
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    for parameter in re.findall(r"[Ss]et `(\w+)`", questions):
        assert re.search(rf"(?m)^{parameter} = ", code)
    for result in set(re.findall(r'\(`"(\w+)"`\)', questions)) - {"claims"}:
        assert re.search(rf'study\.(table|figure)\(\s*"{result}"', code)
    answers = (COURSE / "README.md").read_text("utf-8").split(f"### {path.name[:2]} ")[1].split("\n#")[0]
    assert re.findall(r"(?m)^\d\. ", answers) == re.findall(r"(?m)^\d\. ", questions)


def test_the_default_result_stands_beside_the_students(tmp_path, monkeypatch):
    for run, accuracy in {"stored": 80.0, "own": 70.0}.items():
        monkeypatch.setenv("DGA_RUN", Run(str(tmp_path / run), "custom").environment()["DGA_RUN"])
        study = Study("03_paper", "synthetic")
        study.table("scores", "Scores", pd.DataFrame({"mean": [accuracy]}, pd.Index(["knn"], name="method")))
    monkeypatch.setattr(defaults, "FIGURES", tmp_path / "stored" / "figures")
    shown = []
    own = SimpleNamespace(folder=study.folder, show=lambda table, *_: shown.append(table))
    beside_default(own, "scores")
    assert shown[0].loc["knn"].to_dict() == {"default: mean": 80, "yours: mean": 70}
    with pytest.raises(InputError, match="It has: scores"):
        beside_default(own, "score")
