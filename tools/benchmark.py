"""Recompute the stored benchmark: `python -m tools.benchmark [METHOD...]`."""

import hashlib
import json
import shutil
from pathlib import Path

import click

from dga_core._utils.errors import InputError
from dga_core._utils.files import BENCHMARK, runs_folder, write_whole
from dga_core.benchmark import frozen
from dga_core.benchmark.running import TIMES, run_trials
from dga_core.benchmark.store import stored_manifest
from dga_core.benchmark.trials import Trial, all_trials
from dga_core.cli.options import scheduler_option
from dga_core.data.corpus import VERSION
from dga_core.data.datasets import load_dataset
from dga_core.evaluation.fingerprint import settings_key
from dga_core.methods import METHODS, get_method


def store_method(method: str, trials: list[Trial], cache: Path, folder: Path = BENCHMARK) -> None:
    """Run one method and store its predictions. An interrupted run resumes from `cache`."""
    estimator = get_method(method)
    table = run_trials(estimator, trials, method, cache)
    seconds = table.loc[table["trial"].str.startswith("all-fold") & (table["protocol"] == "folds"), TIMES].median()
    content = table.drop(columns=TIMES).to_parquet(compression="zstd", compression_level=19)
    entries = stored_manifest(folder)["methods"]
    entries[method] = {"settings_key": settings_key(estimator), "sha256": hashlib.sha256(content).hexdigest()}
    entries[method] |= {name: float(f"{value:.2g}") for name, value in seconds.items()}
    write_whole(folder / f"{method}.parquet", content)
    manifest = {"corpus_version": VERSION, "methods": dict(sorted(entries.items()))}
    write_whole(folder / "manifest.json", json.dumps(manifest, indent=1) + "\n")


@click.command()
@click.argument("methods", nargs=-1, type=click.Choice(METHODS), metavar="[METHOD]...")
@click.option("--folds", is_flag=True, help="Only draw the frozen folds again, after a change to the corpus.")
@scheduler_option
def main(methods: tuple[str, ...], folds: bool) -> None:
    """Run the methods, by default all of them, and store their predictions. An interrupted run resumes."""
    if folds and methods:
        raise click.UsageError("--folds runs no method.")
    try:
        corpus = load_dataset("corpus")
        if folds:
            for track in frozen.TRACKS:
                drawn = frozen.draw_folds(frozen.track_rows(corpus, track))
                write_whole(frozen.folds_file(track), drawn.to_csv(lineterminator="\n"))
            click.echo("Wrote the folds. If they changed, every method must be run again.")
            return
        trials, cache = all_trials(corpus), runs_folder() / "benchmark-cache"
        for method in methods or METHODS:
            store_method(method, trials, cache / method)
            click.echo(f"Stored {method}.")
        for method in set(methods or METHODS):
            shutil.rmtree(cache / method)
    except InputError as error:
        raise click.ClickException(str(error)) from None
    click.echo("Notebook 06 draws the new results.")


if __name__ == "__main__":
    main()
