"""Decide whether a column holds numbers, categories, class labels, or nothing to learn from."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from nnsweep.tables.cells import is_missing, to_number

UNKNOWN = "?"
FEW = 10  # up to this many distinct whole numbers may be codes, and more are a measurement
MAX_CLASSES, MAX_SCATTERED_CLASSES = 1000, 20
UNIQUE_SHARE = 0.9  # less than 1, because a duplicated row repeats its identifier
# These are missing values only among numbers; elsewhere they are categories.
DASH = r"[-–—.*]+"
NO_NUMBER = r"(?i)none|missing|unknown|na|n\.?d\.?"
WITH_UNIT = re.compile(r"([$€£]?) ?([-+−]?\d(?:[\d., ]*\d)?) ?([%$€£]|°?[^\W\d_]+|)")
DATE = r"(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./](\d\d){1,2})([ T]\d\d?:.*)?"
ID_NAME = r"(.* )?(id|uuid|guid|identifier)( \d+)?|id .*|row ?names?( \d+)?|unnamed \d+"
PERSON_NAME = r"mrn|(patient|subject|participant|customer|user)( (no|nr|number|code))?"
SERIAL_NAME = (
    r"(row|line|case|sample|patient|subject|record|serial|customer|obs|observation|s[lr]?(?= ))?"
    r" ?(code)? ?(|id|#|no|nr|nro|num|number|index|idx|key)"
)


class Unusable(Exception):
    """The column cannot be a feature. The message says why."""


def as_feature(
    cells: pd.Series, marks: set[str], declared: Sequence[str] | None, first: bool
) -> pd.Series:
    """Convert a column to float64 or to categories, or raise `Unusable`.

    `declared` lists the categories if the file declares them. `first` says whether this is the
    first column, where an identifier is most likely.
    """
    present = _present(cells, declared)
    if present.empty:
        raise Unusable("it is empty")
    numbers = _numbers(present, marks) if declared is None else None
    if reason := _why_an_identifier(present, numbers, first):
        raise Unusable(reason)
    if numbers is not None and numbers.nunique() > 1:
        return numbers.reindex(cells.index)
    if declared is None:
        if _all_match(present, DATE):
            raise Unusable("it holds dates")
        present = _one_spelling(present)
    values = present.reindex(cells.index, fill_value=UNKNOWN)
    seen = set(values.unique())
    if len(seen) == 1:
        raise Unusable("it never varies")
    order = dict.fromkeys([*(declared or ()), *sorted(seen - {UNKNOWN}), UNKNOWN])
    return values.astype(pd.CategoricalDtype([value for value in order if value in seen]))


def as_labels(cells: pd.Series, marks: set[str], declared: Sequence[str] | None) -> pd.Series:
    """Return the class of each row that has one."""
    labels = _present(cells, declared)
    numbers = _numbers(labels, marks) if declared is None else None
    if numbers is not None:
        labels = numbers.dropna().map("{:.15g}".format)
    elif declared is None:
        labels = _one_spelling(labels)
    classes, rows = labels.nunique(), len(labels)
    if MAX_CLASSES < classes <= rows / 2:
        fault = f"has {classes:,} classes, past the limit of {MAX_CLASSES:,}"
    elif classes < 2:
        fault = f"has the single class {labels.iloc[0]!r}" if classes else "is empty"
    elif classes == rows > 2 or classes > max(FEW, rows / 2) or _is_continuous(numbers):
        fault = f"has {classes} values in {rows} rows, like a measurement or an identifier"
    else:
        return labels
    raise ValueError(f"the label column {cells.name!r} {fault}; choose another label")


def _present(cells: pd.Series, declared: Sequence[str] | None) -> pd.Series:
    """Drop the missing values, unless the file declares their text as a category."""
    absent = {cell for cell in cells.unique() if is_missing(cell)} - set(declared or ())
    return cells[~cells.isin(absent)]


def _all_match(cells: pd.Series, pattern: str) -> bool:
    return all(re.fullmatch(pattern, cell) for cell in cells.unique())


def _numbers(cells: pd.Series, marks: set[str]) -> pd.Series | None:
    """Return the cells as numbers, or None if they are categories."""

    def fault(cell: str, cause: object) -> ValueError:
        place = f"{cells.index.name} {(cells == cell).idxmax()}, column {cells.name!r}"
        return ValueError(f"{place}: {cause}")

    distinct, values = list(cells.unique()), {}
    for cell, bare in zip(distinct, _without_unit(distinct), strict=True):
        try:
            values[cell] = to_number(bare, marks)
        except ValueError as error:
            raise fault(cell, error) from None
    numbers = cells.map(values).astype(float)
    words = cells[numbers.isna() & ~cells.isin([c for c in distinct if re.fullmatch(DASH, c)])]
    if numbers.nunique() <= words.nunique():
        return None
    if len(words) and numbers.nunique() <= FEW and _are_whole(numbers):
        return None  # these are categories, such as 1, 2, 3 and "more"
    for word in words.unique():
        if not re.fullmatch(NO_NUMBER, word):
            raise fault(word, f"{word!r} stands among numbers; correct it or ignore the column")
    return numbers


def _without_unit(cells: list[str]) -> list[str]:
    """Strip the unit from cells such as "5 cm" or "$5", if the whole column has the same one."""
    parts = [match for cell in cells if (match := WITH_UNIT.fullmatch(cell))]
    if len(parts) == len(cells) and len({(part[1], part[3]) for part in parts}) == 1:
        return [part[2] for part in parts]
    return cells


def _one_spelling(cells: pd.Series) -> pd.Series:
    """Give values that differ only in letter case or a final period their commonest spelling."""
    counts = cells.value_counts().sort_index().sort_values(kind="stable")
    keys = {cell: cell.casefold().removesuffix(".") for cell in counts.index}
    spelling = {key: cell for cell, key in keys.items()}
    if len(spelling) < 2:  # values such as AA, Aa and aa differ in nothing but their case
        return cells
    return cells.map({cell: spelling[key] for cell, key in keys.items()})


def _are_whole(numbers: pd.Series) -> bool:
    return bool((numbers.dropna() % 1 == 0).all())


def _is_continuous(numbers: pd.Series | None) -> bool:
    """Whether the numbers look like a measurement, and not like codes for classes."""
    if numbers is None:
        return False
    count = numbers.nunique()
    if not _are_whole(numbers):
        return count > min(FEW, len(numbers) / 2)
    return count > MAX_SCATTERED_CLASSES and numbers.max() > count


def _why_an_identifier(cells: pd.Series, numbers: pd.Series | None, first: bool) -> str | None:
    """Return the reason to take the column for an identifier of the rows, or None."""
    if numbers is not None and not _are_whole(numbers):
        return None
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(cells.name))
    name = " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))
    unique = cells.nunique() >= max(3, UNIQUE_SHARE * len(cells))
    if re.fullmatch(ID_NAME, name) or (unique and name and re.fullmatch(SERIAL_NAME, name)):
        return "it is named like an identifier"
    if re.fullmatch(PERSON_NAME, name) and cells.nunique() > FEW:  # a person may have many rows
        return "it is named like an identifier"
    if unique and numbers is None:
        return "its text is different in each row"
    if unique and numbers is not None and _are_row_numbers(np.unique(numbers.dropna())):
        return "it numbers the rows"
    serials = numbers is not None and len(numbers) >= 3 * FEW and numbers.median() >= 1000
    if serials and (np.diff(np.asarray(numbers)) > 0).all():
        return "its whole numbers rise in every row, like an identifier's"
    if first and unique and numbers is not None and _are_sample_numbers(numbers):
        return "it comes first, and its large whole numbers hardly repeat, like an identifier's"
    return None


def _are_sample_numbers(numbers: pd.Series) -> bool:
    """Whether the numbers are large and mostly not round, which sets them apart from prices.

    A column with a name might be an income, so its numbers must be ten times as large.
    """
    least = 10**4 if re.fullmatch(r"column \d+", str(numbers.name)) else 10**5
    return len(numbers) >= FEW and numbers.median() >= least and (numbers % 10 > 0).mean() > 0.5


def _are_row_numbers(values: np.ndarray) -> bool:
    """Whether sorted, distinct whole numbers look like row numbers, perhaps with gaps."""
    count, span = len(values), values[-1] - values[0] + 1
    if count < FEW:
        return span == count or (0 <= values[0] <= 2 and span <= 1.5 * count)
    # Random values in this span would coincide about count²/(2·span) times, but these never do.
    crowded = count**2 / (2 * span) > FEW and 0 <= values[0] <= 5 * span / count
    return crowded or np.median(np.diff(values)) == 1
