"""Join the store of a sweep that has run elsewhere to one's own."""

import json
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnsweep.engine.grid import describe
from nnsweep.engine.store.generation import Generation, generations
from nnsweep.engine.store.parts import Header, draft_in, is_intact, publish, read_part, write_text
from nnsweep.engine.store.provenance import disagreeing
from nnsweep.engine.store.records import differences


class Conflict(ValueError):
    """Two stores give different values for one result."""


class ResultIndex:
    """An index of the results that a generation holds, and of the parts that hold them."""

    def __init__(self, generation: Generation) -> None:
        self._by_key: dict[str, list[tuple[Header, int]]] = defaultdict(list)
        for header in generation.headers():
            for k, key in enumerate(header.keys):
                self._by_key[key].append((header, k))

    def overlaps(self, other: Header, keys: list[str]) -> Iterator[tuple[Header, NDArray, NDArray]]:
        """Yield each of our parts that shares results with the part `other`.

        With it come the rows of the shared results in our part, and then those in `other`. `keys`
        are the keys of the points of `other`.
        """
        sharing: dict[Path, tuple[Header, NDArray]] = {}
        for j, key in enumerate(keys):
            for header, k in self._by_key.get(key, ()):
                if header.path not in sharing:
                    sharing[header.path] = header, np.full(len(keys), -1)
                sharing[header.path][1][j] = k
        for header, as_ours in sharing.values():
            ours = header.point.astype(np.int64) << 32 | header.replica
            theirs = as_ours[other.point] << 32 | other.replica
            order = ours.argsort()
            match = order[np.searchsorted(ours, theirs, sorter=order).clip(max=len(ours) - 1)]
            if len(rows := np.flatnonzero(ours[match] == theirs)):
                yield header, match[rows], rows

    def is_new(self, other: Header, keys: list[str]) -> NDArray[np.bool_]:
        """Return, for each row of the part `other`, whether this generation lacks that result."""
        new = np.ones(len(other.point), bool)
        for _, _, rows in self.overlaps(other, keys):
            new[rows] = False
        return new


@dataclass(frozen=True)
class Merge:
    """A planned copy of one generation into another, which either agrees with it or is new."""

    source: Generation
    target: Generation

    def execute(self) -> int:
        """Copy the parts, and return the number of new results. An interruption loses nothing."""
        index, count = ResultIndex(self.target), 0
        self.target.folder.mkdir(parents=True, exist_ok=True)
        if (code := self.source.folder / "code").is_dir():
            shutil.copytree(code, self.target.folder / "code", dirs_exist_ok=True)
        theirs, path = self.source.description(), self.target.folder / "sweep.json"
        about: dict[str, Any] = (
            self.target.description() if path.exists() else theirs | {"merged": True}
        )
        about["versions"] += [each for each in theirs["versions"] if each not in about["versions"]]
        write_text(path, json.dumps(about | {"generation": self.target.name}))
        for header in self.source.headers():
            if new := int(index.is_new(header, header.keys).sum()):
                with draft_in(self.target.folder) as draft:
                    shutil.copyfile(header.path, draft)
                    publish(draft, self.target.folder / header.path.name)
                count += new
        return count


def plan_merges(source: Path, target: Path, ignored: Collection[str] = ()) -> list[Merge]:
    """Decide where each generation of the sweep in `source` goes in `target`, writing nothing."""
    ours, merges = generations(target), list[Merge]()
    # The latest comes first, so that of two generations that disagree, the later one joins ours.
    for theirs in reversed(generations(source)):
        for path in theirs.folder.glob("*.zip"):
            if not is_intact(path):
                raise ValueError(f"{path} is damaged; copy it again, or delete it")
        conflicts = []
        for candidate in [each for each in reversed(ours) if _same_versions(each, theirs)]:
            joining = [each.source for each in merges if each.target == candidate]
            if any(not _same_versions(each, theirs) for each in joining):
                continue
            if any(_first_conflict(each, theirs, ignored) for each in joining):
                continue
            if not (conflict := _first_conflict(candidate, theirs, ignored)):
                merges.append(Merge(theirs, candidate))
                break
            conflicts.append(conflict)
        else:
            if conflicts:
                raise Conflict(conflicts[0])
            name, taken = theirs.name, [*ours, *(each.target for each in merges)]
            while Generation(target / "store" / name) in taken:
                name += "+"
            merges.append(Merge(theirs, Generation(target / "store" / name)))
    return merges[::-1]


def _same_versions(one: Generation, other: Generation) -> bool:
    a, b = one.description(), other.description()
    if "provenance" not in a or "provenance" not in b:  # in format 1, the name is the version
        return one.name == other.name
    ours, theirs = ({repr(each): each for each in g.provenances()}.values() for g in (one, other))
    return a["seed"] == b["seed"] and not any(disagreeing(x, y) for x in ours for y in theirs)


def _first_conflict(ours: Generation, theirs: Generation, ignored: Collection[str]) -> str:
    """Describe the first result that differs between two generations, or return ""."""
    index = ResultIndex(ours)
    for header in theirs.headers():
        unchecked = {
            *ignored,
            *(name for each in header.provenance.values() for name in each.unchecked),
        }
        for own, own_rows, rows in index.overlaps(header, header.keys):
            if own.path.name == header.path.name:
                continue
            a, b = ours.read(own), read_part(header.path)
            found = differences(a.take(own_rows), b.take(rows), unchecked) if a and b else {}
            for name, differs in found.items():
                row = rows[differs.argmax()]
                point = describe(json.loads(header.keys[header.point[row]])) or "the one point"
                return (
                    f"{theirs.folder} and {ours.folder} conflict: {name} differs at {point}, "
                    f"replica {header.replica[row]}"
                )
    return ""
