"""The conventional interpretation rules. Limits follow public transcriptions of the standards."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from dga_core.gases import gas_array
from dga_core.rules import duval, limits, ratios
from dga_core.rules.table import Answers

# name: (the classifier, the gate that says whether there is enough gas to use it)
RULES: dict[str, tuple[Any, Any]] = {
    "three-ratio": (ratios.three_ratio, limits.above_attention_values),
    "iec-60599": (ratios.iec_60599, limits.above_typical_values),
    "iec-599": (ratios.IEC_599.classify, limits.above_typical_values),
    "rogers": (ratios.ROGERS.classify, limits.above_l1),
    "doernenburg": (ratios.DOERNENBURG.classify, limits.above_l1),
    "duval-triangle-1": (duval.TRIANGLE_1.classify, limits.above_typical_values),
    "duval-pentagon-1": (duval.pentagon, limits.above_typical_values),
}
# name: (the classifier, the rule that it refines, and the answers of that rule after which it may be used)
SUBTYPE_RULES: dict[str, tuple[Any, str, tuple[str, ...]]] = {
    "duval-triangle-4": (duval.TRIANGLE_4.classify, "duval-triangle-1", ("PD", "T1", "T2")),
    "duval-triangle-5": (duval.TRIANGLE_5.classify, "duval-triangle-1", ("T2", "T3")),
    "duval-pentagon-2": (partial(duval.pentagon, number=2), "duval-pentagon-1", ("T1", "T2", "T3")),
}
_BLOCK = 32_768  # Rows whose temporaries stay in the processor's cache.


def _classify(name: str, gases: np.ndarray, gate: bool, options: dict[str, Any]) -> Answers:
    classify, enough_gas = RULES[name]
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):  # x/0 is inf; 0/0 matches nothing
        index, codes = classify(gases, **options)
    if gate and name == "doernenburg":
        index = np.where(limits.doernenburg_valid(gases), index, len(codes) - 1)
    return np.where(enough_gas(gases), index, len(codes)) if gate else index, (*codes, "N")


def apply_rules(samples: Any, names: Iterable[str] = RULES, gate: bool = True, **options: Any) -> dict[str, np.ndarray]:
    """Run several of the seven conventional rules in one pass.

    `samples` is a table or an (n, 5) array of ppm. Each rule gives an array of its own codes, where "?" means no
    diagnosis. With `gate`, a rule answers N when no gas exceeds its minimum concentrations. `options` are a rule's
    own, such as `edition` or `literal_t1`.

    >>> apply_rules([[1570, 1110, 175, 1780, 1830], [8, 2, 1, 1, 0]])["three-ratio"].tolist()
    ['D2', 'N']
    """
    ppm = gas_array(samples)
    index, codes = {name: np.empty(len(ppm), dtype=np.uint8) for name in names}, {}
    for start in range(0, max(len(ppm), 1), _BLOCK):
        gases = np.ascontiguousarray(ppm[start : start + _BLOCK].T)
        for name in index:
            index[name][start : start + _BLOCK], codes[name] = _classify(name, gases, gate, options)
    return {name: np.array(codes[name], dtype=object)[index[name]] for name in index}


def apply_subtype_rules(samples: Any, answers: Mapping[str, np.ndarray] | None = None) -> dict[str, np.ndarray]:
    """Refine the answers of Duval's triangle 1 and pentagon 1 with triangles 4 and 5 and pentagon 2.

    `answers` is what `apply_rules` gave for these samples; by default it is computed, with the gates on. Each
    diagram gives an array of its zones, with "" where the standard does not allow that diagram.

    >>> {name: zones[0] for name, zones in apply_subtype_rules([[29, 204, 264, 17, 0]]).items()}
    {'duval-triangle-4': 'O', 'duval-triangle-5': '', 'duval-pentagon-2': 'O'}
    """
    ppm = gas_array(samples)
    answers = answers or apply_rules(ppm, {parent for _, parent, _ in SUBTYPE_RULES.values()})
    zones = {}
    for name, (classify, parent, after) in SUBTYPE_RULES.items():
        allowed = np.logical_or.reduce([answers[parent] == code for code in after])
        with np.errstate(divide="ignore", invalid="ignore"):
            index, codes = classify(np.ascontiguousarray(ppm[allowed].T))
        zones[name] = np.full(len(ppm), "", dtype=object)
        zones[name][allowed] = np.array(codes, dtype=object)[index]
    return zones
