"""The third part of a model: what every learning rule has."""

import math
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Annotated, Any, ClassVar, Self

from annotated_types import Ge, Le
from numpy.random import Generator
from numpy.typing import NDArray

from nnsweep.declarations import Seed
from nnsweep.declarations.parts import Part
from nnsweep.declarations.values import Formula, parameters_of
from nnsweep.dynamics.graphs import Graph, mean_inputs
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.neuron import Neuron
from nnsweep.models.patterns import MAX_ENTRIES
from nnsweep.models.rules.least_squares import least_squares
from nnsweep.models.rules.masking import dilute
from nnsweep.models.rules.rows import learn_diluted_rows, learn_rows

MAX_SIDE = 20_000  # the side of the largest square matrix, which takes 3.2 GB in float64
CALL_SECONDS = 1e-4

StepLimit = Annotated[int, Ge(1), Le(10**15)]


class Rule(Part):
    """A learning rule. It defines `train_neuron`, `train_network`, or both.

    A rule that draws random numbers gives these methods a further parameter `rng`.
    Its estimates of time and memory are for forecasts, and are right to a factor of a few.
    """

    name: ClassVar[str] = "your rule"
    formulas: ClassVar[Mapping[str, Formula]] = {}
    """Its theory for N → ∞, by quantity. A formula's arguments are parameters of the model."""

    exact: ClassVar[bool] = False
    """Whether it finds the best stability among its kind of couplings, and proves that."""
    convex: ClassVar[bool] = False
    """Whether it finds only positive stabilities, or else proves that there are none."""
    discrete: ClassVar[bool] = False
    """Whether its couplings are ±1."""
    adds_patterns: ClassVar[bool] = False
    """Whether a step is the addition of one pattern to the couplings."""
    extensive: ClassVar[bool] = True
    """Whether its capacity grows in proportion to N."""
    local: ClassVar[bool] = False
    """Whether a coupling depends only on the two neurons that it links."""
    cyclic: ClassVar[bool] = False
    """Whether it leads from each pattern to the next, and not to itself."""
    pairwise: ClassVar[bool] = True
    """Whether its memory lies in couplings between pairs, which dilution can remove."""
    needs_two_way_links: ClassVar[bool] = False
    """Whether it keeps J symmetric while it learns, so that directed links cannot be used."""
    learns: ClassVar[bool] = True
    """Whether its couplings depend on the patterns. Those from a file do not."""
    keeps_matrix: ClassVar[bool] = True
    """Whether a fully connected network needs an N × N matrix."""
    max_entries: ClassVar[int] = MAX_ENTRIES
    """The limit on p·N for a network."""
    stabilities_up_to: ClassVar[float] = math.inf
    """The p·N up to which a network's stabilities are computed by default."""

    def train_neuron(self, inputs: NDArray, outputs: NDArray, /, *_: Any, **__: Any) -> Neuron:
        """The inputs are int8 if they are ±1, and float64 otherwise."""
        raise NotImplementedError

    def train_network(self, patterns: PackedSpins, /, *_: Any, **generator: Any) -> Network:
        """By default each neuron learns by itself."""
        train = partial(self.train_neuron, **generator)
        return learn_rows(train, patterns, best_fit=self.best_fit)

    def best_fit(self, inputs: NDArray, outputs: NDArray) -> Neuron:
        """The couplings of a network's row that is proved unable to store its patterns."""
        return least_squares(inputs, outputs)

    def train_diluted(self, patterns: PackedSpins, graph: Graph, /, *_: Any, **rng: Any) -> Network:
        """By default each neuron learns from the inputs that it has.

        A rule for whole networks learns with all links, and the missing ones are then removed.
        The others are divided by the connectivity, which keeps the mean field as it was.
        """
        if self.trains_neurons:
            train = partial(self.train_neuron, **rng)
            return learn_diluted_rows(train, patterns, graph, self.best_fit)
        return dilute(self.train_network(patterns, **rng), graph, patterns.N / mean_inputs(graph))

    @property
    def learns_sparsely(self) -> bool:
        """Whether it needs no N × N matrix on diluted links."""
        return self.local or self.trains_neurons

    @property
    def trains_neurons(self) -> bool:
        return type(self).train_neuron is not Rule.train_neuron

    @property
    def is_random(self) -> bool:
        return _takes_generator(type(self))  # type: ignore[arg-type]

    def for_bias(self, bias: Callable[[], float]) -> Self:
        """The rule with its option m set to the bias of the patterns, if m was left at None."""
        return self.with_options({"m": bias()}) if self.options.get("m", 0) is None else self

    def generator(self, seed: Seed) -> dict[str, Generator]:
        """The `rng` keyword for training, if the rule takes one. All points share its stream."""
        if not self.is_random:
            return {}
        # The state jumps far ahead in the patterns' stream, so the two never overlap. The seed
        # sequence stays the rule's own, so the generators that it spawns differ too.
        rng = seed.generator("rule")
        rng.bit_generator.state = seed.generator().bit_generator.jumped().state  # type: ignore[attr-defined]
        return {"rng": rng}

    def formula(self, quantity: str) -> Formula | None:
        """Theory is not inherited, since a subclass is another rule."""
        return vars(type(self)).get("formulas", {}).get(quantity)

    def check(self, p: int, N: int, kappa: float, network: bool) -> None:
        """Raise a ValueError for a task that the rule cannot take."""
        if not network and not self.trains_neurons:
            raise ValueError(f"{self.name} trains whole networks, and no single neuron")
        if network and N < 2:
            raise ValueError("a network needs N ≥ 2")
        if network and self.keeps_matrix and N > MAX_SIDE:
            raise ValueError(
                f"N may not exceed {MAX_SIDE:,} for {self.name}, which keeps an N × N matrix"
            )
        if not network and min(p, N) > MAX_SIDE:
            raise ValueError(f"p and N may not both exceed {MAX_SIDE:,}")
        if self.convex and kappa < 0:
            raise ValueError(f"kappa must be at least 0: {self.name} finds no negative stability")

    def check_diluted(
        self, p: int, N: int, kappa: float, inputs: float, directed: bool = False
    ) -> None:
        """Like `check`, for a network whose neurons have `inputs` inputs on average."""
        if not self.pairwise:
            raise ValueError(f"{self.name} has no couplings between pairs, so none can be diluted")
        if directed and self.needs_two_way_links:
            raise ValueError(f"{self.name} keeps J symmetric, so its links cannot be directed")
        self.check(p, math.ceil(inputs) + 1 if self.learns_sparsely else N, kappa, network=True)

    def neuron_seconds(self, p: int, N: int, real_inputs: bool = False) -> float:
        return CALL_SECONDS + 1e-8 * p * N * (0.7 + min(p, N) / 1000)

    def network_seconds(self, p: int, N: int) -> float:
        """The time to train a network: N neurons, or else a few products of matrices."""
        if self.local:  # its sums run over packed patterns
            return N**2 * (3e-8 + 1e-11 * p)
        by_rows = type(self).train_network is Rule.train_network
        return N * self.neuron_seconds(p, N) if by_rows else 1e-7 * N**2 + 1e-10 * p * N**2

    def diluted_seconds(self, p: int, N: int, inputs: float) -> float:
        if self.local:
            return N * inputs * (5e-8 + 1e-11 * p)
        if self.trains_neurons:
            return N * self.neuron_seconds(p, math.ceil(inputs))
        return self.network_seconds(p, N)

    def update_seconds(self, p: int, N: int) -> float:
        """The time to update one spin during recall."""
        return 1e-8 + (2e-11 * N if self.keeps_matrix else 1e-10 * p)

    def network_bytes(self, p: int, N: int, cues: int) -> float:
        return 20 * N * N * self.keeps_matrix


@cache
def _takes_generator(rule: type[Rule]) -> bool:
    return any("rng" in parameters_of(each) for each in (rule.train_neuron, rule.train_network))
