"""The store at its sizes: array observables of a gigabyte, and runs that have little to do."""

import itertools
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import nnsweep as nn
from benchmarks.commands import NNSWEEP, command, configure
from benchmarks.scale import watched
from benchmarks.timing import Row, alone, seconds_for, show

EXPERIMENT = """
def mine(rng, a):
    return {"v": rng.normal(size=10_000)}
"""


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as folder, TemporaryDirectory() as empty:
        Path(folder, "mine.py").write_text(EXPERIMENT)
        configure(folder, "mine.py:mine", {"a": 0}, 10_000)
        started = time.perf_counter()
        peak = watched(folder, stop_at_first_part=False)
        work = "10⁴ replicas of 10⁴ floats: swept, exported, summarised and drawn"
        yield alone(work, show(time.perf_counter() - started), f"{peak / 1e6:.0f} MB")
        idle = command([*NNSWEEP, "run"], folder, times=3)
        yield alone("`nnsweep run` after it", show(idle))

        store, points = Path(folder, "results", "s"), itertools.count(1)

        def add(where: Path, replicas: int = 1) -> float:
            given = f"{folder}/mine.py:mine", {"a": next(points)}, replicas
            return seconds_for(partial(nn.sweep, *given, store=where, cores=2))

        def in_script(where: Path) -> float:
            call = f"nn.sweep('mine.py:mine', dict(a={next(points)}), 1, store={str(where)!r})"
            return command([sys.executable, "-c", f"import nnsweep as nn; {call}"], folder)

        add(store, 3200)
        gigabytes = sum(path.stat().st_size for path in store.glob("store/*/*.zip")) / 1e9
        for how, timed in {"from a script": in_script, "with the workers running": add}.items():
            times = [(timed(store), timed(Path(mkdtemp(dir=empty)))) for _ in range(3)]
            beside, by_itself = map(min, zip(*times, strict=True))
            also = f"{beside / by_itself:.1f}× its time in an empty store"
            yield alone(f"one more replica beside {gigabytes:.1f} GB, {how}", show(beside), also)
