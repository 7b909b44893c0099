"""Dense memories learn nothing: the patterns are the memory."""

from typing import Annotated, Literal

from annotated_types import Ge, Le

from nnsweep.dynamics.dense import EXPONENTIAL, MAX_DEGREE, DenseMemory
from nnsweep.dynamics.network import Network
from nnsweep.kernels.bits import PackedSpins
from nnsweep.models.rules.rule import Rule


class Dense(Rule):
    """A dense associative memory: a polynomial of the overlaps, or their exponential."""

    name = "dense"
    papers = (
        "Krotov and Hopfield, Adv. Neural Inf. Process. Syst. 29, 1172 (2016)",
        "Demircigil, Heusel, Löwe, Upgang and Vermet, J. Stat. Phys. 168, 288 (2017)",
    )
    extensive = pairwise = keeps_matrix = False
    stabilities_up_to = 10**6  # the stabilities cost p²N, far more than recall does

    degree: Annotated[int, Ge(2), Le(MAX_DEGREE)] = 3
    """The power of the overlaps in the polynomial."""
    interaction: Literal["polynomial", "exponential"] = "polynomial"
    """How the energy depends on the overlaps."""

    def train_network(self, patterns: PackedSpins) -> Network:
        degree = EXPONENTIAL if self.interaction == "exponential" else self.degree
        return Network(patterns, DenseMemory(patterns, degree))

    def network_seconds(self, p: int, N: int) -> float:
        return 0.0

    def network_bytes(self, p: int, N: int, cues: int) -> float:
        return 10 * p * N + 12 * cues * p
