"""How Sphinx builds the manual. The source folder is the root of the repository, so that a
relative link means the same on the site as in the Markdown.
"""

import re
import shutil
from pathlib import Path

from docutils import nodes
from latex2mathml.converter import convert

from nnsweep import __version__

project, release, author = "nnsweep", __version__, "The nnsweep developers"
copyright = author
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "sphinx.ext.viewcode",
]

root_doc = "README"
include_patterns = ["*.md", "docs/**", "config/**", "examples/**", "docs", "config", "examples"]
exclude_patterns = [".*", "results*", "site"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4

default_role = "code"
autodoc_typehints = "none"
autodoc_member_order = "alphabetical"
autodoc_default_options = {  # these are for scikit-learn and for nnsweep's own use
    "exclude-members": "set_score_request, along, of_counts, of_sum, on_top_of"
}
napoleon_use_rtype = False
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"nnsweep {release}"
html_math_renderer = "mathml"
html_static_path = ["style.css"]
html_css_files = ["style.css"]
html_copy_source = html_show_sphinx = False


def add_navigation(app, name, source):
    """Each row of the README's table of pages becomes a section of the sidebar."""
    if name == root_doc:
        table = source[0].partition("\n## Manual\n")[2]
        for caption, links in re.findall(r"(?m)^\| (.+?) \| (\[.+) \|$", table):
            pages = "\n".join(re.findall(r"\]\((.+?)\.md\)", links))
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"


def keep_equations(app, what, name, member, options, lines):
    """Docstrings write equations in plain text, which reStructuredText would take for markup."""
    text = "\n".join(lines)
    if what in ("attribute", "property"):
        text = f": {text}"  # or else Napoleon takes the words before a colon for the type
    prose, *sections = re.split(r"(?m)^(?=\w[\w ]*\n-{3,}$)", text, maxsplit=1)
    paragraphs = [
        f"::\n\n{each}" if each.startswith(" ") else re.sub(r"(`.*?`)|[|*]", _escaped, each)
        for each in prose.split("\n\n")
    ]
    lines[:] = ("\n\n".join(paragraphs) + "".join(sections)).split("\n")


def _escaped(found):
    return found[1] or f"\\{found[0]}"


def write_mathml(writer, node):
    """Browsers typeset MathML by themselves, so a reader needs no script and no network."""
    if isinstance(node, nodes.math_block):
        writer.body.append(f'<div class="math">{convert(node.astext(), display="block")}</div>')
    else:
        writer.body.append(convert(node.astext()))
    raise nodes.SkipNode


def add_index(app, error):
    if not error:
        shutil.copy(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app):
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
    app.connect("source-read", add_navigation)
    app.connect("autodoc-process-docstring", keep_equations, priority=100)  # before Napoleon
    app.connect("build-finished", add_index)
