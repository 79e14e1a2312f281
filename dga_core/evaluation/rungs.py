"""From a ladder's stored splits to its rungs: their scores, which are ruled out, and what each step adds."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from dga_core._utils.files import STORED_LADDERS
from dga_core.evaluation.ladder import AS_PUBLISHED, CORPUS, DATA, RULE_AGREES, Ladder, Score
from dga_core.evaluation.stores import OutOfDate, read_store

# What each level means for the paper's method, and for its rivals.
TUNED_ON = {
    "training rows": ("training", "training"),
    "test rows": ("test", "test"),
    "test rows, rivals untuned": ("test", "untuned"),
}
BEST_OF = (1, 10)
FACTORS = ["data", "tuned_on", "best_of"]
N_STUDIES = 4000
ROUNDING = 0.05  # A paper's 91.7 % stands for 99 of 108, which is 91.67 %.
SUFFICIENT_REACH = 50  # A rung suffices if this share of its studies, in per cent, reach the paper's number.


def picked_splits(merit: np.ndarray, best_of: int) -> np.ndarray:
    """The split that each simulated study reports: the one with the highest `merit` among `best_of` random ones."""
    if best_of == 1:
        return np.arange(len(merit))
    tried = np.random.default_rng(0).integers(len(merit), size=(N_STUDIES, best_of))
    return tried[np.arange(N_STUDIES), merit[tried].argmax(axis=1)]


def baseline_range(mean: float, by_split: np.ndarray, n_draws: int, n_checks: int) -> np.ndarray:
    """Where a baseline's score should lie in one more study: Student's prediction interval, from single splits.

    The simulated studies' own tails rest on too few splits to rule anything out. Bonferroni's method allows for the
    number of baselines that are checked.
    """
    t = stdtrit(n_draws - 1, 1 - 0.025 / max(n_checks, 1))
    half_width = t * by_split.std(ddof=1) * np.sqrt(1 + 1 / n_draws)
    return np.clip([mean - half_width, mean + half_width], 0, 100)


def _name(score: Score, ladder: Ladder) -> str:
    if score.over:
        return f"lead over {score.over[0] if len(score.over) == 1 else 'the rivals'}"
    return f"{score.method}, {ladder.fault} recall" if score.recall else score.method


def _rung(ladder: Ladder, splits: Mapping[str, pd.DataFrame], tuned_on: str, best_of: int) -> list[dict[str, Any]]:
    def by_split(score: Score) -> np.ndarray:
        tuning = TUNED_ON[tuned_on][score.method != ladder.number.method]
        own = splits[score.method][f"{'recall' if score.recall else 'accuracy'}, {tuning}"].to_numpy()
        return own - np.mean([by_split(Score(rival)) for rival in score.over], axis=0) if score.over else own

    # A study would pick its split by the method's accuracy or lead, and not by the recall of one class.
    picked = picked_splits(by_split(Score(ladder.number.method, over=ladder.number.over)), best_of)
    n_checks = sum(score.reported is not None for score in ladder.baselines)
    n_draws = splits[ladder.number.method].index.get_level_values("draw").nunique()
    rows, missed = [], []
    for role, scores in {"number": [ladder.number], "baseline": ladder.baselines, "other": ladder.others}.items():
        for score in scores:
            studies, reported = by_split(score)[picked], np.nan if score.reported is None else score.reported
            low, high = np.quantile(studies, [0.025, 0.975], method="inverted_cdf")
            if role == "baseline":
                low, high = baseline_range(studies.mean(), by_split(score), n_draws, n_checks)
                if reported < low - ROUNDING or reported > high + ROUNDING:
                    missed.append(_name(score, ladder))
            reach = np.nan if score.reported is None else 100 * np.mean(studies >= reported - ROUNDING)
            found = {"ours": studies.mean(), "low": low, "high": high, "reported": reported, "reach": reach}
            rows.append({"method": _name(score, ladder), **found, "role": role})
    outcome = "ruled out" if missed else "suffices" if rows[0]["reach"] >= SUFFICIENT_REACH else "falls short"
    sizes = splits[ladder.number.method][["training rows", "test rows", "classes"]].median().astype(int)
    about = {"outcome": outcome, "ruled_out_by": "; ".join(missed) or None}
    return [row | about | {name.replace(" ", "_"): size for name, size in sizes.items()} for row in rows]


def ladder_table(ladder: Ladder, folder: Path = STORED_LADDERS) -> pd.DataFrame:
    """Every score on every rung, from the stored splits. It needs no data, and fits nothing.

    The index is `data`, `tuned_on`, `best_of` and `method`. `ours` is the mean of the simulated studies, `low` and
    `high` bound 95 % of them (see `baseline_range`), and `reach` is the per cent of them that reach `reported`. The
    `role` is "number" for the paper's number. A rung's `outcome` is "ruled out" if a baseline's reported score lies
    outside its range, "suffices" if half of its studies reach the paper's number, and otherwise "falls short".
    """
    path, entrants = folder / f"{ladder.notebook}.parquet", ladder.entrants()
    stored = {key.partition("-")[0]: table for key, table in read_store(path).items()}
    rows = []
    for data in DATA:
        keys = {name: ladder.key(data, entrant) for name, entrant in entrants.items()}
        if data != CORPUS and stored.keys().isdisjoint(keys.values()):
            continue  # This source lacks some of the paper's classes.
        if not stored.keys() >= set(keys.values()):
            raise OutOfDate(path)
        splits = {name: stored[key] for name, key in keys.items()}
        for tuned_on, best_of in product(TUNED_ON, BEST_OF):
            rung = dict(zip(FACTORS, (data, tuned_on, best_of)))
            rows += [rung | row for row in _rung(ladder, splits, tuned_on, best_of)]
    return pd.DataFrame(rows).set_index([*FACTORS, "method"])


def distinct_rungs(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each rung, with the paper's number. Without rivals, the rungs that leave them untuned are repeats."""
    table = table.reset_index()
    rungs = table[table["role"] == "number"]
    return rungs if len(rungs) < len(table) else rungs[rungs["tuned_on"] != "test rows, rivals untuned"]


def depends_on_rivals(rungs: pd.DataFrame) -> bool:
    """Whether the paper's number is a lead, which the rivals' tuning moves too."""
    return bool(rungs["method"].iloc[0].startswith("lead"))


def ladder_steps(table: pd.DataFrame) -> pd.DataFrame:
    """The points that each step adds to the paper's number: on average over the other factors, at least and at most.

    A step replaces the first level of one factor, which is the corpus, tuning on training rows, or a single split.
    """
    rungs, steps = distinct_rungs(table), {}
    for factor, words in zip(FACTORS, ("data: {}", "tuned on {}", "best of {} splits")):
        others = [name for name in FACTORS if name != factor]
        by_level = rungs.pivot_table("ours", others, factor, sort=False)
        for level in by_level.columns[1:]:
            steps[words.format(level)] = by_level[level] - by_level.iloc[:, 0]
    if "tuned on test rows, rivals untuned" in steps and not depends_on_rivals(rungs):
        del steps["tuned on test rows, rivals untuned"]
    rows = [(gains.mean(), gains.min(), gains.max()) for gains in steps.values()]
    return pd.DataFrame(rows, pd.Index(steps, name="step"), ["points added", "at least", "at most"])


def ladder_summary(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A row for each paper's `ladder_table`: its number, our first rung, what each step adds, and the outcomes."""
    rows = {}
    for paper, table in tables.items():
        rungs, adds = distinct_rungs(table), ladder_steps(table)["points added"]
        outcomes = rungs["outcome"].value_counts()
        rows[paper] = {
            "reported": rungs["reported"].iloc[0],
            "first rung": rungs["ours"].iloc[0],
            AS_PUBLISHED: adds[f"data: {AS_PUBLISHED}"],
            "one source": adds[adds.index.isin([f"data: {source}" for source in DATA[2:-1]])].mean(),
            RULE_AGREES: adds[f"data: {RULE_AGREES}"],
            "tuned on test rows": adds["tuned on test rows"],
            "the same, rivals untuned": adds.get("tuned on test rows, rivals untuned", np.nan),
            "best of 10 splits": adds["best of 10 splits"],
            "rungs that reach it": (rungs["reach"] >= SUFFICIENT_REACH).sum(),
            **{outcome: outcomes.get(outcome, 0) for outcome in ("suffices", "falls short", "ruled out")},
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("paper")
