"""A patient's course, as lanes of dated events."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date

from oncodesk.clinical import recist
from oncodesk.clinical.fields import lab_tests
from oncodesk.packs.result import Result
from oncodesk.records.chart import Chart
from oncodesk.records.clinical import EventKind
from oncodesk.report import summary
from oncodesk.report.cards import estimate_text
from oncodesk.workflows import assessing
from oncodesk.workflows.session import Session


@dataclass(frozen=True)
class Event:
    day: date
    label: str
    detail: str = ""
    until: date | None = None
    value: float | None = None
    """Where the lane is a graph."""
    superseded: bool = False


def timeline(session: Session, chart: Chart) -> dict[str, list[Event]]:
    """Lanes with nothing in them are left out."""
    conventional = session.settings.conventional_units
    lanes = {
        "Treatments": [
            Event(
                t.start,
                t.name,
                summary.treatment_text(t),
                until=t.end or (date.today() if t.status == "current" else t.start),
            )
            for t in chart.treatments
            if t.start
        ],
        "Scans": _by_day(
            [
                (series.date, series.modality, series.title)
                for series in chart.series
                if series.date and series.images
            ]
        ),
        "Tumour burden": _burden(chart),
        "Laboratory": _by_day(
            [
                (result.date, "", f"{test.label} {result.comparator}{test.show(result.value, conventional)}")
                for result in chart.observations
                if not result.withdrawn and (test := lab_tests().get(result.name))
            ]
        ),
        "Outcomes": _by_day(
            [
                (e.date, "" if e.kind is EventKind.CONTACT else e.kind.capitalize(), summary.event_text(e))
                for e in chart.events
            ]
        ),
        "Assessments": _assessments(session, chart),
    }
    return {name: events for name, events in lanes.items() if events}


def _by_day(found: list[tuple[date, str, str]]) -> list[Event]:
    days: dict[date, list[tuple[str, str]]] = defaultdict(list)
    for day, label, detail in found:
        days[day].append((label, detail))
    return [
        Event(
            day,
            ", ".join(dict.fromkeys(label for label, _ in parts if label)),
            "\n".join(detail for _, detail in parts),
        )
        for day, parts in sorted(days.items())
    ]


def _burden(chart: Chart) -> list[Event]:
    measured = ((t, f"{t.sum_mm:.1f} mm") for t in recist.follow_up(chart) if t.sum_mm is not None)
    return [
        Event(t.date, total, f"{total}. {summary.response_text(chart, t)}", value=t.sum_mm)
        for t, total in measured
    ]


def _assessments(session: Session, chart: Chart) -> list[Event]:
    current = {question.fingerprint for question in assessing.questions(session, chart)}
    days: dict[date, list[tuple[bool, str]]] = defaultdict(list)
    for stored in assessing.history(session, chart):
        result = Result.model_validate_json(stored.result_json)
        if result.probability is not None and result.interval:
            is_current = stored.fingerprint in current
            estimate = (
                f"{stored.pack}: {estimate_text(result.probability, result.interval)}, {result.grade.lower()}"
            )
            days[stored.made_at.date()].append(
                (is_current, estimate if is_current else f"{estimate}; out of date")
            )
    events = []
    for day, made in sorted(days.items()):
        superseded = not any(is_current for is_current, _ in made)
        events.append(
            Event(
                day,
                "Out of date" if superseded else "",
                "\n".join(text for _, text in made),
                superseded=superseded,
            )
        )
    return events
