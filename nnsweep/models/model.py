"""The models: one neuron, and a network. Each is a size, a load and a choice of parts."""

import inspect
import math
from collections.abc import Callable, Collection, Mapping
from functools import cached_property, lru_cache
from typing import Any

from nnsweep.declarations import parts
from nnsweep.declarations.parts import Part, Slot, by_name
from nnsweep.declarations.values import Formula, Point, Positive, Size
from nnsweep.models.dynamics import DYNAMICS, Dynamics, Parallel
from nnsweep.models.links import Links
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


def _patterns_slot(random: Patterns) -> Slot:
    return Slot(Patterns, random.name, by_name(random), OwnPatterns, FilePatterns)


class Model(parts.Model):
    """N inputs or neurons, and p = αN patterns."""

    slots = {
        "patterns": _patterns_slot(RandomAssociations()),
        "observables": Slot(Observables),
    }

    N: Size
    alpha: Positive | None = None
    p: Size | None = None
    patterns: Patterns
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
        """A file decides N. Without a load, all its patterns are learned."""
        if not isinstance(part, Patterns) or not part.stack_shape:
            return {}
        count, rows, columns = part.stack_shape
        return {"N": rows * columns} | ({} if {"alpha", "p"} & set(given) else {"p": count})

    @property
    def inputs(self) -> float:
        """The number of inputs that the load refers to."""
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
            raise ValueError("p = round(alpha·N) is 0; there must be at least one pattern")
        self.patterns.check(self.pattern_count, self.N)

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
        values |= {"N": self.N, "alpha": self.p / self.inputs if self.p else self.alpha}
        return _evaluate(formula, *(values[name] for name in named))


class NeuronModel(Model):
    slots = {
        "patterns": Model.slots["patterns"],
        "rule": Slot(Rule, NEURON_DEFAULT, RULES, OwnRule),
        "observables": Slot(NeuronObservables),
        "observe": Slot(Observer, from_function=NeuronObserver),
    }

    rule: Rule
    observables: NeuronObservables
    observe: Observer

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


class NetworkModel(Model):
    slots = {
        "patterns": _patterns_slot(RandomPatterns()),
        "links": Slot(Links),
        "rule": Slot(Rule, NETWORK_DEFAULT, RULES, OwnRule, FileCouplings),
        "update": Slot(Dynamics, Parallel.name, DYNAMICS),
        "observables": Slot(NetworkObservables),
        "observe": Slot(Observer, from_function=NetworkObserver),
    }

    links: Links
    rule: Rule
    update: Dynamics
    observables: NetworkObservables
    observe: Observer

    @property
    def inputs(self) -> float:
        return self.links.inputs(self.N)

    @property
    def has_stabilities(self) -> bool:
        asked, entries = self.observables.stabilities, self.pattern_count * self.N
        return entries <= self.rule.stabilities_up_to if asked == "auto" else bool(asked)

    def check(self) -> None:
        super().check()
        limit = MAX_ENTRIES if self.has_stabilities else self.rule.max_entries
        if self.pattern_count * self.N > limit:
            raise ValueError(f"p·N may not exceed {limit:,}")
        if self.patterns.independent and not self.rule.learns:
            raise ValueError(
                "couplings from a file know nothing of random patterns; "
                "give the patterns that they store, as in `patterns: FILE`"
            )
        self.rule.check(self.pattern_count, self.N, self.observables.kappa, network=True)
        self.update.check(self.N)
        self.observables.check()

    def seconds(self) -> float:
        p, N = self.pattern_count, self.N
        recall = self.update.spin_updates(N) * self.rule.update_seconds(p, N)
        return 1e-3 + self.rule.network_seconds(p, N) + recall

    def bytes(self) -> float:
        p, N, cues = self.pattern_count, self.N, self.update.cues
        patterns = (30 if self.has_stabilities else 0.35) * p * N
        return patterns + self.rule.network_bytes(p, N, cues) + 50 * cues * N


@lru_cache(maxsize=256)
def _names(formula: Callable[..., float]) -> Mapping[str, Any]:
    return inspect.signature(formula).parameters


@lru_cache(maxsize=2**16)
def _evaluate(formula: Formula, *values: Any) -> float:
    """A formula is asked at every point of a grid, but depends on few of its axes."""
    return formula(*values)
