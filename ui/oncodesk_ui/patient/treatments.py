"""The treatments considered, planned, given and ended."""

from contextlib import suppress
from dataclasses import replace
from datetime import date

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from oncodesk.clinical.baseline import is_systemic
from oncodesk.clinical.drugs import drug_classes, parse_drugs
from oncodesk.clinical.entries import MAX_LINE, parse_treatment
from oncodesk.records.clinical import Intent, StopReason, Treatment, TreatmentStatus
from oncodesk.records.problems import Refusal
from oncodesk.workflows import recording
from oncodesk_ui.kit.sheet import Sheet, ask, confirm
from oncodesk_ui.kit.widgets import Chooser, Slot, button, column, grid, label, line_edit, named, panel
from oncodesk_ui.patient.state import OpenChart


def drugs_edit(name: str, text: str = "") -> QLineEdit:
    field = line_edit(name, text, "gefitinib, or nivolumab + FOLFOX")
    completer = QCompleter(sorted(drug_classes()), field, caseSensitivity=Qt.CaseSensitivity.CaseInsensitive)
    completer.setCompletionMode(QCompleter.CompletionMode.InlineCompletion)
    field.setCompleter(completer)
    return field


class Treatments(QWidget):
    def __init__(self, open_chart: OpenChart) -> None:
        super().__init__()
        self._open, self._rows = open_chart, Slot()
        add = button("Add treatment", lambda: self._edit(None), icon="plus")
        add.setEnabled(open_chart.can_edit)
        self.setFocusProxy(add)
        self.setLayout(column(panel("Treatments", self._rows, beside=[add])))

    def refresh(self) -> None:
        treatments = self._open.chart.treatments
        header = ["Drugs", "Line", "Status", "Intent", "Start", "End", "", ""]
        hint = "None yet. Add the one you are considering: the risks depend on it."
        self._rows.fill(
            grid(header, map(self._row, treatments)) if treatments else label(hint, "muted", True)
        )

    def _row(self, treatment: Treatment) -> list[str | QWidget]:
        links = [
            button("Edit", lambda: self._edit(treatment), "link"),
            button("Remove", lambda: self._remove(treatment), "link"),
        ]
        return [
            label(treatment.name, "strong", wrap=len(treatment.name) > 40),
            str(treatment.line),
            treatment.status.capitalize() + (f": {treatment.stop_reason}" if treatment.stop_reason else ""),
            treatment.intent.capitalize(),
            str(treatment.start or ""),
            str(treatment.end or ""),
            *(links if self._open.can_edit else []),
        ]

    def _edit(self, treatment: Treatment | None) -> None:
        opened = self._open
        courses = (t for t in opened.chart.treatments if t.has_begun and is_systemic(t))
        given = max((t.line for t in courses if t.intent is Intent.PALLIATIVE), default=0)
        before = treatment or Treatment(drugs=(), line=min(given + 1, MAX_LINE))
        drugs = drugs_edit("Drugs", before.name)
        line = Chooser("Line", {n: str(n) for n in range(1, MAX_LINE + 1)}).show_value(before.line)
        status = Chooser("Status", named(TreatmentStatus)).show_value(before.status)
        intent = Chooser("Intent", named(Intent)).show_value(before.intent)
        start, end = (
            line_edit("Start", str(before.start or ""), "Year-month-day"),
            line_edit("End", str(before.end or ""), "Year-month-day"),
        )
        reason = Chooser("Why it stopped", {"": "Not stated", **named(StopReason)}).show_value(
            before.stop_reason
        )

        def keep_radiotherapy_in_its_line(text: str) -> None:
            with suppress(Refusal):
                if not (treatment or is_systemic(Treatment(drugs=parse_drugs(text)))):
                    line.show_value(max(given, 1))

        drugs.textChanged.connect(keep_radiotherapy_in_its_line)

        def submit(sheet: Sheet) -> None:
            typed = {
                "treatment": drugs.text(),
                "line": str(line.value),
                "treatment_status": status.value,
                "intent": intent.value,
                "stop_reason": reason.value,
            }
            typed |= {"treatment_start": start.text().strip(), "treatment_end": end.text().strip()}

            def change() -> None:
                parsed = parse_treatment(typed, date.today())
                if parsed.has_begun and not typed["treatment_start"]:
                    raise Refusal("Give the day it started: the models use only values from before then.")
                recording.save_record(
                    opened.session, opened.key, replace(parsed, key=before.key, revision=before.revision)
                )

            sheet.save(change, opened.reload)

        rows = [
            (field.accessibleName(), field) for field in (drugs, line, status, intent, start, end, reason)
        ]
        ask(self, "Treatment", rows, "Save", submit)

    def _remove(self, treatment: Treatment) -> None:
        opened, text = (
            self._open,
            "This is for a treatment entered by mistake. One that has stopped should be marked as ended.",
        )
        confirm(
            self,
            f"Remove {treatment.name}?",
            text,
            "Remove",
            lambda: recording.remove_record(opened.session, opened.key, treatment),
            opened.reload,
        )
