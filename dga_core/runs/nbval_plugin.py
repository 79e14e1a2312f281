"""A pytest plugin that runs nbval on notebooks, and closes the gaps that nbval leaves.

nbval compares text exactly, does not compare pictures, and passes a cell that has never been run. Here an output that
carries its numbers is compared through them, and every cell must have been run. `dga verify` loads this plugin, and
so does a plain `pytest --nbval` in a clone.
"""

import json
from collections.abc import Generator, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pytest
from nbval.plugin import IPyNbCell, IPyNbFile, NbCellError

from dga_core.runs.tolerances import Comparison, compare_tables
from dga_core.study.outputs import METADATA_KEY, checksum

_FOUND = pytest.StashKey[Comparison]()


def _with_numbers(outputs: list[Any]) -> list[Any]:
    return [output for output in outputs if METADATA_KEY in output.get("metadata", {})]


def _compare_output(fresh: Any, stored: Any) -> Comparison:
    new, old = fresh["metadata"][METADATA_KEY], stored["metadata"][METADATA_KEY]
    if checksum(stored["data"]) != old["checksum"]:
        return Comparison(["the stored table or picture was edited"])
    if changed := [key for key in ("caption", "digits", "drawing") if new.get(key) != old.get(key)]:
        return Comparison([f"the output's {changed[0]} changed"])
    found = compare_tables(new["numbers"], old["numbers"], new["limits"])
    if new["numbers"] != old["numbers"]:
        fresh["data"] = stored["data"]  # The numbers have been judged, so nbval need not see a changed last digit.
    return found


class _Cell(IPyNbCell):
    def runtest(self) -> None:
        self.found = Comparison()
        if self.cell.execution_count is None and self.cell.source.strip():
            self.found.differences.append("its outputs are not stored")
        try:
            super().runtest()
        except NbCellError as error:
            errors = [output for output in self.test_outputs or () if output["output_type"] == "error"]
            causes = [f"{output['ename']}: {output['evalue']}" for output in errors]
            self.found.differences += causes or [f"{error}\n{error.inner_traceback}".strip()]
        self.config.stash.setdefault(_FOUND, Comparison()).include(self.found, f"code cell {self.cell_num + 1}")
        if self.found.differences:
            self.raise_cell_error("; ".join(self.found.differences))

    def compare_outputs(self, test: list[Any], ref: list[Any], skip_compare: Any = None) -> bool:
        # A warning, such as matplotlib's on its first use, is no result.
        test, ref = ([output for output in outputs if output.get("name") != "stderr"] for outputs in (test, ref))
        new, old = _with_numbers(test), _with_numbers(ref)
        if any("image/png" in output.get("data", {}) and output not in new for output in test):
            self.found.differences.append("a picture that is not shown through a Study cannot be checked")
        if len(new) != len(old):
            self.found.differences.append(f"it shows {len(new)} tables or pictures, and {len(old)} are stored")
            return True
        for number, pair in enumerate(zip(new, old), 1):
            self.found.include(_compare_output(*pair), f"output {number}")
        return bool(self.found.differences) or super().compare_outputs(test, ref, skip_compare)


class _Notebook(IPyNbFile):
    def collect(self) -> Iterator[_Cell]:
        for cell in super().collect():
            yield _Cell.from_parent(self, name=cell.name, cell_num=cell.cell_num, cell=cell.cell, options=cell.options)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--findings", type=Path, help="Where to write the differences and the drifts, as JSON.")


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Generator[None, list[Any], list[Any]]:
    """Put our comparison in the place of nbval's own, for each notebook that it collects."""
    found = yield
    return [_Notebook.from_parent(parent, path=file_path) if isinstance(one, IPyNbFile) else one for one in found]


def pytest_sessionfinish(session: pytest.Session) -> None:
    if path := session.config.getoption("findings"):
        path.write_text(json.dumps(asdict(session.config.stash.get(_FOUND, Comparison()))), encoding="utf-8")
