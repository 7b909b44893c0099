"""What an experiment is given as `replica`, and the work that its points share."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any

import numpy as np

from nnsweep.declarations import ExperimentError
from nnsweep.engine.streams import DisorderSeed, stream


class SharedWork:
    """A cache of the work that the points of one replica and one disorder have in common."""

    def __init__(self, seed: int, disorder: str, number: int) -> None:
        self.seed = DisorderSeed(seed, disorder, number)
        self.cache: dict[Any, Any] = {}
        # Some arguments are keyed by their id. They are kept beside the result, so that no other
        # object can get that id.
        self._results: dict[Callable, dict[Hashable, tuple[Any, tuple]]] = {}

    def call(self, function: Callable[..., Any], *arguments: Any, keep_all: bool = True) -> Any:
        """Return the cached result of a call. Without `keep_all`, only the latest one is kept."""
        known, key = self._results.setdefault(function, {}), tuple(map(_key, arguments))
        if key not in known:
            while known and not keep_all:
                self._forget(known.popitem()[1][0])
            known[key] = function(*arguments), arguments
        return known[key][0]

    def _forget(self, result: Any) -> None:
        """Drop every entry that was computed from `result`, since it would keep that in memory."""
        pieces = result if isinstance(result, tuple) else (result,)
        dropped = {id(each) for each in pieces if not isinstance(each, _PLAIN)}
        for known in self._results.values():
            for key in [key for key, (_, given) in known.items() if dropped & {*map(id, given)}]:
                if entry := known.pop(key, None):
                    self._forget(entry[0])


class ReplicaAtPoint:
    """The engine's implementation of `declarations.Replica`."""

    def __init__(self, work: SharedWork, key: str, data: Any) -> None:
        self._key, self.data = key, data
        self.seed, self.cache, self.shared = work.seed, work.cache, work.call
        self.number = work.seed.replica

    @cached_property
    def noise(self) -> np.random.Generator:
        return stream("noise", self.seed.root, self._key, self.number)


_PLAIN = (bool, int, float, str, bytes, type(None), np.generic)


def _key(argument: Any) -> Any:
    """Return a cache key: the value of a number, an array or a container, or else the id."""
    if isinstance(argument, _PLAIN):
        return type(argument), argument
    if not isinstance(argument, (np.ndarray, list, tuple, dict, np.random.Generator)):
        return id(argument)
    if isinstance(argument, np.ndarray):
        return argument.dtype, argument.shape, argument.tobytes()
    if isinstance(argument, np.random.Generator):
        raise ExperimentError(
            "shared work cannot take a generator, which it would advance at some points only; "
            "pass replica.seed, and call its .generator()"
        )
    return type(argument), *map(_key, argument.items() if isinstance(argument, dict) else argument)
