"""The dual simplex method, on a dense tableau in which every variable has two bounds.

Each row of the tableau gives a basic variable as a linear function of the nonbasic ones, which
rest at whichever bound the objective prefers. A pivot takes a basic variable that is out of bounds
and makes it nonbasic, at the least loss to the objective. When none is left, the vertex is optimal.

With dense patterns a general solver gains nothing from its sparse factorisations, whereas here a
pivot is one vectorised pass over the tableau.
"""

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.jit import inner, kernel

FEASIBLE = 1e-11  # a variable may be this far out of bounds; the variables are of order 1


@kernel
def maximise(
    tableau: NDArray,
    basic: NDArray,
    nonbasic: NDArray,
    lower: NDArray,
    upper: NDArray,
    x: NDArray,
    max_pivots: int,
) -> int:
    """Pivot in place until the last row of the tableau is maximal; return the number of pivots.

    `basic` and `nonbasic` number the variables of the rows and columns, as indices of `lower` and
    `upper`. `x` holds the values of the nonbasic variables.
    """
    width = len(x)
    pivot_row, gains, prices = np.zeros(width), np.zeros(width), np.zeros(width)
    leaving = entering = 0
    objective = tableau[len(basic)]
    for pivots in range(max_pivots):
        # One pass finishes the last pivot and chooses the next. It takes the variable that is
        # furthest out of bounds for the length of its row, which is the steepest-edge rule.
        last, steepest, excess = leaving, 0.0, 0.0
        for i in range(len(tableau)):
            row, factor = tableau[i], 0.0
            if pivots > 0 and i != last:
                factor, row[entering] = row[entering], 0.0
            value, square = 0.0, 1.0
            for j in range(width):
                row[j] += factor * pivot_row[j]
                value += row[j] * x[j]
                square += row[j] * row[j]
            if i < len(basic):
                beyond = value - min(max(value, lower[basic[i]]), upper[basic[i]])
                if abs(beyond) > FEASIBLE and beyond * beyond > steepest * square:
                    leaving, steepest, excess = i, beyond * beyond / square, beyond
        if excess == 0:
            return pivots

        # Moving a nonbasic variable to its other bound may remove some of the excess, at a price
        # in the objective. The cheapest move all the way, and the last one needed becomes basic.
        row = tableau[leaving]
        for j in range(width):
            move = lower[nonbasic[j]] + upper[nonbasic[j]] - 2 * x[j]
            gains[j] = row[j] * (move if excess < 0 else -move)
            prices[j] = -objective[j] * move / gains[j] if gains[j] > 0 else np.inf
        entering = _weighted_quantile(prices, gains, abs(excess) - FEASIBLE / 2)
        if entering < 0:  # only rounding errors can make a feasible programme look infeasible
            return pivots
        for j in range(width):
            if prices[j] < prices[entering]:
                x[j] = lower[nonbasic[j]] + upper[nonbasic[j]] - x[j]

        x[entering] = upper[basic[leaving]] if excess > 0 else lower[basic[leaving]]
        basic[leaving], nonbasic[entering] = nonbasic[entering], basic[leaving]
        factor, row[entering] = -1 / row[entering], -1.0
        for j in range(width):
            pivot_row[j] = row[j] = factor * row[j]
    return max_pivots


@inner
def _weighted_quantile(values: NDArray, weights: NDArray, total: float) -> int:
    """The index of the least finite value up to which the weights reach `total`, or else −1.

    Each value that is tried narrows the range, so about 2 ln n of them are. This is quicker than a
    sort, both to run and to compile.
    """
    found, low, high = -1, -np.inf, np.inf
    for j in range(len(values)):
        if low < values[j] < high:
            reached = 0.0
            for k in range(len(values)):
                reached += weights[k] if values[k] <= values[j] else 0.0
            if reached >= total:
                found, high = j, values[j]
            else:
                low = values[j]
    return found
