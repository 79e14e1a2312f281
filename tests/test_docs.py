"""The manual's snippets, commands, names and links.

Every Python block and every `dga` command in a block is run, apart from the bare `dga reproduce` and those in
`ONLY_PARSED`. `make` targets and the modules in `tools` are only looked up, since they take minutes.
tests/test_adding_a_paper.py runs the blocks of adding-a-paper.md. Blocks in other languages are not run.
"""

import ast
import re
import shlex
import shutil
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from urllib.parse import unquote

import nbformat
import pytest
from click.testing import CliRunner

import dga_core
from dga_core._utils.files import CHECKOUT
from dga_core.cli import main
from dga_core.features import GasFeatures
from dga_core.methods import LEARNERS
from dga_core.runs.request import checked_request

# By the first word or words of the command, the reason why it is not run here.
ONLY_PARSED = {
    "reproduce 03 -p k_max 9 -p k_max 15": "It makes four full runs; test_runs.py runs a small series.",
    "reproduce 02/fig04": "It trains a sweep of networks; test_sections.py runs single figures.",
    "assess": "It needs another program's predictions; test_assess.py makes some, and runs it.",
    "verify": "It takes minutes, and CI runs it.",
    "lab": "It starts a server.",
}
NEEDS_REAL_DATA = re.compile(r'"corpus"|compare\(|assess\(|"ufpa"|assignment_key|^dga (fetch|folds)|mei387')


@cache
def markdown(path):
    if path.suffix == ".md":
        return path.read_text("utf-8")
    return "\n\n".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown")


def found(*patterns):
    paths = (path for pattern in patterns for path in sorted(CHECKOUT.glob(pattern)))
    return [path for path in paths if ".ipynb_checkpoints" not in path.parts]


PAGES = found("*.md", "docs/*.md", "data/*.md", "figures/*.md", "notebooks/**/*.md", "dga_core/*/shipped/*.md")
NOTEBOOKS = found("notebooks/**/*.ipynb")
BLOCK = re.compile(r"(?s)```(\w*)\n(.*?)```")


def prose(path):
    return BLOCK.sub("", markdown(path))


def blocks(*languages):
    """Each block in one of these languages, after the name of its page."""
    pages = [page for page in PAGES if page.name != "adding-a-paper.md"]
    return [(page.stem, code) for page in pages for kind, code in BLOCK.findall(markdown(page)) if kind in languages]


def dga_commands():
    """The `dga` lines of each block. They run in order, because one may write what the next one reads."""
    scripts = [(page, re.findall(r"(?m)^(?:DGA_\w+=\S+ )?(dga .*)", code)) for page, code in blocks("sh", "text")]
    return [pytest.param(lines, id=f"{page}-{lines[0].split()[1]}") for page, lines in scripts if lines]


@pytest.fixture
def scratch(tmp_path, monkeypatch, synthetic):
    """A working folder with the files that the manual names. Synthetic rows stand in for the reader's own."""
    (tmp_path / "data").mkdir()
    for example in found("data/example_*"):
        shutil.copy(example, tmp_path / "data")
    shutil.copy(CHECKOUT / "data" / "example_lab.csv", tmp_path / "samples.csv")
    mine = synthetic[[*dga_core.GASES, "fault"]].head(120)
    mine.to_csv(tmp_path / "mine.csv", index=False)
    mine.to_excel(tmp_path / "my-samples.xlsx", index=False)
    mine.replace({"N": "NO"}).rename(columns={"fault": "Rótulo"}).to_excel(tmp_path / "mine.xlsx", index=False)
    (tmp_path / "predictions.csv").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("dga_core.study.run.runs_folder", lambda: tmp_path)


@pytest.mark.parametrize("code", [pytest.param(code, id=page) for page, code in blocks("python")])
def test_snippets_run(code, scratch, request):
    if NEEDS_REAL_DATA.search(code):
        request.getfixturevalue("corpus")
    exec(code, {})


@pytest.mark.parametrize("lines", dga_commands())
def test_commands_run(lines, scratch, request):
    for line in lines:
        if NEEDS_REAL_DATA.search(line):
            request.getfixturevalue("corpus")
        _, name, *arguments = shlex.split(line, comments=True)
        if line.removeprefix("dga ").startswith(tuple(ONLY_PARSED)):
            given = main.commands[name].make_context(name, arguments).params
            if name == "reproduce":
                parameters = {key: ast.literal_eval(text) for key, text in given["parameters"]}
                checked_request(given["notebooks"], False, parameters, {}, print)
            continue
        if name == "reproduce" and "--quick" not in arguments:
            assert not arguments, "A full run takes minutes: add --quick, or list it in ONLY_PARSED."
            continue  # `dga verify` makes this run.
        out = ["--out", "run"] if name == "reproduce" and "--out" not in arguments else []
        result = CliRunner().invoke(main, [name, *arguments, *out], catch_exceptions=False)
        assert result.exit_code == 0 and result.output, f"{line}\n{result.output}"


@pytest.mark.parametrize("page", PAGES + NOTEBOOKS, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_what_a_page_mentions_exists(page):
    """Commands with their options, make targets and tools, whether in a block or in a sentence."""
    code = [line for _, block in BLOCK.findall(markdown(page)) for line in block.splitlines()]
    code = "\n".join(code + re.findall("`([^`]+)`", prose(page)))
    for name, rest in re.findall(r"(?m)^(?:DGA_\w+=\S+ )?dga (\w+)(.*)", code):
        options = {option for parameter in main.commands[name].params for option in parameter.opts}
        assert set(re.findall(r" (--?[a-z][\w-]*)", rest)) <= options | {"--help"}, f"dga {name}{rest}"
    targets = re.findall(r"(?m)^(\w+):", (CHECKOUT / "Makefile").read_text("utf-8"))
    assert set(re.findall(r"(?m)^(?:DGA_\w+=\S+ )?make (?:\w+=\S+ )?([a-z]+)", code)) <= set(targets)
    assert [module for module in re.findall(r"python -m (tools[\w.]*)", code) if not find_spec(module)] == []


def anchors(text):
    """The anchors that GitHub gives the headings: lower case, no punctuation, and a number on a repeated one."""
    headings = (re.sub(r"\[(.*?)\]\(.*?\)", r"\1", heading) for heading in re.findall(r"(?m)^#+ (.*)", text))
    plain = [re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-") for heading in headings]
    return [f"{name}-{n}" if (n := plain[:i].count(name)) else name for i, name in enumerate(plain)]


def test_anchors_are_githubs():
    text = "# 01 · One-versus-rest\n\n## Duval's `zones`\ntext # no heading\n## Files\n### [Files](files.md)"
    assert anchors(text) == ["01--one-versus-rest", "duvals-zones", "files", "files-1"]


@pytest.mark.parametrize("page", PAGES + NOTEBOOKS, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        name, _, anchor = unquote(link).partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(prose(target))):
            broken.append(link)
    assert broken == []


def table_rows(page, heading):
    """The cells of each row in the tables under a heading, without the tables' own headers."""
    section = re.split(r"(?m)^#+ ", prose(CHECKOUT / "docs" / page).split(f"# {heading}\n")[1])[0]
    rows = re.findall(r"(?m)^\| (.*) \|$(?!\n\|-)", section)
    return [row.split(" | ") for row in rows]


def quoted(cell):
    return re.findall(r"`([\w.-]+)", cell)


def test_the_api_page_lists_every_main_name():
    listed = [name for _, names in table_rows("api.md", "The main functions") for name in quoted(names)]
    assert sorted(listed) == sorted(dga_core.__all__)


@pytest.mark.parametrize("heading", ["Estimators", "Other parts", "For a notebook"])
def test_the_names_on_the_api_page_exist_and_are_documented(heading):
    rows = table_rows("api.md", heading)
    assert rows
    for module, names, *members in rows:
        for name in quoted(names):
            documented = getattr(import_module(*quoted(module)), name)
            assert documented.__doc__, name
            for member in quoted(" ".join(members)):
                assert member in documented.__doc__ if member.endswith("_") else getattr(documented, member).__doc__


def test_the_methods_page_gives_each_learners_input_and_each_inputs_columns(synthetic):
    listed = {quoted(row[0])[0]: quoted(row[2])[0] for row in table_rows("methods.md", "Learners")}
    assert listed == {name: learner.features for name, learner in LEARNERS.items()}
    widths = {quoted(kind)[0]: int(columns) for kind, columns, _ in table_rows("methods.md", "Inputs")}
    assert set(widths) >= set(listed.values())
    assert widths == {kind: GasFeatures(kind).fit_transform(synthetic).shape[1] for kind in widths}
