"""A spreadsheet whose columns have been matched, as a cohort."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from oncodesk.clinical.fields import Quantity
from oncodesk.clinical.spreadsheets import Row, Sheet
from oncodesk.packs.result import Reason
from oncodesk.records.frozen import Frozen
from oncodesk.records.patient import plain_id
from oncodesk.records.problems import Refusal
from oncodesk.workflows.case_table import CaseTable
from oncodesk.workflows.cases import Entry
from oncodesk.workflows.cohorts.enrolment import GENERAL, Reread, Roll
from oncodesk.workflows.cohorts.matching import OUTCOME, PATIENT_ID, Columns, Match, Role, is_number_code
from oncodesk.workflows.cohorts.scans import files_named_for, rightly_paired
from oncodesk.workflows.outcomes import OutcomeColumns, plain_answer
from oncodesk.workflows.situations import Topic
from oncodesk.workflows.studies import Study

_REPEATED = Reason(code=GENERAL, message="A further row of the same patient")
_UNREADABLE = {"invalid-input", "misaligned-row"}


class Spreadsheet(Frozen):
    path: Path
    sheet: str | None = None
    matches: list[Match]
    scans: Path | None = None
    """The folder of scans and masks, if not the spreadsheet's own."""


def spreadsheet_roll(topic: Topic, source: Spreadsheet) -> Roll:
    """The matched columns are rewritten under the app's own headings, and read as any other table."""
    columns = Columns(source.path, source.sheet, topic)
    roles, matches = {role.name: role for role in columns.roles()}, {m.name: m for m in source.matches}
    _check(columns, roles, matches)
    headings = {name: f"{name} ({match.unit})" if match.unit else name for name, match in matches.items()}
    texts = {headings[name]: _texts(columns, roles.get(name), match) for name, match in matches.items()}
    folder = source.scans or source.path.parent
    if topic.needs_outline:
        for name in ("image", "mask"):
            texts[name] = texts.get(name) or files_named_for(texts.get(PATIENT_ID), name, folder)
        # Two lesions on one scan are one patient's, and must stay in one fold.
        texts.setdefault(PATIENT_ID, texts["image"])
    rows = [
        Row(row.number, [*cells, *row.cells[len(columns.sheet.headings) :]])
        for row, *cells in zip(columns.sheet.rows, *texts.values(), strict=True)
    ]
    outcome = OutcomeColumns(*map(headings.get, ("time", "event", "label", "competing")))
    own_names = [*(spec.name for spec in topic.inputs), *outcome.headings]
    table = CaseTable(source.path.name, Sheet(list(texts), rows), own_names, folder)
    study = Study(source.path, outcome)
    roll = study.roll(table, topic)
    if not topic.needs_outline:
        return replace(roll, entries=list(_first_rows(roll.entries)))
    return replace(roll, entries=Reread(lambda: rightly_paired(table, study.roll(table, topic).entries)))


def _first_rows(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Later rows are visits, with values from after the start. None may stand in for an unreadable first."""
    listed = set()
    for entry in entries:
        name = plain_id(entry.patient or "")
        yield entry._replace(objections=entry.objections or [_REPEATED]) if name in listed else entry
        is_ruled_out = any(reason.code not in _UNREADABLE for reason in entry.objections)
        if name and not is_ruled_out:
            listed.add(name)


def _check(columns: Columns, roles: dict[str, Role], matches: dict[str, Match]) -> None:
    for role in roles.values():
        if role.required and role.name not in matches:
            raise Refusal(f"Choose the column for “{role.label}”.")
    for heading, times in Counter(match.heading for match in matches.values()).items():
        if times > 1:
            raise Refusal(f"The column “{heading}” is chosen twice. It can stand for one thing only.")
    for role, match in ((roles[name], match) for name, match in matches.items() if name in roles):
        if match.unit is None:
            raise Refusal(f"Choose the unit of “{match.heading}”.")
        for code in sorted(columns.codes(role, match.heading).keys() - match.codes.keys()):
            if role.group == OUTCOME or is_number_code(code):  # any other leaves its rows out
                raise Refusal(f"Say what “{code}” means in “{match.heading}”.")


def _texts(columns: Columns, role: Role | None, match: Match) -> list[str]:
    cells = columns.cells(match.heading)
    if role and isinstance(role.field, Quantity):
        return columns.sheet.numbers(cells)
    is_choice = role and role.field
    return [match.codes.get(cell, plain_answer(cell) if is_choice else cell) for cell in cells]
