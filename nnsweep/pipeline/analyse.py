"""replicas.zarr → summary, capacity and figures. One job, since imports cost as much as each."""

import json
import shutil
from pathlib import Path

import matplotlib.pyplot as plt

from nnsweep import analysis, figures
from nnsweep.engine.dataset import assemble, read_zarr, write_zarr
from nnsweep.engine.store import Generation
from nnsweep.engine.sweep import Sweep
from nnsweep.pipeline.specs import read_spec
from nnsweep.pipeline.tables import write_csv


def analyse(folder: Path) -> None:
    replicas = read_zarr(folder / "replicas.zarr").load()
    _save(analysis.analyse(replicas, read_spec(folder).experiment), folder)
    shutil.rmtree(folder / "partial", ignore_errors=True)


def analyse_partial(sweep: Sweep, folder: Path) -> str:
    """The same from the store, into a folder of its own. Returns what there is to say."""
    generation = Generation.of(sweep, folder)
    if generation.layout() is None:
        return "nothing is done yet"
    replicas = assemble(generation, sweep)
    if "computed" not in replicas:
        return f"complete; `nnsweep run` draws it in {folder / 'figures'}"
    shutil.rmtree(folder / "partial", ignore_errors=True)
    (folder / "partial").mkdir()
    _save(analysis.analyse(replicas, sweep.experiment), folder / "partial")
    return f"{figures.partial_mark(replicas)}, drawn in {folder / 'partial' / 'figures'}"


def _save(findings: analysis.Findings, folder: Path) -> None:
    write_csv(folder / "summary.csv", findings.summary)
    if findings.capacity is None:
        (folder / "capacity.csv").unlink(missing_ok=True)
    else:
        write_csv(folder / "capacity.csv", findings.capacity)
    write_zarr(folder / "summary.zarr", findings.summary, capacity=findings.capacity)
    _save_figures(findings, folder / "figures")


def _save_figures(findings: analysis.Findings, folder: Path) -> None:
    plt.switch_backend("agg")
    plt.rcParams.update(figures.STYLE | {"pdf.fonttype": 42})  # journals ask for TrueType
    folder.mkdir(exist_ok=True)
    captions = {}
    for drawing, figure in figures.draw(findings):
        # savefig would render once more for the layout, in each format.
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        figure.set_layout_engine(None)
        figure.savefig(folder / f"{drawing.name}.png", dpi=200)
        figure.savefig(folder / f"{drawing.name}.pdf", dpi=300, metadata={"CreationDate": None})
        plt.close(figure)
        captions[drawing.name] = drawing.caption
    (folder / "captions.json").write_text(json.dumps(captions))
