"""What is kept about a cohort that was trained or tested on."""

from oncodesk.evidence.summaries import Table
from oncodesk.records.frozen import Frozen


class Description(Frozen):
    exclusions: dict[str, int]
    """How many were left out, by the reason."""
    rows: int
    patients: int
    with_event: int
    without_event: int
    horizon_months: float | None
    follow_up_months: float | None
    baseline: Table
    sample_size: list[str] = []
    """Whether there are enough patients, in sentences. The verdict is first."""
    is_enough: bool = False

    @property
    def considered(self) -> int:
        return self.rows + sum(self.exclusions.values())

    @property
    def outcomes(self) -> list[str]:
        by = f" by {self.horizon_months:g} months" if self.horizon_months else ""
        lost = self.rows - self.with_event - self.without_event
        lines = [f"{self.with_event:,} had the event{by}", f"{self.without_event:,} did not"]
        return lines + [f"{lost:,} were followed for less, and are censored"] * bool(lost)
