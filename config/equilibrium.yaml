# True equilibrium by parallel tempering, as docs/physics.md reports it.
# Afterwards, `python examples/equilibrium.py` joins the sweeps in one figure.
seed: 1
output: results-equilibrium

sweeps:
  # Sherrington and Kirkpatrick's glass. Its ground energy is −0.7632 for N → ∞.
  glass:
    experiment: equilibrium
    replicas: {32: 800, 64: 600, 128: 400, 256: 200}
    grid:
      N: [32, 64, 128, 256]
      rule: glass
      temperature: [{start: 0.3, stop: 0.6, step: 0.06}, {start: 0.68, stop: 1.0, step: 0.08}, {start: 1.1, stop: 1.5, step: 0.1}]
      sweeps: 4000

  # The Hebb network freezes at T_g = 1 + √α. Each load has a ladder around its own T_g.
  freezing_005: &freezing
    experiment: equilibrium
    replicas: {120: 400, 360: 400, 1080: 200}
    scaling: {observable: scaled_q2, control: temperature, size_power: 0}
    grid:
      N: [120, 360, 1080]
      alpha: 0.05
      temperature: {start: 1.1, stop: 1.4, step: 0.02}
      sweeps: 1000
  freezing_010:
    <<: *freezing
    grid:
      N: [120, 360, 1080]
      alpha: 0.1
      temperature: {start: 1.2, stop: 1.5, step: 0.02}
      sweeps: 1000
  freezing_020:
    <<: *freezing
    grid:
      N: [120, 360, 1080]
      alpha: 0.2
      temperature: {start: 1.32, stop: 1.62, step: 0.02}
      sweeps: 1000

  # Below T_c the retrieval states have most of the weight. The two thresholds share each run.
  first_order:
    experiment: equilibrium
    replicas: {200: 60, 400: 60, 800: 40}
    grid:
      N: [200, 400, 800]
      alpha: [0.03, 0.04]
      temperature: [{start: 0.45, stop: 0.75, step: 0.03}, 0.79, 0.84, 0.9, 0.97, 1.05]
      sweeps: 30000
      threshold: [0.7, 0.8]
