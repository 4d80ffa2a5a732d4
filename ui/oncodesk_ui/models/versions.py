"""The packs that could answer a question, and the decisions about them."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from oncodesk.records.learning import Approval, SitePack
from oncodesk.records.site import UserRole
from oncodesk.report import evidence_text
from oncodesk.report.cards import who_it_is_for
from oncodesk.workflows.session import Session
from oncodesk.workflows.site_packs import approval
from oncodesk.workflows.site_packs.library import Version
from oncodesk.workflows.site_packs.shelves import Shelf
from oncodesk_ui.kit.sheet import Sheet, confirm
from oncodesk_ui.kit.widgets import Note, button, column, frame, grid, label, panel, row
from oncodesk_ui.models.evidence import facts

Changed = Callable[[str | None], object]
"""Hears the key of the version to show next, or None for the one in use."""


class VersionsPanel(QWidget):
    def __init__(self, session: Session, shelf: Shelf, shown: Version, changed: Changed) -> None:
        super().__init__()
        self._session, self._shelf, self._shown, self._changed = session, shelf, shown, changed
        self._is_administrator = session.role is UserRole.ADMINISTRATOR
        table = grid(["Version", "State", "Grade", ""], map(self._row, shelf.versions))
        unused = "" if shown is shelf.in_use else "The version shown below is not on patients' cards."
        if unused and not self._is_administrator:
            unused += " An administrator can approve it."
        self.setLayout(column(panel("Versions", table, Note(unused, "warning"))))

    def _row(self, version: Version) -> list[str | QWidget]:
        name, record, links = _name(version), version.record, []
        if record and self._is_administrator and version is self._shelf.in_use:
            links.append(button("Go back…", lambda: self._go_back(version, record), "link"))
        elif record and self._is_administrator:
            links.append(button("Approve…", lambda: self._approve(version, record), "link"))
        if record and record.approval is Approval.WAITING and self._session.can_edit:
            links.append(button("Discard…", lambda: self._discard(record), "link"))
        return [
            label(name, "strong")
            if version is self._shown
            else button(name, lambda: self._changed(version.key), "link"),
            version.state([*filter(None, [self._shelf.in_use])]).capitalize(),
            version.as_used.manifest.grade,
            frame(row(*links, None)),
        ]

    def _approve(self, version: Version, record: SitePack) -> None:
        replaced = self._shelf.in_use
        pairs = [
            ("This pack", _summary(version)),
            ("It replaces", _summary(replaced) if replaced else "Nothing"),
        ]
        manifest = version.pack.manifest
        pairs += [("It is for", who_it_is_for(manifest)), ("Limits", " ".join(manifest.evidence.caveats))]
        text = "From now on it answers this question on every patient's card and in new reports."
        sheet = Sheet(self, "Approve this pack?", 620)
        sheet.present(
            column(label(text, wrap=True), facts(pairs), gap=12),
            "Approve",
            lambda: sheet.save(
                lambda: approval.approve(self._session, record), lambda _: self._changed(None)
            ),
        )

    def _go_back(self, version: Version, record: SitePack) -> None:
        before = self._shelf.before(version)
        text = f"This comes back: {_summary(before)}" if before else "No pack will answer this question."
        confirm(
            self,
            "Withdraw this pack?",
            f"{text} Signed reports do not change.",
            "Withdraw",
            lambda: approval.withdraw(self._session, record),
            lambda _: self._changed(None),
        )

    def _discard(self, record: SitePack) -> None:
        confirm(
            self,
            "Discard this pack?",
            "It has never been in use, and is deleted for good.",
            "Discard",
            lambda: approval.discard(self._session, record),
            lambda _: self._changed(None),
        )


def _name(version: Version) -> str:
    if (record := version.record) is None:
        return "Bundled"
    return f"{record.origin.capitalize()} {record.made_at:%Y-%m-%d %H:%M}"


def _summary(version: Version) -> str:
    manifest, by = version.as_used.manifest, f" by {version.record.made_by}" if version.record else ""
    sentences = [evidence_text.headline(manifest.evidence), evidence_text.local_result(manifest.evidence)]
    return f"{_name(version)}{by}. {manifest.grade}. {' '.join(sentences)}".strip()
