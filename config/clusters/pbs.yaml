# Workers as PBS jobs, as many as the work is worth.
cluster:
  kind: pbs
  jobs: 20 # at most
  cores: 4 # for each job, like memory and walltime
  memory: 8GB
  walltime: 01:00:00
  # directives: ["-l nodes=1:ppn=4"] # Torque needs this in place of PBS Pro's select

sweeps:
  gardner:
    experiment: storage
    replicas: 2000
    grid:
      N: [200, 400]
      alpha: {start: 1.6, stop: 2.4, step: 0.1}
