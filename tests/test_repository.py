import json
import re
import tomllib

import nbformat
import pytest
import yaml

from dga_core import __version__, get_method
from dga_core._utils.files import CHECKOUT
from dga_core.methods import LEARNERS, PAPER_METHODS
from dga_core.runs.notebooks import defaults, find_notebooks, quick_settings, solved_lessons


def names(requirements):
    return {re.match(r"[\w-]+", line)[0].lower().replace("_", "-") for line in requirements if line[0] != "#"}


def test_every_package_is_pinned_and_every_route_has_the_same_python():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    del project["optional-dependencies"]["jax"]  # Only a timing uses it, and neither route installs it.
    pip = names(sum(project["optional-dependencies"].values(), project["dependencies"]))
    assert pip <= names((CHECKOUT / "constraints.txt").read_text().splitlines())
    python, _, from_pip = yaml.safe_load((CHECKOUT / "environment.yml").read_text())["dependencies"]
    assert f"-e .[{','.join(project['optional-dependencies'])}]" in from_pip["pip"]  # Binder installs nothing else.
    version = (CHECKOUT / ".python-version").read_text().strip()
    assert (python, project["requires-python"]) == (f"python={version}", f">={version}")
    assert f"python:{version}" in (CHECKOUT / ".devcontainer" / "devcontainer.json").read_text()


def test_the_citation_and_the_changelog_name_this_version():
    assert yaml.safe_load((CHECKOUT / "CITATION.cff").read_text("utf-8"))["version"] == __version__
    assert re.search("^## (.*)", (CHECKOUT / "CHANGELOG.md").read_text("utf-8"), re.MULTILINE)[1] == __version__


@pytest.mark.parametrize("path", [*find_notebooks(), *solved_lessons()], ids=lambda path: path.stem)
def test_stored_notebooks(path):
    assert set(quick_settings(path)) <= set(defaults(path))
    for cell in nbformat.read(path, 4).cells:
        assert all(output.get("name") != "stderr" for output in cell.get("outputs", ()))
        # Only a widget, which has no output to store, may be kept from nbval.
        if re.search("nbval[-_]", f"{cell.metadata.get('tags')} {cell.source}", re.IGNORECASE):
            assert "ipywidgets" in cell.source
    outputs = json.dumps([cell.get("outputs") for cell in nbformat.read(path, 4).cells])
    assert not re.search("SYNTHETIC DATA|QUICK RUN", outputs)


@pytest.mark.parametrize("name", PAPER_METHODS)
def test_a_notebooks_parameters_start_at_its_methods_defaults(name):
    """A parameters cell must hold literal values, so it is the one place that repeats a default."""
    (path,) = find_notebooks([LEARNERS[name].paper])
    settings = get_method(name)[-1].get_params() | {"features": LEARNERS[name].features}
    shared = {key: value for key, value in defaults(path).items() if key in settings}
    assert shared == {key: settings[key] for key in shared}


def test_only_one_module_uses_a_private_part_of_scikit_learn():
    private = re.compile(r"^\s*(from|import) sklearn\b(.*[ .]_\w|.* import \([^)]*\s_\w)", re.MULTILINE)
    sources = [*CHECKOUT.glob("dga_core/**/*.py"), *CHECKOUT.glob("tools/**/*.py")]
    assert [path.name for path in sources if private.search(path.read_text("utf-8"))] == ["libsvm.py"]


def test_tracked_results_are_small_and_hold_no_rows():
    files = [path for folder in ("figures", "notebooks") for path in (CHECKOUT / folder).rglob("*.*")]
    assert sum(path.stat().st_size for path in files if ".ipynb_checkpoints" not in path.parts) < 20e6
    assert not [path for path in files if path.name.endswith(".points.csv")]


def test_each_notebook_stores_its_results_under_its_own_name():
    assert sorted(path.parent.name for path in CHECKOUT.glob("figures/*/index.json")) == [
        p.stem for p in find_notebooks()
    ]


@pytest.mark.parametrize("path", sorted(CHECKOUT.glob("figures/*/claims.json")), ids=lambda path: path.parent.name)
def test_each_paper_has_one_primary_claim(path):
    assert sum(claim["primary"] for claim in json.loads(path.read_bytes())) == 1
