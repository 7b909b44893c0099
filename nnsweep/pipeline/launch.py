"""Run the workflow in this process, without Snakemake's own chatter."""

import os
import sys
from pathlib import Path

from snakemake.api import SnakemakeApi
from snakemake.exceptions import WorkflowError
from snakemake.scheduling.greedy import SchedulerSettings as GreedySettings
from snakemake.settings import types as settings
from snakemake.settings.enums import Quietness

from nnsweep.engine.cluster.settings import Cluster
from nnsweep.pipeline import WORKFLOW_ROOT, stages
from nnsweep.pipeline.config import Config
from nnsweep.pipeline.snakefile import print_results


def launch(file: Path, config: Config, cores: int, dry_run: bool) -> None:
    """Run the workflow for the configuration in `file`, and exit with a message if it fails."""
    if config.cluster.kind == "snakemake":
        _through_a_profile(file, config.cluster, cores, dry_run)
    output = config.output
    report = output / "report.html"
    written = report.stat().st_mtime_ns if report.exists() else None
    quiet = {Quietness.RULES, Quietness.HOST} if dry_run else {Quietness.ALL}
    with SnakemakeApi(settings.OutputSettings(quiet=quiet, dryrun=dry_run)) as api:
        workflow = api.workflow(
            snakefile=WORKFLOW_ROOT / "Snakefile",
            resource_settings=settings.ResourceSettings(cores=cores),
            # The file is not passed as `configfiles`, because Snakemake would then read it too, by
            # other rules of YAML.
            config_settings=settings.ConfigSettings(config={"configfile": str(file)}),
        )
        try:
            # As in profiles/default, Snakemake takes no lock, and runs incomplete jobs again.
            workflow.dag(settings.DAGSettings(force_incomplete=True)).execute_workflow(
                executor="dryrun" if dry_run else "local",
                # The default scheduler starts a solver for each choice of jobs.
                scheduling_settings=settings.SchedulingSettings(scheduler="greedy"),
                scheduler_settings=GreedySettings(),
                execution_settings=settings.ExecutionSettings(
                    lock=False, use_threads=True, keep_going=True
                ),
            )
        except WorkflowError as error:
            sys.exit("Stopped." if stages.stopped.is_set() else f"The run did not finish: {error}")
    if not dry_run and report.stat().st_mtime_ns == written:
        print("Nothing to be done: everything is up to date.")
        print_results(output)


def _through_a_profile(file: Path, cluster: Cluster, cores: int, dry_run: bool) -> None:
    """Replace this process by Snakemake's own command, since only that reads profiles."""
    profile = cluster.profile or WORKFLOW_ROOT / "profiles" / "slurm"
    command = [
        sys.executable,
        "-P",
        "-m",
        "snakemake",
        f"--snakefile={WORKFLOW_ROOT / 'Snakefile'}",
    ]
    command += [
        f"--workflow-profile={profile.resolve()}",
        f"--jobs={cluster.jobs}",
        f"--local-cores={cores}",
    ]
    os.execv(sys.executable, [*command, *["--dry-run"] * dry_run, "--config", f"configfile={file}"])
