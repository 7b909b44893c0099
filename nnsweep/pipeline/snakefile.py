"""What the Snakefile needs while it is read. Nothing here imports Dask, xarray or Matplotlib."""

import fcntl
import math
import os
import re
import sys
from pathlib import Path
from typing import Any

from nnsweep.declarations import ExperimentError
from nnsweep.engine.cluster.settings import Cluster
from nnsweep.engine.forecast import check_memory, needs
from nnsweep.pipeline import DEFAULT_CONFIG, WORKFLOW_ROOT
from nnsweep.pipeline.config import Config, ConfigError, load_config
from nnsweep.pipeline.specs import renamed_hint, write_specs
lazy from nnsweep.engine.store.reuse import done_anywhere

# Asking Dask for the size of the memory takes a second, so a need below this is assumed to fit.
SURELY_AVAILABLE_BYTES = 10**9


def prepare(workflow: Any) -> Config:
    """Check the configuration that Snakemake was given, and bring the specs up to date."""
    given = [Path(path) for path in workflow.overwrite_configfiles]
    if len(given) > 1:
        sys.exit("nnsweep reads one --configfile at a time")
    default = DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else WORKFLOW_ROOT / DEFAULT_CONFIG
    overrides = dict(workflow.config_settings.config)
    path = Path(overrides.pop("configfile", given[0] if given else default))
    try:
        config = load_config(path, overrides)
        if workflow.is_main_process:  # a job on another node reads the Snakefile too
            _check_memory(config)
            lock_output(config.output)
            write_specs(config)
            for name in config.sweeps:
                if hint := renamed_hint(config, name):
                    print(f"{name}: {hint}", file=sys.stderr)
    except (ConfigError, OSError) as error:
        sys.exit(str(error))
    return config


def job_resources(cluster: Cluster) -> dict[str, int | str]:
    """Return the resources that Snakemake's executor requests for the job of one sweep."""
    resources = {
        "mem_mb": math.ceil(cluster.job_memory / 2**20),
        "runtime": cluster.minutes,
        "slurm_partition": cluster.queue,
        "slurm_account": cluster.account,
    }
    return {
        name: value for name, value in resources.items() if value and cluster.kind == "snakemake"
    }


def with_capacity(config: Config) -> list[str]:
    """Return the names of the sweeps that are known before the run to have a capacity."""
    return [
        name
        for name, sweep in config.sweeps.items()
        if sweep.study.transition and sweep.study.transition.control in sweep.grid.axes
    ]


def jobs_to_run(workflow: Any) -> dict[str, set[str]]:
    """Return, for `simulate` and for `analyse`, the sweeps on which that stage will run."""
    found: dict[str, set[str]] = {"simulate": set(), "analyse": set()}
    for job in workflow.dag.needrun_jobs():
        if (stage := job.rule.name.partition("_")[0]) in found:
            found[stage].add(job.wildcards.sweep)
    return found


def any_of(names: list[str]) -> str:
    """A wildcard constraint that matches these names and no other."""
    return "|".join(map(re.escape, names)) or "(?!)"


def print_results(output: Path) -> None:
    capacities, report = output / "capacities.txt", output / "report.html"
    if capacities.exists() and report.exists():
        print(f"\n{capacities.read_text(encoding='utf-8')}\nReport: {report}")


def _check_memory(config: Config) -> None:
    """Refuse a sweep that needs too much memory before any starts. Finished points need none."""
    for name, sweep in config.sweeps.items():
        needed = needs(sweep).max()
        if (
            needed > SURELY_AVAILABLE_BYTES or config.cluster.memory
        ) and needed > config.cluster.worker_memory():
            done = done_anywhere(sweep, config.output / name)
            try:
                check_memory(sweep, done, config.cluster.worker_memory())
            except ExperimentError as error:
                raise ConfigError(f"sweeps.{name}: {error}") from None


def lock_output(output: Path) -> None:
    """Lock the output folder until this process ends, however it ends.

    Snakemake's own lock would outlive `kill -9`. The store is safe without a lock, so the run goes
    on if the file system has none.
    """
    output.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(output / ".lock", os.O_CREAT | os.O_RDWR, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        sys.exit(
            f"{output} is in use by another run; wait for it to end, or choose another `output`"
        )
    except OSError:
        pass
