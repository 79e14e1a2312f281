"""A run's pages: every link leads somewhere, nothing needs a network, and all fit a phone."""

import json
import re
import shutil
import subprocess
from html.parser import HTMLParser
from urllib.parse import unquote

import pytest
from small_notebooks import use_checkout, write_notebook

from dga_core.runs.reproduce import reproduce

MARKUP = "<script>alert(1)</script>"
STUDY = f"""import pandas as pd
from dga_core.notebook import RepeatScores, Study, claims, plots
study = Study("01_small", "synthetic")
scores = pd.DataFrame({{"mean": [83.146, 70.0], "low": 60.0, "high": 90.0}}, [0.0001, {MARKUP!r}])
study.table("wide", "Wide " + {MARKUP!r}, scores.assign(**{{f"column_{{i}}": i for i in range(20)}}))
study.figure("fig 1", "Figure 1", plots.intervals({{"accuracy, %": scores}}))
study.claims([claims.score("Accuracy, %", 95, RepeatScores([70, 74] * 5, 0), primary=True)])"""
TEXT = "## Rules\n\nSee [the manual](../docs/verdicts.md#the-design). Here $x^2$ is typeset."


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.tags = path.read_text("utf-8"), []
        self.feed(self.text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def values(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = tmp_path_factory.mktemp("checkout")
    with pytest.MonkeyPatch.context() as monkeypatch:
        use_checkout(root, monkeypatch)
        write_notebook(root / "notebooks" / "01_small.ipynb", ["level = 1", STUDY, TEXT, "study.holds(True)"])
        return reproduce(say=lambda message: None)


def test_a_run_shows_tables_links_numbers_and_opens_notebooks(run):
    index, notebook = Page(run / "index.html"), Page(run / "01_small.html")
    assert {"figures/01_small/fig%201.csv", "01_small.html"} < set(index.values("href"))
    assert re.search("<details>.*holds.*</details>", notebook.text, re.DOTALL)
    assert "manual-verdicts.html#the-design" in notebook.values("href")
    for page in (index, notebook):
        assert all(cell in page.text for cell in ("<th>0.0001</th>", "<td>83.1</td>", ">Accuracy, %"))
        assert page.values("alt")[0].endswith("Figure 1. Axes and panels: accuracy, %.") and MARKUP not in page.text


def test_links_lead_somewhere_and_nothing_is_fetched(run):
    pages = {path.resolve(): Page(path) for path in run.rglob("*.html")}
    for path, page in pages.items():
        assert not [source for source in page.values("src") if re.match("https?:", source)]
        for link in (link for link in page.values("href") + page.values("src") if not re.match(r"\w+:|#", link)):
            name, _, anchor = link.partition("#")
            target = (path.parent / unquote(name)).resolve()
            assert target.exists() and (not anchor or anchor in pages[target].values("id")), f"{path.name}: {link}"
        alts = [attributes.get("alt") for tag, attributes in page.tags if tag == "img"]
        assert not {None, "", "figure", "No description has been provided for this image"} & set(alts), path.name


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_every_page_fits_a_phone(run, tmp_path):
    (tmp_path / "too-wide.html").write_text('<div style="width: 500px">Shows that the test can fail.</div>')
    pages = [tmp_path / "too-wide.html", *run.glob("*.html")]
    frames = "".join(f'<iframe width="360" src="{page.as_uri()}"></iframe>' for page in pages)
    widths = "[...document.querySelectorAll('iframe')].map(frame => frame.contentDocument.documentElement.scrollWidth)"
    (tmp_path / "all.html").write_text(f'<body onload="document.title = JSON.stringify({widths})">{frames}')
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    flags += ["--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    flags += ["--no-sandbox"]  # Chromium's sandbox does not start as root, nor on GitHub's runners.
    dom = subprocess.run(["chromium", *flags, (tmp_path / "all.html").as_uri()], capture_output=True, text=True).stdout
    found = json.loads(re.search("<title>(.*)</title>", dom)[1])
    assert [page.name for page, width in zip(pages, found, strict=True) if width > 360] == ["too-wide.html"]
