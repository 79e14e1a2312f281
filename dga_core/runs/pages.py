"""A run's index, its notebooks and the parts of the manual that they link to, as pages that need no network."""

import base64
import html
import re
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nbformat
from nbconvert import HTMLExporter
from pygments.formatters import HtmlFormatter

from dga_core._utils.files import NOTEBOOKS
from dga_core._utils.pages import render
from dga_core.evaluation.claims import MEANINGS, verdict_in_words
from dga_core.runs import summary
from dga_core.runs.record import Record
from dga_core.saved import SavedResults
from dga_core.study.outputs import table_html
lazy from dga_core.plots.equations import equation_svg  # Loading matplotlib would delay a run that has no equation.

_MANUAL = NOTEBOOKS.with_name("docs")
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


def _document_page(notebook: Any, folder: Path, navigation: dict[str, str], in_run: bool) -> str:
    """A notebook as a page. Its links start from `folder`. With `in_run`, the run has a copy of the manual."""

    def link(match: re.Match[str]) -> str:
        name, mark, anchor = unquote(html.unescape(match[1])).partition("#")
        target = (folder / name).resolve()
        if not target.exists():
            return match[2]
        address = f"manual-{target.stem}.html" if in_run and target.parent == _MANUAL else target.as_uri()
        return f'<a href="{html.escape(address + mark + anchor)}">{match[2]}</a>'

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
    navigation = {"This run": "index.html", "The notebook's file": executed.name}
    return _document_page(nbformat.read(executed, 4), NOTEBOOKS, navigation, in_run=True)


def _manual_page(name: str) -> str:
    text = nbformat.v4.new_markdown_cell((_MANUAL / f"{name}.md").read_text("utf-8"))
    return _document_page(nbformat.v4.new_notebook(cells=[text]), _MANUAL, {"This run": "index.html"}, in_run=False)


def _figures_and_tables(saved: SavedResults) -> list[dict[str, Any]]:
    results = []
    for name, entry in saved.index.items():
        result = {"name": name, "caption": entry["caption"], "alt": entry.get("alt"), "table": None}
        if "digits" in entry:
            exact = entry.get("limits", {}).get("exact", ())
            result["table"] = table_html(saved.table(name, dtype_backend="numpy_nullable"), entry["digits"], exact)
        if name != "claims":
            results.append(result | {"has_points": (saved.folder / f"{name}.points.csv").exists()})
    return results


def run_pages(folder: Path, record: Record) -> dict[str, str]:
    """The index of a run's folder, and each page of the manual that the run links to, by the name of its file."""
    saved = {name: SavedResults(folder / "figures" / name) for name in record["parameters"]}
    claims = {name: one.claims() for name, one in saved.items()}
    given = {claim["verdict"] for some in claims.values() for claim in some}
    index = render(
        "run.html",
        title="dga-core run",
        navigation={name: f"#{name}" for name in saved} | {"run.json": "run.json"},
        agreement=summary.agreement(record, list(saved)),
        claims=claims,
        main_claims={
            name: some if record["only"].get(name) else summary.main_claims(some) for name, some in claims.items()
        },
        in_words=verdict_in_words,
        meanings={verdict: meaning for verdict, meaning in MEANINGS.items() if verdict in given},
        results={name: _figures_and_tables(one) for name, one in saved.items()},
        **record,
    )
    texts = [index, *(path.read_text("utf-8") for name in saved if (path := folder / f"{name}.html").exists())]
    linked = sorted({name for text in texts for name in re.findall(r'href="manual-([\w-]+)\.html', text)})
    pages = {f"manual-{name}.html": _manual_page(name) for name in linked if (_MANUAL / f"{name}.md").exists()}
    return {"index.html": index} | pages
