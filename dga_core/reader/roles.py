"""What the columns of a table mean: the gases, the transformer, the date, the age, the fluid and O2/N2."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dga_core._utils.errors import InputError
from dga_core._utils.notes import Notes
from dga_core.gases import gas_columns
from dga_core.reader.cells import column_text
from dga_core.reader.dates import read_dates
from dga_core.reader.finder import ColumnFinder, find_transformers
from dga_core.reader.names import ROLES, columns_for, gas_named, is_qualified, ppm_per_unit
from dga_core.reader.numbers import MAX_PPM, NumberColumn, as_typed
from dga_core.reader.samples import READING_NOTE, detection_limit_header, lower_bound_header
from dga_core.vocabulary import GASES

MAX_AGE_YEARS = 120
NAME_FROM_ABOVE = "the row names no transformer, and is taken to continue the one above"
NOT_A_MAIN_TANK = "is not a power transformer's main tank, and its oil needs other limits"
_MINERAL = r"mineral|minérale?|naphthen|paraffin|矿物|минерал"
_OTHER_FLUID = (
    r"(?:^|[^a-z])[eé]ster|fr\s?-?3|midel|envirotemp|biotemp|v[eé]g[eé]ta|soy|rapeseed|sili[ck]on|pdms|askarel"
    r"|酯|硅油|植物油|эфир|силикон"
)
_TAP_CHANGER = r"(?:^|[^a-z])o?ltc(?:$|[^a-z])|tap\W?chang|diverter|selector|conmutador|stufenschalter|有载|分接|рпн"
_OTHER_EQUIPMENT = (
    r"bushing|cable(?:$|\W?box)|breaker|switchgear|recloser"
    r"|(?:current|potential|instrument|^voltage)\W?transformer|套管|断路器|互感器"
)
_MAIN_TANK = r"main\W?tank|本体"
# A transformer that has a tap changer, or has none.
_MENTIONS_TAP_CHANGER = (
    r"main|(?:with|without|no|non|w/o|\bw)\W+(?:o?ltc|tap|on\W?load)|(?:ltc|changer|changing)\W+transformer|调压变"
)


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
        The concentration of the five gases, CO and CO2. It is NaN in a row that is not `in_scope`.
    at_least : dict
        The same, with x for a gas that is reported as ">x".
    detection_limit : dict
        For a gas that some row reports as "<x": x in those rows, where `ppm` is 0, and 0 in the others.
    o2_n2, age_years : ndarray
    transformer : ndarray of int
        Each row's position in `transformer_names`, or -1 where no transformer is named.
    transformer_names : list of str
    date : ndarray of datetime64
        The sampling date. It is NaT if it lies in the future, or if no history or age needs it.
    in_scope : ndarray of bool
        Whether the row is of mineral oil from a main tank.
    notes : Notes
        Why a row cannot be diagnosed, and what else was noticed in it.
    """

    table: pd.DataFrame
    taken: dict[str, list[Any]]
    ppm: dict[str, np.ndarray]
    at_least: dict[str, np.ndarray]
    detection_limit: dict[str, np.ndarray]
    o2_n2: np.ndarray
    age_years: np.ndarray
    transformer: np.ndarray
    transformer_names: list[str]
    date: np.ndarray
    in_scope: np.ndarray
    notes: Notes

    @cached_property
    def complete(self) -> np.ndarray:
        """Whether a row has all five gases."""
        return np.all([np.isfinite(self.ppm[gas]) for gas in GASES], axis=0)

    @cached_property
    def no_gas(self) -> np.ndarray:
        """Whether no gas reaches 1 ppm, as in a placeholder for a pending result or in values that are per cent."""
        return np.all([self.ppm[gas] < 1 for gas in GASES], axis=0)

    def text(self, role: str, rows: np.ndarray) -> pd.Series:
        """These rows of the column that was taken for `role`, as typed. They are empty if none was taken."""
        if role not in self.taken:
            return pd.Series("", range(len(rows)), dtype="str")
        return column_text(self.table[self.taken[role][0]].iloc[rows]).reset_index(drop=True)

    def columns_taken(self) -> str:
        """A sentence that says which column was taken for what."""
        taken = [f"{role} from " + " and ".join(map(repr, names)) for role, names in self.taken.items()]
        sentence = f"Read {', '.join(taken)}." if taken else ""
        if not self.transformer_names:
            sentence += (
                " With no transformer column, each sample is judged alone; name one with --column transformer=HEADER,"
                " or give --transformer NAME if the whole file is one unit's history."
            )
        elif "date" not in self.taken:
            sentence += " With no date column, each sample is judged alone; name one with --column date=HEADER."
        return sentence.strip()


def typed_samples(
    samples: Any, columns: Mapping[str, Any] | None = None, date_order: str | None = None, name: str | None = None
) -> TypedSamples:
    """Find and read the columns of a table, of an (n, 5) array of ppm, or of one sample as a dict.

    `columns` maps any of ROLES to its header, or to "" for none. The choices that `read_samples` was given hold too.
    With a `name`, every row is a sample of that one transformer.

    >>> gases = dict.fromkeys(GASES, 1)
    >>> typed_samples(gases | {"Equipment": "T1", "Updated by": "JS", "Ratio_O2_N2": "0,05"}).taken
    {'transformer': ['Equipment'], 'O2/N2': ['Ratio_O2_N2']}
    """
    table = _as_table(samples)
    finder, notes = ColumnFinder(table, columns), Notes(len(table))
    ppm = _five_gases(table, notes) | {gas: _other_gas(table, gas)[0] for gas in ("CO", "CO2")}
    transformer, names = (np.zeros(len(table), dtype=int), [name]) if name else find_transformers(finder)
    in_scope = _is_main_tank_mineral_oil(finder, notes)
    ppm = {gas: np.where(in_scope, values, np.nan) for gas, values in ppm.items()}
    at_least, limits = dict(ppm), {}
    for gas in ppm:
        if (header := lower_bound_header(gas)) in table:
            at_least[gas] = np.where(np.isnan(ppm[gas]) & in_scope, _numbers(table[header]), ppm[gas])
        if (header := detection_limit_header(gas)) in table:
            limits[gas] = np.where(ppm[gas] == 0, np.nan_to_num(_numbers(table[header])), 0)

    has_gas = np.isfinite(list(at_least.values())).any(axis=0)
    for header in finder.taken.get("transformer", [])[:1]:
        continued = (transformer >= 0) & ~finder.is_given(header)
        transformer[continued & ~has_gas] = -1  # A footnote or a total is no sample of the transformer above it.
        notes.add(continued & has_gas, NAME_FROM_ABOVE)
    since_a_year = any((_numbers(table[header]) > 1900).any() for header in finder.find("age")[:1])
    date = _dates(finder, date_order or table.attrs.get("date_order"), needed=bool(names) or since_a_year)
    in_future = date >= np.datetime64("today") + np.timedelta64(2, "D")  # It may be tomorrow at the sampling site.
    if names and "date" in finder.taken:
        notes.add(has_gas & np.isnat(date), "the date is missing or unreadable, so the sample is judged alone")
        notes.add(has_gas & in_future, "the date is after today, so the sample is judged alone")
        notes.add(has_gas & (transformer < 0), "no transformer is named, so the sample is judged alone")
    date = np.where(in_future, np.datetime64("NaT", "s"), date)
    o2_n2, age = _oxygen_ratio(finder, notes), _age_years(finder, date, notes)
    finder.take("id", finder.find("id")[:1])
    taken = {role: finder.taken[role] for role in ROLES if role in finder.taken}
    return TypedSamples(table, taken, ppm, at_least, limits, o2_n2, age, transformer, names, date, in_scope, notes)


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


def _five_gases(table: pd.DataFrame, notes: Notes) -> dict[str, np.ndarray]:
    """The gases in ppm. One that is missing or impossible is NaN, and its row gets a note unless it has one."""
    said = table[READING_NOTE].fillna("") if READING_NOTE in table else pd.Series("", table.index)
    notes.add_texts(said)
    gases = pd.DataFrame({gas: as_typed(table[gas]).to_numpy(na_value=np.nan) for gas in GASES}, copy=False)
    ppm, unexplained = {}, (said == "").to_numpy()
    for gas, values in zip(GASES, gas_columns(gases).T):
        impossible = (values < 0) | (values > MAX_PPM)
        notes.add(np.isnan(values) & unexplained, f"{gas} is missing")
        notes.add(impossible & unexplained, f"{gas} is negative or impossibly large")
        ppm[gas] = np.where(impossible, np.nan, values)
    return ppm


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


def _oxygen_ratio(finder: ColumnFinder, notes: Notes) -> np.ndarray:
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


def _age_years(finder: ColumnFinder, date: np.ndarray, notes: Notes) -> np.ndarray:
    """From a column of ages, or of the years or dates in which the transformers were made or put in service."""
    if not (headers := finder.take("age", finder.find("age")[:1])):
        return np.full(len(finder.table), np.nan)
    position, text = finder.cells(headers[0])
    per_year = next((n for word, n in (("month", 12), ("day", 365.25)) if word in str(headers[0]).lower()), 1)
    years = _numbers(text.str.replace(r"(?i)\s*(?:y[a-z]*|年)$", "", regex=True))[position] / per_year
    since = text.str.extract(r"(?<![0-9])((?:19|20)[0-9]{2})(?![0-9])")[0].to_numpy(dtype=float)[position]
    if per_year == 1:
        years = np.where(np.isnan(since), years, pd.DatetimeIndex(date).year - since)
    unusable = (text != "").to_numpy()[position] & ~((years >= 0) & (years <= MAX_AGE_YEARS))
    notes.add(
        unusable, "the age is neither a number of years nor a year before a sampling date, and is taken as unknown"
    )
    return np.where(unusable, np.nan, years)


def _dates(finder: ColumnFinder, order: str | None, needed: bool) -> np.ndarray:
    """The sampling dates. Unless they are `needed` for a history or an age, they are shown but not read."""
    headers = [header for header in finder.find("date") if finder.is_given(header).any()]
    plain = [header for header in headers if "date" in finder.chosen or not is_qualified(str(header))]
    doubled = [header for header in headers if plain and str(header).startswith(f"{plain[0]} (column ")]
    if needed and headers and (doubled or not plain):
        raise InputError(
            f"It is not clear whether {' or '.join(map(repr, headers))} holds the day of sampling. Name that column "
            "with --column date=HEADER, or give --column date= to judge each sample alone."
        )
    if not (finder.take("date", plain[:1]) and needed):
        return np.full(len(finder.table), np.datetime64("NaT", "s"))
    return read_dates(finder.table[plain[0]], order)


def _is_main_tank_mineral_oil(finder: ColumnFinder, notes: Notes) -> np.ndarray:
    """The limits, the rules and the model are all for mineral oil from a transformer's main tank."""
    accepted = np.ones(len(finder.table), dtype=bool)

    def says(text: pd.Series, words: str) -> pd.Series:
        return text.str.lower().str.contains(words)

    def note(position: np.ndarray, text: pd.Series, where: pd.Series, words: str) -> np.ndarray:
        notes.choose(position, ('"' + text + f'" {words}').where(where, "").tolist())
        return where.to_numpy()[position]

    fluids, compartments = (finder.take(role, finder.find(role)) for role in ("fluid", "compartment"))
    searched = [*fluids, *compartments]
    # Without such a column, a tap changer may be part of a name, as in "T1 OLTC".
    named = finder.taken.get("transformer", []) if not compartments and "compartment" not in finder.chosen else []
    for header in dict.fromkeys([*searched, *named]):
        position, text = finder.cells(header)
        elsewhere = says(text, _TAP_CHANGER) & ~says(text, _MENTIONS_TAP_CHANGER)
        if re.search("(?i)(?:equipment|apparatus|asset).?type|设备类型", str(header)):
            elsewhere &= ~says(text, r"transformer\s*[(,]")  # As a type, "Transformer (LTC)" is one that has it.
        if header in searched:
            elsewhere |= says(text, _OTHER_EQUIPMENT)
        elsewhere &= ~says(text, _MAIN_TANK)
        accepted &= ~note(position, text, elsewhere, NOT_A_MAIN_TANK)
        if header in fluids:
            other = says(text, _OTHER_FLUID) | says(text, rf"(?:non|not)\W?(?:{_MINERAL})")
            accepted &= ~note(position, text, other, "is not mineral oil, and needs other limits")
            unknown = says(text, r"[a-z]") & ~(other | elsewhere | says(text, _MINERAL))
            note(position, text, unknown, "is taken to be mineral oil")
    return accepted
