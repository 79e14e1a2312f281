"""What sums up the stored results: the headline figure, the READMEs' tables and figures/README.md."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from dga_core import plots
from dga_core._utils.files import write_whole
from dga_core._utils.pages import number
from dga_core.evaluation.claims import verdict_in_words
from dga_core.evaluation.rungs import ladder_summary
from dga_core.methods import LEARNERS, PAPER_METHODS
from dga_core.runs.summary import main_claims
from dga_core.saved import SavedResults

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")), undefined=StrictUndefined, trim_blocks=True
)
_TEMPLATES.filters["number"] = number
_TEMPLATES.globals["in_words"] = verdict_in_words
_BLOCK = re.compile(r"(?s)(<!-- (\w+) -->\n)(.*?)<!-- end -->")  # The template has a macro of the block's name.


def _verdict_counts(saved: SavedResults, name: str) -> list[tuple[str, int, float | None]]:
    """Each verdict, how often it is given, and for `consistent` the largest reach."""
    if name not in saved.index:
        return []
    table = saved.table(name)
    reach = table.query("verdict == 'consistent'")["reach"].max() if "reach" in table else None
    return [
        (str(verdict), n, reach if verdict == "consistent" else None)
        for verdict, n in table["verdict"].value_counts().items()
    ]


def _paper(method: str, saved: SavedResults) -> dict[str, Any]:
    notebook = saved.folder.name
    return {
        "notebook": notebook,
        "name": f"{notebook[:2]} {method}",
        "claims": main_claims(saved.claims()),
        "seeds": _verdict_counts(saved, "seeds"),
        "readings": _verdict_counts(saved, "readings"),
        "ladder": saved.table("ladder") if "ladder" in saved.index else None,
    }


def _write_headline(figures: Path, papers: list[dict[str, Any]], stored: dict[str, SavedResults]) -> pd.DataFrame:
    """Draw the papers' ladders side by side, and return their summary."""
    climbed = [paper for paper in papers if paper["ladder"] is not None]
    labels = {paper["name"]: stored[paper["notebook"]].index["ladder"]["plot"]["options"]["label"] for paper in climbed}
    plot = plots.ladders({f"{paper['name']}\n{labels[paper['name']]}": paper["ladder"] for paper in climbed})
    summary = ladder_summary({paper["name"]: paper["ladder"] for paper in climbed}).assign(measure=pd.Series(labels))
    write_whole(figures / "headline.png", plot.image())
    write_whole(figures / "headline.csv", summary.to_csv(lineterminator="\n"))
    return summary


def write_overview(checkout: Path) -> None:
    figures = checkout / "figures"
    stored = SavedResults.all_in(figures)
    write_whole(figures / "README.md", _TEMPLATES.get_template("figures.md").render(stored=stored))
    papers = [_paper(name, stored[learner.paper]) for name, learner in LEARNERS.items() if learner.paper in stored]
    papers.sort(key=lambda paper: paper["name"])
    accuracy = stored["06_benchmark"].table("leaderboard_faults")["accuracy"]
    found = {
        "papers": papers,
        "rungs": _write_headline(figures, papers, stored) if any(p["ladder"] is not None for p in papers) else None,
        "accuracy": accuracy,
        "of_papers": accuracy.reindex(PAPER_METHODS).dropna(),
    }
    for readme in checkout.glob("README*.md"):
        blocks = _TEMPLATES.get_template(readme.name).make_module(found)
        text = readme.read_text("utf-8")
        for start, name, old in _BLOCK.findall(text):
            text = text.replace(start + old, start + getattr(blocks, name)())
        write_whole(readme, text)
