"""The README, docs and stored notebooks as linked pages that need no network."""

import base64
import io
import re
import shutil
from functools import cache
from pathlib import Path

import matplotlib
import nbformat
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import math_to_image
from nbconvert import HTMLExporter
from pygments.formatters import HtmlFormatter

from dga_core._utils.files import write_whole
from dga_core._utils.pages import render

# Code spans come first, so that a dollar sign inside one is left alone.
_MATH = re.compile(r"```.*?```|`[^`]*`|\$\$(?P<block>.+?)\$\$|\$(?P<inline>[^$\n]+)\$", re.DOTALL)


@cache
def _equation(tex: str, block: bool) -> str:
    """Typeset here, since the usual script would be fetched from the network."""
    image, tex = io.BytesIO(), " ".join(tex.split())
    with matplotlib.rc_context({"savefig.transparent": True}):
        font = FontProperties(size=15 if block else 13, math_fontfamily="cm")
        depth = math_to_image(f"${tex.replace('frac', 'dfrac') if block else tex}$", image, font, format="svg")
    look = 'class="equation"' if block else f'style="vertical-align: {-depth:.1f}pt"'
    return f'<img {look} alt="equation" src="data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}">'


def _typeset(match: re.Match[str]) -> str:
    return _equation(match[match.lastgroup], match.lastgroup == "block") if match.lastgroup else match[0]


def _page_name(path: str) -> str:
    return re.sub(r"\.(?:md|ipynb)(?=#|$)", ".html", path.replace("README.md", "index.md"))


def build_site(checkout: Path, site: Path) -> None:
    patterns = (
        "*.md",
        "docs/*.md",
        "data/*.md",
        "figures/*.md",
        "dga_core/diagnosis/shipped/*.md",
        "notebooks/**/*.md",
    )
    sources = [path for pattern in (*patterns, "notebooks/**/*.ipynb") for path in checkout.glob(pattern)]
    exporter, code_style = HTMLExporter(template_name="basic"), HtmlFormatter().get_style_defs(".highlight")
    for path in (path for path in sources if ".ipynb_checkpoints" not in path.parts):
        if path.suffix == ".md":
            notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(path.read_text("utf-8"))])
        else:
            notebook = nbformat.read(path, 4)
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                cell.source = _MATH.sub(_typeset, cell.source)
            for output in cell.get("outputs", ()):
                if "image/png" in output.get("data", {}):
                    output.metadata["image/png"] = {"alt": output.data.get("text/plain", "figure")}
        content = exporter.from_notebook_node(notebook)[0]
        content = re.sub(r'href="(?!\w+:)([^"]*)"', lambda link: f'href="{_page_name(link[1])}"', content)
        # GitHub's anchors are in lower case, and the docs link to those.
        content = re.sub(r'<h\d id="[^"]*"', lambda heading: heading[0].lower(), content)
        name, title = path.relative_to(checkout), notebook.cells[0].source.splitlines()[0].lstrip("# ")
        page = render(
            "site.html", title=title, root="../" * (len(name.parts) - 1), content=content, code_style=code_style
        )
        write_whole(site / _page_name(name.as_posix()), page)
    shutil.copytree(checkout / "figures", site / "figures", dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.md"))
    for file in ("LICENSE", "CITATION.cff", "data/example_lab.csv"):
        shutil.copy(checkout / file, site / file)
