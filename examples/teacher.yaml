output: results-teacher
sweeps:
  teacher:
    experiment: teacher.py:student
    replicas: 200
    scaling: true
    grid:
      N: [15, 30, 60]
      alpha: {start: 1.6, stop: 3.8, step: 0.2}
      noise: 0.2
