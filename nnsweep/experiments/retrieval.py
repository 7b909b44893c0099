"""A network of N neurons that learns p = αN patterns, and recalls them from cues."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnsweep.declarations import Experiment, Replica, Seed
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.dynamics import Run
from nnsweep.models.links import Links
from nnsweep.models.model import NetworkModel
from nnsweep.models.observables import of_storage, overlap_with
from nnsweep.models.papers import HOPFIELD
from nnsweep.models.patterns import Patterns
from nnsweep.models.rules.rule import Rule


def retrieval(model: NetworkModel, replica: Replica) -> dict[str, Any]:
    """A network of N neurons learns p = αN patterns, and recalls them from cues.

    overlap             the final centred overlap; at T > 0 its mean over the second half
    first_step_overlap  the same after one sweep
    overlap_by_step     with `trajectory: k`, the same for the cues and after each of k sweeps
    retrieved           the share of cues whose final overlap reaches threshold
    q                   the Edwards-Anderson parameter
    settled             the share of cues that reach a fixed point or a 2-cycle
    autocorrelation     at T > 0, the overlap's integrated autocorrelation time in sweeps
    equilibrated        at T > 0, the second half of the run is long beside that, and does not drift
    stability           the least over patterns and neurons; NaN if a row is not separable
    stored              stability > kappa
    error_fraction      the share of stabilities at or below kappa
    stability_density   their histogram, in 70 bins from histogram_start to histogram_stop
    stability_outside   the share of them that lies outside those bins
    symmetry            Σ J_ij J_ji / Σ J_ij²
    converged           neither learning nor, at T = 0, any cue met its step limit
    example             with patterns from a file: one as it is stored, cued and recalled
    """
    p, seed, asked = model.pattern_count, replica.seed, model.observables
    # Patterns and networks are large, and points that share them come in a row.
    patterns, m = replica.shared(draw, model.patterns, p, model.N, seed, keep_all=False)
    network = replica.shared(train, patterns, m, model.links, model.rule, seed, keep_all=False)
    options = model.has_stabilities, asked.kappa, asked.histogram_start, asked.histogram_stop
    stored = replica.shared(of_storage, network, *options)

    targets = patterns.unpack(np.arange(model.update.cues or 1) % p)
    overlaps = overlap_with(targets, m, network)
    run = _recall(model, network, targets, overlaps, seed)
    cues, states = (run.cues, run.states) if run else (targets, targets)

    found = asked.of_recall(run, overlaps)
    if shape := model.patterns.stack_shape:
        example = np.reshape([targets[0], cues[0], states[0]], (3, *shape[1:]))
        found["example"] = ("stage", "row", "column"), example
    settled = not run or bool(model.update.temperature or run.settled.all())
    return model.observe.extend(
        found | stored | {"converged": network.converged and settled},
        network=lambda: replace(network, kappa=asked.kappa) if asked.kappa else network,
        patterns=lambda: patterns.unpack().astype(float),
        states=lambda: states[: model.update.cues].astype(float),
        targets=lambda: targets[: model.update.cues].astype(float),
        rng=lambda: seed.generator("observe"),
    )


def draw(source: Patterns, p: int, N: int, seed: Seed) -> tuple[PackedSpins, float]:
    """The patterns and their bias."""
    patterns = source.draw(seed.generator(), p, N)
    return patterns, source.bias(patterns)


def train(patterns: PackedSpins, m: float, links: Links, rule: Rule, seed: Seed) -> Network:
    return links.train(rule.for_bias(lambda: m), patterns, **rule.generator(seed))


def _recall(
    model: NetworkModel,
    network: Network,
    targets: NDArray[np.int8],
    overlaps: Callable[[NDArray], NDArray],
    seed: Seed,
) -> Run | None:
    """All rules meet the same cues and the same noise, and what is measured changes neither."""
    dynamics, traced = model.update, model.observables.trajectory
    if not dynamics.cues:
        return None
    noise = f"recall {model.pattern_count} {float(dynamics.cue)} {float(dynamics.temperature)}"
    run = dynamics.run(network, targets, overlaps, seed.generator(noise), traced)
    if traced and traced > dynamics.sweeps:
        longer = dynamics.with_options({"steps": traced})
        again = longer.run(network, targets, overlaps, seed.generator(noise), traced)
        return replace(run, trajectory=again.trajectory)
    return run


RETRIEVAL = Experiment(
    retrieval,
    NetworkModel,
    cost=lambda model: model.seconds(),
    memory=lambda model: model.bytes(),
    papers=[HOPFIELD],
)
