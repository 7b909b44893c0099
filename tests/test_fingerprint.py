"""Which edits make stored results out of date, and which machine code is served."""

import os
import shutil
import sys

import pytest

import nnsweep as nn
from nnsweep.engine.sweep import plan_sweep
from nnsweep.engine.versions import study_version
from nnsweep.experiments import find_experiment
from tests.helpers import ROOT, call, write

SOURCE = '''\
"""My model."""
import dataclasses, functools
from pathlib import Path
import numpy as np
from numpy import tanh
from scipy.stats import norm
import nnsweep as nn
import lab_settings

SCALE, TABLE, NAMES, UNUSED = 2, np.arange(3), {"a", "b"}, 0
DATA = Path(__file__).parent / "J.npy"

def hard(x): return np.sign(x)
def soft(x): return tanh(x)
READOUT = hard

def logged(method):
    @functools.wraps(method)
    def wrapper(*arguments):
        return method(*arguments)
    return wrapper

@dataclasses.dataclass
class Model:
    """A gain."""
    gain: float
    shift = 3
    @logged
    def field(self, x):
        return self.gain * x + self.shift + self.bias()
    def bias(self):
        return + 4
    def plot(self):
        return "dashes"

RUN = Model(0.5).field

@functools.cache
def helper(x):
    total = x * SCALE  # scaled
    return total

def make(offset, slope):
    @nn.experiment(labels={"x": "energy"}, theory={"x": lambda N: 1 / N}, disorder=["N"])
    def mine(rng, N, rate=5):
        """One replica."""
        import lab_tools
        try:
            x = sum(helper(k) for k in TABLE) + offset - slope + RUN(len(NAMES))
        except KeyError:
            x = lab_settings.beta * lab_tools.gain() * norm.cdf(DATA.exists())
        if rate > 1:
            x += hard(x) - soft(x)
        return {"x": READOUT(x), "p": len(nn.random_patterns(2, N, rng=rng))}
    return mine

mine = make(6, 7)

def figure():
    return "red"
'''
MODULES = {
    "lab_settings": "beta = 1\ncolour = 'blue'\n",
    "lab_tools": "def gain():\n    return 10\n\ndef draw():\n    return 'dots'\n",
}
EDITS = [
    ("keep", "# scaled", "# scaled, as in the paper"),
    ("keep", "My model.", "My own model."),
    ("keep", '"""One replica."""', ""),
    ("keep", "def helper(x):", 'def helper(x):\n    """Scales."""'),
    ("keep", "A gain.", "The gain."),
    ("keep", "import dataclasses", "\n\n\nimport os\nimport dataclasses"),
    ("keep", "sum(helper(k) for k in TABLE)", "sum(\n helper(k)\n for k in TABLE\n)"),
    ("keep", "total", "result"),
    ("keep", "helper", "scaled"),
    ("keep", "def helper(x):", "def helper(x: int) -> int:"),
    ("keep", '"energy"', '"Energy"'),
    ("keep", "1 / N", "2 / N"),
    ("keep", '"red"', '"green"'),
    ("keep", '"dashes"', '"crosses"'),
    ("keep", "}, 0", "}, 1"),
    ("keep", '{"a", "b"}', '{"b", "a"}'),
    ("keep", "def figure", "def other(): pass\ndef figure"),
    ("keep", "'blue'", "'black'"),
    ("keep", "'dots'", "'lines'"),
    ("keep", "return 10", "return 10  # decibels"),
    ("recompute", "= 2, np", "= 2.5, np"),
    ("recompute", "arange(3)", "arange(4)"),
    ("recompute", "arange(3)", "arange(3.0)"),
    ("recompute", '"b"}', '"b", "c"}'),
    ("recompute", "shift = 3", "shift = 1"),
    ("recompute", "+ 4", "- 4"),
    ("recompute", "x * SCALE", "x / SCALE"),
    ("recompute", "make(6, 7)", "make(7, 6)"),
    ("recompute", "offset - slope", "slope - offset"),
    ("recompute", "hard(x) - soft(x)", "soft(x) - hard(x)"),
    ("recompute", "sum(", "max("),
    ("recompute", "READOUT = hard", "READOUT = soft"),
    ("recompute", "Model(0.5)", "Model(0.6)"),
    ("recompute", "return method(", "return -method("),
    ("recompute", "import tanh", "import sin as tanh"),
    ("recompute", "import norm", "import laplace as norm"),
    ("recompute", "np.sign", "np.floor"),
    ("recompute", "KeyError", "TypeError"),
    ("recompute", "        return {", "            return {"),
    ("recompute", 'disorder=["N"]', 'disorder=["N", "rate"]'),
    ("recompute", 'disorder=["N"]', 'disorder=["N"], revision=2'),
    ("recompute", "J.npy", "K.npy"),
    ("recompute", "beta = 1", "beta = 2"),
    ("recompute", "return 10", "return 20"),
]


def version_of(experiment):
    return plan_sweep(find_experiment(experiment), {"N": 3}, 1, 1).snapshot.versions["experiment"]


def run_as_main(source, path, in_cells=False):
    namespace = {"__name__": "__main__", "__file__": str(path)}
    for k, cell in enumerate(source.split("\n\ndef ") if in_cells else [source]):
        name = f"<cell {k + len(source)}>" if in_cells else str(path)
        exec(compile("def " * (k > 0) + cell, name, "exec"), namespace)
    return namespace["mine"]


@pytest.mark.parametrize("form", ["file", "script", "notebook"])
@pytest.mark.parametrize(("verdict", "old", "new"), EDITS)
def test_an_edit(tmp_path, monkeypatch, form, verdict, old, new):
    """The edited project also lies in another folder."""
    assert any(old in text for text in (SOURCE, *MODULES.values()))
    versions = []
    for folder, replaced in ((tmp_path / "before", old), (tmp_path / "after", new)):
        for name, text in {**MODULES, "mine": SOURCE}.items():
            path = write(folder / f"{name}.py", text.replace(old, replaced))
            sys.modules.pop(name, None)
        monkeypatch.syspath_prepend(folder)
        given = f"{path}:mine"
        if form != "file":
            given = run_as_main(path.read_text(), path, in_cells=form == "notebook")
        versions.append(version_of(given))
    assert (versions[0] == versions[1]) == (verdict == "keep")


def test_another_process_finds_the_same_version(tmp_path):
    """Whatever it has imported, computed or hashed before."""
    for name, text in {**MODULES, "mine": SOURCE}.items():
        write(tmp_path / f"{name}.py", text)
    script = """
        import sys, mine
        from nnsweep.engine.sweep import plan_sweep
        if sys.argv[1] == "2":
            import multiprocessing, pickle, numpy.random
            mine.mine(numpy.random.default_rng(), 3), pickle.dumps(mine.Model(1)), mine.norm.rvs()
        print(plan_sweep(mine.mine, {"N": 3}, 1, 1).snapshot.versions)
    """
    command = [sys.executable, write(tmp_path / "script.py", script)]
    one, other = (
        call([*command, k], tmp_path, env=os.environ | {"PYTHONHASHSEED": k}) for k in "12"
    )
    assert one == other and "experiment" in one


PROBE = """
import nnsweep as nn
from nnsweep.engine.sweep import plan_sweep
from nnsweep.experiments import BUILT_IN
from nnsweep.kernels.gram import spin_gram
import numpy as np
out = np.zeros((1, 1))
spin_gram(np.ones((1, 5)), np.arange(1), 5, out)
versions = plan_sweep(BUILT_IN["storage"], {"N": 5, "p": 2}, 1, 1).snapshot.versions
print(str(versions).replace(" ", ""), out.item(), len(spin_gram.stats.cache_misses))
"""


@pytest.fixture
def probe(tmp_path):
    """Runs a copy of the package; gives its versions, a kernel's result, and its compilations."""
    shutil.copytree(ROOT / "nnsweep", tmp_path / "nnsweep", ignore=shutil.ignore_patterns("*.pyc"))

    def run(cache=tmp_path / "cache"):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
        return call([sys.executable, "-c", PROBE], tmp_path, env=environment).split()

    return run


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_an_edit_to_nnsweep_recompiles_what_it_touches_and_recomputes_nothing(probe, tmp_path):
    versions, result, compiled = probe()
    assert (result, compiled) == ("5.0", "1")
    for name in (
        "figures/style.py",
        "engine/run.py",
        "studies/storage.py",
        "__init__.py",
        "boltzmann/phases.py",
    ):
        with (tmp_path / "nnsweep" / name).open("a") as file:
            file.write("EDITED = True\n")
    assert probe() == [versions, "5.0", "0"]

    edit(
        tmp_path / "nnsweep/kernels/jit.py",
        "builder.ctpop(args[0])",
        "builder.ctpop(builder.not_(args[0]))",
    )
    new_versions, result, _ = probe()
    assert new_versions == versions  # it is for the pinned outputs to notice
    assert result == "-123.0"


def test_kernels_run_where_no_cache_can_be_written(probe, tmp_path):
    blocked = write(tmp_path / "a file", "") / "cache"
    assert probe(blocked)[1] == "5.0"
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize(
    "definition",
    [
        "import types; it = types.SimpleNamespace(beta=VALUE, act=lambda x: x)",
        "import collections; it = collections.defaultdict(lambda: 0, beta=VALUE)",
        "class Settings(dict): ...\nit = Settings(beta=VALUE)",
        "import typing\nclass Model(typing.NamedTuple):\n  x: int\n"
        "  def f(self): return VALUE\nit = Model(0)",
        "def it(): ...\nit.beta = VALUE",
        "import numba\n@numba.njit\ndef it(): return VALUE",
        "import numba\n@numba.vectorize\ndef it(x): return VALUE",
        "import numpy; it = numpy.vectorize(lambda x: VALUE)",
        "import functools; it = functools.partial(max, VALUE)",
        "import enum\nclass it(enum.Enum):\n  a = VALUE",
        "import numba; it = numba.njit(numba.float64[(slice(None),) * VALUE](numba.float64["
        "(slice(None),) * VALUE]))(lambda x: x)",
        "class it:\n  @property\n  def f(self): return VALUE",
        "import contextlib\n@contextlib.contextmanager\ndef it(): yield VALUE",
        "import scipy.stats; it = scipy.stats.norm(VALUE)",
        "import scipy.sparse; it = VALUE * scipy.sparse.eye_array(2)",
        "import functools as f; it = f.update_wrapper(f.partial(max, VALUE), max)",
        "it = [VALUE]; it.append(it)",
        "import pandas; it = pandas.DataFrame({'x': [VALUE]})",
    ],
)
def test_values_inside_objects_count(definition):
    source = definition + "\ndef mine(rng, N): return {'x': it}"
    one, again, two = (version_of(run_as_main(source.replace("VALUE", k), "")) for k in "112")
    assert one == again != two


def test_a_sparse_matrix_is_the_same_after_use():
    source = "import scipy.sparse as sp; J = sp.csr_array(([1, 2], [1, 0], [0, 2]))\n{}\n"
    source += "def mine(rng, N): return {{'x': J.sum()}}"
    fresh, used = (version_of(run_as_main(source.format(use), "")) for use in ("", "J.max()"))
    assert fresh == used


def test_workers_and_the_store_see_a_module_as_it_is_in_memory(tmp_path):
    write(tmp_path / "settings.py", "beta = 1")
    script = """
        import nnsweep as nn, settings
        def mine(rng):
            return {"x": settings.beta}
        for settings.beta in (2, 3):
            print(nn.sweep(mine, {}, 1, store="store").x.item())
    """
    printed = call([sys.executable, write(tmp_path / "script.py", script)], tmp_path)
    assert printed.split()[:2] == ["2", "3"]


@pytest.mark.parametrize(
    ("imports", "use"),
    [("lazy import settings", "settings.beta()"), ("lazy from settings import beta", "beta()")],
)
def test_lazy_imports_count_and_reach_the_workers(tmp_path, imports, use):
    script = f"""
        import nnsweep as nn
        {imports}
        def mine(rng):
            return {{"x": {use}}}
        print(nn.sweep(mine, {{}}, 2, store="store", cores=2).x.max().item())
    """
    command = [sys.executable, write(tmp_path / "script.py", script)]
    for value in (2, 30):
        write(tmp_path / "settings.py", f"lazy import math\ndef beta(): return math.ceil({value})")
        printed = call(command, tmp_path)
        assert str(value) in printed.splitlines()
    assert "beta" in printed, "it names what has changed"


def test_annotations_may_name_what_only_type_checkers_import(client):
    source = """if True:
        def rule(patterns: Spins, gain: float = 1) -> Matrix:
            return gain * patterns.T @ patterns
        def seen(network: Network) -> Values:
            return {"largest": network.couplings.max()}
        mine = {"rule": rule, "observe": seen}
    """
    found = nn.sweep("retrieval", run_as_main(source, "") | {"N": 9, "p": 1}, 1, client=client)
    assert found.overlap == 1 and found.largest > 0


def test_two_folders_may_hold_helpers_of_one_name(tmp_path):
    for name, value in (("a", 1), ("b", 2)):
        write(tmp_path / name / "helper.py", f"VALUE = {value}")
        write(tmp_path / name / "mine.py", "import helper\ndef f(rng): return {'x': helper.VALUE}")
    assert [find_experiment(f"{name}/mine.py:f", tmp_path)(None)["x"] for name in "aba"] == [
        1,
        2,
        1,
    ]


def test_declarations_have_an_identity_of_their_own():
    def measure(rng, N):
        return {"x": 1}

    one, half = (nn.experiment(transition=nn.Transition(exponent=e))(measure) for e in (1, 0.5))
    assert version_of(one) == version_of(half)
    assert study_version(one.study) != study_version(half.study)
