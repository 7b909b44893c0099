"""Which edits start a new generation, and which machine code is served."""

import os
import shutil
import sys
from textwrap import dedent

import pytest

import nnsweep as nn
from nnsweep.engine.identity import identity, study_identity
from nnsweep.experiments import find_experiment
from tests.helpers import ROOT, call, write

NOTEBOOK = """
    import functools
    import numpy as np
    SCALE, TABLE, NAMES, UNUSED = 2, np.arange(3), {"a", "b"}, 0

    class Model:
        gain = 3
        @staticmethod
        def field(x):
            return x + 4

    @functools.cache
    def helper(x):
        return x * SCALE

    def make(offset):
        def mine(rng, N, rate=5):
            return {"x": sum(helper(k) for k in TABLE) + offset + Model.field(len(NAMES))}
        return mine

    mine = make(6)
    def figure():
        return "red"
"""


def identity_in_notebook(source, cell="<cell 1>"):
    namespace = {"__name__": "__main__"}
    exec(compile(dedent(source), cell, "exec"), namespace)
    return identity(find_experiment(namespace["mine"]), seed=1)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 2,", "= 2.5,"),
        ("arange(3)", "arange(4)"),
        ('"b"', '"c"'),
        ("gain = 3", "gain = 1"),
        ("x + 4", "x - 4"),
        ("x * SCALE", "x / SCALE"),
        ("make(6)", "make(7)"),
        ("sum(", "max("),
    ],
)
def test_an_edit_to_what_a_function_uses_is_seen(old, new):
    assert identity_in_notebook(NOTEBOOK.replace(old, new)) != identity_in_notebook(NOTEBOOK)


def test_other_cells_and_line_numbers_are_not():
    edited = "\n\n" + NOTEBOOK.replace('"red"', '"blue"').replace("}, 0", "}, 1")
    assert identity_in_notebook(edited, "<cell 9>") == identity_in_notebook(NOTEBOOK)


def test_a_file_and_its_neighbours_count(tmp_path):
    code = "from nnsweep.experiments import *; from nnsweep.engine.identity import identity as i;"
    command = [sys.executable, "-c", code + "print(i(find_experiment('lab/mine.py:f'), 1))"]
    mine = (
        "def f(rng):\n    import shapes\n    return {'x': shapes.K, 'y': 'a' in {'a', 'b', 'c'}}\n"
    )
    write(tmp_path / "lab/mine.py", mine)
    write(tmp_path / "lab/shapes.py", "K = 1")
    first = call(command, tmp_path)
    assert call(command, tmp_path) == first
    write(tmp_path / "lab/shapes.py", "K = 2")
    assert call(command, tmp_path) != first


PROBE = """
import nnsweep as nn
from nnsweep.engine.identity import identity
from nnsweep.experiments import BUILT_IN
from nnsweep.kernels.gram import spin_gram
import numpy as np
out = np.zeros((1, 1))
spin_gram(np.ones((1, 5)), np.arange(1), 5, out)
print(identity(BUILT_IN["storage"], 1), out.item(), len(spin_gram.stats.cache_misses))
"""


@pytest.fixture
def probe(tmp_path):
    """Runs a copy of the package; gives its generation, a kernel's result, and its compilations."""
    shutil.copytree(ROOT / "nnsweep", tmp_path / "nnsweep", ignore=shutil.ignore_patterns("*.pyc"))

    def run(cache=tmp_path / "cache"):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
        return call([sys.executable, "-c", PROBE], tmp_path, env=environment).split()

    return run


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_only_an_edit_to_the_physics_recomputes_and_recompiles(probe, tmp_path):
    generation, result, compiled = probe()
    assert (result, compiled) == ("5.0", "1")
    for name in (
        "figures/style.py",
        "engine/run.py",
        "studies/storage.py",
        "__init__.py",
    ):
        with (tmp_path / "nnsweep" / name).open("a") as file:
            file.write("EDITED = True\n")
    assert probe() == [generation, "5.0", "0"]

    edit(
        tmp_path / "nnsweep/kernels/jit.py",
        "builder.ctpop(args[0])",
        "builder.ctpop(builder.not_(args[0]))",
    )
    new_generation, result, _ = probe()
    assert new_generation != generation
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
        "import numpy; it = numpy.random.default_rng(VALUE)",
        "import pandas; it = pandas.DataFrame({'x': [VALUE]})",
    ],
)
def test_values_inside_objects_count(definition):
    source = definition + "\ndef mine(rng): return {'x': it}"
    one, again, two = (identity_in_notebook(source.replace("VALUE", value)) for value in "112")
    assert one == again != two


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
    def measure(rng):
        return {"x": 1}

    one, half = (nn.experiment(transition=nn.Transition(exponent=e))(measure) for e in (1, 0.5))
    assert identity(one, 1) == identity(half, 1)
    assert study_identity(one.study) != study_identity(half.study)
