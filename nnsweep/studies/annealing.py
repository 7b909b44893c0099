"""The figures of `annealing`."""

from nnsweep.declarations import Study
from nnsweep.figures.kinds import Curves
from nnsweep.studies.sweep import SweepOutline

CAPTIONS = {
    "ground_state": "The chance of ending in the ground state, against the cooling time. "
    "A quench stops in the first local minimum, however long it runs.",
    "energy": "The final energy. All points of one N are for the same glasses, so they "
    "differ by less than their error bars suggest.",
}


def cooling(_sweep: SweepOutline) -> Study:
    """What slow cooling gains."""
    return Study(
        figures=[
            Curves(y, y, "sweeps", ("schedule", "N"), caption=caption, logarithmic_x=True)
            for y, caption in CAPTIONS.items()
        ],
        labels={
            "energy": "energy per spin",
            "ground_state": "chance of the ground state",
            "sweeps": "cooling time in sweeps",
        },
    )
