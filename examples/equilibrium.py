"""Join the sweeps of config/equilibrium.yaml: the glass's ground energy, and T_g and T_c.

Usage: python examples/equilibrium.py [results-equilibrium]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import nnsweep as nn

results = Path(sys.argv[1] if len(sys.argv) > 1 else "results-equilibrium")
figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3.4), layout="constrained")

# The ground energy per spin approaches its limit as N^(−2/3).
glass = nn.summarize(nn.load(results / "glass")).isel(temperature=0)
x, y, error = glass.N.values ** (-2 / 3), glass.lowest_energy, glass.lowest_energy_sem
line, covariance = np.polyfit(x, y, 1, w=1 / error, cov="unscaled")
print(f"ground energy: {line[1]:.4f} ± {1.96 * np.sqrt(covariance[1, 1]):.4f}")
left.errorbar(x, y, 1.96 * error, fmt="o", markersize=4, label="measured")
left.plot([0, x.max()], np.polyval(line, [0, x.max()]), color="C0", linewidth=0.8)
left.plot(0, -0.7632, "k*", markersize=9, label="Parisi")
left.set(xlabel="$N^{-2/3}$", ylabel="ground energy per spin", title="Sherrington-Kirkpatrick")

alpha, T = np.linspace(0, 0.22, 200), np.linspace(0, 1, 60)
right.plot(alpha, nn.theory.hopfield_glass_temperature(alpha), "k-.", label="$T_g$")
right.plot(nn.theory.hopfield_capacity(T), T, "k-", label="$T_M$")
right.plot(nn.theory.hopfield_first_order_load(T), T, "k--", label="$T_c$")


def draw(table, name, **look):
    """A measured temperature with its interval, at each load."""
    value, low, high = (np.atleast_1d(table[name + end]) for end in ("", "_low", "_high"))
    loads = np.atleast_1d(table.alpha)
    for row in zip(loads, value, low, high, strict=True):
        print(name, "at α = {:g}: {:.3f}, from {:.3f} to {:.3f}".format(*row))
    right.errorbar(loads, value, abs(np.array([low, high]) - value), markersize=4, **look)


# T_g is where the scaled ⟨q²⟩ of the two largest sizes cross.
for k, folder in enumerate(sorted(results.glob("freezing_*"))):
    crossings = nn.scaling(nn.load(folder), observable="scaled_q2", control="temperature")
    draw(crossings.isel(N=-1), "crossing", fmt="oC0", label=None if k else "measured $T_g$")

half_weight = nn.capacity(nn.load(results / "first_order").sel(threshold=0.8))
largest = half_weight.isel(N=-2)  # the last row is the extrapolation
draw(largest, "temperature_c", fmt="sC1", label=f"measured $T_c$, N = {largest.N.item():.0f}")
right.set(xlabel=r"load $\alpha$", ylabel="temperature $T$", title="Hebb", xlim=0, ylim=0)

left.legend()
right.legend(loc="center right", fontsize="small")
figure.savefig(results / "equilibrium.png", dpi=150)
