import numpy as np


def walk(rng, N, drift=0.0):
    steps = rng.normal(drift, 1, N)
    return {"end": steps.sum(), "first": ("step", steps[:3])}


def softened(inputs, outputs, gain=1.0):
    return np.tanh(gain * outputs @ inputs)
