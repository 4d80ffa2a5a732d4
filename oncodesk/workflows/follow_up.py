"""The patients whose outcome nobody has recorded for too long."""

from datetime import date
from typing import NamedTuple

from oncodesk.clinical import outcomes
from oncodesk.records.patient import Patient
from oncodesk.records.progress import Progress, no_progress
from oncodesk.workflows.patients import all_charts
from oncodesk.workflows.session import Session


class Overdue(NamedTuple):
    patient: Patient
    treatment: str
    last_contact: date | None
    days: int


def overdue(session: Session, progress: Progress = no_progress) -> list[Overdue]:
    """The longest overdue first."""
    found = []
    for chart in all_charts(session, ("treatments", "responses", "events"), progress):
        if days := outcomes.days_overdue(chart, date.today()):
            begun = (t for t in chart.treatments if t.has_begun)
            latest = max(begun, key=lambda t: t.start or date.min, default=None)
            name = latest.name if latest else "surgery"
            found.append(Overdue(chart.patient, name, outcomes.last_contact(chart), days))
    return sorted(found, key=lambda each: -each.days)
