"""Progress on standard error: a bar on a terminal, plain periodic lines anywhere else."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

LINE_SECONDS = 10

Report = Callable[[int, float], None]
"""Takes the number of results that are left, and the seconds that they should take."""


@contextmanager
def progress(name: str, total: int) -> Iterator[Report]:
    def status(left: int, seconds: float) -> str:
        time_left = timedelta(seconds=math.ceil(seconds)) if math.isfinite(seconds) else "?"
        return f"{total - left:,} of {total:,} results done, {time_left} left"

    if sys.stderr.isatty():
        columns = TextColumn(name, markup=False), BarColumn(), TextColumn("{task.description}")
        with Progress(*columns, console=Console(stderr=True), refresh_per_second=2) as bar:
            task = bar.add_task("starting", total=total)
            yield lambda left, seconds: bar.update(
                task, completed=total - left, description=status(left, seconds)
            )
        return

    started = due = time.monotonic()
    due += LINE_SECONDS

    def print_line(left: int, seconds: float) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            print(f"{name}: {status(left, seconds)}", file=sys.stderr, flush=True)
            due = now + max(LINE_SECONDS, (now - started) / 20)  # a week's log stays short

    yield print_line
