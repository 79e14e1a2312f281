"""The commands about labelled data."""

import click


@click.command()
def fetch() -> None:
    """Download the six sources into the cache, and check them."""
    from dga_core.data.sources import fetch_all

    paths = fetch_all()
    click.echo(f"{len(paths)} sources checked in {paths[0].parent}")
