"""How many patients a prediction model needs (Riley et al., Statistics in Medicine 2019, and BMJ 2020)."""

import math
from typing import NamedTuple

from oncodesk.evidence.logistic import Z_95

EXPLAINED_SHARE = 0.15
"""Of the greatest possible Cox-Snell R²: their advice where no earlier model says what to expect."""
EVENTS_FOR_A_TEST = 100
"""And as many without the event: the usual rule for an external test."""

_SHRINKAGE = 0.9
_OPTIMISM = 0.05
_MARGIN = 0.05


class Needed(NamedTuple):
    """Patients with a known outcome, by each criterion."""

    little_overfitting: int
    little_optimism: int
    precise_average: int


def riley(parameters: int, rate: float, r_squared: float | None = None) -> Needed:
    """For a yes/no outcome with this rate. `r_squared` is the Cox-Snell R² that the model should reach."""
    greatest = 1 - (rate**rate * (1 - rate) ** (1 - rate)) ** 2
    expected = r_squared or EXPLAINED_SHARE * greatest

    def for_shrinkage(factor: float) -> int:
        return math.ceil(parameters / ((factor - 1) * math.log(1 - expected / factor)))

    return Needed(
        for_shrinkage(_SHRINKAGE),
        for_shrinkage(expected / (expected + _OPTIMISM * greatest)),
        math.ceil((Z_95 / _MARGIN) ** 2 * rate * (1 - rate)),
    )
