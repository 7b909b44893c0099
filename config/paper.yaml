# The long run, for figures in a paper. docs/physics.md has its results.
seed: 1
output: results-paper

sweeps:
  cover:
    experiment: storage
    replicas: 4000
    grid:
      N: [20, 50, 100, 200]
      alpha: {start: 1.0, stop: 3.0, step: 0.1}
      distribution: gaussian # for which Cover's formula is exact

  gardner:
    experiment: storage
    replicas: 3000
    grid:
      N: [200, 400]
      alpha:
        - {start: 0.2, stop: 1.4, step: 0.05}
        - {start: 1.6, stop: 1.8, step: 0.2}
        - {start: 1.9, stop: 2.4, step: 0.1}
        - {start: 2.8, stop: 3.2, step: 0.4}
        - {start: 3.6, stop: 4.4, step: 0.2}
      m: [0.0, 0.4, 0.8]
      kappa: [0.0, 0.5, 1.0]
      rule: optimal

  phases:
    experiment: retrieval
    replicas: 12
    grid:
      N: [2000, 4000, 8000]
      alpha: [{start: 0.005, stop: 0.045, step: 0.005}, {start: 0.05, stop: 0.18, step: 0.01}]
      temperature: {start: 0.1, stop: 1.3, step: 0.1}
      update: sequential
      cues: 2
      stabilities: false

  basins:
    experiment: retrieval
    replicas: 24
    grid:
      N: 400
      alpha: [0.1, 0.25, 0.4, 0.5, 0.6, 0.75]
      rule: optimal
      cue: [{start: 0.1, stop: 0.85, step: 0.025}, {start: 0.86, stop: 1.0, step: 0.02}]
      steps: 100
      threshold: 1

  margins:
    experiment: retrieval
    replicas: 24
    grid:
      N: 400
      alpha: 0.25
      rule: perceptron
      kappa: [0.2, 0.5, 0.8, 1.1, 1.4, 1.6]
      cue: {start: 0.2, stop: 1.0, step: 0.025}
      steps: 100
      threshold: 1

  binary:
    experiment: storage
    replicas: 3000
    grid:
      N: [10, 20, 30, 40]
      alpha: [0.7, 0.8, 0.9]
      rule: binary
      distribution: gaussian

  belief_propagation:
    experiment: storage
    replicas: 100
    grid:
      N: 1001
      alpha: [0.7, 0.73, 0.75, 0.77, 0.8]
      rule: binary_bp
