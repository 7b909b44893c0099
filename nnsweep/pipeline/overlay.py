"""The figures at the top of a configuration, which overlay its sweeps."""

from pathlib import Path

from nnsweep.engine.code.shipping import Packed
from nnsweep.figures.draw import draw_request
from nnsweep.pipeline.analyse import read_findings, save_figures


def overlay(output: Path, packed: Packed) -> None:
    """Draw them into `<output>/figures`. `packed` holds each sweep's study, and the figures."""
    (studies, figures), _ = packed.unpack()
    sweeps = {
        name: read_findings(output / name, studies[name])
        for name in {name for plot in figures.values() for name in plot.sweeps}
    }
    attempts = (
        draw_request(name, plot, {each: sweeps[each] for each in plot.sweeps})
        for name, plot in figures.items()
    )
    save_figures(attempts, output / "figures")
