"""What a table's headings mean, and a column's cells as values in the app's units."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from oncodesk.clinical.fields import Choice, Quantity, find_field
from oncodesk.clinical.indications import CONTEXT_NAMES
from oncodesk.clinical.numbers import read_quantity
from oncodesk.clinical.spreadsheets import Sheet, is_blank, split_unit
from oncodesk.clinical.tables import spelling_key
from oncodesk.records.problems import Refusal

Cell = float | str | Refusal | None
"""A value, why the text is none, or None for unknown."""

_PLAIN_NUMBER = re.compile(r"\d+\.?\d*", re.ASCII)
_FEWEST_TO_DOUBT_UNIT = 3


class Heading(NamedTuple):
    name: str
    unit: str = ""


def understand(heading: str, own_names: Collection[str] = ()) -> Heading | None:
    """The field that a heading names, with its unit. `own_names` are columns that are no field of the app."""
    key = spelling_key(heading)
    for name in (*own_names, *CONTEXT_NAMES):
        if spelling_key(name) == key and not find_field(name):
            return Heading(name)
    if "%" not in heading and (field := find_field(heading)):
        return Heading(field.name)
    name, unit = split_unit(heading)
    if field := find_field(name):
        return Heading(field.name, unit)
    # As in `albumin g/dL` or `albumin_g_dl`. Here only a real unit counts: `albumin_date` is not albumin.
    for gap in re.finditer(r"[\s_]", heading):
        field, unit = find_field(heading[: gap.start()]), heading[gap.end() :].replace("_", "/")
        if field and _is_unit_of(field, unit):
            return Heading(field.name, unit)
    return None


def _is_unit_of(field: Choice | Quantity | None, unit: str) -> bool:
    with suppress(Refusal):
        return isinstance(field, Quantity) and bool(unit and field.factor(unit))
    return False


def with_units_row(sheet: Sheet) -> Sheet:
    """Where the row under the headings holds units, they join the headings of the app's fields."""
    units = [cell.strip("()[]") for row in sheet.rows[:1] for cell in row.cells]
    fields = list(map(find_field, sheet.headings))
    if not any(map(_is_unit_of, fields, units)):
        return sheet
    headings = [
        f"{heading} ({unit})" if isinstance(field, Quantity) and not is_blank(unit) else heading
        for heading, field, unit in zip(sheet.headings, fields, units, strict=False)
    ]
    return replace(sheet, headings=headings, rows=sheet.rows[1:])


def parse_column(field: Choice | Quantity, unit: str, texts: Sequence[str]) -> list[Cell]:
    """Each different text is parsed once, which is what makes a long table quick."""
    counts = Counter(texts)
    if isinstance(field, Choice):
        parsed = {text: _parse(field, unit, text) for text in counts}
    else:
        plain_factor = field.factor(unit or field.unit)
        parsed = {}
        for text in counts:
            if (
                plain_factor == 1
                and _PLAIN_NUMBER.fullmatch(text)
                and field.is_possible(number := float(text))
            ):
                parsed[text] = number
            else:
                parsed[text] = _parse(field, unit, text)
        if doubt := _doubt_about_unit(field, unit, counts, parsed):
            parsed |= {
                text: doubt for text, cell in parsed.items() if isinstance(cell, float) and _is_bare(text)
            }
    return [parsed[text] for text in texts]


def _parse(field: Choice | Quantity, unit: str, text: str) -> Cell:
    if is_blank(text):
        return None
    try:
        return field.parse(text) if isinstance(field, Choice) else field.parse(text, unit)
    except Refusal as refusal:
        return refusal.with_traceback(None)


def _is_bare(text: str) -> bool:
    with suppress(Refusal):
        return not read_quantity(text).unit
    return False


def _doubt_about_unit(
    field: Quantity, unit: str, counts: Counter[str], parsed: dict[str, Cell]
) -> Refusal | None:
    """In a column that is plainly in another unit, the values that happen to be possible are wrong too."""
    numbers = {text: cell for text, cell in parsed.items() if isinstance(cell, float)}
    readable = sum(counts[text] for text in numbers)
    # A workbook's cell that shows 50% holds 0.5.
    if unit == "%" and field.unit == "fraction":
        if readable and max(numbers.values()) <= 0.01:
            return Refusal(
                f"{field.label}: the heading says %, but no value is above 1. "
                "Write % after each value, or take it out of the heading if they are fractions."
            )
        return None
    if field.unit == "%" and max(numbers.values(), default=0) <= 1 and set(numbers.values()) - {0, 1}:
        return Refusal(f"{field.label}: no value is above 1, so they may be fractions. Write % after each.")
    refused = [text for text, cell in parsed.items() if isinstance(cell, Refusal) and _is_bare(text)]
    for other in (field.unit, *field.units):
        fitting = sum(
            counts[t]
            for t in refused
            if field.is_possible(read_quantity(t).readings[0] * field.factor(other))
        )
        if fitting > readable and fitting + readable >= _FEWEST_TO_DOUBT_UNIT:
            return Refusal(
                f"{field.label}: most of the column is in {other}. "
                f"Say so in its heading, as in “{field.name} ({other})”."
            )
    return None
