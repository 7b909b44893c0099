"""What `nnsweep list` prints."""

from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from itertools import groupby
from textwrap import fill, indent

from nnsweep.pipeline.catalogue import Entry, Option, catalogue

WIDTH = 100
TITLES = {"experiment": "Experiments", "rule": "Rules", "update": "Updates"}


def title(key: str) -> str:
    """The heading over all that a key of the configuration can choose."""
    return TITLES.get(key, key.capitalize())


def overview() -> Iterator[str]:
    """Each experiment and part in a sentence, with its parameters and their defaults."""
    for key, entries in groupby(catalogue(), lambda entry: entry.key):
        yield f"{title(key)}\n"
        for entry in entries:
            yield _wrapped(f"{entry.name}: {entry.summary}", 2)
            if entry.options:
                yield _wrapped(", ".join(map(_with_default, entry.options)), 6, hanging=0)
        yield ""
    yield "`nnsweep list NAME` shows one of these in full."


def in_full(name: str) -> str:
    """All that is known of the experiment or the parts with this name."""
    entries = catalogue()
    if found := [entry for entry in entries if entry.name == name]:
        return "\n\n".join(paragraph for entry in found for paragraph in _paragraphs(entry))
    owners = [each.name for each in entries if name in [option.name for option in each.options]]
    close = owners or get_close_matches(name, {each.name for each in entries})
    hint = f"Try {' or '.join(dict.fromkeys(close))}" if close else "`nnsweep list` shows them all"
    raise LookupError(f"There is no experiment, part or file named {name!r}. {hint}.")


def _paragraphs(entry: Entry) -> Iterator[str]:
    where = f" (in {', '.join(entry.experiments)})" if entry.experiments else ""
    yield f"{entry.key}: {entry.name}{where}"
    yield indent(entry.text, "  ")
    if entry.options:
        yield "\n".join(["Parameters", *_described(entry.options)])
    for heading, rows in {"Observables": entry.observables, "Studies": entry.studies}.items():
        if rows:
            yield "\n".join([heading, *_in_columns(rows)])
    if entry.papers:
        yield "\n".join(["Papers", *(_wrapped(paper, 2) for paper in entry.papers)])


def _described(options: Iterable[Option]) -> Iterator[str]:
    for option in options:
        yield _wrapped(f"{_with_default(option)}  ({option.values})", 2)
        yield _wrapped(option.meaning, 6, hanging=0)


def _in_columns(rows: Mapping[str, str]) -> Iterator[str]:
    width = max(map(len, rows)) + 2
    return (_wrapped(f"{name:{width}}{text}", 2, hanging=width) for name, text in rows.items())


def _with_default(option: Option) -> str:
    return option.name + ("" if option.default in ("required", "unset") else f"={option.default}")


def _wrapped(text: str, margin: int, hanging: int = 4) -> str:
    return fill(
        text, WIDTH, initial_indent=" " * margin, subsequent_indent=" " * (margin + hanging)
    )
