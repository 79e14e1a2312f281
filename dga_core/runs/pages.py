"""A run's index and its notebooks, as pages that need no network."""

import base64
import html
import json
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nbformat
import pandas as pd
from nbconvert import HTMLExporter
from pygments.formatters import HtmlFormatter

from dga_core._utils.pages import render
from dga_core.plots.equations import equation_svg
from dga_core.runs.outputs import CLAIM_COLUMNS, table_html
from dga_core.runs.record import Record
from dga_core.runs.stored import read_index

# Code spans come first, so that a dollar sign inside one is left alone.
_MATH = re.compile(r"```.*?```|`[^`]*`|\$\$(?P<block>.+?)\$\$|\$(?P<inline>[^$\n]+)\$", re.DOTALL)
_RELATIVE_LINK = re.compile(r'<a href="(?!\w+:|#)([^"]*)">(.*?)</a>', re.DOTALL)
_FOLDING_TEMPLATE = """{% extends "index.html.j2" %}
{% block any_cell scoped %}
{% if "hide-cell" in cell.metadata.get("tags", []) %}
<details><summary>Checks that the text above still matches the results</summary>{{ super() }}</details>
{% else %}{{ super() }}{% endif %}
{% endblock %}"""


@cache
def _equation(tex: str, block: bool) -> str:
    tex = " ".join(tex.split())
    # Written as character references, so that Markdown finds nothing to interpret in the TeX.
    source = re.sub(r"[^A-Za-z0-9 ]", lambda symbol: f"&#{ord(symbol[0])};", tex)
    try:
        svg, depth = equation_svg(tex.replace(r"\frac", r"\dfrac") if block else tex, 15 if block else 13)
    except ValueError:
        return f'<code class="tex">{source}</code>'
    look = 'class="equation"' if block else f'style="vertical-align: {-depth:.1f}pt"'
    return f'<img {look} alt="{source}" src="data:image/svg+xml;base64,{base64.b64encode(svg).decode()}">'


def _typeset(match: re.Match[str]) -> str:
    return _equation(match[match.lastgroup], match.lastgroup == "block") if match.lastgroup else match[0]


@cache
def _exporter() -> HTMLExporter:
    return HTMLExporter(template_name="basic", raw_template=_FOLDING_TEMPLATE)


def document_page(notebook: Any, navigation: dict[str, str], relink: Callable[[str], str | None]) -> str:
    """A notebook as a page.

    Parameters
    ----------
    notebook : NotebookNode
    navigation : dict
        The address of each link at the top of the page, by its words.
    relink : callable
        Takes the address of a relative link, and gives its new address, or None to leave only its words.
    """

    def link(match: re.Match[str]) -> str:
        address = relink(html.unescape(match[1]))
        return match[2] if address is None else f'<a href="{html.escape(address)}">{match[2]}</a>'

    texts = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    title = texts[0].source.partition("\n")[0].lstrip("# ") if texts else "dga-core"
    for cell in texts:
        cell.source = _MATH.sub(_typeset, cell.source)
    content = _RELATIVE_LINK.sub(link, _exporter().from_notebook_node(notebook)[0])
    content = re.sub(r'(<h\d id=")([^"]*)"', lambda heading: f'{heading[1]}{_anchor(heading[2])}"', content)
    code_style = HtmlFormatter().get_style_defs(".highlight")
    return render("document.html", title=title, navigation=navigation, content=content, code_style=code_style)


def _anchor(heading: str) -> str:
    """The anchor that GitHub gives a heading, which is what the manual links to."""
    return re.sub(r"[^\w-]", "", unquote(html.unescape(heading)).lower())


def notebook_page(executed: Path) -> str:
    """An executed notebook as a page of its run. The manual is not in a run's folder, so links to it are dropped."""
    navigation = {"This run": "index.html", "The notebook's file": executed.name}
    return document_page(nbformat.read(executed, 4), navigation, lambda address: None)


def _saved_table(path: Path, entry: dict[str, Any]) -> str:
    table = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype_backend="numpy_nullable")
    if keys := list(table.columns[: entry["keys"]]):
        table = table.set_index(keys).rename_axis([None if re.fullmatch(r"row\d*", key) else key for key in keys])
    return table_html(table.drop(columns="run", errors="ignore"), entry["digits"])


def _results(folder: Path) -> list[dict[str, Any]]:
    """One notebook's claims, and then its tables and figures in the order that it showed them."""
    results = []
    for name, entry in sorted(read_index(folder).items(), key=lambda item: item[0] != "claims"):
        result = {"name": name, "caption": entry["caption"], "alt": entry.get("alt"), "table": None}
        if name == "claims":
            claims = pd.DataFrame(json.loads((folder / "claims.json").read_bytes()))
            claims.loc[claims["primary"], "claim"] += " (the primary claim)"
            result["table"] = table_html(claims[CLAIM_COLUMNS], 1)
        elif "digits" in entry:
            result["table"] = _saved_table(folder / f"{name}.csv", entry)
        results.append(result | {"has_points": (folder / f"{name}.points.csv").exists()})
    return results


def run_page(folder: Path, record: Record) -> str:
    """The index of a run's folder."""
    results = {name: _results(folder / "figures" / name) for name in record["parameters"]}
    navigation = {name: f"#{name}" for name in results} | {"run.json": "run.json"}
    return render("run.html", title="dga-core run", navigation=navigation, results=results, **record)
