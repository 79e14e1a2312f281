"""What sums up the stored results: the headline figure, the README's table and figures/README.md."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from dga_core._utils.files import write_whole
from dga_core._utils.pages import number
from dga_core.evaluation.claims import verdict_in_words
from dga_core.methods import LEARNERS
from dga_core.plots.headline import headline
from dga_core.saved import SavedResults

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")), undefined=StrictUndefined, trim_blocks=True
)
_TEMPLATES.filters["number"] = number


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(in_words=verdict_in_words, **values)


def _study(saved: SavedResults) -> dict[str, Any]:
    outputs = [(name, entry["caption"], "plot" in entry) for name, entry in saved.index.items() if name != "claims"]
    return {"name": saved.folder.name, "outputs": outputs, "claims": saved.claims()}


def _paper(study: dict[str, Any], figures: Path) -> dict[str, Any]:
    """A paper's primary claim, with the range of its result and its verdicts over the readings."""
    path = figures / study["name"] / "readings.csv"
    readings = pd.read_csv(path) if path.exists() else pd.DataFrame({"ours": [], "verdict": []})
    judged = readings.dropna(subset="verdict")  # Readings on rule-derived labels have none.
    supporting = judged["verdict"].isin(["reproduced", "consistent"]).sum()
    method = next((name for name, learner in LEARNERS.items() if learner.paper == study["name"]), "")
    return next(claim for claim in study["claims"] if claim["primary"]) | {
        "notebook": study["name"],
        "paper": f"{study['name'][:2]} {method}".strip(),
        "lowest": judged["ours"].min(),
        "highest": judged["ours"].max(),
        "readings": f"{supporting} of {len(judged)} readings support it" if len(judged) else None,
        "n_readings": len(judged),
        "verdicts": judged["verdict"].value_counts().to_dict(),
    }


def write_overview(checkout: Path) -> None:
    figures = checkout / "figures"
    studies = [_study(saved) for saved in SavedResults.all_in(figures).values()]
    papers = [_paper(study, figures) for study in studies if any(claim["primary"] for claim in study["claims"])]
    write_whole(figures / "README.md", render("figures.md", studies=studies))
    if papers:
        words, numbers = (
            ["claim", "kind", "verdict", "readings"],
            ["reported", "ours", "low", "high", "lowest", "highest"],
        )
        plot = headline(pd.DataFrame(papers).set_index("paper")[words + numbers].astype(dict.fromkeys(numbers, float)))
        write_whole(figures / "headline.png", plot.image())
        write_whole(figures / "headline.csv", plot.numbers.to_csv(lineterminator="\n"))
    readme, table = (checkout / "README.md").read_text("utf-8"), render("papers.md", papers=papers)
    write_whole(
        checkout / "README.md", re.sub(r"(?s)(?<=<!-- papers -->\n).*(?=<!-- end -->)", lambda _: table, readme)
    )
