"""The commands, and every rule and experiment as a whole sweep on 2 cores."""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import nnsweep as nn
from benchmarks.timing import Row, alone, seconds_for, show
from nnsweep.pipeline import WORKFLOW_ROOT

NNSWEEP = [sys.executable, "-m", "nnsweep"]
SNAKEMAKE = [sys.executable, "-m", "snakemake", f"--snakefile={WORKFLOW_ROOT / 'Snakefile'}"]
NEURON = {"N": [37, 333], "alpha": [0.5, 1.5, 2.5], "m": 0.3}
NETWORK = {"N": [37, 333], "alpha": [0.05, 0.15, 0.3], "m": 0.3}
SPINS = {"alpha": [0.6, 0.8, 1.0], "distribution": "gaussian"}
# Each with its replicas, for a few seconds of work.
SWEEPS = {
    "hebb": ("retrieval", NETWORK | {"rule": "hebb"}, 200),
    "centered_hebb": ("retrieval", NETWORK | {"rule": "centered_hebb"}, 200),
    "pseudo_inverse": ("retrieval", NETWORK | {"rule": "pseudo_inverse"}, 200),
    "storkey": ("retrieval", NETWORK | {"rule": "storkey", "update": "sequential"}, 100),
    "symmetric_perceptron": ("retrieval", NETWORK | {"rule": "symmetric_perceptron"}, 20),
    "dense": ("retrieval", {"N": [37, 111], "p": [50, 500, 1500], "rule": "dense"}, 20),
    "hebb at T > 0": ("retrieval", NETWORK | {"m": 0, "temperature": 0.4}, 50),
    "perceptron": ("storage", NEURON | {"rule": "perceptron"}, 10),
    "minover": ("storage", NEURON | {"rule": "minover"}, 20),
    "optimal": ("storage", NEURON | {"rule": "optimal"}, 300),
    "max_norm": ("storage", NEURON | {"rule": "max_norm"}, 6),
    "binary": ("storage", SPINS | {"N": [13, 33], "rule": "binary"}, 60),
    "binary_bp": ("storage", {"N": [101, 501], "alpha": [0.5, 0.7], "rule": "binary_bp"}, 50),
    "solutions": ("solutions", SPINS | {"N": [13, 25]}, 100),
    "annealing": ("annealing", {"N": [13, 27], "sweeps": [10, 1000]}, 100),
    "encoder": ("encoder", {"visible": [3, 4]}, 20),
    "classification": ("classification", {"dataset": ["wine", "cancer"]}, 10),
}


def command(words: list[str], folder: str, times: int = 1) -> float:
    options = dict(cwd=folder, check=True, capture_output=True)
    return min(seconds_for(partial(subprocess.run, words, **options)) for _ in range(times))


def configure(folder: str, experiment: str, grid: dict, replicas: int) -> None:
    Path(folder, "config").mkdir()
    sweep = {"experiment": experiment, "grid": grid, "replicas": replicas}
    Path(folder, "config/config.yaml").write_text(json.dumps({"sweeps": {"s": sweep}}))


def whole_sweep(name: str, experiment: str, grid: dict, replicas: int) -> Row:
    nn.sweep(experiment, grid, 1, cores=1)  # compile
    in_python = seconds_for(partial(nn.sweep, experiment, grid, replicas, cores=2))
    with TemporaryDirectory() as folder:
        configure(folder, experiment, grid, replicas)
        through_to_figures = command([*NNSWEEP, "run", "--cores=2"], folder)
    work = f"`nn.sweep`, {name}, {replicas} replicas"
    return alone(work, show(in_python), f"`nnsweep run` {show(through_to_figures)}")


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        for work, words in {
            "import nnsweep": [sys.executable, "-c", "import nnsweep"],
            "nnsweep --help": [*NNSWEEP, "--help"],
            "nnsweep list": [*NNSWEEP, "list"],
            "nnsweep classify wine": [*NNSWEEP, "classify", "wine"],
        }.items():
            yield alone(f"`{work}`", show(command(words, folder, times=3)))
        yield alone("`nnsweep init`", show(command([*NNSWEEP, "init"], folder)))
        command([*NNSWEEP, "run", "--cores=2"], folder)
        for work, words in {
            "nnsweep run": [*NNSWEEP, "run"],
            "snakemake": [*SNAKEMAKE, "--cores=2"],
            "nnsweep status": [*NNSWEEP, "status"],
            "nnsweep plot": [*NNSWEEP, "plot"],
        }.items():
            yield alone(f"`{work}` after it", show(command(words, folder, times=3)))
    for name, sweep in SWEEPS.items():
        yield whole_sweep(name, *sweep)
