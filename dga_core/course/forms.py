"""The forms that an answer can take. Each function reads an answer, however it is written, or says what it needs."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

Form = Callable[[Any], np.ndarray]


class WrongForm(Exception):
    """An answer that cannot be compared. The message names the form that is wanted."""


def numbers(answer: Any) -> np.ndarray:
    """A number, or any list, array or table of numbers."""
    try:
        return np.asarray(answer, dtype=float)
    except TypeError, ValueError:
        raise WrongForm("The answer should be made of numbers, without words or units.") from None


def _percentage_in(answer: Any) -> np.ndarray | None:
    text = answer.strip() if isinstance(answer, str) else ""
    return numbers(text[:-1]) if text.endswith("%") else None


def fraction(answer: Any) -> np.ndarray:
    """Numbers between 0 and 1. The text "2%" is read as 0.02."""
    return numbers(answer) if (value := _percentage_in(answer)) is None else value / 100


def percentage(answer: Any) -> np.ndarray:
    """Numbers between 0 and 100. The text "85%" is read as 85."""
    return numbers(answer) if (value := _percentage_in(answer)) is None else value


def positions(answer: Any) -> np.ndarray:
    """Positions in an array, in any order."""
    values = list(answer) if isinstance(answer, set | frozenset) else answer
    found = numbers(values).ravel()
    if found.size and np.asarray(values).dtype == bool:
        raise WrongForm("These are True and False values. Give the positions of the True ones, such as [0, 3].")
    return np.sort(found)


def three_digits(answer: Any) -> np.ndarray:
    """A ratio code, written as "022", "0 2 2" or [0, 2, 2]."""
    digits = re.findall(r"\d", " ".join(map(str, np.ravel(np.array(answer, dtype=object)))))
    if len(digits) != 3:
        raise WrongForm('The answer should be three digits, such as "022".')
    return np.array("".join(digits))


def one_of(*choices: str) -> Form:
    """One of several words, or a list of them, in upper or lower case."""

    def words(answer: Any) -> np.ndarray:
        if isinstance(answer, set | frozenset) and len(answer) > 1:
            raise WrongForm("Curly brackets make a set, which has no order. A list has square brackets.")
        found = re.findall(r"[\w+]+|^\?$", " ".join(map(str, np.ravel(np.array(answer, dtype=object)))).lower())
        if not found or not set(found) <= {choice.lower() for choice in choices}:
            raise WrongForm(f"Choose from {', '.join(map(repr, choices))}.")
        return np.array(found)

    return words
