"""Tables as LaTeX. They need only the booktabs package."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import Any

import pandas as pd

from dga_core.benchmark.language import Language
from dga_core.plots.style import text_length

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
    "macro_f1": "Macro-F1", "p_value": "$p$", "roc_area": "ROC area",
    **{name: name.replace("_", " ").capitalize() for name in (
        "method", "class", "recorded", "rows", "accuracy", "precision", "recall", "f1", "log_loss", "difference",
        "false_alarms", "faults_found",
    )},
}  # fmt: skip
_INTERVAL_ENDS = {
    f"{of}{end}" for of in ("", "difference_", "false_alarms_", "faults_found_", "roc_area_") for end in ("low", "high")
}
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


def _column(numbers: pd.DataFrame, name: Any) -> list[str]:
    """The text of a column. An interval joins its value, in brackets."""
    prefix = "" if name == "accuracy" else f"{name}_"
    ends = numbers.reindex(columns=[f"{prefix}low", f"{prefix}high"]).to_numpy().tolist()
    return [
        _number(value, name) + ("" if pd.isna(low) else f" ({_number(low, name)}, {_number(high, name)})")
        for value, (low, high) in zip(numbers[name].tolist(), ends)
    ]


def _heading(name: Any, language: Language) -> str:
    return escape(language.terms[name]) if name in language.terms else _HEADINGS.get(name) or escape(name)


def _row_name(name: str, bold: bool) -> str:
    text = rf"\textbf{{{escape(name)}}}" if bold else escape(name)
    if text_length(name) <= _LONGEST_ON_ONE_LINE:
        return text
    breakable = text.replace(r"\_", r"\_\allowbreak{}")
    return rf"\parbox[t]{{10em}}{{\raggedright {breakable}\strut}}"


def table(numbers: pd.DataFrame, caption: str, label: str, bold: Collection[str], language: Language) -> str:
    """A floating table, with the rows named in `bold` in bold type. A wide one spans both columns of a page."""
    shown = [name for name in numbers if name not in _INTERVAL_ENDS]
    names = [_row_name(language.term(name), name in bold) for name in numbers.index]
    headings = [_heading(name, language) for name in (numbers.index.name, *shown)]
    cells = pd.DataFrame(zip(names, *(_column(numbers, name) for name in shown)))
    styler = cells.style.hide().relabel_index([text.replace("{", "{{").replace("}", "}}") for text in headings], axis=1)
    # Styler writes each of these as a command at the top of the float.
    commands = {"footnotesize": "", "setlength": r"{\tabcolsep}{4pt}", "vspace": "{4pt}"}
    styler.set_table_styles([{"selector": command, "props": [("", value)]} for command, value in commands.items()])
    return styler.to_latex(
        column_format="l" + "r" * len(shown),
        environment="table*" if numbers.shape[1] > 7 else "table",
        position_float="centering",
        hrules=True,
        caption=escape(caption),
        label=f"tab:{label}",
    )


def paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(escape(text).replace(r" \%", r"\,\%") for text in texts) + "\n"


def figure(name: str) -> str:
    return rf"\begin{{figure}}\centering\includegraphics{{{name}.pdf}}\end{{figure}}"


def document(sections: Iterable[Iterable[str]], users_text: str, language: Language) -> str:
    """A whole document that shows everything, with a page break after each section of lines.

    Chinese needs XeLaTeX. If an English document has some in `users_text`, pdfLaTeX shows its code points instead.
    """
    lines = [r"\documentclass{article}", r"\usepackage[margin=15mm]{geometry}", r"\usepackage{booktabs,graphicx,iftex}"]
    unknown = sorted({f"{ord(letter):04X}" for letter in _UNKNOWN_TO_PDFLATEX.findall(escape(users_text))})
    if language.code == "zh":
        lines = ["% !TeX program = xelatex", *lines, r"\RequireXeTeX\usepackage[zihao=false]{ctex}"]
    elif unknown:
        by_number = [rf"\DeclareUnicodeCharacter{{{code}}}{{(U+{code})}}" for code in unknown]
        lines += [r"\ifPDFTeX", *by_number, r"\else\usepackage[scheme=plain]{ctex}\fi"]
        lines += [r"\ifXeTeX\normalspacedchars{“”‘’}\fi"]
    lines += [
        r"\tracinglostchars=3 % A letter that the font lacks is an error, not a gap.",
        r"\begin{document}\raggedright\setlength{\parskip}{1ex}",
        *(line for section in sections for line in (*section, r"\clearpage")),
        r"\end{document}",
    ]
    return "\n".join(lines) + "\n"
