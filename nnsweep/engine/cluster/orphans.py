"""No worker outlives its client, even inside compiled code.

Dask loads this module into each worker and each nanny, the process that restarts a worker.
"""

import asyncio
import fcntl
import multiprocessing
import os
import signal
from contextlib import suppress

from distributed import Nanny
from distributed.comm import connect

# asyncio holds only weak references to its tasks, so this set keeps them alive.
_watchers: set[asyncio.Task[None]] = set()


def dask_setup(server: object) -> None:
    if isinstance(server, Nanny):
        _watchers.add(asyncio.create_task(_end_with_scheduler(server)))
    else:
        _end_with_parent()


def _end_with_parent() -> None:
    """Have the operating system end this process when the pipe from its parent closes.

    Dask watches the pipe from a thread, which never runs while compiled code holds the GIL.
    """
    if parent := multiprocessing.parent_process():
        signal.signal(signal.SIGIO, signal.SIG_DFL)
        fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, os.O_ASYNC)


async def _end_with_scheduler(nanny: Nanny) -> None:
    """Close a nanny when its scheduler is gone.

    Dask leaves it to the worker to notice that, which the worker may never do.
    """
    with suppress(OSError):
        line = await connect(nanny.scheduler_addr, **nanny.connection_args)
        await line.read()  # nothing is ever sent, so this waits until the connection breaks
    await nanny.close(reason="scheduler-gone")
