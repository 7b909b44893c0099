"""What is in examples/, run as its README says."""

import re
import sys

import nbformat
import pandas as pd
import xarray as xr
from nbclient import NotebookClient

from tests.helpers import NNSWEEP, ROOT, call

EXAMPLES = ROOT / "examples"


def test_the_notebook(tmp_path):
    notebook = nbformat.read(EXAMPLES / "own_rule.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    first, _figure, last = (cell.outputs for cell in notebook.cells[3::2])
    assert re.search(r"softened +100.0( +0\.\d+){3}", first[-1].data["text/plain"])
    rows = re.findall(r"(?m)^0\.\d +100.0 +\S+ +(\S+) +(\S+)$", last[-1].data["text/plain"])
    assert [float(high) - float(low) <= 0.01 for low, high in rows] == [True, True]


def test_the_own_experiment(tmp_path):
    assert "Warning" not in call([*NNSWEEP, "run", EXAMPLES / "teacher.yaml"], tmp_path)
    folder = tmp_path / "results-teacher" / "teacher"
    assert xr.open_zarr(folder / "summary.zarr").stability_deciles.dims == ("N", "alpha", "decile")
    assert (pd.read_csv(folder / "scaling.csv").critical_low > 2).all()  # a teacher helps
    names = {path.stem for path in (folder / "figures").glob("*.png")}
    assert names == {"stored", "generalisation", "stability_deciles", "scaling"}

    drawn = pd.read_csv(folder / "figures" / "stored.csv").query("mark == 'point'")
    summary = pd.read_csv(folder / "summary.csv")
    assert drawn.series.unique().tolist() == ["N = 15", "N = 30", "N = 60"]
    for ours, theirs in {"x": "alpha", "y": "stored", "low": "stored_low"}.items():
        assert abs(drawn[ours].to_numpy() - summary[theirs]).max() < 1e-9


def test_the_digits(tmp_path):
    printed = call([sys.executable, EXAMPLES / "digits.py"], tmp_path)
    assert "1,797 patterns of 64 spins, +1 above 7.5" in printed
    hebb, dense = (
        float(re.search(rf"{rule} +\S+ +\S+ +(\S+)", printed)[1]) for rule in ("hebb", "dense")
    )
    assert hebb < 0.2 < 0.8 < dense
    assert (tmp_path / "results-digits" / "examples.png").exists()
