"""spec.json → the store → replicas.zarr."""

from pathlib import Path

from nnsweep.engine.dataset import write_zarr
from nnsweep.engine.run import run_sweep
from nnsweep.pipeline.specs import read_spec


def simulate(folder: Path, cores: str) -> None:
    replicas = run_sweep(read_spec(folder), folder, folder.name, int(cores))
    write_zarr(folder / "replicas.zarr", replicas)
