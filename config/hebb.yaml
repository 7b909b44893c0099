# The Hebb capacity at sizes up to N = 512,000. docs/physics.md has the results.
# The transition narrows as N grows, so each size has its own loads, on either side of it.
# `python examples/hebb_limit.py` then joins the sizes and extrapolates them.
seed: 1
output: results-hebb

sweeps:
  N8000:
    experiment: retrieval
    replicas: 50
    grid: &recall
      N: 8000
      alpha: [0.146, 0.152]
      cues: 64
      update: sequential
      stop_below: 0.8 # A cue that has fallen this far does not come back.
      skip_stable: true
      stabilities: false

  N16000:
    experiment: retrieval
    replicas: 30
    grid: {<<: *recall, N: 16000, alpha: [0.1445, 0.1485]}

  N32000:
    experiment: retrieval
    replicas: 16
    grid: {<<: *recall, N: 32000, alpha: [0.143, 0.1465]}

  N64000:
    experiment: retrieval
    replicas: 12
    grid: {<<: *recall, N: 64000, alpha: [0.142, 0.1445], cues: 32}

  N128000:
    experiment: retrieval
    replicas: 12
    grid: {<<: *recall, N: 128000, alpha: [0.1412, 0.1432], cues: 12}

  N256000:
    experiment: retrieval
    replicas: 10
    grid: {<<: *recall, N: 256000, alpha: [0.1404, 0.1422, 0.1434], cues: 8}

  N512000: # A worker needs 10 GB, so a machine with 16 GB starts only one.
    experiment: retrieval
    replicas: 12
    grid: {<<: *recall, N: 512000, alpha: [0.141, 0.1422], cues: 8}
