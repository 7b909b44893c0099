"""Write a sweep's summary, capacities and figures.

These are one job of the workflow, because the imports take about as long as each of them.
"""

import json
import shutil
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from io import BytesIO
from itertools import chain
from pathlib import Path

import matplotlib.pyplot as plt

from nnsweep.analysis import Findings
from nnsweep.analysis.chunks import load_small_variables
from nnsweep.declarations import Scaling, Study
from nnsweep.engine.code.shipping import Packed
from nnsweep.engine.store import reuse
from nnsweep.engine.store.dataset import dataset_of
from nnsweep.engine.store.export import read_zarr, write_zarr
from nnsweep.engine.sweep import Sweep
from nnsweep.figures.chart import Chart
from nnsweep.figures.draw import Attempt, draw, draw_request, error_message, partial_label
from nnsweep.figures.kinds import Plot
from nnsweep.figures.style import STYLE
from nnsweep.pipeline.precision import present_stage
from nnsweep.pipeline.tables import write_csv


def read_findings(folder: Path, study: Study, scaling: Scaling | None = None) -> Findings:
    return Findings(load_small_variables(read_zarr(folder / "replicas.zarr")), study, scaling)


def analyse(folder: Path, packed: Packed, scaling: Scaling | None) -> None:
    """Analyse a finished sweep. `packed` holds its study and the figures of its configuration."""
    (study, requested), _ = packed.unpack()
    findings = read_findings(folder, study, scaling)
    try:
        _save(findings, requested, folder)
    except ValueError as error:
        sys.exit(f"{folder.name}: {error}")
    shutil.rmtree(folder / "partial", ignore_errors=True)


def warm_up() -> None:
    """Load the fonts and the parser of formulas while the first sweep is still being computed."""
    import zarr  # noqa: F401 (xarray would import it only when it opens the first sweep)

    _set_style()
    figure = plt.figure()
    figure.text(0, 0, r"load $\alpha$")
    figure.savefig(BytesIO(), format="pdf")
    plt.close(figure)


def _set_style() -> None:
    plt.switch_backend("agg")
    plt.rcParams.update(STYLE | {"pdf.fonttype": 42})  # journals ask for TrueType


def analyse_partial(sweep: Sweep, folder: Path) -> str:
    """Analyse an unfinished sweep from its store into `partial/`, and return a message."""
    generation = reuse.current(sweep, folder)
    stage = present_stage(sweep, generation)
    if not generation.costs(stage)[1].any():
        return "nothing is done yet"
    replicas = dataset_of(generation, stage)
    if not partial_label(replicas):
        return f"complete; `nnsweep run` draws it in {folder / 'figures'}"
    shutil.rmtree(folder / "partial", ignore_errors=True)
    (folder / "partial").mkdir()
    _save(Findings(replicas, sweep.study), sweep.figures, folder / "partial")
    return f"{partial_label(replicas)}, drawn in {folder / 'partial' / 'figures'}"


def _save(findings: Findings, requested: Mapping[str, Plot], folder: Path) -> None:
    write_csv(folder / "summary.csv", findings.summary)
    write_zarr(folder / "summary.zarr", findings.summary, capacity=findings.capacity)
    for name in ("capacity", "scaling"):
        (folder / f"{name}.csv").unlink(missing_ok=True)
    if findings.capacity is not None:
        write_csv(folder / "capacity.csv", findings.capacity)
    with suppress(ValueError):  # the figure of the scaling reports the same error
        if findings.scaling is not None:
            write_csv(folder / "scaling.csv", findings.scaling)
    asked = (draw_request(name, plot, {"": findings}) for name, plot in requested.items())
    save_figures(chain(asked, draw(findings, without=requested)), folder / "figures")


def save_figures(attempts: Iterable[Attempt], folder: Path) -> None:
    """Save each figure as PNG, PDF and CSV, and list its caption or its error in `figures.json`."""
    _set_style()
    folder.mkdir(exist_ok=True)
    listed = {}
    for attempt in (each for each in attempts if not each.optional):
        name, error = attempt.name, attempt.error
        paths = [folder / f"{name}.{suffix}" for suffix in ("png", "pdf", "csv")]
        try:
            if attempt.chart:
                _write(attempt.chart, *paths)
        except (ValueError, OverflowError) as late:  # Matplotlib parses labels only now
            error = late
        listed[name] = {
            "caption": attempt.caption,
            "problem": error_message(error) if error else "",
        }
        if error:
            print(f"{folder / name} cannot be drawn: {error_message(error)}", file=sys.stderr)
            for path in paths:
                path.unlink(missing_ok=True)
    (folder / "figures.json").write_text(json.dumps(listed))


def _write(chart: Chart, png: Path, pdf: Path, csv: Path) -> None:
    figure = chart.figure
    plt.close(figure)
    # The layout is fixed once here. Otherwise each savefig would render twice to find it.
    figure.get_layout_engine().execute(figure)
    figure.set_layout_engine(None)
    figure.savefig(png, dpi=200)
    figure.savefig(pdf, dpi=300, metadata={"CreationDate": None})
    write_csv(csv, chart.data())
