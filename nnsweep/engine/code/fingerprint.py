"""A hash of what a user's function does: its code, and the code and values that it uses.

It is taken by the pickler that sends the function to the workers, so it reaches the same objects.
Only what cannot decide a result is left out.
"""

import functools
import hashlib
import inspect
import linecache
import os
import random
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import resolve_name
from pathlib import PurePath
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle
import numpy as np

from nnsweep.declarations import Experiment
from nnsweep.engine.code.bytecode import Listing
from nnsweep.engine.code.modules import is_users, package_of, resolved

GENERATORS = (np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random)
LRU_CACHE = type(functools.cache(int))
BY_COMPUTED_NAME = {"getattr", "vars", "__dict__"}


@dataclass
class Fingerprint:
    """The hash of some of the user's code, and what was found out while taking it."""

    digest: str = ""
    details: dict[str, str] = field(default_factory=dict)
    """A hash for each function and each plain global, to say later which of them has changed."""
    sources: dict[str, str] = field(default_factory=dict)
    """The text of the files and the notebook cells that the code comes from, by their paths."""
    packages: set[str] = field(default_factory=set)
    """The user's packages that the code was found to use."""
    imported: dict[str, ModuleType] = field(default_factory=dict)
    """The user's modules that the code imports only when it runs."""
    names: set[str] = field(default_factory=set)
    """Every name by which the code might look something up."""
    uses_numba: bool = False


def fingerprint(root: object, *others: object) -> Fingerprint:
    """Hash objects, with all the code and values that they use. Call it in `temporary_imports`."""
    found, home = Fingerprint(), getattr(root, "__globals__", {})
    if package_of(home.get("__name__")) != "nnsweep" and home:
        # The package of the root function counts as the user's, even if it is installed.
        found.packages.add(package_of(home.get("__name__")))
    folder = os.path.dirname(home.get("__file__") or "")  # noqa: PTH120
    # A member of a module or a class counts only if some code names it. Such a member may name
    # further ones, so the hash is repeated until no new name turns up.
    while True:
        digest, known = hashlib.sha256(), len(found.names)
        hasher = _Hasher(SimpleNamespace(write=digest.update), found, folder)
        hasher.dump((root, *others))
        if not hasher.by_names or len(found.names) == known:
            found.digest = digest.hexdigest()[:16]
            return found


def short_hash(content: object) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()[:16]


def revision_of(item: object) -> object:
    """Return the revision of a function or class of nnsweep; see `declarations.revision`."""
    declared = getattr(item, "revision", 1)
    return declared() if callable(declared) else declared


class _Hasher(cloudpickle.Pickler):
    """A pickler whose output is only hashed, and so need not be loadable."""

    def __init__(self, file: Any, found: Fingerprint, folder: str) -> None:
        super().__init__(file, protocol=4)
        self.found, self.folder, self.by_names = found, folder, False

    def persistent_id(self, item: Any) -> Any:
        """Return a stand-in for an object that leads to none of the user's code, or else None."""
        if type(item) is str or isinstance(item, PurePath):
            return self._text(item)
        if type(item) in (set, frozenset):
            return sorted(item, key=repr), None
        if type(item) in (np.ndarray, np.memmap) and not item.dtype.hasobject:
            return _array_hash(item).encode()
        # A generator's state cannot matter, because a run that draws from one is refused.
        if isinstance(item, GENERATORS):
            return b"generator"
        if isinstance(item, np.ufunc):
            return f"ufunc {item.__name__}".encode()
        if isinstance(item, type | FunctionType) and self._belongs_to_library(item):
            package = package_of(item.__module__)
            revision = revision_of(item) if package == "nnsweep" else ""
            return f"{package} {item.__qualname__} {revision}".encode()
        return None

    def reducer_override(self, item: Any) -> Any:
        """Reduce an object to the pieces that decide what it does.

        The pieces may refer back to the object. Pickle allows such cycles only in an object's
        state, so they are passed as the state of an empty tuple.
        """
        if isinstance(item, FunctionType):
            return tuple, (), self._function(item)
        if isinstance(item, type):
            return tuple, (), [item.__bases__, self._members(item)]
        if isinstance(item, ModuleType):
            return tuple, (), self._module(item)
        if isinstance(item, Experiment):
            return tuple, (), [item.measure]
        self.found.uses_numba |= package_of(type(item).__module__) == "numba"
        if inner := _wrapped_by(item):
            options = getattr(item, "targetoptions", None)
            return tuple, (), [type(item), inner, options, str(fixed_signatures(item))]
        if (type(item).__module__ or "").startswith("scipy.sparse") and hasattr(item, "tocsr"):
            # A sparse matrix caches facts about itself as it is used, so a canonical copy is
            # hashed.
            rows = item.tocsr(copy=True)
            rows.sum_duplicates()
            return tuple, (), [type(item), rows.shape, rows.data, rows.indices, rows.indptr]
        try:
            reduce = self.dispatch_table.get(type(item))
            recipe = reduce(item) if reduce else item.__reduce_ex__(4)
        # Workers can only import an object that cannot be pickled, and then its module's whole file
        # counts.
        except Exception:
            recipe = ""
        return (tuple, (), [type(item), recipe]) if isinstance(recipe, str) else recipe

    def _text(self, item: str | PurePath) -> bytes:
        """Encode a text or a path as new bytes.

        Pickle tells equal strings from identical ones, which must not change the hash.
        """
        text = str(item)
        if text.isidentifier():
            self.found.names.add(text)
        # A project may move, so its own folder is left out of paths.
        if self.folder and (text + "/").startswith(self.folder + "/"):
            text = "(home)" + text.removeprefix(self.folder)
        return f"{type(item).__name__} {text}".encode(errors="surrogatepass")

    def _is_users(self, module: str | None) -> bool:
        if package_of(module) in self.found.packages or is_users(module):
            self.found.packages.add(package_of(module))
            return True
        return False

    def _belongs_to_library(self, item: Any) -> bool:
        """Whether an object belongs to a library, and is fully identified by its name.

        A closure that a library has made is not, because it may hold values.
        """
        if self._is_users(item.__module__):
            return False
        by_name = sys.modules.get(item.__module__)
        for name in item.__qualname__.split("."):
            by_name = getattr(by_name, name, None)
        return isinstance(item, type) or by_name is item

    def _function(self, function: FunctionType) -> list[Any]:
        held = [_content(cell) for cell in function.__closure__ or ()]
        held += [function.__defaults__, function.__kwdefaults__, vars(function)]
        namespace, code = function.__globals__, function.__code__
        if not self._is_users(namespace.get("__name__")):
            return [code.co_qualname, held]
        listing = Listing(code, {name for name in namespace if not name.startswith("__")})
        used = {name: resolved(namespace[name]) for name in listing.globals}
        self.found.names |= listing.names
        self.found.details[code.co_qualname] = short_hash((listing.text, _plain(held[-3])))
        self._note(used, code.co_filename)
        imported = [self._import(*each, namespace) for each in listing.imports]
        return [listing.text.encode(errors="surrogatepass"), held, list(used.values()), imported]

    def _members(self, cls: type) -> list[tuple[str, Any]]:
        """Return the members of a class that can decide a result.

        A method counts only if some code names it. But all methods count if the code looks up
        computed names, or if a base class from a library may call them.
        """
        members = [pair for pair in vars(cls).items() if _is_written(*pair)]
        bases = [each for each in cls.__mro__ if each is not object]
        if self.found.names & BY_COMPUTED_NAME or any(map(self._belongs_to_library, bases)):
            return members
        self.by_names = True
        return [
            (name, member)
            for name, member in members
            if not inspect.isfunction(member) or name.startswith("__") or name in self.found.names
        ]

    def _import(self, name: str, members: Any, level: int, namespace: dict) -> ModuleType | None:
        with suppress(Exception):  # The module may be installed only on the workers.
            top = package_of(resolve_name("." * level + name, namespace.get("__package__")))
            if top == "nnsweep" or self._is_users(top):
                module = __import__(name, namespace, None, members, level)
                if top != "nnsweep":
                    loaded = list(sys.modules.items())
                    self.found.imported |= {n: each for n, each in loaded if package_of(n) == top}
                return module
        return None

    def _module(self, module: ModuleType) -> list[Any]:
        names = self.found.names
        if package_of(module.__name__) == "nnsweep":
            self.by_names = True
            named = [(name, getattr(module, name)) for name in sorted(names & set(dir(module)))]
            revised = [(name, revision_of(each)) for name, each in named]
            return ["nnsweep", [pair for pair in revised if pair[1] != 1]]
        if not self._is_users(module.__name__):
            return [module.__name__]
        self.by_names = True
        used = {
            name: resolved(each)
            for name, each in sorted(vars(module).items())
            if not name.startswith("__") and (name in names or names & BY_COMPUTED_NAME)
        }
        self._note(used, getattr(module, "__file__", None) or "")
        return ["module", used]

    def _note(self, used: dict[str, Any], file: str) -> None:
        plain = {name: _plain(each) for name, each in used.items()}
        self.found.details |= {name: short_hash(each) for name, each in plain.items() if each}
        if file not in self.found.sources:
            linecache.checkcache(file)
            if lines := linecache.getlines(file):
                self.found.sources[file] = "".join(lines)


def _is_written(name: str, member: object) -> bool:
    """Whether a member of a class is the user's, and not Python's own bookkeeping."""
    if inspect.isfunction(member):
        return member.__name__ != "__annotate__"
    return not name.startswith(("__", "_abc_"))


def _wrapped_by(item: Any) -> object:
    """Return the function inside a numba function, a cache or np.vectorize, or else None.

    The state of these wrappers changes as they are used, so they cannot be hashed themselves.
    """
    if isinstance(item, np.vectorize):
        return [item.pyfunc, item.otypes, item.excluded, item.signature]
    if isinstance(item, LRU_CACHE) or package_of(type(item).__module__) == "numba":
        return getattr(item, "py_func", None) or getattr(item, "__wrapped__", None)
    return None


def fixed_signatures(item: Any) -> list[Any]:
    """Return the signatures that a numba function was declared with, without those added in use."""
    if getattr(item, "_can_compile", True):  # numba has no public way to ask
        return []
    return item.nopython_signatures


def _content(cell: Any) -> object:
    with suppress(ValueError):  # it is still empty
        return cell.cell_contents
    return None


def _array_hash(array: np.ndarray) -> str:
    content = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return f"{array.dtype} {array.shape} {hashlib.sha256(content.data).hexdigest()}"


def _plain(value: object) -> str:
    """Return text for a number, a string, an array or a tuple of them, and "" for anything else."""
    if isinstance(value, tuple):
        return repr([_plain(each) for each in value])
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return _array_hash(value)
    return repr(value) if isinstance(value, int | float | complex | str | np.generic) else ""
