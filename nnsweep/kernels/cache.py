"""The kernels' machine code on disk, in a folder that workers on many machines may share.

numba's own cache numbers its files through an index, so two processes that save at once can take
the same number and break it for good. Here a file is named after all that decides its content, and
appears whole or not at all. Locks only save time, since a cluster's file system may have none.
"""

import fcntl
import hashlib
import pickle
import re
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import llvmlite
import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.serialize import dumps
from numba.core.sigutils import normalize_signature

from nnsweep.kernels.cache_folder import LONGEST_WAIT, cache_folder

PACKAGE = Path(__file__).parents[1]
IMPORT = re.compile(r"from (nnsweep[\w.]*) import (\([^)]*|.*)")


@cache
def source_version(file: str) -> str:
    """A kernel holds the helpers and constants of other files, so their text counts too.

    Those are the files that its own imports, and so on through every file that uses numba.
    """
    texts, waiting = dict[Path, str](), [Path(file)]
    while waiting:
        if (path := waiting.pop()) in texts or not path.is_file():
            continue
        texts[path] = text = path.read_text(encoding="utf-8")
        if "kernels.jit" in text or "import numba" in text:
            for module, names in IMPORT.findall(text):
                stem = PACKAGE.parent.joinpath(*module.split("."))
                waiting += [stem.with_suffix(".py")]
                waiting += [stem / f"{name}.py" for name in re.findall(r"\w+", names)]
    return hashlib.sha256("".join(sorted(texts.values())).encode()).hexdigest()


class KernelCache(NullCache):
    """One file for each signature of a function and each kind of CPU."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.folder = function, cache_folder()
        self.version = source_version(function.__code__.co_filename)  # before anything is edited

    def file(self, signature: Any, context: Any) -> Path:
        function, (arguments, returned) = self.function, normalize_signature(signature)
        key = (
            (function.__module__, function.__qualname__, function.__code__.co_firstlineno),
            self.version,
            dumps([cell.cell_contents for cell in function.__closure__ or ()]),
            [str(kind) for kind in (*arguments, returned)],
            context.codegen().magic_tuple(),  # the CPU's name and features
            (sys.version_info[:2], numba.__version__, llvmlite.__version__),
            numba.config.BOUNDSCHECK,
        )
        digest = hashlib.sha256(repr(key).encode()).hexdigest()
        return self.folder / f"{function.__name__}-{digest[:24]}"

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        context.refresh()
        try:
            pickled = zlib.decompress(self.file(signature, context).read_bytes())
        except OSError, zlib.error:  # zlib has a checksum: a damaged file is compiled again
            return None
        return CompileResult._rebuild(context, *pickle.loads(pickled))

    def save_overload(self, signature: Any, compiled: CompileResult) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that hold in this process alone
            return
        file = self.file(signature, compiled.target_context)
        draft = file.with_suffix(f".{uuid4().hex}")
        with suppress(OSError):  # on a full or read-only disk, each process compiles for itself
            try:
                draft.write_bytes(zlib.compress(dumps(compiled._reduce()), level=1))
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)


class CachedKernel(CPUDispatcher):
    """A compiled function. While one process compiles it, the others wait for the result.

    numba has no public way to store machine code elsewhere, hence `_cache`, `_reduce` and
    `_rebuild`.
    """

    def __init__(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> None:
        super().__init__(function, *arguments, **options)
        self._cache = KernelCache(function)
        self.while_waiting: Callable[[], object] = lambda: None
        """Useful work for the time in which another process is compiling this kernel."""

    def compile(self, signature: Any) -> Any:
        # numba's lock comes first, or two threads could each hold what the other waits for.
        file = self._cache.file(signature, self.targetctx)
        with global_compiler_lock, _turn_to_write(file, self.while_waiting):
            return super().compile(signature)


@contextmanager
def _turn_to_write(file: Path, while_waiting: Callable[[], object]) -> Iterator[None]:
    """Wait until the file exists, or no other process is at work on it."""
    deadline = time.monotonic() + LONGEST_WAIT
    with ExitStack() as stack:
        with suppress(OSError):  # no locks, or no folder to write to
            if not file.exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                lock = stack.enter_context(file.with_suffix(".lock").open("w"))
                stack.callback(_remove, file.with_suffix(".lock"))
                while not (file.exists() or _acquire(lock) or time.monotonic() > deadline):
                    while_waiting()
                    time.sleep(0.05)
        yield


def _remove(lock: Path) -> None:
    with suppress(OSError):
        lock.unlink()


def _acquire(lock: Any) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
