"""The processes that summarise and draw, beside the workers that simulate.

They stay for the whole run, since imports, fonts and theory would otherwise cost each sweep more
than its figures do. This module imports little, so that they need not load Snakemake.
"""

import gc
import multiprocessing
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

from nnsweep.engine.cluster.forkserver import as_plain_main, start_forkserver


class StageError(Exception):
    """Its text says why a stage has failed."""


class StageProcess:
    """Calls functions of the pipeline, named as in "report.report", one after another."""

    def __init__(self) -> None:
        start_forkserver()
        context = multiprocessing.get_context("forkserver")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,))
        with theirs, as_plain_main():
            self._process.start()

    def call(self, stop: threading.Event, function: str, *arguments: object) -> Any:
        try:
            self._pipe.send((function, arguments))
            while not self._pipe.poll(0.1):
                if stop.is_set():
                    raise StageError
            result, fault = self._pipe.recv()
        except EOFError, OSError:
            raise StageError(f"the process for {function} has died") from None
        if fault:
            raise StageError(fault)
        return result

    def close(self) -> None:
        """An idle process ends when its pipe closes."""
        self._pipe.close()

    def kill(self) -> None:
        self._process.kill()


class StageProcesses:
    """Up to so many at a time. A new one starts only if all the others are busy."""

    def __init__(self, most: int) -> None:
        self._turns, self._idle = threading.Semaphore(most), list[StageProcess]()

    @contextmanager
    def one(self) -> Iterator[StageProcess]:
        with self._turns:
            try:
                process = self._idle.pop()
            except IndexError:
                process = StageProcess()
            try:
                yield process
            except BaseException:
                process.kill()
                raise
            self._idle.append(process)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it is for the workflow to stop its stages
    gc.set_threshold(50_000)  # by default, searches for garbage take 5 % of the drawing time
    with suppress(EOFError, ConnectionError):  # the run has ended
        while True:
            name, arguments = pipe.recv()
            module, _, function = name.partition(".")
            try:
                stage = getattr(import_module(f"nnsweep.pipeline.{module}"), function)
                answer = stage(*arguments), ""
            except (OSError, SystemExit) as error:
                answer = None, str(error)
            except Exception:
                answer = None, traceback.format_exc()
            sys.stderr.flush()
            pipe.send(answer)
