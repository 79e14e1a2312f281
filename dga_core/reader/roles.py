"""What the columns of a table mean: the gases, the transformer, the date, the age, the fluid and O2/N2."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dga_core._utils.errors import InputError
from dga_core._utils.notes import Notes
from dga_core.gases import gas_columns
from dga_core.reader.cells import column_text, name_keys
from dga_core.reader.dates import read_dates
from dga_core.reader.names import DITTO, ROLES, columns_for, gas_named, is_measure, ppm_per_unit, role_named
from dga_core.reader.numbers import MAX_PPM, NumberColumn, as_typed
from dga_core.reader.samples import READING_NOTE, detection_limit_header
from dga_core.vocabulary import GASES

MAX_AGE_YEARS = 120
_NOT_GIVEN = rf"[-–—?]*|n/?a|nan|none|null|unknown|{DITTO}"
_MINERAL = r"mineral|minérale?|naphthen|paraffin|矿物|минерал"
_OTHER_FLUID = (
    r"(?:^|[^a-z])[eé]ster|fr\s?-?3|midel|envirotemp|biotemp|v[eé]g[eé]ta|soy|rapeseed|sili[ck]on|pdms|askarel"
    r"|酯|硅油|植物油|эфир|силикон"
)
_TAP_CHANGER = r"(?:^|[^a-z])o?ltc(?:$|[^a-z])|tap\W?chang|diverter|selector|conmutador|stufenschalter|有载|分接|рпн"
_OTHER_COMPARTMENT = rf"{_TAP_CHANGER}|bushing|cable\W?box|套管"
_MAIN_TANK = r"main|本体|(?:with|without|no|non|w/o)\W+(?:o?ltc|tap)"


@dataclass(frozen=True)
class TypedSamples:
    """A table's samples as numbers, dates and names. Each array has an entry per row, and NaN means unknown.

    Attributes
    ----------
    table : DataFrame
        The table as it was given.
    taken : dict
        The headers that were taken for each role.
    ppm : dict
        The concentration of the five gases, CO and CO2. It is NaN in a row that is not `usable`.
    detection_limit : dict
        For a gas that some row reports as "<x": x in those rows, where `ppm` is 0, and 0 in the others.
    o2_n2, age_years : ndarray
    transformer : ndarray of int
        Each row's position in `transformer_names`, or -1 where no transformer is named.
    transformer_names : list of str
    date : ndarray of datetime64
        The sampling date. It is read only if the table names transformers.
    usable : ndarray of bool
        Whether the row holds five readable gases from the mineral oil of a main tank.
    notes : Notes
        Why a row is not usable, and what else was noticed in it.
    """

    table: pd.DataFrame
    taken: dict[str, list[Any]]
    ppm: dict[str, np.ndarray]
    detection_limit: dict[str, np.ndarray]
    o2_n2: np.ndarray
    age_years: np.ndarray
    transformer: np.ndarray
    transformer_names: list[str]
    date: np.ndarray
    usable: np.ndarray
    notes: Notes

    def text(self, role: str, rows: np.ndarray) -> pd.Series:
        """These rows of the column that was taken for `role`, as typed. They are empty if none was taken."""
        if role not in self.taken:
            return pd.Series("", range(len(rows)), dtype="str")
        return column_text(self.table[self.taken[role][0]].iloc[rows]).reset_index(drop=True)

    def columns_taken(self) -> str:
        """A sentence that says which column was taken for what."""
        taken = [f"{role} from " + " and ".join(map(repr, names)) for role, names in self.taken.items()]
        sentence = f"Read {', '.join(taken)}." if taken else ""
        if missing := [role for role in ("transformer", "date") if role not in self.taken]:
            options = " and ".join(f"--column {role}=HEADER" for role in missing)
            sentence += f" With no {' or '.join(missing)} column, each sample is judged alone; name one with {options}."
        return sentence.strip()


def typed_samples(
    samples: Any, columns: Mapping[str, Any] | None = None, date_order: str | None = None
) -> TypedSamples:
    """Find and read the columns of a table, of an (n, 5) array of ppm, or of one sample as a dict.

    `columns` maps any of ROLES to its header, or to "" for none. The choices that `read_samples` was given hold too.

    >>> gases = dict.fromkeys(GASES, 1)
    >>> typed_samples(gases | {"Equipment": "T1", "Updated by": "JS", "Ratio_O2_N2": "0,05"}).taken
    {'transformer': ['Equipment'], 'O2/N2': ['Ratio_O2_N2']}
    """
    table = _as_table(samples)
    finder = _Finder(table, columns)
    notes = Notes(len(table))
    ppm, usable = _five_gases(table, notes)
    transformer, names = _transformers(finder)
    usable &= _is_main_tank_mineral_oil(finder, notes)
    ppm |= {gas: _other_gas(table, gas)[0] for gas in ("CO", "CO2")}
    limits = {
        gas: np.where(ppm[gas] == 0, np.nan_to_num(_numbers(table[header])), 0)
        for gas in ppm
        if (header := detection_limit_header(gas)) in table
    }
    date = _dates(finder, transformer, date_order or table.attrs.get("date_order"), notes, usable)
    o2_n2, age = _oxygen_ratio(finder, notes), _age_years(finder, notes)
    ppm = {gas: np.where(usable, values, np.nan) for gas, values in ppm.items()}
    finder.take("id", finder.find("id")[:1])
    taken = {role: finder.taken[role] for role in ROLES if role in finder.taken}
    return TypedSamples(table, taken, ppm, limits, o2_n2, age, transformer, names, date, usable, notes)


class _Finder:
    """Finds each role's columns, by the user's choice or else by their headers, and records which were taken."""

    def __init__(self, table: pd.DataFrame, columns: Mapping[str, Any] | None) -> None:
        self.table = table
        self.taken: dict[str, list[Any]] = {}
        self.chosen = {role: name for role, name in table.attrs.get("columns", {}).items() if name in ("", *table)}
        for key, header in (columns or {}).items():
            if (role := role_named(key)) is None:
                raise InputError(f"{key} is not one of the columns that can be chosen: {', '.join(ROLES)}.")
            if header and header not in table:
                raise InputError(f'the table has no column "{header}" to take for the {role}.')
            self.chosen[role] = header

    def find(self, role: str) -> list[Any]:
        if role in self.chosen:
            return [self.chosen[role]] if self.chosen[role] else []
        return [header for header in columns_for(role, self.table.columns) if header not in self.chosen.values()]

    def take(self, role: str, headers: list[Any]) -> list[Any]:
        if headers:
            self.taken[role] = headers
        return headers

    def cells(self, header: Any) -> tuple[np.ndarray, pd.Series]:
        """Each row's position among the column's distinct cells, and those as text: "" if they say "unknown"."""
        position, distinct = pd.factorize(self.table[header], use_na_sentinel=False)
        text = column_text(pd.Series(np.asarray(distinct, dtype=object))).str.strip()
        if (repeats := text.str.fullmatch(DITTO, case=False).to_numpy()[position]).any():
            position = position[np.maximum.accumulate(np.where(repeats, 0, np.arange(len(position))))]
        return position, text.mask(text.str.fullmatch(_NOT_GIVEN, case=False), "")

    def is_given(self, header: Any) -> np.ndarray:
        position, text = self.cells(header)
        return (text != "").to_numpy()[position]


def _as_table(samples: Any) -> pd.DataFrame:
    if isinstance(samples, dict | pd.Series):
        samples = pd.DataFrame([samples] if all(np.ndim(value) == 0 for value in dict(samples).values()) else samples)
    if not isinstance(samples, pd.DataFrame):
        return pd.DataFrame(gas_columns(samples), columns=GASES).astype(_float_type(samples))
    gas_columns(samples.head(0))  # It says which gases are absent or doubled.
    if samples.columns.has_duplicates:
        doubled = samples.columns[samples.columns.duplicated()]
        if unclear := [name for name in doubled if gas_named(str(name)) or any(columns_for(r, [name]) for r in ROLES)]:
            raise InputError(f'The table has two columns named "{unclear[0]}". Drop or rename one of them.')
    in_index = [name for name in samples.index.names if isinstance(name, str) and name not in samples]
    return samples.assign(**{name: samples.index.get_level_values(name) for name in in_index})


def _float_type(samples: Any) -> type:
    return np.float32 if getattr(samples, "dtype", None) == np.float32 else float


def _five_gases(table: pd.DataFrame, notes: Notes) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The gases in ppm, and which rows have all five. A row without them gets a note, unless it has one already."""
    said = table[READING_NOTE].fillna("") if READING_NOTE in table else pd.Series("", table.index)
    notes.add_texts(said)
    gases = pd.DataFrame({gas: as_typed(table[gas]).to_numpy(na_value=np.nan) for gas in GASES}, copy=False)
    ppm, unexplained = dict(zip(GASES, gas_columns(gases).T)), (said == "").to_numpy()
    usable = np.ones(len(table), dtype=bool)
    for gas, values in ppm.items():
        impossible = (values < 0) | (values > MAX_PPM)
        notes.add(np.isnan(values) & unexplained, f"{gas} is missing")
        notes.add(impossible & unexplained, f"{gas} is negative or impossibly large")
        usable &= ~(impossible | np.isnan(values))
    return ppm, usable


def _numbers(column: pd.Series, per_cent: float = np.nan) -> np.ndarray:
    """A column as floats, with NaN for a cell that is not a number of 0 or more."""
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        values = as_typed(column).to_numpy(dtype=float, na_value=np.nan)
    else:
        values = NumberColumn(column).numbers(per_cent)
    return np.where((values >= 0) & np.isfinite(values), values, np.nan)


def _other_gas(table: pd.DataFrame, gas: str) -> tuple[np.ndarray, Any]:
    """One of CO, CO2, O2 and N2 in ppm, and its header."""
    header = gas if gas in table else next((name for name in table if gas_named(str(name)) == gas), None)
    if header is None:
        return np.full(len(table), np.nan), None
    ppm = _numbers(table[header]) * ppm_per_unit(str(header))
    return np.where(ppm <= MAX_PPM, ppm, np.nan), header


def _oxygen_ratio(finder: _Finder, notes: Notes) -> np.ndarray:
    """From the two gases, or from a column of the ratio in the rows that lack them or if the user chose it."""
    ratio, headers = np.full(len(finder.table), np.nan), []
    (oxygen, oxygen_header), (nitrogen, nitrogen_header) = (_other_gas(finder.table, gas) for gas in ("O2", "N2"))
    if oxygen_header and nitrogen_header and "O2/N2" not in finder.chosen:
        ratio, headers = oxygen / np.where(nitrogen > 0, nitrogen, np.nan), [oxygen_header, nitrogen_header]
    for header in finder.find("O2/N2")[:1]:
        scale = 100 if "%" in str(header) else 1
        stated = _numbers(finder.table[header], per_cent=scale / 100) / scale
        ratio, headers = np.where(np.isnan(ratio), stated, ratio), [*headers, header]
        notes.add(np.isnan(ratio) & finder.is_given(header), "O2/N2 is not a number, and is taken as unknown")
    finder.take("O2/N2", headers)
    return ratio


def _age_years(finder: _Finder, notes: Notes) -> np.ndarray:
    if not (headers := finder.take("age", finder.find("age")[:1])):
        return np.full(len(finder.table), np.nan)
    position, text = finder.cells(headers[0])
    per_year = next((n for word, n in (("month", 12), ("day", 365.25)) if word in str(headers[0]).lower()), 1)
    years = _numbers(text.str.replace(r"(?i)\s*(?:y[a-z]*|年)$", "", regex=True))[position] / per_year
    unusable = (text != "").to_numpy()[position] & ~(years <= MAX_AGE_YEARS)  # Such as a year of manufacture.
    notes.add(unusable, "the age is not a number of years, and is taken as unknown")
    return np.where(unusable, np.nan, years)


def _named(finder: _Finder, header: Any) -> tuple[np.ndarray, np.ndarray]:
    """A number for each row's name, or -1 if it has none, and the names. Case and spacing do not matter."""
    position, text = finder.cells(header)
    key = name_keys(text)
    number = pd.factorize(key.mask(key == ""))[0]
    return number[position], text[number >= 0].groupby(number[number >= 0]).first().to_numpy(dtype=object)


def _transformers(finder: _Finder) -> tuple[np.ndarray, list[str]]:
    """Each row's transformer and the names. A name that recurs at other sites or with other serials is split."""
    headers = finder.find("transformer")
    if "transformer" not in finder.chosen:
        # "Group" is a transformer only in labelled data, and "Unit" only if it holds no unit of measurement.
        headers = [header for header in headers if str(header).strip().lower() != "group"]
        headers += [name for name in finder.find("units") if not any(map(is_measure, finder.cells(name)[1][:100]))]
    if not (headers := [header for header in headers if finder.is_given(header).any()]):
        return np.full(len(finder.table), -1), []
    headers = [header for header in headers if not _counts_rows(finder, header)] or headers[:1]
    number, names = _named(finder, headers[0])
    finder.take("transformer", headers[:1])

    travels = re.search("(?i)serial", str(headers[0])) and "site" not in finder.chosen
    for role, others in (("transformer", headers[1:]), ("site", [] if travels else finder.find("site"))):
        for header in others:
            other, other_names = _named(finder, header)
            both = (number >= 0) & (other >= 0)
            is_shared = pd.Series(other[both]).groupby(number[both]).nunique().reindex(range(len(names))) > 1
            if (split := both & is_shared.to_numpy()[number]).any():
                finder.take(role, [*finder.taken.get(role, []), header])
                pair, pairs = pd.factorize(number[split] * len(other_names) + other[split])
                number[split] = len(names) + pair
                first, second = np.divmod(pairs, len(other_names))
                names = np.r_[names, names[first] + " (" + other_names[second] + ")"]
    return number, list(names)


def _counts_rows(finder: _Finder, header: Any) -> bool:
    """Whether a column such as "Serial No" holds 1, 2, 3 and so on, with no number twice."""
    position, text = finder.cells(header)
    return len(text) == len(position) and text.str.fullmatch(r"\d+").all() and text.astype(float).max() <= len(text)


def _dates(finder: _Finder, transformer: np.ndarray, order: str | None, notes: Notes, usable: np.ndarray) -> np.ndarray:
    """Dates matter only within a transformer's history. So without transformers they are shown, but not read."""
    dates, headers = np.full(len(transformer), np.datetime64("NaT", "s")), finder.find("date")
    headers = [header for header in headers if finder.is_given(header).any()]
    if finder.take("date", headers[:1]) and "transformer" in finder.taken:
        dates = read_dates(finder.table[headers[0]], order)
        notes.add(usable & np.isnat(dates), "the date is missing or unreadable, so the sample is judged alone")
        notes.add(usable & (transformer < 0), "no transformer is named, so the sample is judged alone")
    return dates


def _is_main_tank_mineral_oil(finder: _Finder, notes: Notes) -> np.ndarray:
    """The limits, the rules and the model are all for mineral oil from a transformer's main tank."""
    accepted = np.ones(len(finder.table), dtype=bool)

    def says(text: pd.Series, words: str) -> pd.Series:
        return text.str.lower().str.contains(words)

    def note(position: np.ndarray, text: pd.Series, where: pd.Series, words: str) -> np.ndarray:
        notes.choose(position, ('"' + text + f'" {words}').where(where, "").tolist())
        return where.to_numpy()[position]

    fluids, compartments = (finder.take(role, finder.find(role)) for role in ("fluid", "compartment"))
    searched = dict.fromkeys([*fluids, *compartments], _OTHER_COMPARTMENT)
    if not compartments and "compartment" not in finder.chosen:  # It may be part of a name, as in "T1 OLTC".
        searched |= dict.fromkeys(finder.taken.get("transformer", []), _TAP_CHANGER)
    for header, words in searched.items():
        position, text = finder.cells(header)
        elsewhere = says(text, words) & ~says(text, _MAIN_TANK)
        accepted &= ~note(position, text, elsewhere, "is not the main tank, and its oil needs other limits")
        if header in fluids:
            other = says(text, _OTHER_FLUID) | says(text, rf"(?:non|not)\W?(?:{_MINERAL})")
            accepted &= ~note(position, text, other, "is not mineral oil, and needs other limits")
            unknown = says(text, r"[a-z]") & ~(other | elsewhere | says(text, _MINERAL))
            note(position, text, unknown, "is taken to be mineral oil")
    return accepted
