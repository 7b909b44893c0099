"""Dense memories learn nothing: the patterns are the memory."""

from nnsweep.bits import PackedSpins
from nnsweep.dynamics.dense import EXPONENTIAL, DenseMemory
from nnsweep.dynamics.network import Network


def dense(patterns: PackedSpins, *, degree: int = 3, interaction: str = "polynomial") -> Network:
    """A dense associative memory: a polynomial of the overlaps, or their exponential."""
    return Network(
        patterns, DenseMemory(patterns, EXPONENTIAL if interaction == "exponential" else degree)
    )
