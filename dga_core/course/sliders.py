"""Sliders beside the result that they change."""

from collections.abc import Callable, Iterable
from inspect import signature
from typing import Any

import ipywidgets
from IPython.display import display

from dga_core._utils.parallel import notebook_is_watched


def slider_panel(show: Callable[..., Any], choices: dict[str, Iterable[float]]) -> Any:
    """The sliders on the left, and on the right what `show` displays for their values."""
    sliders = {}
    for name, values in choices.items():
        start = signature(show).parameters[name].default
        sliders[name] = ipywidgets.SelectionSlider(
            options=[(f"{value:,g}", value) for value in sorted({*values, start})],
            value=start,
            description=name,
            continuous_update=False,
            style={"description_width": "55px"},
            layout={"width": "290px"},
        )
    result = ipywidgets.interactive_output(show, sliders)
    result.layout = {"flex": "1 1 0", "max_width": "640px"}
    return ipywidgets.HBox([ipywidgets.VBox(list(sliders.values())), result])


def explore(show: Callable[..., Any], **choices: Iterable[float]) -> None:
    """Display a slider for each named argument of `show`, and call `show` again whenever one moves.

    `choices` are the values that each slider can take. It starts at the argument's default in `show`.

    >>> explore(lambda k=3: print(k**2), k=[1, 3, 5])  # doctest: +SKIP
    """
    if not notebook_is_watched():  # Nobody is watching a stored run, and a stored slider could not move.
        show()
    else:
        display(slider_panel(show, choices))
