"""The files and the objects that a function depends on, short of installed libraries."""

import ast
import dis
import hashlib
import inspect
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import lru_cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from threading import Lock
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from nnsweep.declarations import Experiment

# The parts of this package that can decide a result. The rest only keeps the books.
PHYSICS = tuple(
    f"nnsweep.{part}"
    for part in ("boltzmann", "dynamics", "kernels", "models", "pattern_files", "tables", "theory")
)
LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())

_parsing = Lock()  # Python 3.11's parser can fail in two threads at once


def digest(files: Iterable[Path]) -> str:
    """A hash of the files' text, the same wherever they lie and whatever their line ends."""
    text = b"".join(path.read_bytes().replace(b"\r\n", b"\n") for path in files)
    return hashlib.sha256(text).hexdigest()


class Dependencies:
    def __init__(self) -> None:
        self.files: dict[Path, str] = {}
        """With their digests."""
        self.facts: list[object] = []
        """The code and the data in memory, broken down into numbers and text."""
        self.packages: set[str] = set()
        """The top-level modules that those files belong to."""
        self._seen: dict[int, object] = {}

    def add_file(self, module: str, path: Path, package: str | None) -> None:
        if path in self.files or not path.is_file():
            return
        self.files[path] = digest([path])
        self.packages.add(module.partition(".")[0])
        if path.suffix == ".py":
            for name in _imports(path.read_bytes(), package):
                self._add_module(name)

    def add(self, item: object) -> None:
        pending = [item]  # not recursion: a user's data can be deep
        while pending:
            item = pending.pop()
            if item is None or type(item) in (bool, int, float, complex, str, bytes):
                self.facts.append(item)
            elif id(item) not in self._seen:
                self._seen[id(item)] = item
                pending += reversed(list(self._parts(item)))

    def _add_module(self, name: str) -> None:
        if name == "nnsweep":
            for part in PHYSICS:
                self._add_module(part)
        elif self._is_followed(name) and (found := _locate(name)):
            self.add_file(name, *found)

    def _is_followed(self, module: str) -> bool:
        top = module.partition(".")[0]
        if top == "nnsweep":
            return module.startswith((*PHYSICS, "nnsweep.experiments."))
        if top in sys.stdlib_module_names:
            return False
        found = _locate(top)
        return top in self.packages or not (found and str(found[0]).startswith(LIBRARIES))

    def _is_users(self, module: str | None) -> bool:
        """Whether the user wrote this module, which is then followed. If not, names will do."""
        if module is None or module == "__main__":
            return True
        self._add_module(module)
        return module.partition(".")[0] != "nnsweep" and self._is_followed(module)

    def _parts(self, item: Any) -> Iterable[object]:
        if isinstance(item, ModuleType):
            self._add_module(item.__name__)
            return [item.__name__]
        if isinstance(item, CodeType):
            return [item.co_code, *item.co_names, *item.co_varnames, *item.co_consts]
        if isinstance(item, FunctionType | type) and not self._is_users(item.__module__):
            return [item.__module__, item.__qualname__, getattr(item, "__wrapped__", None)]
        if isinstance(item, FunctionType):
            return self._function_parts(item)
        if isinstance(item, type):
            members = [pair for pair in vars(item).items() if _is_written(*pair)]
            return [item.__qualname__, *item.__bases__, *members]
        if isinstance(item, Experiment):
            return [item.measure]
        return _data_parts(item)

    def _function_parts(self, function: FunctionType) -> Iterator[object]:
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
        instructions = list(_instructions(function.__code__))
        names = [each.argval for each in instructions if each.opcode in dis.hasname]
        read = [each.argval for each in instructions if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
        for each in instructions:
            if each.opname == "IMPORT_NAME" and each.argval:
                self._add_module(each.argval)
        used = [*inspect.getclosurevars(function).nonlocals.values(), vars(function)]
        used += [function.__globals__.get(name) for name in read if not name.startswith("__")]
        for value in used:  # grows: what is in a module now may differ from its file
            if isinstance(value, ModuleType) and self._is_users(value.__name__):
                members = [vars(value)[name] for name in names if name in vars(value)]
                used += [each for each in members if not any(each is old for old in used)]
        yield from used


def _is_written(name: str, member: object) -> bool:
    """Whether a member of a class is the user's, not Python's own bookkeeping."""
    return inspect.isfunction(member) or not name.startswith(("__", "_abc_"))


def _data_parts(item: Any) -> Iterable[object]:
    if type(item) in (list, tuple, dict):
        return [len(item), *(item.items() if isinstance(item, dict) else item)]
    if type(item) in (set, frozenset):
        return [len(item), *sorted(item, key=repr)]
    if type(item) in (np.ndarray, np.memmap) and not item.dtype.hasobject:
        return [str(item.dtype), *item.shape, hashlib.sha256(item.tobytes()).hexdigest()]
    # What stands behind numba's functions, caches, static methods and properties.
    for inner in ("py_func", "__wrapped__", "fget"):
        if callable(function := getattr(item, inner, None)):
            return [function]
    try:  # everything else is taken apart as pickle would
        recipe = item.__reduce_ex__(4)
    except Exception:
        return [type(item), getattr(item, "__dict__", None)]
    if isinstance(recipe, str):
        return [recipe]
    return [type(item), *(list(part) if isinstance(part, Iterator) else part for part in recipe)]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


@lru_cache(maxsize=1024)
def _imports(source: bytes, package: str | None) -> list[str]:
    with _parsing:
        tree = ast.parse(source)
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [module, *(f"{module}.{alias.name}" for alias in node.names)]
    return names


def _locate(module: str) -> tuple[Path, str | None] | None:
    """A module's file and package."""
    try:
        # To look inside a plain module, find_spec would import it with all its libraries.
        outer = find_spec(parent) if (parent := module.rpartition(".")[0]) else None
        spec = None if outer and outer.submodule_search_locations is None else find_spec(module)
    except (ImportError, ValueError, AttributeError):  # a name in a module, or not installed
        return None
    return (Path(spec.origin), spec.parent) if spec and spec.origin else None
