"""Who a pack is for. A pack names one rule here; the rule reads the record and says why not."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import date

from oncodesk.clinical import eligibility
from oncodesk.clinical.baseline import is_systemic
from oncodesk.clinical.eligibility import UNRECORDED, Objection, Objections
from oncodesk.clinical.entries import TREATMENT_NAMES, VARIANT_NAMES, parse_entries
from oncodesk.clinical.tables import spelling_key
from oncodesk.records.chart import Chart
from oncodesk.records.clinical import Treatment, TreatmentStatus
from oncodesk.records.imaging import Lesion, Role
from oncodesk.records.patient import Patient
from oncodesk.records.problems import Problem

CONTEXT_NAMES = (
    *("diagnosis", "histology", "stage", "m_stage", "surgery", "alk", "egfr_status", "tumour_type"),
    *VARIANT_NAMES,
    *TREATMENT_NAMES,
)

_EGFR_TKI = frozenset({"egfr-tki-1", "egfr-tki-2", "egfr-tki-3"})


def _no_objection(*_: object) -> Objections:
    yield from ()


@dataclass(frozen=True)
class Indication:
    disease: Callable[[Chart], Objections] = _no_objection
    drug_classes: frozenset[str] = frozenset()
    """The treatment in question has a drug of one of these classes. Empty where there is none."""
    treatment_name: str = ""
    usual_treatment: str = ""
    treatment: Callable[[Chart, Treatment], Objections] = _no_objection
    lesion: Callable[[Chart, Lesion], bool] = lambda _, lesion: lesion.role is Role.PRIMARY
    lesion_name: str = "the primary tumour"
    reminder: str = ""
    """Said beside every answer."""

    def concerns(self, treatment: Treatment) -> bool:
        return bool(eligibility.classes_of(treatment) & self.drug_classes)


@dataclass(frozen=True)
class Verdict:
    objections: tuple[Objection, ...]
    treatment: Treatment | None


def judge(indication_name: str, chart: Chart) -> Verdict:
    """Of several treatments under discussion, the one in question is the newest that the pack is for."""
    indication = INDICATIONS[indication_name]
    objections = tuple(indication.disease(chart))
    if not indication.drug_classes:
        return Verdict(objections, None)
    # A line is over once the next has begun, even if nobody has recorded its end.
    line = max((t.line for t in chart.treatments if t.has_begun and is_systemic(t)), default=0)
    live = [t for t in chart.treatments if t.status is not TreatmentStatus.ENDED and t.line >= line]
    verdicts = [
        Verdict((*objections, *indication.treatment(chart, treatment)), treatment)
        for treatment in reversed(live)
        if indication.concerns(treatment)
    ]
    if verdicts:
        return min(verdicts, key=lambda verdict: len(verdict.objections))
    if live:
        names = " or ".join(treatment.name for treatment in live)
        message = f"The treatment is {names}, not {indication.treatment_name}."
        return Verdict((*objections, Objection("wrong-treatment", message, "treatment")), None)
    return Verdict(
        (*objections, eligibility.unrecorded("treatment", "the treatment being considered or given")), None
    )


def check_given(indication: str, given: Mapping[str, str]) -> list[Problem]:
    """Without a record: object to what was given, and take the rest of the rule as met."""
    rule = INDICATIONS[indication]
    # A line or a specimen is judged with its treatment or variant, so one not given takes its usual form.
    usual = {"treatment": rule.usual_treatment} if rule.usual_treatment else {}
    if rule.drug_classes == _EGFR_TKI and "egfr_status" not in given:
        usual["egfr_variant"] = "L858R"
    stated = {name: text for name, text in given.items() if name in CONTEXT_NAMES}
    if spelling_key(stated.pop("tumour_type", "")) in ("nsclc", "nonsmallcelllung"):
        usual["diagnosis"] = "lung-non-small-cell"
    entries = parse_entries((usual | stated).items(), date.min)
    treatments = (entries.treatment,) if entries.treatment else ()
    chart = Chart(Patient(id="", name=""), tuple(entries.observations), tuple(entries.variants), treatments)
    return [objection for objection in judge(indication, chart).objections if objection.code != UNRECORDED]


_CHECKPOINT = frozenset({"checkpoint-inhibitor"})
_FIRST_LINE_TKI = Indication(
    disease=eligibility.advanced_lung_cancer,
    drug_classes=_EGFR_TKI,
    treatment_name="an EGFR inhibitor",
    usual_treatment="gefitinib",
    treatment=eligibility.first_line_tki(third_generation=False),
    lesion=eligibility.is_lung_primary,
)
INDICATIONS = {
    "any": Indication(),
    "egfr-tki-first-line": _FIRST_LINE_TKI,
    "egfr-tki-third-generation": replace(
        _FIRST_LINE_TKI,
        usual_treatment="osimertinib",
        treatment=eligibility.first_line_tki(third_generation=True),
    ),
    "checkpoint-inhibitor": Indication(
        disease=eligibility.solid_tumour,
        drug_classes=_CHECKPOINT,
        treatment_name="a checkpoint inhibitor",
        usual_treatment="pembrolizumab",
        treatment=lambda _, treatment: eligibility.palliative(treatment),
    ),
    "sintilimab-chemotherapy": Indication(
        disease=eligibility.advanced_gastric,
        drug_classes=_CHECKPOINT,
        treatment_name="sintilimab with chemotherapy",
        usual_treatment="sintilimab + chemotherapy",
        treatment=eligibility.sintilimab_with_chemotherapy,
    ),
    "undiagnosed-nodule": Indication(
        eligibility.undiagnosed, lesion=eligibility.is_undiagnosed_nodule, lesion_name="the lung nodule"
    ),
    "lung-primary-untested": Indication(
        eligibility.egfr_untested,
        lesion=eligibility.is_lung_primary,
        reminder="This replaces no test, and is no ground for giving an EGFR inhibitor.",
    ),
    "lung-primary-before-surgery": Indication(eligibility.before_surgery, lesion=eligibility.is_lung_primary),
}
