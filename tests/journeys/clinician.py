"""Someone at the window. They find things by what they are called, and use only the mouse and the keys."""

import os
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QFileDialog,
    QLabel,
    QLineEdit,
    QMenu,
    QScrollArea,
    QTabBar,
    QWidget,
)

from oncodesk_ui.screenshots import settle
from oncodesk_ui.viewer.tab import ImagingTab
from oncodesk_ui.window import Window

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class Clinician:
    def __init__(self, store):
        self.window = Window(store)
        self.clicks = 0
        self.window.show()
        self.activate()

    settle = staticmethod(settle)

    def activate(self):
        self.window.activateWindow()
        QTest.qWaitForWindowActive(self.window)
        settle()

    def all(self, kind, name=None):
        def is_called(widget):
            return name in (
                None,
                widget.accessibleName(),
                isinstance(widget, QAbstractButton) and widget.text(),
            )

        return [w for w in self.window.findChildren(kind) if w.isVisible() and w.isEnabled() and is_called(w)]

    def find(self, name, kind=QWidget):
        found = self.all(kind, name)
        assert found, f"nothing called {name!r} on a screen that reads:\n{self.reads}"
        widget = parent = found[0]
        while parent := parent.parentWidget():
            if isinstance(parent, QScrollArea):
                parent.ensureWidgetVisible(widget)
        return widget

    @property
    def reads(self):
        """All the text on the screen."""
        widgets = (w for w in self.window.findChildren(QWidget) if w.isVisible())
        return "\n".join(w.text() for w in widgets if isinstance(w, QLabel | QAbstractButton) and w.text())

    def rows(self, name):
        model = self.find(name).model()
        columns = range(model.columnCount() if hasattr(self.find(name), "header") else 1)
        return [
            " | ".join(model.index(row, c).data() or "" for c in columns) for row in range(model.rowCount())
        ]

    def look(self, name):
        """With ONCODESK_SCREENSHOTS set to a folder, keep a picture for a person to check."""
        if folder := os.environ.get("ONCODESK_SCREENSHOTS"):
            self.window.grab().save(str(Path(folder) / f"{name}.png"))

    def _at(self, widget, position):
        return widget.mapTo(self.window, QPointF(position)).toPoint()

    def click_at(self, widget, position, modifier=PLAIN):
        """Through the window system, so that whatever covers the widget gets the click instead."""
        self.clicks += 1
        QTest.mouseClick(self.window.windowHandle(), LEFT, modifier, self._at(widget, position))
        settle()

    def double_click_at(self, widget, position):
        QTest.mouseDClick(self.window.windowHandle(), LEFT, PLAIN, self._at(widget, position))
        settle()

    def click(self, name):
        button = self.find(name, QAbstractButton)
        self.click_at(button, QPoint(8, button.height() // 2))

    def click_row(self, name, row):
        view = self.find(name)
        self.click_at(view.viewport(), view.visualRect(view.model().index(row, 0)).center())

    def drag(self, widget, *positions, button=LEFT, modifier=PLAIN):
        handle, points = self.window.windowHandle(), [self._at(widget, position) for position in positions]
        QTest.mousePress(handle, button, modifier, points[0])
        for point in points[1:]:
            QTest.mouseMove(handle, point)
        QTest.mouseRelease(handle, button, modifier, points[-1])
        settle()

    def hover(self, widget, position, modifier=PLAIN):
        none = Qt.MouseButton.NoButton
        QApplication.sendEvent(
            widget, QMouseEvent(QEvent.Type.MouseMove, position, position, none, none, modifier)
        )

    def wheel(self, widget, notches, modifier=PLAIN):
        centre, turn = QPointF(widget.rect().center()), QPoint(0, 120 * notches)
        event = QWheelEvent(
            centre,
            centre,
            QPoint(),
            turn,
            Qt.MouseButton.NoButton,
            modifier,
            Qt.ScrollPhase.NoScrollPhase,
            False,
        )
        QApplication.sendEvent(widget, event)
        settle()

    def press(self, keys):
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))
        settle()

    def type(self, name, text, then="Tab"):
        field = self.find(name)
        self.click_at(field, field.rect().center())
        assert field.hasFocus(), f"{name} cannot be reached"
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        QTest.keyClicks(field, text)
        self.press(then) if then else settle()

    def key_in(self, *texts):
        """Into whatever has the keyboard, with Tab between the texts and Enter after the last."""
        for number, text in enumerate(texts, 1):
            field = self.window.focusWidget()
            QTest.keyClicks(field, text[0])
            if isinstance(field, QComboBox):
                QTest.keyClicks(field.view(), text[1:])
                QTest.keyClick(field.view(), Qt.Key.Key_Return)
            else:
                QTest.keyClicks(field, text[1:])
            self.activate()
            self.press("Tab" if number < len(texts) else "Return")

    def choose(self, name, option):
        box = self.find(name, QComboBox)
        row = box.findText(option, Qt.MatchFlag.MatchExactly)
        row = row if row >= 0 else box.findText(option, Qt.MatchFlag.MatchContains)
        assert row >= 0, f"{name} has no {option}"
        box.setFocus()
        QTest.keyClick(box, Qt.Key.Key_F4)
        for key in [Qt.Key.Key_Home, *[Qt.Key.Key_Down] * row, Qt.Key.Key_Return]:
            QTest.keyClick(box.view(), key)
        self.activate()

    def menu(self, name, item):
        menu = self.find(name, QAbstractButton).menu()
        menu.popup(QPoint())
        action = next(action for action in menu.actions() if action.text() == item)
        QTest.mouseClick(menu, LEFT, PLAIN, QMenu.actionGeometry(menu, action).center())
        self.activate()

    def tab(self, name):
        bar, index = next((b, i) for b in self.all(QTabBar) for i in range(b.count()) if b.tabText(i) == name)
        self.click_at(bar, bar.tabRect(index).center())

    def pick_path(self, path):
        field = self.all(QFileDialog)[0].findChild(QLineEdit, "fileNameEdit")
        field.setCompleter(None)
        field.clear()
        QTest.keyClicks(field, str(path))
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.activate()

    def drop(self, path):
        content, copy = QMimeData(), Qt.DropAction.CopyAction
        content.setUrls([QUrl.fromLocalFile(str(path))])
        for kind in (QDragEnterEvent, QDropEvent):
            QApplication.sendEvent(self.window.workspace, kind(QPointF(300, 300), copy, content, LEFT, PLAIN))
        settle()

    def sign_in(self, name, password):
        self.type("User name", name)
        self.type("Password", password, then="Return")

    def import_disc(self, path):
        self.drop(path)
        self.click("Import")

    def open_patient(self, search):
        self.press("Ctrl+F")
        self.type("Search", search, then=None)
        self.press("Return")

    def add_treatment(self, drugs):
        self.tab("Overview")
        self.click("Add treatment")
        self.type("Drugs", drugs)
        self.click("Save")

    def print_to(self, path):
        dialog = self.all(QPrintDialog)[0]
        dialog.printer().setOutputFormat(QPrinter.OutputFormat.PdfFormat)
        dialog.printer().setOutputFileName(str(path))
        self.clicks += 1
        dialog.done(dialog.DialogCode.Accepted)
        self.activate()

    def save_report(self, path):
        self.tab("Reports")
        self.click("Save PDF…")
        self.pick_path(path)
        return path.read_bytes()

    @property
    def chart(self):
        return self.window.workspace.patient.open.chart

    @property
    def scene(self):
        return self.all(ImagingTab)[0].views.scene

    def view(self, plane="Axial"):
        return self.find(f"{plane} view")

    def scroll_to(self, point, plane="Axial"):
        """Turn the wheel until the point's slice shows. Returns where the point is on the screen."""
        view = self.view(plane)
        self.wheel(
            view, round(view.scene.grid.to_index(point)[view.plane.axis]) - view.scene.slice_index(view.plane)
        )
        return view.position_of(point)
