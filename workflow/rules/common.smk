from nnsweep.pipeline import stages
from nnsweep.pipeline.snakefile import any_of, job_resources, prepare, print_results, with_capacity

RUN = prepare(workflow)
SWEEPS = list(RUN.sweeps)

OUTPUT = RUN.output
SWEEP = OUTPUT / "{sweep}"
SPECS = OUTPUT / ".specs"
REPORT = OUTPUT / "report.html"

wildcard_constraints:
    sweep=any_of(SWEEPS),


localrules:
    analyse,
    analyse_with_capacity,
    report,
