"""Random streams, each derived by hashing the seed, a point's key and the replica number.

Stored results depend on every detail here: a change needs a new store format.
"""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence
from numpy.typing import DTypeLike, NDArray


class NamedSeed(ISpawnableSeedSequence):
    """A seed sequence made from a name. It is several times quicker to set up than NumPy's."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.children = 0

    def generate_state(self, n_words: int, dtype: DTypeLike = np.uint32) -> NDArray:
        length = n_words * np.dtype(dtype).itemsize
        return np.frombuffer(hashlib.shake_128(self.name.encode()).digest(length), dtype)

    def spawn(self, n_children: int) -> list[Any]:
        first, self.children = self.children, self.children + n_children
        return [NamedSeed(f"{self.name}/{child}") for child in range(first, self.children)]


def stream(purpose: str, seed: int, key: str, replica: int) -> np.random.Generator:
    """Return the generator that belongs to these four values, which is the same in every run."""
    name = f"{purpose} {seed} {key} {replica}"
    return np.random.Generator(np.random.PCG64(NamedSeed(name)))  # type: ignore[arg-type]


# It is not frozen, because one is made for every replica, and a frozen one takes longer to make.
@dataclass(eq=False, slots=True)
class DisorderSeed:
    """The engine's implementation of `declarations.Seed`."""

    root: int
    disorder: str
    replica: int

    def generator(self, purpose: str = "") -> np.random.Generator:
        name = f"disorder for {purpose}:" if purpose else "disorder"
        return stream(name, self.root, self.disorder, self.replica)
