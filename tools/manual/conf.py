"""Sphinx's settings. The pages are plain Markdown, read where they lie in the repository."""

import re
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

project = html_title = "craftworld"
copyright = "The craftworld authors"
root_doc = "README"
include_patterns = ["*.md", "docs/**"]
exclude_patterns = [".*"]  # so that .venv is not walked

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 4
highlight_language = "text"

default_role = "literal"  # docstrings mark code as Markdown does
add_module_names = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_inherit_docstrings = False  # or a layer would show all of torch's

html_theme = "furo"
html_copy_source = html_use_index = html_domain_indices = False
html_static_path = ["static"]
html_css_files = ["manual.css"]
templates_path = ["templates"]

LINK = re.compile(r"\[([^]]*)\]\(([^)]*)\)")


def add_contents(app: Sphinx, page: str, source: list[str]) -> None:
    """Make the sidebar from the README's table of pages, with a group for each row."""
    if page != root_doc:
        return
    section = source[0].partition("\n## The manual\n")[2].partition("\n## ")[0]
    for group, cell in re.findall(r"^\| (.*?) \| (\[.*) \|$", section, re.MULTILINE):
        pages = "\n".join(f"{title} <{path}>" for title, path in LINK.findall(cell))
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {group}\n{pages}\n```\n"


def unlink_folders(app: Sphinx, page: str, source: list[str]) -> None:
    """Leave only the words of a link to a folder. Sphinx makes one to a file a download."""
    here = Path(app.env.doc2path(page)).parent
    source[0] = LINK.sub(lambda it: it[1] if (here / it[2]).is_dir() else it[0], source[0])


def escape_stars(*event: Any) -> None:
    """Keep a docstring's shape, such as [seats, *size], from being read as emphasis."""
    lines = event[-1]
    lines[:] = [re.sub(r", \*(?=\w)", r", \\*", line) for line in lines]


def setup(app: Sphinx) -> None:
    """Adapt each page as it is read."""
    app.connect("source-read", add_contents)
    app.connect("source-read", unlink_folders)
    app.connect("autodoc-process-docstring", escape_stars)
