"""The printable report: the transformers that need attention now, and then the rest of the fleet in brief."""

import base64
import datetime
from typing import Any

import numpy as np
import pandas as pd

from dga_core import __version__
from dga_core._utils.pages import render
from dga_core.diagnosis import output, urgency
from dga_core.diagnosis.fleet import SEVERE_FROM, fleet, is_copy
from dga_core.diagnosis.samples import INCOMPLETE_NOTE, TAP_CHANGER_NOTE, Findings
from dga_core.plots import duval_diagrams
from dga_core.plots.style import Look, styled
from dga_core.reader.numbers import unreadable_amount
from dga_core.reader.roles import NAME_FROM_ABOVE, NOT_A_MAIN_TANK, TypedSamples
from dga_core.rules import RULES, SUBTYPE_RULES
from dga_core.rules.limits import STATUS_GASES, concentration_limits, table_columns
from dga_core.vocabulary import GASES, NO_DIAGNOSIS

MAX_SAMPLES = 20_000  # In the whole page, so that a browser can open it.
MAX_SAMPLES_EACH = 30
MAX_NAMES = 2_000  # In each list of names.
MAX_IN_FULL = 50
MAX_AT_TOP = 5
TAGGED = 10
STALE_YEARS = 2  # The longest span over which the standard judges a rate.
_MAX_PLOTTED = 120
_PLOT_WIDTH, _PLOT_HEIGHT = 100, 30


def html_report(findings: Findings, name: str, model_name: str | None = None) -> str:
    """One self-contained page about the file `name`. `model_name` is given if the model is not the shipped one."""
    samples, ranked = fleet(findings)
    counts = ranked["standing"].value_counts().to_dict()
    raised = ranked[ranked["standing"].isin(["attention", "confirm", "fallen", "watch"])]
    n_samples = raised["transformer"].map(samples["transformer"].value_counts())
    listed = raised[n_samples.clip(upper=MAX_SAMPLES_EACH).cumsum() <= MAX_SAMPLES]
    entries = _entries(findings, samples, listed)

    urgent = samples[samples["urgency"] >= urgency.ATTENTION_FROM].sort_values(
        "urgency", ascending=False, kind="stable"
    )
    on_first_page = ranked.loc[ranked["standing"].isin(["attention", "confirm", "fallen"]), "transformer"]
    past = urgent[~urgent["transformer"].isin(on_first_page)].drop_duplicates("transformer")
    undiagnosed = np.flatnonzero(findings.table["level"].isna())
    typed, dates = findings.samples, samples["date"].dropna()
    n_copies = int(is_copy(typed).sum())
    return render(
        "report.html",
        name=name,
        today=datetime.date.today().isoformat(),
        period=[f"{date:%Y-%m-%d}" for date in (dates.min(), dates.max())] if len(dates) else None,
        noun="transformer" if typed.transformer_names else "sample",
        n_unnamed=int((typed.transformer < 0).sum()) - n_copies if typed.transformer_names else 0,
        n_copies=n_copies,
        counts=output.counts(findings.table),
        columns_taken=typed.columns_taken(),
        standings=counts,
        entries=entries,
        max_in_full=MAX_IN_FULL,
        left_out=len(raised) - len(listed),
        incomplete=_summed_up(findings, ranked[ranked["standing"] == "incomplete"].sort_index()),
        quiet=_summed_up(findings, ranked[ranked["standing"] == "quiet"].sort_index()),
        past=_summed_up(findings, past),
        warnings=typed.table.attrs.get("warnings", ()),
        unjudged=_unjudged(findings, samples),
        incomplete_note=INCOMPLETE_NOTE,
        severe_from=SEVERE_FROM,
        n_undiagnosed=len(undiagnosed),
        undiagnosed=_by_cause(findings, undiagnosed[:MAX_NAMES]),
        diagrams=_diagrams(findings, listed.index.to_numpy()),
        tagged=TAGGED,
        gases=STATUS_GASES,
        meanings=output.CODE_MEANINGS,
        explanation=output.EXPLANATION,
        urgency_explanation=urgency.EXPLANATION,
        model_name=model_name,
        version=__version__,
    )


def _names(findings: Findings, rows: np.ndarray) -> list[str]:
    """The transformer's own name, or else the sample's."""
    typed = findings.samples
    by_sample = output.sample_names(findings, rows, ("id",))
    return [typed.transformer_names[i] if i >= 0 else name for i, name in zip(typed.transformer[rows], by_sample)]


def _dates(findings: Findings, rows: np.ndarray) -> list[str]:
    """The date as it was read, or else as it was typed."""
    read = pd.Series(findings.samples.date[rows]).dt.strftime("%Y-%m-%d")
    return read.fillna(findings.samples.text("date", rows)).tolist()


def _summed_up(findings: Findings, samples: pd.DataFrame) -> dict[str, Any]:
    rows = samples.index[:MAX_NAMES].to_numpy()
    return {"count": len(samples), "named": list(zip(_names(findings, rows), _dates(findings, rows)))}


def _by_cause(findings: Findings, rows: np.ndarray) -> list[tuple[str, list[str]]]:
    causes = findings.table["note"].iloc[rows].str.removeprefix("not diagnosed: ").to_numpy()
    return [
        (str(cause), list(names)) for cause, names in output.sample_names(findings, rows).groupby(causes, sort=False)
    ]


def _unjudged(findings: Findings, samples: pd.DataFrame) -> dict[str, Any]:
    """The undiagnosed, incomplete or implausible rows that may hide an alarm: the worst by cause, and the rest's count.

    Main tanks come first, because a tap changer arcs by design. Then the most gas does.
    """
    typed, has_level = findings.samples, findings.table["level"].notna().to_numpy()
    may_be_per_cent = typed.no_gas & (np.max([typed.ppm[gas] for gas in GASES], axis=0) > 0)
    alarmed = samples["transformer"].isin(samples.loc[samples["standing"] == "attention", "transformer"])
    rows = np.setdiff1d(np.flatnonzero(~has_level | ~typed.complete | may_be_per_cent), samples.index[alarmed])
    notes, yardstick = findings.table["note"].iloc[rows], pd.Series(urgency.YARDSTICK_PPM)[list(GASES)]
    as_read = typed.table[list(GASES)].iloc[rows].astype(float).reset_index(drop=True)  # With other fluids' gases.
    unreadable = pd.DataFrame({gas: unreadable_amount(notes, gas) for gas in GASES}) / yardstick
    # Acetylene of which nothing is known may be urgent.
    danger = (as_read / yardstick).fillna(unreadable).fillna({"C2H2": urgency.ATTENTION_FROM}).max(axis=1)
    order = np.lexsort((-danger, notes.str.contains(NOT_A_MAIN_TANK, regex=False)))
    settled = np.isin(rows, samples.index[samples["superseded"]]) & ~(unreadable["C2H2"] >= urgency.ATTENTION_FROM)
    rows = rows[order][~settled.to_numpy()[order]]
    lines = [(cause, names[:MAX_AT_TOP]) for cause, names in _by_cause(findings, rows[:MAX_NAMES])[:MAX_AT_TOP]]
    return {"lines": lines, "left_out": len(rows) - sum(len(names) for _, names in lines)}


def _as_reported(typed: TypedSamples, gas: str, row: int) -> str:
    ppm = typed.at_least[gas][row]
    if gas in typed.detection_limit and (limit := typed.detection_limit[gas][row]):
        return f"<{limit:.7g}"
    bound = ">" if np.isnan(typed.ppm[gas][row]) else ""
    return "" if np.isnan(ppm) else f"{bound}{round(ppm, 0 if ppm >= 1000 else 2):.7g}"


def _next_step(findings: Findings, row: int, standing: str) -> str:
    """What to do, in the terms of IEEE C57.104-2019."""
    if standing == "confirm":
        return (
            "Confirm by a new sample; if the oil was not treated and the later sample is not this unit's, investigate"
        )
    if standing == "fallen":
        return "Check the date, and that the oil was treated and the later samples are this unit's; if not, investigate"
    if findings.status.rise_only[row]:
        return "Confirm by a new sample within a month"
    if standing == "watch":
        return "Sample more often"
    if findings.status.status[row] == 3:
        return "Investigate, and confirm by a new sample now"
    return "Confirm by a new sample now, and sample more often"


def _sample_records(findings: Findings, rows: np.ndarray) -> dict[int, dict[str, Any]]:
    """What the page says of each of these samples."""
    typed, status = findings.samples, findings.status
    table = output.in_words(findings, rows).assign(
        name=output.sample_names(findings, rows, ("id",)), date=_dates(findings, rows)
    )
    records = dict(zip(rows.tolist(), table.to_dict("records")))
    for row, record in records.items():
        record["gases"] = [
            (gas, _as_reported(typed, gas, row), status.gas_levels[gas][row], status.rising[gas][row])
            for gas in STATUS_GASES
        ]
    return records


def _entries(findings: Findings, samples: pd.DataFrame, listed: pd.DataFrame) -> list[dict[str, Any]]:
    """What the page says of each listed transformer."""
    rows, samples = listed.index.to_numpy(), samples[samples["transformer"].isin(listed["transformer"])]
    shown = samples.groupby("transformer").head(MAX_SAMPLES_EACH)
    records = _sample_records(findings, np.union1d(rows, shown.index))
    for row, superseded, sound in shown[["superseded", "sound"]].itertuples():
        records[row] |= {"superseded": superseded, "sound": sound}
    years_old = ((pd.Timestamp.today() - listed["date"]).dt.days / 365.25).to_numpy()
    own_rows, every_row = (part.groupby("transformer").indices for part in (shown, samples))
    leading, leading_reason = _leading_gases(findings, rows)

    entries = []
    for place, (row, transformer, name) in enumerate(zip(rows, listed["transformer"], _names(findings, rows))):
        own, current = [records[other] for other in shown.index[own_rows[transformer]]], records[row]
        history, standing = samples.index[every_row[transformer]].to_numpy(), listed.at[row, "standing"]
        entries.append(
            {
                "rank": place + 1,
                "name": name,
                "standing": standing,
                "current": current,
                "next_step": _next_step(findings, row, standing),
                "years_stale": int(years_old[place]) if years_old[place] >= STALE_YEARS else 0,
                "cautions": [note for note in (NAME_FROM_ABOVE, TAP_CHANGER_NOTE) if note in current["note"]],
                "leading_reason": leading_reason[place],
                "rules": _rule_answers(current),
                "samples": own,
                "n_samples": len(history),
                "latest_failed": bool(own[0]["date"]) and own[0] is not current and not own[0]["sound"],
                "plot": _history_plot(findings, history, row, leading[place]) if place < MAX_IN_FULL else None,
            }
        )
    return entries


def _leading_gases(findings: Findings, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In each sample, the most urgent of the gases that exceed a limit, and the reason for that gas alone."""
    status = findings.status
    ppm, rising = (
        {gas: by_gas[gas][rows] for gas in STATUS_GASES} for by_gas in (findings.samples.at_least, status.rising)
    )
    exceeds = [rising[gas] | (status.gas_levels[gas][rows] > 1) for gas in STATUS_GASES]
    leading = np.array(STATUS_GASES)[np.where(exceeds, urgency.multiples(ppm, rising), -1).argmax(axis=0)]
    reasons = np.empty(len(rows), dtype=object)
    for gas in set(leading):
        reasons[leading == gas] = status.reason(rows[leading == gas], [gas])
    return leading, reasons


def _rule_answers(sample: dict[str, Any]) -> list[tuple[str, list[str]]]:
    """Each distinct answer, with the rules that gave it."""
    by_code: dict[str, list[str]] = {}
    for rule in (*RULES, *SUBTYPE_RULES):
        if sample[rule]:
            by_code.setdefault(sample[rule], []).append(rule)
    return list(by_code.items())


def _history_plot(findings: Findings, rows: np.ndarray, current: int, gas: str) -> dict[str, Any] | None:
    """The coordinates of a small plot of one gas. Without dates, the samples are in the file's order."""
    typed = findings.samples
    rows = rows[~np.isnan(typed.at_least[gas][rows]) & ~typed.no_gas[rows]]
    is_dated = not np.isnat(typed.date[current])
    rows = rows[~np.isnat(typed.date[rows])][:_MAX_PLOTTED][::-1] if is_dated else np.sort(rows)[-_MAX_PLOTTED:]
    when, ppm = typed.date[rows].astype(float) if is_dated else np.arange(len(rows)), typed.at_least[gas][rows]
    if len(rows) < 2 or not np.ptp(when):
        return None
    high_oxygen, age_band = table_columns(typed.o2_n2[[current]], typed.age_years[[current]])
    limit = concentration_limits(gas)[0, high_oxygen[0], age_band[0]]
    top = max(ppm.max(), limit)
    x, y = _PLOT_WIDTH * (when - when[0]) / np.ptp(when), _PLOT_HEIGHT * (1 - ppm / top)
    return {
        "gas": gas,
        "points": list(zip(x.round(1).tolist(), y.round(1).tolist(), (rows == current).tolist())),
        "limit_y": round(_PLOT_HEIGHT * (1 - limit / top), 1),
        "top": f"{top:.0f}" if top >= 10 else f"{top:.2g}",
        "ends": [date[:7] for date in _dates(findings, rows[[0, -1]])] if is_dated else ["in file order", ""],
    }


def _diagrams(findings: Findings, rows: np.ndarray) -> list[dict[str, str]]:
    """The samples that are elevated or tagged. A diagram holds only those to which the text gives one of its zones."""
    table, ranks = findings.table.iloc[rows], np.arange(1, len(rows) + 1)
    ppm = np.column_stack([findings.samples.ppm[gas][rows] for gas in GASES])
    drawn = (ranks <= TAGGED) | (findings.status.level[rows] > 1)
    pictures = []
    for diagram in ("duval-triangle-1", "duval-pentagon-1", *SUBTYPE_RULES):
        if (inside := drawn & ~table[diagram].fillna("").isin(["", "N", NO_DIAGNOSIS]).to_numpy()).any():
            tags = [str(rank) for rank in ranks[inside & (ranks <= TAGGED)]]
            with styled(Look(font_size=10)):  # Its smallest text then prints at 8 pt.
                image = duval_diagrams(ppm[inside], table["fault"][inside], tags, [diagram]).image()
            pictures.append({"name": diagram.replace("-", " ").capitalize(), "png": base64.b64encode(image).decode()})
    return pictures
