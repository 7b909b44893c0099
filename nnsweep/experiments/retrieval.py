"""A network of N neurons that learns p = αN random patterns, and recalls them from cues."""

import math
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, Le
from numpy.typing import NDArray

from nnsweep.declarations import Replica
from nnsweep.dynamics.dense import MAX_DEGREE
from nnsweep.dynamics.equilibrium import autocorrelation_time, is_stationary
from nnsweep.dynamics.network import Network
from nnsweep.dynamics.recall import STEPS_TO_SETTLE, THERMAL_STEPS, Update
from nnsweep.dynamics.spins import noisy_copies, random_packed_patterns
from nnsweep.experiments.parameters import (
    Bias,
    Count,
    NetworkRule,
    Overlap,
    Positive,
    Size,
    Temperature,
    chosen_rule,
    pattern_count,
    rules_generator,
)
from nnsweep.kernels.bits import PackedSpins

if TYPE_CHECKING:  # how files are read is part of the identity of the results
    import nnsweep.experiments.own_patterns  # noqa: F401

RECALLED = ("overlap", "first_step_overlap", "retrieved", "q", "settled", "autocorrelation")
STABILITY_EDGES = np.arange(-20, 51) / 10
STABILITIES_UP_TO = {"hebb": 10**7, "dense": 10**6}  # p·N; they cost p²N, far more than recall


def retrieval(
    rng: np.random.Generator,
    N: Size,
    alpha: Positive | None = None,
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
    p: Size | None = None,
    degree: Annotated[int, Ge(2), Le(MAX_DEGREE)] | None = None,
    interaction: Literal["polynomial", "exponential"] | None = None,
    patterns: str | None = None,
    binarise: Literal["midpoint", "mean", "median"] | float | None = None,
    *,
    replica: Replica,
    **own_options: Any,
) -> dict[str, Any]:
    """A network of N neurons learns p = αN patterns of bias m, and recalls them from cues.

    overlap             the final centred overlap; at T > 0 its mean over the second half
    first_step_overlap  the same after one sweep
    retrieved           the share of cues whose final overlap reaches threshold
    q                   the Edwards-Anderson parameter
    settled             the share of cues that reach a fixed point or a 2-cycle
    autocorrelation     at T > 0, the overlap's integrated autocorrelation time in sweeps
    equilibrated        at T > 0, the second half of the run is long beside that, and does not drift
    stability           the least over patterns and neurons; NaN if a row is not separable
    stored              stability > kappa
    error_fraction      the share of stabilities at or below kappa
    stability_density   their histogram, from −2 to 5 in steps of 0.1
    symmetry            Σ J_ij J_ji / Σ J_ij²
    converged           neither learning nor, at T = 0, any cue met its step limit
    example             with your own patterns: one as it is stored, cued and recalled
    """
    p, cache, own = pattern_count(N, alpha, p), replica.cache, replica.data
    chosen = chosen_rule(rule, replica)
    its_noise: dict[str, Any] = rules_generator(chosen, rng)
    if cache.get("p") != p:  # loads come in order, and networks are large
        cache.clear()
        drawn = random_packed_patterns(p, N, m, rng) if own is None else _some_of(own, p, rng)
        cache.update(p=p, patterns=drawn, m=m if own is None else float(own.mean()))
    m = cache["m"]
    options = chosen.select(
        kappa=kappa,
        m=m,
        c=c,
        max_steps=max_steps,
        degree=degree,
        interaction=interaction,
        **own_options,
    )
    if (key := (rule, *options.values())) not in cache:
        cache[key] = chosen.train_network(cache["patterns"], **options | its_noise)
    network = cache[key]

    if stabilities == "auto":
        stabilities = p * N <= STABILITIES_UP_TO.get(rule, math.inf)
    if (key, kappa, stabilities) not in cache:
        cache[key, kappa, stabilities] = _storage(network, kappa, bool(stabilities))

    recalled: dict[str, Any] = dict.fromkeys(RECALLED, math.nan) | {"equilibrated": True}
    targets = starts = ends = network.patterns.unpack(np.arange(cues or 1) % p)
    if cues:
        starts = noisy_copies(targets, round(N * (1 - cue) / 2), replica.noise)
        run = dict(update=update, temperature=temperature, rng=replica.noise)
        ends, found = _recall(network, starts, targets, m, threshold, steps, run)
        recalled |= found
    if own is not None:
        example = np.reshape([targets[0], starts[0], ends[0]], (3, *own.shape[1:]))
        recalled["example"] = ("stage", "row", "column"), example
    settled = bool(temperature) or not cues or recalled["settled"] == 1
    return recalled | cache[key, kappa, stabilities] | {"converged": network.converged and settled}


def _some_of(patterns: NDArray[np.int8], p: int, rng: np.random.Generator) -> PackedSpins:
    """A random subset, of which a smaller one is the start."""
    return PackedSpins.of(patterns[rng.permutation(len(patterns))[:p]].reshape(p, -1))


def _recall(
    network: Network,
    starts: NDArray[np.int8],
    targets: NDArray[np.int8],
    m: float,
    threshold: float,
    steps: int | None,
    run: dict[str, Any],
) -> tuple[NDArray[np.int8], dict[str, Any]]:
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
        series: list[NDArray] = []
        watched: dict[str, Any] = run | {"watch": lambda states: series.append(overlaps(states))}
        early = network.recall(warm.states, steps=window, **watched)
        last = network.recall(early.states, steps=window, **watched)
        tau = autocorrelation_time(np.array(series))
        trust = {"autocorrelation": tau, "equilibrated": is_stationary(np.array(series), tau)}
        # Two windows: the square of one would hold its own thermal noise, of order 1/window.
        overlap = overlaps(early.magnetisation + last.magnetisation) / 2
        q = np.mean(early.magnetisation * last.magnetisation, dtype=float)
    else:
        more = (steps or STEPS_TO_SETTLE) - 1
        last = network.recall(first.states, steps=more, **run) if more else first
        overlap, q = overlaps(last.states), np.mean(last.magnetisation**2, dtype=float)
        trust = {}
    return last.states, trust | {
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
