"""Find a user's own code and files from their names in a configuration."""

import importlib
import sys
from pathlib import Path
from types import ModuleType

import cloudpickle

_searched: list[Path] = []  # what this module has put on sys.path


def look_up(reference: str, folder: Path) -> object:
    """Import `file.py:name` or `package.module:name`, from `folder` or the working directory."""
    source, _, name = reference.rpartition(":")
    folders = _folders(folder)
    files = [each / source for each in folders if (each / source).is_file()]
    if source.endswith(".py") and not files:
        raise ValueError(f"there is no file {source} in {places_searched(folder)}")
    homes = [files[0].parent] if files else folders
    _search_only(homes)
    try:
        module = _run_file(files[0]) if files else importlib.import_module(source)
    except Exception as error:
        raise ValueError(f"loading {source} raised {type(error).__name__}: {error}") from error
    if not hasattr(module, name):
        raise ValueError(f"{source} defines no {name!r}")
    return getattr(module, name)


def find_file(name: str, folder: Path) -> Path | None:
    """Return the file or folder with that name, in `folder` or else in the working directory."""
    paths = (each / Path(name).expanduser() for each in _folders(folder))
    return next((path for path in paths if name and path.exists()), None)


def places_searched(folder: Path) -> str:
    return " or ".join(map(str, _folders(folder)))


def _folders(folder: Path) -> list[Path]:
    return list(dict.fromkeys([folder.resolve(), Path.cwd()]))


def visible_files(folder: Path) -> list[Path]:
    """Return all files below the folder except hidden ones, such as Jupyter's checkpoints."""
    inside = ((path, path.relative_to(folder).parts) for path in sorted(folder.rglob("*")))
    return [path for path, parts in inside if path.is_file() and "." not in [x[0] for x in parts]]


def _search_only(homes: list[Path]) -> None:
    """Put these folders on the import path in place of the previous ones.

    Modules from the previous folders are forgotten, because the new ones may use the same names.
    """
    for old in [folder for folder in _searched if folder not in homes]:
        _searched.remove(old)
        sys.path.remove(str(old))
        for name, module in list(sys.modules.items()):
            place, top = (
                Path(getattr(module, "__dict__", {}).get("__file__") or ""),
                old / name.partition(".")[0],
            )
            if place == top.with_suffix(".py") or place.is_relative_to(top):
                del sys.modules[name]
    for home in homes:
        if str(home) not in sys.path:
            _searched.append(home)
            sys.path.append(str(home))


def _run_file(path: Path) -> ModuleType:
    """Run the file as a new module, since the bytecode cache could miss a quick edit."""
    module = ModuleType(f"nnsweep_user_{path.stem}".replace(".", "_"))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    cloudpickle.register_pickle_by_value(module)  # workers cannot import it
    return module
