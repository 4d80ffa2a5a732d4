"""The latest result of every test, and the course of one."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QHeaderView, QWidget

from oncodesk.clinical.derived import is_calculated, results_of
from oncodesk.clinical.fields import Quantity, lab_tests, pretty_unit, with_unit
from oncodesk.clinical.numbers import written
from oncodesk.records.chart import Chart
from oncodesk.records.clinical import Observation
from oncodesk_ui.kit.table import Table
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import Slot, column, empty, frame, label, panel
from oncodesk_ui.patient.fields import entered_text
from oncodesk_ui.patient.plots import TrendPlot

_FLAGS = {"low": "▼ Low", "high": "▲ High", None: ""}


@dataclass(frozen=True)
class LabWords:
    """One patient's results as text, in one system of units."""

    chart: Chart
    conventional: bool

    def unit(self, test: Quantity) -> str:
        return test.display_unit(self.conventional)

    def number(self, test: Quantity, result: Observation) -> str:
        return (
            written(float(result.value))
            if is_calculated(result)
            else entered_text(test, result, self.conventional)
        )

    def flag(self, test: Quantity, result: Observation | None) -> str:
        return (
            _FLAGS[test.flag(float(result.value), result.comparator, self.chart.patient.sex)]
            if result
            else ""
        )

    def reference(self, test: Quantity) -> list[float]:
        return [
            limit / test.factor(self.unit(test)) for limit in test.reference_for(self.chart.patient.sex) or ()
        ]


class LabHistory(QWidget):
    def __init__(self, words: LabWords, day_opened: Callable[[date], object]) -> None:
        super().__init__()
        self._words = words
        self._test: Quantity | None = None
        self._latest: Table[Quantity] = Table("Latest results", ["Test", "Result", "", "Date"])
        # A long name gives way, so that the date is never cut off.
        self._latest.header().setStretchLastSection(False)
        self._latest.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._latest.itemSelectionChanged.connect(lambda: self.show_test(self._latest.chosen))
        self._history: Table[Observation] = Table(
            "History", ["Date", "Result", "", ""], lambda r: day_opened(r.date)
        )
        self._title, self._trend = label(look="heading"), Slot()
        self._trend.setFixedHeight(150)
        self._nothing = empty("No results yet. Type one on the left, or import a file.")
        listing = column(self._latest, self._nothing)
        self._course = frame(column(self._title, self._trend, self._history, margin=14), "panel")
        self.setLayout(column(panel("Latest results", listing, grow=listing), self._course, gap=12))
        self.setMinimumWidth(540)

    def refresh(self, words: LabWords) -> None:
        """The newest first, and among one day's those out of range."""
        self._words = words
        latest = [
            (test, results[-1])
            for test in lab_tests().values()
            if (results := results_of(words.chart, test.name))
        ]
        latest.sort(key=lambda pair: (pair[1].date, bool(words.flag(*pair))), reverse=True)
        with QSignalBlocker(self._latest):
            self._latest.fill(
                (
                    test,
                    [
                        test.label,
                        with_unit(words.number(test, result), words.unit(test)),
                        words.flag(test, result),
                        result.date,
                    ],
                )
                for test, result in latest
            )
        self._latest.setVisible(bool(latest))
        self._nothing.setVisible(not latest)
        self.show_test(self._test or (latest[0][0] if latest else None))

    def show_test(self, test: Quantity | None) -> None:
        self._test, words = test, self._words
        results = results_of(words.chart, test.name) if test else []
        withdrawn = [o for o in words.chart.observations if test and o.name == test.name and o.withdrawn]
        self._course.setVisible(bool(results or withdrawn))
        self._trend.fill(None)
        tasks().cancel(self, "trend")
        if test is None:
            return
        unit = words.unit(test)
        self._title.setText(test.label + (f", {pretty_unit(unit)}" if unit else ""))
        self._history.fill(
            (
                r,
                [
                    r.date,
                    words.number(test, r),
                    words.flag(test, r),
                    "Withdrawn" if r.withdrawn else "Calculated" * is_calculated(r),
                ],
            )
            for r in sorted(
                results + withdrawn, key=lambda result: (result.date, not result.withdrawn), reverse=True
            )
        )
        if results:
            values = [float(result.value) / test.factor(unit) for result in results]
            days, shown = [r.date for r in results], [words.number(test, r) for r in results]
            plot = partial(TrendPlot, days, values, shown, words.reference(test))
            # A moment later, so that typing in the form never waits for it.
            tasks().run(self, lambda: None, lambda _: self._trend.fill(plot()), channel="trend")
