"""Checking a student's answer, and saying what went wrong."""

import textwrap
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from dga_core.course.exercises import EXERCISES, Exercise
from dga_core.course.forms import WrongForm, fraction, percentage

_UNANSWERED = "not answered yet. Replace the three dots."
# For a form: the factor by which an answer in the other unit is out, and what to say about it.
_OTHER_UNIT: dict[Any, tuple[float, str]] = {
    fraction: (100, "That is right in per cent. The question asks for a fraction between 0 and 1, so divide by 100."),
    percentage: (0.01, "That is right as a fraction. The question asks for per cent, so multiply by 100."),
}


def _same(found: np.ndarray, expected: np.ndarray, tolerance: float) -> bool:
    found, expected = np.squeeze(found), np.squeeze(expected)
    if found.shape != expected.shape:
        return False
    if expected.dtype.kind == "U":
        return np.array_equal(found, expected)
    return bool((np.abs(found - expected) <= tolerance).all())


def _is_rounded(found: np.ndarray, expected: np.ndarray) -> bool:
    return any(_same(found, expected.round(digits), 1e-12) for digits in range(1, 6))


def _call(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Call on fresh arrays, so that a function which changes its input cannot affect the next call."""
    with warnings.catch_warnings(action="ignore"):  # A division by zero shows in the result.
        return function(*(np.array(value) if isinstance(value, list) else value for value in arguments))


def _advice(exercise: Exercise, answer: Any, arguments: tuple[Any, ...] = ()) -> str | None:
    """What to tell the student about one value, or None if it is right."""
    try:
        found = exercise.form(answer)
    except WrongForm as error:
        return str(error)

    def matches(known: Any, factor: float = 1) -> bool:
        expected = exercise.form(_call(known, arguments) if callable(known) else known)
        return _same(found if factor == 1 else found / factor, expected, exercise.tolerance)

    if any(map(matches, [exercise.right, *exercise.also_right])):
        return None
    if callable(exercise.right) and _is_rounded(found, exercise.form(_call(exercise.right, arguments))):
        return "That is right, but rounded. Return the result without rounding it."
    if exercise.form in _OTHER_UNIT and matches(exercise.right, _OTHER_UNIT[exercise.form][0]):
        return _OTHER_UNIT[exercise.form][1]
    return next((advice for slip, advice in exercise.slips if matches(slip)), exercise.hint)


def _shown(value: Any) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_shown, value))}]"
    return repr(round(value, 4) if isinstance(value, float) else value)


def _miss_of_function(exercise: Exercise, function: Any) -> str | None:
    if not callable(function):
        return "not yet. Give `check` the function itself: its name, with no brackets after it."
    for arguments in exercise.inputs:
        given = ", ".join(f"{name} = {_shown(np.array(value))}" for name, value in zip(exercise.parameters, arguments))
        try:
            result = _call(function, arguments)
        except Exception as error:  # Whatever the student's code raises, a hint helps more than a traceback.
            outcome = f"stopped with {type(error).__name__}: {str(error).strip()}"
            advice: str | None = exercise.hint
        else:
            if result is ...:
                return _UNANSWERED
            outcome = f"returned {_shown(result)}"
            advice = "End the function with `return`." if result is None else _advice(exercise, result, arguments)
        if advice:
            return f"not yet. {advice}\n  For {given}\n  your function {outcome}"
    return None


def check(exercise: str, answer: Any) -> None:
    """Say whether the answer to an exercise is right, and give a hint if it is not.

    Parameters
    ----------
    exercise : str
        The exercise's number, such as "3.2".
    answer : any
        A value, or a function. A function is tried on several inputs, and the first that it fails on is shown.

    Examples
    --------
    >>> check("3.2", 0.85)
    Exercise 3.2: not yet. That is right as a fraction. The question asks for per cent, so multiply by 100.
      You gave 0.85
    >>> check("3.3", ["split", "tune", "oversample", "test"])
    Exercise 3.3: right. Tuning and oversampling can come in either order, if both use only the training rows.
      Tuning makes splits of its own, so keep copies on one side of those too.
    """
    if (entry := EXERCISES.get(str(exercise))) is None:
        print(f"There is no exercise {exercise}. The exercises are {', '.join(EXERCISES)}.")
        return
    if answer is ... or answer is None:
        miss: str | None = _UNANSWERED
    elif entry.inputs:
        miss = _miss_of_function(entry, answer)
    else:
        advice = _advice(entry, answer)
        miss = advice and f"not yet. {advice}\n  You gave {_shown(answer)}"
    for line in f"Exercise {exercise}: {miss or 'right. ' + entry.lesson}".splitlines():
        print(textwrap.fill(line, 110, subsequent_indent="  "))  # JupyterLab would break a long line inside a word.
