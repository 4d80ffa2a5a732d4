"""Reaching OncoDesk as a user does: by its command, or at its window."""

import sys
from pathlib import Path
from typing import Any

from benchmarks.clock import Finished, run

USER, PASSWORD = "bench", "a password for a benchmark"
SCREEN = 1920, 1080


def oncodesk(*arguments: object, store: Path | str = "") -> Finished:
    signed_in = {"ONCODESK_STORE": str(store), "ONCODESK_USER": USER, "ONCODESK_PASSWORD": PASSWORD}
    return run(Path(sys.executable).with_name("oncodesk"), *arguments, environment=signed_in if store else {})


def new_store(folder: Path) -> Path:
    from oncodesk.workflows.session import create_store

    create_store(folder, USER, PASSWORD)
    return folder


def at_the_window(store: str) -> Any:
    """Someone who has signed in, and who waits for the window to settle after each thing they do."""
    from PySide6.QtWidgets import QApplication

    from oncodesk_ui.app import load_ahead
    from oncodesk_ui.kit import theme
    from tests.journeys.clinician import Clinician

    theme.start(QApplication([]))
    user = Clinician(Path(store))
    user.window.resize(*SCREEN)
    load_ahead()
    user.sign_in(USER, PASSWORD)
    return user
