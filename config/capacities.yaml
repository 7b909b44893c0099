# The capacities of the models in models.yaml, extrapolated. docs/physics.md has the results.
seed: 1
output: results-capacities

sweeps:
  clipped:
    experiment: retrieval
    replicas: {500: 120, 1000: 60, 2000: 30, 4000: 14}
    grid:
      N: [500, 1000, 2000, 4000]
      alpha: [0.108, 0.116, 0.124, 0.136, 0.148, 0.16] # p is always even; an odd p stores less
      rule: clipped_hebb
      update: sequential
      stabilities: false

  sequence:
    experiment: retrieval
    replicas: {500: 80, 1000: 40, 2000: 20, 4000: 12}
    grid:
      N: [500, 1000, 2000, 4000]
      alpha: [0.228, 0.244, 0.254, 0.262, 0.272]
      rule: sequence
      steps: 500
      threshold: 0.5 # a lost cue keeps no overlap at all
      cues: 4
      stabilities: false

  diluted_80:
    experiment: retrieval
    replicas: {500: 80, 1000: 40, 2000: 20, 4000: 12}
    grid:
      N: [500, 1000, 2000, 4000]
      alpha: [0.16, 0.17, 0.18, 0.19, 0.21]
      connectivity: 0.8
      update: sequential
      stabilities: false

  diluted_50:
    experiment: retrieval
    replicas: {500: 80, 1000: 40, 2000: 20, 4000: 12}
    grid:
      N: [500, 1000, 2000, 4000]
      alpha: [0.196, 0.208, 0.22, 0.232, 0.256]
      connectivity: 0.5
      update: sequential
      stabilities: false

  diluted_20:
    experiment: retrieval
    replicas: {1000: 80, 2000: 40, 4000: 20, 8000: 10}
    grid:
      N: [1000, 2000, 4000, 8000]
      alpha: [0.28, 0.295, 0.31, 0.325, 0.345, 0.37]
      connectivity: 0.2
      update: sequential
      stabilities: false

  sparse_coding:
    experiment: retrieval
    replicas: {500: 120, 1000: 60, 2000: 30, 4000: 14}
    grid:
      N: [500, 1000, 2000, 4000]
      alpha: [0.37, 0.4, 0.424, 0.45, 0.49]
      m: -0.8 # a tenth of the neurons fire
      rule: covariance
      firing_threshold: 0.5
      update: sequential
      stabilities: false

  positive:
    experiment: storage
    replicas: {50: 4000, 100: 2000, 200: 1000}
    grid:
      N: [50, 100, 200]
      alpha: [{start: 0.22, stop: 0.54, step: 0.04}, {start: 0.92, stop: 1.08, step: 0.04}]
      kappa: [0.0, 0.5, 1.0]
      rule: positive

  unlearning:
    experiment: retrieval
    replicas: {100: 100, 200: 40, 400: 16}
    grid:
      N: [100, 200, 400]
      alpha: [0.52, 0.55, 0.58, 0.61, 0.64]
      rule: unlearning # the default sleep is near the best one, as the next sweep shows
      cues: 0
    scaling: true

  best_sleep:
    experiment: retrieval
    replicas: 30
    grid:
      N: 200
      alpha: 0.58
      rule: unlearning
      sleep: {start: 0.505, stop: 0.585, step: 0.02} # the default is 0.545
      cues: 0
