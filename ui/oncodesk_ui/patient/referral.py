"""The three things that decide which models apply, asked for at once."""

from datetime import date

from PySide6.QtWidgets import QWidget

from oncodesk.clinical.fields import Choice, all_fields
from oncodesk.workflows import recording
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import Chooser, Note, button, column, label, panel, row
from oncodesk_ui.patient.state import OpenChart
from oncodesk_ui.patient.treatments import drugs_edit

_WIDTHS = {"diagnosis": 340, "stage": 90}
_HINT = "The treatment is saved as planned, first-line and palliative. For any other, use the Overview."


class ReferralForm(QWidget):
    def __init__(self, open_chart: OpenChart) -> None:
        super().__init__()
        self._open, self._note, self._drugs = open_chart, Note(), drugs_edit("Planned treatment")
        self._choosers = {name: self._chooser(name) for name in _WIDTHS}
        fields = [*self._choosers.values(), self._drugs]
        captioned = [column(label(field.accessibleName(), "muted"), field, gap=3) for field in fields]
        save = column(None, button("Save", self._save, "primary"))
        entries = row(*captioned, save, gap=12, grow=captioned[-1])
        self.setLayout(column(panel("Start with the referral", entries, label(_HINT, "muted"), self._note)))
        self._drugs.returnPressed.connect(self._save)
        self.setFocusProxy(fields[0])

    def _chooser(self, name: str) -> Chooser:
        entry = all_fields()[name]
        assert isinstance(entry, Choice)
        chooser = Chooser(entry.label, {"": "—"} | entry.choices).show_value(self._open.chart.choice(name))
        chooser.setFixedWidth(_WIDTHS[name])
        return chooser

    def _save(self) -> None:
        opened = self._open
        typed = {name: chooser.value for name, chooser in self._choosers.items()}
        typed["treatment"] = self._drugs.text().strip()
        pairs = [(name, text) for name, text in typed.items() if text]
        # Not through `edit`, whose failure rebuilds the tab and so would lose what was typed.
        tasks().save(
            self,
            lambda: recording.record(opened.session, opened.key, pairs, date.today()),
            None,
            self._note.error,
        )
        opened.reload()
