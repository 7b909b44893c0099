"""Where a falling fraction passes one half, and how far that may be off."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri


@dataclass(frozen=True)
class Crossing:
    """An estimate, and for each resample of the replicas the least and the most it could be."""

    estimate: float
    least: NDArray
    most: NDArray
    note: str = ""
    systematic: float = np.nan


def missing(remedy: str, cause: str = "the grid does not bracket the transition") -> Crossing:
    return Crossing(np.nan, np.array([np.nan]), np.array([np.nan]), f"{cause}: {remedy}")


def half_point(x: NDArray, fractions: NDArray, n: int, side: int = 0) -> NDArray:
    """For each row of fractions over rising x, the x at one half; ±inf if it is off the grid.

    The two neighbouring points are joined on the probit scale, on which a transition of
    Gaussian shape is straight. A fraction of exactly 0 or 1 does not say how far away the
    transition is: `side` −1 or +1 then gives the lowest or highest place that fits.
    """
    falling = -np.sort(-fractions, axis=-1)  # noise may have put neighbours out of order
    rows, edge = np.arange(len(falling)), 0.5 / (n + 1)

    def after(count: NDArray) -> NDArray:
        right = count.clip(1, len(x) - 1)
        above, below = ndtri(falling[rows, [right - 1, right]].clip(edge, 1 - edge))
        share = np.divide(above, above - below, out=np.full(len(rows), 0.5), where=above > below)
        if side < 0:
            share[falling[rows, right] <= 0] = 0
        if side > 0:
            share[falling[rows, right - 1] == 1] = 1
        return x[right - 1] + share * (x[right] - x[right - 1])

    # The two differ only on a plateau at exactly one half.
    middle = (after((falling > 0.5).sum(axis=-1)) + after((falling >= 0.5).sum(axis=-1))) / 2
    return np.select([falling[:, 0] <= 0.5, falling[:, -1] >= 0.5], [-np.inf, np.inf], middle)


def line_through(sizes: NDArray, exponent: float) -> NDArray:
    """The matrix that turns values into the intercept and slope of their line in size^(−exponent).

    Each size weighs in proportion to itself, since a transition's width² falls as 1/size.
    """
    root_weights = np.sqrt(sizes / sizes.max())
    design = np.stack([np.ones(len(sizes)), sizes**-exponent], axis=1)
    return np.linalg.pinv(design * root_weights[:, None]) * root_weights


def extrapolate(crossings: list[Crossing], sizes: NDArray, exponent: float) -> Crossing:
    """The value at infinite size."""
    shares = line_through(sizes, exponent)[0]
    pairs = list(zip(shares, crossings, strict=True))
    with np.errstate(invalid="ignore"):  # inf − inf, where resamples left the grid
        least = sum(share * (each.least if share > 0 else each.most) for share, each in pairs)
        most = sum(share * (each.most if share > 0 else each.least) for share, each in pairs)
    return Crossing(
        sum(share * each.estimate for share, each in pairs),
        np.where(np.isnan(least), -np.inf, least),
        np.where(np.isnan(most), np.inf, most),
    )
