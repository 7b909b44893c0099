"""The stages of the workflow, as its rules call them: `python -m nnsweep.pipeline STAGE FOLDER`.

Each stage imports its own libraries, because imports are much of a short job's time.
"""

import json
import logging
import os
import signal
import sys
import threading
import time
from pathlib import Path

from nnsweep.engine.dataset import read_zarr, write_zarr
from nnsweep.engine.tasks import ExperimentError
from nnsweep.pipeline.specs import read_spec


def simulate(folder: Path, cores: str) -> None:
    from nnsweep.engine.run import run_sweep

    replicas = run_sweep(read_spec(folder), folder, folder.name, int(cores))
    write_zarr(folder / "replicas.zarr", replicas)


def summarize(folder: Path) -> None:
    from nnsweep.analysis import analyse
    from nnsweep.pipeline.tables import write_csv

    findings = analyse(read_zarr(folder / "replicas.zarr"), read_spec(folder).experiment)
    write_csv(folder / "summary.csv", findings.summary)
    if findings.capacity is None:
        (folder / "capacity.csv").unlink(missing_ok=True)
    else:
        write_csv(folder / "capacity.csv", findings.capacity)
    write_zarr(folder / "summary.zarr", findings.summary, capacity=findings.capacity)


def draw(folder: Path) -> None:
    import matplotlib as mpl

    mpl.use("agg")
    mpl.rcParams["pdf.fonttype"] = 42  # journals ask for embedded TrueType
    from nnsweep import figures
    from nnsweep.analysis import Findings
    from nnsweep.pipeline.tables import read_capacity

    replicas, summary = (read_zarr(folder / name) for name in ("replicas.zarr", "summary.zarr"))
    findings = Findings(read_spec(folder).experiment, replicas, summary, read_capacity(folder))
    target, captions = folder / "figures", {}
    target.mkdir(exist_ok=True)
    for drawing, figure in figures.draw(findings):
        with mpl.rc_context(figures.STYLE):
            figure.savefig(target / f"{drawing.name}.png", dpi=200)
            figure.set_layout_engine("none")  # laid out once is enough
            figure.savefig(target / f"{drawing.name}.pdf", dpi=300, metadata={"CreationDate": None})
        mpl.pyplot.close(figure)
        captions[drawing.name] = drawing.caption
    (target / "captions.json").write_text(json.dumps(captions))


def report(output: Path, *sweeps: str) -> None:
    from nnsweep.pipeline.report import write_report

    write_report(output, sweeps)


def _stop_with_parent(parent: int) -> None:
    """If Snakemake is killed outright, save what is finished and stop too."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGTERM)


def main(stage: str, folder: str, *arguments: str) -> None:
    handler = logging.StreamHandler()
    logging.getLogger("nnsweep").addHandler(handler)
    logging.getLogger("nnsweep").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_stop_with_parent, args=[os.getppid()], daemon=True).start()
    stages = {"simulate": simulate, "summarize": summarize, "draw": draw, "report": report}
    kept = "Finished replicas are kept; the same command resumes."
    try:
        stages[stage](Path(folder), *arguments)  # type: ignore[operator]
    except ExperimentError as error:
        sys.exit(f"{Path(folder).name}: {error}\n{kept}")
    except KeyboardInterrupt:
        sys.exit(f"{Path(folder).name}: stopped. {kept}")


if __name__ == "__main__":
    main(*sys.argv[1:])
