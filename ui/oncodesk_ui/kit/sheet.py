"""Dialogs. They lie inside the window, so that locking it hides them too and loses nothing typed in them."""

from collections.abc import Callable, Iterable
from pathlib import Path

import shiboken6
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFileDialog, QFrame, QLayout, QLineEdit, QProgressBar, QPushButton, QWidget

from oncodesk.records.progress import Progress
from oncodesk_ui.kit.tasks import Task, tasks
from oncodesk_ui.kit.widgets import Action, Note, Part, Slot, button, column, form, frame, label, row

HOST = "sheet host"
"""The object name of the widget that sheets cover."""


class Sheet(QFrame):
    closed = Signal()

    def __init__(self, near: QWidget, title: str, width: int = 480) -> None:
        host = near
        while host.objectName() != HOST and (parent := host.parentWidget()):
            host = parent
        super().__init__(host)
        self.setProperty("look", "shade")
        self.setAccessibleName(title)
        self.title, self.body, self.note = label(title, "title", wrap=True), Slot(), Note()
        self._buttons = Slot()
        self._default: QPushButton | None = None
        self._card = frame(
            column(self.title, self.body, self.note, self._buttons, margin=20, gap=14), "panel"
        )
        self._card.setFixedWidth(width)
        self.setLayout(column(None, row(None, self._card, None), None, margin=16))
        self._return_focus_to = host.focusWidget()
        self._covered = [
            w for w in host.children() if isinstance(w, QWidget) and w is not self and w.isEnabledTo(host)
        ]
        self._task: Task | None = None
        for widget in self._covered:
            widget.setEnabled(False)
        host.installEventFilter(self)
        self.setGeometry(host.rect())
        self.show()
        self.setFocus()

    def widen(self, width: int) -> None:
        self._card.setFixedWidth(min(width, self.width() - 32))

    def present(
        self,
        body: Part,
        verb: str = "",
        action: Action | None = None,
        look: str = "primary",
        leave: str = "Cancel",
    ) -> None:
        self.body.fill(body)
        self._default = button(verb, action, look) if verb else None
        self._buttons.fill(
            row(None, button(leave, self.dismiss), *([self._default] if self._default else []))
        )
        first = next((w for w in self.body.findChildren(QLineEdit) if w.isVisibleTo(self)), None)
        (first or (look == "primary" and self._default) or self).setFocus()

    def work(
        self, job: Callable[[Progress], object], done: Callable[..., object], failed: Action | None = None
    ) -> None:
        """With a progress bar. Cancel stops it."""
        bar, doing = QProgressBar(textVisible=False, maximum=0), label("Starting…", "muted")
        self.note.clear()
        self.meanwhile = Slot()  # for what the job has found so far
        self.present(column(self.meanwhile, doing, bar))

        def show(step: int, steps: int, what: str) -> None:
            doing.setText(f"{what}: {step:,} of {steps:,}" if steps else f"{what}…")
            bar.setMaximum(steps)
            bar.setValue(step)

        def fail(message: str) -> None:
            failed() if failed else self.present(None, leave="Close")
            self.note.error(message)

        self._task = tasks().run_long(self, job, done, fail, show)

    def save(self, change: Action, then: Callable[..., object] | None = None) -> None:
        """Closes on success; a refusal shows here, beside what was typed."""

        def done(result: object) -> None:
            self.dismiss()
            if then:
                then(result)

        def fail(message: str) -> None:
            self._buttons.setEnabled(True)
            self.note.error(message)

        self._buttons.setEnabled(False)
        tasks().save(self, change, done, fail)

    def dismiss(self) -> None:
        if self._task:
            self._task.cancel()
        for widget in filter(shiboken6.isValid, self._covered):
            widget.setEnabled(True)
        if self._return_focus_to and shiboken6.isValid(self._return_focus_to):
            self._return_focus_to.setFocus()
        self.hide()
        self.closed.emit()
        self.deleteLater()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self._buttons.isEnabled():
            self.dismiss()
        elif (
            event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
            and self._default
            and self._default.property("look") == "primary"
        ):
            self._default.click()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self.setGeometry(watched.rect())
        return False


def ask(
    near: QWidget,
    title: str,
    rows: Iterable[tuple[str, QWidget | QLayout]],
    verb: str,
    submit: Callable[[Sheet], object],
) -> Sheet:
    sheet = Sheet(near, title)
    sheet.present(form(rows), verb, lambda: submit(sheet))
    return sheet


def confirm(
    near: QWidget, title: str, text: str, verb: str, change: Action, then: Callable[..., object] | None = None
) -> None:
    """For what is hard to undo. Enter does not confirm."""
    sheet = Sheet(near, title)
    sheet.present(label(text, wrap=True), verb, lambda: sheet.save(change, then), "danger")


def choose_path(
    near: QWidget, title: str, chosen: Callable[[Path], object], folder: bool = False, save_as: str = ""
) -> None:
    """Qt's own dialog: the system's would add a patient's file name to its recent files."""
    dialog = QFileDialog(near.window(), title)
    dialog.setOption(QFileDialog.Option.DontUseNativeDialog)
    if save_as:
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(Path(save_as).suffix)
        dialog.selectFile(save_as)
    else:
        dialog.setFileMode(QFileDialog.FileMode.Directory if folder else QFileDialog.FileMode.ExistingFile)

    def forget() -> None:
        # Qt saves these to its settings when the dialog goes, and a disc's folder is often the
        # patient's name.
        dialog.setDirectory(str(Path.home()))
        dialog.setHistory([])
        dialog.deleteLater()

    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    dialog.finished.connect(forget, Qt.ConnectionType.QueuedConnection)
    dialog.open()
