"""Summaries and capacities, from datasets with a `replica` dimension."""

from dataclasses import dataclass

import xarray as xr

from nnsweep.analysis import layout, pieces  # noqa: F401
from nnsweep.analysis.capacity import capacity, why_no_capacity
from nnsweep.analysis.scaling import scaling
from nnsweep.analysis.summary import summarize
from nnsweep.declarations import Scaling, Study, Transition


@dataclass(frozen=True)
class Findings:
    """All that is known of a sweep: what figures are drawn from."""

    study: Study
    replicas: xr.Dataset
    summary: xr.Dataset
    capacity: xr.Dataset | None
    scaling: xr.Dataset | None = None

    @property
    def transition(self) -> Transition | None:
        return layout.transition_of(self.replicas, self.study)


def analyse(replicas: xr.Dataset, study: Study, asked: Scaling | None = None) -> Findings:
    transition, table = layout.transition_of(replicas, study), None
    if transition and not why_no_capacity(replicas, transition):
        table = capacity(replicas, study, transition)
    scaled = scaling(replicas, study, asked) if asked else None
    return Findings(study, replicas, summarize(replicas, study), table, scaled)
