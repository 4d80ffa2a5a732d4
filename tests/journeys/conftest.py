import pytest
import shiboken6
from PySide6.QtCore import QCoreApplication, QEvent
from PySide6.QtWidgets import QApplication

from oncodesk_ui.kit import theme
from tests.builders import ADMIN
from tests.journeys.clinician import Clinician


@pytest.fixture(scope="session")
def themed_app(qapp):
    theme.start(qapp)
    return qapp


@pytest.fixture
def launch(themed_app, qtbot):
    """Opens the real window on a store. A test fails if it leaves a widget behind, or an error unheard."""
    users, strays = [], []

    def note_stray(window):
        if window and window.objectName().startswith(("Note", "QLabel", "QFrame", "Slot", "QPushButton")):
            strays.append(window.objectName())

    themed_app.focusWindowChanged.connect(note_stray)

    def open_window(folder):
        users.append(Clinician(folder))
        return users[-1]

    yield open_window
    themed_app.focusWindowChanged.disconnect(note_stray)
    assert strays == [], "a widget was shown before it had a parent"
    for user in users:
        assert user.window.note.text == ""
        user.window.close()
        user.settle()
        user.window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not any(shiboken6.isValid(user.window) for user in users)
    assert [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()] == []


@pytest.fixture
def user(launch, store):
    """Signed in, on an empty store."""
    clinician = launch(store)
    clinician.sign_in(*ADMIN)
    return clinician
