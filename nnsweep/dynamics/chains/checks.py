"""From what a user passes as J and fields to checked `Couplings`."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from nnsweep.dynamics.chains.base import Couplings
from nnsweep.dynamics.chains.dense import DenseCouplings
from nnsweep.dynamics.chains.hebb import HebbCouplings
from nnsweep.dynamics.chains.sparse import SparseCouplings
from nnsweep.dynamics.hebbian import HebbMemory
from nnsweep.dynamics.network import Network
from nnsweep.kernels.jit import kernel

MAX_ENTRIES = 10**8  # of the states of all chains together, or of their recorded energies
ROUNDING = 1e-7  # of a typical field; J may be this far from symmetric


class AsymmetryError(ValueError):
    """The couplings are not symmetric, so they have no energy."""


def as_couplings(J: Any, fields: ArrayLike | None) -> Couplings:
    """J is an array, a sparse matrix or a `Network`."""
    if not isinstance(J, Network):
        return _of_matrix(J, fields, "if it holds each coupling once, pass J + J.T")
    if fields is not None:
        raise ValueError("a network brings its own fields; for others, pass network.couplings as J")
    if isinstance(J.memory, HebbMemory):
        return HebbCouplings(J)
    return _of_matrix(J.couplings, J.fields, "this network's rule or links are not")


def _of_matrix(matrix: Any, outside: ArrayLike | None, about_asymmetry: str) -> Couplings:
    sparse = hasattr(matrix, "tocsr")  # SciPy's own test would need a slow import
    if isinstance(outside, Mapping) or (isinstance(matrix, Mapping) and not sparse):
        raise ValueError(
            "J and fields are arrays, not dicts. To minimise Σ c[i, j]·sᵢsⱼ + Σ h[i]·sᵢ, with "
            "spins numbered from 0 to N − 1, convert the dicts like this:\n"
            "J, fields = np.zeros((N, N)), -np.array([h.get(i, 0) for i in range(N)])\n"
            "for (i, j), value in c.items(): J[i, j] -= value; J[j, i] -= value"
        )
    J = matrix if sparse else np.asarray(matrix, dtype=np.float64)
    if J.ndim != 2 or not 0 < J.shape[0] == J.shape[1]:
        raise ValueError(f"J must have shape (N, N), not {J.shape}")
    if (N := J.shape[0]) > MAX_ENTRIES:
        raise ValueError(f"J may have {MAX_ENTRIES:,} spins, not {N:,}")
    J = scipy.sparse.csr_array(J, dtype=np.float64) if sparse else J
    fields = np.zeros(N) if outside is None else np.asarray(outside, dtype=np.float64)
    if fields.shape != (N,):
        raise ValueError(f"fields must have shape ({N},), not {fields.shape}")
    entries: Any = J.data if sparse else J
    if not np.isfinite(size := np.vdot(entries, entries) + fields @ fields):
        raise ValueError("J or fields hold NaN, infinity or a number beyond 1e150")
    if J.diagonal().any():
        raise ValueError(
            "J must have a zero diagonal. For spins ±1 a diagonal only shifts the energy, and may "
            "be set to 0. But that of a QUBO, xᵀQx with x = (1 + s)/2, holds its linear terms, "
            "which go into `fields`. With Q as a dense array:\n"
            "J = -(Q + Q.T) / 4; fields = J.sum(axis=1); np.fill_diagonal(J, 0)"
        )
    if (abs(J - J.T).max() if sparse else _asymmetry(J)) > ROUNDING * math.sqrt(size / N):
        raise AsymmetryError(f"J must be symmetric; {about_asymmetry}")
    return (SparseCouplings if sparse else DenseCouplings)(J, fields)


@kernel
def _asymmetry(J: NDArray) -> float:
    """The largest |J_ij − J_ji|."""
    worst = 0.0
    for left in range(0, len(J), 8):  # strips of 8 columns use each line of the cache in full
        for i in range(left, len(J)):
            for j in range(left, min(left + 8, i)):
                worst = max(worst, abs(J[i, j] - J[j, i]))
    return worst
