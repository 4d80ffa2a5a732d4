"""Everything recorded about one patient, at one moment."""

from dataclasses import dataclass
from datetime import date

from oncodesk.records.clinical import ConfirmedResponse, Observation, OutcomeEvent, Treatment, Variant
from oncodesk.records.documents import DraftComment, SignedReport
from oncodesk.records.imaging import Lesion, Mark, Series
from oncodesk.records.patient import Patient, years_between


@dataclass(frozen=True)
class Chart:
    """Each kind of record is in the order it was entered."""

    patient: Patient
    observations: tuple[Observation, ...] = ()
    variants: tuple[Variant, ...] = ()
    treatments: tuple[Treatment, ...] = ()
    series: tuple[Series, ...] = ()
    lesions: tuple[Lesion, ...] = ()
    marks: tuple[Mark, ...] = ()
    responses: tuple[ConfirmedResponse, ...] = ()
    reports: tuple[SignedReport, ...] = ()
    comments: tuple[DraftComment, ...] = ()
    """More than one only after two records were merged."""
    events: tuple[OutcomeEvent, ...] = ()

    @property
    def comment(self) -> str:
        return "\n\n".join(comment.text for comment in self.comments)

    @property
    def confirmed(self) -> dict[date, ConfirmedResponse]:
        """Of several readings of one scan, the last stands."""
        return {reading.date: reading for reading in self.responses}

    def history(self, name: str) -> list[Observation]:
        """The values that stand, oldest first."""
        standing = (o for o in self.observations if o.name == name and not o.withdrawn)
        return sorted(standing, key=lambda observation: observation.date)

    def latest(self, name: str, until: date = date.max) -> Observation | None:
        return next((o for o in reversed(self.history(name)) if o.date <= until), None)

    def choice(self, name: str) -> str | None:
        observation = self.latest(name)
        return str(observation.value) if observation else None

    def age_on(self, day: date) -> int | None:
        """From the date of birth or, on a de-identified disc, from an age that was once stated."""
        if self.patient.birth_date:
            return years_between(self.patient.birth_date, day)
        if stated := self.latest("age"):
            return int(float(stated.value)) + round((day - stated.date).days / 365.25)
        return None

    def series_of(self, drawn: Lesion | Mark) -> Series:
        return next(series for series in self.series if series.key == drawn.series_key)

    @property
    def best_series(self) -> Series | None:
        return max(
            (series for series in self.series if series.images), key=lambda s: s.preference, default=None
        )
