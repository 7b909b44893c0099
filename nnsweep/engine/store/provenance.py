"""What made the results in a part of the store: the experiment, the model's parts, and files.

Each has a label. `experiment` applies to every point, and one such as `rule=minover` to the
points at which that parameter has that value.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from nnsweep.declarations import Value
from nnsweep.engine.code.opened import checksum

EXPERIMENT = "experiment"


@dataclass(frozen=True)
class Origin:
    """The version of one thing that decides results: an experiment, a part or a file."""

    kind: Literal["built-in", "code", "file"] | str
    """The kind `code` stands for the user's own code."""
    version: str
    """A revision, a fingerprint or a checksum."""
    defaults: Mapping[str, Value | None] | None = field(default_factory=dict)
    """The defaults of its options, which a key leaves out. None means that it takes any option."""
    files: Mapping[str, str] = field(default_factory=dict)
    """The files that the code has opened, with their checksums."""
    directory: str = ""
    """The working directory, to which the paths of those files may be relative."""
    unchecked: Iterable[str] = ()
    """The observables that spot checks and merges do not compare."""
    trusted: bool = False
    """Whether the user has adopted these results in spite of a failed spot check."""

    def with_files(self, files: Mapping[str, str]) -> Origin:
        return replace(self, files=files, directory=str(Path.cwd()) if files else "")

    def located_files(self) -> dict[str, str]:
        """Return the checksums of the files, by the paths at which the files are found now.

        A project may have moved, or may be run from another folder. So a file is looked for from
        the present working directory first, and then from the recorded one.
        """
        return {
            path if checksum(Path(path)) else str(Path(self.directory, path)): was
            for path, was in self.files.items()
        }


Provenance = Mapping[str, Origin]


def label(name: str, value: object) -> str:
    """Return the label for one value of a parameter, such as `rule=minover`."""
    return f"{name}={value}"


def labels_at(key: str, provenance: Provenance) -> list[str]:
    """Return the labels that apply to the point with this key."""
    if EXPERIMENT not in provenance:
        return []
    point = {**(provenance[EXPERIMENT].defaults or {}), **json.loads(key)}
    return [EXPERIMENT, *(name for pair in point.items() if (name := label(*pair)) in provenance)]


def with_old_defaults(key: str, then: Provenance, now: Provenance) -> str:
    """Return a stored key, with the old values of any defaults that have changed since.

    A key leaves out defaults, so without those values it would now stand for another point.
    """
    changed = {
        name: value
        for each in labels_at(key, then)
        if each in now
        for name, value in (then[each].defaults or {}).items()
        if value != (now[each].defaults or {}).get(name)
    }
    return json.dumps(changed | json.loads(key)) if changed else key


def disagreeing(one: Provenance, other: Provenance) -> set[str]:
    """Return the labels that both provenances have, but with different versions or files."""
    return {
        name
        for name in one.keys() & other.keys()
        if one[name].version != other[name].version
        or any(other[name].files.get(path, was) != was for path, was in one[name].files.items())
    }


def as_json(provenance: Provenance) -> dict[str, Any]:
    return json.loads(json.dumps({name: asdict(each) for name, each in provenance.items()}))


def from_json(entries: Mapping[str, Any]) -> Provenance:
    return {name: Origin(**each) for name, each in entries.items()}
