"""What a source holds, without storing any of it."""

from collections import defaultdict
from datetime import date
from pathlib import Path
from typing import Any

from oncodesk.clinical.fields import lab_tests
from oncodesk.clinical.interpreting import AS_WHEN_TYPED, Answers, Line, interpret
from oncodesk.clinical.readers.annotations import SILENT
from oncodesk.clinical.readers.delivery import SentVariant, Status
from oncodesk.clinical.readers.formats import holds_results, read_file
from oncodesk.clinical.readers.vcf import UNANNOTATED
from oncodesk.clinical.variants import egfr_class
from oncodesk.records.clinical import Observation, Variant

Found = dict[str, list[Any]]
_PARTS = ("series", "labs", "variants", "skipped", "questions", "remarks")


def inspect(source: Path, answers: Answers | None = None) -> Found:
    if holds_results(source):
        found = _results(source, answers or {})
    else:
        from oncodesk.workflows.inspecting_discs import describe_disc

        found = describe_disc(source)
    return {part: found.get(part, []) for part in _PARTS}


def _results(source: Path, answers: Answers) -> Found:
    """Results with no date are listed all the same: it is only storing them that needs one."""
    delivery = read_file(source)
    reading = interpret(delivery, {**AS_WHEN_TYPED, "date": str(date.today()), **answers})
    found: Found = defaultdict(list, remarks=delivery.remarks, questions=list(map(vars, reading.unanswered)))
    for line in reading.lines:
        sent, record, identity = line.sent, line.record, line.whose.identity
        is_dated = sent.taken or "date" in answers
        about = {"date": record.date if record and is_dated else None, "patient_id": identity.id or None}
        if isinstance(record, Observation) and line.status is not Status.CANCELLED:
            unit = lab_tests()[record.name].unit if record.name in lab_tests() else ""
            value = {
                "test": record.name,
                "value": record.value,
                "unit": unit,
                "comparator": record.comparator,
            }
            found["labs"].append(value | about | {"status": line.status.name.lower()})
        elif line.status is not Status.CANCELLED and (variant := _variant(line)):
            found["variants"].append(variant | about)
        else:
            reason = f"{line.as_sent}: {line.reason or 'Cancelled by the laboratory.'}"
            found["skipped"].append({"path": f"{source.name}, {sent.where}", "reason": reason})
    return found


def _variant(line: Line) -> dict[str, Any] | None:
    """A silent or unannotated call is listed too, with the reason why it would not be stored."""
    sent, record = line.sent, line.record
    if isinstance(record, Variant):
        described = {"gene": record.gene, "protein_change": record.change, "egfr_class": egfr_class(record)}
        described["specimen"] = record.specimen if sent.specimen else None
        fraction = record.allele_fraction
    elif isinstance(sent, SentVariant) and sent.fault in (SILENT, UNANNOTATED):
        described = {"gene": sent.gene or None, "protein_change": None, "left_out": sent.fault}
        fraction = sent.allele_fraction and round(sent.allele_fraction, 6)
    else:
        return None
    return {
        "sample": line.whose.sample or None,
        **described,
        "allele_fraction": fraction,
        "where": sent.where,
    }
