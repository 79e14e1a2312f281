"""Drawing a saved figure again from its numbers, with another look."""

import json
from importlib import import_module
from pathlib import Path

import pandas as pd
from matplotlib.font_manager import get_font_names

from dga_core._utils.errors import InputError
from dga_core._utils.files import FIGURES
from dga_core.plots.style import Look, Plot, styled


def _saved_figures(folder: Path) -> dict[str, tuple[Path, dict]]:
    return {
        f"{index.parent.name}/{name}": (index.with_name(f"{name}.csv"), entry)
        for index in sorted(folder.glob("*/index.json"))
        for name, entry in json.loads(index.read_text("utf-8")).items()
        if "plot" in entry
    }


def _read(path: Path, n_keys: int = 0) -> pd.DataFrame:
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    return table.set_index(list(table.columns[:n_keys])) if n_keys else table


def redraw(
    name: str,
    run: str | Path | None = None,
    width: float | None = None,
    font: str = Look.font,
    font_size: float = Look.font_size,
) -> Plot:
    """Draw a saved figure again from its saved numbers. Nothing is fitted, and no data is needed.

    Parameters
    ----------
    name : str
        The notebook, or the start of its name, and the figure: "03/leads".
    run : path, optional
        The folder of a run. By default the figure comes from the project's stored results. A figure with a point for
        each sample needs a run, because the stored results hold no samples.
    width : float, optional
        In inches. By default the figure keeps its own.
    font : str
        The name of an installed font.
    font_size : float
        In points.

    Returns
    -------
    Plot
        `plot.image("pdf")` gives the bytes of a file, and `plot.figure` is a matplotlib figure for further changes.
    """
    folder = FIGURES if run is None else Path(run) / "figures"
    saved, (notebook, _, figure) = _saved_figures(folder), name.partition("/")
    found = [key for key in saved if key.startswith(notebook) and key.endswith(f"/{Path(figure).stem}")]
    if len(found) != 1:
        choices = [key for key in saved if key.startswith(notebook)] or saved
        raise InputError(f"{name!r} must name one figure in {folder}: {', '.join(choices) or 'there is none'}.")
    if font not in get_font_names():
        raise InputError(f"The font {font!r} is not installed. These are: {', '.join(sorted(get_font_names()))}.")

    path, entry = saved[found[0]]
    numbers, options = _read(path, entry["keys"]), dict(entry["plot"]["options"])
    stamp = numbers.pop("run").iloc[0] if "run" in numbers else None
    if entry["plot"].get("points"):
        if not path.with_suffix(".points.csv").exists():
            raise InputError(
                f"{found[0]} has a point for each sample, and samples are not stored. "
                f"Run `dga reproduce {notebook} --out my-run`, and draw it from that run."
            )
        options["points"] = _read(path.with_suffix(".points.csv")).drop(columns="run", errors="ignore")
    module, _, function = entry["plot"]["function"].partition(".")
    draw = getattr(import_module(f"dga_core.plots.{module}"), function, None)
    if not getattr(draw, "is_drawing", False):
        raise InputError(f"{found[0]} was drawn by {entry['plot']['function']}, which this version does not have.")
    with styled(Look(width, font, font_size)):
        plot: Plot = draw(numbers, **options)  # type: ignore[misc]
        if stamp:
            plot.stamp(stamp)
    return plot
