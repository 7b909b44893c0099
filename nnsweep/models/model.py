"""The models: one neuron, and a network. Each is a size, a load and a choice of parts."""

import math
from collections.abc import Callable, Collection, Mapping
from functools import cached_property, lru_cache
from typing import Any

from nnsweep.declarations import parts
from nnsweep.declarations.parts import Part, Slot, by_name
from nnsweep.declarations.values import Formula, Point, Positive, Size, signature_of
from nnsweep.models.dynamics import DYNAMICS, Dynamics, Parallel
from nnsweep.models.hidden_patterns import Features, Prototypes
from nnsweep.models.links import LINKS, Links, SymmetricLinks
from nnsweep.models.observables import (
    NetworkObservables,
    NetworkObserver,
    NeuronObservables,
    NeuronObserver,
    Observables,
    Observer,
)
from nnsweep.models.patterns import (
    MAX_ENTRIES,
    FilePatterns,
    OwnPatterns,
    Patterns,
    RandomAssociations,
    RandomPatterns,
)
from nnsweep.models.rules.own import FileCouplings, OwnRule
from nnsweep.models.rules.rule import Rule
from nnsweep.models.rules.table import NETWORK_DEFAULT, NEURON_DEFAULT, RULES

# Beyond this p·N, the stabilities of a diluted network cost more than learning and recall do.
SPARSE_STABILITIES = 10**7


def _patterns_slot(random: Patterns, *others: Patterns) -> Slot:
    return Slot(Patterns, random.name, by_name(random, *others), OwnPatterns, FilePatterns)


class ModelWithTheory(parts.Model):
    @property
    def theory_values(self) -> dict[str, Any]:
        """The values that a formula can take as arguments, besides the options of the parts."""
        return {name: getattr(self, name) for name in self.parameters()}

    def predict(self, quantity: str, formula: Formula | None = None, /, **more: Any) -> float:
        """The rule's formula for a quantity, or the one given, at this model's parameters.

        It is NaN unless every part is one that the formula was derived for.
        """
        rule = getattr(self, "rule", None)
        formula = formula or (rule and rule.formula(quantity))
        if formula is None:
            return math.nan
        named, others = _names(formula), [part for part in self.parts if part is not rule]
        if not all(part.theory_holds(quantity, named) for part in others):
            return math.nan
        values: dict[str, Any] = more | (rule.options if rule else {})
        for part in others:
            values |= part.options
        own = self.theory_values
        if any(own[name] is None for name in own.keys() & named):
            return math.nan  # a joined dataset may have a point with neither alpha nor p
        values |= own
        return _evaluate(formula, *(values[name] for name in named))


class Model(ModelWithTheory):
    """N inputs or neurons, and p = αN patterns."""

    slots = {
        "patterns": _patterns_slot(RandomAssociations()),
        "observables": Slot(Observables),
    }

    N: Size
    """The number of inputs of a neuron, or of neurons in a network."""
    alpha: Positive | None = None
    """The load: there are round(αN) patterns. Give either this or `p`."""
    p: Size | None = None
    """The number of patterns."""
    patterns: Patterns
    """Where the patterns come from."""
    observables: Observables

    @classmethod
    def check_names(cls, given: Collection[str]) -> None:
        if ("p" in given) == ("alpha" in given):
            fault = "is given twice" if "p" in given else "missing"
            raise ValueError(
                f"alpha: {fault}; give either the load alpha or the number of patterns p"
            )

    @classmethod
    def implied(cls, part: Part, given: Collection[str]) -> Point:
        """A file of patterns decides N. If no load is given, all its patterns are learned."""
        if not isinstance(part, Patterns) or not part.stack_shape:
            return {}
        count, rows, columns = part.stack_shape
        return {"N": rows * columns} | ({} if {"alpha", "p"} & set(given) else {"p": count})

    @property
    def inputs(self) -> float:
        """The number of inputs of a neuron, so that p = α·inputs."""
        return self.N

    @cached_property
    def pattern_count(self) -> int:
        return self.p or round((self.alpha or 0) * self.inputs)

    @property
    def size(self) -> tuple[int, ...]:
        return self.N, self.pattern_count

    @property
    def disorder(self) -> Point:
        usual = self.slots["patterns"].built_in[RandomPatterns.name]
        return {"N": self.N} | usual.options | self.patterns.disorder

    def check(self) -> None:
        if self.pattern_count < 1:
            raise ValueError(
                f"p = round(alpha·{self.inputs:g}) is 0; there must be at least one pattern"
            )
        self.patterns.check(self.pattern_count, self.N)

    @property
    def theory_values(self) -> dict[str, Any]:
        return {"N": self.N, "alpha": self.p / self.inputs if self.p else self.alpha}


class NeuronModel(Model):
    slots = {
        "patterns": Model.slots["patterns"],
        "rule": Slot(Rule, NEURON_DEFAULT, RULES, OwnRule),
        "observables": Slot(NeuronObservables),
        "observe": Slot(Observer, from_function=NeuronObserver),
    }

    rule: Rule
    """The learning rule."""
    observables: NeuronObservables
    observe: Observer
    """Adds observables of your own."""

    def check(self) -> None:
        super().check()
        if self.pattern_count * self.N > MAX_ENTRIES:
            raise ValueError(f"p·N may not exceed {MAX_ENTRIES:,}")
        self.rule.check(self.pattern_count, self.N, self.observables.kappa, network=False)

    @property
    def real_inputs(self) -> bool:
        return self.patterns.options.get("distribution") == "gaussian"

    def seconds(self) -> float:
        return self.rule.neuron_seconds(self.pattern_count, self.N, self.real_inputs)

    def bytes(self) -> float:
        return (35 if self.real_inputs else 12) * self.pattern_count * self.N


class TrainedModel(Model):
    """A network up to its training: patterns, links and a rule."""

    slots = {
        "patterns": _patterns_slot(RandomPatterns(), Prototypes(), Features()),
        "links": Slot(Links, SymmetricLinks.name, LINKS),
        "rule": Slot(Rule, NETWORK_DEFAULT, RULES, OwnRule, FileCouplings),
    }

    links: Links
    """Which neurons are linked."""
    rule: Rule
    """The learning rule."""

    @property
    def inputs(self) -> float:
        return self.links.inputs(self.N)

    @property
    def theory_values(self) -> dict[str, Any]:
        return super().theory_values | {"directed": self.links.directed}

    @property
    def learned_count(self) -> int:
        return self.patterns.learned_count(self.pattern_count)

    def check(self) -> None:
        self.links.check(self.N)
        super().check()
        if (self.patterns.independent or self.patterns.hidden) and not self.rule.learns:
            raise ValueError(
                "couplings from a file know nothing of random patterns; "
                "give the patterns that they store, as in `patterns: FILE`"
            )

    def check_training(self, kappa: float, max_entries: int) -> None:
        p, N = self.learned_count, self.N
        if p * N > max_entries:
            raise ValueError(f"p·N may not exceed {max_entries:,}")
        if self.links.diluted:
            self.rule.check_diluted(p, N, kappa, self.inputs, self.links.directed)
        else:
            self.rule.check(p, N, kappa, network=True)

    def training_seconds(self) -> float:
        if self.links.diluted:
            return self.rule.diluted_seconds(self.learned_count, self.N, self.inputs)
        return self.rule.network_seconds(self.learned_count, self.N)

    def network_bytes(self, cues: int) -> float:
        if not self.links.diluted:
            return self.rule.network_bytes(self.learned_count, self.N, cues)
        matrix = 0 if self.rule.learns_sparsely else 20 * self.N**2
        return matrix + 13 * self.inputs * self.N


class NetworkModel(TrainedModel):
    slots = {
        **TrainedModel.slots,
        "update": Slot(Dynamics, Parallel.name, DYNAMICS),
        "observables": Slot(NetworkObservables),
        "observe": Slot(Observer, from_function=NetworkObserver),
    }

    update: Dynamics
    """The order in which the spins are updated."""
    observables: NetworkObservables
    observe: Observer
    """Adds observables of your own."""

    @property
    def has_stabilities(self) -> bool:
        asked, entries = self.observables.stabilities, self.learned_count * self.N
        sparse = self.links.diluted and self.rule.local
        limit = SPARSE_STABILITIES if sparse else self.rule.stabilities_up_to
        return entries <= limit if asked == "auto" else bool(asked)

    def check(self) -> None:
        super().check()
        self._check_sequence()
        limit = MAX_ENTRIES if self.has_stabilities else self.rule.max_entries
        self.check_training(self.observables.kappa, limit)
        self.update.check(self.N, self.observables.threshold)
        self.observables.check()

    def _check_sequence(self) -> None:
        rule, patterns = self.rule, self.patterns
        if rule.cyclic and self.update.update != Parallel.update:
            raise ValueError(
                f"{rule.name} needs parallel updates: all spins pass to the next pattern at once"
            )
        if rule.cyclic and patterns.hidden:
            raise ValueError(
                f"{rule.name} learns an order of patterns, and the hidden {patterns.name} have none"
            )

    def seconds(self) -> float:
        p, N = self.learned_count, self.N
        per_update = 1e-10 * self.inputs if self.links.diluted else self.rule.update_seconds(p, N)
        return 1e-3 + self.training_seconds() + per_update * self.update.spin_updates(N)

    def bytes(self) -> float:
        p, N, cues = self.learned_count, self.N, self.update.cues
        patterns = max(
            30 * p * N * self.has_stabilities, self.patterns.bytes(self.pattern_count, N)
        )
        return patterns + self.network_bytes(cues) + 50 * cues * N


@lru_cache(maxsize=256)
def _names(formula: Callable[..., float]) -> Mapping[str, Any]:
    return signature_of(formula).parameters


@lru_cache(maxsize=2**16)
def _evaluate(formula: Formula, *values: Any) -> float:
    """Cached, because a formula is evaluated at every point but depends on only a few axes."""
    return formula(*values)
