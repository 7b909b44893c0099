"""Messages between running tasks and their client, which the scheduler passes on."""

import asyncio
from collections.abc import Callable
from typing import Any

from distributed import Client, Queue, get_worker

ANSWER_SECONDS = 60
JOB_START = "NNSWEEP_JOB_START"
"""The variable in which a batch job notes the time of its start."""


class ClientEnd:
    """The client's end of the channel, which receives results and asks tasks to share work."""

    def __init__(self, client: Client) -> None:
        self._client, self._queue = client, Queue(client=client)
        self.name: str = self._queue.name
        self._asked: list[str] = []

    def receive(self) -> list[tuple[str, bytes]]:
        """Return the messages that have arrived, with their tasks' keys. It does not wait."""
        return self._queue.get(batch=True)

    def ask_to_share(self, tasks: list[str]) -> None:
        """Ask the tasks with these keys to hand back work for idle workers."""
        if tasks != self._asked:
            self._client.set_metadata(self.name, tasks)
            self._asked = tasks

    def close(self) -> None:
        self._queue.close()


class TaskEnd:
    """A task's end of the channel.

    A `Queue` would start a client in each worker, so this uses the worker's own connection.
    """

    def __init__(self, name: str) -> None:
        self._name, self._worker = name, get_worker()
        self._task = self._worker.get_current_task()

    def send(self, message: bytes) -> bool:
        """Send a message, and return whether that worked.

        The call waits until the scheduler has the message, so that a crash cannot lose it.
        """
        put = self._worker.scheduler.queue_put
        return self._call(put, name=self._name, data=(self._task, message)) is not False

    def is_asked_to_share(self) -> bool:
        get = self._worker.scheduler.get_metadata
        return self._task in (self._call(get, keys=[self._name], default=[]) or [])

    def _call(self, remote: Callable[..., Any], **arguments: Any) -> Any:
        try:
            loop = self._worker.loop.asyncio_loop  # type: ignore[attr-defined]
            call = asyncio.run_coroutine_threadsafe(remote(**arguments), loop)
            return call.result(ANSWER_SECONDS)
        except Exception:  # the run has ended, or the worker is closing
            return False
