import shlex
import sys

from nnsweep.pipeline.snakefile import any_of, prepare, print_results, with_capacity

RUN = prepare(workflow)
SWEEPS = list(RUN.sweeps)

OUTPUT = RUN.output
SWEEP = OUTPUT / "{sweep}"
SPECS = OUTPUT / ".specs"
REPORT = OUTPUT / "report.html"

# exec: the stage is then Snakemake's own child, and notices if Snakemake is killed.
STAGE = f"exec {shlex.quote(sys.executable)} -P -m nnsweep.pipeline"


wildcard_constraints:
    sweep=any_of(SWEEPS),


def sweep_folder(wildcards):
    return str(OUTPUT / wildcards.sweep)
