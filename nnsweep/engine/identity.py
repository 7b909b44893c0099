"""The identity of a sweep's results: a hash of its seed and of the code that produces them."""

import ast
import dis
import hashlib
import inspect
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import partial
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType

from nnsweep.declarations import Experiment

# The parts of this package that can decide a result. The rest only keeps the books.
PHYSICS = tuple(
    f"nnsweep.{part}"
    for part in ("bits", "dynamics", "jit", "learning", "patterns", "theory", "vectors")
)
LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())


def identity(experiment: Experiment, seed: int) -> str:
    """Hash the seed, the experiment's file and imports, and what it uses in memory.

    A script or a notebook is not hashed whole, because it also holds analysis and figures.
    """
    measure = experiment.measure
    home = inspect.getmodule(measure)
    contents = _Contents()
    if home and home.__name__ != "__main__" and getattr(home, "__file__", None):
        contents.add_file(home.__name__, Path(str(home.__file__)), home.__package__)
    if not experiment.built_in:
        contents.add(measure)
    disorder = None if experiment.disorder is None else sorted(experiment.disorder)
    facts = [seed, experiment.name, disorder, sorted(contents.files.values()), contents.facts]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]


def digest(files: Iterable[Path]) -> str:
    """A hash of the files' text, the same wherever they lie and whatever their line ends."""
    text = b"".join(path.read_bytes().replace(b"\r\n", b"\n") for path in files)
    return hashlib.sha256(text).hexdigest()


class _Contents:
    """The files and the objects that a function depends on, short of installed libraries."""

    def __init__(self) -> None:
        self.files: dict[Path, str] = {}
        self.facts: list[object] = []
        self._packages: set[str] = set()
        self._seen: dict[int, object] = {}

    def add_file(self, module: str, path: Path, package: str | None) -> None:
        if path in self.files or not path.is_file():
            return
        self.files[path] = digest([path])
        self._packages.add(module.partition(".")[0])
        if path.suffix == ".py":
            for name in _imports(ast.parse(path.read_bytes()), package):
                self._add_module(name)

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
        found = _locate(top)
        return top in self._packages or not (found and str(found[0]).startswith(LIBRARIES))

    def _is_users(self, item: object) -> bool:
        """Whether the user wrote this function or class. If not, its name stands for it."""
        module = getattr(item, "__module__", None) or "__main__"
        if module.startswith("nnsweep."):
            self._add_module(module)
            return False
        return module == "__main__" or (module != "builtins" and self._is_followed(module))

    def add(self, item: object) -> None:
        item = getattr(item, "py_func", item)  # what numba compiles
        if item is None or isinstance(item, int | float | str | bytes):
            self.facts.append(item)
        elif id(item) not in self._seen:
            self._seen[id(item)] = item
            for part in self._parts(item):
                self.add(part)

    def _parts(self, item: object) -> Iterator[object]:
        if isinstance(item, ModuleType):
            self._add_module(item.__name__)
            yield item.__name__
        elif isinstance(item, CodeType):
            yield from (item.co_code, *item.co_names, *item.co_varnames, *item.co_consts)
        elif isinstance(item, FunctionType | type) and not self._is_users(item):
            yield from (item.__module__, item.__qualname__, getattr(item, "__wrapped__", None))
        elif isinstance(item, FunctionType):
            yield from (item.__code__, item.__defaults__, item.__kwdefaults__)
            used = inspect.getclosurevars(item).nonlocals
            yield from used.values()
            for operation, name in _names(item.__code__):
                if operation == "IMPORT_NAME" and name:
                    self._add_module(name)
                elif name in item.__globals__ and not name.startswith("__"):
                    yield item.__globals__[name]
        elif isinstance(item, type):
            yield from item.__bases__
            for name, member in vars(item).items():
                if inspect.isfunction(member) or not name.startswith(("__", "_abc_")):
                    yield from (name, member)
        elif isinstance(item, Experiment):
            yield item.measure
        elif isinstance(item, partial):
            yield from (item.func, item.args, item.keywords)
        elif isinstance(item, MethodType):
            yield from (item.__func__, item.__self__)
        elif isinstance(item, property):
            yield item.fget
        elif type(item) in (list, tuple, dict):
            yield len(item)  # type: ignore[arg-type]
            yield from item.items() if isinstance(item, dict) else item  # type: ignore[misc]
        elif hasattr(item, "__wrapped__"):
            yield item.__wrapped__
        elif self._is_users(type(item)) and hasattr(item, "__dict__"):
            yield from (type(item), vars(item))
        else:
            yield _data_hash(item)


def _data_hash(item: object) -> str:
    import joblib  # slow to import, and built-in experiments never come here

    try:
        return joblib.hash(sorted(item, key=repr) if isinstance(item, frozenset) else item)
    except Exception:  # no data, such as a lock: it cannot be pickled
        return type(item).__name__


def _names(code: CodeType) -> Iterator[tuple[str, str]]:
    """The globals that the code reads and the modules that it imports, nested code included."""
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME", "IMPORT_NAME"):
            yield instruction.opname, instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _imports(tree: ast.AST, package: str | None) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (module, *(f"{module}.{alias.name}" for alias in node.names))


def _locate(module: str) -> tuple[Path, str | None] | None:
    """A module's file and package."""
    if module.partition(".")[0] in sys.builtin_module_names:
        return None
    try:
        spec = find_spec(module)
    except (ImportError, ValueError, AttributeError):  # a name in a module, or not installed
        return None
    return (Path(spec.origin), spec.parent) if spec and spec.origin else None
