"""Before the workspace: first start, signing in, unlocking, and the ways back in after a loss."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextDocument
from PySide6.QtWidgets import QCheckBox, QLineEdit, QProgressBar, QPushButton, QWidget

from oncodesk.records.problems import Refusal
from oncodesk.workflows import locations
from oncodesk_ui.help.menu import help_button
from oncodesk_ui.kit.sheet import HOST, choose_path
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import (
    Action,
    Note,
    Part,
    Slot,
    button,
    column,
    form,
    frame,
    label,
    line_edit,
    row,
)

if TYPE_CHECKING:
    from oncodesk.workflows.session import Session


class Entrance(QWidget):
    """The store's libraries are imported inside the work, so that this screen never waits for them."""

    signed_in = Signal(object)
    unlocked = Signal()
    sign_out_requested = Signal()

    def __init__(self, folder: Path, locked: "Session | None") -> None:
        super().__init__()
        self.setObjectName(HOST)
        self._folder = folder
        self._page, self.note = Slot(), Note()
        self._busy = QProgressBar(textVisible=False, maximum=0)
        self._busy.hide()
        self._default: QPushButton | None = None
        brand = column(
            label("OncoDesk", "figure"), label("From referral disc to explained risk report", "muted"), gap=0
        )
        top = row(brand, None, column(help_button(self, "link"), None))
        card = frame(column(top, self._page, self._busy, self.note, margin=28, gap=18), "panel")
        card.setFixedWidth(540)
        self.setLayout(column(None, row(None, card, None), None))
        if locked:
            self._show_lock(locked)
        else:
            self._show_start()

    def focus_first_field(self) -> None:
        fields = (
            field
            for field in self._page.findChildren(QLineEdit)
            if not field.isHidden() and field.isVisibleTo(self)
        )
        (next(fields, None) or self._default or self).setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._default:
            self._default.click()

    def _show(self, title: str, *parts: Part, verb: str, action: Action, links: dict[str, Action]) -> None:
        self.note.clear()
        self._default = button(verb, action, "primary")
        others = [button(text, link, "link") for text, link in links.items()]
        self._page.fill(
            column(label(title, "heading"), *parts, row(*others, None, self._default, gap=14), gap=14)
        )
        self.focus_first_field()

    def _work(self, work: Callable[[], Any], done: Callable[[Any], object]) -> None:
        def set_busy(busy: bool) -> None:
            self._page.setEnabled(not busy)
            self._busy.setVisible(busy)

        def fail(message: str) -> None:
            set_busy(False)
            self.note.error(message)
            if secret := next(
                (f for f in self._page.findChildren(QLineEdit) if f.echoMode() == f.EchoMode.Password), None
            ):
                secret.selectAll()
                secret.setFocus()

        def finish(result: Any) -> None:
            set_busy(False)
            done(result)

        self.note.clear()
        set_busy(True)
        tasks().run(self, work, finish, fail)

    def _show_start(self) -> None:
        if locations.has_store(self._folder):
            self._show_sign_in()
            return
        text = (
            "There is no store on this workstation yet. Look around first with three synthetic patients, "
            "or create the encrypted store for your own."
        )
        links: dict[str, Action] = {
            "Create a store": self._show_create,
            "Restore a backup": self._choose_backup,
        }
        self._show(
            "Welcome", label(text, wrap=True), verb="Open the demo", action=self._open_demo, links=links
        )

    def _show_sign_in(self) -> None:
        user, password = line_edit("User name"), line_edit("Password", secret=True)
        self._show(
            "Sign in",
            form([("User name", user), ("Password", password)]),
            verb="Sign in",
            action=lambda: self._sign_in(self._folder, user.text(), password.text()),
            links={"Open the demo": self._open_demo, "Use the recovery key": self._show_recovery},
        )

    def _sign_in(self, folder: Path, user: str, password: str) -> None:
        def work() -> "Session":
            from oncodesk.workflows.session import sign_in

            return sign_in(folder, user, password)

        self._work(work, self.signed_in.emit)

    def _open_demo(self) -> None:
        def work() -> Path:
            from oncodesk.workflows.demo import ensure_demo

            return ensure_demo(locations.demo_folder(self._folder))

        self._work(work, lambda folder: self._sign_in(folder, locations.DEMO_USER, locations.DEMO_PASSWORD))

    def _show_create(self) -> None:
        user, password = line_edit("User name"), NewPassword()

        def create() -> None:
            name, typed = user.text(), password.typed()

            def work() -> str:
                from oncodesk.workflows.session import create_store

                return create_store(self._folder, name, agreed(typed))

            self._work(
                work,
                lambda key: self._show_recovery_key(key, lambda: self._sign_in(self._folder, name, typed[0])),
            )

        self._show(
            "Create the store",
            label(
                f"You will be its first administrator. It will be kept, encrypted, in {self._folder}.",
                "muted",
                True,
            ),
            form([("User name", user), *password.rows]),
            verb="Create",
            action=create,
            links={"Back": self._show_start},
        )

    def _show_recovery_key(self, key: str, then: Action) -> None:
        from oncodesk.workflows.upkeep import RECOVERY_ADVICE

        shown, kept = label(key, "key"), QCheckBox("I have printed it or written it down")
        shown.setAlignment(Qt.AlignmentFlag.AlignCenter)
        shown.setAccessibleName("Recovery key")
        paper = f"OncoDesk recovery key\n\n{key}\n\nFor the store in {self._folder}\n\n{RECOVERY_ADVICE}"
        links: dict[str, Action] = {"Print it": lambda: self._print(paper)}
        self._show(
            "Your recovery key",
            shown,
            label(RECOVERY_ADVICE, wrap=True),
            kept,
            verb="Continue",
            action=then,
            links=links,
        )
        assert self._default
        self._default.setEnabled(False)
        kept.toggled.connect(self._default.setEnabled)

    def _print(self, text: str) -> None:
        from oncodesk_ui.kit.printing import choose_printer

        document = QTextDocument(self)
        document.setPlainText(text)
        choose_printer(self, document.print_)

    def _show_recovery(self) -> None:
        key, user, password = line_edit("Recovery key"), line_edit("User name"), NewPassword()

        def submit() -> None:
            recovery_key, name, typed = key.text(), user.text(), password.typed()

            def work() -> None:
                from oncodesk.workflows.session import recover

                recover(self._folder, recovery_key, name, agreed(typed))

            self._work(work, lambda _: self._sign_in(self._folder, name, typed[0]))

        self._show(
            "Use the recovery key",
            label("The account you name becomes an administrator, with a new password.", "muted", True),
            form([("Recovery key", key), ("User name", user), *password.rows]),
            verb="Recover",
            action=submit,
            links={"Back": self._show_start},
        )

    def _choose_backup(self) -> None:
        choose_path(self, "Choose a backup", self._show_restore)

    def _show_restore(self, backup: Path) -> None:
        user = line_edit("User name", hint="Leave empty to use the recovery key")
        secret = line_edit("Password or recovery key", secret=True)

        def submit() -> None:
            name, typed = user.text().strip() or None, secret.text()

            def work() -> list[Any]:
                from oncodesk.workflows.upkeep import restore

                return restore(backup, self._folder, name, typed)

            self._work(work, restored)

        def restored(damage: list[Any]) -> None:
            self._show_sign_in()
            faults = f" {len(damage)} parts are damaged; check the store under Admin." if damage else ""
            self.note.say(f"The store is restored.{faults}", "warning" if damage else "info")

        fields = form([("User name", user), ("Password or key", secret)])
        self._show(
            f"Restore {backup.name}", fields, verb="Restore", action=submit, links={"Back": self._show_start}
        )

    def _show_lock(self, session: "Session") -> None:
        from oncodesk.workflows.administration import confirm_password

        password = line_edit("Password", locations.DEMO_PASSWORD if session.is_demo else "", secret=True)

        def unlock() -> None:
            typed = password.text()
            self._work(lambda: confirm_password(session, typed), lambda _: self.unlocked.emit())

        self._show(
            f"Locked by {session.user}",
            label("Your work is as you left it.", "muted"),
            form([("Password", password)]),
            verb="Unlock",
            action=unlock,
            links={"Sign in as someone else": self.sign_out_requested.emit},
        )


class NewPassword:
    """Two fields, since a mistyped password cannot be seen."""

    def __init__(self) -> None:
        self.rows = [(name, line_edit(name, secret=True)) for name in ("New password", "Password again")]

    def typed(self) -> tuple[str, str]:
        return self.rows[0][1].text(), self.rows[1][1].text()


def agreed(typed: tuple[str, str]) -> str:
    if typed[0] != typed[1]:
        raise Refusal("The two passwords are not the same.")
    return typed[0]
