"""What the rules that add one pattern at a time have in common."""

import math

from nnsweep.models.rules.rule import CALL_SECONDS, Rule, StepLimit

STEPS_PER_PATTERN = 2000  # the default limit


class AdditiveRule(Rule):
    """From J = 0, each step adds one pattern, until the rule's goal or its step limit is met."""

    adds_patterns = True

    max_steps: StepLimit | None = None
    """The most additions for each neuron. If it is unset, it is 2000p."""

    def step_limit(self, p: int) -> int:
        return self.max_steps or STEPS_PER_PATTERN * p

    def neuron_seconds(self, p: int, N: int, real_inputs: bool = False) -> float:
        steps = min(self.step_limit(p), 50 * p if p < 1.7 * N else math.inf)
        return CALL_SECONDS + steps * (5e-8 + 2e-10 * N)

    def network_seconds(self, p: int, N: int) -> float:
        return N * self.neuron_seconds(p, N)
