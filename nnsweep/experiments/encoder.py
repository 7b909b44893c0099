"""Ackley, Hinton and Sejnowski's encoder: two groups of units that must agree through a few."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from annotated_types import Ge, Le
from numpy.typing import NDArray

from nnsweep.boltzmann.machine import PAPERS_SCHEDULE, BoltzmannMachine
from nnsweep.boltzmann.options import Chance, Initial, Links, Rate, Statistics, Times, Update
from nnsweep.declarations import Experiment
from nnsweep.declarations.values import Count
from nnsweep.dynamics.schedules import temperatures_of
from nnsweep.models.papers import ACKLEY

TESTS = 10  # The completion of each symbol is tested this many times.

Code = Literal["gaps", "weights"]


class Protocol(NamedTuple):
    """The settings that the paper chose for each size."""

    hidden: int
    noise_off: float
    noise_on: float
    settlings: int = 2
    warm_up: int = 0
    noisy_cycles: float = math.inf
    min_cycles: int = 0


PAPER = {
    4: Protocol(2, 0.15, 0.05),
    8: Protocol(3, 0.15, 0.02),
    40: Protocol(10, 0.1, 0.0025, settlings=1, warm_up=300, noisy_cycles=500, min_cycles=1200),
}


def protocol(visible: int, **chosen: Any) -> Protocol:
    usual = PAPER.get(visible, Protocol(math.ceil(math.log2(visible)), 0.15, 0.15 / (visible - 1)))
    return usual._replace(**{name: value for name, value in chosen.items() if value is not None})


def encoder(
    rng: np.random.Generator,
    visible: Annotated[int, Ge(2), Le(500)],
    hidden: Annotated[int, Ge(1), Le(500)] | None = None,
    links: Literal["paper", Links] = "paper",
    update: Update = "sign",
    rate: Rate | None = None,
    batch: Times | None = None,
    initial: Initial = "zero",
    schedule: str = PAPERS_SCHEDULE,
    samples: Times = 10,
    statistics: Statistics = "annealed",
    settlings: Times | None = None,
    noise_off: Chance | None = None,
    noise_on: Chance | None = None,
    warm_up: Count | None = None,
    noisy_cycles: Count | None = None,
    min_cycles: Count | None = None,
    max_cycles: Times = 4000,
    hold: Times = 20,
    code: Code = "gaps",
    same_noise: bool = False,
) -> dict[str, Any]:
    """A Boltzmann machine learns to pass one of `visible` symbols through `hidden` units.

    What is left unset has the value that Ackley, Hinton and Sejnowski chose for this size.

    Parameters:
    visible       the number of symbols, and of units in each of the two visible groups
    hidden        the number of hidden units
    links         which units are linked; `paper` has no links between the two groups, and none
                  among the hidden units
    update        whether a weight moves by the gradient, or by a fixed step along its sign
    rate          the size of a step
    batch         the symbols for one step; all of them if unset
    initial       the weights before learning
    schedule      the stages of annealing, each as time@temperature
    samples       the time units for which a phase is sampled after annealing
    statistics    whether averages are sampled after annealing, or summed exactly
    settlings     how often each phase is reached for a symbol
    noise_off     the chance that a clamped unit is turned off
    noise_on      the chance that a clamped unit is turned on
    warm_up       the first cycles, in which each group learns without the hidden units
    noisy_cycles  the cycles after those in which there is noise
    min_cycles    the least number of cycles
    max_cycles    the number of cycles after which learning gives up
    hold          the cycles in a row for which the codes must all differ
    code          whether a symbol's code is the signs of the gaps that it gives the hidden units,
                  or the signs of its visible unit's weights
    same_noise    whether the settlings of a symbol share one draw of the noise

    Observables:
    solved              every symbol has had a code of its own for `hold` cycles in a row
    cycles              the cycles until then, or max_cycles
    cycles_all_but_one  the same for one code fewer than there are symbols
    converged           the same as solved
    codes               the number of different codes at the end
    distance            the least Hamming distance between two codes
    completion          how often the second group names the symbol that is clamped on the first
    """
    plan = protocol(
        visible,
        **dict(hidden=hidden, noise_off=noise_off, noise_on=noise_on, settlings=settlings),
        **dict(warm_up=warm_up, noisy_cycles=noisy_cycles, min_cycles=min_cycles),
    )
    machine = new_machine(visible, plan.hidden, links, schedule, statistics, initial, samples, rng)
    vectors, every_link = np.tile(np.eye(visible), 2), machine.links
    options: dict[str, Any] = dict(update=update, rate=rate, batch=batch, settlings=plan.settlings)
    options["same_noise"] = same_noise
    if plan.warm_up:  # Each group first learns by itself to keep one unit on.
        is_visible = np.arange(len(every_link)) < 2 * visible
        machine.connect(every_link & is_visible & is_visible[:, None])
        machine.learn(vectors, cycles=min(plan.warm_up, max_cycles), **options)
        machine.connect(every_link)

    every_code, all_but_one = _Goal(visible, hold), _Goal(visible - 1, hold)
    for cycle in range(plan.warm_up + 1, max_cycles + 1):
        noisy = cycle <= plan.warm_up + plan.noisy_cycles
        machine.learn(vectors, noise=(noisy * plan.noise_off, noisy * plan.noise_on), **options)
        count = _count(_codes(machine, vectors, code))
        every_code.update(cycle, count)
        all_but_one.update(cycle, count)
        if every_code.reached_at and cycle >= plan.min_cycles:
            break

    codes, solved_at = _codes(machine, vectors, code), every_code.reached_at
    first, second = np.triu_indices(visible, 1)
    distances = (codes[:, first] != codes[:, second]).sum(axis=2)
    return {
        "solved": solved_at is not None,
        "cycles": float(solved_at or max_cycles),
        "cycles_all_but_one": float(all_but_one.reached_at or max_cycles),
        "converged": solved_at is not None,
        "codes": _count(codes),
        "distance": distances.min(),
        "completion": _completion(machine, schedule),
    }


def new_machine(
    visible: int,
    hidden: int,
    links: str,
    schedule: str,
    statistics: Statistics,
    initial: Initial = "zero",
    samples: int = 1,
    rng: np.random.Generator | None = None,
) -> BoltzmannMachine:
    """In the paper, links lie within each group, and between the groups and the hidden units."""
    group = np.repeat([1, -1, 0], [visible, visible, hidden])
    papers = np.abs(group[:, None] + group) > 0
    return BoltzmannMachine(
        2 * visible,
        hidden,
        links=papers if links == "paper" else links,
        initial=initial,
        schedule=schedule,
        samples=samples,
        statistics=statistics,
        rng=rng,
    )


@dataclass
class _Goal:
    """At least so many different codes, for `hold` cycles in a row."""

    codes: int
    hold: int
    held: int = 0
    reached_at: int | None = None

    def update(self, cycle: int, codes: int) -> None:
        self.held = self.held + 1 if codes >= self.codes else 0
        if self.reached_at is None and self.held >= self.hold:
            self.reached_at = cycle


def _codes(machine: BoltzmannMachine, vectors: NDArray, code: Code) -> NDArray[np.bool_]:
    """The code of each symbol, shape (sets, symbols, hidden).

    The gaps that the symbols give the hidden units make one set of codes. The weights out of the
    visible units make one set for each group.
    """
    v = machine.visible
    weights = machine.couplings[:v, v:]
    if code == "weights":
        return weights.reshape(2, len(vectors), -1) > 0
    return (vectors @ weights + machine.biases[v:] > 0)[None]


def _count(codes: NDArray[np.bool_]) -> int:
    """The number of different codes in the set that has the fewest."""
    return min(len({code.tobytes() for code in each}) for each in codes)


def _completion(machine: BoltzmannMachine, schedule: str) -> float:
    """The paper's test anneals twice as slowly, and on to half the temperature."""
    symbols, T = machine.visible // 2, machine.temperature
    slower = [*((each, 2) for each in temperatures_of(schedule)), (0.75 * T, 4), (0.5 * T, 4)]
    given = np.c_[np.eye(symbols), np.full((symbols, symbols), np.nan)]
    answers = np.array([machine.complete(given, reads=1, schedule=slower) for _ in range(TESTS)])
    return float(np.mean(((answers[..., symbols:] > 0.5) == np.eye(symbols)).all(axis=2)))


def check(
    visible: int, links: str, schedule: str, statistics: Statistics, hidden: int | None = None
) -> None:
    new_machine(visible, protocol(visible, hidden=hidden).hidden, links, schedule, statistics)


def seconds(visible: int, max_cycles: int) -> float:
    return min(max_cycles, 300 if visible <= 4 else math.inf) * (1e-4 + 1e-6 * visible**2)


ENCODER = Experiment(encoder, check=check, cost=seconds, papers=[ACKLEY], revision=2)
