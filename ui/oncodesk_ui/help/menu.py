"""The Help menu. It is there before sign-in too, for IT."""

from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from oncodesk import __version__
from oncodesk_ui.kit.widgets import button


def help_button(near: QWidget, look: str, icon: str = "") -> QPushButton:
    opener = button("Help", None, look, icon)
    menu = QMenu(opener)
    menu.addAction("Manual\tF1", lambda: show_manual(near))
    menu.addAction("Self-test…", lambda: _show_selftest(near))
    menu.addAction(f"Version {__version__}").setEnabled(False)
    opener.setMenu(menu)
    return opener


def show_manual(near: QWidget) -> None:
    from oncodesk_ui.help.manual import ManualWindow

    manual = near.window().findChild(ManualWindow) or ManualWindow(near.window())
    manual.showNormal() if manual.isMinimized() else manual.show()
    manual.raise_()
    manual.activateWindow()


def _show_selftest(near: QWidget) -> None:
    from oncodesk_ui.help.selftest import SelftestSheet

    SelftestSheet(near)
