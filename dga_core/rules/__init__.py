"""The conventional interpretation rules. Limits follow public transcriptions of the standards."""

from collections.abc import Iterable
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
    "duval-pentagon-1": (duval.pentagon_1, limits.above_typical_values),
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
    """Each rule's own code for each sample: "?" for no diagnosis, and N below its gate unless `gate=False`.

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
