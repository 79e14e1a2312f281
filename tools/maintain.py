"""Store a run in the repository: `make refresh`."""

from pathlib import Path

import click
import nbformat

from dga_core._utils.files import FIGURES, runs_folder, write_whole
from dga_core.cli import PlainErrors
from dga_core.cli.options import scheduler_option
from dga_core.data.sources import fetch_all
from dga_core.runs.notebooks import NotebookFailed
from dga_core.runs.reproduce import carry_out
from dga_core.runs.request import checked_request
from dga_core.runs.stored import stored_files
from tools import overview

main = PlainErrors()


def store_outputs(source: Path, executed: Path) -> None:
    """Copy an execution's outputs, and nothing that varies between runs, into the notebook that it came from."""
    notebook, ran = nbformat.read(source, 4), nbformat.read(executed, 4)
    if [cell.source for cell in notebook.cells] != [cell.source for cell in ran.cells]:
        raise NotebookFailed(f"{source.name} was edited during the run, so its stored outputs are left alone.")
    for cell, result in zip(notebook.cells, ran.cells):
        if cell.cell_type == "code":
            cell.execution_count, cell.outputs = result.execution_count, []
            for output in result.outputs:
                last = cell.outputs[-1] if cell.outputs else {}
                if "name" in output and output.name == last.get("name"):  # A stream is cut at arbitrary points.
                    last["text"] += output.text
                elif "application/vnd.jupyter.widget-view+json" not in output.get("data", {}):
                    cell.outputs.append(output)
    write_whole(source, nbformat.writes(notebook) + "\n")


def store_results(fresh: Path, stored: Path) -> None:
    new, old = stored_files(fresh), stored_files(stored)
    for name, path in new.items():
        write_whole(stored / name, path.read_bytes())
    for name in set(old) - set(new):
        old[name].unlink()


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
