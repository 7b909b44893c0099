"""Write the self-contained report, and the tables of capacities as text and as LaTeX."""

import base64
import io
import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from textwrap import fill
from typing import Any

import jinja2
import xarray as xr
from PIL import Image
from tabulate import tabulate

from nnsweep.engine.grid import describe
from nnsweep.engine.store.export import read_zarr
from nnsweep.engine.store.generation import Generation
from nnsweep.engine.store.parts import write_text
from nnsweep.pipeline.capacities import Estimate, best_estimates, estimates
from nnsweep.pipeline.latex import tabular
from nnsweep.pipeline.outline import short

HEADINGS = ("point", "measured", "95 % interval", "theory", "off by", "note")
MAX_HEADLINES = 20  # the most rows that one sweep gets in the first table
MAX_ANNOUNCED = 3
NOTE_COLUMNS = 44
THUMBNAIL_PIXELS = 400, 300


@dataclass(frozen=True)
class Section:
    """Everything that the report shows of one sweep."""

    name: str
    about: dict[str, Any]
    figures: list[dict[str, str]]
    thumbnail: str
    capacities: list[tuple[str, ...]]
    best: list[Estimate]

    @property
    def headlines(self) -> list[tuple[str, ...]]:
        """The rows for the first table: each curve's best estimate.

        Curves that have no estimate for the same reason share one row.
        """
        known = [row for row in self.best if row.known]
        missing = [row for row in self.best if not row.known]
        rows = [_cells(row) for row in known[:MAX_HEADLINES]]
        if more := len(known) - len(rows):
            rows.append((f"{more:,} more", "", "", "", "", f"in {self.name}/capacity.csv"))
        for note in dict.fromkeys(row.note for row in missing[:MAX_HEADLINES]):
            alike = [row for row in missing if row.note == note]
            rows.append(
                _cells(alike[0])
                if len(alike) == 1
                else (f"{len(alike):,} {'other ' * bool(known)}points", "–", "", "", "", note)
            )
        return rows


_sections: dict[tuple[Path, int], Section] = {}


def report(output: Path, outlines: dict[str, dict[str, str]], has_overlays: bool) -> None:
    sections = [_section(output / name, outline) for name, outline in outlines.items()]
    _write_page(output, sections, _figures(output / "figures") if has_overlays else [], [])
    (output / "capacities.txt").write_text(_as_text(sections), encoding="utf-8")
    tables = [f"% {each.name}\n{tabular(each.best)}" for each in sections if each.best]
    (output / "capacities.tex").write_text("\n".join(tables), encoding="utf-8")


def report_so_far(output: Path, outlines: dict[str, dict[str, str]], unfinished: list[str]) -> None:
    """Write only the page, with the sweeps that have finished so far."""
    sections = [_section(output / name, outline) for name, outline in outlines.items()]
    _write_page(output, sections, [], unfinished)


def announcement(folder: Path, outline: dict[str, str]) -> str:
    """Return the few lines that a run prints when a sweep has been drawn."""
    section = _section(folder, outline)
    rows = [row for row in section.best if row.known]
    place = f"figures in {folder / 'figures'}" if section.figures else f"see {folder}"
    lines = [f"{folder.name}: finished; {place}"]
    for point, value, interval, theory, *_ in map(_cells, rows[:MAX_ANNOUNCED]):
        lines.append(f"  {point}: {value} ({interval})" + f", theory {theory}" * (theory != "–"))
    if more := len(rows[MAX_ANNOUNCED:]):
        lines.append(f"  and {more:,} more in {folder / 'capacity.csv'}")
    return "\n".join(lines)


def _write_page(
    output: Path, sections: list[Section], overlays: list[dict[str, str]], unfinished: list[str]
) -> None:
    headlines = {each.name: each.headlines for each in sections if each.best}
    parts = dict(headlines=headlines, sections=sections, overlays=overlays, unfinished=unfinished)
    write_text(output / "report.html", _template().render(headings=HEADINGS, **parts))


@cache
def _template() -> jinja2.Template:
    text = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    return jinja2.Template(text, autoescape=True, trim_blocks=True)


def _as_text(sections: list[Section]) -> str:
    rows = [(each.name, *cells) for each in sections for cells in each.headlines]
    shown = 1 + len(HEADINGS) - (not any(row[-1] for row in rows))
    if not rows:
        return ""
    headings = ("sweep", *HEADINGS)[:shown]
    wrapped = [(*row[:-1], fill(row[-1], NOTE_COLUMNS))[:shown] for row in rows]
    return tabulate(wrapped, headings, disable_numparse=True) + "\n"


def _section(folder: Path, outline: dict[str, str]) -> Section:
    """Return a sweep's section from a cache, since the page is rewritten after each sweep."""
    drawn = (folder / "figures" / "figures.json").stat().st_mtime_ns
    if (folder, drawn) not in _sections:
        _sections[folder, drawn] = _read_section(folder, outline)
    return _sections[folder, drawn]


def _read_section(folder: Path, outline: dict[str, str]) -> Section:
    path = folder / "summary.zarr"
    summary = read_zarr(path)
    versions, count = json.loads(summary.attrs["versions"]), summary["replicas"]
    fewest, most = int(count.where(count > 0).min()), int(count.max())
    about = {
        **{term: text for term, text in outline.items() if term != "cite"},
        "replicas": f"{fewest:,} to " * (fewest < most) + f"{most:,} at each point",
        "gave up": f"{int(summary['gave_up'].sum()):,} of {int(count.sum()):,}",
        **_not_equilibrated(summary),
        "cost": _cost(Generation(folder / "store" / summary.attrs["generation"]).seconds()),
        **{term: text for term, text in outline.items() if term == "cite"},
        "seed": summary.attrs["seed"],
        "generation": summary.attrs["generation"],
        "versions": ", ".join(f"{name} {version}" for name, version in versions[-1].items()),
    }
    rows, size = [], ""
    if (path / "capacity").exists():
        capacity = read_zarr(path, "capacity")
        rows, size = estimates(capacity), capacity.attrs["size"]
    figures = _figures(folder / "figures")
    drawn = [folder / "figures" / f"{each['name']}.png" for each in figures if not each["problem"]]
    thumbnail = _thumbnail(drawn[0]) if drawn else ""
    several_sizes = size in summary.dims and summary.sizes[size] > 1
    every = [_cells(row) for row in rows if several_sizes or not row.is_limit]
    return Section(folder.name, about, figures, thumbnail, every, best_estimates(rows, size))


def _figures(folder: Path) -> list[dict[str, str]]:
    listed = json.loads((folder / "figures.json").read_bytes())
    return [
        {
            "name": name,
            **about,
            "png": "" if about["problem"] else _encoded((folder / f"{name}.png").read_bytes()),
        }
        for name, about in listed.items()
    ]


def _thumbnail(path: Path) -> str:
    with Image.open(path) as image:
        image.thumbnail(THUMBNAIL_PIXELS)
        image.save(small := io.BytesIO(), "PNG")
    return _encoded(small.getvalue())


def _encoded(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()


def _not_equilibrated(summary: xr.Dataset) -> dict[str, str]:
    """Count the replicas that have not equilibrated, if there are any."""
    count = ((1 - summary.get("equilibrated", 1)) * summary["replicas"]).sum().item()
    return (
        {"not equilibrated": f"{count:,.0f} of {int(summary['replicas'].sum()):,}"} if count else {}
    )


def _cost(seconds: float) -> str:
    return f"{seconds / 3600:,.1f} core-hours" if seconds > 3600 else f"{seconds:,.1f} core-seconds"


def _cells(row: Estimate) -> tuple[str, ...]:
    """Format an estimate as one cell for each of the HEADINGS."""
    systematic = (
        ""
        if math.isnan(row.range[0])
        else _number("{:.4f} to {:.4f} with the systematic error", *row.range)
    )
    return (
        describe({axis: short(value) for axis, value in row.point.items()}),
        _number(f"{row.name} = {{:.4f}}", row.value),
        _number("{:.4f} to {:.4f}", *row.interval),
        _number("{:.4f}", row.theory),
        _number("{:+.1f} s.e.", row.deviation),
        "; ".join(filter(None, [systematic, row.note])),
    )


def _number(form: str, *values: float) -> str:
    return "–" if any(map(math.isnan, values)) else form.format(*values)
