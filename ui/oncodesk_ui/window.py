"""The one window: the way in, the workspace, and the lock between them."""

from pathlib import Path
from time import time
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QCloseEvent, QGuiApplication, QWindow
from PySide6.QtWidgets import QApplication, QDialog, QMainWindow, QWidget

from oncodesk_ui.entrance import Entrance
from oncodesk_ui.help.menu import show_manual
from oncodesk_ui.kit import theme
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import Note, Slot, button, column, frame, shortcut

if TYPE_CHECKING:
    from oncodesk.workflows.session import Session
    from oncodesk_ui.workspace import Workspace

_INPUT = {QEvent.Type.KeyPress, QEvent.Type.MouseButtonPress, QEvent.Type.MouseMove, QEvent.Type.Wheel}


class Window(QMainWindow):
    def __init__(self, store_folder: Path) -> None:
        # The title never names a patient: the task bar and the system's logs would keep it.
        super().__init__()
        self.setWindowTitle("OncoDesk")
        self.setMinimumSize(1180, 660)
        self.resize(1366, 768)
        self.store_folder = store_folder
        self.session: Session | None = None
        self.workspace: Workspace | None = None
        self.note = Note(extra=button("Dismiss", lambda: self.note.clear(), "link"))
        self._entrance, self._inside = Slot(), Slot()
        self.setCentralWidget(frame(column(self.note, self._entrance, self._inside, gap=0)))
        self.idle = QTimer(self, singleShot=True)
        self.idle.timeout.connect(self.lock)
        self._last_input = time()
        app = QGuiApplication.instance()
        assert isinstance(app, QGuiApplication)
        app.focusWindowChanged.connect(self._watch_for_input)
        tasks().unheard.connect(self._show_unheard)
        shortcut(self, "F1", lambda: show_manual(self))
        self._show_entrance()

    def enter(self, session: "Session") -> None:
        self.session = session
        self._build_workspace()
        self._show_workspace()

    def lock(self) -> None:
        """Hides the patient. The workspace stays as it is, behind."""
        if self.workspace is None or not self._inside.isVisible():
            return
        self.workspace.finish_typing()
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        while popup := QApplication.activePopupWidget():
            popup.close()
        self._show_entrance()

    def sign_out(self) -> None:
        self._end_session()
        self._show_entrance()

    def toggle_theme(self) -> None:
        """Icons and figures are drawn in a theme's colours, so the workspace is built again."""
        assert self.workspace
        self.workspace.finish_typing()
        place = self.workspace.place
        theme.toggle()
        self._build_workspace().return_to(place)

    def _build_workspace(self) -> "Workspace":
        from oncodesk_ui.workspace import Workspace

        assert self.session
        self.workspace = Workspace(self.session)
        self.workspace.lock_requested.connect(self.lock)
        self.workspace.sign_out_requested.connect(self.sign_out)
        self.workspace.theme_requested.connect(self.toggle_theme)
        self.workspace.role_changed.connect(self._build_workspace)
        self.workspace.settings_changed.connect(self._restart_idle_timer)
        self._inside.fill(self.workspace)
        return self.workspace

    def _show_entrance(self) -> None:
        self.idle.stop()
        self.note.clear()
        self._inside.hide()
        # Or work that ends behind the lock would take the keyboard, and Enter would confirm it unseen.
        self._inside.setEnabled(False)
        entrance = Entrance(self.store_folder, self.session)
        entrance.signed_in.connect(self.enter)
        entrance.unlocked.connect(self._show_workspace)
        entrance.sign_out_requested.connect(self.sign_out)
        self._entrance.fill(entrance)
        self._entrance.show()
        entrance.focus_first_field()

    def _show_workspace(self) -> None:
        self._entrance.fill(None)
        self._entrance.hide()
        self._inside.setEnabled(True)
        self._inside.show()
        self._restart_idle_timer()
        self._watch_for_input(self.windowHandle())
        if self.workspace:
            self.workspace.take_focus()

    def _restart_idle_timer(self) -> None:
        assert self.session
        self._last_input = time()
        self.idle.start(self.session.settings.idle_minutes * 60_000)

    def _show_unheard(self, message: str) -> None:
        self.note.error(
            f"A change was not saved. {message}" if self._inside.isVisible() else "A change was not saved."
        )

    def _watch_for_input(self, window: QWindow | None) -> None:
        if window:
            window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in _INPUT and self.idle.isActive():
            # The timer stands still while the workstation sleeps.
            if time() - self._last_input > self.idle.interval() / 1000:
                self.lock()
                return True
            self._last_input = time()
            self.idle.start()
        return False

    def _end_session(self) -> None:
        if self.workspace:
            self.workspace.finish_typing()
        tasks().finish()
        self._inside.fill(None)
        if self.session:
            self.session.close()
        self.session = self.workspace = None

    def closeEvent(self, event: QCloseEvent) -> None:
        self.idle.stop()
        self._end_session()
        for other in filter(QWidget.isWindow, self.findChildren(QWidget)):
            other.close()
