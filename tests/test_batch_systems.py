"""Against stand-ins for what the tests' Slurm cannot be: PBS, SGE, LSF, and a second cluster."""

import os
import re

import pytest

import nnsweep as nn
from nnsweep.engine.cluster import batch, systems
from nnsweep.engine.cluster.settings import Cluster
from tests.batch_helpers import logged, scale_for, scale_until
from tests.helpers import write

# A job is a file in queue/ that holds its name. Each command refuses arguments that it does not
# expect. While the file `refuse` exists a submission fails, and with `late` it only seems to.
COMMON = """#!/bin/bash
cd "$(dirname "$0")"
shopt -s nullglob
expect() { [[ $given =~ ^$1$ ]] || { echo "bad arguments: $given" >&2; exit 2; }; }
submit() {
    cat >script; echo >>tries
    [[ -e refuse ]] && { cat refuse >&2; exit 255; }
    number=$(wc -l <tries); echo "$1" >queue/$number
    [[ -e late ]] && { rm late; echo "timed out" >&2; exit 1; }
}
named() { for job in queue/*; do [[ $(<$job) == "$1" ]] && echo ${job#queue/}; done; }
given=$*
"""
SITES = {
    "slurm": {
        "sbatch": 'expect "--parsable --job-name=(.*)"; submit ${2#*=}; echo "$number;other"',
        "squeue": """
            [[ $given == *--clusters=other ]] || exit 0
            echo "CLUSTER: other"
            for job in $(named ${3#*=}); do echo "$job PENDING Priority"; done""",
        "scancel": 'expect "--clusters=other[ 0-9]+"; shift; cd queue; rm "$@"',
    },
    "pbs": {
        "qsub": 'expect "-N [a-z0-9-]{1,15}"; submit $2; echo "$number.far"',
        "qselect": """
            expect "-N .* -s [EHQRTW]+ -q @far"
            for job in $(named $2); do echo "$job.far@far"; done""",
        "qdel": 'expect "([0-9]+.far@far ?)+"; cd queue; rm "${@%%.*}"',
    },
    "sge": {
        "qsub": 'expect "-terse -N .*"; submit $3; echo "$number"',
        "qstat": """
            [[ $1 == -j ]] && { echo "error reason    1:      can't chdir to /gone"; exit; }
            expect "-xml -u .* -s prs"
            echo "<?xml version='1.0'?><job_info><queue_info/><job_info>"
            for job in queue/*; do
                echo "<job_list state='pending'><JB_job_number>${job#*/}</JB_job_number>"
                echo "<JB_name>$(<$job)</JB_name><state>$(cat state || echo qw)</state></job_list>"
            done
            echo "</job_info></job_info>" """,
        "qdel": 'cd queue; rm "$@"',
    },
    "lsf": {
        "bsub": """
            expect "-J .*"; submit $2
            echo "Welcome to node 7"; echo "Job <$number> is submitted to queue <normal>." """,
        "bjobs": """
            expect "-w -J .*"
            [[ -z $(named $3) ]] && { echo "No unfinished job found" >&2; exit 255; }
            echo "JOBID   USER    STAT  QUEUE      FROM_HOST   EXEC_HOST   JOB_NAME   SUBMIT_TIME"
            for job in $(named $3); do echo "$job me PEND normal head - $3 May 9 17:11"; done
            """,
        "bkill": 'cd queue; rm "$@"',
    },
}
ELSEWHERE = {"slurm": {"directives": ["--clusters=other"]}, "pbs": {"queue": "long@far"}}


class StandIn:
    def __init__(self, kind, folder):
        self.folder, self.cluster = folder, {"kind": kind, **ELSEWHERE.get(kind, {})}
        for name, body in SITES[kind].items():
            write(folder / name, COMMON + body).chmod(0o755)
        write(folder / "queue/900", "somebody-elses")

    def queued(self):
        return {int(job.name) for job in (self.folder / "queue").iterdir()} - {900}

    def tries(self):
        return len((self.folder / "tries").read_text())


@pytest.fixture
def site(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path / 'site'}:{os.environ['PATH']}")
    monkeypatch.setattr(batch, "SHORTEST_PAUSE", 0.02)
    monkeypatch.setattr(batch, "LONGEST_PAUSE", 0.1)
    monkeypatch.setattr(batch, "_ever_accepted", set())
    yield StandIn(request.param, tmp_path / "site")
    assert (tmp_path / "site/queue/900").exists()


def on(*kinds):
    return pytest.mark.parametrize("site", kinds, indirect=True)


@on(*SITES)
def test_jobs_are_seen_replaced_and_cancelled_where_they_are(site):
    (site.folder / "late").touch()
    with batch.batch_jobs(Cluster(**site.cluster)) as jobs:
        scale_until(jobs, 2, lambda: site.queued() == {2, 3})  # the first only seemed to fail
        scale_for(jobs, 2, 0.4)
        assert site.queued() == {2, 3}
        for job in site.queued():  # with no job left, bjobs fails
            (site.folder / f"queue/{job}").unlink()
        scale_until(jobs, 2, lambda: site.queued() == {4, 5})
        (site.folder / "late").touch()
        scale_until(jobs, 3, lambda: 6 in site.queued() or site.tries() > 6)
    assert not site.queued()
    assert "dask_worker" in (site.folder / "script").read_text()


@on("lsf")
def test_a_refusal_of_the_first_job_stops_the_run_with_its_reason(site, lab):
    write(site.folder / "refuse", "Bad resource requirement syntax. Job not submitted.")
    with pytest.raises(nn.ExperimentError, match="bsub did not take the job: Bad resource"):
        lab.sweep(cluster=site.cluster)


@on("lsf")
def test_later_refusals_are_waited_out_within_patience_also_in_the_next_sweep(site, lab):
    cluster = site.cluster | {"patience": 3}
    with batch.batch_jobs(Cluster(**cluster)) as jobs:
        scale_until(jobs, 1, site.queued)
    write(site.folder / "refuse", "Pending job threshold reached.")
    with pytest.raises(nn.ExperimentError, match=r"no worker for 3 s; bsub .* threshold reached"):
        lab.sweep(cluster=cluster)


@on("lsf")
def test_the_pause_after_a_refusal_doubles(site, monkeypatch):
    monkeypatch.setattr(batch, "LONGEST_PAUSE", 60)
    with batch.batch_jobs(Cluster(**site.cluster)) as jobs:
        scale_until(jobs, 1, site.queued)
        write(site.folder / "refuse", "no")
        monkeypatch.setattr(batch, "SHORTEST_PAUSE", 0.2)
        scale_for(jobs, 2, 1.3)
        assert site.tries() <= 1 + 3  # the accepted one, and after 0, 0.2 and 0.6 s
        assert site.queued() == {1}


@on("sge")
def test_jobs_in_error_are_cancelled_and_their_reason_is_shown(site):
    write(site.folder / "state", "Eqw")
    with (
        pytest.raises(nn.ExperimentError, match="Eqw: can't chdir to /gone"),
        batch.batch_jobs(Cluster(**site.cluster)) as jobs,
    ):
        scale_until(jobs, 1, lambda: False)
    assert not site.queued()


@on("lsf")
def test_a_command_that_hangs_holds_nothing_up(site, monkeypatch):
    monkeypatch.setattr(systems, "COMMAND_SECONDS", 0.5)
    usual = (site.folder / "bsub").read_text()
    write(site.folder / "bsub", "#!/bin/sh\nexec sleep 1000")
    with batch.batch_jobs(Cluster(**site.cluster)) as jobs:
        monkeypatch.setattr(batch, "_ever_accepted", {repr(jobs.cluster)})
        scale_until(jobs, 1, lambda: "bsub gave no answer" in jobs.trouble)
        monkeypatch.setattr(systems, "COMMAND_SECONDS", 60)
        write(site.folder / "new", usual).chmod(0o755)
        (site.folder / "new").replace(site.folder / "bsub")
        scale_until(jobs, 1, site.queued)


@on("lsf")
def test_a_system_that_has_never_answered_stops_the_run(site, monkeypatch):
    monkeypatch.setattr(systems, "CANCELLING_SECONDS", 0.1)
    for command in ("bsub", "bjobs"):
        write(site.folder / command, "#!/bin/sh\necho LSF is down >&2; exit 255")
    with (
        logged() as log,
        pytest.raises(nn.ExperimentError, match="cannot be listed: LSF is down"),
        batch.batch_jobs(Cluster(**site.cluster)) as jobs,
    ):
        scale_until(jobs, 1, lambda: False)
    assert f"jobs named {jobs.system.name} may be left" in log.getvalue()


@on("sge")
def test_jobs_that_fail_do_not_stop_a_run_while_another_works(site, monkeypatch):
    with batch.batch_jobs(Cluster(**site.cluster)) as jobs:
        scale_until(jobs, 1, lambda: jobs.jobs)
        connected = {"workers": {"tls://node:1": {"name": "job0"}}}
        monkeypatch.setattr(jobs.client, "scheduler_info", lambda **_: connected)
        scale_for(jobs, 1, 0.2)
        write(site.folder / "state", "Eqw")
        scale_until(jobs, 2, lambda: site.tries() > 2 * batch.FALSE_STARTS)
        assert 1 in site.queued()


@on("slurm")
def test_a_sites_name_for_the_jobs_is_kept_in_front(site):
    cluster = Cluster(kind="slurm", directives=["-M other --job-name=phases"])
    with batch.batch_jobs(cluster) as jobs:
        scale_until(jobs, 1, lambda: jobs.jobs)
        assert re.fullmatch(r"phases-\w{7}\n", (site.folder / "queue/1").read_text())


def test_a_machine_without_the_batch_system_is_named(lab, monkeypatch):
    monkeypatch.setenv("PATH", str(lab.folder))
    with pytest.raises(nn.ExperimentError, match="kind: pbs needs the command qsub"):
        lab.sweep(cluster={"kind": "pbs"})
