"""A network of N neurons that learns p = αN random patterns, and recalls them from cues."""

import math
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Le
from numpy.typing import NDArray

from nnsweep.declarations import Replica
from nnsweep.dynamics.network import Network
from nnsweep.dynamics.recall import STEPS_TO_SETTLE, THERMAL_STEPS, Update
from nnsweep.experiments.parameters import (
    Bias,
    Count,
    NetworkRule,
    Overlap,
    Positive,
    Size,
    Temperature,
)
from nnsweep.learning.rules import RULES
from nnsweep.patterns import noisy_copies, random_packed_patterns

STABILITY_EDGES = np.arange(-20, 51) / 10
STABILITIES_UP_TO = 10**7  # p·N, under Hebb's rule; they cost p²N, far more than recall


def retrieval(
    rng: np.random.Generator,
    N: Size,
    alpha: Positive,
    m: Bias = 0.0,
    rule: NetworkRule = "hebb",
    kappa: float = 0.0,
    temperature: Temperature = 0.0,
    cue: Overlap = 1.0,
    update: Update = "parallel",
    cues: Count = 16,
    steps: Annotated[Size, Le(10**9)] | None = None,
    threshold: Overlap = 0.8,
    c: Positive = 10.0,
    max_steps: Size | None = None,
    stabilities: bool | Literal["auto"] = "auto",
    *,
    replica: Replica,
) -> dict[str, Any]:
    """A network of N neurons learns p = αN patterns of bias m, and recalls them from cues.

    overlap             the final centred overlap; at T > 0 its mean over the second half
    first_step_overlap  the same after one sweep
    retrieved           the share of cues whose final overlap reaches threshold
    q                   the Edwards-Anderson parameter
    settled             the share of cues that reach a fixed point or a 2-cycle
    stability           the least over patterns and neurons; NaN if a row is not separable
    stored              stability > kappa
    error_fraction      the share of stabilities at or below kappa
    stability_density   their histogram, from −2 to 5 in steps of 0.1
    symmetry            Σ J_ij J_ji / Σ J_ij²
    converged           neither learning nor, at T = 0, any cue met its step limit
    """
    p, cache = round(alpha * N), replica.cache
    if cache.get("p") != p:  # loads come in order, and networks are large
        cache.clear()
        cache.update(p=p, patterns=random_packed_patterns(p, N, m, rng))
    options = RULES[rule].select(kappa=kappa, m=m, c=c, max_steps=max_steps)
    if (key := (rule, *options.values())) not in cache:
        cache[key] = RULES[rule].train_network(cache["patterns"], **options)
    network = cache[key]

    if stabilities == "auto":
        stabilities = rule != "hebb" or p * N <= STABILITIES_UP_TO
    if (key, kappa, stabilities) not in cache:
        cache[key, kappa, stabilities] = _storage(network, kappa, bool(stabilities))

    recalled = dict.fromkeys(
        ["overlap", "first_step_overlap", "retrieved", "q", "settled"], math.nan
    )
    if cues:
        targets = network.patterns.unpack(np.arange(cues) % p)
        starts = noisy_copies(targets, round(N * (1 - cue) / 2), replica.noise)
        run = dict(update=update, temperature=temperature, rng=replica.noise)
        recalled = _recall(network, starts, targets, m, threshold, steps, run)
    settled = bool(temperature) or not cues or recalled["settled"] == 1
    return recalled | cache[key, kappa, stabilities] | {"converged": network.converged and settled}


def _recall(
    network: Network,
    starts: NDArray[np.int8],
    targets: NDArray[np.int8],
    m: float,
    threshold: float,
    steps: int | None,
    run: dict[str, Any],
) -> dict[str, Any]:
    # Centred, because under bias the plain overlap would score the all-plus state as a memory.
    centred = targets - m
    full = np.vecdot(centred, targets)

    def overlaps(states: NDArray) -> NDArray[np.float64]:
        return np.vecdot(centred, states) / full

    first = network.recall(starts, steps=1, **run)
    if run["temperature"]:
        steps = steps or THERMAL_STEPS
        window = steps // 4
        warm = network.recall(first.states, steps=steps - 1 - 2 * window, **run)
        early = network.recall(warm.states, steps=window, **run)
        last = network.recall(early.states, steps=window, **run)
        # Two windows: the square of one would hold its own thermal noise, of order 1/window.
        overlap = overlaps(early.magnetisation + last.magnetisation) / 2
        q = np.mean(early.magnetisation * last.magnetisation, dtype=float)
    else:
        more = (steps or STEPS_TO_SETTLE) - 1
        last = network.recall(first.states, steps=more, **run) if more else first
        overlap, q = overlaps(last.states), np.mean(last.magnetisation**2, dtype=float)
    return {
        "overlap": overlap.mean(),
        "first_step_overlap": overlaps(first.states).mean(),
        "retrieved": np.mean(overlaps(last.states) >= threshold - 1e-12),
        "q": q,
        "settled": np.mean(last.period > 0),
    }


def _storage(network: Network, kappa: float, wanted: bool) -> dict[str, Any]:
    density = np.full(len(STABILITY_EDGES) - 1, np.nan, np.float32)
    found: dict[str, Any] = dict.fromkeys(["stability", "stored", "error_fraction"], math.nan)
    if wanted:
        Delta, stability = network.stabilities, network.stability
        density[:] = np.histogram(Delta, STABILITY_EDGES)[0] / Delta.size / np.diff(STABILITY_EDGES)
        found.update(
            stability=stability, stored=stability > kappa, error_fraction=np.mean(Delta <= kappa)
        )
    return found | {"stability_density": density, "symmetry": network.symmetry}
