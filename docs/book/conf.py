"""Sphinx's settings for the book. Its source folder is the repository, so a link is the same here and on GitHub."""

from dga_core import __version__

project = "dga-core"
release = __version__
extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx.ext.viewcode",
    "sphinx-mathjax-offline",
    "tools.book_pages",
]

root_doc = "README"
include_patterns = [
    "README*.md",
    "CHANGELOG.md",
    "docs/*.md",
    "data/*.md",
    "figures/*.md",
    "notebooks/**.ipynb",
    "notebooks/**.md",
    "dga_core/**.md",
]
exclude_patterns = [".*", "**/.*", "runs", "**/templates"]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
nb_execution_mode = "off"
nb_ipywidgets_js = {}  # These scripts would come from the network, and a widget needs a kernel anyway.
nb_code_prompt_show = "Show the folded code"
nb_code_prompt_hide = "Hide the code"
highlight_language = "python"
smartquotes = False  # They would spoil quoted values and command-line options in docstrings.

default_role = "code"
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
python_maximum_signature_line_length = 100
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"
napoleon_use_ivar = True

html_theme = "sphinx_book_theme"
html_title = project
html_show_copyright = False
html_static_path = ["static"]
html_css_files = ["book.css"]
html_context = {"default_mode": "light"}  # The figures have a white ground.
html_theme_options = {"navbar_persistent": [], "footer_content_items": [], "use_fullscreen_button": False}
html_use_index = False  # The search does its job, and it is too wide for a phone.
