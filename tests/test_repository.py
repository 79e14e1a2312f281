import json
import re
import tomllib
from html.parser import HTMLParser

import nbformat
import pytest
import yaml

from dga_core._utils.files import CHECKOUT
from dga_core.runs.notebooks import defaults, find_notebooks, quick_settings
from tools.site import build_site


def names(requirements):
    return {re.match(r"[\w-]+", line)[0].lower().replace("_", "-") for line in requirements if line[0] != "#"}


def test_pip_and_conda_name_the_same_packages():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    pip = names(sum(project["optional-dependencies"].values(), project["dependencies"]))
    conda = names(yaml.safe_load((CHECKOUT / "environment.yml").read_text())["dependencies"])
    assert conda - {"python", "pip", "pytorch-cpu"} == pip - {"torch"}
    assert pip <= names((CHECKOUT / "constraints.txt").read_text().splitlines())


@pytest.mark.parametrize("path", find_notebooks(), ids=lambda path: path.stem)
def test_stored_notebooks(path):
    assert set(quick_settings(path)) <= set(defaults(path))
    for cell in nbformat.read(path, 4).cells:
        assert all(output.get("name") != "stderr" for output in cell.get("outputs", ()))
        # What nbval skips must be checked through its saved numbers instead.
        if "nbval-ignore-output" in cell.metadata.get("tags", ()):
            assert re.search(r"tolerance=|\*\*NETWORK", cell.source) and "study.show" not in cell.source
    assert not re.search("SYNTHETIC DATA|QUICK RUN", path.read_text("utf-8"))


def test_tracked_results_are_small_and_hold_no_rows():
    files = [path for folder in ("figures", "notebooks") for path in (CHECKOUT / folder).rglob("*.*")]
    assert sum(path.stat().st_size for path in files if ".ipynb_checkpoints" not in path.parts) < 20e6
    assert not [path for path in files if path.name.endswith(".points.csv")]
    for path in CHECKOUT.glob("figures/*/claims.json"):
        assert {tuple(claim) for claim in json.loads(path.read_text())} == {
            ("claim", "reported", "ours", "low", "high", "verdict")
        }


class Links(HTMLParser):
    def handle_starttag(self, tag, attributes):
        self.found += [value for name, value in attributes if name in ("href", "src")]


def test_the_site_is_linked_and_needs_no_network(tmp_path):
    build_site(CHECKOUT, tmp_path)
    for page in tmp_path.rglob("*.html"):
        links, text = Links(), page.read_text("utf-8")
        links.found = []
        links.feed(text)
        assert "$$" not in text
        for link in (link.split("#")[0] for link in links.found if not link.startswith("data:")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
    assert 'class="equation"' in (tmp_path / "notebooks" / "05_rbpnn.html").read_text("utf-8")
