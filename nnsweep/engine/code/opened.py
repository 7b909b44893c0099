"""The files that a user's code opens. Workers notice them, and the client takes their checksums."""

import fnmatch
import glob
import hashlib
import logging
import os
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from nnsweep.declarations.loading import visible_files
from nnsweep.engine.code.modules import in_library

SYSTEM_FOLDERS = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/lib/", "/usr/share/")
CODE_SUFFIXES = (".py", ".pyc", ".nbi", ".nbc")  # the last two are numba's cache
LISTINGS = ("glob.glob/2", "pathlib.Path.glob", "pathlib.Path.rglob", "os.listdir", "os.scandir")
# A listing is recorded as a path, in which this mark stands between the folder and the pattern.
MATCHES = "?"
CHANGED = "changed during the run"

log = logging.getLogger("nnsweep")
_watching = threading.local()


@dataclass
class Opened:
    """The files that some code has read and written."""

    read: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each point's key, the paths that were read, with their times of last modification."""
    written: set[str] = field(default_factory=set)
    key: str = ""
    """The key of the point that is being computed."""


@contextmanager
def watching() -> Iterator[Opened]:
    """Record the files that this thread opens. Those that a library in C opens may be missed."""
    _install_hook()
    _watching.opened = opened = Opened()
    try:
        yield opened
    finally:
        _watching.opened = None


@cache
def _install_hook() -> None:
    sys.addaudithook(_notice)


def _notice(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "os.rename", *LISTINGS):
        return
    if not (opened := getattr(_watching, "opened", None)):
        return
    if event in LISTINGS:
        return _notice_listing(opened, event, arguments)
    name = arguments[event == "os.rename"]
    # The file does not exist, or it was opened by its descriptor.
    with suppress(OSError, TypeError):
        path = os.path.abspath(os.fsdecode(name))  # noqa: PTH100
        if path.startswith(SYSTEM_FOLDERS) or path.endswith(CODE_SUFFIXES) or in_library(path):
            return
        if event == "os.rename" or arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_CREAT):
            opened.written.add(path)
        elif Path(path).is_file():
            opened.read.setdefault(opened.key, {})[path] = Path(path).stat().st_mtime_ns


def _notice_listing(opened: Opened, event: str, arguments: tuple[Any, ...]) -> None:
    """Record a search of a folder by the user's own code, since a new file there may matter."""
    caller = sys._getframe(2)
    while caller.f_back and caller.f_globals.get("__name__", "").startswith(("glob", "pathlib")):
        if event.startswith("os.") and caller.f_code.co_name != "iterdir":
            # This is one step of a search by pattern, and the search has an event of its own.
            return
        caller = caller.f_back
    if caller.f_code.co_filename.startswith("<frozen") or in_library(caller.f_code.co_filename):
        return
    with suppress(TypeError):  # The folder may be given by its descriptor.
        if event == "glob.glob/2":
            whole = Path(os.fsdecode(arguments[2] or ""), os.fsdecode(arguments[0]))
            folder = next(each for each in whole.parents if not glob.has_magic(str(each)))
            pattern = str(whole.relative_to(folder))
        else:
            folder = Path(os.fsdecode(arguments[0] or ""))
            pattern = "*" if event.startswith("os.") else "**/" * ("rglob" in event) + arguments[1]
        opened.read.setdefault(opened.key, {})[f"{folder.absolute()}/{MATCHES}/{pattern}"] = 0


class InputFiles:
    """The files that the user's code has read in one run, with the checksums that they had then."""

    def __init__(self) -> None:
        self._started = time.time_ns()
        self.written: set[str] = set()
        """The files that the code has written. They are its own logs or caches, and not inputs."""
        self._by_part: dict[str, dict[str, str]] = {}

    def add(self, parts: Iterable[str], read: Mapping[str, int]) -> None:
        """Record that these parts have read these files, and mark those that changed meanwhile."""
        for path in self._not_written(read):
            if not (now := checksum(Path(path))):
                continue  # Only the workers can see this file.
            replaced = False
            if modified := read[path]:  # A listing has no time of modification.
                state = Path(path).stat()
                replaced = state.st_mtime_ns != modified and state.st_ctime_ns > self._started
            for part in parts:
                known = self._by_part.setdefault(part, {})
                if (replaced or known.setdefault(path, now) != now) and known.get(path) != CHANGED:
                    log.warning("%s has changed during the run; the next will start afresh", path)
                    known[path] = CHANGED

    def of(self, parts: Iterable[str]) -> dict[str, str]:
        """Return the checksums of the files that these parts have read, by their paths.

        A project may move, so paths below the working directory are made relative to it.
        """
        pairs = [pair for part in parts for pair in self._by_part.get(part, {}).items()]
        known, here = merge_checksums(pairs), f"{Path.cwd()}/"
        return {path.removeprefix(here): known[path] for path in self._not_written(known)}

    def _not_written(self, paths: Iterable[str]) -> list[str]:
        """Leave out the files that the code has written, and the listings that would show one."""

        def is_written(path: str) -> bool:
            if (pattern := path.replace(f"/{MATCHES}/", "/")) == path:
                return path in self.written
            return any(fnmatch.filter(self.written, pattern.replace("**/", "")))

        return sorted(path for path in paths if not is_written(path))


def merge_checksums(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return one checksum for each path. If any of them is the mark CHANGED, that one is kept."""
    return dict(sorted(pairs, key=lambda pair: pair[1] == CHANGED))


def changed_files(checksums: Mapping[str, str]) -> list[str]:
    """Return the files whose checksums have changed. A missing file is left to the spot check."""
    return [path for path, was in checksums.items() if checksum(Path(path)) not in (was, None)]


def checksum(path: Path) -> str | None:
    """Hash a file, the visible files in a folder, or a listing. Return None if there is nothing."""
    try:
        if MATCHES in path.parts:
            at = path.parts.index(MATCHES)
            folder, pattern = Path(*path.parts[:at]), "/".join(path.parts[at + 1 :])
            names = sorted(glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
            return hashlib.sha256(repr(names).encode()).hexdigest()[:32] if names else None
        if path.is_dir():
            inside = [(str(each.relative_to(path)), checksum(each)) for each in visible_files(path)]
            return hashlib.sha256(repr(inside).encode()).hexdigest()[:32]
        state = path.stat()
        return _checksum(path.absolute(), state.st_size, state.st_mtime_ns, state.st_ctime_ns)
    except OSError:
        return None


@lru_cache(maxsize=2**16)
def _checksum(path: Path, *_state: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
