# The default run: under three minutes on two cores. `nnsweep list` shows the parameters.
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

  # One neuron under other rules: learning time, errors beyond capacity, and what is lost as the
  # couplings go from the sphere (optimal) to the box (max_norm) to ±1 (binary).
  learning:
    experiment: storage
    replicas: 20
    grid:
      N: 25
      alpha: {start: 0.2, stop: 2.6, step: 0.2}
      rule: [perceptron, minover, optimal, max_norm, binary]
      distribution: gaussian

  # Hopfield's network: where retrieval breaks down.
  hebb:
    experiment: retrieval
    replicas: 24
    grid:
      N: [500, 1000, 2000, 4000]
      alpha: [0.1, {start: 0.12, stop: 0.2, step: 0.01}]
      update: sequential
      cues: 8
      stabilities: false

  # Amit, Gutfreund and Sompolinsky's phase diagram.
  phases:
    experiment: retrieval
    replicas: 10
    grid:
      N: 1000
      alpha: {start: 0.01, stop: 0.19, step: 0.02}
      temperature: {start: 0.05, stop: 1.55, step: 0.1}
      update: sequential
      cues: 2
      steps: 60
      stabilities: false

  # Basins of attraction, with every rule on the same patterns.
  basins:
    experiment: retrieval
    replicas: 10
    grid:
      N: 200
      alpha: [0.1, 0.2, 0.3, 0.5]
      rule: [hebb, storkey, pseudo_inverse, optimal]
      cue: {start: 0.1, stop: 1.0, step: 0.1}

  # More stability gives wider basins.
  margins:
    experiment: retrieval
    replicas: 10
    grid:
      N: 100
      alpha: 0.2
      rule: perceptron
      kappa: [0.0, 0.4, 0.8, 1.2, 1.5]
      cue: {start: 0.1, stop: 1.0, step: 0.1}
      steps: 100
      threshold: 1

  # The load up to which every pattern is a fixed point. With no cues there is no recall.
  networks:
    experiment: retrieval
    replicas: 12
    grid:
      N: [25, 50, 100]
      alpha: [0.04, 0.08, 0.12, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9, 1.04, 1.2, 1.4, 1.6, 1.8, 2.2, 3, 4]
      rule: [hebb, storkey, pseudo_inverse, optimal]
      cues: 0

  # Couplings J = ±1: the capacity is where the optimal stability, extrapolated in 1/N, is zero.
  binary:
    experiment: storage
    replicas: 300
    grid:
      N: [12, 18, 24, 30]
      alpha: [0.5, 0.67, 0.83, 1.0]
      rule: binary
      distribution: gaussian

  # How many J = ±1 store the set.
  entropy:
    experiment: solutions
    replicas: 60
    grid:
      N: [10, 20]
      alpha: {start: 0.1, stop: 1.2, step: 0.1}
      distribution: gaussian

  # Belief propagation finds J = ±1 at large N, but not up to the capacity.
  belief_propagation:
    experiment: storage
    replicas: 20
    grid:
      N: [101, 301]
      alpha: {start: 0.6, stop: 0.9, step: 0.05}
      rule: binary_bp
      max_steps: 1000

  # Why one anneals: slow cooling finds a spin glass's ground state, and a quench does not.
  annealing:
    experiment: annealing
    replicas: 40
    grid:
      N: 22
      sweeps: [3, 10, 30, 100, 300, 1000]
      schedule: [geometric, linear, quench]

  # Ackley, Hinton and Sejnowski's 4-2-4 and 4-3-4 encoders, with their settings.
  encoder:
    experiment: encoder
    replicas: 20
    grid:
      visible: 4
      hidden: [2, 3]

  # A Boltzmann machine beside back-propagation, on a table that needs no download.
  classification:
    experiment: classification
    replicas: 5
    grid:
      dataset: wine
      model: [boltzmann, mlp]
