"""Data collapse: the x_c and ν for which all sizes lie on one curve of (x − x_c)·N^(1/ν)."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

DEGREE = 7  # of the common curve: enough for a sigmoid to a part in a thousand


@dataclass(frozen=True)
class Collapse:
    """Points from all sizes. Parameters are x_c, 1/ν, and the bend of the scaling variable."""

    x: NDArray
    sizes: NDArray
    errors: NDArray

    @property
    def degree(self) -> int:
        return min(DEGREE, len(self.x) // 2 - 1)

    @property
    def freedom(self) -> int:
        return len(self.x) - self.degree - 4

    def scaled(self, parameters: NDArray) -> NDArray:
        """The bend takes up the leading correction, which would otherwise shift x_c."""
        centre, exponent, bend = parameters
        return (
            (self.x - centre)
            * (1 + bend * (self.x - centre) / np.ptp(self.x))
            * self.sizes**exponent
        )

    def misfits(self, parameters: NDArray, y: NDArray) -> NDArray:
        u = self.scaled(parameters)
        basis = np.polynomial.chebyshev.chebvander(2 * (u - u.min()) / np.ptp(u) - 1, self.degree)
        basis, target = basis / self.errors[:, None], y / self.errors
        return target - basis @ np.linalg.lstsq(basis, target)[0]

    def fit(self, y: NDArray, start: NDArray | None = None) -> NDArray:
        if start is None:
            centres, exponents = np.linspace(self.x.min(), self.x.max(), 21), (0.15, 0.3, 0.5, 1, 2)
            starts = [
                np.array([centre, exponent, 0]) for centre in centres for exponent in exponents
            ]
            start = min(starts, key=lambda each: np.sum(self.misfits(each, y) ** 2))
        reach = np.ptp(self.x)
        bounds = [self.x.min() - reach, 0.02, -1], [self.x.max() + reach, 5, 1]
        options = {"x_scale": [reach, 1, 1], "args": (y,), "ftol": 1e-5}
        return scipy.optimize.least_squares(self.misfits, start, bounds=bounds, **options).x
