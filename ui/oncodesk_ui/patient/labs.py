"""One day's laboratory results as a form, and each test's history beside it."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QWidget

from oncodesk.clinical.derived import is_calculated, results_of
from oncodesk.clinical.entries import parse_observation
from oncodesk.clinical.fields import Quantity, lab_tests, pretty_unit
from oncodesk.clinical.numbers import written
from oncodesk.clinical.tables import spelling_key
from oncodesk.records.clinical import Observation
from oncodesk.records.problems import Refusal
from oncodesk.workflows import recording
from oncodesk_ui.admin.settings import UNIT_SYSTEMS
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import (
    Chooser,
    column,
    frame,
    grid,
    label,
    line_edit,
    row,
    scrolling,
)
from oncodesk_ui.patient.fields import CheckedEdit, DayEdit, entered_text
from oncodesk_ui.patient.lab_history import LabHistory, LabWords
from oncodesk_ui.patient.state import ChartTab, OpenChart


class _Row:
    """One test's line of the form."""

    def __init__(self, test: Quantity, edit: CheckedEdit) -> None:
        self.test, self.edit = test, edit
        self.unit, self.flag, self.reference = label(look="muted"), label(look="warning"), label(look="muted")
        self.cells: list[QWidget] = [label(test.label), edit, self.unit, self.flag, self.reference]
        self.reported: list[Observation | None] = [None]
        edit.setFixedWidth(92)
        edit.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.flag.setFixedWidth(54)

    def matches(self, words: str) -> bool:
        return any(
            spelling_key(words) in spelling_key(name)
            for name in (self.test.label, self.test.name, *self.test.aliases)
        )


class LabsTab(ChartTab):
    def __init__(self, open_chart: OpenChart) -> None:
        super().__init__(open_chart)
        self._conventional = open_chart.conventional_units
        self._day = DayEdit("Taken on")
        self._day.changed.connect(self._start_afresh)
        self._filter = line_edit("Find a test", hint="Find a test")
        self._filter.textChanged.connect(self._narrow)
        self._filter.returnPressed.connect(self._focus_first_match)
        units = Chooser("Units", UNIT_SYSTEMS, self._set_units).show_value(self._conventional)
        units.setFixedWidth(170)
        self._rows = {name: self._new_row(test) for name, test in lab_tests().items()}
        self._headings: dict[str, QWidget] = {}
        self._grid = grid(["", "Result", "", "", "Reference"], [])
        self._grid.setSpacing(3)
        self._grid.setHorizontalSpacing(12)
        self._sheet = scrolling(column(self._grid, None))
        tasks().after_saves(self, self._lay_out_next_group)
        entry = frame(
            column(
                row(self._day, self._filter, units, gap=12),
                self._day.edit.error,
                self._sheet,
                margin=14,
                gap=10,
            ),
            "panel",
        )

        self._history = LabHistory(self._words, self._day.show_day)
        layout = row(entry, self._history, margin=12, gap=12)
        layout.setStretch(0, 5)
        layout.setStretch(1, 3)
        self.setLayout(layout)

    def _new_row(self, test: Quantity) -> _Row:
        edit = CheckedEdit(test.label, lambda text: self._save(test, text))
        edit.setReadOnly(not self.open.can_edit)
        edit.setObjectName(test.name)
        edit.installEventFilter(self)
        return _Row(test, edit)

    def _lay_out_next_group(self) -> None:
        """One at a time, with the window free in between: all fifty tests at once would make it stall."""
        group = next(
            (line.test.group for line in self._rows.values() if line.test.group not in self._headings), None
        )
        if group is None:
            return
        layout = self._grid
        self._headings[group] = label(group.capitalize(), "heading")
        layout.addWidget(self._headings[group], layout.rowCount() if len(self._headings) > 1 else 0, 0)
        for line in (line for line in self._rows.values() if line.test.group == group):
            y = layout.rowCount()
            for x, cell in enumerate(line.cells):
                layout.addWidget(cell, y, x)
            layout.addWidget(line.edit.error, y + 1, 1, 1, 5)
        tasks().after_saves(self, self._lay_out_next_group)

    def refresh(self) -> None:
        try:
            day = self._day.day()
        except Refusal:
            return
        words = self._words
        for name, line in self._rows.items():
            test, results = line.test, results_of(words.chart, name)
            on_the_day = next((result for result in reversed(results) if result.date == day), None)
            calculated = on_the_day if on_the_day and is_calculated(on_the_day) else None
            line.reported[0] = None if calculated else on_the_day
            line.edit.show_saved(entered_text(test, line.reported[0], words.conventional))
            line.edit.setPlaceholderText(f"= {written(float(calculated.value))}" if calculated else "")
            line.unit.setText(pretty_unit(words.unit(test)))
            line.flag.setText(words.flag(test, on_the_day))
            line.reference.setText(" to ".join(map(written, words.reference(test))))
        self._history.refresh(words)

    @property
    def _words(self) -> LabWords:
        return LabWords(self.open.chart, self._conventional)

    def _save(self, test: Quantity, text: str) -> None:
        opened, line, day = self.open, self._rows[test.name], self._day.day()
        new = parse_observation(test.name, text, day, test.display_unit(self._conventional)) if text else None
        seen = line.reported

        def change() -> None:
            seen[0] = recording.set_result(opened.session, opened.key, test.name, day, seen[0], new)

        opened.edit(self, change, line.edit.save_failed, lambda _: self.refresh())

    def _set_units(self, conventional: bool) -> None:
        self._conventional = conventional
        self._start_afresh()

    def _start_afresh(self) -> None:
        """What was typed for one day, or in one unit, must not stand under another."""
        for line in self._rows.values():
            line.edit.refuse("")
            line.reported = [None]
        self.refresh()

    def _narrow(self, words: str) -> None:
        for line in (line for line in self._rows.values() if line.test.group in self._headings):
            for cell in line.cells:
                cell.setVisible(line.matches(words))
        for group, heading in self._headings.items():
            heading.setVisible(
                any(line.matches(words) for line in self._rows.values() if line.test.group == group)
            )

    def _focus_first_match(self) -> None:
        if line := next((line for line in self._rows.values() if line.matches(self._filter.text())), None):
            line.edit.setFocus()

    def focus_field(self, name: str) -> None:
        self._filter.clear()
        if not self._rows[name].edit.isVisible():  # its group is not laid out yet
            tasks().after_saves(self, lambda: self.focus_field(name) if self.isVisible() else None)
            return
        self._rows[name].edit.setFocus()
        self._sheet.ensureWidgetVisible(self._rows[name].edit, 0, 150)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn:
            self._history.show_test(lab_tests()[watched.objectName()])
        return False
