# Boltzmann machines: the three encoders, and six UCI tables, which are downloaded once.
# docs/physics.md has its results.
seed: 1
output: results-boltzmann

sweeps:
  encoders:
    experiment: encoder
    replicas: 100
    grid:
      visible: [4, 8, 40]

  # The paper leaves open when a code counts as found, and how often the noise is drawn.
  readings:
    experiment: encoder
    replicas: 50
    grid:
      visible: 8
      hold: [1, 20]
      code: [gaps, weights]
      same_noise: [false, true]

  # The paper gives its weight step, 2, only for the smaller encoders.
  steps:
    experiment: encoder
    replicas: 30
    grid:
      visible: [8, 40]
      rate: [0.25, 0.5, 1, 2]

  # The defaults beside back-propagation, on the same folds.
  tables:
    experiment: classification
    replicas: 10
    grid:
      dataset: &six [lenses, iris, vote, bupa, mushroom, chess]
      model: [boltzmann, mlp]

  # The same on tables that the defaults were not chosen for.
  untuned:
    experiment: classification
    replicas: 10
    grid:
      dataset: [wine, cancer, digits]
      model: [boltzmann, mlp]

  hidden:
    experiment: classification
    replicas: 10
    grid:
      dataset: *six
      hidden: [0, 2, 4, 8, 16]

  # A step in proportion to the gradient or by its sign, after each example or each batch.
  updates:
    experiment: classification
    replicas: 5
    grid:
      dataset: *six
      hidden: 8
      update: [gradient, sign]
      batch: [1, 16, 128]

  # Sampled or exact statistics, from zero or random weights.
  phases:
    experiment: classification
    replicas: 5
    grid:
      dataset: *six
      hidden: 8
      statistics: [exact, annealed]
      initial: [zero, random]

  links:
    experiment: classification
    replicas: 5
    grid:
      dataset: *six
      hidden: 4
      links: [restricted, layered, full]
      noise: [0.0, 0.1]

  # The 5-3-3 net: age as two indicators, and three binary inputs.
  lenses:
    experiment: classification
    replicas: 10
    grid:
      dataset: lenses
      encoding: dummy
      hidden: 3
      statistics: [exact, annealed]
