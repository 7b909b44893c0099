"""A pool of workers is kept for a while after its sweep, so that the next need not start one."""

import atexit
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from importlib import invalidate_caches

from nnsweep.engine.cluster.local import dask_settings, set_restarting
from nnsweep.engine.cluster.pool import Pool, open_pool
from nnsweep.engine.cluster.settings import Cluster
from nnsweep.engine.code.modules import is_users
from nnsweep.engine.tasks import forget_payload


@dataclass(frozen=True)
class Request:
    cluster: Cluster
    fewest: int
    most: int
    """The numbers of local workers that will do."""
    own_code: bool
    """Whether they will run code of the user's."""
    keep_seconds: float


@dataclass
class _OpenPool:
    pool: Pool
    stack: ExitStack
    request: Request
    workers: int
    surroundings: tuple = field(default_factory=lambda: _surroundings())
    timer: threading.Timer | None = None

    def suits(self, request: Request) -> bool:
        """A user's code may have left its mark on a worker, so built-in code does not follow it."""
        if (request.cluster, _surroundings()) != (self.request.cluster, self.surroundings):
            return False
        if self.request.own_code and not request.own_code:
            return False
        if not request.cluster.is_local:
            return self.pool.client.status == "running"
        with suppress(Exception):  # the scheduler is gone
            alive = len(self.pool.client.nthreads())
            return request.fewest <= alive == self.workers <= request.most
        return False


_idle: list[_OpenPool] = []  # at most one
_lock = threading.RLock()
os.register_at_fork(after_in_child=_idle.clear)


@contextmanager
def borrow(request: Request) -> Iterator[Pool]:
    """The pool that was kept if it suits, or else a new one. After an error it is not kept."""
    with _lock:
        if _idle and not _idle[0].suits(request):
            close_idle()
        kept = _idle.pop() if _idle else None
    if kept:
        assert kept.timer
        kept.timer.cancel()
        kept.request = request
        kept.pool.reset_patience()
    else:
        stack = ExitStack()
        pool = stack.enter_context(open_pool(request.cluster, request.fewest))
        kept = _OpenPool(pool, stack, request, request.fewest)
    with ExitStack() as closing:
        closing.enter_context(kept.stack)
        with dask_settings():
            set_restarting(kept.pool.client, True)
            yield kept.pool
            if request.keep_seconds and _put_to_rest(kept):
                closing.pop_all()


def _put_to_rest(kept: _OpenPool) -> bool:
    """Returns whether it can be used again."""
    if kept.request.cluster.is_local:
        set_restarting(kept.pool.client, False)
        try:
            kept.pool.client.run(_tidy_worker, kept.request.own_code)
        except OSError:
            return False
    with _lock:
        close_idle()
        kept.timer = threading.Timer(kept.request.keep_seconds, close_idle)
        kept.timer.daemon = True
        kept.timer.start()
        _idle.append(kept)
    atexit.unregister(close_idle)
    atexit.register(close_idle)  # the last to be registered runs first, so before Dask's own
    return True


def close_idle() -> None:
    with _lock:
        while _idle:
            kept = _idle.pop()
            assert kept.timer
            kept.timer.cancel()
            kept.stack.close()


def _surroundings() -> tuple:
    """What workers take from this process when they start."""
    return os.getcwd(), tuple(sys.path)  # noqa: PTH109


def _tidy_worker(own_code: bool) -> None:
    """Free the sweep's data, and forget the user's modules, which may be edited before the next."""
    forget_payload()
    for name in [name for name in list(sys.modules) if own_code and is_users(name)]:
        if getattr(sys.modules[name], "__spec__", None) and name not in ("__main__", "__mp_main__"):
            del sys.modules[name]
    invalidate_caches()
