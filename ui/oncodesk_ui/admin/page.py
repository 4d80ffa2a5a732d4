"""The Admin section."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget, QWidget

from oncodesk.workflows.session import Session
from oncodesk_ui.admin.accounts import Accounts
from oncodesk_ui.admin.audit import AuditLog
from oncodesk_ui.admin.settings import SettingsForm
from oncodesk_ui.admin.upkeep import Upkeep
from oncodesk_ui.kit.widgets import column


class AdminPage(QWidget):
    settings_changed = Signal()
    backed_up = Signal()
    role_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        settings, upkeep, self.tabs = SettingsForm(session), Upkeep(session), QTabWidget()
        accounts = Accounts(session)
        accounts.own_role_changed.connect(self.role_changed)
        settings.changed.connect(self.settings_changed)
        upkeep.backed_up.connect(self.backed_up)
        for name, page in (
            ("Accounts", accounts),
            ("Audit log", AuditLog(session)),
            ("Upkeep", upkeep),
            ("Settings", settings),
        ):
            self.tabs.addTab(page, name)
        self.setLayout(column(self.tabs, margin=10))
