"""The process that workers are forked from, with their libraries already imported."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.machinery import ModuleSpec
from multiprocessing import forkserver, parent_process, util

from nnsweep.engine.cluster.cleanup import remove_if_killed

PRELOADED = ["nnsweep.experiments", "nnsweep.engine.tasks", "nnsweep.engine.version", "distributed"]
ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    # By default glibc returns each freed matrix to the system, to be faulted in again.
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "PYTHONSAFEPATH": "1",  # a user's random.py in the working directory is not the library's
}

_starting = threading.Lock()


def start_forkserver() -> None:
    """Returns at once. Called early, it imports on one core while the caller does on another."""
    with _starting:
        _start_for(os.getpid())


@cache
def _start_for(_process: int) -> None:
    with restoring_environment():
        os.environ.update(ENVIRONMENT)  # multiprocessing takes no environment for its server
        forkserver.set_forkserver_preload(["nnsweep.kernels.warm", *PRELOADED])
        forkserver.ensure_running()
        if parent_process() is None:  # a child shares its parent's folder
            remove_if_killed(util.get_temp_dir())  # it holds the server's socket


def stop_forkserver() -> None:
    """By itself it ends only after its imports, and whoever reads our output would wait for that.

    multiprocessing has no public way to stop it.
    """
    if pid := forkserver._forkserver._forkserver_pid:  # type: ignore[attr-defined]
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


@contextmanager
def restoring_environment() -> Iterator[None]:
    """Put the environment variables back as they are now."""
    before = os.environ.copy()
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def as_plain_main() -> Iterator[None]:
    """Under this name a new process does not run the user's script again, so it needs no guard.

    multiprocessing decides that by the main module's `__spec__`, and has no option for it.
    """
    main = sys.modules["__main__"]
    before, main.__spec__ = getattr(main, "__spec__", None), ModuleSpec("__main__", None)
    try:
        yield
    finally:
        main.__spec__ = before
