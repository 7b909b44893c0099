"""The figures of `annealing`. Editing this file recomputes no replica."""

from nnsweep.declarations import Experiment
from nnsweep.experiments import costs, papers
from nnsweep.experiments.annealing import annealing, cooling
from nnsweep.figures.kinds import Curves


def check(schedule: str, hot: float, cold: float) -> None:
    cooling(schedule, 1, hot, cold)


ANNEALING = Experiment(
    annealing,
    disorder=("N",),
    check=check,
    papers=[papers.KIRKPATRICK, papers.SHERRINGTON],
    cost=costs.annealing_seconds,
    figures=[
        Curves(y, y, "sweeps", ("schedule", "N"), caption=caption, logarithmic_x=True)
        for y, caption in {
            "ground_state": "The chance of ending in the ground state, against the cooling time. "
            "A quench stops in the first local minimum, however long it runs.",
            "energy": "The final energy. All points of one N are for the same glasses, so they "
            "differ by less than their error bars suggest.",
        }.items()
    ],
    labels={
        "energy": "energy per spin",
        "ground_state": "chance of the ground state",
        "sweeps": "cooling time in sweeps",
    },
)
