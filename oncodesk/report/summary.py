"""A patient's record in words, for the banner and for the page."""

from datetime import date

from oncodesk.clinical import outcomes, recist
from oncodesk.clinical.fields import all_fields
from oncodesk.clinical.numbers import written
from oncodesk.records.chart import Chart
from oncodesk.records.clinical import (
    ConfirmedResponse,
    EventKind,
    OutcomeEvent,
    StopReason,
    Treatment,
    TreatmentStatus,
    Variant,
)
from oncodesk.records.imaging import Finding, Lesion, Size

MOST_VARIANTS = 8
_STOPPED_FOR = (StopReason.PROGRESSION, StopReason.TOXICITY)


def identifiers(chart: Chart) -> list[str]:
    patient, died = chart.patient, outcomes.first(chart, EventKind.DEATH)
    if patient.birth_date:
        born = f"Born {patient.birth_date}" + ("" if died else f" ({chart.age_on(date.today())} years)")
    else:
        stated = chart.latest("age")
        born = f"Aged {stated.value:.0f} on {stated.date}" if stated else "Birth date unknown"
    return [
        f"ID {patient.id}",
        (patient.sex or "sex unknown").capitalize(),
        born,
        *([f"Died {died}"] if died else []),
    ]


def diagnosis(chart: Chart) -> str:
    name, stage = chart.choice("diagnosis"), chart.choice("stage")
    parts = [all_fields()["diagnosis"].show(name) if name else "", f"stage {stage}" if stage else ""]
    return ", ".join(filter(None, parts))


def treatment_text(treatment: Treatment) -> str:
    when = {
        TreatmentStatus.CURRENT: f"since {treatment.start}",
        TreatmentStatus.ENDED: f"ended {treatment.end or ''}".strip(),
    }.get(treatment.status, str(treatment.status))
    when += f" for {treatment.stop_reason}" if treatment.stop_reason in _STOPPED_FOR else ""
    setting = f"line {treatment.line}" if treatment.intent == "palliative" else treatment.intent
    return f"{treatment.name} ({setting}, {when})"


def open_treatments(chart: Chart) -> str:
    return "; ".join(treatment_text(t) for t in chart.treatments if t.status is not TreatmentStatus.ENDED)


def event_text(event: OutcomeEvent) -> str:
    return f"{event.kind.capitalize()} {event.date}" + (f" ({event.pattern})" if event.pattern else "")


def time_text(time: outcomes.TimeToEvent | None) -> str:
    if time is None:
        return ""
    if time.event:
        return f"{time.months:.1f} months"
    return f"At least {time.months:.1f} months" if time.months else "No follow-up yet"


def variant_text(variant: Variant, is_dated: bool = False) -> str:
    fraction = f"{written(100 * variant.allele_fraction)}%, " if variant.allele_fraction else ""
    day = f", {variant.date}" if is_dated else ""
    return f"{variant.gene} {variant.change} ({fraction}{variant.specimen}{day})"


def clinical_rows(chart: Chart) -> list[tuple[str, str]]:
    """What has been recorded, under a few headings. Diagnosis and treatment are there even when empty."""

    def stated(*names: str) -> list[str]:
        found = ((all_fields()[name], chart.latest(name)) for name in names)
        return [
            f"{entry.label}: {entry.show(observation.value)}" for entry, observation in found if observation
        ]

    def in_group(group: str) -> list[str]:
        return stated(*(name for name, entry in all_fields().items() if entry.group == group))

    tnm = " ".join(filter(None, map(chart.choice, ("t_stage", "n_stage", "m_stage"))))
    variants = sorted(chart.variants, key=lambda variant: variant.gene != "EGFR")
    is_dated = len({variant.date for variant in variants}) > 1
    listed = [variant_text(variant, is_dated) for variant in variants[:MOST_VARIANTS]]
    more = [f"{len(variants) - MOST_VARIANTS} more"] if len(variants) > MOST_VARIANTS else []
    rows = {
        "Diagnosis": [diagnosis(chart) or "Not recorded", tnm, *stated("histology", "metastatic_pattern")],
        "Treatment": list(map(treatment_text, chart.treatments)) or ["None recorded"],
        "Course": [
            event_text(e)
            for e in sorted(chart.events, key=lambda e: e.date)
            if e.kind is not EventKind.CONTACT
        ],
        "History": in_group("history"),
        "Variants": [*listed, *more, *stated("egfr_status", "tp53")],
        "Markers": in_group("markers"),
    }
    return [(heading, "  ·  ".join(filter(None, parts))) for heading, parts in rows.items() if parts]


def axes_text(size: Size) -> str:
    return f"{size.long_axis_mm:.1f} × {size.short_axis_mm:.1f} mm"


def volume_text(volume_ml: float) -> str:
    return f"{volume_ml:.1f} mL" if volume_ml >= 1 else f"{written(volume_ml, 2)} mL"


def size_text(lesion: Lesion) -> str:
    finding = [] if lesion.finding is Finding.PRESENT else [lesion.finding.capitalize()]
    size = lesion.as_found().size
    measures = [axes_text(size), volume_text(size.volume_ml)] if size else []
    return ", ".join([*finding, *measures]) or "Not outlined"


def signed_percent(change: float | None) -> str:
    """To a tenth: at a whole percent, 29.6% would read as having reached RECIST's 30%."""
    return "" if change is None else f"{change:+.1%}".replace("-", "−")


def change_text(chart: Chart, lesion: Lesion) -> str:
    """Against the same lesion on the scan before."""
    previous = recist.previous_outline(chart, lesion)
    if previous is None:
        return ""
    days = recist.doubling_days(chart, lesion) if lesion.finding is Finding.PRESENT else None
    rate = f"; volume {'doubles' if days > 0 else 'halves'} in {abs(days):.0f} days" if days else ""
    was = size_text(previous[1])
    return f"Was {was[0].lower()}{was[1:]} on {previous[0]}{rate}"


def confirmed_text(confirmed: ConfirmedResponse) -> str:
    return f"{confirmed.response}, confirmed by {confirmed.confirmed_by}"


def response_text(chart: Chart, timepoint: recist.Timepoint) -> str:
    confirmed = chart.confirmed.get(timepoint.date)
    if timepoint.response is None:
        return "Baseline"
    if confirmed is None:
        return f"{timepoint.response}, not yet confirmed"
    differs = (
        ""
        if confirmed.response is timepoint.response
        else f"; the measurements give {timepoint.response.lower()}"
    )
    return confirmed_text(confirmed) + differs


def burden_text(chart: Chart) -> str:
    """The latest scan by RECIST, where lesions have been chosen for it."""
    timepoints = recist.follow_up(chart)
    if not timepoints:
        return ""
    latest = timepoints[-1]
    changes = (("baseline", latest.from_baseline), ("nadir", latest.from_nadir))
    parts = [f"sum of diameters {latest.sum_mm:.1f} mm"] if latest.sum_mm is not None else []
    parts += [f"{signed_percent(change)} from {name}" for name, change in changes if change is not None]
    return f"RECIST 1.1 on {latest.date}: {response_text(chart, latest)}" + (
        f" ({', '.join(parts)})." if parts else "."
    )
