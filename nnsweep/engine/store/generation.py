"""The append-only store of a sweep: `<folder>/store/<generation>/`.

What is done is read from the parts themselves, so no index can disagree with them.
"""

import json
import logging
import platform
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnsweep.engine.code.opened import merge_checksums
from nnsweep.engine.store.parts import (
    Header,
    is_intact,
    read_header,
    read_part,
    remove_stale_drafts,
    write_part,
    write_text,
)
from nnsweep.engine.store.provenance import Provenance, as_json, disagreeing, from_json
from nnsweep.engine.store.records import Records, kind_of, merge_compatible
lazy from nnsweep.engine.sweep import Sweep

FORMAT = 2
LIBRARIES = ("nnsweep", "numpy", "scipy", "numba", "dask", "distributed", "xarray", "zarr")
SMALL_PART_BYTES = 2**21
MAX_SMALL_PARTS = 16

log = logging.getLogger("nnsweep")


@dataclass(frozen=True)
class Generation:
    """A folder of results for one seed, in which each label of the provenance has one version."""

    folder: Path
    _headers: dict[Path, Header] = field(default_factory=dict, compare=False, repr=False)
    _intact: set[Path] = field(default_factory=set, compare=False, repr=False)

    @property
    def name(self) -> str:
        return self.folder.name

    def description(self) -> dict[str, Any]:
        """Return the record of the sweep that last ran here, with the libraries of every run."""
        description = json.loads((self.folder / "sweep.json").read_bytes())
        if description["format"] > FORMAT:
            raise ValueError(
                f"{self.folder} has store format {description['format']}, and this nnsweep "
                f"reads up to {FORMAT}; upgrade nnsweep"
            )
        return description

    def provenances(self) -> list[Provenance]:
        """Return the provenance of the last run, followed by that of each part."""
        last = from_json(self.description().get("provenance", {}))
        return [last, *(each.provenance for each in self.headers())]

    def files(self, sweep: Sweep) -> dict[str, str]:
        """Return the files that the user's code in this sweep has read, with their checksums."""
        origins = (pair for each in self.provenances() for pair in each.items())
        own = [
            origin.located_files()
            for name, origin in origins
            if name in sweep.snapshot.fingerprints
        ]
        return merge_checksums({pair for files in own for pair in files.items()})

    def begin(self, sweep: Sweep) -> None:
        """Record that `sweep` runs here, and keep a copy of the user's code."""
        self.folder.mkdir(parents=True, exist_ok=True)
        remove_stale_drafts(self.folder)
        for name, code in sweep.snapshot.fingerprints.items():
            if not (copy := self._code(sweep.snapshot.versions[name]) / "names.json").exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                for file, text in _plain_names(code.sources).items():
                    write_text(copy.with_name(file), text)
                write_text(copy, json.dumps(code.details))
        path = self.folder / "sweep.json"
        known = self.description()["versions"] if path.exists() else []
        description = {
            "format": FORMAT,
            "generation": self.name,
            **sweep_entries(sweep),
            "last_run": datetime.now(UTC).isoformat(),
            "versions": known if _libraries() in known else [*known, _libraries()],
        }
        write_text(path, json.dumps(description))

    def code_details(self, version: str) -> dict[str, str]:
        """Return the `Fingerprint.details` that were saved for a version of the user's code."""
        path = self._code(version) / "names.json"
        return json.loads(path.read_bytes()) if path.exists() else {}

    def _code(self, version: str) -> Path:
        return self.folder / "code" / version

    def add(self, records: Records) -> None:
        write_part(self.folder, records)
        self._compact()

    def headers(self) -> Iterator[Header]:
        """Yield the header of each readable part."""
        # Another process may merge parts meanwhile, so the folder is listed again until it shows no
        # new file.
        seen: set[Path] = set()
        while unseen := sorted(set(self.folder.glob("*.zip")) - seen):
            seen.update(unseen)
            for path in unseen:
                if header := self._headers.get(path) or self._checked(read_header, path):
                    yield self._headers.setdefault(path, header)

    def read(
        self, header: Header, observables: Collection[str] | None = None, rows: int | None = None
    ) -> Records | None:
        """Call `read_part`. Return None if the part is damaged or was merged into another."""
        return self._checked(read_part, header.path, observables, rows)

    def places(self, sweep: Sweep, stale: Collection[str] = ()) -> Iterator[tuple[Header, NDArray]]:
        """Yield each part that has points of the sweep, with the grid index of each of its points.

        The index is −1 for a point that is not on the grid, or whose results are out of date.
        """
        for header in self.headers():
            places = np.array([sweep.grid.places.get(key, -1) for key in header.keys])
            if (places >= 0).any():
                # Two simultaneous runs may have stored results from two versions of one part of the
                # model.
                others = disagreeing(header.provenance, sweep.snapshot.provenance)
                yield header, np.where(header.free_of({*stale, *others}), places, -1)

    def done(self, sweep: Sweep, stale: Collection[str] = ()) -> NDArray[np.bool_]:
        """Return a mask of shape (points, replicas) of the results that need no computing.

        Such a result is stored here, or is not wanted, or is the same as that of an earlier point.
        """
        stored = np.zeros((sweep.grid.size, sweep.replicas), bool)
        for header, places in self.places(sweep, stale):
            place = places[header.point]
            rows = (place >= 0) & (header.replica < sweep.replicas)
            stored[place[rows], header.replica[rows]] = True
        return sweep.grid.without_repeats(stored[sweep.grid.first_with_same_key] | sweep.unwanted)

    def verify(self, sweep: Sweep) -> None:
        """Check the parts that hold the sweep's points, and set the damaged ones aside."""
        for header, _ in self.places(sweep):
            if header.path not in self._intact and self._checked(is_intact, header.path):
                self._intact.add(header.path)

    def costs(self, sweep: Sweep) -> tuple[NDArray, NDArray, int]:
        """Return the seconds spent at each point, its number of results, and the peak memory."""
        (seconds, results), peak = np.zeros((2, sweep.grid.size + 1)), 0
        for header, places in self.places(sweep):
            np.add.at(seconds, places, header.seconds)
            np.add.at(results, places, np.bincount(header.point))
            peak = max(peak, header.peak_bytes)
        return seconds[:-1], results[:-1], peak

    def seconds(self) -> float:
        """Return the time that all results of this generation took to compute."""
        return float(sum(header.seconds.sum() for header in self.headers()))

    def size(self) -> int:
        """Return the number of bytes that this generation takes on disk."""
        return sum(path.stat().st_size for path in self.folder.rglob("*") if path.is_file())

    def _checked(self, read: Any, path: Path, *more: Any) -> Any:
        """Call `read` on a part, or return None if it is gone or damaged.

        A damaged part is renamed, so that its results are computed again.
        """
        with suppress(FileNotFoundError):
            if found := read(path, *more):
                return found
            log.warning("%s is damaged; its replicas count as not computed", path)
            with suppress(OSError):
                path.rename(path.with_suffix(".damaged"))
        self._headers.pop(path, None)
        self._intact.discard(path)
        return None

    def _compact(self) -> None:
        """Merge small parts of one kind. The merged one is written before any is deleted."""
        small = defaultdict(list)
        for header in self.headers():
            if header.bytes < SMALL_PART_BYTES:
                small[kind_of(header.layout, header.provenance)].append(header)
        for headers in (each for each in small.values() if len(each) > MAX_SMALL_PARTS):
            read = {header.path: records for header in headers if (records := self.read(header))}
            merged = {write_part(self.folder, each) for each in merge_compatible(read.values())}
            for path in set(read) - merged:
                self._headers.pop(path, None)
                path.unlink(missing_ok=True)  # another process may have got there first


def sweep_entries(sweep: Sweep) -> dict[str, Any]:
    """Return the entries of `sweep.json` that say which results a sweep consists of."""
    shown = sweep.shown_grid
    return {
        "experiment": sweep.experiment.name,
        "built_in": int(sweep.experiment.built_in),
        "seed": sweep.seed,
        "grid": {"axes": shown.axes, "fixed": shown.fixed},
        "unset": [name for name in shown.fixed if name not in sweep.grid.fixed],
        "replicas": sweep.replicas,
        "wanted": sweep.wanted,
        "precision": sweep.precision and sweep.precision.half_width,
        "study": sweep.study_name,
        "provenance": as_json(sweep.snapshot.provenance),
    }


def generations(folder: Path) -> list[Generation]:
    """Return the generations in a sweep's folder. The one that last ran there comes last."""

    def order(generation: Generation) -> tuple[bool, str]:
        about = generation.description()
        return not about.get("merged"), about["last_run"]

    return sorted(
        (Generation(p.parent) for p in (folder / "store").glob("*/sweep.json")), key=order
    )


@cache
def _libraries() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}


def _plain_names(sources: dict[str, str]) -> dict[str, str]:
    """Name the source files without the user's folders, numbering those that share a name.

    The cells of a notebook are numbered in the same way.
    """
    named: dict[str, str] = {}
    for path, text in sources.items():
        stem = re.sub(r"\W+", "_", Path(path).stem).strip("_") or "code"
        named[f"{stem}_{len(named)}.py" if f"{stem}.py" in named else f"{stem}.py"] = text
    return named
