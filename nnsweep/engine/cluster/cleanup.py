"""Cleaning up after a client that had no chance to, as after `kill -9`."""

import atexit
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from tempfile import TemporaryDirectory
from typing import Any


@contextmanager
def if_killed(*command: str) -> Iterator[None]:
    """Run the command if this process dies inside the block.

    A shell waits for the end of a pipe, which the operating system closes when we die.
    """
    with subprocess.Popen(
        ["/bin/sh", "-c", 'read -r _ || exec "$@"', "sh", *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as watcher:
        try:
            yield
        finally:
            watcher.kill()


@contextmanager
def temporary_folder(**options: Any) -> Iterator[str]:
    """Make a folder that only this user can enter, and that is removed even after a kill.

    The options are those of `TemporaryDirectory`.
    """
    with (
        TemporaryDirectory(ignore_cleanup_errors=True, **options) as folder,
        if_killed("rm", "-rf", "--", folder),
    ):
        yield folder


@cache
def remove_if_killed(folder: str) -> None:
    """Remove a library's temporary folder after a kill. The library does so at a normal exit."""
    until_exit = ExitStack()
    until_exit.enter_context(if_killed("rm", "-rf", "--", folder))
    atexit.register(until_exit.close)
