"""Summaries and capacities, from datasets with a `replica` dimension."""

from dataclasses import dataclass
from functools import cached_property

import xarray as xr

from nnsweep.analysis import chunks, layout
from nnsweep.analysis.capacity import capacity, why_no_capacity
from nnsweep.analysis.scaling import scaling
from nnsweep.analysis.summary import summarize
from nnsweep.declarations import Scaling, Study, Transition

__all__ = ["Findings", "capacity", "layout", "prepare", "scaling", "summarize", "why_no_capacity"]


def prepare(replicas: xr.Dataset) -> xr.Dataset:
    """Prepare a user's dataset, which may be on disk or joined from several, for the analysis."""
    return layout.with_padding_marked(chunks.load_small_variables(replicas))


@dataclass(frozen=True)
class Findings:
    """A sweep's replicas with their summary, capacities and scaling, from which figures are drawn.

    Each result is computed once, when it is first asked for.
    """

    replicas: xr.Dataset
    study: Study
    scaling_options: Scaling | None = None

    @cached_property
    def transition(self) -> Transition | None:
        return layout.transition_of(self.replicas, self.study)

    @property
    def size(self) -> str:
        """The name of the parameter that is the system's size."""
        return (self.transition or Transition()).size

    @cached_property
    def summary(self) -> xr.Dataset:
        return summarize(self.replicas, self.study)

    @cached_property
    def capacity(self) -> xr.Dataset | None:
        """The table of capacities, or None if the sweep has no transition to look for."""
        if not self.transition or why_no_capacity(self.replicas, self.transition):
            return None
        return capacity(self.replicas, self.study, self.transition)

    @cached_property
    def scaling(self) -> xr.Dataset | None:
        options = self.scaling_options
        return scaling(self.replicas, self.study, options) if options else None

    def transition_for(self, observable: str | None, control: str | None) -> Transition:
        """Return the transition of this observable along this control, by default the study's."""
        usual = self.transition or Transition()
        asked = (observable or usual.observable, control or usual.control)
        known = (usual, *self.study.other_transitions)
        undeclared = Transition(*asked, size=usual.size, exponent=usual.exponent)
        return next(
            (each for each in known if (each.observable, each.control) == asked), undeclared
        )

    def capacity_of(self, transition: Transition) -> xr.Dataset:
        """Return the table of capacities for any transition, reusing that of the study's own."""
        if transition == self.transition and self.capacity is not None:
            return self.capacity
        return capacity(self.replicas, self.study, transition)
