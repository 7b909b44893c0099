"""The second part of a model: which neurons are linked."""

from collections.abc import Collection
from typing import Annotated, Any, ClassVar

from annotated_types import Gt, Le
from numpy.random import Generator

from nnsweep.declarations.parts import Part, by_name
from nnsweep.dynamics.graphs import check_dilution, random_links

# These quantities depend only on one neuron and its own inputs, so dilution does not change them.
OF_ONE_NEURON = ("capacity", "stability_peak", "stability_density", "first_step_overlap")


class Links(Part):
    """Every neuron feeds every other. A subclass defines `inputs` and `draw`."""

    directed: ClassVar[bool] = False
    """Whether a link may lack its reverse."""

    @property
    def diluted(self) -> bool:
        return type(self) is not Links

    def inputs(self, N: int) -> float:
        """The mean number of inputs of a neuron, so that p = α·inputs."""
        return N

    def draw(self, rng: Generator, N: int) -> Any:
        """An N × N matrix, dense or sparse, whose row i marks the inputs of neuron i."""
        raise NotImplementedError

    def check(self, N: int) -> None:
        """Raise a ValueError if there can be no such links among N neurons."""


class RandomLinks(Links):
    """A random share of all links. With the connectivity 1, the network is the full one."""

    connectivity: Annotated[float, Gt(0), Le(1)] = 1.0
    """The share of the links that are kept. There are then round(α·connectivity·N) patterns."""

    @property
    def diluted(self) -> bool:
        return self.connectivity < 1

    def inputs(self, N: int) -> float:
        return self.connectivity * N

    def draw(self, rng: Generator, N: int) -> Any:
        return random_links(N, self.connectivity, self.directed, rng)

    def check(self, N: int) -> None:
        if self.diluted:
            check_dilution(N, self.connectivity)

    def theory_holds(self, quantity: str, named: Collection[str]) -> bool:
        """Under dilution, a formula must be about one neuron or take the connectivity."""
        holds = not self.diluted or quantity in OF_ONE_NEURON or "connectivity" in named
        return holds and type(self) in (SymmetricLinks, DirectedLinks)


class SymmetricLinks(RandomLinks):
    """Each pair is linked both ways, with the chance `connectivity`."""

    name = "symmetric"


class DirectedLinks(RandomLinks):
    """Each neuron has round(connectivity·N) inputs, chosen at random."""

    name = "directed"
    papers = ("Derrida, Gardner and Zippelius, Europhys. Lett. 4, 167 (1987)",)
    directed = True


LINKS = by_name(SymmetricLinks(), DirectedLinks())
