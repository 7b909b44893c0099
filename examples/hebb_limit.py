"""Join the sizes that `nnsweep run config/hebb.yaml` has measured, and extrapolate the capacity."""

from pathlib import Path

import numpy as np
import xarray as xr
from scipy.optimize import curve_fit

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


def power_law(N, limit, amplitude, exponent):
    return limit + amplitude * N**-exponent


# A limit that is to be trusted should not depend on the smallest size.
for first in (0, 1):
    table = nn.capacity(replicas.isel(N=slice(first, None)))
    sizes, infinite = table.drop_sel(N=np.inf), table.sel(N=np.inf)
    points = sizes.N.values, sizes.alpha_c.values
    fit, covariance = curve_fit(power_law, *points, [0.14, 0.3, 0.4], sizes.alpha_c_sem, True)
    error = 1.96 * np.sqrt(np.diag(covariance))
    print(
        f"from N = {sizes.N.values[0]:.0f}: limit {fit[0]:.4f} ± {error[0]:.4f}, "
        f"exponent {fit[2]:.2f} ± {error[2]:.2f}, "
        f"range {infinite.alpha_c_range_low:.4f} to {infinite.alpha_c_range_high:.4f}"
    )

nn.plot(replicas, "extrapolation").savefig(folder / "extrapolation.png", dpi=200)
