"""What happened to the patients of a table, from the columns that the user names."""

import re
from dataclasses import dataclass, replace

import numpy as np

from oncodesk.clinical.fields import Choice, Quantity
from oncodesk.evidence.outcome import Flags, Floats, Outcome
from oncodesk.records.problems import Refusal
from oncodesk.workflows.case_table import CaseTable
from oncodesk.workflows.columns import parse_column

_MONTHS_PER = {"day": 12 / 365.25, "week": 7 * 12 / 365.25, "month": 1.0, "year": 12.0}
_TIME_UNITS = {unit + plural: months for plural in ("s", "") for unit, months in _MONTHS_PER.items()}
_LONGEST_MONTHS = 600
_ANSWERS = dict.fromkeys(("y", "true", "1", "event", "progressed", "progression", "positive"), "yes")
_ANSWERS |= dict.fromkeys(("n", "false", "0", "censored", "negative"), "no")

TIME = Quantity(
    name="time", label="Time", group="", unit="months", units=_TIME_UNITS, possible=(0, _LONGEST_MONTHS)
)
ANSWER = Choice(name="", label="The outcome", group="", choices={"yes": "Yes", "no": "No"}, synonyms=_ANSWERS)


@dataclass(frozen=True)
class OutcomeColumns:
    """Either `label`, or `time` and `event`."""

    time: str | None = None
    event: str | None = None
    label: str | None = None
    competing: str | None = None

    @property
    def headings(self) -> list[str]:
        return [heading for heading in vars(self).values() if heading]

    def read(self, table: CaseTable, horizon: float | None) -> tuple[Outcome, Flags]:
        """The outcome of every row, and the rows that have one. An unreadable outcome stops the table."""
        if self.label:
            labels = _answers(table, self.label)
            return Outcome.yes_no(labels == 1), ~np.isnan(labels)
        if not (self.time and self.event):
            raise Refusal("Name the outcome: a time and an event column, or a label column.")
        if horizon is None:
            raise Refusal("This pack answers a yes/no question, with no time limit. Name a label column.")
        months, events = _months(table, self.time), _answers(table, self.event)
        competing = _answers(table, self.competing) == 1 if self.competing else None
        return Outcome.timed(months, events == 1, horizon, competing), ~np.isnan(months + events)


def _answers(table: CaseTable, heading: str) -> Floats:
    field = replace(ANSWER, label=f"The outcome ({heading})")
    texts = list(map(plain_answer, table.texts(heading)))
    return np.array(
        [np.nan if cell is None else cell == "yes" for cell in _checked(table, field, "", texts)], float
    )


def plain_answer(text: str) -> str:
    """A column of ones and zeros with a gap in it is often saved as 1.0 and 0.0."""
    return re.sub(r"^(\d)[.,]0+$", r"\1", text)


def _months(table: CaseTable, heading: str) -> Floats:
    """In months, unless the heading says days, weeks or years."""
    texts = table.sheet.numbers(table.texts(heading))
    return np.array(
        _checked(table, replace(TIME, label=f"Time ({heading})"), time_unit_in(heading), texts), float
    )


def time_unit_in(heading: str) -> str:
    words = re.findall(r"[a-z]+", heading.lower())
    return next((f"{word.removesuffix('s')}s" for word in words if word in _TIME_UNITS), "")


def _checked(table: CaseTable, field: Choice | Quantity, unit: str, texts: list[str]) -> list[object]:
    cells = parse_column(field, unit, texts)
    for row, cell in zip(table.sheet.rows, cells, strict=True):
        if isinstance(cell, Refusal):
            raise Refusal(f"{table.name}, row {row.number}. {cell}")
    return list(cells)
