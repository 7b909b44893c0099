"""What `nnsweep status` prints."""

import math
from collections.abc import Iterator

from nnsweep.engine.forecast import Forecast, forecast
from nnsweep.engine.store import reuse
from nnsweep.engine.store.generation import generations
from nnsweep.pipeline.config import Config
from nnsweep.pipeline.precision import present_stage
from nnsweep.pipeline.specs import renamed_hint


def status_lines(config: Config) -> Iterator[str]:
    """Yield, for each sweep, its progress, the cost of the rest, and its generations."""
    seconds = []
    for name, sweep in config.sweeps.items():
        current = reuse.current(sweep, config.output / name)
        stage = present_stage(sweep, current)
        rest = forecast(stage, config.output / name)
        left, size = (~rest.done).sum(), stage.size
        state = f"{left:,} left" if left else "complete"
        searching = " in this stage of its search" * bool(left and stage.precision)
        yield f"{name}: {size - left:,} of {size:,} results done, {state}{searching}"
        if left:
            seconds += [rest.core_seconds, *[math.nan] * bool(searching)]
            yield f"  {_outlook(rest)}"
        for each in generations(config.output / name):
            about, role = each.description(), "current" if each == current else "kept"
            day = about["last_run"][:10]
            yield f"  generation {each.name} ({role}): seed {about['seed']}, last run {day}"
            if each != current and (found := reuse.changes(each, sweep)):
                yield f"    since then, {next(iter(found.values()))}"
        if hint := renamed_hint(config, name):
            yield f"  {hint}"
    if len(config.sweeps) > 1 and (known := [each for each in seconds if not math.isnan(each)]):
        yield f"In all: {'about' if known == seconds else 'more than'} {_core_hours(sum(known))}"


def _outlook(rest: Forecast) -> str:
    if math.isnan(rest.core_seconds):
        return "the cost of the rest is unknown until a first replica is done"
    how = "about" if rest.timed_share > 0.9 else "very roughly"
    gigabytes = rest.worker_bytes / 1e9
    memory = "" if math.isnan(gigabytes) else f", and {gigabytes:.1f} GB for a worker"
    return f"the rest should take {how} {_core_hours(rest.core_seconds)}{memory}"


def _core_hours(seconds: float) -> str:
    hours = seconds / 3600
    if hours >= 10:
        return f"{hours:,.0f} core-hours"
    return f"{hours:.2g} core-hours" if hours >= 0.001 else "0.001 core-hours or less"
