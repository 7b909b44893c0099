from nnsweep.engine.cluster.cleanup import remove_if_killed

remove_if_killed(str(workflow.snakemake_tmp_dir))  # at once, since the imports below take a while

from snakemake.utils import available_cpu_count

from nnsweep.engine.cluster.systems import show_all_slurm_jobs
from nnsweep.pipeline.snakefile import (
    any_of,
    job_resources,
    jobs_to_run,
    prepare,
    print_results,
    with_capacity,
)
from nnsweep.pipeline.stages import Stages

RUN = prepare(workflow)
LOCAL_CORES = workflow.resource_settings.local_cores or available_cpu_count()
CORES = LOCAL_CORES if RUN.cluster.kind == "snakemake" else workflow.cores
STAGES = Stages(RUN, CORES)
SWEEPS = list(RUN.sweeps)
if RUN.cluster.kind == "snakemake":
    show_all_slurm_jobs()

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
