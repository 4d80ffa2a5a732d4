"""A patient's record as it stood on the day that treatment began, so that no model learns from hindsight."""

from dataclasses import replace
from datetime import date, timedelta

from oncodesk.clinical.fields import all_fields
from oncodesk.records.chart import Chart
from oncodesk.records.clinical import Observation, Treatment, TreatmentStatus

ONE_REGIMEN_WITHIN = timedelta(28)
_LIFELONG = {"age", "smoking", "pack_years", "family_history", "height"}


def is_systemic(treatment: Treatment) -> bool:
    """Radiotherapy is no line of treatment, whatever number it was recorded under."""
    return treatment.drugs != ("radiotherapy",)


def panel_of(chart: Chart, sampled: date) -> Observation | None:
    """Its size may be typed in afterwards, but that of a later sample says nothing about this one."""
    eves = (variant.date - timedelta(1) for variant in chart.variants if variant.date > sampled)
    return chart.latest("panel_genes", min(eves, default=date.max))


def as_it_stood(chart: Chart, day: date, treatment: Treatment | None = None) -> Chart:
    """With `treatment` as the current one. An undated scan cannot be shown to be earlier, so it goes too."""
    series = tuple(each for each in chart.series if each.date and each.date <= day)
    keys = {each.key for each in series}
    return Chart(
        chart.patient,
        observations=_observations(chart, day),
        variants=tuple(variant for variant in chart.variants if variant.date <= day),
        treatments=_treatments(chart, day, treatment),
        series=series,
        lesions=tuple(lesion for lesion in chart.lesions if lesion.series_key in keys),
    )


def _observations(chart: Chart, day: date) -> tuple[Observation, ...]:
    """A diagnosis is often typed in afterwards, so there the first entry stands in for an earlier one."""
    standing = sorted((o for o in chart.observations if not o.withdrawn), key=lambda o: o.date)
    earlier = [observation for observation in standing if observation.date <= day]
    named = {observation.name for observation in earlier}
    typed_later = {
        o.name: o
        for o in reversed(standing)
        if o.name not in named and (o.name in _LIFELONG or all_fields()[o.name].group == "diagnosis")
    }
    if "panel_genes" not in named and (panel := panel_of(chart, day)):
        typed_later[panel.name] = panel
    return (*earlier, *typed_later.values())


def _treatments(chart: Chart, day: date, current: Treatment | None) -> tuple[Treatment, ...]:
    then = []
    for other in chart.treatments:
        if not (other.has_begun and other.start):
            continue
        is_alongside = (
            current
            and other.line == current.line
            and other.start <= day + ONE_REGIMEN_WITHIN
            and (other.end or date.max) > day
        )
        if other == current or is_alongside:
            then.append(replace(other, status=TreatmentStatus.CURRENT, start=day, end=None, stop_reason=None))
        elif other.start < day:
            then.append(replace(other, status=TreatmentStatus.ENDED))
    return tuple(then)
