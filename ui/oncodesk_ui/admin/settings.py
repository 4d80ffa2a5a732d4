"""This store's settings. Each saves itself."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from oncodesk.records.site import LONGEST_HOSPITAL_NAME, PAPERS
from oncodesk.workflows import administration
from oncodesk.workflows.session import Session
from oncodesk_ui.kit.sheet import choose_path
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import Action, Chooser, Note, button, column, form, label, line_edit, panel, row

UNIT_SYSTEMS = {False: "SI units", True: "Conventional units"}


class SettingsForm(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._note, self._logo = session, Note(), label()
        settings, fixed = session.settings, session.site.fixed
        hospital = line_edit("Hospital", settings.hospital, "Printed on every page")
        hospital.setMaxLength(LONGEST_HOSPITAL_NAME)
        hospital.setEnabled("hospital" not in fixed)
        hospital.editingFinished.connect(lambda: self._set(hospital=hospital.text().strip()))

        def chooser(caption: str, name: str, options: dict[object, str]) -> tuple[str, QWidget]:
            box = Chooser(caption, options, lambda value: self._set(**{name: value}))
            box.setEnabled(name not in fixed)
            return caption, box.show_value(getattr(settings, name))

        minutes = sorted({2, 5, 10, 15, 30, 60, settings.idle_minutes})
        days = sorted({1, 7, 14, 30, settings.backup_every_days})
        choose = button("Choose…", lambda: choose_path(self, "Choose the hospital's logo", self._set_logo))
        fields = form(
            [
                ("Hospital", hospital),
                (
                    "Logo",
                    row(self._logo, None, choose, button("Remove", lambda: self._set(logo_png_base64=""))),
                ),
                chooser("Paper", "paper", {paper: paper for paper in PAPERS}),
                chooser("Laboratory units", "conventional_units", dict(UNIT_SYSTEMS.items())),
                chooser("Lock when idle for", "idle_minutes", {n: f"{n} minutes" for n in minutes}),
                chooser(
                    "Backup reminder after", "backup_every_days", {n: f"{n} day{'s' * (n > 1)}" for n in days}
                ),
            ]
        )
        by_it = Note(f"The greyed settings are fixed by IT, in {session.site.file}" if fixed else "")
        box = panel("Settings", fields, by_it, self._note)
        box.setFixedWidth(620)
        self.setLayout(column(row(box, None), None, margin=6))
        self._show_logo()

    def _set(self, **changes: object) -> None:
        self._save(lambda: administration.change_settings(self._session, **changes))

    def _set_logo(self, path: Path) -> None:
        self._save(
            lambda: administration.change_settings(
                self._session, logo_png_base64=administration.read_logo(path)
            )
        )

    def _save(self, change: Action) -> None:
        def saved(_: object) -> None:
            self._note.clear()
            self._show_logo()
            self.changed.emit()

        tasks().save(self, change, saved, self._note.error)

    def _show_logo(self) -> None:
        self._logo.setText("Printed on every page" if self._session.settings.logo_png_base64 else "None")
