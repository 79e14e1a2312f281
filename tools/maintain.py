"""The commands behind the Makefile's targets, which need the repository and not only the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import click

from dga_core._utils.files import NOTEBOOKS, runs_folder
from dga_core.cli import PlainErrors
from dga_core.cli.options import scheduler_option
from dga_core.data.sources import cache_folder, fetch_all
from dga_core.runs.notebooks import find_notebooks

ROOT = NOTEBOOKS.parent
main = PlainErrors()


@main.command()
@scheduler_option
def benchmark() -> None:
    from dga_core.benchmark.store import run_benchmark

    ran = run_benchmark(runs_folder() / "benchmark-cache")
    click.echo(f"Ran {ran} trials; any others were up to date. `dga reproduce 06` redraws the figures.")


@main.command()
def model() -> None:
    from tools.shipped_model import build

    click.echo(build())


@main.command()
def course() -> None:
    from tools.course_copies import refresh_course

    fetch_all()
    refresh_course(runs_folder() / "course")


@main.command()
def site() -> None:
    from tools.site import build_site

    build_site(ROOT, runs_folder() / "site")
    click.echo(f"Open {runs_folder() / 'site' / 'index.html'}")


def verify_notebooks(paths: list[Path], figures: Path, run: Path) -> list[str]:
    """Re-run notebooks under nbval, then compare the numbers behind their figures with those in `figures`."""
    from dga_core.runs.stored import differences

    shutil.rmtree(run, ignore_errors=True)
    environment = {"DGA_RUN_DIR": str(run), "DGA_RUN_KIND": "default", "DGA_DATA_DIR": str(cache_folder().resolve())}
    command = [sys.executable, "-m", "pytest", "-q", "--nbval", "--nbval-current-env", *map(str, paths)]
    problems = ["nbval found changed outputs"] if subprocess.call(command, env=os.environ | environment) else []
    for path in paths:
        if (run / "figures" / path.stem).exists() or (figures / path.stem).exists():
            problems += [f"{path.stem}: {d}" for d in differences(run / "figures" / path.stem, figures / path.stem)]
    return problems


@main.command()
def verify() -> None:
    from dga_core.benchmark.store import check_benchmark
    from tools.course_copies import solved_lessons

    fetch_all()
    problems = verify_notebooks([*find_notebooks(), *solved_lessons()], ROOT / "figures", runs_folder() / "verify")
    if problems := problems + check_benchmark():
        raise click.ClickException("\n".join(["The stored results were not reproduced.", *problems]))
    click.echo("Notebook outputs, figure numbers, claims and the recomputed benchmark folds all match.")


if __name__ == "__main__":
    main()
