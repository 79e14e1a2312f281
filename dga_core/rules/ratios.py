"""The gas-ratio rules."""

from collections.abc import Sequence

import numpy as np

from dga_core._utils.errors import InputError
from dga_core.rules.table import Answers, Interval, Table
from dga_core.vocabulary import NO_DIAGNOSIS


def three_ratios(gases: np.ndarray) -> tuple[np.ndarray, ...]:
    """C2H2/C2H4, CH4/H2 and C2H4/C2H6."""
    h2, ch4, c2h6, c2h4, c2h2 = gases
    return c2h2 / c2h4, ch4 / h2, c2h4 / c2h6


def doernenburg_ratios(gases: np.ndarray) -> tuple[np.ndarray, ...]:
    h2, ch4, c2h6, c2h4, c2h2 = gases
    return ch4 / h2, c2h2 / c2h4, c2h2 / ch4, c2h6 / c2h2


def _iec_60599_table(t1_methane: str) -> Table:
    return Table(
        three_ratios,
        ("PD", "", "<0.1", "<0.2"),
        ("D1/D2", "(1, 2.5]", "[0.1, 0.5]", ">2"),  # Where the next two rows overlap, both are reported.
        ("D1", ">1", "[0.1, 0.5]", ">1"),
        ("D2", "[0.6, 2.5]", "[0.1, 1]", ">2"),
        ("T1", "", t1_methane, "<1"),
        ("T2", "<0.1", ">1", "[1, 4]"),
        ("T3", "<0.2", ">1", ">4"),
    )


_IEC_60599 = {False: _iec_60599_table(">1"), True: _iec_60599_table("")}

ROGERS = Table(
    three_ratios,
    ("N", "<0.1", "[0.1, 1]", "<1"),
    ("PD", "<0.1", "<0.1", "<1"),
    ("D2", "[0.1, 3]", "[0.1, 1]", ">3"),
    ("T1", "<0.1", "[0.1, 1]", "[1, 3]"),
    ("T2", "<0.1", ">1", "[1, 3]"),
    ("T3", "<0.1", ">1", ">3"),
)

DOERNENBURG = Table(
    doernenburg_ratios,
    ("T", ">1", "<0.75", "<0.3", ">0.4"),
    ("PD", "<0.1", "", "<0.3", ">0.4"),
    ("D1/D2", "(0.1, 1)", ">0.75", ">0.3", "<0.4"),
)


def iec_60599(gases: np.ndarray, literal_t1: bool = False) -> Answers:
    """IEC 60599. Its T1 row says CH4/H2 "> 1 but not significant"; `literal_t1` ignores that ratio."""
    return _IEC_60599[literal_t1].classify(gases)


class CodeTable:
    """A three-digit code method: each ratio's band gives a digit, and the code is looked up."""

    # The digit of each ratio in its four bands, from the lowest up.
    DIGITS = ("0112", "1022", "0012")

    def __init__(self, band_starts: Sequence[Sequence[str]], faults: dict[str, str]) -> None:
        # A leading ">=0" gives 0/0 a band of its own, in which no code is listed.
        self.starts = [[Interval.parse(start) for start in (">=0", *starts)] for starts in band_starts]
        x, y, z = ("-" + digits for digits in self.DIGITS)
        self.digit_codes = [first + second + third for first in x for second in y for third in z]
        fault_of = {code: fault for fault, codes in faults.items() for code in codes.split()}
        self.codes = (*(fault_of.get(code, NO_DIAGNOSIS) for code in self.digit_codes), NO_DIAGNOSIS)

    def classify(self, gases: np.ndarray) -> Answers:
        index = np.zeros(gases.shape[1], dtype=np.uint8)
        for ratio, starts in zip(three_ratios(gases), self.starts):
            index *= 5
            for start in starts:
                index += start.holds(ratio)
        return index, self.codes

    def digits(self, ppm: np.ndarray) -> np.ndarray:
        """The code of each row of an (n, 5) array, such as "102"; "-" stands for a ratio of 0/0."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.array(self.digit_codes)[self.classify(ppm.T)[0]]


IEC_599 = CodeTable(
    [(">=0.1", ">=1", ">3"), (">=0.1", ">1", ">=3"), (">=0.1", ">=1", ">3")],
    {
        "N": "000",
        "PD": "010 110",
        "D1": "101 201 202",
        "D2": "102",
        "T1": "001 020",
        "T2": "021",
        "T3": "022",
    },
)

THREE_RATIO = {
    edition: CodeTable(
        [(">=0.1", ">=1", ">=3")] * 3,
        {
            "PD": "010",
            "D1": "200 201 202 210 211 212",
            "D2": "100 101 102 110 111 112",
            "T1": f"{below_150} 020",
            "T2": "021",
            "T3": "002 012 022",
            "D1+T": "220 221 222",
            "D2+T": "120 121 122",
        },
    )
    for edition, below_150 in ((2000, "001"), (2014, "000"))
}


def three_ratio(gases: np.ndarray, edition: int = 2000) -> Answers:
    """The improved three-ratio method of DL/T 722. Edition 2000 is also GB/T 7252-2001."""
    if edition not in THREE_RATIO:
        raise InputError(f"The three-ratio editions are 2000 and 2014, not {edition!r}.")
    return THREE_RATIO[edition].classify(gases)
