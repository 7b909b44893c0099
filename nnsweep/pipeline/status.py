"""What `nnsweep status` prints."""

import math
from collections.abc import Iterator

from nnsweep.config import Config
from nnsweep.engine.forecast import Forecast, forecast
from nnsweep.engine.grid import Grid
from nnsweep.engine.store import Generation, generations


def status_lines(config: Config) -> Iterator[str]:
    seconds = []
    for name, sweep in config.sweeps.items():
        current = Generation.of(sweep, config.output / name)
        if sweep.precision:
            yield f"{name}: {_pursuit(current)}"
        else:
            rest = forecast(sweep, current)
            done, size = rest.done.sum(), rest.done.size
            left = "complete" if done == size else f"{size - done:,} left"
            yield f"{name}: {done:,} of {size:,} results done, {left}"
            if done < size:
                seconds.append(rest.core_seconds)
                yield f"  {_outlook(rest)}"
        for each in generations(config.output / name):
            about, role = each.description(), "current" if each == current else "kept"
            day = about["last_run"][:10]
            yield f"  generation {each.name} ({role}): seed {about['seed']}, last run {day}"
    if len(seconds) > 1 and (known := [each for each in seconds if not math.isnan(each)]):
        yield f"In all: {'about' if known == seconds else 'more than'} {_core_hours(sum(known))}"


def _pursuit(generation: Generation) -> str:
    """A precision run knows only its present stage."""
    about = generation.description() if generation.folder.exists() else {}
    if not about.get("wanted"):
        return "not begun; its precision will decide the cost"
    grid, wanted = Grid(**about["grid"]), about["wanted"]
    left = (~generation.done(grid, about["replicas"], wanted)).sum()
    return (
        f"{sum(wanted) - left:,} of {sum(wanted):,} results done in the latest stage of its search"
    )


def _outlook(rest: Forecast) -> str:
    if math.isnan(rest.core_seconds):
        return "the cost of the rest is unknown until a first replica is done"
    how = "about" if rest.timed_share > 0.9 else "very roughly"
    memory = (
        ""
        if math.isnan(rest.worker_bytes)
        else f", and {rest.worker_bytes / 1e9:.1f} GB for a worker"
    )
    return f"the rest should take {how} {_core_hours(rest.core_seconds)}{memory}"


def _core_hours(seconds: float) -> str:
    hours = seconds / 3600
    if hours >= 10:
        return f"{hours:,.0f} core-hours"
    return f"{hours:.2g} core-hours" if hours >= 0.001 else "0.001 core-hours or less"
