"""For methods in other languages, such as MATLAB: the trials go out as CSV files, and predictions come back as one."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dga_core._utils.errors import InputError
from dga_core._utils.folder import locked
from dga_core._utils.spreadsheet import as_csv, as_typed
from dga_core.benchmark.leaderboard import DEFAULT_NAME, is_corpus, labelled_table
from dga_core.benchmark.running import FAULT_SCORE, KEY, WITH_PROBABILITIES, check_t1_t2_apart, probability_columns
from dga_core.benchmark.trials import DETECTION, Trial, all_trials, own_data_trials
from dga_core.evaluation.fitting import checked_labels
from dga_core.reader.cells import column_text
from dga_core.reader.files import read_cells
from dga_core.reader.names import fault_code
from dga_core.vocabulary import GASES, MEANINGS

_NEEDED = [*KEY, "predicted"]
_ROUNDING = 0.03  # Six probabilities with two decimals each can miss 1 by this much.
_SAME_DATA = "Give `dga folds` and `dga assess` the same --dataset and --keep-t1-t2."
_README = """The trials of the dga-core benchmark

trials.csv  One row for each model that you fit, with its track, its seed and its classes.
train.csv   The training rows of each trial. Gases are in ppm, and `fault` is the label. Rows of one `group` look
            alike: keep them together in any cross-validation of your own. `source` and `id` are never inputs.
test.csv    The rows that the model of each trial must predict.

For each trial, scale, tune and fit on its rows of train.csv alone, and then predict its rows of test.csv. Save a
table with the columns trial, protocol, id and predicted. Probabilities are optional: add a column for each class,
such as p_D1. You may leave out whole tracks or protocols. Then run

    dga assess predictions.csv --name "My method" --out results

with the same --dataset and --keep-t1-t2, if you gave any. The licences of the public data sets do not allow you to
pass their rows on.
"""


def data_and_trials(dataset: Any, keep_t1_t2: bool) -> tuple[pd.DataFrame, list[Trial]]:
    on_corpus, data = is_corpus(dataset, keep_t1_t2), labelled_table(dataset, keep_t1_t2)
    return data, all_trials(data) if on_corpus else own_data_trials(data)


def export_folds(out: str | Path, dataset: Any = "corpus", keep_t1_t2: bool = False) -> Path:
    """Write the rows of every trial of `assess` as CSV files, for a method that is not written in Python.

    The folder `out`, which is returned, gets trials.csv, train.csv, test.csv and a README.txt that explains them.
    """
    (_, trials), folder = data_and_trials(dataset, keep_t1_t2), Path(out).expanduser()
    listed = [(trial.name, trial.track, trial.seed, " ".join(trial.classes)) for trial in trials]
    train = {trial.name: trial.train.set_index("id")[[*GASES, "fault", "group", "source"]] for trial in trials}
    tables = {
        "trials.csv": pd.DataFrame(listed, columns=["trial", "track", "seed", "classes"]),
        "train.csv": pd.concat(train, names=["trial"]).reset_index(),
        "test.csv": rows_to_predict(trials)[[*KEY, *GASES]],
    }
    files = {name: as_csv(table).encode() for name, table in tables.items()}
    files["README.txt"] = _README.encode()
    with locked(folder) as own:
        own.replace("folds", files)
    return folder


def rows_to_predict(trials: list[Trial]) -> pd.DataFrame:
    """Every row that must be predicted, with its track, trial and protocol."""
    parts = {(trial.track, trial.name, name): rows for trial in trials for name, rows in trial.tests.items()}
    return pd.concat(parts, names=["track", "trial", "protocol", None]).droplevel(-1).reset_index()


def _column_name(header: Any) -> str:
    return str(header).strip().lower()


def _read_table(path: Path) -> pd.DataFrame:
    def headers_found(row: Sequence[Any]) -> int:
        return len(set(_NEEDED) & set(map(_column_name, row)))

    cells = read_cells(path, None, None, headers_found)
    if cells.misshapen is not None and len(cells.misshapen):
        raise InputError(f"the cells of {cells.place} {cells.misshapen[0]} do not line up with the header.")
    return cells.body.set_axis(cells.header, axis=1)


def read_predictions(source: str | Path | pd.DataFrame, trials: list[Trial], name: str) -> dict[str, pd.DataFrame]:
    """A user's predictions under `name`, checked and in the order of the trials. Each protocol is whole or absent.

    A file that `assess` wrote, or any file of several methods' predictions, has their names in the column `method`.
    """
    try:
        table = source if isinstance(source, pd.DataFrame) else _read_table(Path(source).expanduser())
        table = _as_text(table, {label for trial in trials for label in trial.classes})
        is_ours = "recorded" in table and name == DEFAULT_NAME
        named = "method" in table and (is_ours or (table["method"].nunique() > 1 and table.duplicated(KEY).any()))
        parts = table.groupby("method", sort=False) if named and len(table) else [(name, table)]
        return {str(method): _in_trial_order(part, trials) for method, part in parts}
    except InputError as error:
        raise InputError(f"{'The predictions' if isinstance(source, pd.DataFrame) else source}: {error}") from None
    except OSError as error:
        raise InputError(f"{source} cannot be read: {error.strerror}.") from None


def _as_text(table: pd.DataFrame, classes: set[str]) -> pd.DataFrame:
    known = [*_NEEDED, "method", "recorded", FAULT_SCORE, *probability_columns([*MEANINGS, *classes])]
    spelling = {_column_name(name): name for name in known}
    table = table.rename(
        columns=lambda header: header if header in known else spelling.get(_column_name(header), header)
    )
    used = [name for name in table if name in known]
    if unclear := [name for name in dict.fromkeys([*_NEEDED, *used]) if used.count(name) != 1]:
        raise InputError(
            f"there must be exactly one column named each of {', '.join(unclear)}. "
            "Take trial, protocol and id from the test.csv that `dga folds` writes."
        )
    text = pd.DataFrame({name: column_text(table[name]).str.strip().to_numpy() for name in used}, dtype="str")
    return text[(text != "").any(axis=1)].apply(as_typed)


def _example(rows: pd.DataFrame) -> str:
    return f"{len(rows):,} rows, starting with ({', '.join(rows[KEY].iloc[0])})"


def _in_trial_order(table: pd.DataFrame, trials: list[Trial]) -> pd.DataFrame:
    if len(repeated := table[table.duplicated(KEY)]):
        raise InputError(f"there is more than one prediction for {_example(repeated)}.")
    wanted = rows_to_predict(trials)[["track", *KEY, "fault"]]
    if len(foreign := table[~table.set_index(KEY).index.isin(wanted.set_index(KEY).index)]):
        raise InputError(f"the benchmark does not test {_example(foreign)}. {_SAME_DATA}")

    table = wanted.merge(table, "left", on=KEY)
    given = ~table["predicted"].fillna("").str.fullmatch(r"|nan|<undefined>|<missing>", case=False)
    started = given.groupby([table["track"], table["protocol"]]).transform("any")
    if not started.any():
        raise InputError("there is no prediction in it.")
    if len(lacking := table[started & ~given]):
        raise InputError(
            f"there is no prediction for {_example(lacking)}. A protocol must be given in full or not at all. "
            'Write "?" where the method gives no diagnosis.'
        )

    table, by_name = table[started], {trial.name: trial for trial in trials}
    if "recorded" in table and len(
        other := table[~table["recorded"].isin([""]) & (table["recorded"] != table["fault"])]
    ):
        raise InputError(f"`recorded` is not this data set's label in {_example(other)}. {_SAME_DATA}")
    known = {*MEANINGS, *(label for trial in trials for label in trial.classes)}
    codes = {label: label if label in known else fault_code(label) for label in table["predicted"].unique()}
    parts = []
    for (track, protocol), part in table.groupby(["track", "protocol"], sort=False):
        trial, where = by_name[part["trial"].iloc[0]], f'on the track "{track}", the method'
        names = trial.classes
        checked = part[KEY].assign(predicted=checked_labels(part["predicted"].map(codes), len(part), names, where))
        try:
            check_t1_t2_apart(checked["predicted"], trial)
        except InputError as error:
            if "recorded" not in part:
                raise
            # Version 0.2.0 accepted such answers, and the files that it wrote must still open.
            warnings.warn(f"T12 is counted as wrong. {error}", stacklevel=2)
        if track == DETECTION and FAULT_SCORE in part:
            checked = checked.join(_fault_score(part))
        parts.append(checked.join(_probabilities(part, checked, names)) if protocol in WITH_PROBABILITIES else checked)
    return pd.concat(parts).sort_index().reset_index(drop=True)


def _numbers(part: pd.DataFrame, columns: list[str], for_blank: str) -> pd.DataFrame:
    """These columns as numbers, with NaN for other text; or no column, if all of their cells are blank."""
    text = part.reindex(columns=columns).astype("str").fillna("")
    blank = text.apply(lambda column: column.str.fullmatch("|nan", case=False))
    if blank.all(axis=None):
        return text[[]]
    return text.mask(blank, for_blank).apply(lambda cells: pd.to_numeric(cells.str.replace(",", "."), errors="coerce"))


def _fault_score(part: pd.DataFrame) -> pd.DataFrame:
    score = _numbers(part, [FAULT_SCORE], for_blank="")
    if len(wrong := part[score.isna().any(axis=1)]):
        raise InputError(
            f"{FAULT_SCORE} must be a number in every row of {DETECTION}, but is not in {_example(wrong)}."
        )
    return score


def _probabilities(part: pd.DataFrame, checked: pd.DataFrame, classes: list[str]) -> pd.DataFrame:
    """A column for each class, or none if the file gives no probabilities for these rows."""
    if (p := _numbers(part, probability_columns(classes), for_blank="0")).empty:
        return p
    if len(wrong := part[~((p >= 0).all(axis=1) & ((p.sum(axis=1) - 1).abs() <= _ROUNDING + 1e-9))]):
        raise InputError(f"{', '.join(p)} must be probabilities that add up to 1, but are not in {_example(wrong)}.")
    # Programs sort the classes alphabetically, so columns are easily given the wrong names.
    answered = p.to_numpy()[checked["predicted"].to_numpy()[:, None] == np.array(classes, dtype=object)]
    if np.mean(answered >= p.max(axis=1)[checked["predicted"].isin(classes)]) < 0.75:
        raise InputError(
            f"in {part['trial'].iloc[0]} and the trials like it, the predicted class is often not the likeliest. "
            f"Check that each of {', '.join(p)} holds the probability of the class that it names."
        )
    return p
