# Each sweep as one Slurm job, through Snakemake's executor and profiles/slurm.
cluster:
  kind: snakemake
  jobs: 10 # sweeps at a time
  cores: 8 # for each job, like memory and walltime
  memory: 16GB
  walltime: 04:00:00

sweeps:
  gardner:
    experiment: storage
    replicas: 2000
    grid:
      N: [200, 400]
      alpha: {start: 1.6, stop: 2.4, step: 0.1}
