"""The commands of each batch system: submit a job, list the jobs of one run, and cancel them.

All jobs of a run have one name that no other run has. So a job can be found even if its
submission seemed to fail and gave no number.
"""

import getpass
import logging
import os
import re
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import ClassVar, NamedTuple
from xml.etree import ElementTree

COMMAND_SECONDS = 60
CANCELLING_SECONDS = 90

log = logging.getLogger("nnsweep")


class CommandError(Exception):
    """A command has failed or has not answered. It may have taken effect all the same."""


class Job(NamedTuple):
    number: str
    place: str = ""
    """The job's Slurm cluster or PBS server, if that is not the default one."""


class BatchSystem(ABC):
    """The commands of one batch system, for the jobs that have one name."""

    SUBMIT: ClassVar[str]

    def __init__(self, name: str, places: Collection[str] = ()) -> None:
        self.name, self.places = name, set(places)

    @abstractmethod
    def submit(self, script: str) -> Job: ...

    @abstractmethod
    def list_at(self, place: str) -> Iterator[tuple[str, str]]:
        """Yield each unfinished job's number, with the reason why it can never start, or ""."""

    @abstractmethod
    def cancel_command(self, numbers: list[str], place: str) -> list[str]: ...

    def jobs(self) -> dict[Job, str]:
        """Return the run's unfinished jobs, each with the reason why it can never start, or ""."""
        places = sorted(self.places) or [""]
        return {Job(number, at): why for at in places for number, why in self.list_at(at)}

    def cancel(self, jobs: Collection[Job]) -> None:
        """Try to cancel jobs.

        The commands also fail for a job that has already ended, so their errors are ignored. Only a
        listing tells whether they have worked.
        """
        for place in {job.place for job in jobs}:
            with suppress(CommandError):
                run(self.cancel_command([job.number for job in jobs if job.place == place], place))

    def cancel_all(self, known: Collection[Job] = ()) -> None:
        """Cancel until a listing shows no job, even if the system does not answer at first."""
        deadline, pause = time.monotonic() + CANCELLING_SECONDS, 0.2
        self.cancel(known)
        warned = False
        while time.monotonic() < deadline:
            try:
                if not (left := self.jobs()):
                    return
                self.cancel(left)
            except CommandError as error:
                if not warned:
                    log.warning("still trying to cancel the jobs named %s: %s", self.name, error)
                warned = True
            time.sleep(pause)
            pause = min(2 * pause, 10)
        log.warning("jobs named %s may be left; each will end as soon as it starts", self.name)


class Slurm(BatchSystem):
    SUBMIT = "sbatch"
    ENDED = re.compile(
        "BOOT_FAIL|CANCELLED|COMPLETED|COMPLETING|DEADLINE|FAILED|NODE_FAIL|OUT_OF_MEMORY"
        "|PREEMPTED|REVOKED|STAGE_OUT|TIMEOUT"
    )
    HOPELESS = re.compile("PartitionTimeLimit|.*MaxWallDurationPerJobLimit|launch.failed.*held")

    def submit(self, script: str) -> Job:
        answer = run([self.SUBMIT, "--parsable", f"--job-name={self.name}"], script)
        job = Job(*_find(r"^(\d+)(?:;(\S+))?$", answer).groups(""))
        self.places.add(job.place)
        return job

    def list_at(self, place: str) -> Iterator[tuple[str, str]]:
        # Without --all, an ordinary user does not see even their own jobs in a hidden partition.
        command = ["squeue", "--all", "--me", f"--name={self.name}", "--states=all", "--noheader"]
        listing = run([*command, "--format=%i %T %r", *self._at(place)])
        for number, state, reason in re.findall(r"^(\d+) (\S+) (.*)", listing, re.MULTILINE):
            if not self.ENDED.fullmatch(state):
                yield number, f"{state}: {reason}" if self.HOPELESS.fullmatch(reason) else ""

    def cancel_command(self, numbers: list[str], place: str) -> list[str]:
        return ["scancel", *self._at(place), *numbers]

    @staticmethod
    def _at(place: str) -> list[str]:
        return [f"--clusters={place}"] if place else []


class PBS(BatchSystem):
    """PBS Pro, OpenPBS and Torque."""

    SUBMIT = "qsub"

    def submit(self, script: str) -> Job:
        answer = run([self.SUBMIT, "-N", self.name], script)
        return Job(_find(r"^(\d+)(\.\S+)?$", answer)[1], *self.places)

    def list_at(self, place: str) -> Iterator[tuple[str, str]]:
        # PBS Pro, OpenPBS and Torque all know these states. Without them, Torque would also list
        # completed jobs.
        command = ["qselect", "-N", self.name, "-s", "HQRTW"]
        listing = run([*command, "-q", f"@{place}"] if place else command)
        return ((number, "") for number in re.findall(r"(?<!\S)\d+", listing))

    def cancel_command(self, numbers: list[str], place: str) -> list[str]:
        return ["qdel", *(f"{number}.{place}@{place}" if place else number for number in numbers)]


class SGE(BatchSystem):
    SUBMIT = "qsub"

    def submit(self, script: str) -> Job:
        return Job(_find(r"^\d+$", run([self.SUBMIT, "-terse", "-N", self.name], script))[0])

    def list_at(self, place: str) -> Iterator[tuple[str, str]]:
        # The plain listing cuts names short, and ~/.sge_qstat may choose other users and states.
        listing = run(["qstat", "-xml", "-u", getpass.getuser(), "-s", "prs"])
        try:
            entries = ElementTree.fromstring(listing).iter("job_list")
        except ElementTree.ParseError as error:
            raise CommandError(f"qstat: {listing.strip()}") from error
        for entry in entries:
            number, state = entry.findtext("JB_job_number", ""), entry.findtext("state", "")
            # A "d" in the state marks a job that is being deleted.
            if entry.findtext("JB_name") == self.name and "d" not in state:
                yield number, f"{state}: {self._error_of(number)}" if "E" in state else ""

    def cancel_command(self, numbers: list[str], place: str) -> list[str]:
        return ["qdel", *numbers]

    @staticmethod
    def _error_of(number: str) -> str:
        reasons = re.findall(r"^error reason.*?:\s*(.*)", run(["qstat", "-j", number]), re.M)
        return "; ".join(reasons)


class LSF(BatchSystem):
    SUBMIT = "bsub"

    def submit(self, script: str) -> Job:
        return Job(_find(r"Job <(\d+)>", run([self.SUBMIT, "-J", self.name], script))[1])

    def list_at(self, place: str) -> Iterator[tuple[str, str]]:
        try:
            listing = run(["bjobs", "-w", "-J", self.name])
        except CommandError as error:  # bjobs also fails when there are no jobs.
            if re.search(r"No (unfinished |matching )?job found|is not found", str(error)):
                return
            raise
        for number, state in re.findall(r"^(\d+) +\S+ +(\S+)", listing, re.MULTILINE):
            if state not in ("DONE", "EXIT", "ZOMBI"):
                yield number, ""

    def cancel_command(self, numbers: list[str], place: str) -> list[str]:
        return ["bkill", *numbers]


SYSTEMS: dict[str, type[Slurm | PBS | SGE | LSF]] = {
    "slurm": Slurm,
    "pbs": PBS,
    "sge": SGE,
    "lsf": LSF,
}


def slurm_filters() -> list[str]:
    """Return the environment variables by which a user changes what squeue and scancel do."""
    return [name for name in os.environ if name.startswith(("SQUEUE_", "SCANCEL_"))]


def show_all_slurm_jobs() -> None:
    """Make a plain squeue list every job.

    Snakemake's executor waits for ever for a job that its call of squeue leaves out.
    """
    for name in slurm_filters():
        del os.environ[name]
    os.environ["SQUEUE_ALL"] = "1"


def run(command: list[str], script: str = "") -> str:
    """Run a command, and return its output. It gets its own session, so Ctrl-C lets it finish."""
    filters = slurm_filters()
    try:
        done = subprocess.run(
            command,
            input=script,
            capture_output=True,
            text=True,
            errors="surrogateescape",
            env={name: value for name, value in os.environ.items() if name not in filters},
            timeout=COMMAND_SECONDS,
            start_new_session=True,
        )
    except subprocess.TimeoutExpired:
        raise CommandError(f"{command[0]} gave no answer within {COMMAND_SECONDS} s") from None
    except OSError as error:
        raise CommandError(str(error)) from error
    if done.returncode:
        said = " ".join(f"{done.stderr} {done.stdout}".split())
        raise CommandError(said or f"{command[0]} ended with code {done.returncode}")
    return done.stdout


def _find(pattern: str, answer: str) -> re.Match[str]:
    """Find the job's number in an answer, to which a site may have added lines of its own."""
    if not (match := re.search(pattern, answer, re.MULTILINE)):
        raise CommandError(f"the answer holds no job number: {answer.strip()}")
    return match


# This runs when a client was killed, to cancel the jobs that it has left behind.
if __name__ == "__main__":
    kind, name, *places = sys.argv[1:]
    SYSTEMS[kind](name, places).cancel_all()
