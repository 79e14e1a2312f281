"""What a run found, in words for the terminal and for the top of its page."""

from pathlib import Path
from typing import Any

import nbformat

from dga_core._utils.pages import number
from dga_core.evaluation.claims import verdict_in_words
from dga_core.runs.record import Record
from dga_core.runs.tolerances import Comparison, Drift
from dga_core.saved import SavedResults

SYNTHETIC = (
    "SYNTHETIC DATA: this run shows that the code works. It says nothing about the papers and gives no verdicts."
)


def main_claims(claims: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [claim for claim in claims if claim["primary"] or claim.get("headline")]


def _claim_line(claim: dict[str, Any]) -> str:
    ends = "range" if claim["kind"] == "context" else "interval"
    parts = [
        verdict_in_words(claim["verdict"], claim["reach"]),
        f"ours {number(claim['ours'])}" * (claim["ours"] is not None),
        f"{ends} {number(claim['low'])} to {number(claim['high'])}" * (claim["low"] is not None),
        f"the paper {claim['reported']:g}" if claim["reported"] is not None else "",
        claim["note"],
    ]
    return f"  {claim['claim']}\n    {'; '.join(filter(None, parts))}"


def _printed(notebook: Path) -> list[str]:
    """What the notebook printed or warned of, such as why an experiment was skipped."""
    outputs = [output for cell in nbformat.read(notebook, 4).cells for output in cell.get("outputs", ())]
    return [f"  {line}" for output in outputs if output.output_type == "stream" for line in output.text.splitlines()]


def results(folder: Path, record: Record, notebooks: list[str]) -> str:
    """Each whole notebook's main claims. For single sections, every claim and every file."""
    lines = []
    for name in notebooks:
        saved, only = SavedResults(folder / "figures" / name), record["only"][name]
        found = [_claim_line(claim) for claim in (saved.claims() if only else main_claims(saved.claims()))]
        if only:
            files = sorted(path for result in saved.index for path in saved.folder.glob(f"{result}.*"))
            found = [*_printed(folder / f"{name}.ipynb"), *found, *(f"  Wrote {path}" for path in files)]
            found += [f"  {result} was not made." for result in only if result not in saved.index]
        lines += [name, *found] if found else []
    return "\n".join([*lines, f"Open {folder / 'index.html'}"])


def agreement(record: Record, notebooks: list[str]) -> str:
    """Whether the figures, tables and claims of these notebooks agree with the stored ones."""
    compared = {name: one for name in notebooks if (one := record["comparison"].get(name))}
    if not compared:
        return SYNTHETIC if record["synthetic"] else "Only a run with default settings is compared with the stored one."
    found = Comparison()
    for name, one in compared.items():
        found.include(Comparison(one["differences"], [Drift(*drift) for drift in one["drifts"]]), f"figures/{name}")
    if found.differences:
        return "\n  ".join(["This run DIFFERS from the stored results.", *found.differences])
    others = [name for name in notebooks if name not in compared]
    apart = f", apart from {', '.join(others)}, which had other settings or an earlier run" * bool(others)
    return f"This run agrees with the stored results{apart}. {found.largest_drift()}"
