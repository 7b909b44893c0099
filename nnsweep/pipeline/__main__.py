"""The stages of the workflow, as its rules call them: `python -m nnsweep.pipeline STAGE FOLDER`.

Each stage is a module of its own, because imports are much of a short job's time.
"""

import gc
import logging
import os
import signal
import sys
import threading
import time
from importlib import import_module
from pathlib import Path

from nnsweep.declarations import ExperimentError
from nnsweep.engine.forkserver import start_forkserver

KEPT = "Finished replicas are kept; the same command resumes."


def _stop_with_parent(parent: int) -> None:
    """If Snakemake is killed outright, save what is finished and stop too."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGTERM)


def main(stage: str, folder: str, *arguments: str) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_stop_with_parent, args=[os.getppid()], daemon=True).start()
    logging.getLogger("nnsweep").addHandler(logging.StreamHandler())
    logging.getLogger("nnsweep").setLevel(logging.INFO)

    if stage == "simulate":
        start_forkserver()
    gc.disable()  # searching the libraries' objects for garbage is a third of the start-up
    run = getattr(import_module(f"nnsweep.pipeline.{stage}"), stage)
    gc.freeze()
    gc.enable()
    try:
        run(Path(folder), *arguments)
    except (ExperimentError, OSError) as error:
        sys.exit(f"{Path(folder).name}: {error}\n{KEPT}")
    except KeyboardInterrupt:
        sys.exit(f"{Path(folder).name}: stopped. {KEPT}")
    gc.freeze()


if __name__ == "__main__":
    main(*sys.argv[1:])
