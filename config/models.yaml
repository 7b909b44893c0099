# One figure for each model, beside its theory. It takes a few minutes on two cores.
seed: 1
output: results-models

sweeps:
  diluted:
    experiment: retrieval
    replicas: 10
    grid:
      N: 1500
      alpha: {start: 0.08, stop: 0.4, step: 0.02}
      connectivity: [0.2, 0.5, 1]
      update: sequential
      cues: 4
      stabilities: false

  directed:
    experiment: retrieval
    replicas: 4
    grid:
      N: 20000
      alpha: {start: 0.1, stop: 0.8, step: 0.05}
      links: directed
      connectivity: 0.005 # 100 inputs each
      steps: 60
      stabilities: false

  prototypes:
    experiment: retrieval
    replicas: 10
    grid:
      N: 500
      alpha: 0.02
      patterns: prototypes
      examples: [1, 2, 3, 5, 8, 12, 16, 20, 25, 30, 40, 50, 60]
      quality: [0.3, 0.4, 0.6]
      stabilities: false

  features:
    experiment: retrieval
    replicas: 10
    grid:
      N: 1000
      alpha: [0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 0.8, 1]
      patterns: features
      feature_load: [0.01, 0.03, 0.06]
      cues: 8
      stabilities: false

  clipped:
    experiment: retrieval
    replicas: 10
    grid:
      N: 1500
      alpha: {start: 0.04, stop: 0.2, step: 0.01}
      rule: [clipped_hebb, hebb]
      update: sequential
      cues: 8
      stabilities: false

  sparse_coding:
    experiment: retrieval
    replicas: 10
    grid:
      N: 1500
      alpha: {start: 0.05, stop: 0.6, step: 0.05}
      m: -0.8 # a tenth of the neurons fire
      rule: covariance
      firing_threshold: [0.3, 0.4, 0.5]
      update: sequential
      cues: 8
      stabilities: false

  sequence:
    experiment: retrieval
    replicas: 10
    grid:
      N: [500, 1500]
      alpha: {start: 0.1, stop: 0.36, step: 0.02}
      rule: sequence
      cues: 4
      stabilities: false

  unlearning:
    experiment: retrieval
    replicas: 10
    grid:
      N: 200
      alpha: [0.2, 0.4]
      rule: unlearning
      sleep: {start: 0, stop: 0.5, step: 0.025}
      cues: 0

  dreaming:
    experiment: retrieval
    replicas: 10
    grid:
      N: 300
      alpha: {start: 0.05, stop: 1, step: 0.05}
      rule: dreaming
      sleep: [0, 0.5, 2, 10, 100]
      cues: 8
      stabilities: false

  one_pattern:
    experiment: one_pattern
    replicas: 10
    grid:
      N: 400
      stability: [1.2, 1.4, 1.6, 1.8, 2.0]
      symmetry: [0, 0.25, 0.5, 0.75, 1]
      cue: [0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
      steps: 50
      threshold: 0.99

  positive:
    experiment: storage
    replicas: 400
    grid:
      N: [25, 50, 100, 200]
      alpha: {start: 0.2, stop: 1.6, step: 0.1}
      rule: positive
      distribution: gaussian # for which Cover's formula is exact

  logistic:
    experiment: storage
    replicas: 40
    grid:
      N: 200
      alpha: {start: 0.25, stop: 5.0, step: 0.25}
      rule: logistic
      penalty: [0.0001, 0.01, 1]

  teacher_student:
    experiment: teacher_student
    replicas: 60
    grid:
      N: 200
      alpha: [0.2, 0.4, 0.6, 0.8, 1.2, 1.6, 2, 2.5, 3, 4, 5, 6, 7, 8]
      rule: [hebb, pseudo_inverse, logistic, optimal]
      noise: [0, 0.1]
