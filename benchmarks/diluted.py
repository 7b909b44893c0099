"""Hebb's rule with 100 inputs for each neuron: recall from 32 cues, and the memory at N = 10⁶."""

import subprocess
import sys
from collections.abc import Iterator

import numpy as np
import scipy
from numpy.typing import NDArray

import nnsweep as nn
from benchmarks.timing import Row, Times, alone, race, row, show
from nnsweep.dynamics.spins import noisy_copies

CUES, INPUTS, PATTERNS = 32, 100, 31
WHOLE_REPLICA = """
import resource, time, nnsweep as nn
point = dict(alpha=0.3, links={links!r}, update={update!r}, cue=0.8, steps=10)
nn.replay("retrieval", point | dict(N=1000, connectivity=0.1))
started = time.process_time()
nn.replay("retrieval", point | dict(N=10**6, connectivity=1e-4))
print(time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def batched(J: scipy.sparse.csr_array, cues: NDArray, steps: int) -> NDArray:
    states = np.ascontiguousarray(cues.T, np.float32)
    for _ in range(steps):
        states = np.copysign(np.float32(1), J @ states + states / 2)  # a tie keeps the spin
    return states.T


def recall(N: int, directed: bool, steps: int) -> Times:
    """No cue settles in so few steps, so both do the same work."""
    rng = np.random.default_rng(N)
    xi = nn.random_patterns(PATTERNS, N, rng=rng)
    links = nn.random_links(N, INPUTS / N, directed, rng)
    network = nn.train_network(xi, links=links)
    whole = (network.couplings * (links.nnz / N)).rint().astype(np.float32)
    cues = noisy_copies(xi[np.arange(CUES) % PATTERNS], N // 4, rng)
    times, found = race(
        {
            "nnsweep": lambda: network.recall(cues, steps=steps).states,
            "scipy.sparse": lambda: batched(whole, cues, steps),
        }
    )
    np.testing.assert_array_equal(*found.values())
    return times


def whole_replica(links: str, update: str) -> Row:
    script = WHOLE_REPLICA.format(links=links, update=update)
    seconds, kibibytes = map(float, subprocess.check_output([sys.executable, "-c", script]).split())
    work = f"`retrieval`, N = 10⁶, 100 {links} inputs each, 16 cues, 10 {update} sweeps"
    return alone(work, show(seconds), f"{kibibytes * 1024 / 1e9:.2f} GB")


def rows() -> Iterator[Row]:
    yield whole_replica("directed", "parallel")
    yield whole_replica("symmetric", "sequential")
    work = "diluted Hebb, parallel, 100 inputs each, N = {:,}, {} steps"
    yield row(work.format(20_000, 10), [recall(20_000, each, 10) for each in (True, False)])
    yield row(work.format(10**6, 5), [recall(10**6, True, 5)])
