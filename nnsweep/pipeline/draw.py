"""summary.zarr → figures/."""

import json
from pathlib import Path

import matplotlib.pyplot as plt

from nnsweep import figures
from nnsweep.analysis import Findings
from nnsweep.engine.dataset import read_zarr
from nnsweep.pipeline.specs import read_spec
from nnsweep.pipeline.tables import read_capacity


def draw(folder: Path) -> None:
    plt.switch_backend("agg")
    plt.rcParams.update(figures.STYLE | {"pdf.fonttype": 42})  # journals ask for TrueType
    replicas, summary = (read_zarr(folder / name) for name in ("replicas.zarr", "summary.zarr"))
    findings = Findings(read_spec(folder).experiment, replicas, summary, read_capacity(folder))
    target, captions = folder / "figures", {}
    target.mkdir(exist_ok=True)
    for drawing, figure in figures.draw(findings):
        figure.savefig(target / f"{drawing.name}.png", dpi=200)
        figure.set_layout_engine(None)  # laid out once is enough
        figure.savefig(target / f"{drawing.name}.pdf", dpi=300, metadata={"CreationDate": None})
        plt.close(figure)
        captions[drawing.name] = drawing.caption
    (target / "captions.json").write_text(json.dumps(captions))
