"""Measures the audit's false alarms and its power, for docs/audit.md: `python -m tools.audit_trials`.

A source is always judged against a reference that leaves out the rows which the corpus took from it.
"""

from collections.abc import Iterator
from itertools import combinations, product

import numpy as np
import pandas as pd

from dga_core.auditing import STRETCH_KINDS, audit_rows, stretch_table
from dga_core.auditing.reference import Reference
from dga_core.data.corpus import CORPUS_SOURCES, with_fault, zeroed_markers
from dga_core.data.datasets import load_dataset
from dga_core.rules import apply_rules
from dga_core.vocabulary import FAULTS, GASES, as_classes

DEFECTS = {
    "two gases": "exchanged-gases",
    "two labels": "exchanged-labels",
    "D1 and D2": "exchanged-labels",
    "three-ratio": "rule-labelled",
    "duval-triangle-1": "rule-labelled",
    "one unit": "series",
}
HOSTS = ("dgalab589", "mei387", "yin570", "lcoy355")  # The sources that are long enough, and have no large defect.
LENGTHS = (20, 50, 200)


def planted(table: pd.DataFrame, defect: str, rows: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """A copy of the table with one of the DEFECTS in those rows. It is unchanged if they lack the labels needed."""
    table, gases = table.copy(), list(GASES)
    labels = table.loc[rows, "fault"]
    if defect == "two gases":
        pair = list(rng.choice(gases, 2, replace=False))
        table.loc[rows, pair] = table.loc[rows, pair[::-1]].to_numpy()
    elif defect == "one unit":  # Its gases drift together, and each reading has an error of 10 %.
        drift = rng.normal(0, 0.05, (len(rows), 1)).cumsum(axis=0) + rng.normal(0, 0.1, (len(rows), len(gases)))
        table.loc[rows, gases] = (table.loc[rows[:1], gases].to_numpy() * np.exp(drift)).round(1)
        table.loc[rows, "fault_detail"] = table.loc[rows[0], "fault_detail"]
    elif DEFECTS[defect] == "rule-labelled":
        answers = pd.Series(as_classes(apply_rules(table.loc[rows], [defect], gate=False)[defect], FAULTS), rows)
        typed = answers[answers.isin(FAULTS) & (labels != "N")]
        table.loc[typed.index, "fault_detail"] = typed
    else:
        pairs = [
            pair for pair in combinations(sorted(set(labels)), 2) if (pair == ("D1", "D2")) == (defect == "D1 and D2")
        ]
        if pairs:
            first, second = pairs[rng.integers(len(pairs))]
            table.loc[rows, "fault_detail"] = labels.replace({first: second, second: first})
    return with_fault(table)


def is_found(table: pd.DataFrame, spoilt: pd.DataFrame, kind: str, reference: Reference) -> bool | None:
    """Whether findings of that kind cover half of the changed rows or more; None if no row was changed."""
    columns = [*GASES, "fault"]
    changed = table.index[(table[columns] != spoilt[columns]).any(axis=1)]
    if changed.empty:
        return None
    findings = audit_rows(spoilt, reference)
    return bool(changed.isin(findings.loc[findings["kind"] == kind, "rows"].explode()).mean() >= 0.5)


def shuffled(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    return table.sample(frac=1, random_state=rng).reset_index(drop=True)


def _sources(names: tuple[str, ...]) -> Iterator[tuple[str, pd.DataFrame, dict[str, Reference]]]:
    corpus, synthetic = load_dataset("corpus"), Reference.synthetic()
    for name in names:
        references = {"corpus": Reference(corpus[corpus["source"] != name]), "synthetic": synthetic}
        yield name, zeroed_markers(load_dataset(name, raw=True)), references


def published_findings() -> pd.DataFrame:
    """Every stretch that is reported in the sources as they were published."""
    tables = {
        (against, name): stretch_table(audit_rows(table, reference))
        for name, table, references in _sources(CORPUS_SOURCES)
        for against, reference in references.items()
    }
    return pd.concat({key: table for key, table in tables.items() if len(table)}).sort_index()


def false_alarms(repeats: int, rng: np.random.Generator) -> pd.DataFrame:
    """In how many shuffles of each source a stretch of each kind is reported."""
    counts = {}
    for name, table, references in _sources(CORPUS_SOURCES):
        for against, reference in references.items():
            kinds = [set(audit_rows(shuffled(table, rng), reference)["kind"]) for _ in range(repeats)]
            counts[against, name] = {kind: sum(kind in found for found in kinds) for kind in STRETCH_KINDS}
    return pd.DataFrame(counts).T.sort_index()


def power(repeats: int, rng: np.random.Generator) -> pd.DataFrame:
    """How many planted defects are found, of how many."""
    settings = [("corpus", "shuffled"), ("corpus", "published"), ("synthetic", "shuffled")]
    records = []
    for _, published, references in _sources(HOSTS):
        for (against, order), defect, length, _ in product(settings, DEFECTS, LENGTHS, range(repeats)):
            table = shuffled(published, rng) if order == "shuffled" else published
            spoilt = planted(table, defect, rng.integers(len(table) - length) + np.arange(length), rng)
            records.append(
                (against, order, defect, length, is_found(table, spoilt, DEFECTS[defect], references[against]))
            )
    trials = pd.DataFrame(records, columns=["reference", "order", "defect", "length", "found"]).dropna()
    return trials.pivot_table(
        "found", "defect", ["reference", "order", "length"], lambda found: f"{found.sum()}/{len(found)}", sort=False
    )


def small_files(repeats: int, rng: np.random.Generator) -> pd.DataFrame:
    """In how many small samples of a source labels are said to be a rule's, when they are sound and when they are."""
    records = []
    for _, published, references in _sources(HOSTS):
        for labels, length, _ in product(("sound", "three-ratio", "duval-triangle-1"), (50, 100), range(repeats)):
            table = shuffled(published, rng).head(length)
            table = table if labels == "sound" else planted(table, labels, np.arange(length), rng)
            records.append((labels, length, "rule-labelled" in set(audit_rows(table, references["corpus"])["kind"])))
    return pd.DataFrame(records, columns=["labels", "rows", "found"]).groupby(["labels", "rows"]).agg(["sum", "size"])


def main() -> None:
    rng = np.random.default_rng(0)
    tables = [published_findings(), false_alarms(10, rng), power(5, rng), small_files(5, np.random.default_rng(1))]
    for table in tables:
        print(table.to_string(), end="\n\n")


if __name__ == "__main__":
    main()
