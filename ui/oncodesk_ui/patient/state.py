"""The open patient's record, and the base of every tab that shows it."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from oncodesk.records.chart import Chart
from oncodesk.records.problems import Refusal
from oncodesk.workflows import patients
from oncodesk.workflows.session import Session
from oncodesk_ui.kit.tasks import Failed, tasks

T = TypeVar("T")


class OpenChart(QObject):
    changed = Signal()
    """The chart was read again with no save waiting, and differs; or a save failed, and forms must revert."""
    lost = Signal(str)
    field_requested = Signal(str)
    model_requested = Signal(str)

    def __init__(self, parent: QObject, session: Session, chart: Chart) -> None:
        super().__init__(parent)
        self.session = session
        self.chart = chart
        self.key = chart.patient.key
        self.can_edit = session.can_edit
        self.conventional_units = session.settings.conventional_units
        self._reloads = 0
        self._must_refresh = False

    @property
    def is_saving(self) -> bool:
        return self._reloads > 0

    def edit(
        self,
        owner: QObject,
        change: Callable[[], T],
        failed: Failed,
        done: Callable[[T], object] | None = None,
    ) -> None:
        def fail(message: str) -> None:
            self._must_refresh = True
            failed(message)

        tasks().save(owner, change, done, fail)
        self.reload()

    def revisit(self) -> None:
        """The models in use and the settings may have changed, though the record has not."""
        self.conventional_units = self.session.settings.conventional_units
        self._must_refresh = True
        self.reload()

    def reload(self, _: object = None) -> None:
        """It queues behind the saves, so that it sees them."""
        self._reloads += 1
        tasks().save(self, self._read, self._adopt)

    def _read(self) -> Chart | str:
        try:
            return patients.chart(self.session, self.key)
        except Refusal as refusal:
            return str(refusal)

    def _adopt(self, chart: Chart | str) -> None:
        self._reloads -= 1
        if isinstance(chart, str):
            self.lost.emit(chart)
        elif not self._reloads and (chart != self.chart or self._must_refresh):
            self.chart, self._must_refresh = chart, False
            self.changed.emit()


class ChartTab(QWidget):
    """Refreshed when the record changes, or if hidden, before it is next seen."""

    def __init__(self, open_chart: OpenChart) -> None:
        super().__init__()
        self.open = open_chart
        self._is_stale = True
        open_chart.changed.connect(self._record_changed)

    def refresh(self) -> None:
        raise NotImplementedError

    def focus_field(self, name: str) -> None:
        """Put the keyboard where this input is entered."""

    def _record_changed(self) -> None:
        self._is_stale = not self.isVisible()
        if self.isVisible():
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        if self._is_stale:
            self._is_stale = False
            self.refresh()
