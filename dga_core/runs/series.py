"""Several runs that differ in a parameter or in their data, and one table of all their claims."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from dga_core._utils.files import runs_folder
from dga_core._utils.folder import locked
from dga_core._utils.spreadsheet import as_csv
from dga_core.evaluation.claims import verdict_in_words
from dga_core.runs.notebooks import NotebookFailed
from dga_core.runs.reproduce import carry_out
from dga_core.runs.request import Request, Say, checked_request, short_hash
from dga_core.saved import SavedResults


def _folder_name(number: int, setting: Mapping[str, Any]) -> str:
    words = (f"{name}-{Path(value).stem if isinstance(value, str) else value}" for name, value in setting.items())
    return re.sub(r"[^\w.-]+", "_", "_".join([str(number), *words]))[:80].rstrip(".")


def _collect(rows: list[dict[str, Any]], setting: Mapping[str, Any], folder: Path, finished: list[Path]) -> None:
    labels = {name: str(value) for name, value in setting.items()}
    claims = {path.stem: SavedResults(folder / "figures" / path.stem).claims() for path in finished}
    rows += [labels | {"notebook": name} | claim | {"folder": folder.name} for name in claims for claim in claims[name]]


def _primary_claims(table: pd.DataFrame, varied: list[str]) -> str:
    """The primary claims, or all of them if the sections that ran have none."""
    table = table.assign(verdict=list(map(verdict_in_words, table["verdict"], table["reach"])))
    rows = table[table["primary"]] if table["primary"].any() else table
    shown = rows[[*varied, "notebook", "claim", "ours", "low", "high", "verdict"]]
    return shown.to_string(index=False, float_format="{:.1f}".format, na_rep="")


def reproduce_each(
    values: Mapping[str, Sequence[Any]],
    wanted: Sequence[str] = (),
    quick: bool = False,
    out: Path | None = None,
    file_options: dict[str, Any] | None = None,
    say: Say = print,
) -> Path:
    """Run every combination of `values` into a folder of its own, and return the path of the table of their claims.

    `values` has a list for each parameter. The other arguments are those of `reproduce`.
    """
    varied = [name for name, options in values.items() if len(options) > 1]
    requests: list[tuple[dict[str, Any], Request]] = []
    for combination in product(*values.values()):  # All are checked before the first one starts.
        overrides = dict(zip(values, combination))
        request = checked_request(wanted, quick, overrides, file_options or {}, say)
        requests.append(({name: overrides[name] for name in varied}, request))
    name = f"series-{short_hash([request.folder_name() for _, request in requests])}"
    root, failures = Path(out or runs_folder() / name).resolve(), []
    rows: list[dict[str, Any]] = []
    with locked(root, say) as folder:
        folder.check_free(["claims.csv"])
        folder.replace("claims", {})  # An interrupted series must not leave the table of an earlier one.
        for number, (setting, request) in enumerate(requests, 1):
            say(f"Run {number} of {len(requests)}: " + ", ".join(f"{key} = {value}" for key, value in setting.items()))
            try:
                carry_out(request, root / _folder_name(number, setting), say, partial(_collect, rows, setting))
            except NotebookFailed as failure:
                failures.append(str(failure))
        if rows:
            folder.replace("claims", {"claims.csv": as_csv(table := pd.DataFrame(rows)).encode()})
            say(f"{_primary_claims(table, varied)}\nAll the claims are in {root / 'claims.csv'}")
    if failures:
        raise NotebookFailed("\n".join(failures))
    return root / "claims.csv"
