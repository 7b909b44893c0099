"""replicas.zarr → summary.zarr, summary.csv and capacity.csv."""

from pathlib import Path

from nnsweep.analysis import analyse
from nnsweep.engine.dataset import read_zarr, write_zarr
from nnsweep.pipeline.specs import read_spec
from nnsweep.pipeline.tables import write_csv


def summarize(folder: Path) -> None:
    findings = analyse(read_zarr(folder / "replicas.zarr"), read_spec(folder).experiment)
    write_csv(folder / "summary.csv", findings.summary)
    if findings.capacity is None:
        (folder / "capacity.csv").unlink(missing_ok=True)
    else:
        write_csv(folder / "capacity.csv", findings.capacity)
    write_zarr(folder / "summary.zarr", findings.summary, capacity=findings.capacity)
