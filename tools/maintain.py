"""Store a run in the repository: `make refresh`."""

from pathlib import Path

import click

from dga_core._utils.files import FIGURES, runs_folder
from dga_core.cli import PlainErrors
from dga_core.cli.options import scheduler_option
from dga_core.data.sources import fetch_all
from dga_core.runs.notebooks import store_outputs
from dga_core.runs.reproduce import carry_out
from dga_core.runs.request import checked_request
from dga_core.runs.stored import store_results
from tools import overview

main = PlainErrors()


def store(run: Path, notebooks: list[Path]) -> None:
    """Copy these notebooks' outputs and results from a run's folder into the repository."""
    for path in notebooks:
        store_outputs(path, run / path.name)
        store_results(run / "figures" / path.stem, FIGURES / path.stem)
    overview.write_overview(FIGURES.parent)
    click.echo(f"Stored {', '.join(path.stem for path in notebooks)}.")


@main.command()
@click.argument("notebooks", nargs=-1)
@scheduler_option
def refresh(notebooks: tuple[str, ...]) -> None:
    """Run all the notebooks, or those named, with their default settings, and store the results."""
    fetch_all()  # Without the real data this fails, where `dga reproduce` would turn to the synthetic set.
    request = checked_request(notebooks, False, {}, {}, click.echo)
    carry_out(request, runs_folder() / request.folder_name(), click.echo, store)


if __name__ == "__main__":
    main()
