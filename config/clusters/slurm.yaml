# Workers as Slurm jobs, as many as the work is worth.
cluster:
  kind: slurm
  jobs: 20 # at most
  cores: 4 # for each job, like memory and walltime
  memory: 8GB
  walltime: 01:00:00
  # queue: short
  # account: my-group
  # interface: ib0
  # directives: [--constraint=avx2, --mem-per-cpu=2G]
  # setup: [module load python]

sweeps:
  gardner:
    experiment: storage
    replicas: 2000
    grid:
      N: [200, 400]
      alpha: {start: 1.6, stop: 2.4, step: 0.1}
