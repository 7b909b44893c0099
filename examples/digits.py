"""Recall handwritten digits. They are too alike for Hebb's rule, but not for the other two."""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

import nnsweep as nn

folder = Path("results-digits")
folder.mkdir(exist_ok=True)
np.save(folder / "digits.npy", load_digits().images)  # grey levels from 0 to 16

grid = {
    "patterns": str(folder / "digits.npy"),
    "binarise": 7.5,
    "rule": ["hebb", "pseudo_inverse", "dense"],
    "interaction": "exponential",
    "p": [2, 5, 10, 20, 30, 50],
    "cue": 0.75,
    "update": "sequential",
}
replicas = nn.sweep("retrieval", grid, replicas=40, store=folder)
print(nn.summarize(replicas).retrieved.to_pandas().round(2))

nn.plot(replicas.sel(p=10), "examples").savefig(folder / "examples.png")
nn.plot(replicas, "retrieved").savefig(folder / "retrieved.png")
