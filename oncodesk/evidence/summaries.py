"""What evidence looks like once it is measured. Only summaries: no value here describes one patient."""

from datetime import date
from enum import StrEnum
from typing import Literal, TypeVar

from oncodesk.records.frozen import Frozen

Metric = Literal["AUC", "C-index"]

SMALLEST_GROUP = 10
"""A figure about fewer patients might give one of them away."""


class Grade(StrEnum):
    EXTERNAL = "Externally tested"
    CROSS_VALIDATED = "Cross-validated"
    NOT_SHOWN = "Not shown to beat the average"


class Estimate(Frozen):
    value: float
    interval: tuple[float, float]
    """95%."""

    def __str__(self) -> str:
        return "{:.2f} ({:.2f} to {:.2f})".format(self.value, *self.interval)


def written_p(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


class Performance(Estimate):
    """One model on one group of patients that it had not seen."""

    model: str
    cohort: str
    metric: str
    patients: int
    brier: Estimate | None = None
    average_brier: float | None = None
    """The Brier score of giving every patient this group's own rate."""
    pack_ahead_by: Estimate | None = None
    """For a rival model: the pack's value minus this one's, on the same patients."""
    delong_p: float | None = None

    @property
    def passes(self) -> bool:
        if self.brier is None or self.average_brier is None:
            return False
        return self.interval[0] > 0.5 and self.brier.value < self.average_brier


class CalibrationBin(Frozen):
    predicted: float
    observed: Estimate
    patients: int


class CalibrationSummary(Frozen):
    bins: list[CalibrationBin]
    predicted: float
    observed: float
    slope: Estimate
    hosmer_lemeshow_p: float


class RocCurve(Frozen):
    """A point for each band of risk, not for each patient."""

    false_alarms: list[float]
    sensitivity: list[float]


class DecisionCurve(Frozen):
    """Net benefit of acting on the model, or on everyone, at each risk threshold."""

    thresholds: list[float]
    model: list[float]
    everyone: list[float]


class SurvivalCurve(Frozen):
    name: str
    patients: int
    months: list[float]
    event_free: list[float]
    low: list[float]
    high: list[float]
    median_months: float | None


Group = TypeVar("Group", Performance, CalibrationBin, SurvivalCurve)


class Strata(Frozen):
    """Held-out patients, divided by a rule that was fitted without them."""

    name: str
    curves: list[SurvivalCurve]
    log_rank_p: float


class InputEffect(Frozen):
    """How the model uses one input: its contribution in each band of the input's values."""

    input: str
    label: str
    unit: str = ""
    mean_absolute: float
    bands: list[float] | list[str]
    effects: list[Estimate]
    """The mean, and the range that holds 95% of the band's patients."""


class Table(Frozen):
    """A method's own findings, ready to print."""

    title: str
    header: list[str]
    rows: list[list[str]]


class LocalFigure(Frozen):
    """How a pack did on the patients of the hospital that is using it."""

    performance: Performance
    estimated: float
    observed: float
    day: date


class Evidence(Frozen):
    headline: Performance
    """The figure that the grade rests on."""
    external: bool = False
    """Whether the headline comes from separate cohorts, not from held-out folds."""
    others: list[Performance] = []
    """Plain baselines, single cohorts and subgroups."""
    calibration: CalibrationSummary | None = None
    decision_curve: DecisionCurve | None = None
    strata: list[Strata] = []
    effects: list[InputEffect] = []
    tables: list[Table] = []
    caveats: list[str] = []
    roc: RocCurve | None = None
    local: LocalFigure | None = None
    """It can take the grade away, and never raises it."""

    def anonymous(self) -> "Evidence":
        """Without the groups that are too small."""

        def large(groups: list[Group]) -> list[Group]:
            return [group for group in groups if group.patients >= SMALLEST_GROUP]

        bins = self.calibration and self.calibration.model_copy(update={"bins": large(self.calibration.bins)})
        strata = [each for each in self.strata if large(each.curves) == each.curves]
        calibration = bins if bins and bins.bins else None
        return self.model_copy(
            update={"others": large(self.others), "calibration": calibration, "strata": strata}
        )

    @property
    def grade(self) -> Grade:
        if not self.headline.passes or (self.local and not self.local.performance.passes):
            return Grade.NOT_SHOWN
        return Grade.EXTERNAL if self.external else Grade.CROSS_VALIDATED
