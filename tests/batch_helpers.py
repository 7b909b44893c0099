"""What the tests of batch jobs and of killed clients share."""

import io
import logging
import time
from contextlib import contextmanager, suppress

import psutil

from tests.helpers import alive, wait_until

# A call through PyDLL holds the GIL, as a plain numba loop does.
STUCK_IN_C = """
    import ctypes
    import nnsweep as nn

    def stuck(rng, a):
        ctypes.PyDLL(None).system(b"touch stuck")
        while True:
            ctypes.PyDLL(None).sleep(1000)

    nn.sweep(stuck, {{"a": 1}}, replicas=1, cores=1, store="store", cluster={cluster})
"""


def assert_they_end(processes):
    try:
        wait_until(lambda: not alive(processes), seconds=60)
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def scale_until(jobs, workers, condition):
    """Ask for so many workers again and again, as a run does."""
    wait_until(lambda: jobs.scale(workers) or condition(), seconds=60)


def scale_for(jobs, workers, seconds):
    end = time.monotonic() + seconds
    scale_until(jobs, workers, lambda: time.monotonic() > end)


@contextmanager
def logged():
    """What nnsweep logs. While a cluster is open, Dask silences the handler of pytest's caplog."""
    handler = logging.StreamHandler(text := io.StringIO())
    logging.getLogger("nnsweep").addHandler(handler)
    try:
        yield text
    finally:
        logging.getLogger("nnsweep").removeHandler(handler)
