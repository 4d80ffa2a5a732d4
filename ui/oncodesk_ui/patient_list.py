"""Finding a patient."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QHeaderView, QLineEdit, QWidget

from oncodesk.workflows import patients
from oncodesk.workflows.patients import LIST_LENGTH, Listed
from oncodesk.workflows.session import Session
from oncodesk_ui.identity import edit_identity
from oncodesk_ui.kit import theme
from oncodesk_ui.kit.table import Table
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import Note, button, column, empty, frame, label, line_edit, row
from oncodesk_ui.worklist import show_worklist


class PatientList(QWidget):
    chosen = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._search = line_edit("Search", hint="Search by name, ID or date of birth")
        self._search.addAction(theme.icon("magnify", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self._search.setFixedWidth(420)
        self._search.textChanged.connect(self.refresh)
        self.setFocusProxy(self._search)
        self.table: Table[Listed] = Table(
            "Patients", ["Name", "ID", "Born", "Sex", "Diagnosis", "Latest scan"]
        )
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        for index, width in enumerate((300, 170, 120, 90, 300)):
            self.table.setColumnWidth(index, width)
        self.table.setCursor(Qt.CursorShape.PointingHandCursor)
        self.table.itemClicked.connect(self._open_chosen)
        self._shown_for: str | None = None
        self._empty, self._more, self._note = empty(""), label("", "muted"), Note()
        add = button(
            "New patient",
            lambda: edit_identity(self, session, None, lambda p: self.chosen.emit(p.key)),
            icon="plus",
        )
        add.setEnabled(session.can_edit)
        overdue = button(
            "Follow-up overdue", lambda: show_worklist(self, session, self.chosen.emit), icon="calendar-alert"
        )
        listing = frame(column(self.table, self._empty, margin=8), "panel")
        self.setLayout(
            column(
                row(self._search, self._more, None, overdue, add),
                self._note,
                listing,
                margin=16,
                gap=12,
                grow=listing,
            )
        )

    def refresh(self) -> None:
        text = self._search.text()
        tasks().run(
            self,
            lambda: patients.search(self._session, text),
            lambda found: self._show(text, found),
            self._note.error,
            "search",
        )

    def showEvent(self, event: QShowEvent) -> None:
        # After any saves still waiting, which may rename or delete someone.
        tasks().after_saves(self, self.refresh)

    def _show(self, text: str, found: list[Listed]) -> None:
        self._shown_for = text
        self.table.fill(
            (
                x,
                [
                    x.patient.display_name,
                    x.patient.id,
                    x.patient.birth_date,
                    (x.patient.sex or "").capitalize(),
                    x.diagnosis,
                    x.last_scan,
                ],
            )
            for x in found
        )
        self.table.setVisible(bool(found))
        self._empty.setVisible(not found)
        self._empty.setText(
            f"Nobody matches “{text}”."
            if text
            else "No patients yet. Choose Import, or drop a disc's folder or archive here."
        )
        self._more.setText(
            f"The {LIST_LENGTH} most recent. Type to narrow them down." if len(found) == LIST_LENGTH else ""
        )
        if len(found) == 1 or (found and found[0].patient.id.casefold() == text.strip().casefold()):
            self.table.choose(0)

    def _open_chosen(self) -> None:
        if listed := self.table.chosen:
            self.chosen.emit(listed.patient.key)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._search.clear()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Enter must not open someone who was found by an earlier, shorter search.
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._shown_for == self._search.text():
            self._open_chosen()
        elif event.key() == Qt.Key.Key_Down and self._search.hasFocus():
            self.table.choose(0)
            self.table.setFocus()
