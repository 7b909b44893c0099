"""Convert datasets to flat tables, and write them as CSV."""

from pathlib import Path

import pandas as pd
import xarray as xr

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_frame(dataset: xr.Dataset) -> pd.DataFrame:
    """Return a row for each point, with its axes, fixed parameters and scalar variables."""
    arrays = [name for name in dataset.sizes if name not in dataset.coords]
    dataset = dataset.drop_dims(arrays)
    axes = list(next(iter(dataset.data_vars.values())).dims)
    fixed = [name for name in dataset.coords if name not in axes]
    frame = dataset.expand_dims("_row").to_dataframe(["_row", *axes]).reset_index()
    return frame[[*axes, *fixed, *dataset.data_vars]]


def write_csv(path: Path, table: xr.Dataset | pd.DataFrame) -> None:
    frame = as_frame(table) if isinstance(table, xr.Dataset) else table
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        # A spreadsheet would run such text as a formula.
        frame[name] = [
            f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
            for cell in frame[name]
        ]
    frame.to_csv(path, index=False, float_format="%.12g")
