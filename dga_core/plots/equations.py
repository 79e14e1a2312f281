"""Equations as pictures, for pages that must not fetch a script from the network."""

import io

import matplotlib
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import math_to_image


def equation_svg(tex: str, size: float) -> tuple[bytes, float]:
    """An equation as SVG, and how many points it reaches below its baseline. TeX that is unknown raises ValueError."""
    image = io.BytesIO()
    with matplotlib.rc_context({"savefig.transparent": True, "svg.fonttype": "path"}):
        depth = math_to_image(f"${tex}$", image, FontProperties(size=size, math_fontfamily="cm"), format="svg")
    return image.getvalue(), depth
