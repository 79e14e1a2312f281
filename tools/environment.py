"""Build .venv for `make`: `python3 -m tools.environment [INTERPRETER]`.

Any Python 3 may start this, so it uses only the standard library and no recent syntax.
"""

import platform
import re
import subprocess
import sys
from pathlib import Path

PYTHON = Path(__file__).parents[1].joinpath(".python-version").read_text().strip()  # The pins have wheels for it.
OLDEST_MACOS = 14
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
VENV_PYTHON = ".venv/bin/python"
_OTHER_ROUTES = "docs/installing.md has other routes, with conda or with pip alone."


def _answer(python: str, *arguments: str) -> str:
    """What an interpreter prints, or nothing if it is missing or fails."""
    try:
        return subprocess.check_output([python, *arguments], stderr=subprocess.DEVNULL).decode(errors="replace").strip()
    except (OSError, subprocess.CalledProcessError):
        return ""


def _works(python: str) -> bool:
    # Debian and Ubuntu ship Python without ensurepip, which venv needs.
    return _answer(python, "-c", "import ensurepip, sys; print('%d.%d' % sys.version_info[:2])") == PYTHON


def _identity(python: str) -> str:
    return _answer(python, "-c", "import sys; print(sys.base_prefix, sys.version)")


def choose_python(wanted: str) -> str:
    """The interpreter that was asked for, or else the first that works, starting with that of an existing .venv."""
    candidates = [wanted] if wanted else [VENV_PYTHON, "python3", f"python{PYTHON}"]
    for python in candidates:
        if _works(python):
            return python
    found = f"{wanted} is not one" if wanted else "None was found"
    sys.exit(
        f"The pinned packages need Python {PYTHON}, with venv (on Debian and "
        f"Ubuntu, the package python3-venv). {found}. Name one with `make PYTHON=/path/to/python`. {_OTHER_ROUTES}"
    )


def check_mac() -> None:
    # An interpreter that was built for an old macOS reports every later one as 10.16, so ask the system.
    version = _answer("sw_vers", "-productVersion")
    if platform.machine() != "arm64" or int(version.split(".")[0]) < OLDEST_MACOS:
        sys.exit(f"The pinned packages need macOS {OLDEST_MACOS} or later on Apple silicon. {_OTHER_ROUTES}")


def pip_has_own_index() -> bool:
    """Whether a configuration file or a PIP_ variable says where packages come from."""
    settings = _answer(VENV_PYTHON, "-m", "pip", "config", "list")
    return bool(re.search(r"(?m)^(global|install|:env:)\.(index-url|extra-index-url|no-index)='.+'", settings))


def _run(*command: str) -> None:
    print(" ".join(command), flush=True)
    if subprocess.call(command):
        sys.exit(f"That command failed. {_OTHER_ROUTES}")


def build(wanted: str = "") -> None:
    if platform.system() == "Darwin":
        check_mac()
    python = choose_python(wanted)
    # venv keeps its link to an earlier interpreter, so the folder is cleared for another one.
    if _identity(python) != _identity(VENV_PYTHON):
        _run(python, "-m", "venv", "--clear", ".venv")
    elif not _answer(VENV_PYTHON, "-m", "pip", "--version"):  # An earlier build was interrupted.
        _run(VENV_PYTHON, "-m", "ensurepip")
    install = (VENV_PYTHON, "-m", "pip", "install", "-c", "constraints.txt")
    # On Linux, PyPI's PyTorch brings several GB for CUDA. Nothing else is taken from PyTorch's index.
    if platform.system() == "Linux" and not pip_has_own_index():
        _run(*install, "--no-deps", "--index-url", CPU_INDEX, "torch")
    _run(*install, "-e", ".[torch,lab,dask,docs,dev]")


if __name__ == "__main__":
    build(*sys.argv[1:])
