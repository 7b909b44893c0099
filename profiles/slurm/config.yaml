# Each sweep as one Slurm job, with the resources of the configuration's `cluster:` section.
executor: slurm
jobs: 10
cores: 100000 # on the nodes, not here
latency-wait: 60
# A job that meets its wall time resumes from the store.
retries: 5
keep-going: true
nolock: true
rerun-incomplete: true
# Unlike sacct, squeue needs no accounting database.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
