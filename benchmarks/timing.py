"""Timing, and the rows of the table."""

import time
from collections.abc import Callable, Mapping, Sequence
from statistics import geometric_mean
from typing import Any

MIN_SECONDS_PER_ROUND = 0.02  # a quick solver is repeated, so that it too runs with a warm cache

Row = tuple[str, str, str, str, str]
Times = Mapping[str, float]
"""The seconds that each solver took, by its name. Ours is called nnsweep."""


def seconds_for(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def race(solvers: Mapping[str, Callable[[], Any]], rounds: int = 3) -> tuple[Times, dict[str, Any]]:
    """Each solver's best time and its answer. They take turns, so drift affects all alike."""
    best, answers = dict.fromkeys(solvers, float("inf")), {}
    for _ in range(rounds):
        for name, solve in solvers.items():
            turn_ends = time.perf_counter() + MIN_SECONDS_PER_ROUND
            while (started := time.perf_counter()) < turn_ends:
                answers[name] = solve()
                best[name] = min(best[name], time.perf_counter() - started)
    return best, answers


def alone(work: str, ours: str, also: str = "") -> Row:
    """A row without a peer."""
    return work, ours, "", "", also


def row(work: str, cases: Sequence[Times], per: float = 1) -> Row:
    """A row of geometric means over the cases, against whichever peer is fastest in each."""
    peers = [name for name in cases[0] if name != "nnsweep"]
    winners = [min(peers, key=case.__getitem__) for case in cases]
    mean = {name: geometric_mean(case[name] for case in cases) / per for name in cases[0]}
    best = geometric_mean(case[name] for case, name in zip(cases, winners, strict=True)) / per
    others = ", ".join(f"{name} {show(mean[name])}" for name in peers if {name} != set(winners))
    fastest = f"{' or '.join(dict.fromkeys(winners))} {show(best)}"
    return work, show(mean["nnsweep"]), fastest, f"{best / mean['nnsweep']:.1f}×", others


def show(seconds: float) -> str:
    """A time with three digits and a fitting unit."""
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"
