"""A file as the source of `retrieval`'s patterns."""

import logging
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nnsweep.experiments.parameters import pattern_count


def load_patterns(
    patterns: Path | None = None, binarise: str | float = "midpoint"
) -> NDArray[np.int8] | None:
    if patterns is None:
        return None
    from nnsweep.tables.pattern_files import read_patterns  # slow to import

    found = read_patterns(patterns, binarise)
    logging.getLogger("nnsweep").warning(found.account)  # so that it is also seen from Python
    return found.spins


def size_of_patterns(
    m: float,
    patterns: Path | None = None,
    binarise: str | float = "midpoint",
    N: int | None = None,
    alpha: float = 0,
    p: int | None = None,
) -> dict[str, int]:
    """N, if the file has it and enough patterns for this point."""
    if patterns is None:
        return {}
    count, size = _shape(patterns, binarise, patterns.stat().st_mtime_ns)
    if m or N not in (None, size):
        raise ValueError(f"{patterns.name} decides the bias and N = {size}; leave out m and N")
    if (needed := pattern_count(size, alpha, p)) > count:
        raise ValueError(f"{needed:,} patterns are asked for, and {patterns.name} has {count:,}")
    return {"N": size}


@lru_cache
def _shape(path: Path, binarise: str | float, _modified: int) -> tuple[int, int]:
    from nnsweep.tables.pattern_files import read_patterns

    spins = read_patterns(path, binarise).spins
    return len(spins), spins[0].size
