"""Tests of whether a run at T > 0 has forgotten its start."""

import numpy as np
from numpy.typing import NDArray

MIN_LENGTH = 15  # in autocorrelation times; a shorter series underestimates that time
SIGMAS, NEGLIGIBLE_DRIFT = 3, 0.005
BLOCKS = 16
# A ladder makes about a hundred comparisons, and each has an error that is itself estimated.
SIGMAS_ON_A_LADDER = 5


def autocorrelation_time(series: NDArray) -> float:
    """τ = ½ + Σ ρ(t), summed up to the first ρ ≤ 0. The series has the shape (sweeps, runs)."""
    n, deviations = len(series), series - series.mean(axis=0)
    power = (np.abs(np.fft.rfft(deviations, 2 * n, axis=0)) ** 2).sum(axis=1)
    covariance = np.fft.irfft(power)[:n]
    if covariance[0] < 1e-20:  # nothing has moved
        return 0.5
    rho = covariance[1:] / covariance[0]
    return 0.5 + float(rho[np.cumprod(rho > 0) > 0].sum())


def is_stationary(series: NDArray, tau: float) -> bool:
    """Whether the series is much longer than τ, and its two halves have the same mean."""
    early, late = np.array_split(series, 2)
    within = (early.var(axis=0).mean() + late.var(axis=0).mean()) / 2
    error = np.sqrt(within * 2 * tau * 4 / series.size)
    drift = abs(early.mean() - late.mean())
    return bool(len(series) >= MIN_LENGTH * tau and drift <= SIGMAS * error + NEGLIGIBLE_DRIFT)


def block_means(series: NDArray) -> NDArray[np.float64]:
    """The means of 16 consecutive blocks. In a long run they are nearly independent."""
    return series.reshape(BLOCKS, -1, *series.shape[1:]).mean(axis=1)


def standard_errors(series: NDArray) -> NDArray[np.float64]:
    """Of the mean at each temperature. The series has the shape (samples, copies, temperatures)."""
    means = block_means(series).mean(axis=1)
    return means.std(axis=0, ddof=1) / np.sqrt(BLOCKS)


def disagreements(series: NDArray, negligible: float) -> tuple[NDArray, NDArray]:
    """At each temperature, whether the halves of a run differ, and whether its copies do.

    The series has the shape (samples, copies, temperatures). The error comes from the scatter of
    the blocks within each half of each copy. A run that is too short underestimates it, and so is
    more likely to fail.
    """
    blocks = block_means(series).reshape(2, BLOCKS // 2, *series.shape[1:])
    variance = blocks.var(axis=1, ddof=1).mean(axis=(0, 1))
    limit = SIGMAS_ON_A_LADDER * np.sqrt(4 * variance / (BLOCKS * series.shape[1])) + negligible
    of_halves, of_copies = blocks.mean(axis=(1, 2)), blocks.mean(axis=(0, 1))
    return np.ptp(of_halves, axis=0) > limit, np.ptp(of_copies, axis=0) > limit
