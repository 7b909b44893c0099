# The capacities of the models in models.yaml, extrapolated. docs/physics.md has the results.
seed: 1
output: results-capacities

sweeps:
  clipped:
    experiment: retrieval
    replicas: 16
    grid:
      N: [1000, 2000, 4000, 8000]
      alpha: [0.106, 0.112, 0.116, 0.122, 0.13, 0.138]
      rule: clipped_hebb
      update: sequential
      cues: 8
      stabilities: false

  sequence:
    experiment: retrieval
    replicas: 16
    grid:
      N: [1000, 2000, 4000, 8000]
      alpha: [0.24, 0.252, 0.26, 0.266, 0.274]
      rule: sequence
      steps: 500
      threshold: 0.5 # a lost cue keeps no overlap at all
      cues: 4
      stabilities: false

  diluted_80:
    experiment: retrieval
    replicas: 12
    grid:
      N: [1000, 2000, 4000, 8000]
      alpha: [0.155, 0.162, 0.169, 0.178, 0.19]
      connectivity: 0.8
      update: sequential
      cues: 8
      stabilities: false

  diluted_50:
    experiment: retrieval
    replicas: 12
    grid:
      N: [1000, 2000, 4000, 8000]
      alpha: [0.19, 0.2, 0.21, 0.222, 0.24]
      connectivity: 0.5
      update: sequential
      cues: 8
      stabilities: false

  diluted_20:
    experiment: retrieval
    replicas: 12
    grid:
      N: [2000, 4000, 8000, 16000]
      alpha: [0.285, 0.3, 0.315, 0.335]
      connectivity: 0.2
      update: sequential
      cues: 8
      stabilities: false

  sparse_coding:
    experiment: retrieval
    replicas: 12
    grid:
      N: [1000, 2000, 4000, 8000]
      alpha: [0.39, 0.415, 0.44, 0.465, 0.5]
      m: -0.8 # a tenth of the neurons fire
      rule: covariance
      firing_threshold: 0.5
      update: sequential
      cues: 16
      stabilities: false

  unlearning:
    experiment: retrieval
    replicas: 12
    grid:
      N: [100, 200, 400]
      alpha: [0.5, 0.53, 0.56, 0.59, 0.62]
      rule: unlearning
      sleep: [0.46, 0.49, 0.52, 0.55]
      cues: 0

  positive:
    experiment: storage
    replicas: 6000
    grid:
      N: [50, 100, 200, 400]
      alpha: [{start: 0.16, stop: 0.6, step: 0.04}, {start: 0.8, stop: 1.24, step: 0.04}]
      kappa: [0.0, 0.5, 1.0]
      rule: positive
