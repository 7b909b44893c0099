"""Writes what the manual takes from the code and the configurations, so that it cannot drift."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from nnsweep.pipeline.catalogue import Entry, catalogue
from nnsweep.pipeline.listing import title

DOCS = Path(__file__).parent
NOTICE = "<!-- `make docs` writes this page: see docs/generate.py. -->"
# A comment that names a file and one of its sweeps, and the block that quotes that sweep.
EXCERPT = re.compile(r"<!-- (?P<file>\S+): (?P<name>\w+) -->\n```yaml\n.*?```", re.DOTALL)


def parameters() -> Iterator[str]:
    yield "# Parameters"
    yield (
        "A grid may set the parameters of its experiment, and those of the parts that it chooses.\n"
        "With `experiment: retrieval` and `rule: unlearning`, for example, it may set `sleep`.\n"
        "This page lists them all, with their defaults and the values that they may take.\n"
        "`nnsweep list NAME` prints the same for one experiment or part."
    )
    for key, entries in groupby(catalogue(), lambda entry: entry.key):
        yield f"## {title(key)}"
        for entry in entries:
            yield from _section(entry)


def _section(entry: Entry) -> Iterator[str]:
    yield f"### {_heading(entry)}"
    yield _escaped(entry.text)
    if entry.experiments:
        yield f"It can be chosen in {', '.join(f'`{name}`' for name in entry.experiments)}."
    yield from _table(("parameter", "default", "values", "meaning"), entry.options)
    yield from _table(("observable", "meaning"), entry.observables.items())
    yield from _table(("study", "what it looks for"), entry.studies.items())


def papers() -> Iterator[str]:
    yield "# Papers"
    yield (
        "The models and their theory come from these papers. The report of a run names those that\n"
        "its sweeps used. To cite nnsweep itself, see [CITATION.cff](../CITATION.cff)."
    )
    users = defaultdict(list)
    for entry in catalogue():
        for paper in entry.papers:
            users[paper].append(f"[`{entry.name}`](parameters.md#{_anchor(entry)})")
    rows = (f"| {paper} | {', '.join(links)} |" for paper, links in sorted(users.items()))
    yield "\n".join(["| paper | used by |", "|---|---|", *rows])


def _heading(entry: Entry) -> str:
    return f"`{entry.name}`" if entry.key == "experiment" else f"`{entry.key}: {entry.name}`"


def _anchor(entry: Entry) -> str:
    return re.sub(r"[`:]", "", _heading(entry)).replace(" ", "-").lower()


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    lines = [f"| `{name}` | {' | '.join(map(_escaped, cells))} |" for name, *cells in rows]
    if lines:
        yield "\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines])


def _escaped(text: str) -> str:
    return re.sub(r"[|*]", r"\\\g<0>", text)


def _excerpt(found: re.Match) -> str:
    """A sweep as its file has it, without the captions of its figures."""
    file, name = found["file"], found["name"]
    text = (DOCS.parent / file).read_text(encoding="utf-8")
    (sweep,) = re.findall(rf"(?m)^  {name}:\n(?:    .*\n)+", text)
    lines = re.sub(r"(?m)^ +caption: .*\n", "", sweep)
    return f"<!-- {file}: {name} -->\n```yaml\nsweeps:\n{lines}```"


def pages() -> dict[Path, str]:
    """The text that each page should have."""
    written = {
        DOCS / f"{page.__name__}.md": "\n\n".join([NOTICE, *page()]) + "\n"
        for page in (parameters, papers)
    }
    quoting = DOCS / "gallery.md", DOCS.parent / "README.md"
    return written | {page: EXCERPT.sub(_excerpt, page.read_text("utf-8")) for page in quoting}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
