"""Which column of a spreadsheet is which, in what unit and coding. The user confirms every guess."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from oncodesk.clinical.fields import Choice, Quantity, all_fields, with_unit
from oncodesk.clinical.indications import CONTEXT_NAMES
from oncodesk.clinical.numbers import read_quantity, written
from oncodesk.clinical.spreadsheets import Sheet, is_blank
from oncodesk.clinical.tables import spelling_key
from oncodesk.methods.registry import find_method
from oncodesk.packs.inputs import field_of
from oncodesk.packs.recipe import Recipe
from oncodesk.records.frozen import Frozen
from oncodesk.records.problems import Refusal
from oncodesk.workflows.case_table import DECIDES, ID_HEADINGS, CaseTable
from oncodesk.workflows.cohorts.from_store import endpoint_of
from oncodesk.workflows.columns import parse_column, understand
from oncodesk.workflows.outcomes import ANSWER, TIME, plain_answer, time_unit_in
from oncodesk.workflows.situations import Topic

PATIENT_ID = "patient_id"
MOST_CODES = 12
OUTCOME, INPUTS, CHECKS, OTHERS = "Outcome", "Inputs, from before treatment", "Who it is for", "Other columns"

_ALWAYS_CHECKED = ("diagnosis", "stage", "treatment")
_TIME_WORDS = r"time|days?|weeks?|months?|years?"
_EVENT_WORDS = r"event|status|progressed|failed|recurred"
_SHARE_THAT_FITS = 0.9


@dataclass(frozen=True)
class Role:
    """Something that a column can stand for."""

    name: str
    label: str
    group: str
    field: Choice | Quantity | None = None
    """None for text that is taken as it is."""
    required: bool = False


class Match(Frozen):
    name: str
    heading: str
    unit: str | None = None
    """None until someone says, where it cannot be told."""
    codes: dict[str, str] = {}
    """A choice for each of `Columns.codes`. An empty one is unknown."""


class Columns:
    """One sheet, read for one question."""

    def __init__(self, path: Path, sheet: str | None, topic: Topic) -> None:
        self.path, self._topic = path, topic
        self.sheet: Sheet = CaseTable.read(path, sheet=sheet).sheet
        self.headings = [heading for heading in dict.fromkeys(self.sheet.headings) if heading]
        self._meanings = {heading: understand(heading) for heading in self.headings}

    def roles(self) -> list[Role]:
        topic = self._topic
        if topic.horizon_months:
            roles = [
                Role("time", "Time to the event or last contact", OUTCOME, TIME, required=True),
                Role("event", "The event happened then", OUTCOME, ANSWER, required=True),
            ]
            if (endpoint := endpoint_of(topic)) and endpoint.has_competing_event:
                roles.append(Role("competing", "Died without it then", OUTCOME, ANSWER))
        else:
            roles = [Role("label", f"They {topic.outcome}", OUTCOME, ANSWER, required=True)]
        roles += [Role(i.name, i.label, INPUTS, field_of(i.name), i.required) for i in topic.inputs]
        present = {meaning.name for meaning in self._meanings.values() if meaning}
        inputs = {spec.name for spec in topic.inputs}
        checked = [name for name, decided in DECIDES.items() if decided in inputs and name in present]
        if topic.indication != "any":
            checked += [name for name in CONTEXT_NAMES if name in present or name in _ALWAYS_CHECKED]
        further = find_method(topic.method).further_columns(topic) if isinstance(topic, Recipe) else []
        others = ["sex", "age", *("image", "mask") * topic.needs_outline, *further]
        roles += [_role(name, CHECKS) for name in checked]
        roles += [Role(PATIENT_ID, "Patient ID", OTHERS), *(_role(name, OTHERS) for name in others)]
        names = [role.name for role in roles]
        return [role for index, role in enumerate(roles) if role.name not in names[:index]]

    def guess(self, role: Role) -> Match | None:
        """Only where exactly one column fits."""
        headings = [heading for heading in self.headings if self._fits(role, heading)]
        return self.match(role, headings[0]) if len(headings) == 1 else None

    def match(self, role: Role, heading: str) -> Match:
        if not isinstance(role.field, Quantity):
            presets = {code: meaning for code, meaning in self.codes(role, heading).items() if meaning}
            return Match(name=role.name, heading=heading, unit="", codes=presets)
        meaning, units = self._meanings[heading], units_of(role.field)
        stated = time_unit_in(heading) if role.field is TIME else meaning and meaning.unit
        fitting = [unit for unit in units if len(units) == 1 or self._are_possible(role.field, heading, unit)]
        with suppress(Refusal):
            if stated:
                fitting = [unit for unit in units if role.field.factor(unit) == role.field.factor(stated)]
        return Match(name=role.name, heading=heading, unit=fitting[0] if len(fitting) == 1 else None)

    def cells(self, heading: str) -> list[str]:
        if self.sheet.headings.count(heading) != 1:
            raise Refusal(f"{self.path.name} must have exactly one column headed “{heading}”.")
        column = self.sheet.headings.index(heading)
        return [row.cells[column] for row in self.sheet.rows]

    def codes(self, role: Role, heading: str) -> dict[str, str | None]:
        """The values whose meaning the user must see, each with the app's reading where that can be trusted.

        Those are all of an outcome's, and any that is unknown. Beside a 2, a 1 may not mean yes.
        """
        if not isinstance(role.field, Choice):
            return {}
        texts = [text for text, _ in Counter(self.cells(heading)).most_common() if not is_blank(text)]
        cells = parse_column(role.field, "", list(map(plain_answer, texts)))
        read = {
            text: cell if isinstance(cell, str) else None for text, cell in zip(texts, cells, strict=True)
        }
        has_own_numbers = any(is_number_code(text) and cell is None for text, cell in read.items())
        may_be_reversed = role.group == OUTCOME and "censor" in heading.lower()
        trusted = {
            text: None if may_be_reversed or (has_own_numbers and is_number_code(text)) else cell
            for text, cell in read.items()
        }
        shown = [text for text, cell in trusted.items() if cell is None or role.group == OUTCOME]
        return {text: trusted[text] for text in sorted(shown[:MOST_CODES])}

    def example(self, role: Role, match: Match) -> str:
        """What the column holds, to judge the match by."""
        texts = [text for text in self.cells(match.heading) if not is_blank(text)]
        if isinstance(role.field, Quantity) and (numbers := self._numbers(match.heading)):
            return f"Median {with_unit(written(median(numbers)), match.unit or '')}"
        return ", ".join(text for text, _ in Counter(texts).most_common(3))[:40] or "Empty"

    def _fits(self, role: Role, heading: str) -> bool:
        meaning, words = self._meanings[heading], " ".join(re.findall(r"[a-z]+", heading.lower()))
        if role.name == PATIENT_ID:
            return spelling_key(heading) in ID_HEADINGS
        if role.name in ("time", "event") and (endpoint := endpoint_of(self._topic)):
            # Overall survival must never be taken for the question's own outcome.
            kind = _TIME_WORDS if role.name == "time" else _EVENT_WORDS
            return bool(re.fullmatch(rf"(({endpoint.abbreviations}) )?({kind})( ({kind}))?", words))
        return spelling_key(heading) == spelling_key(role.name) or bool(meaning and meaning.name == role.name)

    def _numbers(self, heading: str) -> list[float]:
        numbers = []
        for text, count in Counter(self.sheet.numbers(self.cells(heading))).items():
            with suppress(Refusal):
                numbers += [read_quantity(text).readings[0]] * count
        return numbers

    def _are_possible(self, field: Quantity, heading: str, unit: str) -> bool:
        numbers, factor = self._numbers(heading), field.factor(unit)
        possible = sum(field.is_possible(number * factor) for number in numbers)
        return possible >= _SHARE_THAT_FITS * len(numbers)


def is_number_code(text: str) -> bool:
    return plain_answer(text).isdigit()


def units_of(field: Quantity) -> list[str]:
    """One name for each size of unit."""
    by_size: dict[float, str] = {}
    for unit in (field.unit, *field.units):
        by_size.setdefault(field.factor(unit), unit)
    return list(by_size.values())


def _role(name: str, group: str) -> Role:
    field = all_fields().get(name)
    return Role(name, field.label if field else name.replace("_", " ").capitalize(), group, field)
