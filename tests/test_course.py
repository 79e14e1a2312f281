import re

import nbformat
import pytest

from dga_core.runs.notebooks import execute
from tools.course_copies import COURSE, solved_lessons, student_copy, with_answer

lessons = pytest.mark.parametrize("path", solved_lessons(), ids=lambda path: path.stem)


@lessons
def test_the_students_copy_is_current_and_holds_no_solution(path):
    assert nbformat.read(COURSE / path.name, 4) == student_copy(path)
    assert "# solution" not in (text := (COURSE / path.name).read_text("utf-8")) and ": right." not in text


@lessons
def test_offline_the_checks_tell_blank_wrong_and_right_apart(path, tmp_path):
    notebook = nbformat.read(path, 4)
    exercises = [cell for cell in notebook.cells if "wrong" in cell.metadata]
    for cell in exercises:
        cell.source = "\n".join(
            [with_answer(cell.source, "..."), with_answer(cell.source, cell.metadata.wrong), cell.source]
        )
    nbformat.write(notebook, tmp_path / path.name)
    execute(
        tmp_path / path.name, tmp_path / "ran.ipynb", {}, {"DGA_DATA_DIR": str(tmp_path), "DGA_RUN_DIR": str(tmp_path)}
    )
    outputs = [output for cell in nbformat.read(tmp_path / "ran.ipynb", 4).cells for output in cell.get("outputs", ())]
    printed = "".join(output.get("text", "") for output in outputs)
    assert 3 <= len(exercises) <= 5
    assert re.findall(r"Exercise \S+: ([a-z ]+)\. \w", printed) == ["not answered yet", "not yet", "right"] * len(
        exercises
    )
    assert ("SYNTHETIC DATA" in printed) == ("lesson(" in "".join(cell.source for cell in notebook.cells))
