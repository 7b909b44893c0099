"""Patterns that are made from hidden prototypes or features, which the network never sees."""

from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from numpy.random import Generator
from numpy.typing import NDArray

from nnsweep.declarations.values import Positive, Size
from nnsweep.dynamics.spins import random_packed_patterns, random_patterns
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.patterns import MAX_ENTRIES, Patterns, PatternSet


class HiddenPatterns(Patterns):
    hidden = True

    def bias(self, drawn: PackedSpins | NDArray) -> float:
        return 0.0


class Prototypes(HiddenPatterns):
    """The network learns noisy examples of p random prototypes, and must recall the prototypes.

    A spin of an example is right with the chance (1 + quality)/2.
    """

    name = "prototypes"
    papers = ("Fontanari, J. Phys. France 51, 2421 (1990)",)

    examples: Size = 10
    """The number of examples of each prototype."""
    quality: Annotated[float, Ge(0), Le(1)] = 0.6
    """The mean overlap of an example with its prototype."""

    def learned_count(self, p: int) -> int:
        return p * self.examples

    def draw_set(self, rng: Generator, p: int, N: int) -> PatternSet:
        """Further examples come after the earlier ones, so all values of `examples` share those."""
        prototypes = random_packed_patterns(p, N, rng=rng)
        wrong = random_packed_patterns(self.learned_count(p), N, -self.quality, rng)
        examples = np.tile(prototypes.words, (self.examples, 1)) ^ wrong.words
        return PatternSet(PackedSpins(examples, N), prototypes)


class Features(HiddenPatterns):
    """Each pattern is the sign of a Gaussian mixture of feature_load·N random features."""

    name = "features"
    papers = (
        "Negri, Lauditi, Perugini, Lucibello and Malatesta, Phys. Rev. Lett. 131, 257301 (2023)",
    )

    feature_load: Positive = 0.03
    """The number of features, divided by N."""

    def feature_count(self, N: int) -> int:
        return round(self.feature_load * N)

    def draw_set(self, rng: Generator, p: int, N: int) -> PatternSet:
        features = random_patterns(self.feature_count(N), N, rng=rng)
        patterns = PackedSpins.of(rng.normal(size=(p, len(features))) @ features > 0)
        return PatternSet(patterns, patterns, PackedSpins.of(features))

    def bytes(self, p: int, N: int) -> float:
        return 10 * (p * N + self.feature_count(N) * (p + N))

    def check(self, p: int, N: int) -> None:
        super().check(p, N)
        if self.feature_count(N) < 1:
            raise ValueError("round(feature_load·N) is 0; there must be at least one feature")
        if self.feature_count(N) * max(p, N) > MAX_ENTRIES:
            raise ValueError(f"feature_load·N times N or p may not exceed {MAX_ENTRIES:,}")
