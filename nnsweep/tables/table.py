"""Split a sheet into features and labels, with a description of how it was understood."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nnsweep.tables.cells import decimal_marks, is_missing
from nnsweep.tables.columns import Unusable, as_feature, as_labels
from nnsweep.tables.files import check_limit
from nnsweep.tables.layout import SAMPLE_ROWS, Sheet

MAX_CATEGORIES = 20_000
MAX_ENTRIES = 2 * 10**8  # counted after each category has become a column of its own
MAX_LISTED = 40


@dataclass(frozen=True)
class Table:
    """A table that is ready for classification, as `nn.read_table` returns it."""

    name: str
    features: pd.DataFrame
    """Each column is float64, with NaN for missing, or categories, with "?" for missing."""
    labels: NDArray[np.str_]
    notes: tuple[str, ...] = ()
    credit: str = ""

    def describe(self) -> str:
        """Describe the classes, how each column was understood, and what was left out."""
        classes, counts = np.unique(self.labels, return_counts=True)
        sizes = map("{} ({})".format, classes, counts, strict=True)
        lines = [
            f"{self.name}: {len(self.labels)} rows, {self.features.shape[1]} features",
            f"{len(classes)} classes: {format_list(sizes)}",
            *self.notes,
        ]
        return "\n".join([*lines, f"Credit: {self.credit}"] if self.credit else lines)


def make_table(
    name: str, sheet: Sheet, label: str | int | None, ignore: Sequence[str | int]
) -> Table:
    cells, names = sheet.cells, list(sheet.cells)
    ignored = {find_column(column, names) for column in ignore}
    target = names[-1] if label is None else find_column(label, names)
    if target in ignored:
        raise ValueError(f"{target!r} is the label, so it cannot be ignored; choose another label")
    marks = decimal_marks(set(cells.drop(columns=list(ignored)).head(SAMPLE_ROWS).to_numpy().flat))
    labels = as_labels(cells[target], marks, sheet.declared.get(target))

    first = next(name for name in names if name not in ignored and cells[name].any())
    features, descriptions, categories = {}, {}, 0
    for column, text in cells.loc[labels.index].items():
        if column == target:
            chosen = ", as the last column" if label is None else ""
            descriptions[column] = f"the label{chosen}{_respelled(text, labels)}"
        elif column in ignored:
            descriptions[column] = "left out, as asked"
        else:
            try:
                values = as_feature(text, marks, sheet.declared.get(column), column == first)
            except Unusable as reason:
                descriptions[column] = f"left out, as {reason}"
                continue
            features[column], descriptions[column] = values, _summary(text, values)
            categories += 0 if values.dtype == float else values.nunique()
            check_limit(categories, MAX_CATEGORIES, f"categories in all, at column {column!r}")

    check_limit(
        len(labels) * (len(features) + categories), MAX_ENTRIES, "rows × features and categories"
    )
    notes = [f"{i:>4}  {column}: {descriptions[column]}" for i, column in enumerate(names, 1)]
    if not features:
        raise ValueError("\n".join(["no column is left as a feature", *notes]))
    if len(unlabelled := cells.index.difference(labels.index)):
        places = f"{cells.index.name} {format_list(unlabelled)}"
        notes.append(f"Rows left out for having no label: {len(unlabelled)} ({places})")
    frame = pd.DataFrame(features).reset_index(drop=True)
    return Table(name, frame, labels.to_numpy(dtype=str), (*notes, *sheet.notes))


def find_column(column: str | int, names: list[str]) -> str:
    """Return the name of a column that is given by its name or by its number.

    An exact name is tried first, then a name in another letter case, and then a number.
    """
    if column in names:
        return str(column)
    wanted = " ".join(str(column).split()).casefold()
    alike = [name for name in names if isinstance(column, str) and name.casefold() == wanted]
    if len(alike) == 1:
        return alike[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    fault = "more than one" if alike else "no"
    known = format_list(f"{number} {name!r}" for number, name in enumerate(names, 1))
    raise ValueError(f"there is {fault} column {column!r}; the columns are {known}")


def _summary(text: pd.Series, values: pd.Series) -> str:
    if values.dtype == float:
        missing = f", {values.isna().sum()} missing" if values.hasnans else ""
        return f"numbers from {values.min():g} to {values.max():g}{missing}"
    categories = values.cat.categories
    return f"{len(categories)} categories: {format_list(categories)}{_respelled(text, values)}"


def _respelled(text: pd.Series, values: pd.Series) -> str:
    """Describe the cells that were read in another spelling, if there are any."""
    changed = text.to_numpy() != values.to_numpy()
    pairs = sorted(set(zip(text[changed], values[changed], strict=True)))
    changes = format_list(f"{old} as {new}" for old, new in pairs if not is_missing(old))
    return f" (reading {changes})" if changes else ""


def format_list(items: Iterable[object]) -> str:
    """Join the items with commas, and cut a long list short."""
    texts = list(map(str, items))
    more = f" and {len(texts) - MAX_LISTED} more" if len(texts) > MAX_LISTED else ""
    return ", ".join(texts[:MAX_LISTED]) + more
