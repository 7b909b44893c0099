"""Dense memories learn nothing: the patterns are the memory."""

from nnsweep.dynamics.dense import EXPONENTIAL, DenseMemory
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins


def dense(patterns: PackedSpins, *, degree: int = 3, interaction: str = "polynomial") -> Network:
    """A dense associative memory: a polynomial of the overlaps, or their exponential."""
    return Network(
        patterns, DenseMemory(patterns, EXPONENTIAL if interaction == "exponential" else degree)
    )
