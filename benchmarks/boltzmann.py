"""Annealing, and fitting a classifier. The tables are downloaded, or read from NNSWEEP_DATA."""

import json
import subprocess
import sys
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

import nnsweep as nn
from benchmarks.timing import Row, Times, race, row, show
from nnsweep.tables.folds import split
from nnsweep.tables.uci import CATALOGUE

HOT, COLD, SWEEPS, READS = 2.0, 0.05, 1000, 16
SPINS_TO_COMPARE = 2**14


def by_openjij(J: NDArray, seeds: range) -> list[float]:
    """Its mean energy, and the seconds for one seed."""
    options = dict(beta_min=1 / HOT, beta_max=1 / COLD, num_sweeps=SWEEPS, num_reads=READS)
    script = Path(__file__).with_name("openjij_peer.py")
    command = [sys.executable, "-m", "uv", "run", "--quiet", str(script)]
    given = json.dumps([J.tolist(), list(seeds), options])
    return json.loads(subprocess.check_output(command, input=given, text=True))


def annealing(N: int) -> dict[bool, tuple[Times, int]]:
    """For each of our rules: the times, and the sweeps that we need to end as low as OpenJij."""
    upper = np.triu(np.random.default_rng(N).normal(size=(N, N)), 1) / np.sqrt(N)
    J = upper + upper.T

    def ours(metropolis: bool, sweeps: int, seed: int) -> NDArray:
        schedule = nn.geometric_schedule(HOT, COLD, sweeps)
        return nn.anneal(J, None, schedule, READS, seed, metropolis=metropolis).energies

    # Energies fall slowly with the sweeps, so a line through many runs finds where they are equal.
    seeds, tried, found = range(1, 1 + SPINS_TO_COMPARE // N), [700, 1400, 2800], {}
    target, seconds = by_openjij(J, seeds)
    for metropolis in (False, True):
        means = [np.mean([ours(metropolis, each, seed) for seed in seeds]) for each in tried]
        slope, intercept = np.polyfit(np.log(tried), means, 1)
        sweeps = round(np.exp((target - intercept) / slope))
        times, _ = race({"nnsweep": partial(ours, metropolis, sweeps, 1)})
        found[metropolis] = {**times, "OpenJij": seconds}, sweeps
    return found


def fitting(name: str) -> Times:
    fold = next(split(nn.read_table(name), 5, "one_hot", np.random.default_rng(0)))
    models = {"nnsweep": nn.BoltzmannClassifier(), "MLP": MLPClassifier([32])}
    fits = {
        name: partial(model.set_params(random_state=0).fit, fold.train, fold.train_labels)
        for name, model in models.items()
    }
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return race(fits)[0]


def rows() -> Iterator[Row]:
    for sizes in ((64, 256, 1024), (333,)):
        found = [annealing(N) for N in sizes]
        for metropolis, rule in ((False, "heat bath"), (True, "Metropolis")):
            cases, sweeps = zip(*(each[metropolis] for each in found), strict=True)
            work = f"annealing, {rule}, N = {str(list(sizes))[1:-1]}"
            yield row(f"{work} (sweeps: {str(list(sweeps))[1:-1]})", cases)
    fits = [fitting(name) for name in CATALOGUE]
    slowest = show(max(each["nnsweep"] for each in fits))
    yield row(f"classifier, six UCI tables (the slowest: {slowest})", fits)
    yield row(
        "classifier, wine, cancer, digits", [fitting(x) for x in ("wine", "cancer", "digits")]
    )
