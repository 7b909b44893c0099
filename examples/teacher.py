"""A student neuron learns from a teacher whose outputs are sometimes wrong."""

import numpy as np

import nnsweep as nn


@nn.experiment(
    disorder=["N"],  # all loads and noises then share a teacher and its examples
    labels={"generalisation": "error of Hebb's student on new inputs"},
)
def student(rng, N: int, alpha: float, noise: float = 0.2):
    teacher, for_inputs, for_noise = rng.normal(size=N), *rng.spawn(2)
    inputs = for_inputs.normal(size=(round(alpha * N), N))
    outputs = np.sign(inputs @ teacher) * np.where(for_noise.random(len(inputs)) < noise, -1, 1)

    hebb = nn.train_neuron(inputs, outputs, "hebb")
    overlap = hebb.couplings @ teacher / np.sqrt(N * teacher @ teacher)
    return {
        "stored": nn.train_neuron(inputs, outputs, "optimal").stability > 0,
        "generalisation": np.arccos(overlap) / np.pi,
        "stability_deciles": ("decile", np.quantile(hebb.stabilities, np.linspace(0, 1, 11))),
    }
