"""The command that checks a manuscript's accuracy against its number of test rows."""

from collections.abc import Iterator
from typing import Any

import click

lazy from dga_core.checking import check_claim


def _how_often(percent: float) -> str:
    if percent < 1e-4:
        return "less than once in a million"
    if percent < 1:
        return f"about once in {float(f'{100 / percent:.2g}'):,.0f}"
    return (
        "over 99 times in 100" if percent > 99 else f"{percent:.0f} times in 100" if percent >= 1.5 else "once in 100"
    )


def _p(value: float) -> str:
    return "under 0.001" if value < 0.001 else f"{value:.3g}"


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def _paragraphs(found: Any, accuracy: str, n_test: int, margin: str | None) -> Iterator[str]:
    correct = found["correct"]
    interval = f"exact 95 % interval is {found['low']:.1f} to {found['high']:.1f} %."
    if found["possible"]:
        yield f"{accuracy} % of {_rows(n_test)} is {correct:,} right. Its {interval}"
    else:
        yield (
            f"{accuracy} % is impossible on {_rows(n_test)}, rounded or cut off. It may be a mean over runs or "
            f"classes, or come from another number of rows. The nearest is {correct:,} right, which is "
            f"{100 * correct / n_test:.2f} %. Its {interval}"
        )
    if margin is not None:
        best, worst, rows = found["best_p_value"], found["worst_p_value"], _rows(found["margin_rows"])
        size = f"is {rows}" if found["margin_possible"] else f"is no whole number of rows; the nearest is {rows}"
        if best >= 0.05:
            meaning = "this test set cannot show the lead at the 5 % level"
        elif worst < 0.05:
            meaning = "on this test set the lead is significant at the 5 % level"
        else:
            meaning = "it depends on which rows each method missed; ask for those counts"
        yield (
            f"A margin of {margin} points {size}. McNemar's exact p is {_p(best)} at best and {_p(worst)} at worst, "
            f"so {meaning}."
        )
    yield (
        f"On the public corpus our best method, {found['our_method']}, scores {found['our_accuracy']:.1f} %. Tested "
        f"fairly on {_rows(n_test)}, it gets {correct:,} or more right {_how_often(found['reach'])}; as the best of 10 "
        f"splits, {_how_often(found['reach_best_of_10'])}. Other data or fewer classes can be easier, so this is a "
        "reason to ask how the samples, the settings and the split were chosen, and no evidence of an error."
    )


@click.command(context_settings={"ignore_unknown_options": True})  # So that -5 is refused as an accuracy.
@click.argument("accuracy")
@click.option("--test-rows", type=int, required=True, help="The number of test rows behind the accuracy.")
@click.option("--margin", metavar="POINTS", help="The lead over a rival on the same rows, in percentage points.")
def check(accuracy: str, test_rows: int, margin: str | None) -> None:
    """Say what a reported ACCURACY, in per cent, can show. It needs no data.

    Type the numbers as they are printed, since their decimals count: dga check 97.5 --test-rows 120 --margin 3.3
    """
    found = check_claim(accuracy, test_rows, margin)
    paragraphs = _paragraphs(found, accuracy.strip("% "), test_rows, margin and margin.strip("% "))
    click.echo("\n\n".join(click.wrap_text(paragraph, 100) for paragraph in paragraphs))
