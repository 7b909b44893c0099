# Workers as Grid Engine jobs, as many as the work is worth.
cluster:
  kind: sge
  jobs: 20 # at most
  cores: 4 # for each job, like memory and walltime
  memory: 8GB
  walltime: 01:00:00
  # Each site has its own words for cores and memory, so they must be asked for here.
  directives: [-pe smp 4, -l h_vmem=2G]

sweeps:
  gardner:
    experiment: storage
    replicas: 2000
    grid:
      N: [200, 400]
      alpha: {start: 1.6, stop: 2.4, step: 0.1}
