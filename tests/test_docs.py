"""The manual's snippets and commands, its links, and the figures that it quotes."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from dga_core import diagnose, read_samples
from dga_core._utils.files import CHECKOUT
from dga_core.data.sources import cache_folder
from dga_core.diagnosis.report import urgency
from dga_core.runs import study

PATTERNS = (
    "*.md",
    "docs/*.md",
    "data/*.md",
    "figures/*.md",
    "notebooks/course/*.md",
    "dga_core/diagnosis/shipped/*.md",
)
PAGES = {path: path.read_text("utf-8") for pattern in PATTERNS for path in sorted(CHECKOUT.glob(pattern))}


def blocks(language):
    return [block for text in PAGES.values() for block in re.findall(rf"(?s)```{language}\n(.*?)```", text)]


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    shutil.copy(CHECKOUT / "data" / "example_lab.csv", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(study, "runs_folder", lambda: tmp_path)


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: code.splitlines()[-1][:30])
def test_snippets_run(code, scratch, request):
    if "corpus" in code or "compare(" in code:
        request.getfixturevalue("corpus")
    exec(code, {})


@pytest.mark.parametrize("line", [line for block in blocks("sh") for line in block.splitlines()])
def test_commands_run(line, scratch, request):
    program, *arguments = [word for word in shlex.split(line) if not re.fullmatch(r"DGA_\w+=.*", word)]
    if program == "make":  # These run the tests themselves, or take minutes; CI calls the targets.
        assert subprocess.run(["make", "--dry-run", "-C", CHECKOUT, *arguments], capture_output=True).returncode == 0
        return
    assert program == "dga"
    if arguments == ["fetch"]:
        request.getfixturevalue("corpus")
    out = ["--out", "run"] if arguments[0] == "reproduce" and "--out" not in arguments else []
    assert subprocess.check_output([sys.executable, "-m", "dga_core", *arguments, *out])


def test_links_lead_somewhere():
    for path, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]+)#?([^)]*)\)", text):
            page = (path.parent / target).resolve()
            assert page.exists(), f"{path.name}: {target}"
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in PAGES[page].lower(), f"{path.name}: {anchor}"


def test_what_level_one_hides(corpus):
    faults, text = corpus[corpus["fault"] != "N"], PAGES[CHECKOUT / "docs" / "diagnosing.md"]
    hidden, sealed = ((diagnose(rows)["level"] == 1).sum() for rows in (faults, faults.assign(O2=1, N2=100)))
    assert f"{len(faults):,} faults that level 1 hides | {hidden}:" in text and f"up to 0.2 | {sealed} |" in text


def test_the_fleets_shares():
    if not (path := cache_folder().parent / "lab-files" / "fleet_history.parquet").exists():
        pytest.skip("needs the real lab files, in lab-files beside the data cache")
    table, text = diagnose(read_samples(path)), PAGES[CHECKOUT / "docs" / "diagnosing.md"]
    tier, elevated = urgency(table), (table["level"] > 1).to_numpy(dtype=bool)
    for label, rows in (("level 1", elevated), ("gassing", tier[elevated] == 2), ("hot spots", tier == 0)):
        assert f"{label} | {100 * rows.mean():.0f} % |" in text
