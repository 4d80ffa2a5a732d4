"""`oncodesk-gui`. Only what the first screen needs is imported before it shows."""

import argparse
import gc
import importlib
import os
import sys
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication, QMessageBox

from oncodesk import __version__
from oncodesk.records.problems import Refusal
from oncodesk.workflows import locations
from oncodesk.workflows.diagnostics import apologise
from oncodesk_ui.kit import theme
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.window import Window

# In the order they will be wanted.
_LOADED_AHEAD = (
    "oncodesk.workflows.session",
    "oncodesk_ui.workspace",
    "oncodesk.workflows.importing",
    "oncodesk_ui.patient.page",
    "scipy.ndimage",
    "oncodesk.workflows.segmenting",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="oncodesk-gui", description="Open OncoDesk.")
    parser.add_argument("--store", type=Path, help="the store's folder, in place of ONCODESK_STORE")
    parser.add_argument(
        "--screenshot", type=Path, metavar="FOLDER", help="save each main screen as a PNG, and exit"
    )
    parser.add_argument("--version", action="version", version=__version__)
    arguments = parser.parse_args()
    os.environ["HF_HUB_OFFLINE"] = "1"  # training from the window downloads nothing
    if sys.platform == "win32":
        # As it loads, it takes the GIL while holding the loader's lock, and a second thread would deadlock.
        importlib.import_module("matplotlib.ft2font")
    app = QApplication(sys.argv[:1])
    app.setApplicationName("OncoDesk")
    app.setDesktopFileName("oncodesk")
    app.setWindowIcon(QIcon(str(files("oncodesk_resources") / "icons" / "oncodesk.svg")))
    theme.start(app)
    try:
        window = Window(arguments.store or locations.store_folder())
    except Refusal as refusal:  # to go on would be to guess where the store is
        if not arguments.screenshot:
            QMessageBox.critical(None, "OncoDesk cannot start", f"{refusal}\n\nAsk IT to correct the file.")
        sys.exit(f"Error: {refusal}")
    if arguments.screenshot:
        sys.exit(_save_screens(window, arguments.screenshot))
    sys.excepthook = lambda _, error, __: window.note.error(apologise(error))
    window.showMaximized()
    QTimer.singleShot(50, lambda: tasks().run(window, load_ahead))
    sys.exit(app.exec())


def load_ahead() -> None:
    """While the user types a password."""
    for module in _LOADED_AHEAD:
        importlib.import_module(module)
    gc.freeze()  # or each full collection searches all that code, and stalls the window


def _save_screens(window: Window, folder: Path) -> str | None:
    """Qt goes on after an error in a screen, and a build that is being tested must not pass with one."""
    from oncodesk_ui.screenshots import save_screens

    errors: list[BaseException] = []
    sys.excepthook = lambda _, error, __: errors.append(error)
    try:
        return save_screens(window, folder) or (f"Error: {apologise(errors[0])}" if errors else None)
    finally:
        sys.excepthook = sys.__excepthook__
