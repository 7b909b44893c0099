"""A part is one immutable file of records: a zipped zarr group, named after its checksum."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import Any
from uuid import uuid4
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import zarr
from zarr.buffer import cpu
from zarr.storage import MemoryStore, ZipStore

from nnsweep.engine.store.records import Records

STALE_SECONDS = 3600


def write_part(folder: Path, records: Records) -> Path:
    # Observables are numbered, so that no name of a user's becomes a path.
    columns: dict[str, Any] = {
        "point": records.point,
        "replica": records.replica,
        "seconds": records.seconds,
    }
    columns |= {f"observable{k}": each for k, each in enumerate(records.observables.values())}
    about = {"points": records.keys, "observables": list(records.observables), "dims": records.dims}
    with draft_in(folder) as draft:
        with ZipStore(draft, mode="w", compression=ZIP_DEFLATED) as archive:
            group = zarr.create_group(
                archive, attributes=about | {"peak_bytes": records.peak_bytes}
            )
            for name, values in columns.items():
                chunks = tuple(max(length, 1) for length in values.shape)
                group.create_array(name, data=values, chunks=chunks, compressors=None)
        return publish(draft, folder / f"{_checksum(draft.read_bytes())}.zip")


def read_part(path: Path) -> Records | None:
    """The records, or None if the file is damaged. zarr alone would return wrong values."""
    content = path.read_bytes()  # at once, since another process may merge and delete it
    if _checksum(content) != path.stem:
        return None
    with ZipFile(BytesIO(content)) as archive:
        members = {name: cpu.Buffer.from_bytes(archive.read(name)) for name in archive.namelist()}
    group: Any = zarr.open_group(MemoryStore(members, read_only=True), mode="r", zarr_format=3)  # type: ignore[arg-type]
    names = group.attrs["observables"]
    return Records(
        group.attrs["points"],
        group["point"][:],
        group["replica"][:],
        {name: np.asarray(group[f"observable{k}"][:]) for k, name in enumerate(names)},
        group.attrs["dims"],
        group["seconds"][:],
        group.attrs["peak_bytes"],
    )


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A name to write under, which no reader looks at."""
    draft = folder / f".{uuid4().hex}.draft"
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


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
    finally:
        os.close(descriptor)


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
