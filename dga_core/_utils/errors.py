"""The error that users are meant to read, and the advice for a missing extra."""

import sys
from importlib import metadata


class InputError(ValueError):
    """Something that the user gave cannot be used; the message says what and why."""


def install_command(*extras: str) -> str:
    """The command that adds these extras to the running environment, from any folder.

    It names the extras' own packages, because dga-core is not on PyPI and there may be no clone.
    """
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    try:
        requirements = [line.partition(";") for line in metadata.requires("dga-core") or ()]
    except metadata.PackageNotFoundError:  # The code is being run from a clone that was never installed.
        return f'{python} -m pip install -e ".[{",".join(extras)}]"'
    wanted = [package for package, _, marker in requirements if marker.split("==")[-1].strip(" '\"") in extras]
    return f"{python} -m pip install " + " ".join(f'"{package}"' for package in wanted)
