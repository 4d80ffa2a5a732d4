"""CSV, workbooks, MAF and pasted rows: which kind of table each sheet is."""

import re

from oncodesk.clinical.dates import looks_like_date
from oncodesk.clinical.matching import is_test_name
from oncodesk.clinical.readers import lab_table, variant_table
from oncodesk.clinical.readers.delivery import Delivery, as_text
from oncodesk.clinical.readers.headings import Columns, role_of
from oncodesk.clinical.spreadsheets import (
    WORKBOOK_SUFFIXES,
    Sheet,
    is_blank,
    parse_sheet,
    parse_workbook,
    split_unit,
)
from oncodesk.records.problems import Refusal

_SECTION = re.compile(r"(patient( id| name| no\.?)?|mrn|name)\s*(:|$)", re.I)


def read(name: str, content: bytes) -> Delivery:
    sheets = _sheets(name, content)
    fitting = [title for title, sheet in sheets.items() if _fits(Columns(sheet))]
    if not fitting:
        raise Refusal(
            f"{name} has no headings that OncoDesk knows. It needs Test and Value, a column for each test, "
            "or Gene and Variant."
        )
    others = (title for title in sheets if title not in fitting)
    delivery = Delivery(remarks=[f"The sheet {title} has no headings of results." for title in others])
    for title in fitting:
        columns = Columns(sheets[title], title, is_one_of_several=len(fitting) > 1)
        place = f"{title}, row" if title else "row"
        _refuse_sections(name, columns, place)
        if variant_table.fits(columns):
            variant_table.read(columns, place, delivery)
        else:
            delivery.values += lab_table.values(columns, place)
    return delivery


def _fits(columns: Columns) -> bool:
    return variant_table.fits(columns) or lab_table.fits(columns)


def _refuse_sections(name: str, columns: Columns, place: str) -> None:
    """Results under a line such as “Patient: …” would be filed with those above it."""
    for row in () if columns.names_patients else columns.sheet.rows:
        if _SECTION.match(row.cells[0]):
            raise Refusal(
                f"{name} names a patient between its results, in {place} {row.number}. "
                "Add a Patient ID column, or give each patient a file."
            )


def _sheets(name: str, content: bytes) -> dict[str, Sheet]:
    if name.lower().endswith(WORKBOOK_SUFFIXES):
        return parse_workbook(name, content, _is_heading)
    first = as_text(name, content).lstrip().partition("\n")[0].split("\t")
    if len(first) > 1 and is_test_name(first[0]) and re.fullmatch(r"[<>]? ?[\d.,]+", first[1].strip()):
        # Rows copied without their headings.
        rest = ["Date" if looks_like_date(cell) else "" for cell in first[2:]]
        rest[:1] = [heading or "Unit" for heading in rest[:1]]
        headings = "\t".join(["Test", "Value", *(heading or "Comment" for heading in rest)])
        content = f"{headings}\n{as_text(name, content)}".encode()
    return {"": parse_sheet(name, content, _is_heading)}


def _is_heading(text: str) -> bool:
    return not is_blank(text) and (bool(role_of(text)) or any(map(is_test_name, (text, split_unit(text)[0]))))
