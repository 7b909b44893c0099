"""What a batch job asks for: nnsweep's directives, a site's, and the wall time."""

import math
import shlex
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnsweep.engine.cluster.script import job_script
from nnsweep.engine.cluster.settings import Cluster
from tests.helpers import call, write


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def header(kind, **settings):
    cluster = Cluster(kind=kind, cores=4, memory="8GiB", queue="long", **settings)
    lines = job_script(cluster, "tls://head:1", "job0", Path("/keys")).splitlines()
    return [line.partition(" ")[2] for line in lines[1:] if line.startswith("#")]


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        (
            "slurm",
            [
                "#SBATCH -p long",
                "#SBATCH -A lab",
                "#SBATCH --cpus-per-task=4",
                "#SBATCH --mem=8G",
                "#SBATCH -t 02:30:00",
            ],
        ),
        (
            "pbs",
            [
                "#PBS -q long",
                "#PBS -A lab",
                "#PBS -l select=1:ncpus=4:mem=8192MB",
                "#PBS -l walltime=02:30:00",
            ],
        ),
        ("sge", ["#$ -q long", "#$ -P lab", "#$ -l h_rt=02:30:00", "#$ -cwd", "#$ -S /bin/bash"]),
        ("lsf", ["#BSUB -q long", '#BSUB -P "lab"', "#BSUB -n 4", "#BSUB -W 02:30"]),
    ],
)
def test_job_scripts(tmp_path, kind, lines):
    job = dict(cores=4, memory="8GiB", walltime="02:30:00", queue="long", account="lab")
    cluster = Cluster(kind=kind, directives=["-x y"], setup=["module load python"], **job)
    script = job_script(cluster, "tls://head:1", "job0", Path("/a b;c"))
    *header, _cd, setup, exports, command = filter(None, script.splitlines())
    assert {*lines, f"{lines[0].split()[0]} -x y"} <= set(header)
    assert (setup, "OPENBLAS_NUM_THREADS=1" in exports.split()) == ("module load python", True)
    words = shlex.split(command)
    assert words[:4] == [sys.executable, "-m", "distributed.cli.dask_worker", "tls://head:1"]
    assert {"--tls-key=/a b;c/key", "--dashboard-address=127.0.0.1:0"} < set(words)
    assert "--nthreads 1" in command and "--nworkers 4" in command
    call(["bash", "-n", write(tmp_path / "job.sh", script)], tmp_path)


SELECT = "-l select=1:ncpus=4:mem=8192MB"


@pytest.mark.parametrize(
    ("kind", "directive", "dropped", "added"),
    [
        ("slurm", "--mem-per-cpu=500M", ["--mem=8G"], []),
        ("slurm", "--mem 1G --time=5", ["--mem=8G", "-t 01:00:00"], []),
        ("slurm", "-pshort -c2", ["-p long", "--cpus-per-task=4"], []),
        ("slurm", "--mem-bind=local --time-min=5 --comment='a -p b' # --mem=1G", [], []),
        ("pbs", "-l nodes=1:ppn=4", [SELECT], ["-l mem=8192mb"]),
        ("pbs", "-l nodes=1:ppn=4,pmem=2gb,walltime=1:00", [SELECT, "-l walltime=01:00:00"], []),
        ("pbs", "-l mem=1gb", [SELECT], ["-l ncpus=4"]),
        ("pbs", "-lselect=1:ncpus=4:arch=x", [SELECT], []),
        ("pbs", "-l place=excl", [], []),
        ("sge", "-l h_rt=600,h_vmem=2G", ["-l h_rt=01:00:00"], []),
        ("sge", "-S /bin/sh -pe smp 4", ["-S /bin/bash"], []),
        ("lsf", '-R "span[ptile=4]" -W 30', ['-R "span[hosts=1]"', "-W 01:00"], []),
        ("lsf", '-R "rusage[mem=2000]" -We 30', [], []),
    ],
)
def test_a_sites_directive_replaces_ours_and_no_other(kind, directive, dropped, added):
    usual = header(kind)
    assert set(dropped) <= set(usual)
    kept = [line for line in usual if line not in dropped]
    assert header(kind, directives=[directive]) == [*kept, *added, directive]


def test_a_directive_may_keep_its_prefix():
    assert header("slurm", directives=["#SBATCH -p a"]) == header("slurm", directives=["-p a"])


def test_memory_that_is_left_to_a_directive_refuses_no_point():
    assert Cluster(kind="slurm").worker_memory() == 2e9
    assert Cluster(kind="slurm", directives=["--mem-per-cpu=64G"]).worker_memory() == math.inf


@given(st.integers(1, 99), st.integers(0, 23), st.integers(0, 59), st.integers(0, 59))
def test_slurms_forms_of_a_wall_time(days, hours, minutes, seconds):
    whole = (24 * days + hours) * 60 + minutes
    for walltime, expected in {
        whole: whole,
        f"{whole}:{seconds:02}": whole + (seconds > 0),
        f"{24 * days + hours}:{minutes:02}:{seconds:02}": whole + (seconds > 0),
        f"{days}-{hours}": whole - minutes,
        f"{days}-{hours:02}:{minutes:02}": whole,
        f"{days}-{hours:02}:{minutes:02}:{seconds:02}": whole + (seconds > 0),
    }.items():
        assert Cluster(kind="slurm", walltime=walltime).minutes == expected


@pytest.mark.parametrize(
    ("kind", "directive", "seconds"),
    [
        ("slurm", "--qos=long", 3600),
        ("slurm", "--time=90", 5400),
        ("slurm", "-t 1-12", 129_600),
        ("slurm", "--time=UNLIMITED", math.inf),
        ("slurm", "--time=0", math.inf),
        ("pbs", "-l nodes=1:ppn=4,walltime=02:30:00", 9000),
        ("sge", "-l h_rt=7200", 7200),
        ("lsf", "-W 2:30", 9000),
    ],
)
def test_a_directive_sets_the_wall_time_that_a_result_must_fit_into(kind, directive, seconds):
    assert Cluster(kind=kind, directives=[directive]).wall_time == seconds


@pytest.mark.parametrize(
    ("kind", "line"),
    [("pbs", "-l walltime=48:00:00"), ("sge", "-l h_rt=48:00:00"), ("lsf", "-W 48:00")],
)
def test_days_reach_each_system_in_its_own_form(kind, line):
    assert line in header(kind, walltime="2-00:00:00")
