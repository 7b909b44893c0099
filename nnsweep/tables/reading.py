"""Read a table, given by its name or its path, into features and labels."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
lazy from sklearn import datasets

from nnsweep.tables import BUNDLED, NAMES
from nnsweep.tables.files import read_sheet
from nnsweep.tables.table import Table, make_table
from nnsweep.tables.uci import CATALOGUE, Entry, fetch

REPOSITORY = "UCI Machine Learning Repository, CC BY 4.0"


def locate(source: str | os.PathLike[str]) -> Path:
    """Return the file of a path or of a named table, which is downloaded if necessary."""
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
    """Read a table for classification, and split it into features and labels.

    The header, the delimiter and the type of each column are detected, and columns that only
    identify the rows are left out. See docs/tables.md.

    Parameters
    ----------
    source : str or path
        The name of a known table, such as "wine", or a CSV, TSV, .data or ARFF file.
    label : str or int, optional
        The column that holds the classes, by name or by number counted from 1. The default is a
        known table's own label, or a file's last column.
    ignore : list of str or int, optional
        The columns to leave out, given in the same way.

    Returns
    -------
    Table
        Its `features` are a pandas DataFrame, and its `labels` an array of text. Its method
        `describe` says how each column was understood.

    Examples
    --------
    >>> import nnsweep as nn
    >>> wine = nn.read_table("wine")
    >>> wine.features.shape
    (178, 13)
    >>> print(wine.describe().splitlines()[1])
    3 classes: class_0 (59), class_1 (71), class_2 (48)
    """
    if isinstance(source, str) and source in BUNDLED:
        if label is not None or ignore:
            raise ValueError(f"{source} comes ready to use: it takes no label and ignores nothing")
        return _bundled(source)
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
        return replace(table, credit=f"{entry.credit}. {REPOSITORY}")
    except (OSError, ValueError) as error:
        raise ValueError(f"{source}: {error}") from error


def _bundled(name: str) -> Table:
    loader, credit = BUNDLED[name]
    found = getattr(datasets, loader)(as_frame=True)
    labels = np.asarray(found.target_names, dtype=str)[found.target]
    return Table(name, found.data.astype(float), labels, credit=f"{credit}. {REPOSITORY}")


def _entry(source: str | os.PathLike[str]) -> Entry | None:
    return CATALOGUE.get(source) if isinstance(source, str) else None
