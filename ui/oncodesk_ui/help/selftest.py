"""The self-test, and its record."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from oncodesk.workflows.selftest.record import Record, Verdict
from oncodesk.workflows.selftest.running import run_selftest
from oncodesk_ui.kit.sheet import Sheet, choose_path
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import Note, column, grid, label, scrolling

_LOOKS = {Verdict.PASSED: "good-badge", Verdict.FAILED: "error-badge", Verdict.SKIPPED: "badge"}


class SelftestSheet(Sheet):
    def __init__(self, near: QWidget) -> None:
        super().__init__(near, "Self-test")
        self.work(run_selftest, self._show)
        self.meanwhile.fill(label("It uses synthetic data, and leaves your store alone.", wrap=True))

    def _show(self, record: Record) -> None:
        failures_first = sorted(record.checks, key=lambda check: check.verdict is not Verdict.FAILED)
        checks = grid(
            [],
            (
                [
                    label(c.verdict.capitalize(), _LOOKS[c.verdict]),
                    c.name,
                    label(c.detail, "muted", wrap=True),
                ]
                for c in failures_first
            ),
        )
        checks.setColumnStretch(0, 0)
        checks.setColumnStretch(2, 1)
        for line, _ in enumerate(record.checks, 1):
            if badge := checks.itemAtPosition(line, 0):
                badge.setAlignment(Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignLeft)
        table = scrolling(column(checks, None))
        table.setFixedHeight(min(450, self.height() - 270))
        self.widen(1040)
        self.present(
            column(Note(record.conclusion, "info" if record.passed else "error"), table),
            "Save the record…",
            lambda: choose_path(
                self,
                "Save the record",
                lambda path: self._save_record(record, path),
                save_as=f"oncodesk-selftest-{record.time:%Y-%m-%d}.txt",
            ),
            leave="Close",
        )

    def _save_record(self, record: Record, path: Path) -> None:
        tasks().save(
            self, lambda: record.save(path), lambda _: self.note.say(f"Saved {path}"), self.note.error
        )
