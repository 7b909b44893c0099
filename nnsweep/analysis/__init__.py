"""Summaries and capacities, from datasets with a `replica` dimension."""

from dataclasses import dataclass

import xarray as xr

from nnsweep.analysis import layout
from nnsweep.analysis.capacity import capacity, why_no_capacity
from nnsweep.analysis.scaling import scaling
from nnsweep.analysis.summary import summarize
from nnsweep.declarations import Experiment, Scaling, Transition


@dataclass(frozen=True)
class Findings:
    """All that is known of a sweep: what figures are drawn from."""

    experiment: Experiment
    replicas: xr.Dataset
    summary: xr.Dataset
    capacity: xr.Dataset | None
    scaling: xr.Dataset | None = None

    @property
    def transition(self) -> Transition | None:
        return layout.transition_of(self.replicas, self.experiment)


def analyse(replicas: xr.Dataset, experiment: Experiment, asked: Scaling | None = None) -> Findings:
    transition, table = layout.transition_of(replicas, experiment), None
    if transition and not why_no_capacity(replicas, transition):
        table = capacity(replicas, experiment, transition)
    scaled = scaling(replicas, experiment, asked) if asked else None
    return Findings(experiment, replicas, summarize(replicas, experiment), table, scaled)
