"""Depth-first search for the J = ±1 whose least field h = J·η is greatest.

For any weights λ ≥ 0 on the patterns, couplings whose fields reach targets t have
λ·(h − t) ≥ 0. With the pull c = λ·η, the most that this can be below a node is

    excess = Σ_fixed c_j J_j + Σ_free |c_j| − λ·t

A node with a negative excess is pruned, and a free J_j with 2|c_j| > excess must follow its pull.
Subgradient steps move λ to lower the excess. They are a heuristic, and any λ gives a valid bound.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.jit import inner, kernel, lowest_bit
from nnsweep.kernels.lanes import in_blocks, largest, load, store, total, where, zeros

WIDTH = 64  # patterns and couplings come in blocks of 64, so that a subset is one word of bits

# These were tuned at N = 30 to 61, for inputs of mean square 1.
STEPS_PER_NODE = 8
STEP_FACTOR = np.float32(2.4)  # the multiple of Polyak's step size that is taken
TARGET_BELOW_ZERO = np.float32(0.25)  # a step aims this far below an excess of 0
BRANCH_ABOVE = 1.5  # further steps seldom remove a greater excess, so the node is split at once
TINY = np.float32(1e-9)


class Tree(NamedTuple):
    """The problem, and the stack of nodes that are still to be searched.

    A node holds a whole J, in which the couplings that are not yet fixed are a guess. The bits of
    `free` mark those couplings, and the bits of `minus` mark the couplings that are −1.
    """

    eta: NDArray[np.float64]
    rows: NDArray[np.float32]
    columns: NDArray[np.float32]
    targets: NDArray[np.float32]
    pull: NDArray[np.float32]
    # The rest have one entry for each node on the stack.
    weights: NDArray[np.float32]
    fields: NDArray[np.float32]
    free: NDArray[np.int64]
    minus: NDArray[np.int64]
    excess: NDArray[np.float32]


def search(
    eta: NDArray[np.float64], floor: float, residues: NDArray, modulus: int, budget: int
) -> tuple[NDArray | None, int, bool]:
    """Return the best J whose least field exceeds `floor`, the work, and whether the search ended.

    J is None if there is none, or if none was found within the `budget` of work.
    With a `modulus`, only couplings whose fields have these `residues` are looked for.
    A unit of work is one subgradient step on a block of 64 × 64 inputs.
    """
    p, N = eta.shape
    rows, columns = in_blocks(eta, WIDTH), in_blocks(eta.T, WIDTH)
    weights, fields, targets = in_blocks(np.zeros((3, N + 1, p)), WIDTH)
    free, minus = np.zeros((2, N + 1, rows.shape[1]), np.int64)
    stack = weights, fields, free, minus, np.zeros(N + 1, np.float32)
    tree = Tree(eta, rows, columns, targets[0], rows[0].copy(), *stack)
    J, blocks = np.zeros(N), rows.shape[1] * columns.shape[1]
    steps, proved = _search(tree, J, float(floor), residues, modulus, budget // blocks)
    return J if J.any() else None, steps * blocks, proved


@kernel
def _search(
    tree: Tree, J: NDArray, best: float, residues: NDArray, modulus: int, budget: int
) -> tuple[int, bool]:
    max_field, limit = _start_at_root(tree)
    _set_targets(tree, best, residues, modulus, max_field)
    top = steps = steps_here = 0
    while top >= 0 and best < limit:
        if steps >= budget:
            return steps, False
        steps, steps_here = steps + 1, steps_here + 1
        on_target, leaf = _move_weights(tree, top), not _any_free(tree, top)
        least = _least_field(tree, top, best) if on_target or leaf else best
        if least > best:
            best = least
            for j in range(len(J)):
                J[j] = _coupling(tree, top, j)
            _set_targets(tree, best, residues, modulus, max_field)
        if leaf or _bound(tree, top) < 0:
            top, steps_here = top - 1, 0
            continue
        _fix_forced_couplings(tree, top)
        if (tree.excess[top] > BRANCH_ABOVE or steps_here >= STEPS_PER_NODE) and _any_free(
            tree, top
        ):
            _branch(tree, top)
            top, steps_here = top + 1, 0
    return steps, True


@inner
def _start_at_root(tree: Tree) -> tuple[float, float]:
    """Start from J = 1 and equal weights. Returns the greatest and the least Σ|η| of a pattern."""
    (p, N), max_field, limit = tree.eta.shape, 0.0, np.inf
    for mu in range(p):
        field = size = 0.0
        for j in range(N):
            field, size = field + tree.eta[mu, j], size + abs(tree.eta[mu, j])
            tree.free[0, j // WIDTH] |= int(tree.eta[mu, j] != 0) << j % WIDTH
        tree.weights[0, mu // WIDTH, mu % WIDTH] = 1 / p
        tree.fields[0, mu // WIDTH, mu % WIDTH] = field
        max_field, limit = max(max_field, size), min(limit, size)
    return max_field, limit


@inner
def _set_targets(
    tree: Tree, best: float, residues: NDArray, modulus: int, max_field: float
) -> None:
    """Set each target to the next value that its field can take, less the rounding error.

    No term of the excess is rounded more than p + N + 4 times, each time by at most 2⁻²⁴, and
    their sizes add up to at most 2·max_field·Σλ. Twice that is allowed for.
    """
    p, N = tree.eta.shape
    rounding = (p + N + 4) * 2.0**-22 * max_field
    for mu in range(p):
        target = best + 1 + (residues[mu] - best - 1) % modulus if modulus else best
        tree.targets[mu // WIDTH, mu % WIDTH] = target - rounding


@inner
def _move_weights(tree: Tree, top: int) -> bool:
    """Shift weight to the patterns that fall short of their targets; return True if none does."""
    total_weight, slope_squared, short = TINY, TINY, 0
    for b in range(len(tree.targets)):
        weights, slope = load(tree.weights, (top, b), WIDTH), _above_target(tree, top, b)
        short |= slope < 0
        total_weight += total(weights)
        slope_squared += total(where((weights > 0) | (slope < 0), slope * slope, 0))
    rate = (STEP_FACTOR * tree.excess[top] + TARGET_BELOW_ZERO * total_weight) / slope_squared
    shrink = np.float32(1) / total_weight
    for b in range(len(tree.targets)):
        weights = shrink * (
            load(tree.weights, (top, b), WIDTH) - rate * _above_target(tree, top, b)
        )
        store(tree.weights, (top, b), where(weights > 0, weights, 0))
    return not short


@inner
def _above_target(tree: Tree, top: int, b: int) -> NDArray:
    return load(tree.fields, (top, b), WIDTH) - load(tree.targets, (b,), WIDTH)


@inner
def _bound(tree: Tree, top: int) -> float:
    """Compute the pull and the excess afresh from λ, so that no error builds up along a path."""
    terms = zeros(WIDTH)
    for a in range(len(tree.pull)):
        pull = zeros(WIDTH)
        for b in range(len(tree.targets)):
            nonzero = load(tree.weights, (top, b), WIDTH) > 0
            while nonzero:
                k, nonzero = lowest_bit(nonzero), nonzero & nonzero - 1
                pull += tree.weights[top, b, k] * load(tree.rows, (b * WIDTH + k, a), WIDTH)
        store(tree.pull, (a,), pull)
        against = ((pull < 0) ^ tree.minus[top, a]) & ~tree.free[top, a]
        terms += where(against, 0 - abs(pull), abs(pull))
    for b in range(len(tree.targets)):
        terms -= load(tree.weights, (top, b), WIDTH) * load(tree.targets, (b,), WIDTH)
    tree.excess[top] = total(terms)
    return tree.excess[top]


@inner
def _fix_forced_couplings(tree: Tree, top: int) -> None:
    """Give each free coupling the sign of its pull, and fix it if a flip would prune the node."""
    for a in range(len(tree.pull)):
        pull = load(tree.pull, (a,), WIDTH)
        _flip(tree, top, a, ((pull < 0) ^ tree.minus[top, a]) & tree.free[top, a])
        tree.free[top, a] &= ~(abs(pull) > tree.excess[top] / 2)


@inner
def _any_free(tree: Tree, top: int) -> bool:
    free = 0
    for a in range(len(tree.pull)):
        free |= tree.free[top, a]
    return free != 0


@inner
def _branch(tree: Tree, top: int) -> None:
    """Split the node on the free coupling with the largest pull.

    The child in which it follows the pull goes on top of the stack, and is searched first.
    """
    strongest, block, bit = np.float32(-1), 0, 0
    for a in range(len(tree.pull)):
        pull = where(tree.free[top, a], abs(load(tree.pull, (a,), WIDTH)), -1)
        most = largest(pull)
        if most > strongest:
            strongest, block, bit = most, a, 1 << lowest_bit(pull == most)
    tree.free[top, block] ^= bit
    for a in range(len(tree.pull)):
        tree.free[top + 1, a], tree.minus[top + 1, a] = tree.free[top, a], tree.minus[top, a]
    for b in range(len(tree.targets)):
        store(tree.weights, (top + 1, b), load(tree.weights, (top, b), WIDTH))
        store(tree.fields, (top + 1, b), load(tree.fields, (top, b), WIDTH))
    tree.excess[top + 1] = tree.excess[top]
    tree.excess[top] -= 2 * strongest
    _flip(tree, top, block, bit)


@inner
def _flip(tree: Tree, top: int, a: int, flips: int) -> None:
    """Flip the couplings of block a that the bits of `flips` mark, and update the fields."""
    minus = tree.minus[top, a] = tree.minus[top, a] ^ flips
    for b in range(len(tree.targets)):
        fields, left = load(tree.fields, (top, b), WIDTH), flips
        while left:
            k, left = lowest_bit(left), left & left - 1
            fields += (2 - 4 * (minus >> k & 1)) * load(tree.columns, (a * WIDTH + k, b), WIDTH)
        store(tree.fields, (top, b), fields)


@inner
def _coupling(tree: Tree, top: int, j: int) -> int:
    return 1 - 2 * (tree.minus[top, j // WIDTH] >> j % WIDTH & 1)


@inner
def _least_field(tree: Tree, top: int, floor: float) -> float:
    """The least field in double precision. It stops at the first that is not above `floor`."""
    least = np.inf
    for mu in range(len(tree.eta)):
        field = 0.0
        for j in range(tree.eta.shape[1]):
            field += tree.eta[mu, j] * _coupling(tree, top, j)
        least = min(least, field)
        if least <= floor:
            break
    return least
