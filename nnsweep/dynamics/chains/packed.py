"""Chains side by side: one word holds a spin of 32 chains, and one vector holds its 32 fields."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnsweep.kernels.bits import PackedSpins
from nnsweep.kernels.jit import inner
from nnsweep.kernels.lanes import where, zeros

GROUP = 32  # the chains in a word
BLOCK = 32  # the spins whose thermal noise is drawn at once


def pack_chains(states: NDArray[np.int8]) -> NDArray[np.uint32]:
    """Bit k of [g, i] is set if spin i of chain 32g + k is +1."""
    words = PackedSpins.of(states).transposed().words.view(np.uint32)
    return np.ascontiguousarray(words.T[: -(-len(states) // GROUP)])


@inner
def unpack_chains(words: NDArray, order: NDArray, out: NDArray) -> None:
    for k in range(len(out)):
        group, bit = np.uint64(order[k] // GROUP), np.uint32(1 << order[k] % GROUP)
        for i in range(out.shape[1]):
            out[k, i] = 1 if words[group, i] & bit else -1


@inner
def spins_of(word: int) -> Any:
    """The bits as a vector of ±1."""
    return where(word, zeros(GROUP) + 1, -1)


@inner
def updated(word: int, fields: Any, noise: Any, metropolis: bool) -> int:
    """Each spin takes the sign of its field minus its threshold, and a tie keeps it."""
    spins = spins_of(word)
    thresholds = noise * spins if metropolis else noise
    return word ^ (spins * (fields - thresholds) < 0)
