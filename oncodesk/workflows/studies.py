"""A hospital's table of patients with outcomes, as a cohort to train or test on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from oncodesk.packs.case import Case
from oncodesk.packs.manifest import Input
from oncodesk.records.problems import Refusal
from oncodesk.workflows.case_table import CaseTable
from oncodesk.workflows.cases import Entry, entries_of, other_values, with_images
from oncodesk.workflows.cohorts.enrolment import Roll
from oncodesk.workflows.outcomes import OutcomeColumns
from oncodesk.workflows.situations import Topic

MOST_ROWS = 20_000


@dataclass(frozen=True)
class Study:
    table: Path
    outcome: OutcomeColumns
    id_heading: str | None = None
    sheet: str | None = None

    def read(self, inputs: Sequence[Input]) -> CaseTable:
        table = CaseTable.read(
            self.table, [*(spec.name for spec in inputs), *self.outcome.headings], self.sheet
        )
        table.require(inputs)
        return table

    def _entries(self, table: CaseTable, question: Topic) -> Iterable[Entry]:
        entries = entries_of(table, question, self.id_heading)
        others = other_values(table, [*(spec.name for spec in question.inputs), *self.outcome.headings])
        entries = [
            entry._replace(case=Case({**more, **entry.case.values}))
            for entry, more in zip(entries, others, strict=True)
        ]
        return with_images(table, entries) if question.needs_outline else entries

    def roll(self, table: CaseTable, question: Topic) -> Roll:
        if len(table.sheet.rows) > MOST_ROWS:
            raise Refusal(f"{table.name} has more than {MOST_ROWS:,} rows, the most for training or a test.")
        outcome, has_outcome = self.outcome.read(table, question.horizon_months)
        return Roll(table.name, self._entries(table, question), outcome, has_outcome)
