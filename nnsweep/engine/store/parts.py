"""A part is one immutable file of records: a zipped zarr group, named after its checksum."""

import errno
import hashlib
import json
import os
import shutil
import time
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any
from uuid import uuid4
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray

from nnsweep.engine.store.provenance import Provenance, as_json, from_json, labels_at
from nnsweep.engine.store.records import Layout, Records

STALE_SECONDS = 3600


@dataclass(frozen=True)
class Header:
    """All that a part holds but the values of its observables; see `Records`."""

    path: Path
    keys: list[str]
    point: NDArray[np.int32]
    replica: NDArray[np.int32]
    seconds: NDArray
    peak_bytes: int
    provenance: Provenance
    layout: Layout
    dtypes: dict[str, np.dtype]
    bytes: int
    """What the whole part takes in memory."""

    def free_of(self, labels: Collection[str]) -> NDArray[np.bool_]:
        """For each point, whether none of these labels applies to it."""
        if not labels:
            return np.ones(len(self.keys), bool)
        return np.array([{*labels}.isdisjoint(labels_at(k, self.provenance)) for k in self.keys])


def write_part(folder: Path, records: Records) -> Path:
    # Observables are numbered, so that no name of a user's becomes a path.
    columns: dict[str, Any] = {
        "point": records.point,
        "replica": records.replica,
        "seconds": records.seconds,
    }
    columns |= {f"observable{k}": each for k, each in enumerate(records.observables.values())}
    about: dict[str, Any] = {
        "points": records.keys,
        "observables": list(records.observables),
        "dims": records.dims,
    }
    about |= {"peak_bytes": records.peak_bytes, "provenance": as_json(records.provenance)}
    with draft_in(folder) as draft:
        with ZipFile(draft, "w", ZIP_DEFLATED) as archive:
            group = {"zarr_format": 3, "node_type": "group", "attributes": about}
            archive.writestr("zarr.json", json.dumps(group))
            for name, values in columns.items():
                _write_array(archive, name, values)
        return publish(draft, folder / f"{_checksum(draft.read_bytes())}.zip")


def _write_array(archive: ZipFile, name: str, values: NDArray) -> None:
    """Write one plain chunk, as zarr would. Importing zarr takes longer than a small sweep does."""
    chunk = [max(length, 1) for length in values.shape]
    form = {
        "zarr_format": 3,
        "node_type": "array",
        "shape": values.shape,
        "data_type": values.dtype.name,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunk}},
        "chunk_key_encoding": {"name": "default"},
        "fill_value": values.dtype.type(0).item(),
        "codecs": [{"name": "bytes", "configuration": {"endian": "little"}}],
    }
    archive.writestr(f"{name}/zarr.json", json.dumps(form))
    if values.size:
        content = values.astype(values.dtype.newbyteorder("<"), copy=False).tobytes()
        archive.writestr(f"{name}/c" + "/0" * values.ndim, content)


def read_header(path: Path) -> Header | None:
    """None if it is damaged, by the zip file's own checksums. No observable is read."""
    try:
        with ZipFile(path) as archive:
            index = _records(archive, observables=())
            layout, dtypes = {}, {}
            for k, name in enumerate(_metadata(archive)["attributes"]["observables"]):
                form = _metadata(archive, f"observable{k}/")
                layout[name] = tuple(zip(index.dims[name], form["shape"][1:], strict=True))
                dtypes[name] = np.dtype(form["data_type"])
            size = sum(each.file_size for each in archive.infolist())
    except BadZipFile, EOFError, KeyError, NotImplementedError, ValueError, zlib.error:
        return None
    rows = index.keys, index.point, index.replica, index.seconds
    return Header(path, *rows, index.peak_bytes, index.provenance, layout, dtypes, size)


def read_part(
    path: Path, observables: Collection[str] | None = None, rows: int | None = None
) -> Records | None:
    """All of it, or the observables of its first `rows`. None if the file is damaged."""
    content = path.read_bytes()  # at once, since another process may merge and delete it
    if _checksum(content) != path.stem:
        return None
    with ZipFile(BytesIO(content)) as archive:
        return _records(archive, observables, rows)


def is_intact(path: Path) -> bool:
    return _checksum(path.read_bytes()) == path.stem


def _records(
    archive: ZipFile, observables: Collection[str] | None, rows: int | None = None
) -> Records:
    about = _metadata(archive)["attributes"]
    return Records(
        about["points"],
        _array(archive, "point"),
        _array(archive, "replica"),
        {
            name: _array(archive, f"observable{k}", rows)
            for k, name in enumerate(about["observables"])
            if observables is None or name in observables
        },
        about["dims"],
        _array(archive, "seconds"),
        about["peak_bytes"],
        from_json(about.get("provenance", {})),
    )


def _metadata(archive: ZipFile, folder: str = "") -> dict[str, Any]:
    return json.loads(archive.read(f"{folder}zarr.json"))


def _array(archive: ZipFile, name: str, rows: int | None = None) -> NDArray:
    """Each is one plain chunk. zarr takes ten times as long to open one, and reads all of it."""
    form = _metadata(archive, f"{name}/")
    length, *shape = form["shape"]
    values = np.zeros((rows or length, *shape), np.dtype(form["data_type"]).newbyteorder("<"))
    chunk = f"{name}/c" + "/0" * values.ndim
    if chunk in archive.namelist():  # zarr leaves out a chunk of zeros
        with archive.open(chunk) as file:
            return np.frombuffer(file.read(values.nbytes), values.dtype).reshape(values.shape)
    return values


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A name to write under, which no reader looks at."""
    draft = folder / f".{uuid4().hex}.draft"
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with draft_in(path.parent) as draft:
        draft.write_text(text, encoding="utf-8")
        publish(draft, path)


def remove_stale_drafts(folder: Path) -> None:
    """Those that a killed process left behind. A fresh one may be another run's."""
    for draft in folder.glob(".*.draft"):
        with suppress(OSError):
            if draft.stat().st_mtime < time.time() - STALE_SECONDS:
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def publish(draft: Path, path: Path) -> Path:
    """Give a finished file its name, so that a crash leaves all of it or nothing."""
    _sync(draft)
    draft.replace(path)
    _sync(path.parent)
    return path


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if not (path.is_dir() and error.errno in (errno.EINVAL, errno.ENOTSUP)):
            raise  # some network file systems cannot sync a folder, and need not
    finally:
        os.close(descriptor)


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
