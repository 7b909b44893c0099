# The default run: under a minute on two cores. `nnsweep list` shows the parameters.
seed: 1
output: results

sweeps:
  # Cover: the chance that one neuron can store p = αN random associations.
  cover:
    experiment: storage
    replicas: 400
    grid:
      N: [20, 50, 100]
      alpha: {start: 1.0, stop: 3.0, step: 0.1}

  # Gardner: the capacity for stability κ and bias m.
  gardner:
    experiment: storage
    replicas: 400
    grid:
      N: [100, 200]
      alpha: # finer where the transitions are narrow
        - {start: 0.2, stop: 0.7, step: 0.05}
        - {start: 0.8, stop: 2.4, step: 0.1}
        - {start: 2.7, stop: 4.8, step: 0.3}
      m: [0.0, 0.4, 0.8]
      kappa: [0.0, 0.5, 1.0]
      rule: optimal
