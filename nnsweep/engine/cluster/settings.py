"""Where a sweep runs: the `cluster:` section. It never changes a result."""

import math
import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ByteSize, ConfigDict, Field, FilePath, model_validator
lazy from distributed.system import MEMORY_LIMIT

from nnsweep.engine.cluster.directives import read_directives

BATCH_SYSTEMS = ("slurm", "pbs", "sge", "lsf")
JOB = ("cores", "memory", "walltime", "queue", "account")
KEYS = {
    "local": ("memory", "dashboard"),
    "scheduler": ("address", "scheduler_file", "tls_ca_file", "tls_cert", "tls_key", "patience"),
    **dict.fromkeys(
        BATCH_SYSTEMS, (*JOB, "jobs", "interface", "directives", "setup", "patience", "dashboard")
    ),
    "snakemake": (*JOB, "jobs", "profile"),
}
MEMORY_PER_CORE = 2 * 10**9
# These are Slurm's forms of a wall time. The other systems read a time with fewer fields in other
# units.
WALL_TIMES = ("h:m:s", "d-h", "d-h:m", "d-h:m:s")
SLURMS_OWN_WALL_TIMES = ("m", "m:s")
SITE_WALL_TIMES = {  # Each system reads these forms in a directive.
    "slurm": (*WALL_TIMES, *SLURMS_OWN_WALL_TIMES),
    "pbs": ("h:m:s", "m:s", "s"),
    "sge": ("h:m:s", "s"),
    "lsf": ("h:m", "m"),
}
SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}

# Values of these types are written into a job script, so their characters are restricted.
Word = Annotated[str, Field(pattern=r"^[\w.,:@+/-]+$")]
Line = Annotated[str, Field(pattern=r"^[^\r\n]*$")]


class Cluster(BaseModel):
    """Where the sweeps run. See docs/clusters.md."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, coerce_numbers_to_str=True
    )

    kind: Literal["local", "scheduler", "slurm", "pbs", "sge", "lsf", "snakemake"] = "local"
    dashboard: Annotated[int, Field(ge=1024, le=65535)] | None = None
    """A port on loopback for Dask's dashboard."""
    patience: Annotated[float, Field(gt=0)] | None = None
    """The seconds without any worker after which a run stops."""

    address: str | None = None
    """The address of an existing Dask scheduler."""
    scheduler_file: Path | None = None
    tls_ca_file: FilePath | None = None
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None

    jobs: Annotated[int, Field(ge=1, le=10_000)] = 10
    """The largest number of batch jobs at a time."""
    cores: Annotated[int, Field(ge=1, le=1024)] = 1
    """The number of cores for each job. Each core runs one worker."""
    memory: ByteSize | None = None
    """The memory for each job, such as 8GB, or for all local workers together."""
    walltime: str = "01:00:00"
    """The time limit for each job, such as 01:30:00, or 2-00:00:00 for two days."""
    queue: Word | None = None
    account: Word | None = None
    interface: Word | None = None
    """The network on which the nodes reach this machine, such as ib0."""
    directives: list[Line] = []
    """More options for the batch system, such as --qos=long. They replace nnsweep's own."""
    setup: list[Line] = []
    """Shell commands that a job runs before its workers."""
    profile: Path | None = None
    """A Snakemake profile to use in place of nnsweep's own profile for Slurm."""

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if strays := sorted(self.model_fields_set - {"kind", *KEYS[self.kind]}):
            takes = ", ".join(KEYS[self.kind])
            raise ValueError(
                f"kind: {self.kind} has no use for {', '.join(strays)}; it takes {takes}"
            )
        if self.kind == "scheduler" and (self.address is None) == (self.scheduler_file is None):
            raise ValueError("kind: scheduler needs either address or scheduler_file")
        if (self.tls_ca_file is None) != (self.tls_cert is None):
            raise ValueError("TLS needs both tls_ca_file and tls_cert")
        if self.memory is not None and self.memory < 10**8:
            raise ValueError("memory needs a unit, as in 4GB, and must be at least 100MB")
        if self.minutes < 1:
            raise ValueError("walltime must be more than zero")
        read_directives(self.kind, self.directives)
        return self

    @property
    def minutes(self) -> int:
        """The wall time in minutes, rounded up."""
        slurm = self.kind in ("slurm", "snakemake")
        seconds = _seconds(self.walltime, (*WALL_TIMES, *SLURMS_OWN_WALL_TIMES * slurm))
        if seconds is None:
            raise ValueError(
                "walltime is hours:minutes:seconds, as in 01:30:00, or has days first, as in "
                f"2-00:00:00; not {self.walltime}"
            )
        return -(-seconds // 60)

    @property
    def wall_time(self) -> float:
        """The seconds that a batch job gets. A directive may set them, or lift the limit."""
        if (asked := read_directives(self.kind, self.directives).get("walltime")) is None:
            return 60 * self.minutes
        return _seconds(asked, SITE_WALL_TIMES[self.kind]) or math.inf

    @property
    def job_memory(self) -> int:
        return self.memory or self.cores * MEMORY_PER_CORE

    @property
    def is_local(self) -> bool:
        """Whether the workers run beside this process, as they also do within a Snakemake job."""
        return self.kind in ("local", "snakemake")

    def worker_memory(self) -> float:
        """Return the most bytes that one worker can have, or infinity if that is not known yet.

        The workers of an existing scheduler are asked later, in `Pool.memory`.
        """
        if self.kind == "local":
            # This limit takes into account that of a batch job in which we may be running.
            return self.memory or MEMORY_LIMIT
        left_to_site = not self.memory and "memory" in read_directives(self.kind, self.directives)
        if self.kind == "scheduler" or left_to_site:
            return math.inf
        return self.job_memory / self.cores


def _seconds(time: str, forms: tuple[str, ...]) -> int | None:
    for form in forms:
        if match := re.fullmatch(re.sub(r"(\w)", r"(?P<\1>[0-9]+)", form), time):
            return sum(SECONDS[unit] * int(count) for unit, count in match.groupdict().items())
    return None
