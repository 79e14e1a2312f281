"""A run's folder. A run records there which files are its own, and replaces or deletes only those."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from dga_core._utils.errors import InputError
from dga_core._utils.files import write_whole

_PRIVATE = ".dga-run"  # Holds the lock, the list of the run's own files, and unfinished work.


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def files_in(folder: Path) -> dict[str, bytes]:
    """The content of every file under a folder, by its relative path."""
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class RunFolder:
    """The folder of a run that holds its lock. `locked` gives one.

    `work` is an empty folder for unfinished results, which is deleted when the run ends.
    """

    def __init__(self, path: Path, say: Callable[[str], Any]) -> None:
        self.path, self.work, self._say = path, path / _PRIVATE / "work", say
        self._list = path / _PRIVATE / "files.json"
        # For each part of the run, such as a notebook, the hash of each file that it wrote.
        self._parts: dict[str, dict[str, str]] = {}
        if self._list.exists():
            try:
                self._parts = {part: dict(files) for part, files in json.loads(self._list.read_bytes()).items()}
            except ValueError, TypeError, AttributeError:
                raise InputError(
                    f"{self._list} is damaged, so a run cannot tell its own files from yours. "
                    f"Choose another folder with --out, or delete {path} if you need nothing in it."
                ) from None

    def _own(self) -> dict[str, str]:
        return {name: digest for files in self._parts.values() for name, digest in files.items()}

    def check_free(self, names: Iterable[str]) -> None:
        """Refuse to go on if one of these files exists and no run wrote it."""
        own = self._own()
        if taken := [name for name in names if name not in own and (self.path / name).exists()]:
            raise InputError(
                f"A run in {self.path} would overwrite files that it did not write: {', '.join(taken)}. "
                "Move them, or choose another folder with --out."
            )

    def replace(self, part: str, files: Mapping[str, bytes]) -> None:
        """Put `files` in the place of those that this part of the run wrote before."""
        self.check_free(files)
        before, own, now = self._parts.get(part, {}), self._own(), {name: _hash(files[name]) for name in files}
        self._enter(part, now | before)  # If the run is killed now, the next one still knows these files.
        for name in sorted({*before, *files}):
            path = self.path / name
            edited = path.is_file() and (found := _hash(path.read_bytes())) not in (own.get(name), now.get(name))
            if name in files:
                if edited:
                    copy = shutil.copy2(path, path.with_name(f"{path.stem}.edited-{found[:6]}{path.suffix}"))
                    self._say(f"{name} was edited after the last run. That version is kept as {copy}")
                write_whole(path, files[name])
            elif not edited:
                path.unlink(missing_ok=True)
        self._enter(part, now)

    def _enter(self, part: str, files: dict[str, str]) -> None:
        self._parts[part] = files
        write_whole(self._list, json.dumps(self._parts, indent=1) + "\n")


@contextmanager
def locked(path: Path, say: Callable[[str], Any] = print) -> Iterator[RunFolder]:
    """Take a folder for one run. A second run into the same folder is refused until this one ends."""
    (path / _PRIVATE).mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(path / _PRIVATE / "lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is writing to {path}. Wait for it, or choose another folder.") from None
    with held:
        folder = RunFolder(path, say)
        shutil.rmtree(folder.work, ignore_errors=True)  # Left by a run that was killed.
        folder.work.mkdir(exist_ok=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder.work, ignore_errors=True)
