"""Figures in a configuration, the report, and the tables of capacities."""

import re
from html import unescape

import numpy as np
import pandas as pd
import pytest

import nnsweep as nn
from nnsweep.pipeline.capacities import best_estimates, estimates
from nnsweep.pipeline.config import ConfigError, load_config
from nnsweep.pipeline.outline import outline
from tests.helpers import NNSWEEP, call, write
from tests.test_analysis import LOADS, transition
from tests.test_workflow import modified

OWN = """
    def mine(rng, N, alpha, gain):
        return {"stored": rng.normal(gain, 0.3) > alpha, "gap": float("nan") if alpha > 2 else 1.0}

    def expected(gain):
        return gain

    def broken(gain):
        return 1 / 0
"""
CONFIG = """
    sweeps:
      own:
        experiment: own.py:mine
        replicas: {10: 40, 20: 25}
        scaling: {observable: gap}
        grid: {N: [10, 20], alpha: {start: 0.5, stop: 2.5, count: 5}, gain: [1.2, 1.8]}
        figures:
          by_gain: {x: gain, y: alpha_c, theory: "own.py:expected"}
          typo: {y: <b>strored}
          raises: {x: gain, theory: "own.py:broken"}
      other:
        experiment: own.py:mine
        replicas: 12
        grid: {N: 10, alpha: [1, 2, 3], gain: 1.5}
    figures:
      both: {x: alpha, y: stored, select: {N: 10}}
"""


def test_figures_in_a_configuration_are_redrawn_without_a_simulation(tmp_path):
    write(tmp_path / "own.py", OWN)
    write(tmp_path / "c.yaml", CONFIG)
    command, results = [*NNSWEEP, "run", "c.yaml", "--cores", "1"], tmp_path / "results"
    notes = write(results / "figures/mine.txt", "a user's own file")
    printed = call(command, tmp_path)
    assert "650 of 650 results" in printed and "Traceback" not in printed
    page = (results / "report.html").read_text(encoding="utf-8")
    for cause in ("no observable '<b>strored'", "ZeroDivisionError", "gap is NaN for some"):
        assert cause in printed and cause in unescape(page)
    assert "<b>strored" not in page and "25 to 40 at each point" in page
    assert "two sizes" not in page  # `other` has one size, so a row for its limit would say nothing
    assert re.search(r"other +N = 10 +alpha_c = 1\.\d", printed)
    assert (results / "capacities.tex").read_text().count(r"\begin{tabular}") == 2

    limits = pd.read_csv(results / "own/capacity.csv").query("N > 20")
    drawn = pd.read_csv(results / "own/figures/by_gain.csv")
    assert drawn.query("mark == 'point'").y.tolist() == limits.alpha_c.tolist()
    assert (drawn.query("mark == 'line'").eval("x == y")).all()
    overlaid = pd.read_csv(results / "figures/both.csv")
    assert set(overlaid.series) == {"own, gain = 1.2", "own, gain = 1.8", "other, gain = 1.5"}

    def untouched():
        return modified(results, "*/replicas.zarr/**/*") | modified(results / "other")

    before = untouched()
    changed = CONFIG.replace("typo: {y: <b>strored}", "phases: {x: gain, y: alpha}")
    write(tmp_path / "c.yaml", changed.replace("x: alpha, y: stored", "x: alpha, y: gap"))
    assert "to compute" not in call(command, tmp_path)
    assert untouched() == before and notes.exists()
    cells = pd.read_csv(results / "own/figures/phases.csv").query("mark == 'cell'")
    summary = pd.read_csv(results / "own/summary.csv").query("N == 20")
    assert cells.value.tolist() == summary.stored.tolist()
    assert pd.read_csv(results / "figures/both.csv").y.min() == 1 > overlaid.y.min()


def load(tmp_path, keys, top=""):
    text = f"sweeps: {{s: {{experiment: storage, {keys}}}}}\n{top}"
    return load_config(write(tmp_path / "c.yaml", text))


SMALL = "replicas: 1, grid: {N: 5, alpha: [1, 2]}"


@pytest.mark.parametrize(
    ("keys", "top", "cause"),
    [
        (SMALL + ", figures: {f: {xscael: log}}", "", r"s.figures.f.xscael: .*mean xscale"),
        (SMALL + ", figures: {f: {kind: pie}}", "", "figures.f.kind: 'pie' should be"),
        (SMALL + ", figures: {f: {series: n}}", "", "figures.f.series.n: .*mean N"),
        (SMALL + ", figures: {f: {theory: 'no.py:f'}}", "", "figures.f.theory: there is no file"),
        (SMALL + ", figures: {f: {theory: [1]}}", "", "figures.f.theory: expected my_file"),
        (SMALL + ", figures: {../f: {}}", "", "a name may hold"),
        (SMALL, "figures: {f: {sweeps: [t]}}", "figures.f.sweeps.t: unknown"),
        (SMALL, "figures: {f: {sweep: s}}", "figures.f.sweep: .*mean sweeps"),
        (
            "replicas: {6: 1}, grid: {N: 5, alpha: 1}",
            "",
            "s.replicas: there is no number for N = 5",
        ),
        ("replicas: {5: 0}, grid: {N: 5, alpha: 1}", "", "s.replicas.5: 0 should be greater"),
        ("replicas: {N: 5}, grid: {N: 5, alpha: 1}", "", "s.replicas.N: a size must be a number"),
        ("replicas: 1, grid: {N: 5, m: {start: 0, stop: 0.5, count: 3, log: true}}", "", "reach 0"),
        ("replicas: 1, grid: {N: {start: 1, stop: 5, count: 1e12}}", "", "grid.N: count must"),
        ("replicas: 1, grid: {N: {start: 1, stop: 5, step: 1, log: true}}", "", "has the keys"),
    ],
)
def test_faults_are_named(tmp_path, keys, top, cause):
    with pytest.raises(ConfigError, match=cause):
        load(tmp_path, keys, top)


def test_ranges_by_count(tmp_path):
    grid = """{
        N: {start: 100, stop: 1000, count: 4, log: true}, alpha: {start: 1, stop: 2, count: 3},
        m: {start: -0.1, stop: 0.2, count: 4},
        kappa: [0, {start: 1, stop: 1e-2, count: 3, log: true}]
    }"""
    assert load(tmp_path, f"replicas: 1, grid: {grid}").sweeps["s"].grid.axes == {
        "N": [100, 215, 464, 1000],
        "alpha": [1, 1.5, 2],
        "m": [-0.1, 0, 0.1, 0.2],
        "kappa": [0, 1, 0.1, 0.01],
    }


def test_the_report_names_only_the_options_that_the_model_used(tmp_path):
    def about(more):
        return outline(load(tmp_path, f"replicas: 1, grid: {{N: 5, alpha: 1, {more}}}").sweeps["s"])

    assert about("rule: [hebb, minover]")["rule"] == "hebb, minover (c = 10)"
    assert about("rule: minover, c: 3, max_steps: 7")["rule"] == "minover (c = 3, max_steps = 7)"
    varied = about("rule: minover, c: [1, 2]")
    assert (varied["rule"], varied["c"]) == ("minover", "1, 2")
    assert about("kappa: 0.5")["measured with"] == "kappa = 0.5"
    assert "c = " not in str(about("rule: hebb"))


def test_a_finite_size_stands_in_for_a_limit_that_failed():
    data = transition(lambda N: 25 / np.sqrt(N) - 0.2, np.arange(0.5, 3, 0.05))
    found = nn.capacity(data, study=nn.Study(nn.Transition(exponent=0.5)))
    (best,) = best_estimates(estimates(found), "N")
    assert (best.point, best.value) == ({"N": 400}, found.alpha_c.sel(N=400))
    assert "cannot be below 0" in best.note


def test_the_latex_table_rounds_to_the_interval_and_keeps_text_as_text():
    table = nn.capacity(transition(lambda N: 2, LOADS).expand_dims(my_rule=[r"[a]_50%\bye"]))
    for name, value in {"": 2.012345, "_low": 1.98761, "_high": 2.03699, "_theory": 2}.items():
        table[f"alpha_c{name}"][:] = value
    assert nn.latex_table(table.sel(N=np.inf)).splitlines() == [
        r"\begin{tabular}{llccc}",
        r"\hline",
        r"my\_rule & $N$ & $\alpha_c$ & 95\,\% interval & theory \\",
        r"\hline",
        r"{[}a]\_50\%\textbackslash{}bye & $\infty$ & $2.012$ & $1.988$ to $2.037$ & $2.000$ \\",
        r"\hline",
        r"\end{tabular}",
    ]
    one_size = nn.latex_table(table.sel(N=400).assign_coords(my_rule=[2e-7]))
    assert r"$2\times 10^{-7}$ & $400$ & $2.012$" in one_size
    with pytest.raises(ValueError, match="capacity returned"):
        nn.latex_table(transition(lambda N: 2, LOADS))
