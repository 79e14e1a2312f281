"""Checking everything that is stored against a fresh computation."""

import base64
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import nbformat

from dga_core._utils.errors import InputError, install_command
from dga_core._utils.files import FIGURES, runs_folder
from dga_core._utils.folder import files_in, locked
from dga_core.data.sources import fetch_all
from dga_core.runs.notebooks import find_notebooks, side_by_side, solved_lessons
from dga_core.runs.request import Request
from dga_core.runs.stored import compare_results, stored_files
from dga_core.runs.tolerances import Comparison, Drift
lazy from dga_core.benchmark.store import check_benchmark
lazy from dga_core.evaluation.ladder import check_ladder
lazy from dga_core.evaluation.readings import check_readings
lazy from dga_core.readings import all_readings
lazy from dga_core.readings.ladders import LADDERS


def _run_nbval(path: Path, work: Path) -> Comparison:
    """Run a copy of the notebook in `work`, where it also saves its results."""
    work.mkdir(parents=True)
    shutil.copy(path, work)
    (work / "pytest.ini").touch()  # Keeps out the settings of any project around the folder.
    command = [sys.executable, "-m", "pytest", "-p", "dga_core.runs.nbval_plugin", "--nbval", path.name]
    environment = os.environ | Request([path]).environment(work)
    ended = subprocess.run(
        [*command, "--nbval-current-env", "--findings=findings.json", "--color=no"],
        cwd=work,
        env=environment,
        capture_output=True,
    )
    findings = json.loads((work / "findings.json").read_bytes()) if (work / "findings.json").exists() else {}
    found = Comparison(findings.get("differences", []), [Drift(*drift) for drift in findings.get("drifts", [])])
    if ended.returncode and not found.differences:
        found.differences.append(f"nbval did not finish:\n{(ended.stdout + ended.stderr).decode(errors='replace')}")
    return found


def _pictures_unlike_the_notebooks(path: Path, stored: Path) -> list[str]:
    """Each stored picture must be one that the stored notebook shows, since those are tied to their numbers."""
    outputs = [output for cell in nbformat.read(path, 4).cells for output in cell.get("outputs", ())]
    shown = {base64.b64decode(output.data["image/png"]) for output in outputs if "image/png" in output.get("data", {})}
    pictures = (file for file in stored_files(stored).values() if file.suffix == ".png")
    return [
        f"{file.name} is not the picture in the stored notebook" for file in pictures if file.read_bytes() not in shown
    ]


def verify_notebook(path: Path, figures: Path, work: Path) -> Comparison:
    """Run a notebook under nbval, in the new folder `work`, and compare its results with those under `figures`."""
    found, stored = Comparison(), figures / path.stem
    found.include(_run_nbval(path, work), path.name)
    found.include(compare_results(work / "figures" / path.stem, stored), f"figures/{path.stem}")
    if not found.differences:
        found.include(Comparison(_pictures_unlike_the_notebooks(path, stored)), f"figures/{path.stem}")
    return found


def _check_benchmark() -> list[str]:
    return check_benchmark()


def _check_readings() -> list[str]:
    return [problem for readings in all_readings().values() for problem in check_readings(readings)]


def _check_ladders() -> list[str]:
    return [problem for ladder in LADDERS.values() for problem in check_ladder(ladder)]


_SPOT_CHECKS = {"benchmark": _check_benchmark, "readings": _check_readings, "ladders": _check_ladders}


def verify(wanted: Sequence[str] = (), say: Callable[[str], Any] = print) -> Comparison:
    """Check the notebooks, the lessons, the benchmark, the readings and the ladders, or those that `wanted` names."""
    if find_spec("nbval") is None:
        raise InputError(f"Verification needs nbval. To install it: {install_command('lab', 'torch')}")
    names = [word for word in wanted if word not in ("lessons", *_SPOT_CHECKS)]
    paths = find_notebooks(names, solved_lessons()) if names or not wanted else []
    paths += [path for path in solved_lessons() if "lessons" in wanted and path not in paths]
    fetch_all()
    found = Comparison()

    def report(name: str, part: Comparison) -> None:
        say(f"{name}: {'DIFFERS' if part.differences else 'agrees'}")
        found.differences += part.differences
        found.drifts += part.drifts

    with locked(runs_folder() / "verify", say) as folder:
        threads = ThreadPoolExecutor(side_by_side())
        try:
            parts = threads.map(lambda path: verify_notebook(path, FIGURES, folder.work / path.stem), paths)
            for path, part in zip(paths, parts):
                report(path.stem, part)
                fresh = files_in(folder.work / path.stem / "figures") if part.differences else {}
                folder.replace(path.stem, {f"figures/{name}": content for name, content in fresh.items()})
                if fresh:
                    say(f"Its fresh results are in {folder.path / 'figures'}")
        finally:
            threads.shutdown(cancel_futures=True)
    for name, check in _SPOT_CHECKS.items():
        if name in wanted or not wanted:
            report(name, Comparison([f"data/{name}: {problem}" for problem in check()]))
    return found
