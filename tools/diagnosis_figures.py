"""Measures the figures in docs/diagnosing.md. Run `python -m tools.diagnosis_figures --help`."""

from pathlib import Path

import click
import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from dga_core import GASES, diagnose, get_method, load_dataset, read_samples
from dga_core.data.corpus import linked_to
from dga_core.diagnosis import shipped
from dga_core.diagnosis.fault import may_name_a_fault
from dga_core.diagnosis.fleet import fleet
from dga_core.diagnosis.samples import examine
from dga_core.diagnosis.status import gas_levels
from dga_core.diagnosis.urgency import ATTENTION_FROM
from dga_core.evaluation.fitting import fit_one
from dga_core.evaluation.splits import Split, unseen_sources
from dga_core.reader.roles import typed_samples
from dga_core.rules.limits import above_l1

FOUND_AT_LEAST = 95  # Per cent of the corpus's faults, as the mean of the two ways of holding rows out.
THRESHOLDS = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5)
BLOCK_ROWS = 20  # ufpa's neighbouring rows resemble each other, so its intervals resample blocks of rows.


def named(diagnoses: pd.DataFrame) -> np.ndarray:
    return ~diagnoses["fault"].isin(["N", "?"]).to_numpy()


def design() -> pd.DataFrame:
    """False alarms and faults found at each threshold, on rows of the corpus that the model had not seen."""
    corpus = load_dataset("corpus")
    folds = GroupKFold(5, shuffle=True, random_state=0).split(corpus, groups=corpus["group"])
    protocols = {
        "unseen sources": list(unseen_sources(corpus).values()),
        "grouped folds": [Split(corpus.iloc[train], corpus.iloc[test], 0) for train, test in folds],
    }
    samples, normal, columns = typed_samples(corpus), corpus["fault"] == "N", {}
    levels = gas_levels({gas: samples.ppm[gas] for gas in GASES}, samples)
    for protocol, splits in protocols.items():
        models = [fit_one(get_method("ensemble"), split.train, 0) for split in splits]
        parts = [pd.DataFrame(m.predict_proba(s.test), s.test.index, m.classes_) for m, s in zip(models, splits)]
        p = pd.concat(parts).loc[corpus.index]
        screens = {"no screen": np.max(list(levels.values()), axis=0) > 1}
        screens |= {f"P(N) < {limit}": may_name_a_fault(levels, p["N"].to_numpy(), limit) for limit in THRESHOLDS}
        alarms = pd.DataFrame(screens, corpus.index).mul(p.idxmax(axis=1) != "N", axis=0)
        columns[f"false alarms, {protocol}"] = 100 * alarms[normal].mean()
        columns[f"found, {protocol}"] = 100 * alarms[~normal].mean()
    table = pd.DataFrame(columns)
    enough = table.filter(like="found").mean(axis=1).drop("no screen") >= FOUND_AT_LEAST
    return table.round(1).assign(chosen=np.where(table.index == enough.idxmax(), "*", ""))


def hidden_by_level_one(corpus: pd.DataFrame) -> dict[str, int]:
    faults = corpus[corpus["fault"] != "N"]
    hidden, sealed = (int((diagnose(rows)["level"] == 1).sum()) for rows in (faults, faults.assign(O2=1, N2=100)))
    return {"faults": len(faults), "at level 1": hidden, "at level 1 with O2/N2 up to 0.2": sealed}


def fleet_shares(path: Path) -> dict[str, float]:
    """Shares in per cent, and counts of transformers."""
    findings = examine(typed_samples(read_samples(path)))
    table, ranked = findings.table, fleet(findings)[1]
    return {
        "samples above level 1": 100 * (table["level"] > 1).mean(),
        "samples with a fault named": 100 * named(table).mean(),
        "samples at status 3": 100 * (table["status"] == 3).mean(),
        "transformers": len(ranked),
        "transformers now at status 1": (ranked["status"] == 1).sum(),
        "transformers now at status 3": (ranked["status"] == 3).sum(),
        "transformers that need attention now": (ranked["urgency"] >= ATTENTION_FROM).sum(),
    }


def outside_test() -> pd.DataFrame:
    """The shipped model on ufpa's rows that are not in the corpus, with 95 % intervals."""
    rows = load_dataset("ufpa")
    rows = rows[~linked_to(rows, load_dataset("corpus"))]
    diagnoses, normal = diagnose(rows), (rows["fault"] == "N").to_numpy()
    block = np.arange(len(rows)) // BLOCK_ROWS
    weights = np.random.default_rng(0).multinomial(block[-1] + 1, np.ones(block[-1] + 1) / (block[-1] + 1), 2000)

    def share(alarm: np.ndarray, among: np.ndarray) -> str:
        resampled = weights @ np.bincount(block, alarm & among) / (weights @ np.bincount(block, among))
        low, high = 100 * np.quantile(resampled, [0.025, 0.975])
        return f"{100 * alarm[among].mean():.1f} ({low:.1f} to {high:.1f})"

    elevated = (diagnoses["level"] > 1).to_numpy(dtype=bool)
    alarms = {
        "a fault is named": named(diagnoses),
        "a fault is named, or the answer is ?": (diagnoses["fault"] != "N").to_numpy(),
        "without the screen": elevated & (shipped.model().predict(rows) != "N"),
        "above level 1": elevated,
        "above the limits of the 2008 guide": above_l1(rows[list(GASES)].to_numpy().T),
        "needs attention now": (diagnoses["urgency"] >= ATTENTION_FROM).to_numpy(),
    }
    groups = {f"of {normal.sum()} normals": normal, f"of {(~normal).sum()} faults": ~normal}
    return pd.DataFrame(
        {title: {name: share(a, among) for name, a in alarms.items()} for title, among in groups.items()}
    )


@click.command()
@click.argument("part", type=click.Choice(["design", "corpus", "ufpa"]), default="corpus")
@click.option("--fleet", "path", type=click.Path(exists=True, path_type=Path), help="A file of dated samples.")
def main(part: str, path: Path | None) -> None:
    """Print how the screen was chosen (design), or its results on the corpus and a fleet, or on ufpa."""
    if part == "corpus":
        table = pd.Series(hidden_by_level_one(load_dataset("corpus")) | (fleet_shares(path) if path else {})).round(1)
    else:
        table = design() if part == "design" else outside_test()
    click.echo(table.to_string())


if __name__ == "__main__":
    main()
