"""A network of N neurons that learns p = αN patterns, and recalls them from cues."""

from dataclasses import replace
from typing import Any

import numpy as np

from nnsweep.declarations import Experiment, Replica, Seed
from nnsweep.dynamics.graphs import Graph, as_graph
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.dynamics import Run
from nnsweep.models.links import Links
from nnsweep.models.model import NetworkModel, TrainedModel
from nnsweep.models.observables import OF_FEATURES, of_storage
from nnsweep.models.papers import HOPFIELD
from nnsweep.models.patterns import Patterns, PatternSet
from nnsweep.models.rules.rule import Rule


def retrieval(model: NetworkModel, replica: Replica) -> dict[str, Any]:
    """A network of N neurons learns p = αN patterns, and recalls them from cues.

    overlap             the final centred overlap; at T > 0 its mean over the second half.
                        Like q and settled, it is NaN if `stop_below` has stopped a cue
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
    feature_overlap     with `patterns: features`, the overlap of cues of the features
    feature_retrieved   the share of those that reach threshold
    """
    seed, asked, dynamics = replica.seed, model.observables, model.update
    drawn, network = trained_network(model, replica)
    m = model.patterns.bias(drawn.learned)
    options = model.has_stabilities, asked.kappa, asked.histogram_start, asked.histogram_stop
    stored = replica.shared(of_storage, network, *options)

    def recall(patterns: PackedSpins, purpose: str, traced: int | None = None) -> Run | None:
        return (
            dynamics.recall(network, patterns, m, seed, purpose, traced) if dynamics.cues else None
        )

    run = recall(drawn.targets, "recall", asked.trajectory)
    targets, cues, states = (
        (run.targets, run.cues, run.states) if run else (dynamics.targets(drawn.targets),) * 3
    )
    stopped = (run.stopped if run else np.zeros(1, bool))[:, None]  # These have no final state.

    found = asked.of_recall(run)
    if drawn.features:
        of_features = asked.of_recall(recall(drawn.features, "features"))
        found |= {name: of_features[usual] for name, usual in OF_FEATURES.items()}
    if shape := model.patterns.stack_shape:
        example = np.reshape([targets[0], cues[0], states[0] * ~stopped[0]], (3, *shape[1:]))
        found["example"] = ("stage", "row", "column"), example
    settled = not run or bool(
        dynamics.temperature or network.cyclic or (run.settled | run.stopped).all()
    )
    return model.observe.extend(
        found | stored | {"converged": network.converged and settled},
        network=lambda: replace(network, kappa=asked.kappa) if asked.kappa else network,
        patterns=lambda: drawn.learned.unpack().astype(float),
        states=lambda: np.where(stopped, np.nan, states)[: dynamics.cues],
        targets=lambda: targets[: dynamics.cues].astype(float),
        rng=lambda: seed.generator("observe"),
    )


def trained_network(model: TrainedModel, replica: Replica) -> tuple[PatternSet, Network]:
    N, seed = model.N, replica.seed
    # Patterns, links and networks are large, and points that share them come in a row.
    drawn = replica.shared(draw, model.patterns, model.pattern_count, N, seed, keep_all=False)
    graph = replica.shared(connect, model.links, N, seed, keep_all=False)
    m = model.patterns.bias(drawn.learned)
    return drawn, replica.shared(train, drawn.learned, m, graph, model.rule, seed, keep_all=False)


def draw(source: Patterns, p: int, N: int, seed: Seed) -> PatternSet:
    return source.draw_set(seed.generator(), p, N)


def connect(links: Links, N: int, seed: Seed) -> Graph | None:
    """None stands for the full network."""
    return as_graph(links.draw(seed.generator("links"), N), N) if links.diluted else None


def train(patterns: PackedSpins, m: float, graph: Graph | None, rule: Rule, seed: Seed) -> Network:
    informed, generator = rule.for_bias(lambda: m), rule.generator(seed)
    if graph is None:
        return informed.train_network(patterns, **generator)
    return informed.train_diluted(patterns, graph, **generator)


RETRIEVAL = Experiment(
    retrieval,
    NetworkModel,
    cost=lambda model: model.seconds(),
    memory=lambda model: model.bytes(),
    papers=[HOPFIELD],
)
