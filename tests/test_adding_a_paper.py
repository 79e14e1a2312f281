"""docs/adding-a-paper.md, followed step by step in a copy of the repository."""

import os
import re
import shutil
import subprocess
import sys

from small_notebooks import write_notebook

from dga_core._utils.files import CHECKOUT

PAGE = (CHECKOUT / "docs" / "adding-a-paper.md").read_text("utf-8")


def test_a_sixth_paper_is_a_module_an_entry_a_notebook_and_a_test(tmp_path, corpus):
    for folder in ("dga_core", "tools", "figures", "data"):
        shutil.copytree(CHECKOUT / folder, tmp_path / folder)
    for file in ("README.md", "pyproject.toml", "tests/conftest.py"):
        (tmp_path / file).parent.mkdir(exist_ok=True)
        shutil.copy(CHECKOUT / file, tmp_path / file)
    (tmp_path / "notebooks").mkdir()

    module, parameters, notebook, test = re.findall(r"(?s)```python\n(.*?)```", PAGE)
    entry = re.search(r"(?s)```text\n(.*?)```", PAGE)[1]
    registry = tmp_path / "dga_core" / "methods.py"
    (tmp_path / "dga_core/models/nearest_mean.py").write_text(module, "utf-8")
    registry.write_text(registry.read_text("utf-8").replace("LEARNERS = {\n", f"LEARNERS = {{\n{entry}"), "utf-8")
    write_notebook(tmp_path / "notebooks/07_nearest_mean.ipynb", [parameters, notebook])
    (tmp_path / "tests/test_nearest_mean.py").write_text(test, "utf-8")

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=environment, text=True)

    assert "1 passed" in python("-m", "pytest", "tests/test_nearest_mean.py")
    python("-m", "tools.maintain", "refresh", "07")
    row = r"\| \[07 nearest-mean\].*\*\*(reproduced|not reproduced|negligible|inconclusive)\*\*"
    assert re.search(row, (tmp_path / "README.md").read_text("utf-8"))
    assert "ensemble" in python("-c", "from dga_core import compare, get_method; print(compare(get_method('rogers')))")
