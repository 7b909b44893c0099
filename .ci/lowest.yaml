# Little work for each library: kernels, theory, the store, figures and the report.
sweeps:
  hebb:
    experiment: retrieval
    replicas: 8
    grid: {N: [32, 64], alpha: [0.05, 0.15, 0.3, 0.5], rule: hebb}
  gardner:
    experiment: storage
    replicas: 8
    grid: {N: 16, alpha: [1, 2, 3]}
