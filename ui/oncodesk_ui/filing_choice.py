"""Choosing whose record something from outside goes into."""

from PySide6.QtCore import Signal

from oncodesk.records.patient import Patient
from oncodesk.workflows.filing import Filing
from oncodesk.workflows.session import Session
from oncodesk_ui.identity import described, pick_patient
from oncodesk_ui.kit.widgets import Chooser, Note

UNDECIDED, LEAVE_OUT, _SOMEONE_ELSE = "undecided", "leave out", "someone else"


class FilingChoice(Chooser):
    """Whose record an incoming identity goes into. Where the two disagree, nothing is chosen for the user."""

    changed = Signal()

    def __init__(self, session: Session, filing: Filing, open_patient: Patient | None, note: Note) -> None:
        self._filing, self._session, self._note = filing, session, note
        self._is_named = bool(filing.identity.id or filing.identity.name)
        self._known = list(dict.fromkeys(filter(None, [filing.match, *filing.candidates, open_patient])))
        super().__init__("File under", self._options(), self._chosen)
        self.select(filing.proposed or UNDECIDED)

    def _options(self) -> dict[object, str]:
        filing = self._filing
        new: dict[object, str] = {filing.new_patient: f"A new patient, with the ID {filing.new_patient.id}"}
        return {
            **({} if filing.proposed else {UNDECIDED: "Choose…"}),
            **{patient: described(patient) for patient in self._known},
            **(new if self._is_named or filing.proposed else {}),
            _SOMEONE_ELSE: "Another patient…",
            LEAVE_OUT: "Do not import",
        }

    def _chosen(self, value: object) -> None:
        if value != _SOMEONE_ELSE:
            self.select(value)
            return
        self.select(self._selected)
        subject = described(self._filing.identity) if self._is_named else "this"
        text = f"Whose record does {subject} belong in?"
        pick_patient(self, self._session, "File under another patient", text, "", self.select)

    def select(self, value: object) -> None:
        if isinstance(value, Patient) and value not in self._options():
            self._known.append(value)
            self.set_options(self._options())
        self._selected = value
        self.show_value(value)
        remarks = self._filing.remarks(value) if isinstance(value, Patient) else []
        conflict = self._filing.conflict if self._is_named or value == UNDECIDED else None
        self._note.say(" ".join(filter(None, [conflict, *remarks])), "warning")
        self.changed.emit()
