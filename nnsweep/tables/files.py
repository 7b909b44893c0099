"""Read a file into a table of text cells, detecting its encoding and its delimiter."""

import csv
import io
import re
import unicodedata
from itertools import islice
from pathlib import Path

import arff
import chardet
import clevercsv
import pandas as pd

from nnsweep.tables.cells import possible_values
from nnsweep.tables.layout import Rows, Sheet, lay_out, unique_names

MAX_BYTES = 50_000_000
MAX_ROWS = 200_000
MAX_COLUMNS = 5_000
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")
DELIMITERS = "\t;,| "
STATED_DELIMITER = re.compile(r'"?sep=(.)')
SAMPLE_LINES, SAMPLE_CHARACTERS = 100, 20_000


def read_sheet(path: Path) -> Sheet:
    lines = [line.strip(" ") for line in read_lines(path)]
    if path.suffix.lower() == ".arff":
        return _read_arff(lines)
    rows = split_rows(lines, *_dialect(lines))
    check_limit(max(map(len, rows.values()), default=0), MAX_COLUMNS, "columns")
    return lay_out(rows, expect_header=path.suffix.lower() != ".data")


def read_lines(path: Path) -> list[str]:
    check_limit(path.stat().st_size, MAX_BYTES, "bytes")
    data = path.read_bytes()
    found = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=MAX_BYTES)
    if not found["encoding"] or "\0" in (text := data.decode(found["encoding"])):
        raise ValueError("this is no text file, as it holds binary data; save it as CSV")
    if not text.strip():
        raise ValueError("the file is empty")
    text = unicodedata.normalize("NFC", text)
    lines = [line.rstrip("\n") for line in islice(io.StringIO(text, None), MAX_ROWS + 1)]
    check_limit(len(lines), MAX_ROWS, "lines")
    return lines


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ValueError(f"it is past the limit of {limit:,} {what}")


def split_rows(lines: list[str], delimiter: str, quote: str = '"') -> Rows:
    """Split the lines into cells, and return the rows that are not empty by their line numbers."""
    reader = csv.reader(
        (line + "\n" for line in lines),
        delimiter=delimiter,
        quotechar=quote,
        skipinitialspace=True,
        strict=True,
    )
    rows, line = {}, 1
    try:
        for row in reader:
            cells = [" ".join(cell.split()) for cell in row]
            if any(cells) and not (line == 1 and STATED_DELIMITER.match(lines[0])):
                rows[line] = cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} has a stray quote or an overlong cell ({error})") from error
    return rows


def _dialect(lines: list[str]) -> tuple[str, str]:
    """Detect the delimiter and the quote character."""
    top = list(islice(filter(None, lines), SAMPLE_LINES))
    stated = STATED_DELIMITER.match(lines[0])
    candidates = stated[1] if stated else _beside_decimal_commas(top) or DELIMITERS
    dialect = clevercsv.Detector().detect("\n".join(top)[:SAMPLE_CHARACTERS], candidates)
    if dialect is None:
        raise ValueError("the separator is unclear; state it in a first line such as sep=;")
    only = candidates if len(candidates) == 1 else ","
    return dialect.delimiter or only, dialect.quotechar or '"'


def _beside_decimal_commas(lines: list[str]) -> str | None:
    """If the commas are decimal marks, return the real delimiter.

    That is one which gives all rows the same length, and leaves every comma inside a number.
    """
    lines = [line[:SAMPLE_CHARACTERS] for line in lines if re.search(r"\S,\S", line)]
    for delimiter in DELIMITERS.replace(",", ""):
        rows = [next(csv.reader([x], delimiter=delimiter, skipinitialspace=True)) for x in lines]
        widths = set(map(len, rows))
        with_commas = (cell.strip(" %$€£") for row in rows for cell in row if "," in cell)
        if len(widths) == 1 and widths != {1} and all(map(possible_values, with_commas)):
            return delimiter
    return None


def _read_arff(lines: list[str]) -> Sheet:
    # The size is checked before parsing, because that expands sparse rows to the full width.
    width = sum(line.lstrip().lower().startswith("@attribute") for line in lines)
    check_limit(width, MAX_COLUMNS, "columns")
    check_limit(width * len(lines), MAX_BYTES, "cells")
    text = "\n".join(line.replace("\t", " ").strip() for line in lines)
    try:
        # The format treats integer as numeric, but the library would cut fractions off.
        content = arff.loads(re.sub(r"(?im)^(@attribute .*) integer$", r"\1 numeric", text))
    except arff.ArffException as error:
        cause = error.message.replace("%d", str(error.line))  # str(error) fails on a cell with %
        raise ValueError(f"cannot be read as ARFF: {cause}") from None
    names = unique_names([name for name, _ in content["attributes"]])
    kinds = (kind for _, kind in content["attributes"])
    rows = [["" if cell is None else str(cell) for cell in row] for row in content["data"]]
    index = pd.RangeIndex(1, len(rows) + 1, name="data row")
    return Sheet(
        pd.DataFrame(rows, index, names, dtype=object),
        {name: kind for name, kind in zip(names, kinds, strict=True) if isinstance(kind, list)},
    )
