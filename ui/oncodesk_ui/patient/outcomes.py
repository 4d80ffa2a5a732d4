"""What has happened since treatment began."""

from datetime import date

from PySide6.QtWidgets import QWidget

from oncodesk.clinical import outcomes
from oncodesk.clinical.baseline import is_systemic
from oncodesk.clinical.entries import parse_event
from oncodesk.records.clinical import EventKind, OutcomeEvent, Pattern
from oncodesk.report import summary
from oncodesk.workflows import recording
from oncodesk_ui.kit.sheet import Sheet, ask, confirm
from oncodesk_ui.kit.widgets import (
    Chooser,
    Note,
    Part,
    Slot,
    button,
    column,
    grid,
    label,
    line_edit,
    named,
    panel,
)
from oncodesk_ui.patient.state import OpenChart

_HINT = "Record each visit, progression, recurrence or death. The models are tested on these."


class Outcomes(QWidget):
    def __init__(self, open_chart: OpenChart) -> None:
        super().__init__()
        self._open, self._body = open_chart, Slot()
        add = button("Record outcome", self._add, icon="plus")
        add.setEnabled(open_chart.can_edit)
        self.setLayout(column(panel("Outcomes", self._body, beside=[add])))

    def refresh(self) -> None:
        chart, parts = self._open.chart, list[Part]()
        if outcomes.days_overdue(chart, date.today()):
            parts.append(
                Note(
                    f"Follow-up is overdue. The last contact was on {outcomes.last_contact(chart)}.",
                    "warning",
                )
            )
        times = [
            [
                treatment.name,
                summary.time_text(outcomes.progression_free_survival(chart, treatment)),
                summary.time_text(outcomes.time_to_failure(chart, treatment)),
            ]
            for treatment in chart.treatments
            if treatment.has_begun and is_systemic(treatment)
        ]
        if times:
            parts.append(grid(["On", "Progression-free survival", "Time to failure"], times))
        if recurrence := outcomes.time_to_recurrence(chart):
            parts.append(label(f"Free of recurrence after surgery: {summary.time_text(recurrence).lower()}"))
        latest_contact = max(outcomes.days_of(chart, EventKind.CONTACT), default=None)
        events = [e for e in chart.events if e.kind is not EventKind.CONTACT or e.date == latest_contact]
        rows = map(self._row, sorted(events, key=lambda event: event.date))
        parts.append(grid(["Date", "Event", "Pattern", ""], rows) if events else label(_HINT, "muted", True))
        self._body.fill(column(*parts, gap=12))

    def _row(self, event: OutcomeEvent) -> list[str | QWidget]:
        remove = button("Remove", lambda: self._remove(event), "link") if self._open.can_edit else ""
        return [str(event.date), event.kind.capitalize(), (event.pattern or "").capitalize(), remove]

    def _add(self) -> None:
        opened, meaning = self._open, label("", "muted", True)
        patterns = {"": "Not known", **named(Pattern)}
        pattern = Chooser(
            "Pattern", patterns, lambda chosen: meaning.setText(outcomes.PATTERN_MEANINGS.get(chosen, ""))
        )
        kinds = named(EventKind) | {
            EventKind.CONTACT: "Seen alive, nothing new",
            EventKind.SURGERY: "Surgery of the primary",
        }
        kind = Chooser("Event", kinds, lambda chosen: pattern.setEnabled(chosen is EventKind.PROGRESSION))
        pattern.setEnabled(False)
        # Left empty: today's date, kept by oversight, would silently lengthen a survival time.
        day = line_edit("Date", hint="Year-month-day, or today")

        def submit(sheet: Sheet) -> None:
            if not (typed := day.text().strip()):
                sheet.note.error("Give the date.")
                return
            given = kind.value, str(date.today()) if typed.lower() == "today" else typed, pattern.value
            sheet.save(
                lambda: recording.save_record(opened.session, opened.key, parse_event(*given)), opened.reload
            )

        ask(
            self,
            "Outcome",
            [("Event", kind), ("Date", day), ("Pattern", column(pattern, meaning))],
            "Save",
            submit,
        )

    def _remove(self, event: OutcomeEvent) -> None:
        opened = self._open
        confirm(
            self,
            "Remove this entry?",
            f"{summary.event_text(event)}. This is for an entry made by mistake.",
            "Remove",
            lambda: recording.remove_record(opened.session, opened.key, event),
            opened.reload,
        )
