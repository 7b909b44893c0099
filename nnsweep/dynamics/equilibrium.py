"""Whether a run at T > 0 has forgotten its start."""

import numpy as np
from numpy.typing import NDArray

TIMES_TO_SEE = 15  # a shorter series underestimates its own autocorrelation time
SIGMAS, NEGLIGIBLE_DRIFT = 3, 0.005


def autocorrelation_time(series: NDArray) -> float:
    """τ = ½ + Σ ρ(t), up to the first ρ ≤ 0, of independent runs; shape (sweeps, runs)."""
    n, swings = len(series), series - series.mean(axis=0)
    power = (np.abs(np.fft.rfft(swings, 2 * n, axis=0)) ** 2).sum(axis=1)
    covariance = np.fft.irfft(power)[:n]
    if covariance[0] < 1e-20:  # frozen
        return 0.5
    rho = covariance[1:] / covariance[0]
    return 0.5 + float(rho[np.cumprod(rho > 0) > 0].sum())


def is_stationary(series: NDArray, tau: float) -> bool:
    """Whether the series is long beside τ, and its two halves agree."""
    early, late = np.array_split(series, 2)
    within = (early.var(axis=0).mean() + late.var(axis=0).mean()) / 2
    error = np.sqrt(within * 2 * tau * 4 / series.size)
    drift = abs(early.mean() - late.mean())
    return bool(len(series) >= TIMES_TO_SEE * tau and drift <= SIGMAS * error + NEGLIGIBLE_DRIFT)
