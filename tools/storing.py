"""What `make readings` and `make ladders` share: choosing papers, and bringing a store up to date."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click
import pandas as pd

from dga_core._utils.errors import InputError
from dga_core._utils.files import runs_folder, write_whole
from dga_core.cli.options import scheduler_option
from dga_core.evaluation.stores import StoredFit, drifted, read_store, resume


def update_store(path: Path, fits: Sequence[StoredFit], work: Path, from_nothing: bool = False) -> int:
    """Store these fits and no others, and say how many had to be computed. Finished ones wait in `work`.

    A stored fit is kept if its key is unchanged and its kind of method passes the spot check.
    """
    stored = {} if from_nothing else read_store(path)
    kept = [fit for fit in fits if all(key in stored for key in fit.keys)]
    changed = drifted(kept, stored)
    kept_keys = {key for fit in kept if fit.kind not in changed for key in fit.keys}
    missing = {tuple(fit.keys): (fit,) for fit in fits if not kept_keys.issuperset(fit.keys)}
    for table in resume(type(fits[0]).compute, missing, path.stem, work):
        stored |= {key: table.loc[key] for key in table.index.unique("key")}
    whole = pd.concat({key: stored[key] for fit in fits for key in fit.keys}, names=["key"])
    write_whole(path, whole.to_parquet(compression="zstd"))
    shutil.rmtree(work, ignore_errors=True)
    return len(missing)


def storing_command(what: str, papers: Callable[[], Mapping[str, Any]], store: Callable[..., int]) -> click.Command:
    """The command that calls `store(paper, work, from_nothing=...)` for the chosen papers."""

    @click.command(help=f"Store the {what} of all papers, or of those whose names start with NOTEBOOKS, such as 03.")
    @click.argument("notebooks", nargs=-1)
    @click.option("--from-nothing", is_flag=True, help="Keep no stored fit. Use it after any change to a model's code.")
    @scheduler_option
    def main(notebooks: tuple[str, ...], from_nothing: bool) -> None:
        chosen = {name: paper for name, paper in papers().items() if name.startswith(notebooks or "")}
        if not chosen:
            raise click.UsageError(f"Choose from {', '.join(papers())}.")
        for name, paper in chosen.items():
            try:
                n_fits = store(paper, runs_folder() / f"unfinished-{what}" / name, from_nothing=from_nothing)
            except InputError as error:
                raise click.ClickException(str(error)) from None
            click.echo(f"Stored the {what} of {name}, with {n_fits} new fits.")

    return main
