"""The script of a batch job, which dask-jobqueue writes."""

import shlex
import sys
from pathlib import Path
from typing import Any
from unittest.mock import patch

from nnsweep.engine.cluster import orphans
from nnsweep.engine.cluster.channel import JOB_START
from nnsweep.engine.cluster.directives import read_directives, without_prefix
from nnsweep.engine.cluster.forkserver import ENVIRONMENT
from nnsweep.engine.cluster.local import LOOPBACK
from nnsweep.engine.cluster.settings import Cluster

# Importing dask-jobqueue installs a handler that makes Ctrl-C a silent exit, and there is no switch
# for that. Restoring the old handler is not enough, because installing one raises outside the main
# thread.
with patch("signal.signal"):
    from dask_jobqueue import lsf, pbs, sge, slurm

# Each batch system has a class of jobs, and its own keyword for an account.
JOB_TYPES = {
    "slurm": (slurm.SLURMJob, "account"),
    "pbs": (pbs.PBSJob, "account"),
    "sge": (sge.SGEJob, "project"),
    "lsf": (lsf.LSFJob, "project"),
}
FOLDER = Path(".nnsweep")  # The path is relative, because a batch directive cannot quote a path.
LOGS = FOLDER / "logs"
WORKER_ENVIRONMENT = ENVIRONMENT | {
    "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
    # The run removes its workers' scratch folders itself, and a shared disk may have no locks.
    "DASK_DISTRIBUTED__WORKER__USE_FILE_LOCKING": "False",
}


def job_script(cluster: Cluster, scheduler: str, name: str, folder: Path) -> str:
    """Return the script of a job whose workers are called `name`, with TLS files in `folder`."""
    kind = cluster.kind
    job_type, account = JOB_TYPES[kind]
    theirs = [without_prefix(kind, line) for line in cluster.directives]
    taken = read_directives(kind, theirs).keys()

    def kept(line: str) -> bool:
        return not taken & read_directives(kind, [line]).keys()

    options = _job_options(cluster, folder) | {"name": name, account: cluster.account}
    header = job_type(scheduler, **options).job_header.splitlines()
    return job_type(
        scheduler,
        job_directives_skip=[line for line in header if not kept(line)],
        job_extra_directives=[*filter(kept, _more_directives(cluster)), *theirs],
        **options,
    ).job_script()


def _job_options(cluster: Cluster, folder: Path) -> dict[str, Any]:
    arguments = [f"--tls-{part}={folder / part}" for part in ("ca-file", "cert", "key")]
    # Near a memory limit Dask would pause a worker, perhaps for good.
    arguments += ["--memory-limit=0", "--no-dashboard", f"--dashboard-address={LOOPBACK}:0"]
    arguments += [f"--preload={orphans.__name__}", f"--preload-nanny={orphans.__name__}"]
    hours, minutes = divmod(cluster.minutes, 60)
    return dict(
        job_name="nnsweep",
        cores=cluster.cores,
        processes=cluster.cores,
        memory=f"{cluster.job_memory}B",
        walltime=f"{hours:02}:{minutes:02}" + ("" if cluster.kind == "lsf" else ":00"),
        queue=cluster.queue,
        interface=cluster.interface,
        python=shlex.quote(sys.executable),
        local_directory=shlex.quote(str(folder)),
        worker_extra_args=[shlex.quote(each) for each in arguments],
        job_script_prologue=[
            f"export {JOB_START}=$(date +%s)",
            shlex.join(["cd", str(Path.cwd())]),  # PBS starts a job in the home folder
            *cluster.setup,
            shlex.join(["export", *map("=".join, WORKER_ENVIRONMENT.items())]),
        ],
        log_directory=str(LOGS),
    )


def _more_directives(cluster: Cluster) -> list[str]:
    """Return the directives that a job needs besides those which dask-jobqueue writes."""
    if cluster.kind == "sge":
        return ["-S /bin/bash"]  # by default SGE ignores the script's first line, and takes csh
    taken = read_directives(cluster.kind, cluster.directives).keys()
    if cluster.kind == "pbs" and taken & {"cores", "memory"}:
        # Our `select` line asks for both cores and memory, and cannot be mixed with the older
        # options for either. So both are asked for in the older form.
        return [f"-l ncpus={cluster.cores}", f"-l mem={-(-cluster.job_memory // 2**20)}mb"]
    return []
