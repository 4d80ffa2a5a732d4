"""What happened to a patient. Every survival time in the app is derived here."""

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from oncodesk.clinical.baseline import ONE_REGIMEN_WITHIN, is_systemic
from oncodesk.records.chart import Chart
from oncodesk.records.clinical import EventKind, Pattern, Response, StopReason, Treatment, TreatmentStatus

DAYS_PER_MONTH = 365.25 / 12
OVERDUE_AFTER_DAYS = 90
PATTERN_MEANINGS = {
    Pattern.OLIGOPROGRESSION: (
        "In the brain without leptomeningeal disease, or at four or fewer sites outside it."
    ),
    Pattern.SYSTEMIC: "At more sites than that, whether new or regrowing.",
}

_STOPPED_BY: dict[StopReason | None, EventKind] = {
    StopReason.PROGRESSION: EventKind.PROGRESSION,
    StopReason.DEATH: EventKind.DEATH,
}


class TimeToEvent(NamedTuple):
    start: date
    end: date
    event: bool
    """False where follow-up ended first."""
    competing: bool = False

    @property
    def months(self) -> float:
        return (self.end - self.start).days / DAYS_PER_MONTH


def days_of(chart: Chart, kind: EventKind) -> list[date]:
    """Oldest first. A confirmed scan or a reason for stopping a treatment says the same as an entry."""
    days = [event.date for event in chart.events if event.kind is kind]
    stopped = [(t, t.end) for t in chart.treatments if t.end and _STOPPED_BY.get(t.stop_reason) is kind]
    if kind is EventKind.DEATH and not days:
        days += [end for _, end in stopped]
    if kind is EventKind.PROGRESSION:
        # A failing drug may be given on into the next line. That progression is not the next line's.
        days += [min(end, _next_line(chart, t) or end) for t, end in stopped]
        days += [day for day, reading in chart.confirmed.items() if reading.response is Response.PROGRESSION]
    return sorted(days)


def first(chart: Chart, kind: EventKind) -> date | None:
    return next(iter(days_of(chart, kind)), None)


def last_contact(chart: Chart) -> date | None:
    """Only what a clinician stated counts.

    An imported scan or blood result may show an unrecorded relapse.
    """
    days = [event.date for event in chart.events] + [confirmed.date for confirmed in chart.responses]
    days += [day for t in chart.treatments if t.has_begun for day in (t.start, t.end) if day]
    return max(days, default=None)


def progression_free_survival(chart: Chart, treatment: Treatment) -> TimeToEvent | None:
    """To progression or death. Censored at the last contact, or when another line begins without either."""
    if not (treatment.has_begun and treatment.start):
        return None
    return _time(chart, treatment.start, _failures(chart, treatment.start), _next_line(chart, treatment))


def time_to_failure(chart: Chart, treatment: Treatment) -> TimeToEvent | None:
    """To progression, death, another line, or a stop for any reason but completing the course."""
    if not (treatment.has_begun and treatment.start):
        return None
    stopped = [] if treatment.stop_reason is StopReason.COMPLETED else [treatment.end]
    ends = [*_failures(chart, treatment.start), *stopped, _next_line(chart, treatment)]
    if treatment.status is TreatmentStatus.ENDED and not any(ends) and not treatment.stop_reason:
        return None  # it stopped, and nothing says when
    return _time(chart, treatment.start, filter(None, ends))


def time_to_recurrence(chart: Chart) -> TimeToEvent | None:
    """From the first surgery. Death without recurrence competes."""
    if (surgery := first(chart, EventKind.SURGERY)) is None:
        return None
    death = first(chart, EventKind.DEATH)
    time = _time(chart, surgery, _relapses(chart, surgery), death)
    return time._replace(competing=bool(death) and not time.event)


def progression_pattern(chart: Chart, treatment: Treatment) -> Pattern | None:
    """Of the first progression on this treatment: the first stated before the next line."""
    time = progression_free_survival(chart, treatment)
    if not (time and time.event):
        return None
    stated = [event for event in chart.events if event.pattern and event.date >= time.end]
    earliest = min(stated, key=lambda event: event.date, default=None)
    is_that_one = earliest and (earliest.date - time.end).days <= OVERDUE_AFTER_DAYS
    if earliest and is_that_one and earliest.date <= (_next_line(chart, treatment) or date.max):
        return earliest.pattern
    return None


def days_overdue(chart: Chart, today: date) -> int:
    """For a living patient who has had treatment or surgery. Zero for anyone else."""
    is_followed = any(t.has_begun for t in chart.treatments) or first(chart, EventKind.SURGERY)
    if not is_followed or first(chart, EventKind.DEATH) or (seen := last_contact(chart)) is None:
        return 0
    return max((today - seen).days - OVERDUE_AFTER_DAYS, 0)


def contradiction(chart: Chart) -> str | None:
    """Why this course cannot have happened."""
    born, deaths = chart.patient.birth_date, days_of(chart, EventKind.DEATH)
    if born and (early := [event for event in chart.events if event.date < born]):
        return f"{early[0].date} is before the patient was born, on {born}."
    if len(set(deaths)) > 1:
        return f"Death would be on record for both {deaths[0]} and {deaths[-1]}. Remove the wrong one first."
    if deaths and (seen := last_contact(chart)) and seen > deaths[0]:
        return f"The record would have an entry on {seen}, after the patient's death on {deaths[0]}."
    return None


def _relapses(chart: Chart, start: date) -> list[date]:
    """One on the day of the start is what led to the treatment."""
    days = days_of(chart, EventKind.PROGRESSION) + days_of(chart, EventKind.RECURRENCE)
    return [day for day in days if day > start]


def _failures(chart: Chart, start: date) -> list[date]:
    return _relapses(chart, start) + [day for day in days_of(chart, EventKind.DEATH) if day >= start]


def _next_line(chart: Chart, treatment: Treatment) -> date | None:
    """Other drugs begun weeks later are another line, whatever number they were recorded under."""
    start, days = treatment.start or date.max, []
    for other in chart.treatments:
        if other.has_begun and other.start and other.start > start and is_systemic(other):
            is_switch = set(other.drugs).isdisjoint(treatment.drugs)
            if other.line > treatment.line or (is_switch and other.start - start > ONE_REGIMEN_WITHIN):
                days.append(other.start)
    return min(days, default=None)


def _time(chart: Chart, start: date, events: Iterable[date], censored_on: date | None = None) -> TimeToEvent:
    event = min(events, default=None)
    if event and event <= (censored_on or date.max):
        return TimeToEvent(start, event, True)
    return TimeToEvent(start, censored_on or max(start, last_contact(chart) or start), False)
