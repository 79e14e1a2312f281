"""The pages that list what notebooks produced: figures/README.md and the README's table."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from dga_core._utils.files import write_whole
from dga_core._utils.pages import render


def _studies(figures: Path) -> list[dict[str, Any]]:
    studies = []
    for index in sorted(figures.glob("*/index.json")):
        folder, entries = index.parent, json.loads(index.read_text())
        claims = json.loads((folder / "claims.json").read_text()) if entries.pop("claims", None) else []
        items = [(name, entry["caption"], (folder / f"{name}.png").exists()) for name, entry in entries.items()]
        verdicts = Counter(claim["verdict"] for claim in claims if claim["verdict"])
        studies.append({"name": folder.name, "outputs": items, "claims": claims, "verdicts": sorted(verdicts.items())})
    return studies


def write_overview(checkout: Path) -> None:
    from dga_core.plots.headline import headline

    studies = _studies(checkout / "figures")
    papers = [study for study in studies if study["claims"]]
    write_whole(checkout / "figures" / "README.md", render("figures.md", studies=studies))
    if papers:
        plot = headline({paper["name"]: paper["claims"][0] for paper in papers})
        write_whole(checkout / "figures" / "headline.png", plot.image())
        write_whole(checkout / "figures" / "headline.csv", plot.numbers.to_csv(lineterminator="\n"))
    readme = (checkout / "README.md").read_text(encoding="utf-8")
    table = render("papers.md", papers=papers)
    write_whole(
        checkout / "README.md", re.sub(r"(?s)(?<=<!-- papers -->\n).*(?=<!-- end -->)", lambda _: table, readme)
    )
