"""Join the sizes that `nnsweep run config/hebb.yaml` has measured, and extrapolate the capacity."""

from pathlib import Path

import xarray as xr

import nnsweep as nn

folder = Path("results-hebb")
sweeps = [xr.load_dataset(path, engine="zarr") for path in folder.glob("N*/replicas.zarr")]
if not sweeps:
    raise SystemExit(f"{folder} has no results; first run `nnsweep run config/hebb.yaml`")

replicas = xr.concat(
    sweeps, "N", join="outer", data_vars="all", coords="different", compat="equals"
)
replicas = replicas.sortby("N")
table = nn.capacity(replicas)
print(table[["alpha_c", "alpha_c_low", "alpha_c_high"]].reset_coords(drop=True).to_pandas())
print(table.sel(N=float("inf")).reset_coords(drop=True).to_pandas())
nn.plot(replicas, "extrapolation").savefig(folder / "extrapolation.png")
