"""One neuron that must store p = αN associations."""

import math
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from nnsweep.declarations import Experiment, Replica, Seed
from nnsweep.models.model import NeuronModel
from nnsweep.models.neuron import Neuron
from nnsweep.models.observables import Observer
from nnsweep.models.patterns import Patterns
from nnsweep.models.rules.rule import Rule
from nnsweep.models.teacher import Teacher


def storage(model: NeuronModel, replica: Replica) -> dict[str, Any]:
    """One neuron with N inputs learns p = αN associations.

    stability       the least output·(J·input)/‖J‖; NaN if the set is proved not separable
    stored          stability > kappa
    converged       the rule did not give up
    error_fraction  the share of patterns at or below kappa; NaN if proved not separable
    steps           the learning time; NaN if proved not separable
    """
    sets = replica.shared(Associations, model.patterns, model.N, replica.seed)
    return measure(model, replica, sets, model.observables.of)


def measure(
    model: NeuronModel,
    replica: Replica,
    sets: Associations,
    observables: Callable[[Neuron | None], dict[str, Any]],
) -> dict[str, Any]:
    """Train the model's neuron on its set of associations, and return what is observed.

    If the set is already known not to be separable, the training may be skipped, and `observables`
    then gets None in place of a neuron.
    """
    p, seed = model.pattern_count, replica.seed
    if sets.known_inseparable(model.rule, p) and type(model.observe) is Observer:
        return observables(None)
    neuron = replica.shared(sets.train, model.rule, p, keep_all=False)
    return model.observe.extend(
        observables(neuron),
        neuron=lambda: neuron,
        patterns=lambda: sets.first(p)[0].astype(float),
        outputs=lambda: sets.first(p)[1].astype(float),
        rng=lambda: seed.generator("observe"),
    )


class Associations:
    """One replica's sets of associations at all loads. A teacher, if given, sets the outputs.

    With independent patterns, each set is the start of the larger ones. So patterns are drawn
    ahead, and a proof that one set is not separable holds for the larger sets too.
    """

    def __init__(
        self, patterns: Patterns, N: int, seed: Seed, teacher: Teacher | None = None
    ) -> None:
        self._patterns, self._N, self._seed, self._teacher = patterns, N, seed, teacher
        self._count, self._inseparable_from = 0, dict[Rule, float]()

    def first(self, p: int) -> tuple[NDArray, NDArray]:
        """Return the inputs and the outputs of the set of p associations."""
        nested = self._patterns.independent
        if p > self._count or (p < self._count and not nested):
            self._count = 2 * p if nested and self._count else p
            self._drawn = self._patterns.associations(self._seed.generator(), self._count, self._N)
            if self._teacher:
                self._drawn = self._drawn[0], self._teacher.outputs(self._seed, self._drawn[0])
        inputs, outputs = self._drawn
        return inputs[:p], outputs[:p]

    def train(self, rule: Rule, p: int) -> Neuron:
        """Train a neuron on p associations, and remember if they prove not to be separable."""
        inputs, outputs = self.first(p)
        informed = rule.for_bias(lambda: self._patterns.bias(inputs))
        neuron = informed.train_neuron(inputs, outputs, **rule.generator(self._seed))
        if neuron.inseparable and self._patterns.independent:
            self._inseparable_from[rule] = p
        return neuron

    def known_inseparable(self, rule: Rule, p: int) -> bool:
        return p >= self._inseparable_from.get(rule, math.inf)


STORAGE = Experiment(
    storage,
    NeuronModel,
    cost=lambda model: model.seconds(),
    memory=lambda model: model.bytes(),
    unchecked=["steps"],  # the path of a solver in single precision depends on the CPU
)
