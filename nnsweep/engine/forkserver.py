"""The process that workers are forked from, with their libraries already imported."""

import os
from multiprocessing import forkserver
from unittest.mock import patch

PRELOADED = ["nnsweep.experiments", "nnsweep.engine.tasks", "distributed"]
ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    # By default glibc returns each freed matrix to the system, to be faulted in again.
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "PYTHONSAFEPATH": "1",  # a user's random.py in the working directory is not the library's
}


def start_forkserver() -> None:
    """Returns at once. Called early, it imports on one core while the caller does on another."""
    with patch.dict(os.environ, ENVIRONMENT):
        forkserver.set_forkserver_preload(PRELOADED)
        forkserver.ensure_running()
