"""The book. These tests read runs/site, so they run on their own: `make site`, then `pytest -m book`."""

import json
import re
import shutil
import subprocess
from urllib.parse import unquote

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from dga_core._utils.files import CHECKOUT, write_whole
from tools.site import book_files

pytestmark = [pytest.mark.book, pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")]
SITE = CHECKOUT / "runs" / "site"


@pytest.fixture(scope="module")
def pages():
    assert (SITE / "index.html").exists(), "Run `make site` first."
    paths = [path for path in SITE.rglob("*.html") if "_static" not in path.parts]
    return {path: BeautifulSoup(path.read_bytes(), "html.parser") for path in paths}


def small_book(root, link):
    write_whole(root / "README.md", f"# Home\n\n[A link]({link})\n")
    write_whole(root / "docs/book/contents.md", "```{toctree}\nnotebooks/a\n```\n")
    cells = [
        new_markdown_cell("# A\n\n## The set-up"),
        new_markdown_cell("> **In the stored run.** It won.", metadata={"tags": ["stored-run"]}),
        new_code_cell("study.holds(True)", metadata={"tags": ["stored-run", "hide-cell"]}),
    ]
    write_whole(root / "notebooks/a.ipynb", nbformat.writes(new_notebook(cells=cells)))
    return book_files(root)


def test_stored_prose_is_quoted_and_its_checks_are_folded(tmp_path):
    page = BeautifulSoup(small_book(tmp_path, "notebooks/a.ipynb#the-set-up")["notebooks/a.html"], "html.parser")
    assert "It won." in page.select_one("article blockquote").text
    assert "holds" in page.select_one("article details:not([open])").text


@pytest.mark.parametrize("link", ["missing.md", "missing.py", "notebooks/a.ipynb#missing"])
def test_a_broken_link_fails_the_build(tmp_path, link, capfd):
    with pytest.raises(SystemExit):
        small_book(tmp_path, link)
    assert "missing" in capfd.readouterr().err


def test_links_lead_somewhere_and_nothing_is_fetched(pages):
    for path, page in pages.items():
        loaded = [tag.get("src") or tag["href"] for tag in page.select("[src], link[href]")]
        assert not [address for address in loaded if re.match("(https?:)?//", address)], path
        for link in loaded + [tag["href"] for tag in page.select("a[href]")]:
            if not re.match(r"\w+:|#", link):
                assert (path.parent / unquote(re.split("[#?]", link)[0])).exists(), f"{path}: {link}"


def test_every_figure_is_described(pages):
    images = [image for page in pages.values() for image in page.select("article img")]
    assert images and [image for image in images if "_images/" in image.get("alt", "_images/")] == []


def test_the_api_has_the_docstrings(pages):
    assert "labelled samples" in pages[SITE / "docs/api.html"].find(id="dga_core.load_dataset").parent.text


def on_a_phone(addresses, expression, folder):
    """The value of a JavaScript expression of `page`, for each of these addresses in a frame 360 px wide."""
    if not shutil.which("chromium"):
        pytest.skip("needs chromium")
    frames = "".join(f'<iframe width="360" height="700" src="{address}"></iframe>' for address in addresses)
    values = f"[...document.querySelectorAll('iframe')].map(frame => frame.contentDocument).map(page => {expression})"
    script = f"setTimeout(() => document.title = JSON.stringify({values}), 5000)"
    write_whole(folder / "frames.html", f'<body onload="{script}">{frames}')
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    flags += ["--disable-component-update", "--allow-file-access-from-files", f"--user-data-dir={folder / 'profile'}"]
    flags += ["--virtual-time-budget=60000", "--dump-dom"]
    dom = subprocess.run(["chromium", *flags, (folder / "frames.html").as_uri()], capture_output=True).stdout
    return json.loads(BeautifulSoup(dom, "html.parser").title.text)


def test_every_page_fits_a_phone_and_its_equations_are_typeset(pages, tmp_path):
    write_whole(tmp_path / "bad.html", '<div class="math" style="width: 500px">Shows that the test can fail.</div>')
    paths = [tmp_path / "bad.html", *(path for path in pages if not {"_modules", "course"} & set(path.parts))]
    paths += sorted(SITE.glob("notebooks/course/solutions/*.html"))
    failures = (
        "[page.documentElement.scrollWidth > 360, !!page.querySelector('.math:not(:has(mjx-container)), mjx-merror')]"
    )
    found = on_a_phone([path.as_uri() for path in paths], failures, tmp_path)
    assert {path.name: failed for path, failed in zip(paths, found) if any(failed)} == {"bad.html": [True, True]}


def test_search_works_from_disk(pages, tmp_path):
    links = "[...page.querySelectorAll('ul.search a')].map(link => link.href)"
    (found,) = on_a_phone([(SITE / "search.html").as_uri() + "?q=pentagon"], links, tmp_path)
    assert any("docs/rules.html" in link for link in found)


def test_the_sidebar_opens_on_a_phone(pages, tmp_path):
    click = "page.querySelector('.bd-header-article .primary-toggle').click()"
    opened = f"({click}, page.querySelector(`dialog[open]`)?.textContent)"
    (text,) = on_a_phone([(SITE / "index.html").as_uri()], opened, tmp_path)
    assert "Glossary" in (text or "")
