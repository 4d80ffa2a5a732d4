"""From typed `name=value` pairs to records. Every form and the command line go through here."""

import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from enum import StrEnum
from typing import TypeVar

from oncodesk.clinical.dates import parse_date, parse_past_date
from oncodesk.clinical.drugs import parse_drugs
from oncodesk.clinical.fields import Choice, Quantity, all_fields, find_field, lab_tests
from oncodesk.clinical.variants import SENSITISING, egfr_class, parse_change, parse_gene
from oncodesk.records.chart import Chart
from oncodesk.records.clinical import (
    EventKind,
    Intent,
    Observation,
    OutcomeEvent,
    Pattern,
    Specimen,
    StopReason,
    Treatment,
    TreatmentStatus,
    Variant,
)
from oncodesk.records.problems import Refusal

VARIANT_NAMES = ("egfr_variant", "variant", "specimen")
TREATMENT_NAMES = ("treatment", "line", "treatment_status", "intent", "treatment_start", "treatment_end")
EVENT_NAMES = {
    "progression": EventKind.PROGRESSION,
    "recurrence": EventKind.RECURRENCE,
    "death": EventKind.DEATH,
    "last_contact": EventKind.CONTACT,
    "surgery_date": EventKind.SURGERY,
}
"""Each takes a date."""
MAX_LINE = 12

Option = TypeVar("Option", bound=StrEnum)


@dataclass
class Entries:
    observations: list[Observation] = field(default_factory=list)
    variants: list[Variant] = field(default_factory=list)
    treatment: Treatment | None = None
    sex: str | None = None
    birth_date: date | None = None
    wrong_variants: list[Variant] = field(default_factory=list)
    events: list[OutcomeEvent] = field(default_factory=list)


def parse_entries(pairs: Iterable[tuple[str, str]], day: date, chart: Chart | None = None) -> Entries:
    """What is typed about a variant or treatment that `chart` already has builds on that one."""
    recorded, treatments = (chart.variants, chart.treatments) if chart else ((), ())
    entries = Entries()
    given: dict[str, str] = {}
    variants: list[str] = []
    for typed_name, text in pairs:
        name = _entry_name(typed_name)
        if name == "variant":
            variants.append(text)
        elif name == "wrong_variant":
            entries.wrong_variants += _named(text, recorded)
        elif given.setdefault(name, text) != text:
            raise Refusal(f"{name} is given twice, as “{given[name]}” and “{text}”.")

    specimen = _option(Specimen, "specimen", given.pop("specimen", Specimen.TISSUE))
    vaf = given.pop("egfr_vaf", "")
    if vaf or "egfr_variant" in given:
        change = given.pop("egfr_variant") if "egfr_variant" in given else _only_driver(recorded)
        entries.variants.append(parse_variant("EGFR", change, vaf, specimen, day))
    for text in variants:
        entries.variants.append(parse_variant(*_variant_parts(text), specimen, day))

    if details := {name: given.pop(name) for name in (*TREATMENT_NAMES, "stop_reason") if name in given}:
        entries.treatment = _treatment_among(treatments, details, day)
    pattern = given.pop("progression_pattern", "")
    if pattern and "progression" not in given:
        raise Refusal("progression_pattern describes a progression: give progression=DATE with it.")
    entries.events = [
        parse_event(kind, given.pop(name), pattern) for name, kind in EVENT_NAMES.items() if name in given
    ]
    if "birth_date" in given:
        entries.birth_date = parse_past_date(given.pop("birth_date"))
    if "sex" in given:
        entries.sex = str(all_fields()["sex"].parse(given.pop("sex")))
    entries.observations = [parse_observation(name, text, day) for name, text in given.items()]
    return entries


def parse_event(kind: EventKind, day: str, pattern: str = "") -> OutcomeEvent:
    has_pattern = pattern and kind is EventKind.PROGRESSION
    return OutcomeEvent(
        kind=kind,
        date=parse_past_date(day),
        pattern=_option(Pattern, "progression_pattern", pattern) if has_pattern else None,
    )


def _variant_parts(text: str) -> tuple[str, str, str]:
    gene, change, fraction = [*re.split(r"[:\s]+", text.strip(), maxsplit=2), "", ""][:3]
    return gene, change, fraction


def _named(text: str, recorded: Sequence[Variant]) -> list[Variant]:
    gene, change, _ = _variant_parts(text)
    named = parse_gene(gene), parse_change(parse_gene(gene), change)
    if found := [variant for variant in recorded if (variant.gene, variant.change) == named]:
        return found
    raise Refusal(f"{' '.join(named)} is not among this patient's variants.")


def _only_driver(recorded: Sequence[Variant]) -> str:
    drivers = {variant.change for variant in recorded if egfr_class(variant) in SENSITISING}
    if len(drivers) != 1:
        raise Refusal("An allele fraction (egfr_vaf) belongs to one variant. Give egfr_variant with it.")
    return drivers.pop()


def _treatment_among(recorded: Sequence[Treatment], given: dict[str, str], day: date) -> Treatment:
    """Naming an open treatment again changes only what is typed: its start, line and intent stay."""
    typed = parse_treatment(given, day)
    for known in reversed(recorded):
        is_past_course = typed.end and not known.has_begun
        is_open = known.status is not TreatmentStatus.ENDED and not is_past_course
        if set(known.drugs) == set(typed.drugs) and (
            is_open or (typed.stop_reason and typed.end == known.end)
        ):
            kept = {"line": str(known.line), "intent": str(known.intent)}
            if known.has_begun:
                kept["treatment_start"] = str(known.start)
            return replace(parse_treatment(kept | given, day), key=known.key, revision=known.revision)
    return typed


def _entry_name(typed: str) -> str:
    name = re.sub(r"[\s-]+", "_", typed.strip().lower())
    others = (*VARIANT_NAMES, *TREATMENT_NAMES, *EVENT_NAMES)
    others += ("wrong_variant", "birth_date", "stop_reason", "progression_pattern")
    if name in others:
        return name
    if name == "egfr":
        raise Refusal("egfr may be the gene or kidney function. Use egfr_variant, egfr_status or gfr.")
    if name == "tumour_type":
        raise Refusal("The tumour type follows from the diagnosis. Use diagnosis.")
    if found := find_field(typed):
        return found.name
    close = difflib.get_close_matches(name, [*all_fields(), *others], n=1)
    raise Refusal(
        f"“{typed}” is not a field of the record." + (f" Did you mean {close[0]}?" if close else "")
    )


def parse_observation(name: str, text: str, day: date, unit: str | None = None) -> Observation:
    entry = all_fields()[name]
    if isinstance(entry, Choice):
        return Observation(name=name, value=entry.parse(text), date=day)
    comparator, value = (
        entry.parse_bounded(text, unit) if name in lab_tests() else ("", entry.parse(text, unit))
    )
    return Observation(name=name, value=value, comparator=comparator, date=day)


def parse_variant(gene: str, change: str, fraction: str, specimen: Specimen, day: date) -> Variant:
    gene = parse_gene(gene)
    return Variant(
        gene=gene,
        change=parse_change(gene, change),
        allele_fraction=_allele_fraction(fraction) if fraction.strip() else None,
        specimen=specimen,
        date=day,
    )


def _allele_fraction(text: str) -> float:
    quantity = all_fields()["egfr_vaf"]
    assert isinstance(quantity, Quantity)
    return quantity.parse(text)


def parse_treatment(given: dict[str, str], day: date) -> Treatment:
    """`given` has the keys of `TREATMENT_NAMES`. A treatment that has begun began on `day` unless stated."""
    if "treatment" not in given:
        raise Refusal(f"{next(iter(given))} describes a treatment: give treatment=DRUG with it.")
    line = given.get("line", "1").strip()
    if not (line.isdecimal() and 1 <= int(line) <= MAX_LINE):
        raise Refusal(f"The line of treatment cannot be “{line}”: it must be from 1 to {MAX_LINE}.")
    start, end = (
        parse_date(given[n]) if given.get(n) else None for n in ("treatment_start", "treatment_end")
    )
    implied = "ended" if end else "current" if start and start <= date.today() else "planned"
    status = _option(TreatmentStatus, "treatment_status", given.get("treatment_status", implied))
    begun = status in (TreatmentStatus.CURRENT, TreatmentStatus.ENDED)
    if begun:
        start = start or min(day, end or day)
        if max(start, end or start) > date.today():
            raise Refusal(f"A treatment that is {status} cannot have a date in the future.")
    if end and status is not TreatmentStatus.ENDED:
        raise Refusal(f"A treatment with an end date has ended, so it cannot be {status}.")
    if start and end and end < start:
        raise Refusal(f"The treatment cannot end ({end}) before it starts ({start}).")
    reason = _option(StopReason, "stop_reason", given["stop_reason"]) if given.get("stop_reason") else None
    if reason and not end:
        raise Refusal("A reason for stopping needs the day that the treatment ended (treatment_end).")
    return Treatment(
        drugs=parse_drugs(given["treatment"]),
        line=int(line),
        status=status,
        intent=_option(Intent, "intent", given.get("intent", Intent.PALLIATIVE)),
        start=start,
        end=end,
        stop_reason=reason,
    )


def _option(options: type[Option], name: str, text: str) -> Option:
    try:
        return options(text.strip().lower())
    except ValueError:
        raise Refusal(f"{name} cannot be “{text}”. Use: {', '.join(options)}.") from None
