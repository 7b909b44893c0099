"""The options of the built-in rules, and the sizes that each can take."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

from nnsweep.dynamics.dense import MAX_DEGREE
from nnsweep.models.rules.table import RULES

MAX_SIDE = 20_000  # of any square matrix; in float64 that is 3.2 GB
MAX_SEARCHED = 2000  # proofs end near N = 70; beyond, only the best found is to be had
RANGES: dict[str, tuple[Callable[[float], bool], str]] = {
    "max_steps": (lambda n: 1 <= n <= 1e15, "max_steps must lie between 1 and 1e15"),
    "degree": (
        lambda n: n in range(2, MAX_DEGREE + 1),
        f"degree must be a whole number from 2 to {MAX_DEGREE}",
    ),
    "m": (lambda m: -1 <= m <= 1, "the bias m lies between -1 and 1"),
    "c": (lambda c: c > 0, "c must be positive"),
}


def checked_options(rule: str, options: dict[str, Any]) -> dict[str, Any]:
    """The options that are set, as the types that kernels are compiled for."""
    if rule not in RULES:
        raise ValueError(f"there is no rule {rule!r}; the rules are {', '.join(RULES)}")
    chosen, checked = RULES[rule], {}
    for name, value in options.items():
        if name != "kappa" and name not in chosen.options:
            allowed = dict.fromkeys(["kappa", *chosen.options])
            raise ValueError(f"{rule} has no option {name!r}; it takes {', '.join(allowed)}")
        if value is not None:
            checked[name] = _checked(name, value)
    if chosen.convex and checked.get("kappa", 0) < 0:
        raise ValueError(f"kappa must be at least 0: {rule} finds no negative stability")
    return checked


def _checked(name: str, value: Any) -> Any:
    if name == "interaction":
        if value not in ("polynomial", "exponential"):
            raise ValueError(f"interaction must be polynomial or exponential, not {value!r}")
        return value
    if not isinstance(value, (float, Real)) or not math.isfinite(value):  # float is found sooner
        raise ValueError(f"{name} must be a finite number, not {value!r}")
    if name in RANGES and not RANGES[name][0](float(value)):
        raise ValueError(f"{RANGES[name][1]}, not {value}")
    return int(float(value)) if name == "max_steps" else float(value)


def check_size(rule: str, p: int, N: int, network: bool) -> None:
    if p < 1 or 1 + network > N:
        raise ValueError(f"there must be at least one pattern, and N ≥ {1 + network}")
    if network and rule not in ("hebb", "dense") and N > MAX_SIDE:
        raise ValueError(f"N may not exceed {MAX_SIDE:,} for {rule}, which keeps an N × N matrix")
    if not network and min(p, N) > MAX_SIDE:
        raise ValueError(f"p and N may not both exceed {MAX_SIDE:,}")
    if rule == "minover" and p > MAX_SIDE:
        raise ValueError(f"p may not exceed {MAX_SIDE:,} for minover, which keeps a p × p matrix")
    if rule == "binary" and max(p, N) > MAX_SEARCHED:
        raise ValueError(f"p and N may not exceed {MAX_SEARCHED:,} for binary; try binary_bp")
