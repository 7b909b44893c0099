"""replicas.zarr → summary, capacity and figures. One job, since imports cost as much as each."""

import json
import shutil
import sys
from pathlib import Path

import matplotlib.pyplot as plt

from nnsweep import analysis
from nnsweep.declarations import Scaling
from nnsweep.engine.code.shipping import Packed
from nnsweep.engine.store import reuse
from nnsweep.engine.store.dataset import dataset_of, read_zarr, write_zarr
from nnsweep.engine.sweep import Sweep
from nnsweep.figures.data import figure_data
from nnsweep.figures.draw import draw, partial_mark
from nnsweep.figures.style import STYLE
from nnsweep.pipeline.precision import present_stage
from nnsweep.pipeline.tables import write_csv


def analyse(folder: Path, study: Packed, scaling: Scaling | None) -> None:
    replicas = analysis.pieces.small_loaded(read_zarr(folder / "replicas.zarr"))
    try:
        findings = analysis.analyse(replicas, study.unpack()[0], scaling)
    except ValueError as error:
        sys.exit(f"{folder.name}: {error}")
    _save(findings, folder)
    shutil.rmtree(folder / "partial", ignore_errors=True)


def analyse_partial(sweep: Sweep, folder: Path) -> str:
    """The same from the store, into a folder of its own. Returns what there is to say."""
    generation = reuse.current(sweep, folder)
    stage = present_stage(sweep, generation)
    if not generation.costs(stage)[1].any():
        return "nothing is done yet"
    replicas = dataset_of(generation, stage)
    if not partial_mark(replicas):
        return f"complete; `nnsweep run` draws it in {folder / 'figures'}"
    shutil.rmtree(folder / "partial", ignore_errors=True)
    (folder / "partial").mkdir()
    _save(analysis.analyse(replicas, sweep.study), folder / "partial")
    return f"{partial_mark(replicas)}, drawn in {folder / 'partial' / 'figures'}"


def _save(findings: analysis.Findings, folder: Path) -> None:
    write_csv(folder / "summary.csv", findings.summary)
    for name, table in (("capacity", findings.capacity), ("scaling", findings.scaling)):
        if table is None:
            (folder / f"{name}.csv").unlink(missing_ok=True)
        else:
            write_csv(folder / f"{name}.csv", table)
    write_zarr(folder / "summary.zarr", findings.summary, capacity=findings.capacity)
    _save_figures(findings, folder / "figures")


def _save_figures(findings: analysis.Findings, folder: Path) -> None:
    plt.switch_backend("agg")
    plt.rcParams.update(STYLE | {"pdf.fonttype": 42})  # journals ask for TrueType
    folder.mkdir(exist_ok=True)
    captions = {}
    for drawing, figure in draw(findings):
        # savefig would render once more for the layout, in each format.
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        figure.set_layout_engine(None)
        figure.savefig(folder / f"{drawing.name}.png", dpi=200)
        figure.savefig(folder / f"{drawing.name}.pdf", dpi=300, metadata={"CreationDate": None})
        write_csv(folder / f"{drawing.name}.csv", figure_data(figure))
        plt.close(figure)
        captions[drawing.name] = drawing.caption
    (folder / "captions.json").write_text(json.dumps(captions))
