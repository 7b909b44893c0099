"""Many processes, on different CPUs, share one folder of compiled kernels."""

import errno
import fcntl
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

from nnsweep.engine.cluster.forkserver import as_plain_main, start_forkserver
from nnsweep.kernels import cache
from nnsweep.kernels.jit import kernel
from tests.helpers import call, write

TYPES = (np.int8, np.int32, np.float32, np.float64)


def doubled_sum(values):
    total = 0.0
    for value in values:
        total += 2 * value
    return total


def use(folder, dtype):
    """As a new process would. Returns how often the kernel was compiled."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cache, "cache_folder", lambda: folder)
        compiled = kernel(doubled_sum)
    assert compiled(np.arange(5).astype(dtype)) == 20
    return len(compiled.stats.cache_misses)


def no_locks(*_):
    raise OSError(errno.ENOLCK, "No locks available")


def use_together(folder, dtype, barrier, locks):
    if not locks:
        # All have compiled before any saves, which is when numba's own cache breaks.
        fcntl.flock, save = no_locks, cache.KernelCache.save_overload
        cache.KernelCache.save_overload = lambda *given: (barrier.wait(120), save(*given))
    barrier.wait(120)
    return use(folder, dtype)


def compilations_at_once(folder, dtypes, locks):
    start_forkserver()
    context = multiprocessing.get_context("forkserver")
    with as_plain_main(), context.Manager() as manager, ProcessPoolExecutor(4, context) as pool:
        barrier = manager.Barrier(len(dtypes))
        runs = [pool.submit(use_together, folder, dtype, barrier, locks) for dtype in dtypes]
        return sum(run.result() for run in runs)


def test_of_workers_that_start_together_only_one_compiles(tmp_path):
    assert compilations_at_once(tmp_path, [np.int8] * 4, locks=True) == 1


def test_signatures_that_are_saved_at_once_without_locks_are_all_kept(tmp_path):
    assert compilations_at_once(tmp_path, TYPES, locks=False) == 4
    assert [use(tmp_path, dtype) for dtype in TYPES] == [0, 0, 0, 0]


def test_each_kind_of_cpu_has_its_own_code(tmp_path):
    script = """
        from nnsweep.kernels.jit import kernel
        double = kernel(lambda x: 2 * x)
        print(double(4), len(double.stats.cache_misses))
    """
    command = [sys.executable, write(tmp_path / "s.py", script)]
    this = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    other = this | {"NUMBA_CPU_NAME": "generic"}
    printed = [call(command, tmp_path, env=cpu) for cpu in (this, other, this, other)]
    assert printed == ["8 1\n", "8 1\n", "8 0\n", "8 0\n"]


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda code: code[:-9], lambda code: code[:900] + b"1234" + code[904:]],
    ids=["empty", "cut", "altered"],
)
def test_a_damaged_file_is_compiled_again(tmp_path, damage):
    use(tmp_path, np.int8)
    (file,) = (path for path in tmp_path.iterdir() if not path.suffix)
    file.write_bytes(damage(file.read_bytes()))
    assert [use(tmp_path, np.int8), use(tmp_path, np.int8)] == [1, 0]


def test_a_compiler_that_never_finishes_is_not_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "LONGEST_WAIT", 0.1)
    use(tmp_path, np.int8)
    (file,) = tmp_path.iterdir()
    file.unlink()
    with file.with_suffix(".lock").open("a") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert use(tmp_path, np.int8) == 1


def test_where_nothing_can_be_written_each_process_compiles(tmp_path):
    folder = write(tmp_path / "a-file", "") / "kernels"
    assert [use(folder, np.int8), use(folder, np.int8)] == [1, 1]
