"""The self-contained report, and the table of capacities that a run prints."""

import base64
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import xarray as xr
from tabulate import tabulate

from nnsweep.engine.grid import describe
from nnsweep.engine.store.dataset import read_zarr
from nnsweep.engine.store.generation import Generation
from nnsweep.pipeline.tables import as_frame

HEADINGS = ("sweep", "point", "measured", "95 % interval", "theory", "off by", "note")
MAX_HEADLINES = 30


@dataclass(frozen=True)
class Section:
    name: str
    about: dict[str, Any]
    figures: list[dict[str, str]]
    capacities: list[tuple[str, ...]]
    headlines: list[tuple[str, ...]]
    extrapolated: bool


def report(output: Path, papers: dict[str, list[str]]) -> None:
    """`papers` are those to cite, for each sweep."""
    sections = [_section(output / name, cited) for name, cited in papers.items()]
    headlines = _headlines(sections)
    template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True, trim_blocks=True)
    html = page.render(headings=HEADINGS, headlines=headlines, sections=sections)
    (output / "report.html").write_text(html, encoding="utf-8")

    shown = len(HEADINGS) - (not any(row[-1] for row in headlines))
    table = tabulate([row[:shown] for row in headlines], HEADINGS[:shown], disable_numparse=True)
    (output / "capacities.txt").write_text(f"{table}\n" if headlines else "", encoding="utf-8")


def _headlines(sections: list[Section]) -> list[tuple[str, ...]]:
    """Where the table would be long, sweeps without a limit to set beside theory take one line."""
    rows = [row for section in sections for row in section.headlines]
    if len(rows) <= MAX_HEADLINES:
        return rows
    return [row for each in sections if each.extrapolated for row in each.headlines] + [
        (each.name, "finite N only", "", "", "", "", f"see {each.name}/capacity.csv")
        for each in sections
        if each.headlines and not each.extrapolated
    ]


def _section(folder: Path, papers: list[str]) -> Section:
    path = folder / "summary.zarr"
    summary = read_zarr(path)
    capacity = read_zarr(path, "capacity") if (path / "capacity").exists() else None
    grid, versions = json.loads(summary.attrs["grid"]), json.loads(summary.attrs["versions"])
    up_to = "up to " * ("precision" in summary.attrs)
    about = {
        "experiment": summary.attrs["experiment"],
        **{name: _axis(values) for name, values in grid["axes"].items()},
        "fixed parameters": describe(grid["fixed"]) or "none",
        "replicas": f"{up_to}{int(summary['replicas'].max()):,} at each point",
        "gave up": f"{int(summary['gave_up'].sum()):,} of {int(summary['replicas'].sum()):,}",
        **_unsettled(summary),
        "cost": _cost(Generation(folder / "store" / summary.attrs["generation"]).seconds()),
        **({"cite": "; ".join(papers)} if papers else {}),
        "seed": summary.attrs["seed"],
        "generation": summary.attrs["generation"],
        "versions": ", ".join(f"{name} {version}" for name, version in versions[-1].items()),
    }
    captions = json.loads((folder / "figures" / "captions.json").read_bytes())
    figures = [
        {"name": name, "caption": caption, "png": _encoded(folder / "figures" / f"{name}.png")}
        for name, caption in captions.items()
    ]
    rows = ([], [], False) if capacity is None else _capacity_rows(folder.name, capacity)
    return Section(folder.name, about, figures, *rows)


def _unsettled(summary: xr.Dataset) -> dict[str, str]:
    count = ((1 - summary.get("equilibrated", 1)) * summary["replicas"]).sum().item()
    return (
        {"not equilibrated": f"{count:,.0f} of {int(summary['replicas'].sum()):,}"} if count else {}
    )


def _cost(seconds: float) -> str:
    return f"{seconds / 3600:,.1f} core-hours" if seconds > 3600 else f"{seconds:,.1f} core-seconds"


def _capacity_rows(sweep: str, capacity: xr.Dataset) -> tuple[list[Any], list[Any], bool]:
    """Every row; each curve's at the largest size with a number; and whether any is a limit."""
    name = next(str(each) for each in capacity.data_vars if str(each).endswith("_c"))
    axes = capacity[name].dims
    size = [axis for axis in axes if math.inf in capacity[axis].values.tolist()]
    rows, best, extrapolated = [], {}, False
    for row in as_frame(capacity).to_dict("records"):
        ends = ("", "_low", "_high", "_sem", "_theory")
        value, low, high, sem, theory = (row[name + end] for end in ends)
        at_limit = any(row[axis] == math.inf for axis in size)  # where theory applies
        extrapolated |= at_limit and not math.isnan(value)
        off = (value - theory) / sem if at_limit and 0 < sem < math.inf else math.nan
        systematic = row.get(f"{name}_systematic", math.nan)
        notes = [f"systematic error {systematic:.4f}" if systematic >= 0 else "", row["note"]]
        cells = (
            sweep,
            describe({axis: _short(row[axis]) for axis in axes}),
            _number(f"{name} = {{:.4f}}", value),
            _number("{:.4f} to {:.4f}", low, high),
            _number("{:.4f}", theory),
            _number("{:+.1f} s.e.", off),
            "; ".join(filter(None, notes)),
        )
        rows.append(cells)
        curve = tuple(row[axis] for axis in axes if axis not in size)
        if curve not in best or not math.isnan(value):
            best[curve] = cells
    return rows, list(best.values()), extrapolated


def _number(form: str, *values: float) -> str:
    return "–" if any(map(math.isnan, values)) else form.format(*values)


def _short(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _axis(values: list[object]) -> str:
    texts = [_short(value) for value in values]
    if len(texts) <= 8:
        return ", ".join(texts)
    return f"{texts[0]}, {texts[1]}, …, {texts[-1]} ({len(texts)} values)"


def _encoded(path: Path) -> str:
    return base64.b64encode(path.read_bytes()).decode()
