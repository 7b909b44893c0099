"""Newton's method for the logistic loss, for several neurons that see the same inputs.

Each neuron minimises Σ ln(1 + exp(−h)) + ridge·‖J‖²/2, with the fields h = output·(J·input).
Conjugate gradients find the Newton steps, so that nearly all the work is products with the shared
inputs. The loss curves by at least `ridge`, so J is within ‖gradient‖/ridge of the minimum.
A pattern's error is 1/(1 + exp h), the chance that the neuron gives to the wrong output.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas

from nnsweep.kernels.jit import inner, kernel
from nnsweep.kernels.vectors import add_multiple, dot
from nnsweep.models.rules.logistic.products import fields_of, sum_of

TOLERANCE = 1e-8  # the distance from the minimum, as a share of ‖J‖
ROUNDING = 1e-14  # the least gradient that can be told from 0, as a share of its terms
MAX_STEPS = 200
FORCING = 0.02  # the share of the gradient that a step may leave, to first order
FLAT = 0.1  # a line search ends once the slope has fallen to this share
MAX_TRIALS = 60
MAX_RIDGE = 1e30  # a larger ridge changes only the length of J, not its direction


class Fit(NamedTuple):
    directions: NDArray[np.float64]
    """Each neuron's J/‖J‖, or zeros if J = 0."""
    stabilities: NDArray[np.float64]
    converged: bool
    steps: int
    """Newton steps, summed over the neurons."""


def minimise(inputs: NDArray, outputs: NDArray, linked: NDArray[np.bool_], ridge: float) -> Fit:
    """Fit k neurons to inputs (p, N) and outputs (k, p). J is 0 where `linked`, (k, N), is not."""
    (p, N), X, rough, scale = inputs.shape, inputs, inputs, 1.0
    if inputs.dtype.kind == "f":
        scale = blas.dnrm2(inputs.ravel()) / math.sqrt(p * N) or 1.0
        X = rough = inputs / scale
    elif len(outputs) > 1:
        X, rough = inputs.astype(np.float64), inputs.astype(np.float32)
    ridge = min(ridge / scale**2, MAX_RIDGE)

    J, fields, errors = np.zeros(linked.shape), np.zeros(outputs.shape), np.full(outputs.shape, 0.5)
    steps = 0
    for _ in range(MAX_STEPS):
        descent = sum_of(errors * outputs, X) * linked - ridge * J
        goal = TOLERANCE * ridge * _lengths(J) + ROUNDING * math.sqrt(N) * errors.sum(axis=1)
        rows = np.flatnonzero(_lengths(descent) > goal)
        if not len(rows):
            break
        step = _newton_step(rough, linked[rows], errors[rows], ridge, descent[rows], goal[rows])
        _search_lines(rows, step, fields_of(step, X) * outputs[rows], ridge, J, fields, errors)
        steps += len(rows)
    lengths = _lengths(J)[:, None]
    lengths[lengths == 0] = 1
    return Fit(J / lengths, fields / lengths * scale, not len(rows), steps)


def _lengths(rows: NDArray) -> NDArray:
    return np.sqrt(np.vecdot(rows, rows))


def _newton_step(
    X: NDArray, linked: NDArray, errors: NDArray, ridge: float, descent: NDArray, goal: NDArray
) -> NDArray[np.float64]:
    """Solve (Xᵀ·curvatures·X + ridge)·step = descent roughly.

    For ±1 inputs single precision will do, since the next step corrects what this one leaves.
    """
    precision = np.promote_types(X.dtype, np.float32)
    # Both sides are scaled to order 1, which keeps them in the range of single precision.
    curvatures, size = errors * (1 - errors), _lengths(descent)[:, None]
    unit = ridge + curvatures.sum(axis=1, keepdims=True)
    curvatures = (curvatures / unit + 1e-20).astype(precision)  # denormal numbers would be slow
    ridges, enough = ridge / unit[:, 0], np.maximum(FORCING, goal / size[:, 0] / 2)
    residual = (descent / size).astype(precision)
    step, direction = np.zeros_like(residual), residual.copy()
    for _ in range(10 * X.shape[1]):
        image = sum_of(fields_of(direction, X) * curvatures, X)
        if _conjugate(image, linked, ridges, enough, step, residual, direction):
            break
    return step * (size / unit)


@kernel
def _conjugate(
    images: NDArray,
    linked: NDArray,
    ridges: NDArray,
    enough: NDArray,
    steps: NDArray,
    residuals: NDArray,
    directions: NDArray,
) -> bool:
    """One iteration of conjugate gradients in each row; return whether all have ended."""
    N, ended = images.shape[1], True
    for i in range(len(images)):
        image, residual, direction = images[i], residuals[i], directions[i]
        before = dot(residual, residual, N)
        if before <= enough[i] ** 2:
            continue
        for j in range(N):
            image[j] = image[j] * linked[i, j] + ridges[i] * direction[j]
        length = before / dot(direction, image, N)
        add_multiple(steps[i], length, direction, N)
        add_multiple(residual, -length, image, N)
        after = dot(residual, residual, N)
        for j in range(N):
            direction[j] = residual[j] + after / before * direction[j]
        ended &= after <= enough[i] ** 2
    return ended


@kernel
def _search_lines(
    rows: NDArray,
    steps: NDArray,
    changes: NDArray,
    ridge: float,
    J: NDArray,
    fields: NDArray,
    errors: NDArray,
) -> None:
    """Move these rows of J along their steps, and the fields with them, until the loss is flat.

    Only slopes are compared: near the minimum, rounding hides the changes of the loss itself.
    """
    N, p = J.shape[1], fields.shape[1]
    for k, i in enumerate(rows):
        step, change = steps[k], changes[k]
        along, square = ridge * dot(J[i], step, N), ridge * dot(step, step, N)
        flat = FLAT * abs(along - dot(errors[i], change, p))
        low, high, t = 0.0, np.inf, 1.0
        for trial in range(1, MAX_TRIALS + 1):
            curvature = square + _set_errors(fields[i], t, change, errors[i])
            slope = along + t * square - dot(errors[i], change, p)
            if abs(slope) <= flat or trial == MAX_TRIALS:
                break
            low, high = (t, high) if slope < 0 else (low, t)
            newton = t - slope / curvature
            t = newton if low < newton < high else (low + high) / 2
        add_multiple(J[i], t, step, N)
        add_multiple(fields[i], t, change, p)


@inner
def _set_errors(fields: NDArray, t: float, change: NDArray, errors: NDArray) -> float:
    """Set the errors at h = fields + t·change; return the loss's curvature along t."""
    curvature = 0.0
    for mu in range(len(fields)):
        errors[mu] = 1 / (1 + math.exp(fields[mu] + t * change[mu]))
        curvature += errors[mu] * (1 - errors[mu]) * change[mu] ** 2
    return curvature
