"""Where the project's own files are, and how a file is replaced safely."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# The repository's root, or None when dga_core was installed from a wheel.
CHECKOUT = _PACKAGE.parent if not (_PACKAGE / "bundled").exists() else None
NOTEBOOKS = (CHECKOUT or _PACKAGE / "bundled") / "notebooks"
FIGURES = NOTEBOOKS.with_name("figures")
BENCHMARK = NOTEBOOKS.parent / "data" / "benchmark"
READINGS = BENCHMARK.with_name("readings")
STORED_LADDERS = BENCHMARK.with_name("ladders")


def runs_folder() -> Path:
    return (CHECKOUT or Path.cwd()) / "runs"


def write_whole(path: Path, content: str | bytes | Iterable[bytes]) -> None:
    """Write beside the file and then rename, so that an interruption leaves the old file or the new one."""
    target = path.resolve()  # A symbolic link stays, and its target changes.
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        if target.is_file():  # A file that its owner made private stays private.
            partial.touch()
            shutil.copymode(target, partial)
        content = content.encode() if isinstance(content, str) else content
        with partial.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):  # On a read-only disk this fails too, and would hide the error above.
            partial.unlink()
