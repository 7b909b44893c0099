"""How the rules run their stages.

A job that started Python anew would spend most of its time on imports. So `simulate` runs in a
thread of Snakemake's own process, and its workers and the other stages are forked from one server.
"""

import atexit
import gc
import json
import logging
import multiprocessing
import signal
import sys
import threading
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory

from snakemake.exceptions import WorkflowError
from snakemake.utils import available_cpu_count

from nnsweep.declarations import ExperimentError
from nnsweep.engine.cluster.forkserver import as_plain_main, start_forkserver
from nnsweep.engine.cluster.settings import Cluster
from nnsweep.engine.code.shipping import pack_now
from nnsweep.engine.sweep import Sweep
from nnsweep.pipeline import run_stage
from nnsweep.pipeline.config import Config
from nnsweep.pipeline.outline import outline
from nnsweep.pipeline.specs import INPUTS, check_spec

FOR_STAGES = (
    "nnsweep.pipeline.analyse",
    # Each job would import these for itself.
    *("dask.array", "scipy.optimize", "matplotlib.backends.backend_pdf"),
)
KEPT = "Finished replicas are kept; the same command resumes."

stopped = threading.Event()
atexit.register(gc.freeze)  # a last search for garbage would only delay the exit
logging.getLogger("nnsweep").addHandler(logging.StreamHandler())
logging.getLogger("nnsweep").setLevel(logging.INFO)


def begin() -> None:
    """Call once, in the main thread, before the first job."""

    def interrupt(*_: object) -> None:
        stopped.set()  # Snakemake waits for its threads, and on SIGTERM would let them finish
        signal.signal(signal.SIGHUP, signal.SIG_IGN)  # a terminal and its shell each send one
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, interrupt)


def simulate(sweep: Sweep, folder: Path, cores: int, cluster: Cluster) -> None:
    """The sweep → the store → replicas.zarr."""
    start_forkserver(*FOR_STAGES)
    from dask.system import CPU_COUNT

    from nnsweep.engine.run import Runner
    from nnsweep.engine.store.dataset import write_zarr
    from nnsweep.pipeline.precision import complete

    if cores == available_cpu_count():  # Snakemake's `all` does not know a container's quota
        cores = min(cores, CPU_COUNT)
    try:
        check_spec(sweep, folder)
        runner = Runner(folder, folder.name, cores, cluster, stopped)
        with TemporaryDirectory(dir=folder, prefix=".", suffix=".draft") as scratch:
            write_zarr(folder / "replicas.zarr", complete(sweep, runner, Path(scratch)))
        (folder / INPUTS).write_text(json.dumps(runner.generation_for(sweep).files(sweep)))
    except (ExperimentError, OSError, KeyboardInterrupt) as error:
        print(f"{folder.name}: {str(error) or 'stopped.'}", file=sys.stderr)
        if any(folder.glob("store/*")):
            print(KEPT, file=sys.stderr)
        raise WorkflowError(f"{folder.name} did not finish") from None
    except Exception:
        traceback.print_exc()  # a quiet Snakemake would hide it
        raise


def analyse(sweep: Sweep, folder: Path) -> None:
    """The study travels as it was when the run began, whatever has been edited since."""
    forked("analyse", folder, pack_now((sweep.study, sweep.figures), "the study"), sweep.scaling)


def overlay(config: Config) -> None:
    studies = {name: sweep.study for name, sweep in config.sweeps.items()}
    forked("overlay", config.output, pack_now((studies, config.figures), "the figures"))


def report(config: Config) -> None:
    forked(
        "report",
        config.output,
        {name: outline(each) for name, each in config.sweeps.items()},
        bool(config.figures),
    )


def forked(stage: str, *arguments: object) -> None:
    """Call the function `stage` of the module of that name, in a process of its own."""
    start_forkserver(*FOR_STAGES)
    process = multiprocessing.get_context("forkserver").Process(
        target=run_stage, args=(stage, *arguments)
    )
    with as_plain_main():
        process.start()
    while process.exitcode is None:
        process.join(0.1)
        if stopped.is_set():
            process.kill()
    if process.exitcode:
        raise WorkflowError(f"{stage} did not finish for {arguments[0]}")
