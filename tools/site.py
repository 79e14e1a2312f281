"""Build the book into runs/site: `make site`. Any warning, such as a broken link, fails the build."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from sphinx.cmd.build import build_main

from dga_core._utils.files import NOTEBOOKS, runs_folder
from dga_core._utils.folder import files_in, locked

REPOSITORY = NOTEBOOKS.parent


def book_files(source: Path) -> dict[str, bytes]:
    """The book that is built from a folder, by path on the site."""
    with TemporaryDirectory() as work:
        pages, settings = Path(work, "html"), REPOSITORY / "docs" / "book"
        options = ["--quiet", "--fail-on-warning", "--conf-dir", str(settings), "--doctree-dir", f"{work}/doctrees"]
        if build_main([*options, str(source), str(pages)]):
            sys.exit("The book was not written. Mend what the lines above name.")
        files = files_in(pages)
    return files | {"index.html": files["README.html"]}


if __name__ == "__main__":
    with locked(runs_folder() / "site") as folder:
        folder.replace("site", book_files(REPOSITORY))
    print(f"Open {folder.path / 'index.html'}")
