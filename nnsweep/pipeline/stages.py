"""What the rules of the Snakefile run.

A job that started Python anew would spend most of its time on imports. So `simulate` runs in a
thread of Snakemake's own process, on one cluster for all sweeps, and the later stages run in
processes that stay for the whole run.
"""

import atexit
import gc
import json
import logging
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from snakemake.exceptions import WorkflowError
from snakemake.utils import available_cpu_count
lazy from dask.system import CPU_COUNT

from nnsweep.declarations import ExperimentError
from nnsweep.engine.cluster.forkserver import as_plain_main, start_forkserver
from nnsweep.engine.code.shipping import pack_now
from nnsweep.engine.forecast import forecast
from nnsweep.engine.progress import Progress
from nnsweep.kernels.cache_folder import nothing_is_compiled
from nnsweep.pipeline.config import Config
from nnsweep.pipeline.outline import outline
from nnsweep.pipeline.precompile import samples
from nnsweep.pipeline.processes import StageError, StageProcess, StageProcesses
from nnsweep.pipeline.specs import INPUTS, check_spec
lazy from nnsweep.engine.cluster.standby import close_idle
lazy from nnsweep.engine.run import Runner
lazy from nnsweep.engine.store.export import write_zarr
lazy from nnsweep.pipeline.precision import complete

KEPT = "Finished replicas are kept; the same command resumes."
KEEP_SECONDS = 30  # the workers wait so long for the next sweep
DRAWING_SECONDS = 2.0  # of one core, for a usual sweep

stopped = threading.Event()
atexit.register(gc.freeze)  # a last search for garbage would only delay the exit


class _ToStandardError(logging.Handler):
    """Prints to whatever that is now, since the progress bar replaces it while it is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # the terminal is gone
            print(self.format(record), file=sys.stderr, flush=True)


log = logging.getLogger("nnsweep")
log.addHandler(_ToStandardError())
log.setLevel(logging.INFO)


class Stages(ExitStack):
    """The stages of one run. Closing it ends their processes."""

    def __init__(self, config: Config, cores: int) -> None:
        super().__init__()
        self.config, self.cores = config, cores
        self._processes = StageProcesses(cores)
        self._progress: Progress | None = None
        self._to_simulate, self._to_draw = set[str](), set[str]()
        self._reporting = threading.Lock()
        self._warming = threading.Thread()
        self.callback(self._processes.close)
        atexit.register(self.close)

    def begin(self, jobs: Mapping[str, Set[str]]) -> None:
        """Call once, in the main thread, with the sweeps that each stage is to be run for."""
        start_forkserver()
        _stop_on_signals()
        self.enter_context(as_plain_main())  # for good, since several threads start processes
        self._to_draw = set(jobs["analyse"])
        if self.config.cluster.kind == "snakemake":  # other nodes simulate
            return
        self._to_simulate = set(jobs["simulate"])
        names = [name for name in self.config.sweeps if name in self._to_simulate]
        self._progress = self.enter_context(Progress({n: self._seconds_for(n) for n in names}))
        if names and self.cores > 1:
            if self.config.cluster.is_local and nothing_is_compiled():
                points = [each for name in names for each in samples(self.config.sweeps[name])]
                threading.Thread(target=self._precompile, args=[points], daemon=True).start()
            self._warming = threading.Thread(target=self._warm_up, daemon=True)
            self._warming.start()

    def simulate(self, name: str, cores: int) -> None:
        """The sweep → the store → replicas.zarr."""
        start_forkserver()

        sweep, folder = self.config.sweeps[name], self.config.output / name
        if cores == available_cpu_count():  # Snakemake's `all` does not know a container's quota
            cores = min(cores, CPU_COUNT)
        self._to_simulate.discard(name)
        try:
            check_spec(sweep, folder)
            where = self.config.cluster
            runner = Runner(folder, name, cores, where, stopped, KEEP_SECONDS, self._progress)
            with TemporaryDirectory(dir=folder, prefix=".", suffix=".draft") as scratch:
                write_zarr(folder / "replicas.zarr", complete(sweep, runner, Path(scratch)))
            (folder / INPUTS).write_text(json.dumps(runner.generation_for(sweep).files(sweep)))
        except (ExperimentError, OSError, KeyboardInterrupt) as error:
            log.error("%s: %s", name, str(error) or "stopped.")
            if any(folder.glob("store/*")):
                log.error(KEPT)
            raise WorkflowError(f"{name} did not finish") from None
        except Exception:
            traceback.print_exc()  # a quiet Snakemake would hide it
            raise
        finally:
            if self._progress:
                self._progress.skip(name)
            if not self._to_simulate:  # the figures need not wait until the workers have gone
                closing = threading.Thread(target=close_idle)
                closing.start()
                self.callback(closing.join)
                if self._progress:
                    self._progress.close()

    def analyse(self, name: str) -> None:
        """The study travels as it was when the run began, whatever has been edited since."""
        sweep, folder = self.config.sweeps[name], self.config.output / name
        with self._process_for(f"the analysis of {name}") as call:
            packed = pack_now((sweep.study, sweep.figures), "the study")
            call("analyse.analyse", folder, packed, sweep.scaling)
            log.info("%s", call("report.announcement", folder, outline(sweep)))
            with self._reporting:
                self._to_draw.discard(name)
                if self._to_draw:
                    call("report.report_so_far", self.config.output, *self._so_far())

    def overlay(self) -> None:
        studies = {name: sweep.study for name, sweep in self.config.sweeps.items()}
        with self._process_for("the figures across sweeps") as call:
            packed = pack_now((studies, self.config.figures), "the figures")
            call("overlay.overlay", self.config.output, packed)

    def report(self) -> None:
        outlines = {name: outline(each) for name, each in self.config.sweeps.items()}
        with self._process_for("the report") as call:
            call("report.report", self.config.output, outlines, bool(self.config.figures))

    def _so_far(self) -> tuple[dict[str, dict[str, str]], list[str]]:
        """The outlines of the finished sweeps, and the names of the others."""
        sweeps, output = self.config.sweeps, self.config.output
        drawn = [name for name in sweeps if (output / name / "figures/figures.json").exists()]
        outlines = {name: outline(sweeps[name]) for name in drawn if name not in self._to_draw}
        return outlines, [name for name in sweeps if name not in outlines]

    def _seconds_for(self, name: str) -> float:
        cluster = self.config.cluster
        work = forecast(self.config.sweeps[name], self.config.output / name).core_seconds
        workers = self.cores if cluster.is_local else cluster.cores * cluster.jobs
        return work / workers + DRAWING_SECONDS / self.cores

    @contextmanager
    def _process_for(self, what: str) -> Iterator[Callable[..., Any]]:
        if self._warming.is_alive():  # a second process would have to import as much
            self._warming.join()
        try:
            with self._processes.one() as process:
                yield lambda *call: process.call(stopped, *call)
        except StageError as error:
            if str(error):
                log.error("%s", error)
            raise WorkflowError(f"{what} did not finish") from None

    def _warm_up(self) -> None:
        with suppress(StageError), self._processes.one() as process:
            process.call(stopped, "analyse.warm_up")

    def _precompile(self, points: list[Any]) -> None:
        process = StageProcess()
        self.callback(process.kill)
        with suppress(StageError):
            process.call(stopped, "precompile.precompile", points)
        process.close()


def _stop_on_signals() -> None:
    def interrupt(*_: object) -> None:
        stopped.set()  # Snakemake waits for its threads, and on SIGTERM would let them finish
        signal.signal(signal.SIGHUP, signal.SIG_IGN)  # a terminal and its shell each send one
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, interrupt)
