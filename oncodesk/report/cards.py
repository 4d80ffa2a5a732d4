"""A result in words. The window, the terminal and the PDF all show these, so their numbers cannot differ."""

from dataclasses import dataclass, field

from oncodesk.clinical.fields import all_fields, with_unit
from oncodesk.clinical.indications import INDICATIONS
from oncodesk.clinical.numbers import written
from oncodesk.evidence.summaries import Grade
from oncodesk.packs.manifest import Manifest
from oncodesk.packs.result import Result, Threshold, UsedInput, percent
from oncodesk.report import evidence_text

NOTICE = "For research and decision support; not a certified medical device."
ABOUT_THE_MODEL = "These describe the model, not what a treatment or a changed value would do."
HEAT_CAPTION = "Yellow parts move the score most."
CURVE_MONTHS = (6, 9, 12, 18)
GRADE_MEANINGS = {
    Grade.EXTERNAL: "It told patients apart in cohorts that it was not trained on.",
    Grade.CROSS_VALIDATED: "It told held-out cases apart, within the cohort that it was made from.",
    Grade.NOT_SHOWN: "On patients it had not seen, it did no better than giving everyone the average.",
}


@dataclass(frozen=True)
class Lead:
    """The figure that has earned first place."""

    probability: float
    source: str
    sentence: str

    @property
    def figure(self) -> str:
        return percent(self.probability)


@dataclass(frozen=True)
class Card:
    title: str
    question: str
    grade: Grade
    facts: list[tuple[str, str]]
    lead: Lead | None = None
    """None for a refusal."""
    beside: list[str] = field(default_factory=list)
    """The other figures, each in a sentence."""
    notes: list[str] = field(default_factory=list)
    by_month: list[tuple[str, str, str]] = field(default_factory=list)
    """When, this patient's estimate, and the cohort's figure."""
    inputs: list[tuple[str, str, str]] = field(default_factory=list)
    """Label, value and date."""


def card_for(manifest: Manifest, result: Result, conventional_units: bool = False) -> Card:
    heading = (manifest.title, manifest.question, result.grade, facts_about(manifest))
    if result.probability is None or result.interval is None:
        return Card(*heading)
    lead, beside = _figures(manifest, result, result.probability, result.interval)
    curve = result.curve
    points = (
        zip(curve.months, curve.probability, curve.low, curve.high, curve.cohort, strict=True)
        if curve
        else ()
    )
    return Card(
        *heading,
        lead=lead,
        beside=beside,
        notes=[
            *_reminders(manifest),
            *filter(None, [evidence_text.local_result(manifest.evidence)]),
            *result.notes,
            *([_threshold_sentence(result.threshold)] if result.threshold else []),
        ],
        by_month=[
            (f"{month:g} months", estimate_text(risk, (low, high)), percent(cohort))
            for month, risk, low, high, cohort in points
            if month in CURVE_MONTHS
        ],
        inputs=[
            (used.label, shown_value(used, conventional_units), str(used.date or ""))
            for used in result.inputs
        ],
    )


def estimate_text(probability: float, interval: tuple[float, float]) -> str:
    return "{} ({} to {})".format(*map(percent, [probability, *interval]))


def _figures(
    manifest: Manifest, result: Result, probability: float, interval: tuple[float, float]
) -> tuple[Lead, list[str]]:
    def sentence(who: str, risk: float) -> str:
        count = {"<1%": "fewer than 1", ">99%": "more than 99"}.get(
            percent(risk), f"about {percent(risk)[:-1]}"
        )
        return f"Of 100 {who}, {count} {manifest.outcome}."

    similar, plain = f"similar {manifest.subjects}", result.baseline
    limits = "95% interval {} to {}".format(*map(percent, interval))
    own = f"The model's own estimate is {percent(probability)} ({limits})"
    cohort = f"In the whole cohort: {percent(result.base_rate)}."
    if plain and plain.leads:
        lead = Lead(plain.probability, "Plain baseline", sentence(similar, plain.probability))
        return lead, [
            f"This is from a plain baseline ({plain.name.lower()}), which did better.",
            f"{own}.",
            cohort,
        ]
    equal = (
        [f"A plain baseline ({plain.name.lower()}) does as well, and gives {percent(plain.probability)}."]
        if plain
        else []
    )
    if result.grade is Grade.NOT_SHOWN:
        local = manifest.evidence.local
        source, where = (
            ("Local average", "here")
            if local and not local.performance.passes
            else ("Cohort average", "in the cohort")
        )
        lead = Lead(result.base_rate, source, sentence(f"{manifest.subjects} {where}", result.base_rate))
        return lead, [f"{own}, but it has not been shown to beat that average.", *equal]
    return Lead(probability, "This patient", sentence(similar, probability)), [f"{limits}. {cohort}", *equal]


def _reminders(manifest: Manifest) -> list[str]:
    indication = INDICATIONS.get(manifest.indication)
    return [indication.reminder] if indication and indication.reminder else []


def _threshold_sentence(threshold: Threshold) -> str:
    entry = all_fields()[threshold.input]
    where = "below" if threshold.value < threshold.cut_point else "at or above"
    verdict = "fared differently" if threshold.separates else "fared no differently"
    return (
        f"{entry.label} {entry.show(threshold.value)} is {where} the searched threshold of "
        f"{entry.show(threshold.cut_point)}. Held-out patients on its two sides {verdict}."
    )


def shown_value(used: UsedInput, conventional_units: bool = False) -> str:
    if used.value is None:
        return "Unknown"
    if entry := all_fields().get(used.name):
        return entry.show(used.value, conventional_units)
    return used.value if isinstance(used.value, str) else with_unit(written(used.value), used.unit)


def who_it_is_for(manifest: Manifest) -> str:
    types = ", ".join(all_fields()["tumour_type"].show(name).lower() for name in manifest.tumour_types)
    return (
        f"{manifest.applies_to} This version is only for these tumours: {types}."
        if types
        else manifest.applies_to
    )


def facts_about(manifest: Manifest) -> list[tuple[str, str]]:
    own = manifest.evidence.model_copy(update={"local": None})
    meaning = GRADE_MEANINGS[own.grade] if own.headline.patients else ""
    return [
        ("Trained on", manifest.trained_on),
        ("How well it did", f"{evidence_text.headline(own)} {meaning}".strip()),
        ("It is for", who_it_is_for(manifest)),
        ("Do not use for", manifest.not_for),
        ("Data", manifest.credit),
    ]
