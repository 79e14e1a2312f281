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


def _call(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Call on fresh arrays, so that a function which changes its input cannot affect the next call."""
    with warnings.catch_warnings(action="ignore"):  # A division by zero shows in the result.
        return function(*(np.array(value) if isinstance(value, list) else value for value in arguments))


def _expected(exercise: Exercise, known: Any) -> list[np.ndarray]:
    """A known answer on each of the exercise's inputs, or its one value if it is no function."""
    values = [_call(known, arguments) for arguments in exercise.inputs] if exercise.inputs else [known]
    return [exercise.form(value) for value in values]


def _advice(exercise: Exercise, answers: list[Any]) -> str:
    """What to say of a wrong answer, which a function gives as its results on all the inputs.

    A slip is named only if it explains every result, since a wrong formula can match one by chance.
    """
    try:
        found = [exercise.form(answer) for answer in answers]
    except WrongForm as error:
        return str(error)
    right, slips = _expected(exercise, exercise.right), []
    if exercise.inputs:
        rounded = "That is right, but rounded. Return the result without rounding it."
        slips += [([value.round(digits) for value in right], rounded) for digits in range(1, 6)]
    if exercise.form in _OTHER_UNIT:
        factor, advice = _OTHER_UNIT[exercise.form]
        slips.append(([value * factor for value in right], advice))
    slips += [(_expected(exercise, slip), advice) for slip, advice in exercise.slips]
    explains = (advice for slip, advice in slips if all(_same(a, b, exercise.tolerance) for a, b in zip(found, slip)))
    return next(explains, exercise.hint)


def _is_right(exercise: Exercise, answer: Any, right: np.ndarray) -> bool:
    try:
        return _same(exercise.form(answer), right, exercise.tolerance)
    except WrongForm:
        return False


def _shown(value: Any) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_shown, value))}]"
    return repr(round(value, 4) if isinstance(value, float) else value)


def _miss_of_value(exercise: Exercise, answer: Any) -> str | None:
    if any(_is_right(exercise, answer, exercise.form(right)) for right in [exercise.right, *exercise.also_right]):
        return None
    return f"not yet. {_advice(exercise, [answer])}\n  You gave {_shown(answer)}"


def _miss_of_function(exercise: Exercise, function: Any) -> str | None:
    if not callable(function):
        return "not yet. Give `check` the function itself: its name, with no brackets after it."

    def miss(advice: str, arguments: tuple[Any, ...], outcome: str) -> str:
        given = ", ".join(f"{name} = {_shown(np.array(value))}" for name, value in zip(exercise.parameters, arguments))
        return f"not yet. {advice}\n  For {given}\n  your function {outcome}"

    results = []
    for arguments in exercise.inputs:
        try:
            results.append(_call(function, arguments))
        except Exception as error:  # Whatever the student's code raises, a hint helps more than a traceback.
            return miss(exercise.hint, arguments, f"stopped with {type(error).__name__}: {str(error).strip()}")
    for arguments, result, right in zip(exercise.inputs, results, _expected(exercise, exercise.right)):
        if result is ...:
            return _UNANSWERED
        if result is None:
            return miss("End the function with `return`.", arguments, "returned None")
        if not _is_right(exercise, result, right):
            return miss(_advice(exercise, results), arguments, f"returned {_shown(result)}")
    return None


def check(exercise: str, answer: Any) -> None:
    """Say whether the answer to an exercise is right, and give a hint if it is not.

    A function is tried on several inputs, and one that it fails on is shown.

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
        miss = _miss_of_value(entry, answer)
    for line in f"Exercise {exercise}: {miss or 'right. ' + entry.lesson}".splitlines():
        print(textwrap.fill(line, 110, subsequent_indent="  "))  # JupyterLab would break a long line inside a word.
