"""Who may sign in, and as what."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from oncodesk.records.site import Account, UserRole
from oncodesk.workflows import administration
from oncodesk.workflows.session import Session
from oncodesk_ui.entrance import NewPassword, agreed
from oncodesk_ui.kit.sheet import Sheet, ask, confirm
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import (
    Chooser,
    Note,
    Slot,
    button,
    column,
    grid,
    label,
    line_edit,
    named,
    panel,
    scrolling,
)

_ROLES = (
    "A read-only user can look and print. A clinician can also import, edit and sign. "
    "An administrator can also use this section."
)


class Accounts(QWidget):
    own_role_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._rows, self._note = session, Slot(), Note()
        content = panel(
            "Accounts",
            label(_ROLES, "muted", True),
            self._rows,
            self._note,
            beside=[button("Add account", self._add, icon="plus")],
        )
        self.setLayout(column(scrolling(column(content, None, margin=6))))
        self._refresh()

    def _refresh(self, _: object = None) -> None:
        tasks().run(
            self, lambda: administration.list_accounts(self._session), self._show, self._note.error, "list"
        )

    def _show(self, accounts: list[Account]) -> None:
        self._rows.fill(grid(["Name", "Role", "State", "", ""], map(self._row, accounts)))

    def _row(self, account: Account) -> list[str | QWidget]:
        role = Chooser(
            f"Role of {account.name}", named(UserRole), lambda role: self._set_role(account, role)
        ).show_value(account.role)
        role.setMinimumWidth(150)
        reset = button(
            "Enable with a new password…" if account.disabled else "Reset password…",
            lambda: self._reset(account),
            "link",
        )
        can_disable = not account.disabled and account.name != self._session.user
        disable = button("Disable…", lambda: self._disable(account), "link") if can_disable else ""
        return [account.name, role, "Disabled" if account.disabled else "Active", reset, disable]

    def _set_role(self, account: Account, role: UserRole) -> None:
        def done(_: object) -> None:
            if account.name == self._session.user and role is not account.role:
                self.own_role_changed.emit()

        self._note.clear()
        tasks().save(
            self, lambda: administration.set_role(self._session, account.name, role), done, self._note.error
        )
        tasks().after_saves(self, self._refresh)

    def _add(self) -> None:
        name, password = line_edit("User name"), NewPassword()
        role = Chooser("Role", named(UserRole)).show_value(UserRole.CLINICIAN)

        def submit(sheet: Sheet) -> None:
            user, typed, chosen = name.text(), password.typed(), role.value
            sheet.save(
                lambda: administration.add_account(self._session, user, agreed(typed), chosen), self._refresh
            )

        ask(self, "Add account", [("User name", name), ("Role", role), *password.rows], "Add", submit)

    def _reset(self, account: Account) -> None:
        password = NewPassword()

        def submit(sheet: Sheet) -> None:
            typed = password.typed()
            sheet.save(
                lambda: administration.reset_password(self._session, account.name, agreed(typed)),
                self._refresh,
            )

        ask(self, f"New password for {account.name}", password.rows, "Save", submit)

    def _disable(self, account: Account) -> None:
        text = "Their password will no longer open this store. Their entries in the audit log stay."
        confirm(
            self,
            f"Disable {account.name}?",
            text,
            "Disable",
            lambda: administration.disable_account(self._session, account.name),
            self._refresh,
        )
