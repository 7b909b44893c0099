"""A quick, inexact solution of the problem in `optimal`, to learn which patterns matter."""

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.jit import inner, kernel
from nnsweep.kernels.vectors import single_dot

MAX_SWEEPS = 400
MAX_MOMENTUM = 0.95
MAX_SKIPPED_SWEEPS = 8.0
FEW_CHANGES = 3.0  # it stops below this many changes of the support per sweep
FEW_CHANGES_IF_POSITIVE = 1.5  # exchanges cost more then, since the support includes bounds
SKIPS_PER_SLOPE = 8.0
POSITIVE_RATE = 1.6  # about half the couplings stay at 0, so a pattern needs a longer step


@kernel
def adatron(A: NDArray, N: int, positive: bool) -> tuple[NDArray, int]:
    """Lower ‖Aᵀu − e‖ over u ≥ 0 one pattern at a time, in float32; return u and the sweeps.

    This is the AdaTron of Anlauf and Biehl with Nesterov's momentum between sweeps. It stops
    once a sweep changes so few members of the support that exact exchanges are cheaper.
    If the couplings must be `positive`, fields are computed from their positive part.
    """
    p, width = A.shape
    u, last_u = np.zeros(p, np.float32), np.zeros(p, np.float32)
    r, last_r = np.zeros(width, np.float32), np.zeros(width, np.float32)
    r[N] = last_r[N] = -1
    floor = np.zeros(width, np.float32)
    floor[N] = -np.inf
    rates = np.zeros(p, np.float32)
    for i in range(p):
        rates[i] = (POSITIVE_RATE if positive else 1) / single_dot(A[i], A[i])
    order, next_visit = np.zeros(p, np.int32), np.zeros(p, np.int32)
    random, good_sweeps, last_loss, mean_changes = 1, 0, 1.0, 0.0

    for sweep in range(1, MAX_SWEEPS + 1):
        # The order is shuffled for every sweep, because a fixed order converges many times more
        # slowly on biased patterns.
        visited = 0
        for i in range(p):
            random = (random * 1664525 + 1013904223) & 0xFFFFFFFF
            if next_visit[i] <= sweep:
                place = (random * (visited + 1)) >> 32
                order[visited] = order[place]
                order[place] = i
                visited += 1

        skips_per_slope = SKIPS_PER_SLOPE / np.sqrt(last_loss)
        for k in range(visited):
            i = order[k]
            slope = _clipped_dot(A[i], r, floor) if positive else single_dot(A[i], r)
            step = max(-slope * rates[i], -u[i])
            if step != 0:
                u[i] += step
                for j in range(width):
                    r[j] += step * A[i, j]
            elif last_u[i] == 0:  # a pattern far above the margin can be skipped for a while
                next_visit[i] = sweep + int(min(slope * skips_per_slope, MAX_SKIPPED_SWEEPS))

        loss = _clipped_dot(r, r, floor) if positive else single_dot(r, r)
        # The momentum builds up while the loss falls, and restarts from 0 when it rises.
        good_sweeps = good_sweeps + 1 if loss <= last_loss else 0
        momentum = np.float32(min(good_sweeps / (good_sweeps + 3), MAX_MOMENTUM))
        changes = 0
        for i in range(p):
            changes += (u[i] > 0) != (last_u[i] > 0)
            u[i], last_u[i] = u[i] + momentum * (u[i] - last_u[i]), u[i]
        for j in range(N * positive):
            changes += (r[j] > 0) != (last_r[j] > 0)
        for j in range(width):
            r[j], last_r[j] = r[j] + momentum * (r[j] - last_r[j]), r[j]
        last_loss = loss
        mean_changes += (changes - mean_changes) * min(1.0, 6 / (sweep + 3))
        if mean_changes < (FEW_CHANGES_IF_POSITIVE if positive else FEW_CHANGES) or loss < 1e-12:
            break
    return last_u, sweep


@inner
def _clipped_dot(x: NDArray, y: NDArray, floor: NDArray) -> np.float32:
    """The product of x with max(y, floor)."""
    total = np.float32(0)
    for j in range(len(x)):
        total += x[j] * (y[j] if y[j] > floor[j] else floor[j])
    return total
