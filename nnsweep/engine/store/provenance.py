"""What made the results in a part of the store: the experiment, the model's parts, and files.

Each has a label. `experiment` applies to every point, and one such as `rule=minover` to the
points at which that parameter has that value.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from nnsweep.declarations import Value

EXPERIMENT = "experiment"


@dataclass(frozen=True)
class Origin:
    kind: Literal["built-in", "code", "file"] | str
    """`code` is the user's own."""
    version: str
    """A revision, a fingerprint or a checksum."""
    defaults: Mapping[str, Value | None] | None = field(default_factory=dict)
    """Its options, which a point's key leaves out at these values. None if it takes any name."""
    files: Mapping[str, str] = field(default_factory=dict)
    """Those that the code has opened, with their checksums."""
    unchecked: Iterable[str] = ()
    """Observables that are not compared."""
    trusted: bool = False
    """Whether the user has adopted these results in spite of a failed spot check."""


Provenance = Mapping[str, Origin]


def label(name: str, value: object) -> str:
    return f"{name}={value}"


def labels_at(key: str, provenance: Provenance) -> list[str]:
    """Those that apply to the point with this key."""
    if EXPERIMENT not in provenance:
        return []
    point = {**(provenance[EXPERIMENT].defaults or {}), **json.loads(key)}
    return [EXPERIMENT, *(name for pair in point.items() if (name := label(*pair)) in provenance)]


def disagreeing(one: Provenance, other: Provenance) -> set[str]:
    """The labels that the two have in common, but with other versions or other files."""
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
