"""Previewing, signing, printing and saving the report."""

import re
from dataclasses import replace
from datetime import date
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtPrintSupport import QPrinter
from PySide6.QtWidgets import QPlainTextEdit

from oncodesk.records.documents import SignedReport
from oncodesk.workflows import reporting
from oncodesk.workflows.reporting import Report
from oncodesk_ui.kit.printing import choose_printer, page_images, print_pdf
from oncodesk_ui.kit.sheet import choose_path
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import Note, Slot, button, column, empty, frame, label, list_box, row, scrolling
from oncodesk_ui.patient.state import ChartTab, OpenChart

_DRAFT, _FOR_PATIENT = "Draft", "One page for the patient"
_PREVIEW_DPI = 105
_TYPING_PAUSE_MS = 900


class ReportsTab(ChartTab):
    def __init__(self, open_chart: OpenChart) -> None:
        super().__init__(open_chart)
        self.report: Report | None = None
        """The one on the screen; None while it is being made."""
        self._versions: list[str | SignedReport] = []
        self._showing: str | SignedReport = _DRAFT
        self._wants_printing = False
        self._record = open_chart.chart
        self._saved_comment = open_chart.chart.comment
        self._list, self._pages, self._note = (
            list_box("Versions"),
            Slot(),
            Note(),
        )
        self._list.currentRowChanged.connect(self._choose)
        self._comment = QPlainTextEdit(
            self._saved_comment,
            readOnly=not open_chart.can_edit,
            tabChangesFocus=True,
        )
        self._comment.setAccessibleName("Comment")
        self._comment.setPlaceholderText("Printed on page one")
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._save_comment)
        self._comment.textChanged.connect(self._typed)
        self._comment.installEventFilter(self)
        self._sign = button("Sign", self._sign_draft, icon="draw-pen")
        self._print = button("Print…", self.print_when_ready, "primary", "printer-outline")
        self._save = button("Save PDF…", self._choose_file, icon="content-save-outline")
        side = frame(
            column(
                label("Versions", "heading"), self._list,
                label("Clinician's comment", "heading"), self._comment, self._note,
                row(self._sign, self._save, self._print), margin=14, gap=10,
            ),
            "side",
        )  # fmt: skip
        side.setFixedWidth(360)
        self.setLayout(row(side, self._pages, gap=0, grow=self._pages))

    def refresh(self) -> None:
        chart = self.open.chart
        if not self._pause.isActive() and chart.comment != self._comment.toPlainText():
            self._comment.blockSignals(True)
            self._comment.setPlainText(chart.comment)
            self._comment.blockSignals(False)
        self._saved_comment = chart.comment
        # After an edit, Print must not give the version that was signed before it.
        if isinstance(self._showing, SignedReport) and replace(self._record, reports=chart.reports) != chart:
            self._showing = _DRAFT
            self._note.clear()
        self._record = chart
        self._versions = [_DRAFT, _FOR_PATIENT, *reversed(chart.reports)]
        self._list.blockSignals(True)
        self._list.clear()
        self._list.addItems(
            [
                v
                if isinstance(v, str)
                else f"Version {v.version}\n{v.signed_by}, {v.signed_at:%Y-%m-%d %H:%M}"
                for v in self._versions
            ]
        )
        self._list.setCurrentRow(
            self._versions.index(self._showing) if self._showing in self._versions else 0
        )
        self._list.blockSignals(False)
        self._choose(self._list.currentRow())

    def _choose(self, index: int) -> None:
        session, chart, version = self.open.session, self.open.chart, self._versions[index]
        scale = self.devicePixelRatioF()

        def work() -> tuple[Report, list[QImage]]:
            if isinstance(version, SignedReport):
                report = reporting.reprint(session, chart.patient.key, version)
            else:
                report = reporting.draft(session, chart, for_patient=version == _FOR_PATIENT)
            return report, list(page_images(report.pdf, _PREVIEW_DPI * scale))

        self._showing = version
        self._set_report(None)
        self._pages.fill(empty("Making the report…"))
        tasks().run(self, work, lambda made: self._show(*made, scale), self._failed, "report")

    def _show(self, report: Report, pages: list[QImage], scale: float) -> None:
        sheets = []
        for number, image in enumerate(pages, 1):
            image.setDevicePixelRatio(scale)
            sheets.append(label())
            sheets[-1].setPixmap(QPixmap.fromImage(image))
            sheets[-1].setAlignment(Qt.AlignmentFlag.AlignHCenter)
            sheets[-1].setAccessibleName(f"Page {number}")
        self._pages.fill(scrolling(column(*sheets, None, margin=14, gap=14)))
        self._set_report(report)
        if self._wants_printing:
            self.print_when_ready()

    def _failed(self, message: str) -> None:
        self._wants_printing = False
        self._pages.fill(column(Note(message, "error"), None, margin=12))

    def _set_report(self, report: Report | None) -> None:
        self.report = report
        self._sign.setEnabled(bool(report) and self._showing == _DRAFT and self.open.can_edit)
        self._save.setEnabled(bool(report))

    def _typed(self) -> None:
        # What is on the screen no longer has the comment, so it must not be signed or printed.
        tasks().cancel(self, "report")
        self._set_report(None)
        self._showing = _DRAFT
        self._pause.start()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut and self._pause.isActive():
            self._save_comment()
        return False

    def _save_comment(self) -> None:
        opened, seen, text = self.open, self._saved_comment, self._comment.toPlainText()

        def failed(message: str) -> None:
            self._note.error(f"{message}\n\nYours was: {text[:500]}")

        self._pause.stop()
        self._note.clear()
        if text == seen:
            self.refresh()
        else:
            self._saved_comment = text
            opened.edit(self, lambda: reporting.save_comment(opened.session, opened.key, seen, text), failed)

    def _sign_draft(self) -> None:
        opened, seen = self.open, self.report

        def signed(report: Report) -> None:
            assert report.signed
            self._showing = report.signed
            self._note.say(f"Signed as version {report.signed.version}. It can no longer change.")
            if report.signed in opened.chart.reports:
                self.refresh()

        self._set_report(None)
        opened.edit(
            self, lambda: reporting.sign(opened.session, opened.key, as_seen=seen), self._note.error, signed
        )

    def print_when_ready(self) -> None:
        # Behind any save still on its way, which would make the report on the screen out of date.
        self._wants_printing = True
        tasks().after_saves(self, self._offer_printer)

    def _offer_printer(self) -> None:
        if (report := self.report) and self._wants_printing:
            self._wants_printing = False
            if self.isVisible():
                choose_printer(
                    self, lambda printer: self._print_on(printer, report), self.open.session.settings.paper
                )

    def _print_on(self, printer: QPrinter, report: Report) -> None:
        session = self.open.session

        def work() -> None:
            reporting.note_printing(session, report)
            print_pdf(report.pdf, printer)

        tasks().save(self, work, lambda _: self._note.say("Sent to the printer."), self._note.error)

    def _choose_file(self) -> None:
        session, report = self.open.session, self.report
        assert report

        def save(path: Path) -> None:
            tasks().save(
                self,
                lambda: reporting.save_pdf(session, report, path),
                lambda _: self._note.say(f"Saved {path}."),
                self._note.error,
            )

        safe_id = re.sub(r"[^\w-]+", "_", self.open.chart.patient.id)[:60]
        choose_path(self, "Save the report", save, save_as=f"report-{safe_id}-{date.today()}.pdf")
