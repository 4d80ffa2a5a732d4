"""Variants in a table, of which a MAF is one with fixed headings."""

import re
from collections.abc import Container
from contextlib import suppress
from dataclasses import replace
from functools import cache

from oncodesk.clinical.numbers import read_quantity
from oncodesk.clinical.readers.annotations import SILENT
from oncodesk.clinical.readers.delivery import Delivery, SentValue, SentVariant, Status
from oncodesk.clinical.readers.headings import Columns
from oncodesk.clinical.spreadsheets import is_blank
from oncodesk.clinical.tables import spelling_key
from oncodesk.clinical.variants import is_silent
from oncodesk.records.problems import Refusal

_PRESENT = {"", "detected", "positive", "present", "mutant", "mutated", "yes", "somatic", "final", "unknown"}
_PRESENT |= {"pathogenic", "likelypathogenic", "vus", "corrected", "amended", "preliminary", "pass"}
_PRESENT |= {"verified", "finalreport"}
_NO_VARIANT = {
    **dict.fromkeys(("wildtype", "wt", "negative", "notdetected", "nomutation", "none"), "wild-type"),
    **dict.fromkeys(("nomutationdetected", "nomutationsdetected", "undetected", "absent"), "wild-type"),
    **dict.fromkeys(("nottested", "notdone"), "not-tested"),
}
_DENIALS = _NO_VARIANT.keys() - {"none"}
_VERDICT = re.compile(r"result|interpret|conclusion|finding|outcome|detect|comment|note|remark|flag", re.I)
_OTHER_SAMPLE = re.compile(r"germline|\bnormal|previous|prior\b|earlier|baseline", re.I)
_SILENT = re.compile(r"silent|^synonymous|intron|utr|flank|igr|^rna|stream|intergenic|non_coding", re.I)


def fits(columns: Columns) -> bool:
    return "gene" in columns and ("protein" in columns or "coding" in columns)


def read(columns: Columns, place: str, delivery: Delivery) -> None:
    rows, failed = columns.sheet.rows, 0
    fractions = _stated_fractions(columns, delivery)
    for row, fraction in zip(rows, fractions, strict=True):
        cells = row.cells
        if columns.cell(cells, "filter").upper() not in ("", "PASS"):
            failed += 1
        else:
            sent = SentVariant(
                subject=columns.subject(cells, by_sample=True),
                where=f"{place} {row.number}",
                taken=columns.taken(cells),
                specimen=columns.cell(cells, "specimen"),
                status=columns.status(cells),
                gene=columns.cell(cells, "gene"),
                changes=(*columns.cells(cells, "protein"), *columns.cells(cells, "coding")),
                fault=columns.fault(cells) or _objection(columns, cells),
            )
            try:
                sent = replace(sent, allele_fraction=_fraction(fraction) or _counted(columns, cells))
            except Refusal as refusal:
                sent = replace(sent, fault=f"Its allele fraction: {refusal}.")
            _add(sent, columns, cells, delivery)
    delivery.remarks += [f"Calls that failed a filter are left out: {failed:,}."] if failed else []


def _add(sent: SentVariant, columns: Columns, cells: list[str], delivery: Delivery) -> None:
    """“Wild type” is a result for the whole gene only where no one variant or exon is named beside it."""
    status = _NO_VARIANT.get(spelling_key(sent.changes[0] if sent.changes else columns.cell(cells, "value")))
    if status and sent.gene.upper() == "EGFR" and not re.fullmatch(r"\D*\d+", columns.cell(cells, "exon")):
        shared = {name: getattr(sent, name) for name in ("subject", "where", "taken", "specimen", "status")}
        fault = columns.fault(cells) or _objection(columns, cells, _NO_VARIANT)
        delivery.values.append(SentValue(test="EGFR result", value=status, fault=fault, **shared))
    else:
        delivery.variants.append(replace(sent, fault="It reports no variant.") if status else sent)


def _objection(columns: Columns, cells: list[str], expected: Container[str] = ()) -> str:
    if columns.status(cells) is Status.CANCELLED:
        return ""
    asides = (cell for name, cell in zip(columns.sheet.headings, cells, strict=False) if _is_verdict(name))
    denials = (cell for cell in asides if spelling_key(cell) in _DENIALS)
    for said in (*columns.cells(cells, "value"), *columns.cells(cells, "status"), *denials):
        if spelling_key(said) not in _PRESENT and spelling_key(said) not in expected:
            return f"It is reported as “{said}”."
    consequence = columns.cell(cells, "consequence")
    silent = _SILENT.search(consequence) or any(map(is_silent, columns.cells(cells, "protein")))
    return SILENT if silent and "splice" not in consequence.lower() else ""


@cache
def _is_verdict(heading: str) -> bool:
    return bool(_VERDICT.search(heading)) and not _OTHER_SAMPLE.search(heading)


def _stated_fractions(columns: Columns, delivery: Delivery) -> list[str]:
    """With a % on each percentage. One number above 1 makes percentages of the whole column."""
    # An annotator's AF is the allele's frequency in the population.
    is_annotated = "consequence" in columns or "variant_reads" in columns
    if "fraction" not in columns or (is_annotated and columns.heading("fraction").upper() == "AF"):
        return [""] * len(columns.sheet.rows)
    index = columns.index("fraction")
    texts = ["" if is_blank(text) else text.replace(",", ".") for text in columns.numbers(index)]
    bare = [float(text) for text in texts if re.fullmatch(r"\d*\.?\d+([eE][-+]?\d+)?", text)]
    heading = columns.heading("fraction")
    if "%" in heading or max(bare, default=0) > 1 or any("%" in text for text in texts):
        # A cell that shows 20% holds 0.2, and its format cannot be seen from here.
        if not columns.sheet.is_text and 0 < (most := max(bare, default=0)) <= 1:
            raise Refusal(
                f"Under {heading}, a workbook's {most:g} may be {most:g}% or {most * 100:g}%. "
                "Save the sheet as “CSV UTF-8”, which writes each cell as it is shown."
            )
        return [text and f"{text.rstrip('%')}%" for text in texts]
    if bare:
        delivery.remarks.append(f"{heading} has no % sign and nothing above 1, so 0.2 is read as 20%.")
    return texts


def _fraction(text: str) -> float | None:
    if not text:
        return None
    typed = read_quantity(text)
    if typed.comparator or typed.unit not in ("", "%") or typed.readings[0] == 0:
        raise Refusal(f"“{text}” is not a measured share of the reads")
    return typed.readings[0] / (100 if typed.unit else 1)


def _counted(columns: Columns, cells: list[str]) -> float | None:
    with suppress(ValueError, ZeroDivisionError):
        supporting = float(columns.cell(cells, "variant_reads"))
        if others := columns.cell(cells, "reference_reads"):
            return supporting / (supporting + float(others))
        return supporting / float(columns.cell(cells, "depth"))
    return None
