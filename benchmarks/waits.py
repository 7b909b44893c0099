"""The wait from the command to the figure, beside that of release 0.1.0, on 2 cores."""

import compileall
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
from numpy.typing import NDArray

from benchmarks.timing import Row, show
from nnsweep.pipeline import WORKFLOW_ROOT

RELEASE = "e7d0167"
STATES = ("nothing compiled", "compiled")
GRID = {"N": [50, 100], "alpha": {"start": 0.3, "stop": 2.5, "step": 0.1}, "kappa": [0, 0.5, 1]}
TUTORIAL = {"sweeps": {"margin": {"experiment": "storage", "replicas": 100, "grid": GRID}}}
NOTEBOOK = """
import time, nnsweep as nn
for seed in range(4):
    start = time.perf_counter()
    nn.sweep("storage", {"N": 50, "alpha": [1, 2, 3]}, 20, seed=seed, cores=2)
print(time.perf_counter() - start)
"""


def python(source: Path, cache: Path, folder: str, *words: str) -> bytes:
    environment = os.environ | {"PYTHONPATH": str(source), "NUMBA_CACHE_DIR": str(cache)}
    options = dict(cwd=folder, env=environment, stderr=subprocess.DEVNULL)
    return subprocess.check_output([sys.executable, *words], **options)


def run(source: Path, cache: Path, config: Path) -> tuple[float, float]:
    """The seconds until the end, and until the first figure."""
    with TemporaryDirectory() as folder:
        start = time.time()
        python(source, cache, folder, "-m", "nnsweep", "run", str(config), "--cores=2")
        whole = time.time() - start
        return whole, min(each.stat().st_mtime for each in Path(folder).rglob("*.png")) - start


def best_runs(sources: Sequence[Path], scratch: str, config: Path, rounds: int) -> NDArray:
    """The best times, by state of the cache, source and kind. The sources take turns."""
    times = []
    for _ in range(rounds):
        caches = [Path(mkdtemp(dir=scratch)) for _ in sources]
        pairs = list(zip(sources, caches, strict=True))
        times.append([[run(*pair, config) for pair in pairs] for _ in STATES])
    return np.min(times, axis=0)


def beside(work: str, ours: float, theirs: float, also: str = "") -> Row:
    return work, show(ours), f"0.1.0 {show(theirs)}", f"{theirs / ours:.1f}×", also


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        release, tutorial = Path(scratch, "release"), Path(scratch, "first.yaml")
        release.mkdir()
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=WORKFLOW_ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=release, check=True)
        tutorial.write_text(json.dumps(TUTORIAL))
        sources = WORKFLOW_ROOT, release
        for source in sources:
            compileall.compile_dir(source / "nnsweep", quiet=1)

        default = release / "config/config.yaml"
        works = {"the tutorial's sweep": (tutorial, 5), "the default run": (default, 2)}
        for name, (config, rounds) in works.items():
            times = best_runs(sources, scratch, config, rounds)
            for state, ((ours, first), (theirs, before)) in zip(STATES, times, strict=True):
                also = f"first figure after {show(first)}, against {show(before)}"
                yield beside(f"{name}, {state}", ours, theirs, also)
        pairs = [(source, Path(mkdtemp(dir=scratch))) for source in sources]
        calls = [float(python(source, cache, scratch, "-c", NOTEBOOK)) for source, cache in pairs]
        yield beside("a small `nn.sweep` that follows another", *calls)
