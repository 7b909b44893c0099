# /// script
# requires-python = "==3.14.*"
# dependencies = ["openjij"]
# ///
"""Anneal a glass with OpenJij, which has no build for Python 3.15 and so runs through `uv run`.

It reads the couplings, the seeds and the sampler's options as JSON. It prints the mean energy
over all seeds, and the best time of a run.
"""

import json
import sys
import timeit

import numpy as np
import openjij

J, seeds, options = json.load(sys.stdin)
pairs = {(i, j): -J[i][j] for i in range(len(J)) for j in range(i + 1, len(J))}
model = openjij.BinaryQuadraticModel({}, pairs, 0.0, "SPIN", sparse=False)


def energies(seed: int = 1) -> np.ndarray:
    return openjij.SASampler().sample(model, sparse=False, seed=seed, **options).energies


mean = np.mean([energies(seed) for seed in seeds])
print(json.dumps([mean, min(timeit.repeat(energies, number=1, repeat=3))]))
