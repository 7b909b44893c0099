# On a Dask cluster that is running already. Its workers need this version of nnsweep.
cluster:
  kind: scheduler
  scheduler_file: scheduler.json # or address: tls://head-node:8786
  # tls_ca_file: ca.pem
  # tls_cert: client.pem
  # tls_key: client.key

sweeps:
  gardner:
    experiment: storage
    replicas: 2000
    grid:
      N: [200, 400]
      alpha: {start: 1.6, stop: 2.4, step: 0.1}
