"""Run the workflow in this process, without Snakemake's own chatter."""

import sys
from pathlib import Path

from snakemake.api import SnakemakeApi
from snakemake.exceptions import WorkflowError
from snakemake.settings import types as settings
from snakemake.settings.enums import Quietness

from nnsweep.pipeline import WORKFLOW_ROOT
from nnsweep.pipeline.snakefile import print_results


def launch(file: Path, output: Path, cores: int, dry_run: bool) -> None:
    report = output / "report.html"
    written = report.stat().st_mtime_ns if report.exists() else None
    quiet = {Quietness.RULES, Quietness.HOST} if dry_run else {Quietness.ALL}
    with SnakemakeApi(settings.OutputSettings(quiet=quiet, dryrun=dry_run)) as api:
        workflow = api.workflow(
            snakefile=WORKFLOW_ROOT / "Snakefile",
            resource_settings=settings.ResourceSettings(cores=cores),
            # Not as `configfiles`: Snakemake would read the file too, by other rules.
            config_settings=settings.ConfigSettings(config={"configfile": str(file)}),
        )
        try:
            # No lock, and incomplete jobs run again: as in profiles/default.
            workflow.dag(settings.DAGSettings(force_incomplete=True)).execute_workflow(
                executor="dryrun" if dry_run else "local",
                execution_settings=settings.ExecutionSettings(lock=False, use_threads=True),
            )
        except WorkflowError as error:
            sys.exit(f"The run did not finish: {error}")
    if not dry_run and report.stat().st_mtime_ns == written:
        print("Nothing to be done: everything is up to date.")
        print_results(output)
