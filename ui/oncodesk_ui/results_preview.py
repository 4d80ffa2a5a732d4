"""A file of results before it is stored: whose it is, what is unclear, and what each value becomes."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from oncodesk.clinical.interpreting import MAPPING, Line, Question, Whose
from oncodesk.clinical.readers.delivery import Delivery
from oncodesk.records.clinical import Variant
from oncodesk.records.patient import Patient
from oncodesk.workflows import results
from oncodesk.workflows.results import Effect, Imported, Preview
from oncodesk.workflows.session import Session
from oncodesk_ui.filing_choice import LEAVE_OUT, UNDECIDED, FilingChoice
from oncodesk_ui.identity import described
from oncodesk_ui.kit import theme
from oncodesk_ui.kit.table import Table
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import Chooser, Note, Slot, column, frame, label, line_edit, row, scrolling

_MOST_LEFT_OUT_ROWS = 500
_SIDE_PIXELS = 370


class ResultsPreview(QWidget):
    stored = Signal(list, str)
    """The patients' keys, and the tab that shows what came."""
    saving = Signal(bool)

    def __init__(
        self, session: Session, delivery: Delivery, open_patient: Patient | None, note: Note
    ) -> None:
        super().__init__()
        self._session, self._delivery, self._open_patient, self._note = session, delivery, open_patient, note
        self._conventional = session.settings.conventional_units
        self._answers: dict[str, str] = {}
        self._choices: dict[Whose, FilingChoice] = {}
        self._asked: list[Question] = []
        self._preview: Preview | None = None
        self._effects: dict[Line, Effect] | None = None
        """As on the screen; None while an answer or a choice has yet to show there."""
        self._people, self._questions, self._count = Slot(), Slot(), label(look="muted")
        self._table: Table[Line] = Table("Results", ["Sent as", "Becomes", "Date", "Patient", "Effect"])
        self._table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self._table.header().setStretchLastSection(False)
        remarks = Note(" ".join(delivery.remarks), "warning")
        # Under a long list of people, the questions would be out of sight.
        is_crowd = len({sent.subject for sent in (*delivery.values, *delivery.variants)}) > 2
        parts = (
            [remarks, self._questions, self._people] if is_crowd else [self._people, remarks, self._questions]
        )
        side = scrolling(column(*parts, None, gap=14))
        side.setFixedWidth(_SIDE_PIXELS)
        side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        listing = column(self._table, self._count, grow=self._table)
        self.setLayout(row(side, listing, gap=14, grow=listing))
        self._interpret()

    def _interpret(self) -> None:
        self._effects = None
        tasks().cancel(self, "effects")
        work = partial(
            results.preview, self._session, self._delivery, dict(self._answers), self._conventional
        )
        self._preview = None
        tasks().run(self, work, self._show, self._note.error, "preview")

    def _show(self, preview: Preview) -> None:
        is_first = not self._choices
        if list(preview.filings) != list(self._choices):
            self._show_people(preview)
        if preview.reading.questions != self._asked:
            self._show_questions(preview)
        if is_first and (
            waiting := [box for box in self.findChildren(Chooser) if box.value in (UNDECIDED, "")]
        ):
            waiting[0].setFocus()
        self._preview = preview
        self._compare()

    def _show_people(self, preview: Preview) -> None:
        self._choices, boxes = {}, []
        for whose, filing in preview.filings.items():
            note = Note()
            choice = self._choices[whose] = FilingChoice(self._session, filing, self._open_patient, note)
            if len(preview.filings) > 1 and not whose.is_named:
                choice.select(LEAVE_OUT)
            choice.changed.connect(self._compare)
            sample = whose.sample and f"Sample {whose.sample}"
            name = ", ".join(filter(None, [described(whose.identity) if whose.is_named else "", sample]))
            boxes.append(
                frame(column(label(name or "No patient named", "heading", True), choice, note, gap=5))
            )
        self._people.fill(column(*boxes, gap=12))

    def _show_questions(self, preview: Preview) -> None:
        answering = self._questions.isAncestorOf(self.window().focusWidget() or self)
        before, self._asked = self._asked, preview.reading.questions
        parts: list[QWidget] = []
        fields: dict[bool, QWidget] = {}
        for heading, is_mapping in (("Questions", False), ("Tests to match, once", True)):
            asked = [question for question in self._asked if question.key.startswith(MAPPING) == is_mapping]
            parts += [label(heading, "heading")] if asked else []
            for question in asked:
                field = self._field(question, preview.reading.answers.get(question.key))
                fields.setdefault(question not in before, field)
                parts.append(frame(column(label(question.text, wrap=True), field, gap=3)))
        self._questions.fill(column(*parts, gap=10))
        if answering and fields:  # the keyboard goes on to a question that the answer raised
            fields[max(fields)].setFocus()

    def _field(self, question: Question, answer: str | None) -> QWidget:
        if question.options:
            options = question.options if answer else {"": "Choose…", **question.options}
            return Chooser(question.text, options, partial(self._answer, question)).show_value(answer)
        day = line_edit(question.text, answer or "", "2026-03-21")
        day.editingFinished.connect(
            lambda: self._answer(question, day.text().strip()) if day.isModified() else None
        )
        return day

    def _answer(self, question: Question, answer: str) -> None:
        if answer != self._answers.get(question.key):
            self._answers[question.key] = answer
            self._interpret()

    @property
    def _chosen(self) -> dict[Whose, Patient]:
        return {whose: c.value for whose, c in self._choices.items() if isinstance(c.value, Patient)}

    def _compare(self) -> None:
        self._effects = None
        self._note.clear()
        if self._preview:
            work = partial(results.effects, self._session, self._preview, self._chosen)
            tasks().run(self, work, self._show_effects, self._note.error, "effects")

    def _show_effects(self, effects: dict[Line, Effect]) -> None:
        self._effects, chosen = effects, self._chosen
        open_questions = {q.text for q in self._preview.reading.unanswered} if self._preview else set()
        usable = sorted((line for line in effects if line.record), key=lambda line: line.whose not in chosen)
        rest = sorted(
            (line for line in effects if not line.record), key=lambda x: x.reason not in open_questions
        )
        unclear = [line for line in rest if line.reason in open_questions]
        lines = [*unclear[:_MOST_LEFT_OUT_ROWS], *usable, *rest[len(unclear) :][:_MOST_LEFT_OUT_ROWS]]
        self._table.fill((line, self._cells(line, effects[line], chosen.get(line.whose))) for line in lines)
        self._table.setColumnHidden(3, len(self._choices) == 1)
        for index in range(len(unclear[:_MOST_LEFT_OUT_ROWS])):
            if item := self._table.topLevelItem(index):
                item.setIcon(4, theme.icon("help-circle-outline", "warning"))
                item.setText(4, "Waits for your answer")
        saved = sum(effect.changes_record for effect in effects.values())
        hidden = f" {len(effects) - len(lines):,} that are left out are not listed." * (
            len(effects) > len(lines)
        )
        self._count.setText(f"{saved:,} of {len(effects):,} will be saved.{hidden}")

    def _cells(self, line: Line, effect: Effect, patient: Patient | None) -> list[object]:
        record = line.record
        whose = patient.id if patient else line.whose.identity.id or line.whose.sample
        becomes = results.shown(record, self._conventional) if record else ""
        return [_short(line), becomes, record and record.date, whose, effect.text]

    def store(self) -> None:
        if not self.isEnabled():
            return
        if field := self.focusWidget():
            field.clearFocus()
        if self._preview is None or self._effects is None:
            self._note.say("Check the list as it now stands, then choose Import.")
        elif any(choice.value == UNDECIDED for choice in self._choices.values()):
            self._note.error("Choose whose record the results go into.")
        elif unanswered := self._preview.reading.unanswered:
            self._note.error(f"Answer this first. {unanswered[0].text}")
        else:
            self.setEnabled(False)
            self.saving.emit(True)
            work = partial(results.store_results, self._session, self._preview, self._chosen, self._effects)
            tasks().save(self, work, self._done, self._failed)

    def _failed(self, message: str) -> None:
        self.setEnabled(True)
        self.saving.emit(False)
        self._compare()
        self._note.error(message)

    def _done(self, imported: Imported) -> None:
        has_variants = any(isinstance(line.record, Variant) for line in imported.effects)
        self.stored.emit(
            [patient.key for patient in imported.patients], "Genomics" if has_variants else "Labs"
        )


def _short(line: Line) -> str:
    """The end, with the value and its unit, always shows."""
    text = line.as_sent
    return text if len(text) <= 38 else f"{text[:19]}…{text[-18:]}"
