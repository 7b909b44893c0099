"""Replicas that raised, crashed or hung. A run goes on without them, and fails at its end."""

import logging
from collections import Counter

from nnsweep.declarations import ExperimentError
from nnsweep.engine.grid import describe
from nnsweep.engine.outbox import Failure
from nnsweep.engine.sweep import Sweep

MAX_FAILURES_PER_POINT = 3  # A point is given up after this many failures.
MAX_FAILURES = 100  # A sweep is given up after this many.

log = logging.getLogger("nnsweep")


class Failures:
    """Counts the failures of a sweep, and keeps a full account of the first one."""

    def __init__(self, sweep: Sweep) -> None:
        self.sweep, self.first, self.counts = sweep, "", Counter[str]()

    @property
    def broken(self) -> frozenset[str]:
        """The keys of the points that have failed too often to be tried again."""
        return frozenset(
            key for key, count in self.counts.items() if count >= MAX_FAILURES_PER_POINT
        )

    def add(self, failures: list[Failure]) -> None:
        for failure in failures:
            if not self.first:
                self.first = self.place(failure)
                log.warning("%s; the rest goes on", self.first)
                self.first += f": {failure.cause}\nTo run it alone:\n    {self._call(failure)}"
            self.counts[failure.key] += 1
        if self.counts.total() >= MAX_FAILURES:
            self.raise_if_any()

    def place(self, failure: Failure) -> str:
        """Say at which point and replica a failure happened."""
        name, point = self.sweep.experiment.name, describe(failure.point) or "its point"
        return f"{name} failed at {point}, replica {failure.replica}"

    def raise_if_any(self) -> None:
        if (more := self.counts.total() - 1) > 0:
            raise ExperimentError(
                f"{self.first}\n{more} more failed. A point is left after "
                f"{MAX_FAILURES_PER_POINT} failures, and a sweep after {MAX_FAILURES}."
            )
        if self.first:
            raise ExperimentError(self.first)

    def _call(self, failure: Failure) -> str:
        """Return a line of Python that computes the failed replica alone."""
        sweep = self.sweep
        experiment = repr(sweep.reference) if sweep.reference else sweep.experiment.name
        own, files = sweep.choices.own, sweep.files or sweep.choices.files
        elsewhere = sweep.folder.parts and (files or own or not sweep.experiment.built_in)
        folder = f", folder={str(sweep.folder)!r}" if elsewhere else ""
        by_name = [name for _, name in own if ":" not in str(name)]
        point = ", ".join(
            f"{name!r}: {value if value in by_name else repr(value)}"
            for name, value in failure.point.items()
        )
        which = f"replica={failure.replica}, seed={sweep.seed}{folder}"
        return f"import nnsweep as nn; nn.replay({experiment}, {{{point}}}, {which})"
