"""Tables as LaTeX. They need only the booktabs package."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import pandas as pd

_SPECIAL = {letter: "\\" + letter for letter in "&%$#_{}"} | {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", '"': "''", "×": r"$\times$",
    # After the end of a table's row, these would be read as its options.
    "[": "{[}", "]": "{]}", "*": "{*}",
}  # fmt: skip
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
_SPECIAL |= {letter: f"$\\{name}$" for letter, name in zip("αβγδεζηθικλμνξπρστφχψω", _GREEK.split())}
_GREEK_CAPITALS = "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
_SPECIAL |= {letter: f"$\\{name}$" for letter, name in zip("ΓΔΘΛΞΠΣΦΨΩ", _GREEK_CAPITALS.split())}
_UNKNOWN_TO_PDFLATEX = re.compile(r"[^\s -~À-ÏÑ-Ýß-ïñ-ýĀ-ăĆ-ďĒ-ėĚ-ĥİıŁ-ňŌ-ťŨ-űŴ-ž–—‘’“”]")
_LONGEST_ON_ONE_LINE = 20  # With a longer name on one line, the widest table would not fit the page.
_HEADINGS = {
    "macro_f1": "Macro-F1", "f1": "F1", "p_value": "$p$", "roc_area": "ROC area", "log_loss": "Log loss",
}  # fmt: skip
_DIGITS = {"macro_f1": 3, "log_loss": 3}


def escape(text: Any) -> str:
    r"""Text that LaTeX prints as it stands.

    >>> print(escape("ν-SVM_2 & 5%"))
    $\nu$-SVM\_2 \& 5\%
    """
    one_line = " ".join(unicodedata.normalize("NFC", str(text)).split())
    return "".join(_SPECIAL.get(letter, letter) for letter in one_line if letter.isprintable())


def _number(value: Any, column: Any) -> str:
    if pd.isna(value):
        return "--"
    if column == "p_value":
        return "$<0.001$" if value < 0.001 else f"{value:.3f}"
    text = f"{value:z.{_DIGITS.get(column, 1)}f}" if isinstance(value, float) else str(value)
    return text.replace("-", "$-$")


def _cells(table: pd.DataFrame) -> dict[str, list[str]]:
    """The text of each column under its heading. An interval joins its value, in brackets."""
    columns = {}
    for name in table:
        if str(name).endswith(("low", "high")):
            continue
        cells = [_number(value, name) for value in table[name].tolist()]
        prefix = "" if name == "accuracy" else f"{name}_"
        if f"{prefix}low" in table:
            ends = zip(cells, table[f"{prefix}low"], table[f"{prefix}high"])
            cells = [
                v if pd.isna(low) else f"{v} ({_number(low, name)}, {_number(high, name)})" for v, low, high in ends
            ]
        columns[_heading(name)] = cells
    return columns


def _heading(name: Any) -> str:
    words = str(name).replace("_", " ")
    return _HEADINGS.get(name) or escape(words.capitalize() if re.fullmatch("[a-z ]+", words) else words)


def _row_name(name: Any, bold: bool) -> str:
    text = rf"\textbf{{{escape(name)}}}" if bold else escape(name)
    if len(str(name)) <= _LONGEST_ON_ONE_LINE:
        return text
    breakable = text.replace(r"\_", r"\_\allowbreak{}")
    return rf"\parbox[t]{{10em}}{{\raggedright {breakable}\strut}}"


def table(numbers: pd.DataFrame, caption: str, label: str, bold: str | None = None) -> str:
    """A floating table, with the row named `bold` in bold type. A wide one spans both columns of a page."""
    columns = _cells(numbers)
    names = [_row_name(name, name == bold) for name in numbers.index]
    header, *rows = (
        " & ".join(row) + r" \\" for row in [[_heading(numbers.index.name), *columns], *zip(names, *columns.values())]
    )
    environment = "table*" if numbers.shape[1] > 7 else "table"
    lines = [
        rf"\begin{{{environment}}}",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}\setlength{\belowcaptionskip}{4pt}",
        rf"\caption{{{escape(caption)}}}",
        rf"\label{{tab:{label}}}",
        rf"\begin{{tabular}}{{l{'r' * len(columns)}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
        rf"\end{{{environment}}}",
    ]
    return "\n".join(lines) + "\n"


def paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(escape(text).replace(r" \%", r"\,\%") for text in texts) + "\n"


def figure(name: str) -> str:
    return rf"\begin{{figure}}\centering\includegraphics{{{name}.pdf}}\end{{figure}}"


def document(sections: Iterable[Iterable[str]], name: str) -> str:
    """A whole document that shows everything, with a page break after each section of lines.

    pdfLaTeX has no Chinese type, for example, so it shows such letters of the method's name by their code points.
    """
    unknown = sorted({f"{ord(letter):04X}" for letter in _UNKNOWN_TO_PDFLATEX.findall(escape(name))})
    lines = [
        r"\documentclass{article}",
        r"\usepackage[margin=15mm]{geometry}",
        r"\usepackage{booktabs,graphicx}",
        *(
            rf"\ifdefined\DeclareUnicodeCharacter\DeclareUnicodeCharacter{{{code}}}{{(U+{code})}}\fi"
            for code in unknown
        ),
        r"\begin{document}\raggedright\setlength{\parskip}{1ex}",
        *(line for section in sections for line in (*section, r"\clearpage")),
        r"\end{document}",
    ]
    return "\n".join(lines) + "\n"
