"""Cases without a record: one for each row of a table."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from oncodesk.clinical.fields import all_fields
from oncodesk.clinical.indications import CONTEXT_NAMES, check_given
from oncodesk.clinical.inputs import COMPARABLE_PANEL_GENES, tumour_type
from oncodesk.clinical.spreadsheets import is_blank
from oncodesk.packs.case import Case
from oncodesk.packs.checks import other_tumour
from oncodesk.packs.inputs import field_of
from oncodesk.packs.result import Reason
from oncodesk.records.problems import Refusal
from oncodesk.workflows.case_table import DECIDES, CaseTable
from oncodesk.workflows.columns import parse_column
from oncodesk.workflows.situations import Topic

Values = dict[str, float | str]

_MISALIGNED = Reason(
    code="misaligned-row",
    message="The row has more cells than there are headings. A decimal comma may have split a number.",
)


class Entry(NamedTuple):
    row: int
    patient: str | None
    case: Case
    objections: list[Reason]
    """Values that cannot be read, or a disease or treatment that the pack is not for."""
    key: str | None = None
    """Of a patient in the store."""


def entries_of(table: CaseTable, topic: Topic, id_heading: str | None) -> list[Entry]:
    rows, names = table.sheet.rows, {spec.name for spec in topic.inputs}
    names |= {"tumour_type"} if topic.tumour_types else set()
    deciding = {name for name, decided in DECIDES.items() if decided in names and name in table.field_names}
    values: list[Values] = [{} for _ in rows]
    objections = [[_MISALIGNED] if len(row.cells) > len(table.meanings) else [] for row in rows]
    for name in filter((names | deciding).__contains__, table.field_names):
        for known, against, cell in zip(values, objections, table.values_of(name), strict=True):
            if isinstance(cell, Refusal):
                against.append(Reason(code="invalid-input", message=str(cell), input=name))
            elif cell is not None:
                known[name] = cell
    if deciding:
        for known, against in zip(values, objections, strict=True):
            against += _apply_deciding_values(known)
    if topic.tumour_types:
        for known, against in zip(values, objections, strict=True):
            against += other_tumour(topic.tumour_types, known.get("tumour_type"))
    for against, unsuited in zip(objections, _unsuited(table, topic.indication), strict=False):
        against += [reason for reason in unsuited if all(reason.message != said.message for said in against)]
    return list(
        map(Entry, (row.number for row in rows), table.patients(id_heading), map(Case, values), objections)
    )


def _apply_deciding_values(values: Values) -> list[Reason]:
    if float(values.get("panel_genes", COMPARABLE_PANEL_GENES)) < COMPARABLE_PANEL_GENES:
        values.pop("variant_count", None)
    implied = tumour_type(str(values.get("diagnosis", "")))
    if implied and values.setdefault("tumour_type", implied) != implied:
        message = f"The tumour type {values['tumour_type']} contradicts the diagnosis {values['diagnosis']}."
        return [Reason(code="invalid-input", message=message, input="tumour_type")]
    return []


def _unsuited(table: CaseTable, indication: str) -> Iterator[list[Reason]]:
    """What the pack's rule says to each row's diagnosis, treatment and variant, where the table has them."""
    names = [name for name in table.field_names if name in CONTEXT_NAMES and indication != "any"]

    @cache
    def against(*texts: str) -> list[Reason]:
        given = {name: text for name, text in zip(names, texts, strict=True) if not is_blank(text)}
        try:
            return [Reason(**vars(problem)) for problem in check_given(indication, given)]
        except Refusal as refusal:
            return [Reason(code="invalid-input", message=str(refusal))]

    return (against(*texts) for texts in zip(*(table.column_of(name)[1] for name in names), strict=True))


def other_values(table: CaseTable, used: Collection[str]) -> list[Values]:
    """Each row's readable cells outside `used`, for a setting that names a column, such as the site."""
    values: list[Values] = [{} for _ in table.sheet.rows]
    for column, (heading, meaning) in enumerate(zip(table.sheet.headings, table.meanings, strict=True)):
        name, unit = meaning or (heading.lower(), "")
        if name in used:
            continue
        texts = table.sheet.numbers([row.cells[column] for row in table.sheet.rows])
        with suppress(Refusal):
            for known, text, cell in zip(
                values, texts, parse_column(field_of(name), unit, texts), strict=True
            ):
                if isinstance(cell, float | str):
                    known[name] = cell
                elif cell and name not in all_fields():
                    known[name] = text.lower()
    return values


def with_images(table: CaseTable, entries: Sequence[Entry]) -> Iterator[Entry]:
    """Each row's `image` and `mask`, read one at a time. Paths may be relative to the table."""
    for entry, image, mask in zip(entries, table.texts("image"), table.texts("mask"), strict=True):
        try:
            if image and mask and not entry.objections:
                entry = with_outline(entry, table.folder / image, table.folder / mask)
        except Refusal as refusal:
            entry = entry._replace(objections=[Reason(code="unreadable-image", message=str(refusal))])
        yield entry


def with_outline(entry: Entry, image: Path, mask: Path, series_uid: str | None = None) -> Entry:
    # Imported here, so that scoring a table of blood values does not wait for the DICOM libraries.
    from oncodesk.workflows.images import UnfitMask, read_image, read_outline_on

    scan = read_image(image, series_uid)
    try:
        outline = read_outline_on(scan.upright().grid, mask)
    except UnfitMask as unfit:
        return entry._replace(objections=[Reason(code="foreign-outline", message=str(unfit))])
    return entry._replace(case=replace(entry.case, image=scan, mask=outline))
