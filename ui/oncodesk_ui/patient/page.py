"""The patient's banner, which is always in view, and the tabs under it."""

from functools import partial

from PySide6.QtCore import QEvent, Signal
from PySide6.QtWidgets import QMenu, QSizePolicy, QStackedWidget, QTabBar, QWidget

from oncodesk.clinical.fields import all_fields, lab_tests
from oncodesk.clinical.inputs import SAMPLE_GROUPS
from oncodesk.records.chart import Chart
from oncodesk.report import summary
from oncodesk.workflows.session import Session
from oncodesk.workflows.situations import OUTLINE
from oncodesk_ui.export_sheet import ExportSheet
from oncodesk_ui.identity import edit_identity
from oncodesk_ui.kit.widgets import Note, button, column, frame, label, row, shortcut, tool_button
from oncodesk_ui.patient import refiling
from oncodesk_ui.patient.genomics import GenomicsTab
from oncodesk_ui.patient.labs import LabsTab
from oncodesk_ui.patient.overview import OverviewTab
from oncodesk_ui.patient.reports import ReportsTab
from oncodesk_ui.patient.risk import RiskTab
from oncodesk_ui.patient.state import ChartTab, OpenChart
from oncodesk_ui.viewer.tab import ImagingTab

TABS: dict[str, type[ChartTab]] = {
    "Overview": OverviewTab,
    "Imaging": ImagingTab,
    "Labs": LabsTab,
    "Genomics": GenomicsTab,
    "Risk": RiskTab,
    "Reports": ReportsTab,
}


class PatientPage(QWidget):
    close_requested = Signal()
    patient_requested = Signal(str)

    def __init__(self, session: Session, chart: Chart, first_tab: str) -> None:
        super().__init__()
        self.open = OpenChart(self, session, chart)
        self._tabs: dict[str, ChartTab] = {}
        self._bar, self._pages, self._note = (
            QTabBar(expanding=False, usesScrollButtons=False),
            QStackedWidget(),
            Note(),
        )
        for number, name in enumerate(TABS, 1):
            self._bar.addTab(name)
            shortcut(self, f"Ctrl+{number}", partial(self.show_tab, name))
        self._name, self._identifiers, self._disease = label(look="title"), label(), label(look="muted")
        self._disease.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._name.setMaximumWidth(560)
        self.setLayout(column(self._banner(), self._note, self._pages, gap=0, grow=self._pages))
        self._bar.currentChanged.connect(lambda index: self.show_tab(self._bar.tabText(index)))
        self.open.changed.connect(self._show_identity)
        self.open.field_requested.connect(self.go_to_field)
        self.open.lost.connect(self._lost)
        self._show_identity()
        self.show_tab(first_tab)

    def _banner(self) -> QWidget:
        more, menu = button("Patient", None, "quiet", "dots-horizontal"), QMenu(self)
        menu.addAction("Edit details…", self._edit_details)
        menu.addAction("Export…", lambda: ExportSheet(self, self.open.session, self.open.chart.patient))
        menu.addAction(
            "Merge into another patient…",
            lambda: refiling.merge(self, self.open, self.patient_requested.emit),
        )
        menu.addAction("Delete…", lambda: refiling.delete(self, self.open, self.close_requested.emit))
        more.setMenu(menu)
        more.setEnabled(self.open.can_edit)
        printer = button("Print report", self._print, icon="printer-outline")
        shortcut(printer, "Ctrl+P", printer.click)
        synthetic = (
            [column(None, label("Synthetic", "warning-badge"), None)]
            if self.open.chart.patient.synthetic
            else []
        )
        back = tool_button("arrow-left", "All patients", self.close_requested.emit, "Alt+Left")
        identity = row(
            back, self._name, *synthetic, self._identifiers, self._disease, gap=14, grow=self._disease
        )
        layout = column(identity, row(self._bar, None, more, printer), gap=2)
        layout.setContentsMargins(8, 6, 12, 0)
        return frame(layout, "bar")

    def _show_identity(self) -> None:
        chart = self.open.chart
        self._name.setText(chart.patient.display_name)
        self._identifiers.setText("   ·   ".join(summary.identifiers(chart)))
        self._disease.setText(
            "   ·   ".join(filter(None, [summary.diagnosis(chart), summary.open_treatments(chart)]))
        )

    @property
    def tab_name(self) -> str:
        return self._bar.tabText(self._bar.currentIndex())

    def show_tab(self, name: str) -> ChartTab:
        """A tab is built when it is first wanted."""
        if name not in self._tabs:
            self._tabs[name] = TABS[name](self.open)
            self._pages.addWidget(self._tabs[name])
        self._bar.setCurrentIndex(list(TABS).index(name))
        self._pages.setCurrentWidget(self._tabs[name])
        self.open.reload()
        return self._tabs[name]

    def go_to_field(self, name: str) -> None:
        entry = all_fields().get(name)
        if name == "sex" or (name == "age" and self.open.chart.patient.birth_date):
            self._edit_details()
        elif name == OUTLINE:
            self.show_tab("Imaging")
        elif name in lab_tests():
            self.show_tab("Labs").focus_field(name)
        elif name.startswith("egfr_") or (entry and entry.group in SAMPLE_GROUPS):
            self.show_tab("Genomics").focus_field(name)
        else:
            self.show_tab("Overview").focus_field("diagnosis" if name == "tumour_type" else name)

    def event(self, event: QEvent) -> bool:
        # The command line or a second window may have changed the record meanwhile, or behind the lock.
        if event.type() in (QEvent.Type.WindowActivate, QEvent.Type.EnabledChange) and self.isEnabled():
            self.open.reload()
        return super().event(event)

    def _lost(self, message: str) -> None:
        self._note.error(message)
        self._pages.hide()

    def _print(self) -> None:
        if field := self.focusWidget():
            field.clearFocus()
        reports = self.show_tab("Reports")
        assert isinstance(reports, ReportsTab)
        reports.print_when_ready()

    def _edit_details(self) -> None:
        edit_identity(self, self.open.session, self.open.chart.patient, self.open.reload)
