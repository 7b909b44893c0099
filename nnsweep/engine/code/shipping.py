"""How an experiment travels to the workers."""

import functools
import marshal
import operator
import os
import pickle
import socket
import sys
from annotationlib import Format, get_annotations
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cache
from io import BytesIO
from pathlib import Path
from types import CodeType, FunctionType, LazyImportType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from nnsweep.declarations import ExperimentError
from nnsweep.engine.code.fingerprint import (
    GENERATORS,
    LRU_CACHE,
    Fingerprint,
    fingerprint,
    fixed_signatures,
)
from nnsweep.engine.code.modules import COPY_MARK, is_users, package_of, temporary_imports
from nnsweep.engine.code.opened import checksum
from nnsweep.engine.version import CODE


def this_process() -> tuple[str, int]:
    return socket.gethostname(), os.getpid()


@dataclass(frozen=True)
class Packed:
    """A pickled object, together with the user's modules as they were in memory at that moment."""

    content: bytes = b""
    to_import: Mapping[str, str | None] = field(default_factory=dict)
    """The user's modules that could not be copied, by name, with the checksums of their files."""
    fault: str = ""
    """The reason why the object cannot be sent at all, or "" if it can."""
    origin: tuple[str, int] = field(default_factory=this_process)

    def unpack(self) -> tuple[Any, list[Any]]:
        """Return the object, and the random generators that were pickled with it."""
        elsewhere = self.origin != this_process()
        for name in self.to_import if elsewhere else ():
            sys.modules.pop(name, None)
        item, imported, generators = pickle.loads(self.content)
        for name, module in imported.items():
            if not self.to_import and (elsewhere or name not in sys.modules):
                setattr(module, COPY_MARK, True)
                sys.modules[name] = module
        for name, was in self.to_import.items():
            if (file := _file_of(name)) and checksum(file) != was:
                raise ExperimentError(f"{file} has changed since the run began; start it again")
        return item, generators


def pack(item: object, fingerprints: Iterable[Fingerprint]) -> Packed:
    """Pickle an object for the workers, with copies of the user's modules where that is possible.

    Call it within `temporary_imports`, with the fingerprints of the user's code in the object.
    """
    fingerprints = list(fingerprints)
    packages = {name for each in fingerprints for name in each.packages} & set(sys.modules)
    packages -= {"__main__", *cloudpickle.list_registry_pickle_by_value()}
    imported = {name: module for each in fingerprints for name, module in each.imported.items()}
    with suppress(Exception), ExitStack() as registered:
        for name in packages:
            cloudpickle.register_pickle_by_value(sys.modules[name])
            registered.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        return Packed(_dumps(item, imported))
    files = {name: _file_of(name) for name in list(sys.modules) if package_of(name) in packages}
    try:
        checksums = {name: checksum(file) for name, file in files.items() if file}
        return Packed(_dumps(item, imported), checksums)
    except Exception as error:
        return Packed(
            fault=f"uses an object that cannot be sent to workers ({error}). "
            "Define that object in another file, and import it from there."
        )


def pack_now(item: object, name: str) -> Packed:
    """Pack an object that needs no version, such as a study or loaded data, or raise an error."""
    with temporary_imports():
        packed = pack(item, [fingerprint(item)])
    if packed.fault:
        raise ExperimentError(f"{name} {packed.fault}")
    return packed


def _file_of(module: str) -> Path | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file) if file else None


def _dumps(item: object, imported: dict[str, ModuleType]) -> bytes:
    with BytesIO() as file:
        pickler = _Pickler(file)
        # Pickle reaches the list of generators last, and by then the list is complete.
        pickler.dump((item, imported, pickler.generators))
        return file.getvalue()


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: BytesIO) -> None:
        super().__init__(file)
        self.generators: list[Any] = []

    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, GENERATORS):
            self.generators.append(item)
        if isinstance(item, CodeType):  # cloudpickle would drop the file name that tracebacks show
            return marshal.loads, (marshal.dumps(item),)
        if isinstance(item, LazyImportType):  # Pickle cannot send it, so the import is done now.
            return operator.getitem, ([item.resolve()], 0)
        if isinstance(item, FunctionType) and is_users(item.__module__):
            _settle_annotations(item)
        # Pickle would send a ufunc or a cached function by its name in the user's script, which
        # workers do not have.
        if isinstance(item, np.ufunc) and (library := _library_with(item)):
            return getattr, (library, item.__name__)
        if type(item) is LRU_CACHE and is_users(item.__module__):
            return _cached, (item.__wrapped__, item.cache_parameters())
        if type(item) is functools.cached_property:  # it holds a lock
            return functools.cached_property, (item.func,), {"attrname": item.attrname}
        # A worker that has seen a numba function before would reuse it, with the globals of that
        # time. So the function is built anew.
        if type(item).__name__ == "CPUDispatcher" and is_users(item.py_func.__module__):
            options = item.locals, item.targetoptions
            return _jitted, (type(item), item.py_func, options, fixed_signatures(item))
        return super().reducer_override(item)


def _settle_annotations(function: FunctionType) -> None:
    """cloudpickle evaluates annotations, so those that only type checkers can read become text."""
    try:
        get_annotations(function)
    except NameError:
        function.__annotations__ = get_annotations(function, format=Format.STRING)


def _library_with(ufunc: np.ufunc) -> ModuleType | None:
    modules = dict(sys.modules)
    having = [
        n
        for n, each in modules.items()
        if getattr(each, "__dict__", {}).get(ufunc.__name__) is ufunc
    ]
    libraries = [name for name in having if not name.startswith("__") and not is_users(name)]
    return modules[min(libraries, key=len)] if libraries else None


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _jitted(dispatcher: type, function: Any, options: tuple, signatures: list[Any]) -> Any:
    compiled = dispatcher(function, *options)
    for signature in signatures:
        compiled.compile(signature)
    compiled.disable_compile(bool(signatures))
    return compiled


@cache
def guarded_task() -> Callable[[bytes, bytes], bytes | str]:
    """Return a wrapper of `run_task` that refuses to run on a worker with other nnsweep code.

    The wrapper is pickled by value and handles only bytes, so it can give the reason even where
    nnsweep differs or is missing.
    """
    ours = CODE

    def replicas(payload: bytes, request: bytes) -> bytes | str:
        from distributed import get_worker

        try:
            from nnsweep.engine.version import CODE as theirs
        except ImportError as error:
            theirs = f"none: {error}"
        if theirs != ours:
            worker = get_worker()
            return (
                f"worker {worker.name} at {worker.address} has other nnsweep code ({theirs}) than "
                f"this process ({ours}); install the same version there, and start it again"
            )
        from nnsweep.engine.tasks import run_task

        return run_task(payload, request)

    return replicas
