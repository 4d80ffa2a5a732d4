"""The face that every trained model shows, whatever its method."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from oncodesk.evidence.logistic import Z_95, Logistic, expit, logit
from oncodesk.evidence.outcome import Floats
from oncodesk.packs.case import Case
from oncodesk.packs.inputs import Completed
from oncodesk.packs.pack import Model
from oncodesk.packs.result import Contribution, Curve, Reason, Threshold


class Risks(NamedTuple):
    """A probability and its 95% interval for each case."""

    probability: Floats
    low: Floats
    high: Floats

    @classmethod
    def calibrated(cls, calibration: Logistic, scores: Floats, completed: Completed | None = None) -> Self:
        """From raw scores. Where they are of `completed` rows, unknown inputs widen the interval."""
        log_odds, variance = calibration.log_odds(scores), calibration.variance(scores)
        probability = expit(log_odds)
        if completed:
            probability = completed.mean(probability)
            variance = completed.mean(variance) + completed.variance(log_odds)
        margin = Z_95 * np.sqrt(variance)
        low, high = expit(logit(probability) - margin), expit(logit(probability) + margin)
        return cls(probability, np.minimum(low, probability), np.maximum(high, probability))


@dataclass(frozen=True)
class Explanation:
    """The parts of a `Result` that a method adds to its number."""

    contributions: list[Contribution] = field(default_factory=list)
    model_average: float | None = None
    curve: Curve | None = None
    threshold: Threshold | None = None
    notes: list[str] = field(default_factory=list)


class Scorer(ABC):
    """Cases reach `risks` and `explain` only after the common input checks and `objections`."""

    device = "CPU"

    def __init__(self, model: Model) -> None:
        self.inputs = model.inputs

    def objections(self, case: Case) -> list[Reason]:
        """This method's own reasons to refuse, such as an outline outside its size range."""
        return []

    def cautions(self, case: Case) -> list[Reason]:
        """This method's own reasons to warn."""
        return []

    @abstractmethod
    def risks(self, cases: Sequence[Case]) -> Risks: ...

    def explain(self, case: Case) -> Explanation:
        return Explanation()

    def explain_many(self, cases: Sequence[Case]) -> Iterable[Explanation]:
        """For a method that is quicker over a whole table."""
        return map(self.explain, cases)
