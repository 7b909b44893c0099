"""Run a sweep: find what the store holds that is still right, and compute the rest."""

import logging
from collections.abc import Callable, Collection
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import Any, Self

import numpy as np
from dask.system import CPU_COUNT
from numpy.typing import NDArray
lazy from distributed import Client

from nnsweep.declarations import ExperimentError, Point
from nnsweep.engine import spot_check
from nnsweep.engine.backlog import Backlog, jobs_for
from nnsweep.engine.cluster.settings import Cluster
from nnsweep.engine.forecast import check_memory, needs
from nnsweep.engine.grid import Grid
from nnsweep.engine.progress import Progress
from nnsweep.engine.store import reuse
from nnsweep.engine.store.generation import Generation, generations
from nnsweep.engine.store.parts import Header
from nnsweep.engine.store.provenance import EXPERIMENT
from nnsweep.engine.store.records import Records
from nnsweep.engine.store.reuse import Changes
from nnsweep.engine.sweep import Sweep
from nnsweep.engine.tasks import Batch
from nnsweep.engine.workers import Workers

log = logging.getLogger("nnsweep")


class Runner:
    """Completes one sweep, or the stages of one, in its folder. Its workers stop on exit."""

    def __init__(
        self,
        folder: Path,
        name: str,
        cores: int | None = None,
        where: Cluster | Client | None = None,
        stop: Event | None = None,
        keep_seconds: float = 0,
        progress: Progress | None = None,
    ) -> None:
        """Setting `stop` acts as Ctrl-C does. The sweeps of a run can share one `progress`."""
        self.folder, self.name, self.progress = folder, name, progress
        self.workers = Workers(
            name, cores or CPU_COUNT, where or Cluster(), stop or Event(), keep_seconds
        )
        self._generation: Generation | None = None
        self._related: list[tuple[Generation, Changes]] = []
        self._checked: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *fault: Any) -> None:
        self.workers.__exit__(*fault)

    def complete(self, sweep: Sweep) -> Generation:
        """Compute every result that the store lacks, and return the generation that holds all."""
        generation = self.generation_for(sweep)
        generation.begin(sweep)
        generation.verify(sweep)
        done, repeats = self._copy_valid_results(sweep, generation), 0
        if not (sweep.precision and done.all()):
            left = (~done).sum()
            log.info("%s: %s of %s results to compute", self.name, f"{left:,}", f"{sweep.size:,}")
        # The loop repeats only if a part of the store is damaged during the run.
        while not done.all():
            self._compute(sweep, generation, done)
            generation.verify(sweep)
            before, done = done, generation.done(sweep)
            repeats += not (done & ~before).any()
            if repeats > 1:
                raise ExperimentError(
                    f"what was written to {generation.folder} cannot be read back"
                )
        return generation

    def generation_for(self, sweep: Sweep, quietly: bool = False) -> Generation:
        """Return the latest generation in which nothing is out of date, or else a new one."""
        if self._generation:
            return self._generation
        earlier, self._related = generations(self.folder), list(reuse.related(sweep, self.folder))
        for generation, stale in self._related:
            if not stale and not self._stale_after_check(generation, sweep, stale):
                self._generation = generation
                return generation
        self._generation = reuse.new_generation(sweep, self.folder, earlier)
        if earlier and not quietly:
            self._explain(sweep, earlier[-1])
        return self._generation

    def spot_check(
        self,
        generation: Generation,
        sweep: Sweep,
        suspects: Callable[[Header, list[str]], Collection[str]],
    ) -> Changes:
        """Compute a few stored results again, and return the labels whose results differ.

        `suspects` gets a part of the store and the labels of a point, and returns those to check.
        """

        def needed(point: Point) -> float:
            return needs(replace(sweep, grid=Grid({}, point))).item()

        def fits(point: Point) -> bool:
            return needed(point) <= self.workers.memory

        def compute(batches: list[Batch]) -> list[Records]:
            found: list[Records] = []
            self.workers.compute(sweep, Backlog(batches), found.append, lambda *_: None)
            return found

        if not (samples := spot_check.choose_samples(generation, sweep, suspects, fits)):
            return {}
        log.info("%s: computing %d stored results again, as a check", self.name, len(samples))
        # The same workers will compute the rest of the sweep, so they are started with that in
        # mind.
        done = generation.done(sweep)
        most = max(
            *(needed(each.point) for each in samples), (needs(sweep) * ~done.all(axis=1)).max()
        )
        self.workers.start(sweep, self._useful_workers(sweep, max(1, int((~done).sum()))), most)
        return spot_check.check(generation, sweep, samples, compute)

    def _stale_after_check(self, generation: Generation, sweep: Sweep, stale: Changes) -> Changes:
        """Add to `stale` what a spot check of the user's code finds. Built-in parts need none."""

        def suspects(header: Header, labels: list[str]) -> list[str]:
            usable = all(each in sweep.snapshot.provenance and each not in stale for each in labels)
            own = [each for each in labels if usable and each in sweep.snapshot.fingerprints]
            return [each for each in own if not header.provenance[each].trusted]

        if generation.name not in self._checked and sweep.snapshot.fingerprints:
            self._checked.add(generation.name)
            stale |= self.spot_check(generation, sweep, suspects)
        return stale

    def _copy_valid_results(self, sweep: Sweep, generation: Generation) -> NDArray[np.bool_]:
        """Copy the results of other generations that are still valid, and return what is done."""
        if self._related and not any(generation.headers()) and self._related[0][0] != generation:
            last, stale = self._related[0]
            count = reuse.copy_all(last, generation, self._stale_after_check(last, sweep, stale))
            log.info("%s: %s results of %s still hold", self.name, f"{count:,}", last.name)
        done = generation.done(sweep)
        for other, stale in self._related:
            if other == generation or done.all() or not (other.done(sweep, stale) & ~done).any():
                continue
            reuse.copy_results(
                other, generation, sweep, self._stale_after_check(other, sweep, stale)
            )
            before, done = done, generation.done(sweep)
            if count := int((done & ~before).sum()):
                log.info("%s: %s results of %s still hold", self.name, f"{count:,}", other.name)
        return done

    def _compute(self, sweep: Sweep, generation: Generation, done: NDArray[np.bool_]) -> None:
        backlog = Backlog(jobs_for(sweep, done))
        needed = check_memory(sweep, done, self.workers.memory)
        pool = self.workers.start(sweep, self._useful_workers(sweep, backlog.results_left), needed)
        check_memory(sweep, done, pool.memory())
        try:
            with (
                nullcontext(self.progress) if self.progress else Progress({}) as progress,
                progress.sweep(self.name, sweep.size) as report,
            ):
                self.workers.compute(sweep, backlog, generation.add, report).raise_if_any()
        except OSError:
            if generation.folder.is_dir():
                raise
            raise ExperimentError(f"{generation.folder} was removed during the run") from None

    def _useful_workers(self, sweep: Sweep, tasks: int) -> int:
        """Return how many workers can be kept busy.

        A precision run does not know yet how much work it has, so it gets all the cores.
        """
        return self.workers.cores if sweep.precision else int(tasks)

    def _explain(self, sweep: Sweep, last: Generation) -> None:
        """Tell the user why a new generation starts."""
        found = dict(self._related).get(last) or reuse.changes(last, sweep)
        reasons = [found[EXPERIMENT]] if EXPERIMENT in found else dict.fromkeys(found.values())
        assert self._generation
        message = f"{self.name}: {'; '.join(reasons)}. "
        message += f"So generation {self._generation.name} starts afresh, and {last.name} is kept."
        if last.description()["seed"] == sweep.seed:
            message += (
                " If its results still hold, `nnsweep adopt` or adopt=True carries them over."
            )
        log.warning("%s", message)
