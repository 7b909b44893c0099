"""Annealing, and fitting a classifier. The tables are downloaded, or read from NNSWEEP_DATA."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import openjij
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

import nnsweep as nn
from benchmarks.timing import Row, Times, race, row, show
from nnsweep.tables.folds import split
from nnsweep.tables.uci import CATALOGUE

HOT, COLD, SWEEPS, READS = 2.0, 0.05, 1000, 16
REPEATS = 16  # of a call, to compare mean energies


def ours(J: NDArray, sweeps: int, seed: int) -> NDArray:
    return nn.anneal(J, None, nn.geometric_schedule(HOT, COLD, sweeps), READS, seed).energies


def annealing(N: int) -> tuple[Times, int]:
    """OpenJij's Metropolis rule cools further in a sweep, so we take more until we are as low."""
    upper = np.triu(np.random.default_rng(N).normal(size=(N, N)), 1) / np.sqrt(N)
    J = upper + upper.T
    pairs = {(i, j): -upper[i, j] for i in range(N) for j in range(i + 1, N)}
    model = openjij.BinaryQuadraticModel({}, pairs, 0.0, "SPIN", sparse=False)
    options = dict(beta_min=1 / HOT, beta_max=1 / COLD, num_sweeps=SWEEPS, num_reads=READS)

    def theirs(seed: int) -> NDArray:
        return openjij.SASampler().sample(model, sparse=False, seed=seed, **options).energies

    target, sweeps = np.mean([theirs(seed) for seed in range(1, REPEATS + 1)]), SWEEPS
    while np.mean([ours(J, sweeps, seed) for seed in range(REPEATS)]) > target:
        sweeps = round(1.15 * sweeps)
    solvers = {"nnsweep": partial(ours, J, sweeps, 0), "OpenJij": partial(theirs, 1)}
    return race(solvers)[0], sweeps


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
    cases, sweeps = zip(*map(annealing, (64, 256, 1024)), strict=True)
    yield row(f"annealing, N = 64, 256, 1024, in {', '.join(map(str, sweeps))} sweeps", cases)
    case, count = annealing(333)
    yield row(f"annealing, N = 333, in {count} sweeps", [case])
    fits = [fitting(name) for name in CATALOGUE]
    slowest = show(max(each["nnsweep"] for each in fits))
    yield row(f"classifier, six UCI tables (the slowest: {slowest})", fits)
    yield row(
        "classifier, wine, cancer, digits", [fitting(x) for x in ("wine", "cancer", "digits")]
    )
