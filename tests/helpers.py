import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent

import pandas as pd

ROOT = Path(__file__).parent.parent
NNSWEEP = [sys.executable, "-m", "nnsweep"]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]


def reference(name):
    return pd.read_csv(ROOT / "tests" / "reference" / f"{name}.csv")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dedent(text), encoding="utf-8")
    return path


def call(command, folder, succeeds=True, **options):
    """Run a command in `folder`, and return all that it printed."""
    done = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, timeout=300, **options
    )
    printed = done.stdout + done.stderr
    assert (done.returncode == 0) == succeeds, printed
    return printed


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
