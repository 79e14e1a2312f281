"""Drawing a saved figure again from its numbers, with another look."""

from importlib import import_module
from pathlib import Path

from dga_core._utils.errors import InputError
from dga_core._utils.files import FIGURES
from dga_core.plots.style import Look, Plot, styled
from dga_core.saved import SavedResults, named_by


def _find(name: str, folder: Path) -> tuple[SavedResults, str]:
    notebook, _, word = name.rpartition("/")
    every = SavedResults.all_in(folder)
    chosen = [saved for title, saved in every.items() if notebook.replace("-", "_") in title]
    figures = {
        saved: [figure for figure, entry in saved.index.items() if "plot" in entry]
        for saved in [saved for saved in chosen if saved.folder.name.startswith(notebook)] or chosen or every.values()
    }
    found = [(saved, figure) for saved in chosen for figure in named_by(Path(word).stem, figures.get(saved, ()))]
    if len(found) != 1:
        choices = ", ".join(f"{saved.folder.name}/{figure}" for saved in figures for figure in figures[saved])
        raise InputError(f"{name!r} must name one figure in {folder}: {choices or 'there is none'}.")
    return found[0]


def redraw(
    name: str,
    run: str | Path | None = None,
    width: float | None = None,
    font: str = Look.font,
    font_size: float = Look.font_size,
) -> Plot:
    """Draw a saved figure again from its saved numbers. Nothing is fitted, and no data is needed.

    `name` is the start of the notebook's name and of the figure's, as in "03/leads". `run` is a run's folder; by
    default the figure comes from the stored results. `width` is in inches and `font_size` in points. In the result,
    `plot.image("pdf")` gives the bytes of a file, and `plot.figure` is a matplotlib figure for further changes.
    """
    saved, figure = _find(name, FIGURES if run is None else Path(run) / "figures")
    entry, full_name = saved.index[figure], f"{saved.folder.name}/{figure}"
    numbers, options, stamp = saved.table(figure), dict(entry["plot"]["options"]), saved.stamp_of(figure)
    if entry["plot"].get("points"):
        options["points"] = saved.points(figure)
        if options["points"] is None:
            raise InputError(
                f"{full_name} has a point for each sample, and samples are not stored. "
                f"Run `dga reproduce {full_name} --out my-run`, and draw it from that run."
            )
    module, _, function = entry["plot"]["function"].partition(".")
    draw = getattr(import_module(f"dga_core.plots.{module}"), function, None)
    if not getattr(draw, "is_drawing", False):
        raise InputError(f"{full_name} was drawn by {entry['plot']['function']}, which this version does not have.")
    with styled(Look(width, font, font_size)):
        plot: Plot = draw(numbers, **options)  # type: ignore[misc]
        if stamp:
            plot.stamp(stamp)
    return plot
