"""Classification tables: six from the UCI repository by name, and the user's own by path."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from nnsweep.tables.files import read_sheet
from nnsweep.tables.table import Table, make_table
from nnsweep.tables.uci import CATALOGUE, Entry, fetch

__all__ = ["NAMES", "Table", "locate", "read_table"]

NAMES: tuple[str, ...] = tuple(CATALOGUE)


def locate(source: str | os.PathLike[str]) -> Path:
    """The file of a named table, downloaded if need be, or of a path."""
    if entry := _entry(source):
        return fetch(entry)
    path = Path(source).expanduser()
    if not path.is_file():
        raise ValueError(f"{source} is neither a file nor one of the tables {', '.join(NAMES)}")
    return path


def read_table(
    source: str | os.PathLike[str],
    label: str | int | None = None,
    ignore: Sequence[str | int] = (),
) -> Table:
    """Read a named table, or a CSV, TSV, .data or ARFF file.

    `label` and `ignore` give columns by name, or by number counted from 1. The label defaults
    to a named table's own, and to a file's last column.
    """
    path = locate(source)
    ignore = [ignore] if isinstance(ignore, str) else ignore
    try:
        sheet = read_sheet(path)
        if not (entry := _entry(source)):
            return make_table(path.name, sheet, label, ignore)
        sheet = replace(
            sheet,
            cells=sheet.cells.set_axis(entry.columns.split(), axis="columns"),
            declared=dict.fromkeys(entry.coded.split(), ()),
            notes=[entry.note] if entry.note else [],
        )
        table = make_table(str(source), sheet, entry.label if label is None else label, ignore)
        return replace(table, credit=f"{entry.credit}. UCI Machine Learning Repository, CC BY 4.0")
    except (OSError, ValueError) as error:
        raise ValueError(f"{source}: {error}") from error


def _entry(source: str | os.PathLike[str]) -> Entry | None:
    return CATALOGUE.get(source) if isinstance(source, str) else None
