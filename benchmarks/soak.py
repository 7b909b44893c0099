"""make soak [MINUTES=10]: one sweep on a Slurm that misbehaves, beside a clean run of it.

It runs under tests/with-slurm, as that site's ordinary user and in its hidden partition. Jobs have
a wall time of one minute and are cancelled at random, the controller is paused three times, and the
client is restarted twice: after SIGTERM, and after `kill -9`. The points are paired, and one
replica of them all takes longer than the wall time.
"""

import json
import math
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

import psutil
import xarray as xr
from tabulate import tabulate

SITE, USER = Path("/etc/slurm"), "physicist"
RUN = [str(SITE / "as-user"), sys.executable, "-m", "nnsweep", "run", "soak.yaml"]
JOBS, CORES = 3, 2
CLUSTER = {"kind": "slurm", "jobs": JOBS, "cores": CORES, "walltime": 1, "queue": "hidden"}
GRID = {"N": [20, 30, 40, 50], "alpha": [k / 16 for k in range(1, 41)]}
POINTS = math.prod(map(len, GRID.values()))
RESULT_SECONDS = 0.5
PAUSE_SECONDS = 25  # Slurm's commands give up after 10 or 20 s
MOST_DONE_TWICE = 0.15

# It sleeps, so that six workers need no six cores. Each start of a result is a line in a job's log.
# The clean run does not sleep. A variable of our own would make it another version of the code.
EXPERIMENT = f"""
import os, time
import nnsweep as nn

@nn.experiment(disorder=[])
def slow(rng, N, alpha):
    os.write(1, b"a result is begun\\n")
    time.sleep({RESULT_SECONDS} if "SLURM_JOB_ID" in os.environ else 0)
    inputs = rng.normal(size=(round(alpha * N), N))
    return dict(stability=(inputs @ inputs.mean(axis=0)).min(), x=rng.random())
"""


class Campaign:
    """A user's folder, and the client that runs in it."""

    def __init__(self, folder: Path, cluster: dict, replicas: int) -> None:
        self.folder, self.temporary = folder, folder / "tmp"
        self.temporary.mkdir(parents=True)
        for each in (folder, self.temporary):
            shutil.chown(each, USER)
        sweep = {"experiment": "soak.py:slow", "replicas": replicas, "grid": GRID}
        (folder / "soak.py").write_text(EXPERIMENT)
        (folder / "soak.yaml").write_text(json.dumps({"cluster": cluster, "sweeps": {"s": sweep}}))
        self.variables = {"TMPDIR": str(self.temporary)}
        self.start()

    def start(self) -> None:
        with (self.folder / "client.log").open("a") as log:
            self.client = subprocess.Popen(
                RUN, cwd=self.folder, env=os.environ | self.variables, stdout=log, stderr=log
            )

    def restart(self, number: signal.Signals) -> None:
        self.client.send_signal(number)
        self.client.wait(300)
        self.start()

    def result(self) -> xr.Dataset:
        if self.client.wait():
            sys.exit(f"The run failed; see {self.folder / 'client.log'}")
        return xr.open_zarr(self.folder / "results/s/replicas.zarr").load()

    def results_begun(self) -> int:
        logs = self.folder.glob(".nnsweep/logs/*.out")
        return sum(log.read_text().count("a result is begun") for log in logs)

    def leftovers(self) -> list[str]:
        processes = psutil.process_iter(["username", "status", "cmdline"])
        return [
            *(f"job {job}" for job in squeue("%i")),
            *(
                f"process {' '.join(each.info['cmdline'])}"
                for each in processes
                if each.info["username"] == USER and each.info["status"] != psutil.STATUS_ZOMBIE
            ),
            *map(str, [*self.temporary.iterdir(), *self.folder.glob(".nnsweep/run-*")]),
        ]


def squeue(field: str, *options: str) -> list[str]:
    command = ["squeue", "--noheader", f"--format={field}", *options]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def cancel_a_job(rng: random.Random) -> None:
    if running := squeue("%i", "--states=RUNNING"):
        subprocess.run(["scancel", rng.choice(running)], check=False)


def pause_controller(rng: random.Random) -> None:
    """A job ends just before, so that the client needs the controller while it is away."""
    cancel_a_job(rng)
    time.sleep(rng.uniform(0, 4))
    controller = psutil.Process(int((SITE / "slurmctld.pid").read_text()))
    controller.suspend()
    try:
        time.sleep(PAUSE_SECONDS)
    finally:
        controller.resume()


def disturb(campaign: Campaign, seconds: float) -> Counter[str]:
    """Returns how often each thing happened."""
    rng, started, happened = random.Random(1), time.monotonic(), Counter[str]()
    actions = {
        "cancellations": lambda: cancel_a_job(rng),
        "pauses": lambda: pause_controller(rng),
        "restarts after SIGTERM": lambda: campaign.restart(signal.SIGTERM),
        "restarts after kill -9": lambda: campaign.restart(signal.SIGKILL),
    }
    plan = [(rng.random(), "cancellations") for _ in range(math.ceil(seconds / 60))]
    plan += [(share, "pauses") for share in (1 / 6, 1 / 2, 5 / 6)]
    plan += [(1 / 3, "restarts after SIGTERM"), (2 / 3, "restarts after kill -9")]
    for share, action in sorted(plan):
        with suppress(subprocess.TimeoutExpired):
            campaign.client.wait(max(started + share * seconds - time.monotonic(), 1))
            break
        actions[action]()
        happened[action] += 1
    return happened


def main(minutes: float = 10) -> None:
    if not os.environ.get("NNSWEEP_TEST_SLURM"):
        sys.exit("The soak needs the Slurm of tests/with-slurm, which needs root.")
    # Even undisturbed, all workers together would need the whole time.
    replicas = math.ceil(60 * minutes * JOBS * CORES / RESULT_SECONDS / POINTS)
    folder, started = Path(mkdtemp(prefix="soak-")), time.monotonic()
    folder.chmod(0o755)

    campaign = Campaign(folder / "disturbed", CLUSTER, replicas)
    try:
        happened = disturb(campaign, 60 * minutes)
        found = campaign.result()
    finally:
        campaign.client.terminate()
    lasted = (time.monotonic() - started) / 60
    time.sleep(10)  # Slurm gives a cancelled job a few seconds to end
    left, ends = campaign.leftovers(), Counter(squeue("%T", "--states=all"))
    twice = campaign.results_begun() / (replicas * POINTS) - 1
    clean = Campaign(folder / "clean", {"kind": "local"}, replicas).result()
    same = found.identical(clean) and all(
        found[name].values.tobytes() == clean[name].values.tobytes() for name in clean
    )

    rows = [
        ("minutes", f"{lasted:.1f}"),
        ("results", replicas * POINTS),
        *happened.items(),
        ("jobs", ", ".join(f"{count} {state}" for state, count in ends.items())),
        ("equal to a clean run, bit for bit", same),
        ("work done twice", f"{twice:.1%}"),
        ("left behind", "; ".join(left) or "nothing"),
    ]
    print(tabulate(rows, tablefmt="plain"))
    if not same or left or not 0 <= twice <= MOST_DONE_TWICE:
        sys.exit(f"The soak failed; its files are in {folder}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
