"""Checking that a notebook's prose still describes its results."""

import ast
from collections.abc import Sequence
from types import FrameType
from typing import Any

from executing import Source


def require(statements: Sequence[Any], caller: FrameType) -> None:
    """Raise an error that quotes each false statement, as it is written in the call that `caller` is making."""
    if all(statements):
        return
    call = Source.executing(caller).node
    written = [ast.unparse(argument) for argument in call.args] if isinstance(call, ast.Call) else []
    if len(written) != len(statements):
        written = [f"statement {number}" for number in range(1, len(statements) + 1)]
    false = "".join(f"\n  {text}" for text, true in zip(written, statements) if not true)
    raise AssertionError(f"The prose no longer matches the results. These statements are false:{false}")
