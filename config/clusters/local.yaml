# On this machine, which is also the default.
cluster:
  kind: local
  memory: 4GB # for all workers together; fewer are started if they would not fit
  # dashboard: 8787 # at http://127.0.0.1:8787; needs Bokeh

sweeps:
  gardner:
    experiment: storage
    replicas: 2000
    grid:
      N: [200, 400]
      alpha: {start: 1.6, stop: 2.4, step: 0.1}
