"""The clinical conditions that indications are made of. Each reads a record and says what is against it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date

from oncodesk.clinical.baseline import is_systemic
from oncodesk.clinical.drugs import drug_classes
from oncodesk.clinical.fields import all_fields
from oncodesk.clinical.inputs import baseline_day, tumour_type, variants_until
from oncodesk.clinical.variants import INSENSITIVE, SENSITISING, egfr_class
from oncodesk.records.chart import Chart
from oncodesk.records.clinical import EventKind, Intent, Specimen, Treatment, TreatmentStatus
from oncodesk.records.imaging import Lesion, Organ, Role
from oncodesk.records.problems import Problem

UNRECORDED = "unrecorded"
"""The code of an objection that entering something would lift."""

_GASTRIC_ADENOCARCINOMA = {"gastric-adenocarcinoma", "gastro-oesophageal-junction-adenocarcinoma"}


@dataclass(frozen=True)
class Objection(Problem):
    input: str | None = None
    """The part of the record that it rests on."""


Objections = Iterator[Objection]


def unrecorded(name: str, what: str) -> Objection:
    return Objection(UNRECORDED, f"Record {what}.", name)


def classes_of(treatment: Treatment) -> set[str | None]:
    return {drug_classes().get(drug) for drug in treatment.drugs}


def _diagnosis_is(chart: Chart, fits: Callable[[str], bool], wanted: str) -> Objections:
    diagnosis = chart.choice("diagnosis")
    if diagnosis is None:
        yield unrecorded("diagnosis", "the diagnosis")
    elif not fits(diagnosis):
        shown = all_fields()["diagnosis"].show(diagnosis)
        yield Objection("wrong-disease", f"It is for {wanted}; the diagnosis is “{shown}”.", "diagnosis")


def _lung_cancer(chart: Chart) -> Objections:
    yield from _diagnosis_is(chart, lambda name: tumour_type(name) == "nsclc", "non-small cell lung cancer")
    if tumour_type(chart.choice("diagnosis")) == "nsclc" or chart.choice("diagnosis") is None:
        yield from _histology_is_not(chart, "small-cell", "benign")


def _histology_is_not(chart: Chart, *excluded: str) -> Objections:
    if (histology := chart.choice("histology")) in excluded:
        shown = all_fields()["histology"].show(str(histology))
        yield Objection(
            "contradiction",
            f"The histology is “{shown}”, which does not fit. Check the diagnosis.",
            "histology",
        )


def _is_metastatic(chart: Chart) -> bool:
    return (chart.choice("stage") or "").startswith("IV") or (chart.choice("m_stage") or "").startswith("M1")


def is_stage_three(chart: Chart) -> bool:
    return (chart.choice("stage") or "").startswith("III") and not _is_metastatic(chart)


def _advanced(chart: Chart) -> Objections:
    stage = chart.choice("stage")
    if _is_metastatic(chart) or is_stage_three(chart):
        return
    if stage is None:
        yield unrecorded("stage", "the stage")
    else:
        yield Objection("not-advanced", f"It is for advanced disease; the stage is {stage}.", "stage")


def palliative(treatment: Treatment) -> Objections:
    if treatment.intent is not Intent.PALLIATIVE:
        yield Objection("curative-intent", f"It is not for {treatment.intent} treatment.", "treatment")


def _drugs_with(chart: Chart, treatment: Treatment) -> set[str]:
    """Its drugs, and those of any other entry that is given alongside it."""
    given = (TreatmentStatus.PLANNED, TreatmentStatus.CURRENT)
    alongside = [
        t for t in chart.treatments if t.line == treatment.line and t.status in given and is_systemic(t)
    ]
    return {drug for t in (alongside if treatment.status in given else [treatment]) for drug in t.drugs}


def _given_before(chart: Chart, treatment: Treatment) -> Treatment | None:
    """An earlier course of drugs for advanced disease, whatever line it was recorded as."""
    courses = (t for t in chart.treatments if t.intent is Intent.PALLIATIVE and is_systemic(t))
    ended = (t for t in courses if t.status is TreatmentStatus.ENDED)
    return next((t for t in ended if (t.start or date.min) <= baseline_day(treatment)), None)


def advanced_lung_cancer(chart: Chart) -> Objections:
    yield from _lung_cancer(chart)
    yield from _advanced(chart)


def first_line_tki(third_generation: bool) -> Callable[[Chart, Treatment], Objections]:
    def objections(chart: Chart, treatment: Treatment) -> Objections:
        if ("egfr-tki-3" in classes_of(treatment)) != third_generation:
            wanted = "third" if third_generation else "first- and second"
            message = f"It is for {wanted}-generation EGFR inhibitors, not for {treatment.name}."
            yield Objection("wrong-generation", message, "treatment")
        if len(drugs := _drugs_with(chart, treatment)) > 1:
            message = f"It is for an EGFR inhibitor alone, not for {' + '.join(sorted(drugs))}."
            yield Objection("combination", message, "treatment")
        if treatment.line > 1:
            yield Objection(
                "later-line", f"It is for first-line treatment, not line {treatment.line}.", "treatment"
            )
        elif earlier := _given_before(chart, treatment):
            message = f"It is for first-line treatment, and {earlier.name} was given before."
            yield Objection("later-line", message, "treatment")
        yield from palliative(treatment)
        yield from _sensitising_variant(chart, baseline_day(treatment), third_generation)

    return objections


def _sensitising_variant(chart: Chart, day: date, third_generation: bool) -> Objections:
    egfr = [variant for variant in variants_until(chart, day) if variant.gene == "EGFR"]
    status = chart.latest("egfr_status", day if egfr else date.max)
    sensitising = [variant for variant in egfr if egfr_class(variant) in SENSITISING]
    resisting = [
        v for v in egfr if egfr_class(v) in INSENSITIVE and not (third_generation and v.change == "T790M")
    ]
    if resisting:
        message = f"EGFR {resisting[0].change} does not respond to this class of drug."
        yield Objection("resistant-variant", message, "egfr_variant")
    elif sensitising and all(variant.specimen is Specimen.PLASMA for variant in sensitising):
        message = "The EGFR variant was found in plasma; the model needs its allele fraction in tissue."
        yield Objection("plasma", message, "egfr_variant")
    elif egfr and not sensitising:
        yield Objection(
            "not-sensitising", f"EGFR {egfr[0].change} is not known to be sensitising.", "egfr_variant"
        )
    elif status and status.value == "wild-type" and all(variant.date <= status.date for variant in egfr):
        yield Objection(
            "not-sensitising", "It needs a sensitising EGFR variant; EGFR is wild type.", "egfr_status"
        )
    elif not egfr:
        yield unrecorded("egfr_variant", f"the EGFR variant, from tissue taken on or before {day}")


def solid_tumour(chart: Chart) -> Objections:
    yield from _diagnosis_is(
        chart, lambda name: tumour_type(name) not in (None, "other"), "the common solid cancers"
    )
    yield from _advanced(chart)
    is_nsclc = tumour_type(chart.choice("diagnosis")) == "nsclc"
    yield from _histology_is_not(chart, "benign", *["small-cell"] * is_nsclc)
    if is_nsclc:
        drivers = {egfr_class(variant) for variant in chart.variants} & {*SENSITISING, *INSENSITIVE}
        if drivers or chart.choice("egfr_status") == "mutant":
            yield Objection("driver", "It is not for lung cancer driven by an EGFR variant.", "egfr_variant")
        alk_fusion = any(
            "ALK" in v.gene.split("-") and v.change in ("fusion", "rearrangement") for v in chart.variants
        )
        if alk_fusion or chart.choice("alk") == "positive":
            yield Objection("driver", "It is not for lung cancer driven by an ALK rearrangement.", "alk")


def advanced_gastric(chart: Chart) -> Objections:
    yield from _diagnosis_is(
        chart, _GASTRIC_ADENOCARCINOMA.__contains__, "gastric or junction adenocarcinoma"
    )
    yield from _advanced(chart)


def sintilimab_with_chemotherapy(chart: Chart, treatment: Treatment) -> Objections:
    drugs = _drugs_with(chart, treatment)
    if "sintilimab" not in drugs or "chemotherapy" not in map(drug_classes().get, drugs):
        message = f"It is for sintilimab with chemotherapy, not for {treatment.name}."
        yield Objection("wrong-treatment", message, "treatment")
    yield from palliative(treatment)


def is_undiagnosed_nodule(chart: Chart, lesion: Lesion) -> bool:
    is_the_diagnosis = lesion.role is Role.PRIMARY and chart.choice("diagnosis") == "lung-nodule"
    return lesion.organ is Organ.LUNG and (lesion.role is Role.NODULE or is_the_diagnosis)


def undiagnosed(chart: Chart) -> Objections:
    diagnosis = chart.choice("diagnosis")
    if diagnosis == "lung-nodule":
        if chart.choice("histology") not in (None, "none"):
            yield Objection(
                "diagnosed", "It is for a nodule with no tissue diagnosis; this has one.", "histology"
            )
    # Someone with a known cancer can also have a nodule that nobody has sampled.
    elif diagnosis is None or not any(is_undiagnosed_nodule(chart, lesion) for lesion in chart.lesions):
        yield from _diagnosis_is(chart, lambda _: False, "an undiagnosed lung nodule")


def egfr_untested(chart: Chart) -> Objections:
    yield from _lung_cancer(chart)
    found = ", ".join(dict.fromkeys(variant.change for variant in chart.variants if variant.gene == "EGFR"))
    status = chart.choice("egfr_status")
    if found or status in ("mutant", "wild-type"):
        result = found or all_fields()["egfr_status"].show(str(status)).lower()
        yield Objection("molecular-result", f"EGFR has been tested; the result is {result}.", "egfr_status")


def before_surgery(chart: Chart) -> Objections:
    yield from _lung_cancer(chart)
    if _is_metastatic(chart) or any(lesion.role is Role.METASTASIS for lesion in chart.lesions):
        yield Objection("metastatic", "It is not for metastatic disease.", "stage")
    elif chart.choice("stage") is None and chart.choice("m_stage") is None:
        yield unrecorded("stage", "the stage")
    if chart.choice("surgery") == "done" or any(event.kind is EventKind.SURGERY for event in chart.events):
        yield Objection("operated", "It is for the time before surgery.", "surgery")


def is_lung_primary(_: Chart, lesion: Lesion) -> bool:
    return lesion.organ is Organ.LUNG and lesion.role is Role.PRIMARY
