"""What the tests of batch jobs and of killed clients share."""

import time
from contextlib import suppress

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
