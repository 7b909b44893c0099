# A sweep for each model, whose first figure shows it best. docs/models.md explains them.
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
    figures:
      overlap:
        y: overlap
        series: connectivity
        caption: With fewer links, each link stores more. The lines assume replica symmetry.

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
    figures:
      overlap:
        y: overlap
        caption: With few one-way links the overlap falls continuously. The line is for many inputs.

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
    figures:
      overlap_by_examples:
        x: examples
        y: overlap
        series: quality
        xscale: log
        caption: From enough noisy examples, the network recalls a prototype that it never saw.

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
    figures:
      features:
        y: feature_overlap
        series: feature_load
        xscale: log
        caption: As more patterns are learned, the features that they are made of become attractors.

  clipped:
    experiment: retrieval
    replicas: 10
    grid:
      N: 1600
      alpha: {start: 0.04, stop: 0.2, step: 0.01}
      rule: [clipped_hebb, hebb]
      update: sequential
      cues: 8
      stabilities: false
    figures:
      overlap:
        y: overlap
        series: rule
        caption: Keeping only the sign of each coupling costs a quarter of the capacity.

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
    figures:
      overlap:
        y: overlap
        series: firing_threshold
        caption: Sparse patterns raise the capacity, if the firing threshold suits them.

  sequence:
    experiment: retrieval
    replicas: 10
    grid:
      N: [500, 1500]
      alpha: {start: 0.1, stop: 0.36, step: 0.02}
      rule: sequence
      cues: 4
      stabilities: false
    figures:
      overlap:
        y: overlap
        caption: The overlap after 100 steps through a cycle of patterns.

  unlearning:
    experiment: retrieval
    replicas: 10
    grid:
      N: 200
      alpha: [0.2, 0.4]
      rule: unlearning
      sleep: {start: 0, stop: 0.5, step: 0.025}
      cues: 0
    figures:
      stability_by_sleep:
        x: sleep
        y: stability
        series: alpha
        caption: Every pattern is a fixed point while the least stability is positive.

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
    figures:
      overlap:
        y: overlap
        series: sleep
        caption: Sleep raises the capacity from Hebb's 0.14 towards the pseudo-inverse's 1.

  dense:
    experiment: retrieval
    replicas: 10
    grid:
      N: 60
      p: {start: 2, stop: 4000, count: 14, log: true}
      rule: dense
      degree: [2, 3, 4]
      cue: 0.8
      cues: 8
      stabilities: false
    figures:
      retrieved:
        x: p
        y: retrieved
        series: degree
        xscale: log
        caption: An energy of the degree n stores of the order of N^(n − 1) patterns.

  one_pattern:
    experiment: one_pattern
    replicas: 10
    grid:
      N: 400
      stability: [0.8, 1.0, 1.2, 1.4, 1.6]
      symmetry: [0, 0.25, 0.5, 0.75, 1]
      cue: {start: -0.1, stop: 1, step: 0.1} # from below 0, since a basin may reach that far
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
    figures:
      error_fraction:
        y: error_fraction
        series: penalty
        caption: The share of patterns that the neuron gets wrong, on both sides of the capacity 2.

  teacher_student:
    experiment: teacher_student
    replicas: 60
    grid:
      N: 200
      alpha: [0.2, 0.4, 0.6, 0.8, 1.2, 1.6, 2, 2.5, 3, 4, 5, 6, 7, 8]
      rule: [hebb, pseudo_inverse, logistic, optimal]
      noise: [0, 0.1]
