import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.font_manager import fontManager

from dga_core import plots
from dga_core._utils.errors import InputError
from dga_core._utils.files import FIGURES
from dga_core.cli import main
from dga_core.notebook import Study
from dga_core.plots import fonts
from dga_core.study.run import Run

STORED = [
    (png.parent.name, png.stem, json.loads(png.with_name("index.json").read_text("utf-8"))[png.stem])
    for png in sorted(FIGURES.glob("*/*.png"))
]


def test_importing_and_drawing_change_none_of_the_users_settings():
    code = """
import matplotlib, pandas as pd
matplotlib.rcParams["font.size"] = 20
before = dict(matplotlib.rcParams.copy().items())
from dga_core.notebook import plots
plot = plots.intervals({"x": pd.DataFrame({"mean": [1], "low": [0], "high": [2]})})
plot.image()
assert "seaborn" not in __import__("sys").modules
plots.heatmaps({"": pd.DataFrame([[1, 2]])}, "").image()
assert dict(matplotlib.rcParams.copy().items()) == before and plot.figure.axes[0].xaxis.label.get_size() == 8
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("notebook", "name", "entry"), STORED, ids=[f"{one[0][:2]}/{one[1]}" for one in STORED])
def test_every_stored_figure_can_be_drawn_again(notebook, name, entry):
    if entry["plot"]["points"]:
        with pytest.raises(InputError, match="--out my-run"):
            plots.redraw(f"{notebook}/{name}")
    else:
        assert plots.redraw(f"{notebook}/{name}", width=5).figure.get_figwidth() == 5


def test_a_redrawn_figure_is_the_same_picture_and_keeps_its_stamp(tmp_path, monkeypatch, synthetic):
    monkeypatch.setenv(*Run(str(tmp_path), "custom").environment().popitem())
    study = Study("07_toy", "synthetic")
    summary = pd.DataFrame({"mean": [1.0, 2], "low": [0.5, 1], "high": [2.0, 3]}, ["NA", "$cost$"])
    study.figure("dots", "Dots", plots.intervals({"lead, points": summary}, {"NA": 3}))
    study.figure("points", "Points", plots.samples(synthetic[["H2", "CH4", "fault"]].head(9), summary))
    for name in ("dots", "points"):
        assert plots.redraw(f"07/{name}", tmp_path).image() == (study.folder / f"{name}.png").read_bytes()

    options = ["--run", str(tmp_path), "--font", "DejaVu Serif", "--out"]
    for kind in ("svg", "pdf"):
        assert CliRunner().invoke(main, ["figure", "07/dots", *options, str(tmp_path / f"a.{kind}")]).exit_code == 0
    svg = (tmp_path / "a.svg").read_text("utf-8")
    assert ">SYNTHETIC DATA<" in svg and ">$cost$<" in svg and "DejaVu Serif" in svg
    assert b"FontFile2" in (tmp_path / "a.pdf").read_bytes()
    assert "07_toy/dots" in CliRunner().invoke(main, ["figure", "07/bars", *options, str(tmp_path / "b.pdf")]).output


@pytest.mark.parametrize("name", ["06/accuracy", "06/confusion"])
def test_type_that_leaves_no_room_is_refused_with_the_remedy(name, tmp_path):
    options = ["--width", "1", "--font-size", "24", "--out", str(tmp_path / "a.pdf")]
    assert "larger width or a smaller font size" in CliRunner().invoke(main, ["figure", name, *options]).output
    assert not (tmp_path / "a.pdf").exists()


def test_a_letter_that_no_font_has_is_an_error(monkeypatch):
    monkeypatch.setattr(fonts, "_installed_fonts", lambda: {"DejaVu Sans", "Last Resort High-Efficiency"})
    with pytest.raises(InputError, match="can draw '鲸'.*fonts-noto-cjk"):
        plots.intervals({"x": pd.DataFrame({"mean": [1], "low": [0], "high": [2]}, ["鲸"])})


def test_a_font_that_was_installed_after_matplotlib_made_its_list_is_found(monkeypatch):
    files = [font.fname for font in fontManager.ttflist if font.name == "STIXGeneral"]
    monkeypatch.setattr(fontManager, "ttflist", [font for font in fontManager.ttflist if font.fname not in files])
    monkeypatch.setattr(fonts, "findSystemFonts", lambda: files)
    assert b"STIXGeneral" in plots.redraw("06/confusion", font="STIXGeneral").image("pdf")
    with pytest.raises(InputError, match="'Nonesuch' is not installed"):
        plots.redraw("06/confusion", font="Nonesuch")


def test_a_run_of_version_0_2_0_can_be_drawn_again():
    """The folder holds that version's files for one figure of each kind."""
    run = Path(__file__).parent / "stored" / "run_0_2_0"
    files = sorted(run.glob("figures/all/*.csv"))
    assert len(files) > 8
    for file in files:
        plot = plots.redraw(file.stem, run, width=5)
        assert plot.figure.get_figwidth() == 5 and len(plot.numbers) == len(pd.read_csv(file))
