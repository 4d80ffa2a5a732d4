"""Form fields that know their unit and range, and save themselves."""

import math
from collections.abc import Callable, Iterable
from datetime import date
from functools import partial

import shiboken6
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLabel, QLineEdit, QWidget

from oncodesk.clinical.dates import parse_past_date
from oncodesk.clinical.entries import parse_observation
from oncodesk.clinical.fields import Choice, Quantity, all_fields, pretty_unit
from oncodesk.clinical.inputs import SAMPLE_GROUPS
from oncodesk.clinical.numbers import written
from oncodesk.records.clinical import Observation
from oncodesk.records.problems import Refusal
from oncodesk.workflows import recording
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import Chooser, column, form, label, row, set_look
from oncodesk_ui.patient.state import OpenChart

ENTERED_DIGITS = 6


def _show_error(place: QLabel, message: str) -> None:
    place.setText(message)
    place.setVisible(bool(message))


class CheckedEdit(QLineEdit):
    """When it is left with changed text, `accept` takes the text or refuses it.

    A refusal shows in `error`.
    """

    def __init__(self, name: str, accept: Callable[[str], object], is_saved: bool = True) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.error = label(look="error", wrap=True)
        self.error.hide()
        self.is_refused = False
        self._accept, self._is_saved = accept, is_saved
        self.editingFinished.connect(self._finish)

    def show_saved(self, text: str) -> None:
        """Never over what the user is typing, or has yet to correct."""
        if not (self.isModified() or self.is_refused) and text != self.text():
            self.setText(text)
            if self.hasFocus():
                self.selectAll()

    def refuse(self, message: str) -> None:
        """The text stays, to be corrected."""
        self.is_refused = bool(message)
        _show_error(self.error, message and f"Not saved. {message}")
        set_look(self, "invalid" if message else "")

    def save_failed(self, message: str) -> None:
        """The text goes back to what the store holds."""
        _show_error(self.error, message)

    def _finish(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.refuse("")
            try:
                self._accept(self.text().strip())
            except Refusal as refusal:
                self.refuse(str(refusal))
                if self._is_saved:
                    tasks().after_saves(tasks(), partial(self._tell_if_left, str(refusal)))

    def _tell_if_left(self, message: str) -> None:
        """Whoever left the field by leaving its screen has not seen it turn red."""
        if not (shiboken6.isValid(self) and self.isVisible()):
            tasks().unheard.emit(message)


class DayEdit(QWidget):
    """The date that a form's values are for."""

    changed = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self._day = date.today()
        self.edit = CheckedEdit(name, lambda text: self.show_day(parse_past_date(text)), is_saved=False)
        self.edit.setFixedWidth(120)
        self.edit.setText(str(self._day))
        self.setLayout(row(label(name, "muted"), self.edit))

    def day(self) -> date:
        if self.edit.is_refused:
            raise Refusal(f"Correct “{self.edit.accessibleName()}” first.")
        return self._day

    def show_day(self, day: date) -> None:
        self._day = day
        self.edit.refuse("")
        self.edit.setText(str(day))
        self.changed.emit()


def entered_text(entry: Quantity, observation: Observation | None, conventional: bool = False) -> str:
    if observation is None:
        return ""
    number = float(observation.value) / entry.factor(entry.display_unit(conventional))
    # As it was typed or sent. A conversion's further digits were never measured.
    exact = written(number, ENTERED_DIGITS)
    return observation.comparator + (exact if math.isclose(float(exact), number) else written(number))


class FieldEditor(QWidget):
    """The present value of one clinical field."""

    def __init__(self, open_chart: OpenChart, entry: Choice | Quantity, day: Callable[[], date]) -> None:
        super().__init__()
        self._open, self._entry, self._day = open_chart, entry, day
        self._seen: list[Observation | None] = [None]
        self._input: Chooser | CheckedEdit
        # A sample's result is used only for treatments after its date, so the date has to be seen.
        self._dated = label(look="muted")
        dated = [self._dated] if entry.group in SAMPLE_GROUPS else []
        if isinstance(entry, Choice):
            self._input = Chooser(entry.label, {"": "—"} | entry.choices, self._choose)
            self._error = label(look="error", wrap=True)
            self._error.hide()
            self.setLayout(column(row(self._input, *dated, grow=self._input), self._error, gap=2))
        else:
            self._input = CheckedEdit(entry.label, self._save)
            self._input.setFixedWidth(90)
            self._error = self._input.error
            self.setLayout(
                column(
                    row(self._input, label(pretty_unit(entry.unit), "muted"), None, *dated),
                    self._error,
                    gap=2,
                )
            )
        self.setFocusProxy(self._input)
        self._input.setEnabled(open_chart.can_edit)

    def refresh(self) -> None:
        self._seen[0] = latest = self._open.chart.latest(self._entry.name)
        self._input.setToolTip(f"Dated {latest.date}" if latest else "")
        self._dated.setText(str(latest.date) if latest else "")
        if isinstance(self._input, Chooser):
            self._input.show_value(latest.value if latest else "")
        elif isinstance(self._entry, Quantity):
            self._input.show_saved(entered_text(self._entry, latest))

    def _choose(self, value: str) -> None:
        self._show_error("")
        try:
            self._save(value)
        except Refusal as refusal:
            self._show_error(str(refusal))
            self.refresh()

    def _save(self, text: str) -> None:
        opened, name, seen = self._open, self._entry.name, self._seen
        new = parse_observation(name, text, self._day()) if text else None

        def change() -> None:
            # Updated here and not on the next refresh, so that a quick second change is no conflict.
            seen[0] = recording.set_field(opened.session, opened.key, name, seen[0], new)

        opened.edit(self, change, self._show_error)

    def _show_error(self, message: str) -> None:
        _show_error(self._error, message)


class FieldForm(QWidget):
    def __init__(
        self, open_chart: OpenChart, names: Iterable[str], day: Callable[[], date] = date.today
    ) -> None:
        super().__init__()
        self.editors = {name: FieldEditor(open_chart, all_fields()[name], day) for name in names}
        self.setLayout(form((all_fields()[name].label, editor) for name, editor in self.editors.items()))

    def refresh(self) -> None:
        for editor in self.editors.values():
            editor.refresh()


def names_in(*groups: str) -> list[str]:
    return [name for name, entry in all_fields().items() if entry.group in groups]
