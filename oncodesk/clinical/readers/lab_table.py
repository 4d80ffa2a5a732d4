"""Laboratory values in a table: a row for each result, a column for each test, or a column for each day."""

import re
from collections.abc import Iterator

from oncodesk.clinical.dates import looks_like_date
from oncodesk.clinical.matching import is_test_name, is_unit, other_fluid
from oncodesk.clinical.readers.delivery import SentValue, Status
from oncodesk.clinical.readers.headings import Columns
from oncodesk.clinical.spreadsheets import Row, is_blank, split_unit
from oncodesk.clinical.tables import spelling_key


def fits(columns: Columns) -> bool:
    if "test" in columns or "code" in columns:
        return "value" in columns or bool(_days(columns))
    return any(is_test_name(_test_and_unit(columns.sheet.headings[i])[0]) for i in columns.others)


def values(columns: Columns, place: str) -> Iterator[SentValue]:
    if "test" not in columns and "code" not in columns:
        return _wide(columns, place)
    return _long(columns, place)


def _days(columns: Columns) -> list[int]:
    return [index for index in columns.others if looks_like_date(columns.sheet.headings[index])]


def _long(columns: Columns, place: str) -> Iterator[SentValue]:
    sheet = columns.sheet
    for index in [columns.index("value")] if "value" in columns else _days(columns):
        for row, value in zip(sheet.rows, columns.numbers(index), strict=True):
            # Read as it stands: here “Na” is sodium.
            named = row.cells[columns.index("test")] if "test" in columns else ""
            test, unit = _test_and_unit(named or columns.cell(row.cells, "code"))
            unit = columns.cell(row.cells, "unit") or unit or split_unit(sheet.headings[index])[1]
            day = "" if "value" in columns else sheet.headings[index]
            value = "" if is_blank(value) else columns.cell(row.cells, "comparator").strip("=") + value
            if value or (test and columns.status(row.cells) is Status.CANCELLED):
                yield _sent(columns, place, row, test, value, unit, day)


def _wide(columns: Columns, place: str) -> Iterator[SentValue]:
    sheet = columns.sheet
    first = sheet.rows[0].cells if sheet.rows else []
    under = [first[index].strip("()[]") for index in columns.others if first and first[index]]
    has_unit_row = any("/" in cell for cell in under) and not any(
        re.fullmatch(r"[<>\d., ]+", c) for c in under
    )
    has_unit_row = has_unit_row and not looks_like_date(columns.cell(first, "date"))
    # A column of units belongs to the test on its left.
    unit_columns = [i for i in columns.others if re.search(r"[ _(]units?\)?$", sheet.headings[i], re.I)]
    unit_columns += [
        i for i, heading in enumerate(sheet.headings) if spelling_key(heading) in ("unit", "units")
    ]
    tests = {index: columns.numbers(index) for index in columns.others if index not in unit_columns}
    for number, row in list(enumerate(sheet.rows))[has_unit_row:]:
        for index, column in tests.items():
            test, unit = _test_and_unit(sheet.headings[index])
            beside = row.cells[index + 1] if index + 1 in unit_columns else ""
            unit = beside or unit or (first[index].strip("()[]") if has_unit_row else "")
            if not is_blank(column[number]):
                yield _sent(columns, place, row, test, column[number], unit)


def _sent(
    columns: Columns, place: str, row: Row, test: str, value: str, unit: str, day: str = ""
) -> SentValue:
    code = columns.cell(row.cells, "code")
    about = (*columns.cells(row.cells, "order"), *columns.cells(row.cells, "sample"), columns.title)
    return SentValue(
        subject=columns.subject(row.cells),
        where=f"{place} {row.number}",
        test=test,
        code=code,
        is_loinc=bool(re.fullmatch(r"\d{3,6}-\d", code)),
        value=value,
        unit=unit,
        taken=day or columns.taken(row.cells),
        specimen=columns.cell(row.cells, "specimen") or other_fluid(*about),
        status=columns.status(row.cells),
        fault=columns.fault(row.cells),
    )


def _test_and_unit(heading: str) -> tuple[str, str]:
    """`Bilirubin, total` and `Calcium (ion)` are names. `Albumin (g/L)` and `albumin_g_dl` have units."""
    name, unit = split_unit(heading.replace("（", "(").replace("）", ")"))
    if unit and is_unit(unit) and not unit.lower().startswith(("ur", "csf")):
        return (heading, "") if is_test_name(heading) and unit != "%" else (name, unit)
    if joined := re.fullmatch(r"(.+?)[ _]+(\S+/\S+|[mnuµ]?(?:g|mol|u)_[dm]?l)", heading, re.I):
        return (joined[1], joined[2].replace("_", "/")) if is_test_name(joined[1]) else (heading, "")
    return heading, ""
