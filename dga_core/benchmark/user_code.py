"""A key for a user's method that changes when they mend it, wherever its code and its constants are."""

import dis
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib
import numpy as np
import pandas as pd

from dga_core.evaluation.fingerprint import digest

_LIBRARIES: list[str | Path] = [
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    Path(__file__).parents[1],
]
# Python's and scikit-learn's own notes on a class or module, which change without any edit.
_BOOKKEEPING = {"__builtins__", "__dict__", "__doc__", "__firstlineno__", "__loader__", "__slotnames__", "__spec__"}
_BOOKKEEPING |= {"__warningregistry__", "__weakref__", "_abc_impl"}


def code_and_values_key(estimator: Any) -> str:
    """Changes with the estimator's settings, with all of the user's code that it can reach, and with what that reads.

    It follows classes, helper functions, closures, global variables and the user's modules. It reads the compiled code,
    which is what runs, so it needs no source text for a notebook's cell.
    """
    return digest(list(_described(estimator)))


def _described(start: Any) -> Iterator[Any]:
    waiting = [start]
    seen: dict[int, tuple[int, Any]] = {}
    while waiting:
        value = waiting.pop()
        if value is None or isinstance(value, str | bytes | int | float | complex | np.generic):
            yield repr(value)
        elif id(value) in seen and not isinstance(value, tuple):
            yield seen[id(value)][0]
        else:
            parts = _parts(value)
            if not isinstance(value, tuple):  # Whether equal tuples are one object depends on how they were compiled.
                seen[id(value)] = len(seen), value  # Holding the value keeps its id from being used again.
            yield type(value).__name__, len(parts)
            waiting += parts


def _parts(value: Any) -> list[Any]:
    """What a value is made of. A library's code is known by its name, and by the size and date of its file."""
    if isinstance(value, ModuleType):
        return [value.__name__, _file_stamp(value), *([_own(vars(value))] if _is_users(value) else [])]
    if isinstance(value, type | FunctionType):
        module = sys.modules.get(value.__module__)
        if isinstance(value, FunctionType):
            return [value.__qualname__, *_function_parts(value)]
        return [value.__qualname__, _home(module), *([value.__bases__, _own(vars(value))] if _is_users(module) else [])]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_names, value.co_consts]
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, Mapping):
        return [part for pair in value.items() for part in pair]
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, pd.DataFrame | pd.Series) or (isinstance(value, np.ndarray) and value.dtype != object):
        return [joblib.hash(value)]
    if hasattr(type(value), "__array__") and hasattr(value, "tolist"):  # Such as a torch tensor.
        return [value.tolist()]
    if wrapped := getattr(value, "__dict__", {}).get("__wrapped__") or getattr(value, "__func__", None):
        return [wrapped, getattr(value, "__self__", None)]  # A method, or a function under a decorator.
    try:
        return [type(value), *(list(part) if isinstance(part, Iterator) else part for part in value.__reduce_ex__(2))]
    except Exception:  # What cannot be pickled, such as an open file, is left to the fits that are repeated.
        return [type(value), getattr(value, "__dict__", None)]


def _function_parts(function: FunctionType) -> list[Any]:
    closure = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # A variable that has no value yet.
            closure.append(cell.cell_contents)
    module = sys.modules.get(function.__globals__.get("__name__", ""))
    if not _is_users(module):
        return [_home(module), closure]  # A library's decorator holds the user's function in its closure.
    read = []
    for instruction in _instructions(function.__code__):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            read.append(function.__globals__.get(instruction.argval))
        elif instruction.opname == "IMPORT_NAME":
            read += _imported(instruction.argval, function.__globals__.get("__package__"))
    return [_home(module), function.__code__, function.__defaults__, function.__kwdefaults__, closure, read]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _imported(name: str, package: str | None) -> list[ModuleType]:
    """The module that an import inside a function may mean."""
    found = []
    for spelling in (name, f".{name}"):
        with suppress(ImportError, TypeError, ValueError):
            found.append(import_module(spelling, package))
    return found


def _own(attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {name: attributes[name] for name in sorted(attributes) if name not in _BOOKKEEPING}


def _is_users(module: ModuleType | None) -> bool:
    if module is None or module.__name__ == "__main__":
        return True
    place = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), None)
    return not _in_library(place) if place else getattr(module, "__spec__", None) is None


@cache
def _in_library(place: str) -> bool:
    return any(Path(place).resolve().is_relative_to(Path(folder).resolve()) for folder in _LIBRARIES)


def _file_stamp(module: ModuleType) -> Any:
    """Of a user's module, the files themselves: the workers import them, whatever this process has loaded."""
    files = [Path(file)] if (file := getattr(module, "__file__", None)) and Path(file).is_file() else []
    if not _is_users(module):
        return [(file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    files += [file for folder in getattr(module, "__path__", ()) for file in sorted(Path(folder).rglob("*.py"))]
    return [file.read_bytes() for file in files]


def _home(module: ModuleType | None) -> Any:
    """The file that a class or function came from. That of a script or notebook is not read again by the workers."""
    return None if module is None or module.__name__ == "__main__" else _file_stamp(module)
