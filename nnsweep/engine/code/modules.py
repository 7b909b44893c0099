"""Which modules are the user's own, and which belong to libraries."""

import importlib
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from threading import RLock
from types import LazyImportType

PACKAGE = Path(__file__).parents[2]
LIBRARIES = tuple(
    f"{folder}/"
    for folder in (
        sysconfig.get_path("stdlib"),
        *site.getsitepackages(),
        site.getusersitepackages(),
        PACKAGE,
    )
)
COPY_MARK = "__nnsweep_copy__"  # This attribute marks a module that was sent to a worker as a copy.

importing = RLock()
"""This lock is held while sys.modules, or cloudpickle's list of modules to copy, is changed."""


def package_of(module: str | None) -> str:
    return (module or "__main__").partition(".")[0]


def in_library(path: str) -> bool:
    """Whether a file belongs to Python, to an installed package or to nnsweep."""
    return path.startswith(LIBRARIES) or "/site-packages/" in path or "/dist-packages/" in path


def is_users(module: str | None) -> bool:
    """Whether a module is the user's own Python code, and not a library's."""
    top = package_of(module)
    if top == "__main__":
        return True
    spec = getattr(sys.modules[top], "__spec__", None) if top in sys.modules else find_spec(top)
    # The module was made in memory, as is that of a file which a configuration names.
    if spec is None:
        return top not in sys.stdlib_module_names
    place = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
    return (spec.origin is None or place.endswith(".py")) and not in_library(place)


def resolved(value: object) -> object:
    """Return what a lazy import stands for. Any other value is returned as it is."""
    return value.resolve() if isinstance(value, LazyImportType) else value


@contextmanager
def temporary_imports() -> Iterator[None]:
    """Forget, at the end of the block, the user's modules that were first imported in it.

    A function that imports such a module only when it runs then gets the file as it is at the start
    of each sweep.
    """
    with importing:
        for name, module in list(sys.modules.items()):
            if COPY_MARK in getattr(module, "__dict__", ()):
                del sys.modules[name]
        before, usual = set(sys.modules), sys.dont_write_bytecode
        sys.dont_write_bytecode = True  # Python's bytecode cache can miss a quick edit
        importlib.invalidate_caches()
        try:
            yield
        finally:
            sys.dont_write_bytecode = usual
            for name in [name for name in set(sys.modules) - before if is_users(name)]:
                module = sys.modules[name]  # a folder without __init__.py has no file
                if (vars(module).get("__file__") or ".py").endswith(".py") and module.__spec__:
                    del sys.modules[name]
