from dataclasses import replace
from datetime import date, timedelta

import pytest

from oncodesk.clinical import outcomes
from oncodesk.clinical.baseline import as_it_stood
from oncodesk.clinical.indications import judge
from oncodesk.records.chart import Chart
from oncodesk.records.clinical import (
    ConfirmedResponse,
    EventKind,
    Observation,
    OutcomeEvent,
    Pattern,
    Response,
    StopReason,
    Treatment,
    TreatmentStatus,
)
from oncodesk.records.patient import Patient

START = date(2020, 1, 1)


def day(number):
    return START + timedelta(number)


def course(end=None, reason=None, next_line=None, pattern=None, responses=(), **events):
    status = TreatmentStatus.ENDED if end else TreatmentStatus.CURRENT
    treatments = [
        Treatment(drugs=("gefitinib",), status=status, start=START, end=end and day(end), stop_reason=reason)
    ]
    if next_line:
        treatments.append(
            Treatment(drugs=("pemetrexed",), line=2, status=TreatmentStatus.CURRENT, start=day(next_line))
        )
    return Chart(
        Patient(id="1", name=""),
        treatments=tuple(treatments),
        responses=tuple(
            ConfirmedResponse(date=day(n), response=r, confirmed_by="admin") for n, r in responses
        ),
        events=tuple(
            OutcomeEvent(
                kind=EventKind[kind.upper()], date=day(n), pattern=pattern if kind == "progression" else None
            )
            for kind, n in events.items()
        ),
    )


def days(time):
    """Negative where censored."""
    return (time.end - time.start).days * (1 if time.event else -1)


@pytest.mark.parametrize(
    ("chart", "progression_free", "to_failure"),
    [
        (course(), 0, 0),
        (course(contact=200), -200, -200),
        (course(progression=100, death=300), 100, 100),
        (course(death=300), 300, 300),
        (course(progression=0, contact=50), -50, -50),
        (course(end=60, reason=StopReason.TOXICITY, progression=200), 200, 60),
        (course(end=60, reason=StopReason.TOXICITY, next_line=90, progression=200), -90, 60),
        (course(end=60, reason=StopReason.PROGRESSION), 60, 60),
        (course(end=60, reason=StopReason.DEATH), 60, 60),
        (course(end=60, reason=StopReason.COMPLETED, contact=400), -400, -400),
        (course(next_line=90, progression=90), 90, 90),
        (course(end=95, reason=StopReason.PROGRESSION, next_line=90), 90, 90),
        (course(responses=[(80, Response.PROGRESSION)], progression=120), 80, 80),
        (course(responses=[(80, Response.PROGRESSION), (80, Response.STABLE)]), -80, -80),
    ],
)
def test_survival_times(chart, progression_free, to_failure):
    assert days(outcomes.progression_free_survival(chart, chart.treatments[0])) == progression_free
    assert days(outcomes.time_to_failure(chart, chart.treatments[0])) == to_failure


@pytest.mark.parametrize(
    ("drug", "started", "expected"),
    [("carboplatin", 200, 200), ("carboplatin", 7, -400), ("radiotherapy", 200, -400)],
)
def test_other_drugs_end_a_treatment_whatever_their_line(drug, started, expected):
    chart = course(contact=400)
    other = Treatment(drugs=(drug,), status=TreatmentStatus.CURRENT, start=day(started))
    chart = replace(chart, treatments=(*chart.treatments, other))
    assert days(outcomes.time_to_failure(chart, chart.treatments[0])) == expected


def test_a_drug_given_on_into_the_next_line_does_not_end_that_line():
    chart = course(end=95, reason=StopReason.PROGRESSION, next_line=90, contact=300)
    assert days(outcomes.progression_free_survival(chart, chart.treatments[1])) == -210


def test_radiotherapy_is_no_next_line_under_a_higher_number():
    chart = course(next_line=90, progression=200)
    drug, other = chart.treatments
    chart = replace(chart, treatments=(drug, replace(other, drugs=("radiotherapy",))))
    assert days(outcomes.time_to_failure(chart, drug)) == 200
    assert days(outcomes.progression_free_survival(chart, drug)) == 200
    assert judge("egfr-tki-first-line", chart).treatment == drug


def test_death_competes_with_recurrence():
    died, recurred = (
        outcomes.time_to_recurrence(course(surgery=0, death=300, **more)) for more in ({}, {"recurrence": 90})
    )
    assert (days(died), died.competing, days(recurred), recurred.competing) == (-300, True, 90, False)
    assert outcomes.time_to_recurrence(course()) is None


def test_a_pattern_belongs_to_the_first_progression_on_that_treatment():
    def pattern(**happenings):
        chart = course(pattern=Pattern.SYSTEMIC, **happenings)
        return outcomes.progression_pattern(chart, chart.treatments[0])

    assert (
        pattern(progression=100)
        is pattern(progression=110, responses=[(100, Response.PROGRESSION)])
        is Pattern.SYSTEMIC
    )
    assert pattern(end=100, reason=StopReason.PROGRESSION, next_line=110, progression=150) is None
    assert pattern(death=100) is None


def test_who_is_overdue():
    assert outcomes.days_overdue(course(contact=10), day(100)) == 0
    assert outcomes.days_overdue(course(contact=10), day(107)) == 7
    assert outcomes.days_overdue(course(death=10), day(900)) == 0
    assert outcomes.days_overdue(Chart(Patient(id="1", name="")), day(900)) == 0


def test_nothing_from_after_the_start_is_known_but_the_first_diagnosis():
    entered = [
        ("albumin", 40, -3),
        ("albumin", 25, 1),
        ("nlr", 9, 1),
        ("ecog", "3", 50),
        ("stage", "IIIB", 5),
        ("stage", "IV", 99),
    ]
    chart = course(end=60, reason=StopReason.PROGRESSION, next_line=70, progression=60)
    observations = tuple(Observation(name=name, value=value, date=day(n)) for name, value, n in entered)
    then = as_it_stood(Chart(**vars(chart) | {"observations": observations}), START, chart.treatments[0])
    assert {o.name: o.value for o in then.observations} == {"albumin": 40, "stage": "IIIB"}
    assert [(t.name, t.status, t.end) for t in then.treatments] == [("gefitinib", "current", None)]
    assert then.events == ()
