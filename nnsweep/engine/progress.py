"""Progress on standard error: a bar on a terminal, plain periodic lines anywhere else."""

import math
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import timedelta

lazy from rich import console, progress

from nnsweep.kernels.cache_folder import is_compiling

LINE_SECONDS = 10
SMOOTHING_SECONDS = 5.0
TRUST_IN_FORECAST = 20.0  # seconds of the run, after which its own pace counts as much

Report = Callable[[int, float], None]
"""Takes the number of results that are left, and the seconds that they should take."""


class Progress(ExitStack):
    """One display for all the sweeps of a run, with an estimate of the time left for the whole."""

    def __init__(self, forecast: Mapping[str, float]) -> None:
        """`forecast` has the seconds that each sweep should take, or NaN if that is not known."""
        super().__init__()
        self._waiting, self._count = dict(forecast), len(forecast)
        self._expected = self._taken = TRUST_IN_FORECAST
        self._started = time.monotonic()
        self._line_at = self._started + LINE_SECONDS
        self._end, self._end_set_at = math.inf, self._started
        self._draw: Callable[[str, str, float], None] | None = None

    @contextmanager
    def sweep(self, name: str, total: int) -> Iterator[Report]:
        expected, began = self._waiting.pop(name, math.nan), time.monotonic()
        title = name
        if self._count > 1:
            title += f" (sweep {self._count - len(self._waiting)} of {self._count})"
        compiled_at = -math.inf

        def report(left: int, seconds: float) -> None:
            nonlocal compiled_at
            if compiling := is_compiling():
                compiled_at = time.monotonic()
            # A replica that has waited for the compiler says nothing about the others.
            if not math.isfinite(seconds) or (left and time.monotonic() < compiled_at + 2):
                seconds = self._pace * expected * left / max(total, 1)
            state = f"{total - left:,} of {total:,} results done" + ", compiling" * compiling
            self._show(title, state, seconds, 1 - left / max(total, 1))

        yield report
        if math.isfinite(expected) and compiled_at < began:
            self._expected += expected
            self._taken += time.monotonic() - began

    def skip(self, name: str) -> None:
        """For a sweep that has turned out to need no computing."""
        self._waiting.pop(name, None)

    @property
    def _pace(self) -> float:
        """How much longer than their forecast the finished sweeps have taken."""
        return self._taken / self._expected

    def _show(self, title: str, state: str, seconds: float, share: float) -> None:
        later = [each for each in self._waiting.values() if math.isfinite(each)]
        seconds = self._smoothed(seconds + self._pace * sum(later))
        now, known = time.monotonic(), math.isfinite(seconds)
        at_least = "at least " * (known and len(later) < len(self._waiting))
        state += f", {at_least}{timedelta(seconds=math.ceil(seconds)) if known else '?'} left"
        if sys.stderr.isatty():
            if self._count > 1 and known:
                share = (now - self._started) / (now - self._started + seconds)
            self._draw = self._draw or self.enter_context(_bar())
            self._draw(title, state, share)
        elif now >= self._line_at:
            print(f"{title}: {state}", file=sys.stderr, flush=True)
            # The lines come less often as time goes on, so that a week's log stays short.
            self._line_at = now + max(LINE_SECONDS, (now - self._started) / 20)

    def _smoothed(self, seconds: float) -> float:
        """It is the expected end that is averaged, so the time left still counts down."""
        now = time.monotonic()
        if not math.isfinite(seconds) or not math.isfinite(self._end) or not seconds:
            self._end = now + seconds
        else:
            weight = 1 - math.exp((self._end_set_at - now) / min(SMOOTHING_SECONDS, seconds))
            self._end += weight * (now + seconds - self._end)
        self._end_set_at = now
        return max(self._end - now, 0) if math.isfinite(self._end) else math.inf


@contextmanager
def _bar() -> Iterator[Callable[[str, str, float], None]]:
    title = progress.TextColumn("{task.description}", markup=False)
    columns = title, progress.BarColumn(20), progress.TextColumn("{task.fields[state]}")
    options = {"console": console.Console(stderr=True), "redirect_stdout": sys.stdout.isatty()}
    with progress.Progress(*columns, refresh_per_second=2, transient=True, **options) as bar:  # type: ignore[arg-type]
        task = bar.add_task("", total=1, state="")
        yield lambda title, state, share: bar.update(
            task, description=title, state=state, completed=share
        )
