"""Where compiled kernels are kept, and what can be told from that folder without numba."""

import os
import time
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

LONGEST_WAIT = 120  # seconds, for a process that is compiling but may have been suspended


def cache_folder() -> Path:
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("nnsweep")
    return Path(root).absolute() / "kernels"


def is_compiling() -> bool:
    """Whether some process that shares this cache is compiling a kernel."""
    with suppress(OSError):
        locks = cache_folder().glob("*.lock")
        return any(time.time() - each.stat().st_mtime < LONGEST_WAIT for each in locks)
    return False


def nothing_is_compiled() -> bool:
    return not any(cache_folder().glob("*"))
