"""From a patient's record to a model's inputs: the latest values from before the treatment in question."""

from datetime import date
from typing import NamedTuple

from oncodesk.clinical.baseline import panel_of
from oncodesk.clinical.derived import results_of
from oncodesk.clinical.fields import all_fields, lab_tests
from oncodesk.clinical.variants import SENSITISING, egfr_class
from oncodesk.records.chart import Chart
from oncodesk.records.clinical import Specimen, Treatment, Variant

OLD_AFTER_DAYS = 30
SAMPLE_GROUPS = ("sequencing", "markers")
"""The fields that are results from a dated sample."""
COMPARABLE_PANEL_GENES = 500
"""About half the 1,021 genes of the EGFR cohort's panel. A smaller one finds too few variants."""

_TUMOUR_TYPES = {
    "lung-adenocarcinoma": "nsclc",
    "lung-squamous": "nsclc",
    "lung-non-small-cell": "nsclc",
    "lung-small-cell": "sclc",
    "gastric-adenocarcinoma": "gastric",
    "gastro-oesophageal-junction-adenocarcinoma": "gastric",
    "lung-nodule": None,
    "benign": None,
}


class Dated(NamedTuple):
    value: float | str
    taken: date | None = None
    comparator: str = ""


def tumour_type(diagnosis: str | None) -> str | None:
    """None where there is no cancer diagnosis."""
    return _TUMOUR_TYPES.get(diagnosis, diagnosis.removesuffix("-cancer")) if diagnosis else None


def baseline_day(treatment: Treatment | None) -> date:
    """The day the treatment began, or today if it has not."""
    return treatment.start if treatment and treatment.has_begun and treatment.start else date.today()


def is_old(taken: date, baseline: date) -> bool:
    return (baseline - taken).days > OLD_AFTER_DAYS


def variants_until(chart: Chart, day: date) -> list[Variant]:
    return [variant for variant in chart.variants if variant.date <= day]


def input_value(chart: Chart, name: str, day: date) -> Dated | None:
    """None where the record does not say."""
    value: float | str | None
    match name:
        case "age" | "sex" | "tumour_type":
            known = {"age": chart.age_on(day), "sex": chart.patient.sex}
            value = known.get(name, tumour_type(chart.choice("diagnosis")))
            return None if value is None else Dated(value)
        case "egfr_vaf":
            driver = _driver(chart, day)
            return Dated(driver.allele_fraction, driver.date) if driver and driver.allele_fraction else None
        case "tp53" | "variant_count":
            return _from_sequencing(chart, name, day)
    if name in lab_tests():
        latest = next((result for result in reversed(results_of(chart, name)) if result.date <= day), None)
    else:
        # Diagnosis and history describe the patient whenever they were typed in; a marker can change.
        is_marker = name in all_fields() and all_fields()[name].group in SAMPLE_GROUPS
        latest = chart.latest(name, day if is_marker else date.max)
    return Dated(latest.value, latest.date, latest.comparator) if latest else None


def _driver(chart: Chart, day: date) -> Variant | None:
    """The most abundant sensitising variant in the latest tissue sample that has one."""
    tissue = (variant for variant in variants_until(chart, day) if variant.specimen is Specimen.TISSUE)
    drivers = [variant for variant in tissue if egfr_class(variant) in SENSITISING]
    return max(drivers, key=lambda variant: (variant.date, variant.allele_fraction or 0), default=None)


def _from_sequencing(chart: Chart, name: str, day: date) -> Dated | None:
    """Absence from the variant list means something only when a large panel is on record."""
    typed, driver = chart.latest(name, day), _driver(chart, day)
    panel = panel_of(chart, driver.date if driver else date.max)
    comparable = panel is not None and float(panel.value) >= COMPARABLE_PANEL_GENES
    tissue = [variant for variant in variants_until(chart, day) if variant.specimen is Specimen.TISSUE]
    if name == "tp53" and (found := [variant.date for variant in tissue if variant.gene == "TP53"]):
        return Dated("yes", max(found))
    if name == "variant_count" and panel and not comparable:
        return None
    if typed:
        return Dated(typed.value, typed.date)
    if not (driver and comparable):
        return None
    count = len({(variant.gene, variant.change) for variant in tissue if variant.date == driver.date})
    return Dated("no" if name == "tp53" else count, driver.date)
