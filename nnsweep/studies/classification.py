"""The figures of `classification`."""

from nnsweep.declarations import Study
from nnsweep.figures.kinds import Spread
from nnsweep.studies.sweep import SweepOutline

CAPTIONS = {
    "test_error": "The error on rows that were held out. Each dot is one cross-validation; "
    "bars give the 95 % interval of their mean, which does not cover the luck of the table.",
    "train_error": "The error on the rows that were learned.",
}


def errors(sweep: SweepOutline) -> Study:
    """The errors of each model, with a panel for each table."""
    # The first parameter that varies goes along x, and the others are told apart by colour.
    options = [name for name in sweep.experiment.parameters if name not in ("dataset", "model")]
    x, *series = [name for name in (*options, "model") if sweep.varies(name)] or ["model"]
    return Study(
        figures=[Spread(y, y, x, series[::-1], caption=text) for y, text in CAPTIONS.items()],
        labels={
            "hidden": "hidden units",
            "test_error": "test error",
            "train_error": "training error",
        },
    )
