"""The first part of a model: where its patterns come from."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from nnsweep.declarations.parts import FunctionPart, Part
from nnsweep.declarations.values import Bias, Point
from nnsweep.dynamics.spins import (
    Distribution,
    as_associations,
    as_patterns,
    random_associations,
    random_packed_patterns,
    random_patterns,
)
from nnsweep.kernels.bits import PackedSpins
lazy from nnsweep.pattern_files.reading import read_pictures

MAX_ENTRIES = 5 * 10**8  # the size limit for the arrays of inputs, stabilities and cues


class PatternSet(NamedTuple):
    learned: PackedSpins
    targets: PackedSpins
    """The patterns from which the cues are made, and with which the final states are compared."""
    features: PackedSpins | None = None
    """A second set of targets."""


class Patterns(Part):
    """A source of patterns for a network, and of associations for a neuron."""

    independent: ClassVar[bool] = False
    """Whether all spins are drawn independently, and a smaller set is the start of a larger one."""
    fixed_size: ClassVar[bool] = False
    """Whether they exist at one N only, so that nothing can be extrapolated."""
    hidden: ClassVar[bool] = False
    """Whether recall is scored against states that the network has not learned."""

    def draw(self, rng: Generator, p: int, N: int) -> PackedSpins:
        raise NotImplementedError

    def draw_set(self, rng: Generator, p: int, N: int) -> PatternSet:
        """The patterns of a network. By default its targets are the patterns that it learns."""
        patterns = self.draw(rng, p, N)
        return PatternSet(patterns, patterns)

    def learned_count(self, p: int) -> int:
        return p

    def bytes(self, p: int, N: int) -> float:
        """Roughly how much memory it takes to draw a set."""
        return 0.35 * self.learned_count(p) * N

    def associations(self, rng: Generator, p: int, N: int) -> tuple[NDArray, NDArray[np.int8]]:
        """Inputs and outputs. By default the outputs are random."""
        return self.draw(rng, p, N).unpack(), _random_outputs(rng, p)

    def bias(self, drawn: PackedSpins | NDArray) -> float:
        """The mean of a spin."""
        return float(drawn.mean())

    @property
    def disorder(self) -> Point:
        """The options that enter the seed. Points that differ in others share their patterns."""
        return {"m": 0}

    @property
    def stack_shape(self) -> tuple[int, ...] | None:
        """(patterns, rows, columns), if they are a fixed set of pictures."""
        return None

    def check(self, p: int, N: int) -> None:
        if self.learned_count(p) * N > MAX_ENTRIES and not self.independent:
            raise ValueError(f"the patterns to learn may not exceed {MAX_ENTRIES:,} spins")


class RandomPatterns(Patterns):
    """Independent spins with the mean m."""

    name = "random"
    independent = True

    m: Bias = 0.0
    """The bias: a spin is +1 with the chance (1 + m)/2."""

    def draw(self, rng: Generator, p: int, N: int) -> PackedSpins:
        return random_packed_patterns(p, N, self.m, rng)

    def bias(self, drawn: PackedSpins | NDArray) -> float:
        return self.m

    @property
    def disorder(self) -> Point:
        return self.options

    def theory_holds(self, quantity: str, named: Collection[str]) -> bool:
        """A formula that does not name m is for unbiased patterns."""
        built_in = type(self) in (RandomPatterns, RandomAssociations)
        return built_in and (self.m == 0 or "m" in named)


class RandomAssociations(RandomPatterns):
    """Independent inputs and outputs with the mean m. The inputs are ±1 or Gaussian."""

    distribution: Distribution = "binary"
    """Whether the inputs are ±1 or Gaussian. The outputs are always ±1."""

    def associations(self, rng: Generator, p: int, N: int) -> tuple[NDArray, NDArray[np.int8]]:
        return random_associations(p, N, self.m, self.distribution, rng)


class FilePatterns(Patterns):
    """A random subset of the patterns in a file. A smaller subset is the start of a larger one."""

    fixed_size = True
    single_valued = {"shape": "8x8", "ignore": "label, 3"}

    source: Path
    binarise: Literal["midpoint", "mean", "median"] | float = "midpoint"
    """The threshold above which a value becomes +1."""
    shape: str | int = ""
    """The shape of one pattern, such as 8x8, where the file leaves it open."""
    ignore: str | int = ""
    """The columns, rows or images to leave out, with commas between them."""

    @cached_property
    def _content(self) -> Any:
        return read_pictures(self.source, self.binarise, self.shape, self.ignore)

    @cached_property
    def _mean(self) -> float:
        return float(self._content.spins.mean())

    def read(self) -> str:
        return self._content.account

    def draw(self, rng: Generator, p: int, N: int) -> PackedSpins:
        spins = self._content.spins
        return PackedSpins.of(spins[rng.permutation(len(spins))[:p]].reshape(p, N))

    def bias(self, drawn: PackedSpins | NDArray) -> float:
        return self._mean

    @property
    def stack_shape(self) -> tuple[int, ...]:
        return self._content.spins.shape

    def check(self, p: int, N: int) -> None:
        count, rows, columns = self.stack_shape
        if rows * columns != N:
            raise ValueError(f"{self.source.name} decides that N = {rows * columns}; leave N out")
        if p > count:
            raise ValueError(f"{p:,} patterns are asked for, and {self.source.name} has {count:,}")


class OwnPatterns(FunctionPart, Patterns):
    """`f(rng, p, N)` returns p patterns. For a neuron it may return (inputs, outputs) instead."""

    @property
    def given(self) -> Collection[str]:
        parameters = self.signature.values()
        first = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD][:3]
        if len(first) < 3 or first[1:] == ["N", "p"]:
            raise ValueError("a function for patterns takes (rng, p, N), and then its options")
        return first

    def draw(self, rng: Generator, p: int, N: int) -> PackedSpins:
        return as_patterns(_of_shape(self.call(rng, p, N), p, N))

    def associations(self, rng: Generator, p: int, N: int) -> tuple[NDArray, NDArray[np.int8]]:
        found = self.call(rng, p, N)
        inputs, outputs = found if isinstance(found, tuple) else (found, _random_outputs(rng, p))
        return as_associations(_of_shape(inputs, p, N), outputs)


def _random_outputs(rng: Generator, p: int) -> NDArray[np.int8]:
    return random_patterns(p, 1, rng=rng.spawn(1)[0])[:, 0]


def _of_shape(values: Any, p: int, N: int) -> NDArray:
    if isinstance(values, tuple) or np.shape(values) != (p, N):
        found = "a tuple" if isinstance(values, tuple) else np.shape(values)
        raise ValueError(f"the function must return patterns of shape {(p, N)}, not {found}")
    return np.asarray(values)
