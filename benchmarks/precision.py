"""The cost of precision runs on Cover's problem, and how often their interval contains α = 2."""

import math
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import xarray as xr

import nnsweep as nn
from benchmarks.timing import Row, row
from nnsweep.engine.cluster.local import local_client
from nnsweep.engine.store.parts import read_part

GRID, PRECISION, SEEDS = {"N": 20, "distribution": "gaussian"}, 0.02, 200
EVEN = {"alpha": {"start": 1.05, "stop": 2.95, "step": 0.1}}


def kernel_seconds(store: str) -> float:
    """The time of all results in the store, including loads that the search tried and dropped."""
    return sum(read_part(path).seconds.sum() for path in Path(store).glob("store/*/*.zip"))


def trials(seeds: range) -> list[tuple[bool, float, float, float]]:
    """For each seed: whether the interval contains 2, its width, and two kernel times.

    The first is that of the precision run. The second is that of an even grid, scaled to the same
    width. It is measured for a tenth of the seeds, and is NaN for the others.
    """
    found = []
    with local_client(1, processes=False) as client:
        nn.sweep("storage", GRID | EVEN, 1, client=client)  # compile
        for seed in seeds:
            with TemporaryDirectory() as ours, TemporaryDirectory() as theirs:
                run = nn.sweep(
                    "storage", GRID, None, seed, ours, client=client, precision=PRECISION
                )
                low, high = interval(run)
                even = math.nan
                if seed % 20 < 2:
                    other = interval(
                        nn.sweep("storage", GRID | EVEN, 1000, seed, theirs, client=client)
                    )
                    even = kernel_seconds(theirs) * ((other[1] - other[0]) / (high - low)) ** 2
                found.append((low <= 2 <= high, high - low, kernel_seconds(ours), even))
    return found


def interval(replicas: xr.Dataset) -> tuple[float, float]:
    table = nn.capacity(replicas).isel(N=0)
    return table.alpha_c_low.item(), table.alpha_c_high.item()


def rows() -> Iterator[Row]:
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        halves = pool.map(trials, [range(first, SEEDS, 2) for first in (0, 1)])
    covered, widths, ours, even = zip(*(each for half in halves for each in half), strict=True)
    assert max(widths) <= 2 * PRECISION
    cases = [{"nnsweep": a, "20 even loads": b} for a, b in zip(ours, even, strict=True) if b > 0]
    yield row(f"precision {PRECISION}, N = 20: {sum(covered)} of {SEEDS} intervals hold 2", cases)
