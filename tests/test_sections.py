"""One figure alone, and prose that fits the run."""

import ast
import json
import subprocess
import sys

import nbformat
import pytest
from small_notebooks import contents, use_checkout, write_notebook

from dga_core._utils.errors import InputError
from dga_core._utils.files import NOTEBOOKS
from dga_core.methods import LEARNERS
from dga_core.runs import sections
from dga_core.runs.notebooks import defaults, quick_settings
from dga_core.runs.reproduce import reproduce

CELLS = [
    "sizes = [30, 60]\nk_max = 15",
    """from dga_core.notebook import Study, claims, draws, get_method
study = Study("01_small", "synthetic")
splits = draws(study.data, 60, 10)""",
    "## First",
    """found = study.evaluate({k: get_method("adaptive-knn", k_max=k) for k in (3, k_max)}, splits)
study.table("tab01_first", "First", found.summary())
study.claims([claims.beats("More neighbours help", found.difference(k_max, 3))])""",
    "> **In the stored run.** They help a lot.",
    "## Second",
    """sized = study.evaluate_several([({"knn": get_method("adaptive-knn")}, draws(study.data, n, 10)) for n in sizes])
study.table("tab02_second", "Second", sized[-1].summary())
study.claims([claims.score("Accuracy, %", 90, sized[-1].right("knn"), 20)])""",
]
EVERY = sorted(NOTEBOOKS.glob("[0-9]*.ipynb"))


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    use_checkout(tmp_path, monkeypatch)
    write_notebook(tmp_path / "notebooks" / "01_small.ipynb", CELLS)
    return tmp_path


def test_one_result_has_the_full_runs_numbers_and_none_of_its_prose(checkout):
    said, full = [], reproduce(say=lambda message: None)
    one = reproduce(["01/tab02"], overrides={"sizes": 60}, say=said.append)
    whole, alone = (contents(run / "figures" / "01_small") for run in (full, one))
    assert set(alone) == {"index.json", "claims.json", "tab02_second.csv"}
    assert alone["tab02_second.csv"] == whole["tab02_second.csv"]
    assert json.loads(alone["claims.json"]) == json.loads(whole["claims.json"])[1:]
    assert "Accuracy, %" in said[-2] and f"Wrote {one / 'figures/01_small/tab02_second.csv'}" in said[-2]
    assert "help a lot" in (full / "01_small.html").read_text("utf-8")
    with pytest.raises(InputError, match="other results of 01_small, such as tab01_first"):
        reproduce(["01/tab02"], out=full)


def test_only_the_stored_run_keeps_the_text_that_describes_it(checkout):
    path = checkout / "notebooks" / "01_small.ipynb"
    assert [cell.source for cell in sections.cut(path, (), is_stored_run=False).cells] == CELLS[:4] + CELLS[5:]


@pytest.mark.parametrize(
    ("word", "overrides", "message"),
    [
        ("01/tab", {}, "one result of 01_small: tab01_first, tab02_second"),
        ("01/tab01", {"sizes": [9]}, "sizes has no effect on tab01_first"),
        ("01/tab02", {"sizes": ["many"]}, "takes a value like"),
    ],
)
def test_mistakes_are_named(checkout, word, overrides, message):
    with pytest.raises(InputError, match=message):
        reproduce([word], overrides=overrides)


@pytest.mark.parametrize("path", EVERY, ids=lambda path: path.stem)
def test_every_stored_result_has_a_section_that_needs_only_the_set_up(path, tmp_path):
    cells = sections.cut(path, (), is_stored_run=False).cells
    stored = json.loads((NOTEBOOKS.with_name("figures") / path.stem / "index.json").read_bytes())
    set_up, parts = sections.set_up_and_sections(cells)
    assert set(stored) == {name for part in parts for name in sections.results_of(part)}
    assert not sections.results_of(set_up) and set(quick_settings(path)) <= set(defaults(path))
    for number, part in enumerate(parts):
        (tmp_path / f"section_{number}.py").write_text(sections.code_of(set_up + part), "utf-8")
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select=F821", "--no-cache", tmp_path]
    undefined = subprocess.run(command, capture_output=True, text=True)
    assert undefined.returncode == 0, undefined.stdout


@pytest.mark.parametrize("path", EVERY, ids=lambda path: path.stem)
def test_text_on_the_stored_run_is_both_tagged_and_marked(path):
    for cell in nbformat.read(path, 4).cells:
        tagged = sections.STORED_RUN in cell.metadata.get("tags", ())
        if cell.cell_type == "markdown":
            assert tagged == cell.source.startswith("> **In the stored run"), cell.source
        else:
            assert tagged or "study.holds(" not in cell.source


def test_the_papers_notebooks_import_only_the_core():
    papers = [path for path in EVERY if path.stem in {learner.paper for learner in LEARNERS.values()}]
    code = "\n".join(sections.code_of(nbformat.read(path, 4).cells) for path in papers)
    imports = [ast.unparse(node) for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Import | ast.ImportFrom)]
    script = "\n".join([*(line for line in imports if "dga_core" in line), "import sys; print(*sys.modules)"])
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    others = ("auditing", "benchmark", "cli", "course", "diagnosis", "models.ensemble", "reader", "runs")
    assert len(papers) >= 5 and not {f"dga_core.{name}" for name in others} & set(loaded)
