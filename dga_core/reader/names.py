"""What people call the gases, the faults and the other columns of a lab file."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache

from dga_core.vocabulary import MEANINGS

# English, Chinese, Spanish, French, German, Portuguese and Russian, without accents; a few common slips.
_GAS_WORDS = {
    "H2": "hydrogen 氢气 氢 氫氣 氫 hidrogeno hydrogene wasserstoff hidrogenio водород",
    "CH4": "methane 甲烷 metano methan метан",
    "C2H6": "ethane 乙烷 etano ethan этан",
    "C2H4": "ethylene ethene 乙烯 etileno eteno ethylen ethen athylen этилен",
    "C2H2": "acetylene ethyne acethylene 乙炔 acetileno etino acetylen azetylen ethin ацетилен",
    "CO": "carbonmonoxide 一氧化碳 monoxidodecarbono monoxydedecarbone kohlenmonoxid kohlenstoffmonoxid "
    "оксидуглерода окисьуглерода монооксидуглерода",
    "CO2": "carbondioxide 二氧化碳 dioxidodecarbono dioxydedecarbone kohlendioxid kohlenstoffdioxid "
    "диоксидуглерода двуокисьуглерода",
    "O2": "oxygen oxigen 氧气 氧 氧氣 oxigeno oxygene sauerstoff oxigenio кислород",
    "N2": "nitrogen 氮气 氮 氮氣 nitrogeno azote stickstoff nitrogenio azoto азот",
}
ALL_GASES = tuple(_GAS_WORDS)
_GAS_OF = {word: gas for gas, words in _GAS_WORDS.items() for word in (gas.lower(), *words.split())}

# Within a role, earlier words are the likelier meaning.
_ROLE_WORDS = {
    "fault": "fault faulttype faultcode faultclass faultlabel 故障类型 故障類型 故障 label class diagnosis "
    "类别 标签 act",
    "transformer": "transformerid transformer codetx transformertag transformercode transformerno transformernumber "
    "transformername txid trafoid idtrafo trafo unitid unitno unitnumber unitname assetid assetno assetnumber "
    "assettag assetname asset equipmentid equipmentno equipmentnumber equipmenttag equipmentname serialnumber "
    "serialno serial tagno tagnumber equipment apparatus 变压器编号 变压器名称 变压器 设备编号 设备名称 设备 "
    "transformador transformateur transformator трансформатор equipo equipement equipamento",
    # Whatever tells two transformers of one name apart.
    "site": "substation substationname substationid substationno substationcode station stationname stationid site "
    "sitename siteid plant plantname powerplant location locationname customer customername client owner 变电站 "
    "facility facilityname 变电站名称 站名 厂站 厂站名称 subestacion subestacao poste umspannwerk standort подстанция "
    "phase 相别 相序 fase фаза",
    # The day of sampling comes first. A date of manufacture, of installation or of an edit is never taken.
    "date": "sampledate samplingdate datesampled dateofsampling dateofsample sampleday sampled sampledon sampledat "
    "sampledatetime collectiondate datecollected 取样日期 采样日期 采集日期 取样时间 采样时间 采集时间 fechademuestreo "
    "fechademuestra datedeprelevement probenahmedatum entnahmedatum datadacoleta datadecoleta датаотбора date datetime "
    "dateandtime timestamp 日期 fecha datum дата testdate datetested measurementdate readingdate analysisdate "
    "dateofanalysis 试验日期 分析日期 检测日期 sampletime samplingtime 时间",
    "fluid": "fluid fluidtype typeoffluid insulatingfluid dielectricfluid liquid liquidtype insulatingliquid oiltype "
    "typeofoil insulatingoil oil coolant 油种 油品 油类型 绝缘油 绝缘油类型 fluido tipodeaceite aceite fluide "
    "typedhuile huile olsorte oltyp isolierflussigkeit tipodeoleo oleo типмасла",
    "compartment": "compartment tank tanktype samplepoint samplingpoint samplelocation samplesource sampledfrom "
    "component equipmenttype apparatustype assettype 取样部位 取样位置 采样部位 设备类型 compartimento compartiment",
    "id": "id sampleid sample sampleno samplenumber 样品编号 样本编号 编号 序号 muestra echantillon probe "
    "amostra проба",
    "age": "age ageyears ageyr ageyrs ageinyears agemonths agedays transformerage unitage "
    "serviceage yearsinservice serviceyears 运行年限 edad alter idade возраст yearenergized yearenergised "
    "yearinservice inserviceyear inservicedate yearcommissioned commissioningyear commissioningdate yearinstalled "
    "installationyear installationdate yearofmanufacture manufactureyear manufacturingyear dateofmanufacture yearbuilt "
    "投运年份 投运日期 出厂年份 出厂日期 baujahr anodefabricacion anodefabricacao",
    "units": "unit units uom 单位 einheit unidad unidades unidade unite едизм единицаизмерения",
    "O2/N2": "o2n2 o2n2ratio ratioo2n2 o2ton2 o2ton2ratio oxygennitrogen oxygennitrogenratio oxygentonitrogenratio "
    "氧氮比 relaciono2n2 rapporto2n2 relacaoo2n2 o2n2verhaltnis",
}
# What a user can choose with `--column`, besides the gases.
ROLES = ("transformer", "site", "date", "age", "fluid", "compartment", "O2/N2", "id")
DITTO = r"[\"”〃]|ditto|同上"  # A cell that repeats the one above it.

_FAULT_WORDS = {
    "N": "nf ok nofault healthy normalageing normalaging 正常 正常状态 无故障",
    "PD": "partialdischarges corona 局部放电 局放",
    "D1": "led dischargeoflowenergy dischargesoflowenergy sparkdischarge sparking 低能放电 低能量放电 火花放电",
    "D2": "hed dischargeofhighenergy dischargesofhighenergy arcdischarge arcing arc 高能放电 高能量放电 电弧放电",
    "T1": "lowtemperatureoverheating lowtemperaturethermalfault 低温过热",
    "T2": "mediumtemperatureoverheating middletemperatureoverheating mediumtemperaturethermalfault "
    "overheating300700c 中温过热",
    "T12": "lto t1t2 lowmiddletemperatureoverheating lowandmediumtemperatureoverheating "
    "lowmediumtemperatureoverheating 中低温过热",
    "T3": "hto hightemperatureoverheating hightemperaturethermalfault 高温过热",
    "D1+T": "低能放电兼过热",
    "D2+T": "高能放电兼过热 电弧放电兼过热",
    "DT": "放电兼过热",
    "T": "thermal thermalfault overheating 过热",
}
# Traditional forms, and the look-alikes that scanning leaves behind.
_PLAIN_HANZI = str.maketrans("屮溫髙電過熱無態狀", "中温高电过热无态状")
_LATIN_TWINS = str.maketrans("сно", "cho")  # Formulas typed in Cyrillic.

_UNIT = r"(?:ppmv?|ppb|[uμ]l\s*/?\s*l|ml\s*/\s*m3|мкл\s*/\s*л|ml\s*/\s*l|‰|%)"
_PPM_PER = {"%": 1e4, r"‰|\bml\s*/\s*l\b": 1e3, "ppb": 1e-3}
_FILLER = r"dissolved|gas|content|concentration|conc|value|in oil|vol|v/v|in|含量|浓度|об"
_DERIVED = (
    r"[/δ]|(?<![a-z])(?:rat(?:e|io)|roc|delta|change|diff|increase|trend|slope|per|day|month|year|limit|bound|threshold"
    r"|alarm|[lm]dl|lo[dq]|status|level|condition|score|flag|code|log|ln|norm|pct|percent|share|uncertainty)s?(?![a-z])"
    r"|速率|增[量长]|比|注意值|限值"
)
_ABOUT_UNITS = (
    r"all|the|of|are|is|in|by|as|note|units?|uom|measure(?:ment|d)?s?|values?|results?|readings?|dissolved|gas(?:es)?|dga"
    r"|oil|analysis|contents?|concentrations?|given|expressed|reported|vol(?:ume)?|v/v|einheit(?:en)?|alle|werte|angaben"
    r"|unidad(?:es|e)?|unites?|valores|valeurs|en|em|单位|气体|含量|浓度|единиц[аы]|измерения"
    r"|концентраци[ия]|содержание|газов|в|об"
)
_ABOUT_A_SAMPLING_DATE = (
    r"[dmyhsajt年月日]+|mon|day|month|year|time|local|utc|gmt|iso|of|sampl\w+|taken|drawn|collect\w+"
)

_KIND_OF_LIMIT = r"(?:ieee|iec|c57|[0-9]+|table|condition|status|upper|lower|alarm|warning|action|typical|detection)"
# The label of a row that holds totals or limits.
SUMMARY = (
    r"(?:grand |sub-?)?totals?|sum|summe|average|avg|mean|median|minimum|maximum|std\.? ?dev|standard deviation"
    rf"|(?:{_KIND_OF_LIMIT}[ .:-]+)*(?:limits?|thresholds?)(?: values?)?(?:[ .:(-]+{_KIND_OF_LIMIT})*"
    r"|(?:alarm|warning|caution|attention|action|typical) (?:value|level)s?"
    r"|mittelwert|grenzwerte?|moyenne|promedio|média|l[ií]mites?|注意值|警示值|报警值|限值|合计|总计|平均值?|итого|среднее"
)


def is_summary_row(row: Iterable[object]) -> bool:
    """Whether a row's first filled cell labels it as totals or limits."""
    label = next(filter(None, (str(cell).strip(" :.()*") for cell in row)), "")
    return re.fullmatch(SUMMARY, label.lower()) is not None


def _plain(text: str) -> str:
    """Lower case, with subscripts and full-width forms flattened and accents dropped."""
    letters = unicodedata.normalize("NFKD", text)
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).casefold()


def _key(text: str) -> str:
    return re.sub(r"[\W_]+", "", _plain(text))


_FAULT_OF = {
    _key(word): code
    for code in MEANINGS
    for word in (code, MEANINGS[code], *_FAULT_WORDS.get(code, "").split())
    if _key(word)
}


def fault_code(label: str) -> str:
    """The IEC code for a label in English or Chinese. A label that we do not know stays as typed.

    >>> [fault_code(label) for label in ("High-energy discharge", "屮温过热", " d1", "bushing")]
    ['D2', 'T2', 'D1', 'bushing']
    """
    words = label.translate(_PLAIN_HANZI).replace("<", "below").replace(">", "above")
    key = "" if "?" in label else _key(words)  # "PD?" is not the same as PD.
    return _FAULT_OF.get(key) or _FAULT_OF.get(
        re.sub(r"^thermal(?:fault)?(.*00)c?$", r"overheating\1c", key), label.strip()
    )


@lru_cache(maxsize=10_000)
def gas_named(header: str) -> str | None:
    """The gas that a column header names, by formula, in words or both. A ratio or a rate names none.

    >>> [gas_named(header) for header in ("C₂H₂ (µL/L)", "Méthane CH4", "CH4/H2", "H2 rate")]
    ['C2H2', 'CH4', None, None]
    """
    text = re.sub(rf"{_UNIT}(?![a-z])", " ", _plain(header).replace("_", " "))
    text = re.sub(rf"(?<![a-zа-я])(?:{_FILLER})(?![a-zа-я])", " ", text)
    # Strip whole names from the front, longest first, so that "Hydrogen (H2)" and "氢气H2" both count.
    rest, found = _key(text), set()
    while rest:
        starts = (word for word in _GAS_OF if word in (rest[: len(word)], _latin(rest[: len(word)])))
        if not (word := max(starts, key=len, default="")):
            return _gas_beside_a_slip(text)
        found.add(_GAS_OF[word])
        rest = rest[len(word) :]
    return found.pop() if len(found) == 1 else None


def _gas_beside_a_slip(text: str) -> str | None:
    """The gas of a formula that stands beside a misspelling of its name, as in "C2H2 Acetilyne"."""
    words = re.findall(r"[^\W_]+", text)
    formulas = [word for word in words if word.upper() in ALL_GASES]
    rest = "".join(word for word in words if word not in formulas)
    if len(formulas) != 1 or any(word in _GAS_OF for word in words if word not in formulas):
        return None
    meant = get_close_matches(rest, [word for word in _GAS_OF if abs(len(word) - len(rest)) <= 2], 1, 0.7)
    return formulas[0].upper() if meant and _GAS_OF[meant[0]] == formulas[0].upper() else None


def formula_in(header: str) -> str | None:
    """The gas whose formula opens a header, whatever follows it, unless the header is a ratio."""
    first = re.match(r"\s*([A-Z0-9]+)(?![a-z0-9]|\s*[/:+]\s*[CHNO])", unicodedata.normalize("NFKC", header))
    return first[1] if first and first[1] in ALL_GASES else None


def may_repeat(header: str) -> str | None:
    """The gas of which a column may hold a second result. A ratio, a rate, a limit or a score is no result.

    >>> [may_repeat(header) for header in ("C2H2 (2)", "Retest acetylene, µL/L", "C2H2 ppm/day", "H2 limit")]
    ['C2H2', 'C2H2', None, None]
    """
    text = _plain(header)
    gases = {_GAS_OF[word] for word in re.findall(rf"(?<![a-zа-я0-9])(?:{'|'.join(_GAS_OF)})(?![a-zа-я0-9])", text)}
    is_derived = "%" in text or re.search(_DERIVED, re.sub(_UNIT, " ", text))
    return gases.pop() if len(gases) == 1 and not is_derived else None


def _latin(text: str) -> str:
    return text.translate(_LATIN_TWINS)


def ppm_per_unit(text: str) -> float:
    """What a value must be multiplied by, given the text that states its unit."""
    return next((factor for unit, factor in _PPM_PER.items() if re.search(unit, _plain(text))), 1.0)


def closing_unit(text: str) -> str:
    """The unit with which a heading such as "Gas content (ppb)" ends, if it does."""
    unit = re.search(rf"(?<![\d\s])\s*({_UNIT})\W*$", "," + _plain(text))
    return unit[1] if unit else ""


def is_unit(text: str) -> bool:
    return re.fullmatch(rf"\W*(?:(?:{_FILLER})\W*)?{_UNIT}\W*(?:(?:{_FILLER})\W*)?", _plain(text)) is not None


def is_measure(text: str) -> bool:
    """Whether the text is a unit of concentration, even one that cannot be converted, such as mg/kg."""
    return is_unit(text) or re.fullmatch(r"\W*[mnμu]?(?:g|l|mol)\s*/\s*[kmd]?(?:g|l|m3)\W*", _plain(text)) is not None


def stated_unit(text: str) -> str:
    """The unit that a line of a title or a footnote gives for all the gases, or "".

    >>> [stated_unit(text) for text in ("Unit: %", "All values in ppb", "Unit: T1", "Moisture (%)", "Load: 95 %")]
    ['%', 'ppb', '', '', '']
    """
    rest, n_words = re.subn(rf"(?<![a-zа-я])(?:{_ABOUT_UNITS})(?![a-zа-я])", " ", _plain(text))
    unit = rest.strip(" :=()[],.*")
    return unit if n_words and is_measure(unit) else ""


def role_named(name: str) -> str | None:
    """The one of ROLES that a user means by `name`. "Unit" is the field's other word for a transformer."""
    return {"unit": "transformer", **{_key(role): role for role in ROLES}}.get(_key(name))


def is_qualified(header: str) -> bool:
    """Whether a date's header says more in brackets than a format, and so may not mean the day of sampling.

    >>> [is_qualified(header) for header in ("Date (dd/mm/yyyy)", "Date (sampled)", "Date (manufacture)")]
    [False, False, True]
    """
    words = re.findall(r"[^\W\d_]+", " ".join(re.findall(r"[(\[](.*)[)\]]", _plain(header))))
    return not all(re.fullmatch(_ABOUT_A_SAMPLING_DATE, word) for word in words)


def columns_for(role: str, headers: Iterable[str]) -> list[str]:
    """The headers that fit a role, the likeliest first. The role is one of ROLES, "fault" or "units"."""
    keys = {header: _key(re.sub(r"[(\[].*[)\]]", "", _plain(str(header)))) for header in headers}
    if role == "O2/N2":  # As in "Ratio (O2/N2)".
        keys |= {header: _key(str(header)) for header in keys if keys[header] == "ratio"}
    return [header for word in _ROLE_WORDS[role].split() for header, key in keys.items() if key == word]
