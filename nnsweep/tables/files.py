"""From a file to a rectangle of text."""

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

from nnsweep.tables.layout import Rows, Sheet, lay_out, unique_names

MAX_BYTES = 50_000_000
MAX_ROWS = 200_000
MAX_COLUMNS = 5_000
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")
DELIMITERS = "\t;,| "
SAMPLE_CHARACTERS = 20_000


def read_sheet(path: Path) -> Sheet:
    check_limit(path.stat().st_size, MAX_BYTES, "bytes")
    data = path.read_bytes()
    found = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=MAX_BYTES)
    if not found["encoding"] or "\0" in (text := data.decode(found["encoding"])):
        raise ValueError("this is no text file, as it holds binary data; save it as CSV")
    text = unicodedata.normalize("NFC", text)
    lines = [line.strip(" \n") for line in islice(io.StringIO(text, None), MAX_ROWS + 1)]
    check_limit(len(lines), MAX_ROWS, "lines")
    if path.suffix.lower() == ".arff":
        return _read_arff(lines)
    return lay_out(_split(lines), expect_header=path.suffix.lower() != ".data")


def check_limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise ValueError(f"the table is past the limit of {limit:,} {what}")


def _split(lines: list[str]) -> Rows:
    sample = "\n".join(filter(None, lines[:100]))[:SAMPLE_CHARACTERS]
    if not sample.strip():
        raise ValueError("the file is empty")
    stated = re.match(r'"?sep=(.)', sample)
    dialect = clevercsv.Detector().detect(sample, stated[1] if stated else DELIMITERS)
    if dialect is None:
        raise ValueError("the separator is unclear; state it in a first line such as sep=;")
    reader = csv.reader(
        (line + "\n" for line in lines),
        delimiter=dialect.delimiter or ",",
        quotechar=dialect.quotechar or '"',
        skipinitialspace=True,
        strict=True,
    )
    rows, line = {}, 1
    try:
        for row in reader:
            check_limit(len(row), MAX_COLUMNS, "columns")
            cells = [" ".join(cell.split()) for cell in row]
            if any(cells) and not (stated and line == 1):
                rows[line] = cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line} has a stray quote or an overlong cell ({error})") from error
    return rows


def _read_arff(lines: list[str]) -> Sheet:
    # Counted first, since sparse rows are filled out to the full width.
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
