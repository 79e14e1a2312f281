"""Run the papers' declared readings and store their answers: `make readings`."""

import click

from dga_core._utils.files import runs_folder
from dga_core.cli.options import scheduler_option
from dga_core.evaluation.readings import run_readings
from dga_core.readings import all_readings


@click.command()
@click.argument("notebooks", nargs=-1)
@scheduler_option
def main(notebooks: tuple[str, ...]) -> None:
    """Run the readings of all papers, or of those whose notebooks start with NOTEBOOKS, such as 03."""
    chosen = [readings for name, readings in all_readings().items() if name.startswith(notebooks or "")]
    if not chosen:
        raise click.UsageError(f"Choose from {', '.join(all_readings())}.")
    for readings in chosen:
        run_readings(readings, runs_folder() / "unfinished-readings")
        click.echo(f"{readings.notebook}: stored {len(readings.declared())} readings.")


if __name__ == "__main__":
    main()
