"""A stored result is used again exactly when computing it would give the same."""

import errno
import functools
import json
import logging
import os
import stat
import subprocess
import sys
import time
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import nnsweep as nn
from nnsweep.analysis import chunks
from nnsweep.engine.cluster.local import local_client
from nnsweep.engine.run import Runner
from nnsweep.engine.store import dataset, disk_array, export
from nnsweep.engine.store.generation import Generation
from nnsweep.engine.sweep import plan_sweep
from nnsweep.experiments import find_experiment
from nnsweep.models.rules.table import RULES
from nnsweep.pipeline.precision import complete
from tests.helpers import NNSWEEP, ROOT, call, wait_until, write


@pytest.fixture
def sweep(tmp_path, client, caplog, monkeypatch):
    """Into one store. Afterwards `sweep.computed` is the number of results that it had to add."""
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO, "nnsweep")

    def run(experiment, grid=None, replicas=2, **options):
        caplog.clear()
        options = {"client": client} | options
        found = nn.sweep(experiment, grid or {}, replicas, store="store", **options)
        (line,) = (each for each in caplog.messages if "results to compute" in each)
        run.computed, run.said = int(line.split()[1]), caplog.text
        return found

    return run


def notebook(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return namespace


def outer(patterns):
    return patterns.T @ patterns


def test_a_global_that_is_switched_between_two_functions_in_use(sweep):
    cells = notebook(
        "def a(): return 1\ndef b(): return 2\ndef f(rng): return {'x': a() * b() * IT()}"
    )
    for chosen, value, computed in (("a", 2, 2), ("b", 4, 2), ("a", 2, 0)):
        cells["IT"] = cells[chosen]
        assert (sweep(cells["f"]).x.max(), sweep.computed) == (value, computed)


def test_each_object_behind_a_decorated_method_has_its_own_results(sweep):
    def timed(method):
        return functools.wraps(method)(lambda *given, **point: method(*given, **point))

    class Model:
        def __init__(self, gain):
            self.gain = gain

        @timed
        def run(self, rng):
            return {"x": self.gain}

    assert [sweep(Model(gain).run).x.max() for gain in (1, 2)] == [1, 2]
    assert "no longer gives" not in sweep.said


def test_the_run_says_what_has_changed_and_keeps_the_code(sweep, tmp_path):
    source = "SCALE = 1\ndef part(): return 2\ndef f(rng): return {'x': SCALE * part()}  # first\n"
    write(tmp_path / "mine.py", source)
    first = sweep("mine.py:f")
    write(tmp_path / "mine.py", source.replace("first", "second"))
    sweep("mine.py:f")
    assert sweep.computed == 0
    write(tmp_path / "mine.py", source.replace("= 1", "= 3").replace("return 2", "return 5"))
    assert sweep("mine.py:f").x.max() == 15
    assert "the code of f has changed, in SCALE, part" in sweep.said
    sweep("mine.py:f", seed=4)
    assert "the seed has changed from 1 to 4" in sweep.said

    (copy,) = tmp_path.glob(f"store/store/{first.generation}/code/*/mine.py")
    assert copy.read_text() == source
    copy.write_text("raise SystemExit")
    xr.testing.assert_identical(nn.load("store", first.generation), first)


def test_only_the_points_of_a_new_or_changed_part_are_computed(sweep, monkeypatch):
    grid = {"N": 20, "p": [2, 5], "rule": ["hebb", "optimal"]}
    first = sweep("retrieval", grid)
    grid["rule"] = ["hebb", "optimal", outer]
    sweep("retrieval", grid)
    assert (sweep.computed, len(nn.generations("store"))) == (4, 1)

    monkeypatch.setattr(type(RULES["optimal"]), "revision", 99)
    upgraded = sweep("retrieval", grid)
    assert (sweep.computed, len(nn.generations("store"))) == (4, 2)
    assert "another revision of optimal" in sweep.said
    xr.testing.assert_equal(upgraded.sel(rule=["hebb", "optimal"]), first)

    grid["rule"][2] = notebook("def outer(patterns): return -patterns.T @ patterns")["outer"]
    edited = sweep("retrieval", grid)
    assert sweep.computed == 4 and (edited.stability.sel(rule="outer") < 0).all()
    xr.testing.assert_identical(nn.load("store"), edited)


def test_a_file_that_a_rule_opens_counts_even_where_the_check_sees_no_change(sweep):
    @functools.cache
    def couplings():
        return np.load("J.npy")

    def rule(patterns):
        time.sleep(0.01 * (len(patterns) == 3))
        return couplings() * (len(patterns) == 3)

    grid, symmetries = {"N": 4, "p": [1, 2, 3], "rule": [rule, "hebb"]}, []
    for J, computed in ((np.ones((4, 4)), 12), (np.ones((4, 4)), 0), (np.tri(4), 6)):
        np.save("J.npy", J)
        symmetries.append(sweep("retrieval", grid).symmetry.sel(rule="rule", p=3).max())
        assert sweep.computed == computed
    assert symmetries == [1, 1, 0] and "J.npy, which rule reads, has changed" in sweep.said


def test_a_file_that_is_replaced_during_the_run_is_not_trusted(sweep, tmp_path):
    def mine(rng, replica):
        value = float((tmp_path / "gain").read_text())
        if replica.number == 0 and value == 1:
            os.system("echo 2 > gain")
        return {"x": value}

    write(tmp_path / "gain", "1")
    sweep(mine, replicas=3)
    assert "has changed during the run" in sweep.said
    assert sweep(mine, replicas=3).x.values.tolist() == [2, 2, 2]


def test_a_log_that_the_code_keeps_is_no_input(sweep, tmp_path):
    def mine(rng):
        with (tmp_path / "log").open("a") as file:
            file.write("x")
        return {"x": len((tmp_path / "log").read_text()) > 0}

    sweep(mine), sweep(mine)
    assert sweep.computed == 0


@pytest.mark.parametrize(
    ("name", "body"), [("anneal", "nn.anneal"), ("optimal", "nn.train_neuron")]
)
def test_a_function_of_nnsweep_whose_results_change(sweep, monkeypatch, name, body):
    uses, other = (
        notebook(f"import nnsweep as nn\ndef f(rng): return {{'x': callable({each})}}")["f"]
        for each in (body, "nn.random_patterns")
    )
    sweep(uses), sweep(other)
    revised = nn.anneal if name == "anneal" else type(RULES[name])
    monkeypatch.setattr(revised, "revision", 99, raising=False)
    assert [(sweep(each), sweep.computed)[1] for each in (uses, other)] == [2, 0]


def test_the_spot_check_catches_what_no_fingerprint_shows(sweep, monkeypatch):
    def mine(rng, k):
        return {"x": k * float(os.environ["gain".upper()]), "seconds": time.perf_counter()}

    for gain, grid, computed in (("1", [1, 2], 4), ("1", [1, 2], 0), ("2", [3], 2), ("1", [2], 0)):
        monkeypatch.setenv("GAIN", gain)
        assert_array_equal(sweep(mine, {"k": grid}).x[:, 0], np.multiply(grid, int(gain)))
        assert sweep.computed == computed
        assert ("mine no longer gives the stored x at k = " in sweep.said) == (gain == "2")


def test_a_variable_of_the_environment_counts_even_where_the_check_sees_none(sweep, monkeypatch):
    def mine(rng, k):
        time.sleep(0.01 * (k == 2))
        return {"x": float(os.environ["GAIN"]) * (k == 2)}

    for gain, computed in ((1, 6), (1, 0), (3, 6)):
        monkeypatch.setenv("GAIN", str(gain))
        assert (sweep(mine, {"k": [0, 1, 2]}).x.max(), sweep.computed) == (gain, computed)
    assert "$GAIN" in sweep.said


@pytest.mark.parametrize(
    "listing",
    [
        "glob.glob('data/*.txt')",
        "glob.glob('*.txt', root_dir='data')",
        "list(Path('data').glob('*.txt'))",
        "list(Path().rglob('*.txt'))",
        "list(Path('data').iterdir())",
        "os.listdir('data')",
    ],
)
def test_a_file_that_is_added_to_a_folder_which_the_code_lists(sweep, listing):
    mine = notebook(
        "import glob, os, time\nfrom pathlib import Path\ndef f(rng, k):\n"
        f"    time.sleep(0.01 * (k == 2))\n    return {{'x': len({listing}) * (k == 2)}}"
    )["f"]
    for name, count, computed in (("data/a.txt", 1, 6), ("b.png", 1, 0), ("data/b.txt", 2, 6)):
        write(Path(name), "")
        assert (sweep(mine, {"k": [0, 1, 2]}).x.max(), sweep.computed) == (count, computed)


def test_a_file_counts_for_each_rule_that_shares_its_loader_and_from_any_folder(
    client, tmp_path, monkeypatch
):
    cells = notebook(
        "import functools, time, numpy as np\n"
        f"@functools.cache\ndef J(): return np.load({str(tmp_path / 'J.npy')!r})\n"
        "def a(patterns):\n    time.sleep(0.01 * (len(patterns) == 3))\n"
        "    return J() * (len(patterns) == 3)\n"
        "def b(patterns): return 2 * a(patterns)"
    )
    grid = {"N": 4, "p": [1, 2, 3], "rule": [cells["a"], cells["b"]]}
    (tmp_path / "other").mkdir()
    for folder, J, symmetry in ((tmp_path, np.ones((4, 4)), 1), (tmp_path / "other", np.tri(4), 0)):
        monkeypatch.chdir(folder)
        np.save(tmp_path / "J.npy", J)
        found = nn.sweep("retrieval", grid, 1, store=tmp_path / "store", client=client)
        assert (found.symmetry.sel(p=3) == symmetry).all()


def test_results_off_the_present_grid_move_on_to_a_new_generation(sweep):
    sweep("retrieval", {"N": 30, "p": [2, 5], "rule": ["storkey", outer]})
    sweep("retrieval", {"N": 20, "p": 2, "rule": ["hebb", outer]})
    edited = notebook("def outer(patterns): return -patterns.T @ patterns")["outer"]
    sweep("retrieval", {"N": 20, "p": 2, "rule": edited})
    held = nn.load("store").computed.sum(["N", "p", "replica"]).to_pandas().to_dict()
    assert held == {"hebb": 2, "outer": 2, "storkey": 4}


def test_a_check_that_fails_is_no_agreement(sweep):
    cells = notebook("def f(rng, k): return {'x': k}")
    sweep(cells["f"], {"k": 1})
    exec("def f(rng, k): return {'x': k / (k - 1)}", cells)
    with pytest.raises(nn.ExperimentError, match="not adopted: f now fails at k = 1"):
        sweep(cells["f"], {"k": 2}, adopt=True)


def test_adopted_results_keep_the_default_that_they_were_computed_with(sweep):
    source = "def f(patterns, gain={}): return patterns.T @ patterns - gain"
    grid = {"N": 20, "p": 3}
    before = sweep("retrieval", grid | {"rule": notebook(source.format(1))["f"]})
    grid |= {"rule": notebook(source.format(2))["f"], "gain": [1, 2]}
    after = sweep("retrieval", grid, adopt=True)
    assert sweep.computed == 2
    assert_array_equal(after.stability.sel(gain=1), before.stability)
    assert (after.stability.sel(gain=2) != before.stability).any()


def test_a_compiled_helper_gets_the_present_globals_on_workers_that_are_running():
    cells = notebook(
        "import functools, numba\n@numba.njit\ndef gain(n): return gain(n - 1) if n else GAIN\n"
        "@numba.njit('int64(float64)')\ndef whole(x): return x\n"
        "class Lazy:\n    @functools.cached_property\n    def x(self): return gain(2)\n"
        "def f(rng): return {'x': Lazy().x + whole(0.5)}"
    )
    with local_client(1) as running:
        for cells["GAIN"] in (1, 2):
            assert nn.sweep(cells["f"], {}, 1, client=running).x == cells["GAIN"]


def test_an_observable_can_be_left_unchecked(sweep, monkeypatch):
    @nn.experiment(unchecked=["job"])
    def mine(rng):
        return {"x": rng.random(), "job": int(os.environ["job".upper()])}

    for job, computed in (("1", 2), ("2", 0)):
        monkeypatch.setenv("JOB", job)
        assert (sweep(mine).job.max(), sweep.computed) == (1, computed)


def test_adopting_after_a_harmless_edit_and_by_force(sweep):
    cells = notebook("def f(rng, k): return {'x': k * rng.random() * 2}")
    sweep(cells["f"], {"k": [1, 2]}), sweep(cells["f"], {"k": 3})
    exec("def f(rng, k): return {'x': 2 * k * rng.random()}", cells)
    sweep(cells["f"], {"k": 1}, adopt=True)
    assert sweep.computed == 0 and nn.load("store").k.values.tolist() == [1, 2, 3]
    exec("def f(rng, k): return {'x': 3 * k * rng.random()}", cells)
    with pytest.raises(nn.ExperimentError, match="not adopted: f no longer gives the stored x"):
        sweep(cells["f"], {"k": 1}, adopt=True)
    assert len(nn.generations("store")) == 2


def test_workers_that_are_running_already_get_the_present_code_and_environment(
    sweep, tmp_path, monkeypatch
):
    cells = notebook(
        "import functools, os\nfrom scipy.special import erf\nfrom numpy import tanh\n"
        "@functools.cache\ndef read(): return float(open('shift').read())\n"
        "def f(rng):\n    from lab.tools import gain\n"
        "    return {'x': [gain(), float(os.getenv('GAIN', 0)), read(), erf(9) * tanh(99)]}"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with local_client(1) as running:
        for k in (1, 2, 0):
            write(tmp_path / "lab/tools.py", f"def gain(): return {k}")
            write(tmp_path / "shift", str(k))
            monkeypatch.setenv("GAIN", str(k)) if k else monkeypatch.delenv("GAIN")
            assert nn.sweep(cells["f"], {}, 1, 1, "store", client=running).x[0].values.tolist() == [
                k,
                k,
                k,
                1,
            ]
        assert "lab" not in sys.modules


def test_a_module_that_cannot_be_copied_is_imported_as_it_was_planned(tmp_path, monkeypatch):
    source = "import threading\nLOCK = threading.Lock()\ndef gain():\n  with LOCK: return {}\n"
    write(tmp_path / "locked.py", source.format(1))
    write(tmp_path / "mine.py", "import locked\ndef f(rng): return {'x': locked.gain()}")
    monkeypatch.chdir(tmp_path)
    assert nn.sweep("mine.py:f", {}, 1, store="store", cores=1).x == 1
    planned = plan_sweep(find_experiment("mine.py:f"), {}, 2, 1)
    write(tmp_path / "locked.py", source.format(200))
    with pytest.raises(nn.ExperimentError, match=r"locked\.py has changed since the run began"):
        complete(planned, Runner(tmp_path / "store", "mine", 1))
    assert nn.sweep("mine.py:f", {}, 1, store="store", cores=1).x == 200


@pytest.mark.parametrize(
    "source",
    [
        "from numpy.random import rand as draw",
        "from random import random as draw",
        "import numpy\nG = numpy.random.default_rng()\ndef draw(): return G.random()",
        "from scipy.stats import norm\ndraw = norm.rvs",
    ],
)
def test_a_generator_that_workers_would_copy_is_refused(sweep, source):
    with pytest.raises(nn.ExperimentError, match="Draw from `rng` instead"):
        sweep(notebook(source + "\ndef f(rng): return {'x': draw()}")["f"])
    assert not nn.load("store").computed.any()


def test_a_generator_that_is_seeded_from_rng_is_fine(sweep):
    source = "from random import random as rand, seed\ndef f(rng):\n  seed(rng.random())\n"
    assert (
        len(np.unique(sweep(notebook(source + "  return {'x': rand()}")["f"], replicas=9).x)) == 9
    )


def test_the_workflow_keeps_to_the_code_that_it_began_with_and_sees_what_else_changes(tmp_path):
    source = """
        import os, pathlib, time
        from numpy import tanh
        def f(rng, a):
            pathlib.Path("begun").touch()
            while os.path.exists("wait"):
                time.sleep(0.05)
            shift = float(pathlib.Path("shift").read_text()) + float(os.getenv("SHIFT", 0))
            return {"x": 1 * a * tanh(99) + shift}
    """
    sweep = {"experiment": "e.py:f", "replicas": 1, "grid": {"a": [1, 2]}}
    write(tmp_path / "c.yaml", json.dumps({"sweeps": {"A": sweep, "B": sweep}}))
    write(tmp_path / "e.py", source), write(tmp_path / "shift", "0"), write(tmp_path / "wait", "")
    command = [*NNSWEEP, "run", "c.yaml", "--cores", "1"]

    def found(name):
        return pd.read_csv(tmp_path / "results" / name / "summary.csv").x.tolist()

    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as run:
        try:
            wait_until((tmp_path / "begun").exists)
            write(tmp_path / "e.py", source.replace("1 * a", "100 * a"))
        finally:
            (tmp_path / "wait").unlink()
    assert (run.returncode, found("A"), found("B")) == (0, [1, 2], [1, 2])
    write(tmp_path / "e.py", source.replace("+ shift", "+ (shift)").replace("a):", "a):  # mine"))
    assert "Nothing to be done" in call(command, tmp_path)

    write(tmp_path / "c.yaml", json.dumps({"sweeps": {"A": sweep}}))
    write(tmp_path / "shift", "10")
    assert "shift, which f reads, has changed" in call(command, tmp_path)
    assert found("A") == [11, 12]
    call(command, tmp_path, env=os.environ | {"SHIFT": "10"})
    assert found("A") == [21, 22]


def walk(rng, steps, k=0):
    return {"path": ("step", rng.normal(size=steps)), "up": k > 0}


def test_a_small_sweep_does_not_hide_a_large_one(sweep):
    large = sweep(walk, {"steps": 2, "k": [2, 1]}, 5)
    small = sweep(walk, {"steps": 3, "k": 0}, 2)
    whole = nn.load("store")
    assert whole.computed.sum("replica").values.tolist() == [[0, 2], [5, 0], [5, 0]]
    assert_array_equal(whole.path.sel(steps=2, k=[2, 1]), large.path.pad(step=(0, 1)))
    assert_array_equal(whole.path.sel(steps=3, k=0)[:2], small.path)
    assert nn.summarize(whole).up_high.sel(steps=3, k=0) > 0  # it is still known to be a flag

    xr.testing.assert_identical(nn.load("store", grid="last"), small)
    xr.testing.assert_equal(nn.load("store", grid={"steps": 2, "k": [2, 1]}), large)
    part = nn.load("store", grid={"k": 1}, observables="up", replicas=3)
    xr.testing.assert_equal(part, large[["up"]].sel(k=1, replica=range(3)))
    for options, cause in [
        (dict(grid={"k": 7}), "no results at 7"),
        (dict(grid={"K": 1}), "has only k, steps"),
        (dict(observables=["down"]), "there are path, up"),
    ]:
        with pytest.raises(ValueError, match=cause):
            nn.load("store", **options)


OPTIONS = dict(N=[5, 7], m=[0.0, 0.2], kappa=[0.0, 0.1], c=[10.0, 2.0], max_steps=[9, 4])
GRIDS = st.fixed_dictionaries(
    {"N": st.just(5), "p": st.sampled_from([2, [3, 2]])},
    optional={
        name: st.sampled_from([*values, values]) for name, values in OPTIONS.items() if name != "N"
    },
)


@settings(max_examples=20)
@given(
    st.lists(
        st.tuples(GRIDS, st.sampled_from(["hebb", "centered_hebb", "perceptron"])),
        min_size=2,
        max_size=3,
    )
)
def test_a_store_holds_every_grid_that_ever_ran(client, tmp_path_factory, grids):
    store, runs = tmp_path_factory.mktemp("store"), []
    for k, (grid, rule) in enumerate(grids):
        grid = grid | {"rule": ["minover", rule]}
        runs.append((grid, nn.sweep("storage", grid, 3 - k, store=store, client=client)))
    whole = nn.load(store)
    for grid, alone in runs:
        unset = dict(m=0, kappa=0, c=10, max_steps=np.nan)
        place = {name: each for name, each in (unset | grid).items() if name in whole.dims}
        part = whole.stability.sel(place | {"replica": alone.replica.values})
        assert_array_equal(part.transpose(*alone.stability.dims), alone.stability)


def test_finding_what_is_done_reads_no_observable(sweep, monkeypatch):
    sweep("storage", {"N": 5, "p": [2, 3]})
    (generation,) = (Generation(path) for path in Path("store/store").iterdir())
    members, read = [], ZipFile.open
    monkeypatch.setattr(
        ZipFile, "open", lambda self, name, *more: members.append(name) or read(self, name, *more)
    )
    monkeypatch.setattr(Path, "read_bytes", None)
    plan = plan_sweep(find_experiment("storage"), {"N": 5, "p": [3, 4]}, 2, 1)
    assert generation.done(plan).tolist() == [[True, True], [False, False]]
    assert members and not [each for each in members if "observable" in each and "/c/" in each]


def test_a_run_reads_only_the_parts_of_its_own_points(sweep, monkeypatch):
    sweep("storage", {"N": 5, "p": 2})
    (others,), opened, read = Path("store").glob("store/*/*.zip"), [], Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: opened.append(path) or read(path))
    sweep("storage", {"N": 5, "p": 3})
    assert others not in opened and any(path.suffix == ".zip" for path in opened)


def test_large_observables_are_exported_and_summarised_in_pieces(
    sweep, tmp_path, monkeypatch, client
):
    grid = {"steps": 50, "k": [0, 1, 2]}
    whole = sweep(walk, grid, 20)
    summary = nn.summarize(whole)
    monkeypatch.setattr(dataset, "IN_MEMORY_BYTES", 1000)
    monkeypatch.setattr(disk_array, "CHUNK_BYTES", 1024)
    monkeypatch.setattr(disk_array, "SLICE_BYTES", 4000)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 4000)
    plan = plan_sweep(find_experiment(walk), grid, 20, 1)
    lazy = complete(plan, Runner(tmp_path / "store", "walk", where=client), scratch=tmp_path)
    assert lazy.path.data.npartitions > 10
    export.write_zarr(tmp_path / "x.zarr", lazy)
    xr.testing.assert_allclose(nn.summarize(export.read_zarr(tmp_path / "x.zarr")), summary)
    xr.testing.assert_equal(export.read_zarr(tmp_path / "x.zarr"), whole)

    monkeypatch.setattr(dataset, "MEMORY_BYTES", 10_000)
    with pytest.raises(ValueError, match="read a part of it"):
        nn.load("store")
    assert nn.load("store", grid={"k": 1}).path.shape == (20, 50)


def test_what_a_mask_hides_is_stored_as_nan(sweep):
    def mine(rng):
        values = np.ma.masked_greater([1, 2, 10**9], 100)
        return {"some": values, "none": values[2:].mean(), "listed": [values[0], values[2]]}

    found = sweep(mine).isel(replica=0)
    assert_allclose([*found.some, found.none, *found.listed], [1, 2, np.nan, np.nan, 1, np.nan])


def test_a_file_system_that_cannot_sync_a_folder(sweep, monkeypatch):
    def sync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", sync)
    xr.testing.assert_identical(sweep(walk, {"steps": 1}), nn.load("store"))


def test_the_manual_shows_no_lazy_way_to_read_an_export():
    """A lazy dataset would put its old labels on the numbers of a later run."""
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*")]
    assert not [page for page in pages if page.is_file() and "open_zarr(" in page.read_text()]
    assert "load_dataset" in (ROOT / "docs/results.md").read_text()
