"""Stored results are kept for as long as a revision stays, so results may not change without one.

Each built-in part, experiment and public function has pinned outputs. After a change of results,
raise the `revision` of each that fails here, and run `python -m tests.test_revisions`. That also
pins new ones, but never overwrites the outputs of a revision that stays.
"""

import json
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import nnsweep as nn
from nnsweep.engine.code.fingerprint import revision_of
from nnsweep.experiments import BUILT_IN
from nnsweep.models.dynamics import DYNAMICS
from nnsweep.models.links import LINKS
from nnsweep.models.model import NetworkModel, NeuronModel
from nnsweep.models.patterns import FilePatterns
from nnsweep.models.rules.own import FileCouplings
from nnsweep.models.rules.table import RULES
from tests.helpers import ROOT

PINS = ROOT / "tests" / "reference" / "pinned.json"
FILES = ROOT / "tests" / "reference"

# Odd numbers of patterns and inputs leave no ties for rounding errors to decide.
NEURON = dict(N=21, p=9, m=0.2, kappa=0.1)
NETWORK = dict(N=22, p=5, m=0.2, cue=0.6, cues=4, steps=8)
POINTS = {
    "storage": [NEURON, NEURON | dict(distribution="gaussian"), NEURON | dict(p=61)],
    "teacher_student": [NEURON | dict(p=41), NEURON | dict(distribution="gaussian", noise=0.3)],
    "retrieval": [NETWORK | dict(trajectory=3), NETWORK | dict(temperature=0.4)],
    "one_pattern": [dict(N=22, stability=1.5, symmetry=0.4, cue=0.6, cues=4, steps=8)],
    "equilibrium": [
        dict(N=12, temperature=0.6, ladder="0.6 1 2", sweeps=40) | each
        for each in (dict(p=3), dict(rule="glass"), dict(rule="glass", connectivity=0.5))
    ],
    "solutions": [dict(N=9, p=5, m=0.2), dict(N=9, p=5, distribution="gaussian")],
    "annealing": [dict(N=8, sweeps=5, reads=4)],
    "encoder": [dict(visible=3, max_cycles=5)],
    "classification": [dict(dataset="wine", hidden=3, folds=2, cycles=2)],
}


def replayed(experiment, *points, only=None):
    """Arrays are pinned by a weighted sum."""
    found = []
    for point in points:
        for replica in range(2):
            for name, values in nn.replay(experiment, point, replica).items():
                flat = np.ravel(values[1] if isinstance(values, tuple) else values)
                if name not in BUILT_IN[experiment].unchecked and name in (only or [name]):
                    found.append(flat @ np.sqrt(np.arange(1, len(flat) + 1)))
    return found


def of_rule(name):
    rule, found = RULES[name], []
    if rule.trains_neurons:
        points = [NEURON | dict(rule=name, distribution=each) for each in ("binary", "gaussian")]
        found += replayed("storage", *points, only=["stability", "converged"])
    # Where several couplings are best, which of them is found may depend on the CPU.
    unique = not rule.discrete and (not rule.exact or rule.formula("volume"))
    only = None if unique else ["stability"] if rule.exact else ["converged"]
    return found + replayed("retrieval", NETWORK | dict(rule=name), only=only)


def recalled():
    xi = nn.random_patterns(5, 22, rng=0)
    network = nn.Network.from_couplings(np.sin(np.arange(484.0)).reshape(22, 22), xi, 0.1)
    runs = (network.recall(xi, update, T, 0, 4) for update in DYNAMICS for T in (0, 0.5))
    return [*(network.energies(each.states).sum() for each in runs), network.stability]


def annealed():
    J = np.sin(np.outer(np.arange(9), np.arange(9))) * (1 - np.eye(9))
    usual, short = (nn.anneal(J, schedule=each, reads=3, rng=0) for each in (None, "1@3 1@2"))
    return [*usual.energies, *short.energies]


def annealed_sparsely():
    J = np.sin(np.outer(np.arange(9), np.arange(9))) * (1 - np.eye(9))
    return nn.anneal(sparse.csr_array(J), schedule="1@3 1@2", reads=3, rng=0).energies


def tempered():
    J = np.sin(np.outer(np.arange(9), np.arange(9))) * (1 - np.eye(9))
    run = nn.temper(J, np.full(9, 0.1), [1, 2, 4], 40, rng=0)
    return [*run.energy, *run.free_energy, *run.q2]


def learned():
    machine = nn.BoltzmannMachine(3, 2, rng=0)
    machine.learn(np.eye(3), cycles=3)
    return [machine.couplings.sum(), machine.biases.sum()]


def classified():
    inputs = nn.random_patterns(20, 4, rng=0)
    classifier = nn.BoltzmannClassifier(2, cycles=3, random_state=0).fit(inputs, inputs[:, 0])
    return classifier.predict_proba(inputs[:3])[:, 0]


def trained():
    xi = nn.random_patterns(5, 22, rng=0)
    return [nn.train_network(xi).stability, nn.train_neuron(xi[:, 1:], xi[:, 0]).stability]


def cases():
    """By name: what carries the revision, and a function for its outputs."""
    found = {}
    for name, experiment in BUILT_IN.items():
        found[f"experiment {name}"] = experiment, partial(replayed, name, *POINTS[name])
    for name, rule in RULES.items():
        found[f"rule {name}"] = rule, partial(of_rule, name)
    for name, dynamics in DYNAMICS.items():
        points = [each | dict(update=name) for each in POINTS["retrieval"]]
        found[f"update {name}"] = dynamics, partial(replayed, "retrieval", *points)
    for experiment, model, point in (
        ("storage", NeuronModel, NEURON),
        ("retrieval", NetworkModel, NETWORK),
    ):
        for name, part in model.slots["patterns"].built_in.items():
            chosen = {key: each for key, each in point.items() if key != "m" or key in part.options}
            if "feature_load" in part.options:  # the default would give a single feature
                chosen["feature_load"] = 0.3
            outputs = partial(replayed, experiment, chosen | dict(patterns=name))
            found[f"patterns {name} in {experiment}"] = part, outputs
    for name, links in LINKS.items():
        rules = (dict(rule=each) for each in ("hebb", "centered_hebb", "optimal", "storkey"))
        points = [NETWORK | each | dict(N=44, links=name, connectivity=0.7) for each in rules]
        found[f"links {name}"] = links, partial(replayed, "retrieval", *points)
    of_file = dict(patterns=str(FILES / "pinned_patterns.npy"), cue=0.6)
    couplings = of_file | dict(rule=str(FILES / "pinned_couplings.npy"))
    return found | {
        "patterns from a file": (FilePatterns, partial(replayed, "retrieval", of_file | dict(p=3))),
        "rule from a file": (FileCouplings, partial(replayed, "retrieval", couplings)),
        "nn.random_patterns": (
            nn.random_patterns,
            lambda: nn.random_patterns(3, 70, 0.3, 0).sum(1),
        ),
        "nn.random_links": (nn.random_links, lambda: nn.random_links(9, 0.3, rng=0).indices),
        "nn.count_solutions": (nn.count_solutions, lambda: [nn.count_solutions([[1] * 5], [1], 1)]),
        "nn.train_network": (nn.train_network, trained),
        "nn.Network": (nn.Network, recalled),
        "nn.anneal": (nn.anneal, annealed),
        "nn.anneal on a sparse matrix": (nn.anneal, annealed_sparsely),
        "nn.temper": (nn.temper, tempered),
        "nn.BoltzmannMachine": (nn.BoltzmannMachine, learned),
        "nn.BoltzmannClassifier": (nn.BoltzmannClassifier, classified),
    }


@pytest.mark.parametrize("name", cases())
def test_results_change_only_with_their_revision(name):
    (owner, outputs), pinned = cases()[name], json.loads(PINS.read_bytes()).get(name, {})
    assert revision_of(owner) == pinned.get("revision"), "run `python -m tests.test_revisions`"
    expected = np.array(pinned["outputs"], float)
    assert np.isfinite(expected).any()
    advice = f"the results of {name} have changed; if that is meant, raise its revision"
    assert_allclose(np.array(outputs(), float), expected, rtol=1e-5, atol=1e-8, err_msg=advice)


def pin():
    pins = json.loads(PINS.read_bytes()) if PINS.exists() else {}
    for name, (owner, outputs) in cases().items():
        if pins.get(name, {}).get("revision") != revision_of(owner):
            values = [None if np.isnan(each) else float(f"{each:.9g}") for each in outputs()]
            pins[name] = {"revision": revision_of(owner), "outputs": values}
    lines = (f"{json.dumps(name)}: {json.dumps(pins[name])}" for name in sorted(cases()))
    PINS.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    pin()
