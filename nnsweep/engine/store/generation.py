"""The append-only store of a sweep: `<folder>/store/<generation>/`.

What is done is read from the parts themselves, so no index can disagree with them.
"""

import json
import logging
import platform
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnsweep.engine.grid import Grid
from nnsweep.engine.store.parts import (
    draft_in,
    publish,
    read_part,
    remove_stale_drafts,
    write_part,
)
from nnsweep.engine.store.records import Records, merge_alike
from nnsweep.engine.sweep import Sweep

FORMAT = 1
LIBRARIES = ("nnsweep", "numpy", "scipy", "numba", "dask", "distributed", "xarray", "zarr")
SMALL_PART_BYTES = 2**21
MAX_SMALL_PARTS = 16

log = logging.getLogger("nnsweep")


@dataclass(frozen=True)
class Generation:
    """All results for one seed and one version of an experiment."""

    folder: Path

    @classmethod
    def of(cls, sweep: Sweep, folder: Path) -> "Generation":
        return cls(folder / "store" / sweep.generation)

    @property
    def name(self) -> str:
        return self.folder.name

    def description(self) -> dict[str, Any]:
        """The sweep that last ran here, and the library versions of every run."""
        description = json.loads((self.folder / "sweep.json").read_bytes())
        if description["format"] > FORMAT:
            raise ValueError(
                f"{self.folder} has store format {description['format']}, and this nnsweep "
                f"reads up to {FORMAT}; upgrade nnsweep"
            )
        return description

    def begin(self, sweep: Sweep) -> None:
        """Record that `sweep` runs here."""
        self.folder.mkdir(parents=True, exist_ok=True)
        remove_stale_drafts(self.folder)
        path = self.folder / "sweep.json"
        versions = self.description()["versions"] if path.exists() else []
        current = {"python": platform.python_version()} | {
            name: version(name) for name in LIBRARIES
        }
        description = {
            "format": FORMAT,
            "generation": self.name,
            "experiment": sweep.experiment.name,
            "built_in": int(sweep.experiment.built_in),
            "seed": sweep.seed,
            **extent(sweep),
            "last_run": datetime.now(UTC).isoformat(),
            "versions": versions if current in versions else [*versions, current],
        }
        with draft_in(self.folder) as draft:
            draft.write_text(json.dumps(description))
            publish(draft, path)

    def add(self, records: Records) -> None:
        write_part(self.folder, records)
        self._compact()

    def results(self, grid: Grid, replicas: int) -> Iterator[tuple[NDArray, Records, NDArray]]:
        """Each part, the rows of it that a sweep asks for, and their places in its flat array."""
        for records in self._parts():
            place = np.array([grid.places.get(key, -1) for key in records.keys])[records.point]
            rows = (place >= 0) & (records.replica < replicas)
            yield rows, records, place[rows] * replicas + records.replica[rows]

    def done(self, grid: Grid, replicas: int, wanted: list[int] | None = None) -> NDArray[np.bool_]:
        """Which results are stored, not wanted, or left to an earlier point."""
        done = np.zeros(grid.size * replicas, bool)
        for _, _, places in self.results(grid, replicas):
            done[places] = True
        stored = done.reshape(grid.size, replicas)[grid.first_alike]
        unwanted = False if wanted is None else np.arange(replicas) >= np.c_[wanted]
        return grid.without_repeats(stored | unwanted)

    def costs(self, grid: Grid) -> tuple[NDArray, NDArray, int]:
        """For each point, the seconds spent and the results that they gave; and the peak memory."""
        (seconds, results), peak = np.zeros((2, grid.size + 1)), 0
        for records in self._parts():
            places = [grid.places.get(key, -1) for key in records.keys]
            np.add.at(seconds, places, records.seconds)
            np.add.at(results, places, np.bincount(records.point))
            peak = max(peak, records.peak_bytes)
        return seconds[:-1], results[:-1], peak

    def seconds(self) -> float:
        """The time that all its results took."""
        return float(sum(records.seconds.sum() for records in self._parts()))

    def _parts(self) -> Iterator[Records]:
        # Another process may merge parts meanwhile; the merged one then shows in the next listing.
        seen: set[Path] = set()
        while unseen := sorted(set(self.folder.glob("*.zip")) - seen):
            seen.update(unseen)
            for path in unseen:
                if records := self._read(path):
                    yield records

    def _read(self, path: Path) -> Records | None:
        with suppress(FileNotFoundError):
            if records := read_part(path):
                return records
            log.warning("%s is damaged; its replicas count as not computed", path)
            with suppress(OSError):
                path.rename(path.with_suffix(".damaged"))
        return None

    def _compact(self) -> None:
        """Merge the small parts. The merged one is written before any is deleted."""
        with suppress(FileNotFoundError):  # another process got there first
            parts = sorted(self.folder.glob("*.zip"))
            small = [path for path in parts if path.stat().st_size < SMALL_PART_BYTES]
            if len(small) > MAX_SMALL_PARTS:
                read = {path: records for path in small if (records := self._read(path))}
                if read:
                    merged = {write_part(self.folder, each) for each in merge_alike(read.values())}
                    for path in set(read) - merged:
                        path.unlink()


def extent(sweep: Sweep) -> dict[str, Any]:
    """Which results a sweep consists of."""
    precision = sweep.precision and sweep.precision.half_width
    return {
        "grid": {"axes": sweep.grid.axes, "fixed": sweep.shown_grid.fixed},
        "keys": sweep.models and sweep.grid.keys,
        "study": sweep.study_name,
        "own": sweep.choices.own_names,
        "replicas": sweep.replicas,
        "wanted": sweep.wanted,
        "precision": precision,
    }


def generations(folder: Path) -> list[Generation]:
    """The generations under a sweep's folder, the last one run at the end."""
    found = [Generation(path.parent) for path in (folder / "store").glob("*/sweep.json")]
    return sorted(found, key=lambda generation: generation.description()["last_run"])
