"""The workflow and the commands, run as users run them."""

import math
import os
import re
import shutil
import sys
import zipfile

import pandas as pd
import pytest
import xarray as xr

import nnsweep as nn
from tests.helpers import NNSWEEP, ROOT, SNAKEMAKE, call, write

SMALL = """
    output: my results; 100%
    sweeps:
      small:
        experiment: storage
        replicas: 30
        grid: {N: [10, 20], alpha: [1, 1.5, 2, 2.5, 3]}
"""
OUTPUT = "my results; 100%"
SNAKEMAKE_MINE = [*SNAKEMAKE, "--cores", "1", "--configfile", "mine.yaml"]


def modified(folder, pattern="**/*"):
    return {path: path.stat().st_mtime_ns for path in folder.glob(pattern) if path.is_file()}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first run")
    write(folder / "mine.yaml", SMALL)
    return folder, call([*SNAKEMAKE, "--cores", "2", "--configfile", "mine.yaml"], folder)


@pytest.fixture
def finished(first_run, tmp_path):
    """A copy of the finished run, without Snakemake's own records."""
    ignore = shutil.ignore_patterns(".snakemake")
    return shutil.copytree(first_run[0], tmp_path / "copy", ignore=ignore)


def test_a_run_leaves_what_the_manual_says(first_run, client):
    folder, printed = first_run
    small = folder / OUTPUT / "small"
    assert list(folder.glob("*/*/replicas.zarr")) == [small / "replicas.zarr"]
    assert re.search(r"small +N = inf +alpha_c = \d", printed)
    assert f"Report: {OUTPUT}/report.html" in printed
    assert "Warning" not in printed

    swept = nn.sweep("storage", {"N": [10, 20], "alpha": [1, 1.5, 2, 2.5, 3]}, 30, client=client)
    xr.testing.assert_identical(xr.open_zarr(small / "replicas.zarr"), swept)
    xr.testing.assert_identical(xr.open_zarr(small / "summary.zarr"), nn.summarize(swept))
    summary = pd.read_csv(small / "summary.csv")
    sizes = [(N, round(N * alpha)) for N, alpha in zip(summary.N, summary.alpha, strict=True)]
    cover = [sum(math.comb(p - 1, k) for k in range(N)) / 2 ** (p - 1) for N, p in sizes]
    assert len(cover) == 10 and summary.stored_theory.tolist() == pytest.approx(cover, rel=1e-4)
    table = pd.read_csv(small / "capacity.csv")
    assert table.N.tolist() == [10, 20, float("inf")]
    assert table.alpha_c.tolist() == pytest.approx(nn.capacity(swept).alpha_c.values)
    assert {"stored.png", "stored.pdf"} < {path.name for path in (small / "figures").iterdir()}
    page = (folder / OUTPUT / "report.html").read_text()
    assert page.index('href="#sweep-small"') < page.index("<img") < page.index("<table")
    assert 'id="sweep-small"' in page
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:", "#swee"}


def test_a_second_run_does_nothing(first_run):
    folder, _ = first_run
    before = modified(folder / OUTPUT)
    assert "Nothing to be done" in call(SNAKEMAKE_MINE, folder)
    assert "alpha_c = " in call([*NNSWEEP, "run", "mine.yaml"], folder)
    assert "300 of 300 results done, complete" in call([*NNSWEEP, "status", "mine.yaml"], folder)
    call([*SNAKEMAKE_MINE, "--report", "snakemake.html"], folder)
    assert "stored.png" in (folder / "snakemake.html").read_text()
    assert modified(folder / OUTPUT) == before


def test_snakemake_cannot_lose_replicas(finished):
    parts = modified(finished / OUTPUT, "**/*.zip")
    call([*SNAKEMAKE_MINE, "--delete-all-output"], finished)
    assert not (finished / OUTPUT / "small/replicas.zarr").exists()
    assert "0 of 300 results to compute" in call([*SNAKEMAKE_MINE, "--forceall"], finished)
    assert modified(finished / OUTPUT, "**/*.zip") == parts != {}


def test_an_edited_config_extends_a_copied_run(finished):
    write(finished / "mine.yaml", SMALL.replace("1.5,", "1.5, 1.8,"))
    assert "60 left" in call([*NNSWEEP, "status", "mine.yaml"], finished)
    assert "simulate" in call([*SNAKEMAKE_MINE, "-n"], finished)
    assert "60 of 360 results to compute" in call(
        [*NNSWEEP, "run", "mine.yaml", "-c", "1"], finished
    )
    assert 1.8 in pd.read_csv(finished / OUTPUT / "small/summary.csv").alpha.values


@pytest.mark.parametrize("command", [SNAKEMAKE_MINE, [*NNSWEEP, "run", "mine.yaml"]])
def test_a_fault_stops_everything_before_it_starts(tmp_path, command):
    write(tmp_path / "mine.yaml", SMALL.replace("alpha", "aplha"))
    printed = call(command, tmp_path, succeeds=False)
    assert "mine.yaml: sweeps.small.grid.aplha" in printed
    assert "Traceback" not in printed
    assert not (tmp_path / OUTPUT).exists()


OWN = """
    import os

    def mine(rng, text, alpha, replica):
        if replica.number >= 30 and os.path.exists("fail"):
            raise RuntimeError("on purpose")
        return {"stored": rng.normal(2, 0.3) > alpha, "x": rng.random()}
"""
OWN_CONFIG = """
    sweeps:
      own:
        experiment: own.py:mine
        replicas: 40
        grid: {text: ["=1+1", "<script>"], alpha: [1, 2, 3]}
"""


def test_an_own_experiment_fails_resumes_and_is_edited(tmp_path):
    write(tmp_path / "lab/own.py", OWN)
    write(tmp_path / "lab/own.yaml", OWN_CONFIG)
    command, own = [*NNSWEEP, "run", "lab/own.yaml", "--cores", "1"], tmp_path / "results/own"
    (tmp_path / "fail").touch()
    assert re.search("(?s)replica 3.*on purpose", call(command, tmp_path, succeeds=False))
    left = int((~nn.load(own).computed).sum())
    (tmp_path / "fail").unlink()
    assert 60 <= left < 240  # Ten replicas fail at each of the six points.
    assert f"{left} of 240 results to compute" in call(command, tmp_path)

    assert "<script>" not in (tmp_path / "results/report.html").read_text()
    assert pd.read_csv(own / "capacity.csv").text.tolist() == ["'=1+1", "<script>"]
    before = xr.load_dataset(own / "replicas.zarr", engine="zarr")
    write(tmp_path / "lab/own.py", OWN.replace('"x": rng', '"x": -rng'))
    assert "starts afresh" in call(command, tmp_path)
    xr.testing.assert_equal(xr.open_zarr(own / "replicas.zarr").x, -before.x)
    xr.testing.assert_equal(nn.load(own, before.generation), before)


def test_the_wheel_works_outside_the_checkout(tmp_path, client):
    call([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], ROOT)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    options = {"env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    where = "import nnsweep.pipeline as p; print(p.WORKFLOW_ROOT)"
    assert str(tmp_path) in call([sys.executable, "-c", where], tmp_path, **options)

    call([*NNSWEEP, "init"], tmp_path, **options)
    config = tmp_path / "config/config.yaml"
    assert config.read_text() == (ROOT / "config/config.yaml").read_text()
    write(config, SMALL.replace("{N", "{rule: hebb, N"))  # a copy compiles anew, and this is quick
    assert "exists already" in call([*NNSWEEP, "init"], tmp_path, succeeds=False, **options)
    call([*NNSWEEP, "run", "--cores", "1"], tmp_path, **options)
    grid = {"rule": "hebb", "N": [10, 20], "alpha": [1, 1.5, 2, 2.5, 3]}
    summary = nn.summarize(nn.sweep("storage", grid, 30, client=client))
    xr.testing.assert_identical(xr.open_zarr(tmp_path / OUTPUT / "small/summary.zarr"), summary)


def test_list_shows_parameters_rules_and_sweeps():
    printed = call([*NNSWEEP, "list", "config/config.yaml"], ROOT)
    assert "N, alpha, p, patterns=random, m=0, " in printed
    assert "optimal: " in printed
    assert "gardner: storage" in printed


def test_importing_loads_no_heavy_library():
    code = "import sys, nnsweep, nnsweep.cli; print({'numpy', 'snakemake'} & set(sys.modules))"
    assert call([sys.executable, "-c", code], ROOT) == "set()\n"


def test_a_traceback_from_a_worker_shows_the_users_file_and_line(tmp_path):
    write(tmp_path / "model.py", "def mine(rng, N=3):\n    return {'x': N / 0}\n")
    write(tmp_path / "mine.yaml", "sweeps: {s: {experiment: 'model.py:mine', replicas: 1}}")
    printed = call([*NNSWEEP, "run", "mine.yaml"], tmp_path, succeeds=False)
    assert 'model.py", line 2, in mine' in printed
    assert "return {'x': N / 0}" in printed
