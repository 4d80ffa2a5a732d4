"""What a signed-in user sees: the top bar, and under it the list, a patient, the models or administration."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, QSignalBlocker, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMenu, QStackedWidget, QTabBar, QWidget

from oncodesk.records.chart import Chart
from oncodesk.records.site import UserRole
from oncodesk.workflows import administration, patients, upkeep
from oncodesk.workflows.session import Session
from oncodesk_ui.discs import DiscWatcher
from oncodesk_ui.entrance import NewPassword, agreed
from oncodesk_ui.help.menu import help_button
from oncodesk_ui.kit import theme
from oncodesk_ui.kit.sheet import HOST, Sheet, ask
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import Note, Slot, button, column, frame, label, line_edit, row, shortcut
from oncodesk_ui.patient_list import PatientList

if TYPE_CHECKING:
    from oncodesk_ui.patient.page import PatientPage

SECTIONS = ("Patients", "Models", "Admin")


class Place(NamedTuple):
    section: str
    patient_key: str | None
    tab: str


class Workspace(QWidget):
    lock_requested = Signal()
    sign_out_requested = Signal()
    theme_requested = Signal()
    settings_changed = Signal()
    role_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(acceptDrops=session.can_edit)
        self.setObjectName(HOST)
        self.session = session
        self.patient: PatientPage | None = None
        self._training_watch: QObject | None = None
        self.list = PatientList(session)
        self.list.chosen.connect(self.open_patient)
        self._patient_slot, self._other_slot, self._pages = Slot(), Slot(), QStackedWidget()
        for page in (self.list, self._patient_slot, self._other_slot):
            self._pages.addWidget(page)
        self.note = Note(
            upkeep.backup_reminder(session) or "",
            "warning",
            button("Dismiss", lambda: self.note.clear(), "link"),
        )
        self._discs = DiscWatcher(self)
        self._disc_offer = Note(
            extra=button(
                "Import it", lambda: self.start_import(next(iter(self._discs.present), None)), "link"
            )
        )
        self._discs.changed.connect(self._offer_disc)
        self._content = frame(
            column(self._top_bar(), self.note, self._disc_offer, self._pages, gap=0, grow=self._pages)
        )
        self.setLayout(column(self._content))
        shortcut(self, "Ctrl+L", self.lock_requested.emit)
        shortcut(self._content, "Ctrl+F", self.close_patient)

    def _top_bar(self) -> QWidget:
        self.sections = QTabBar(expanding=False, usesScrollButtons=False)
        for name in SECTIONS[: 3 if self.session.role is UserRole.ADMINISTRATOR else 2]:
            self.sections.addTab(name)
        self.sections.currentChanged.connect(lambda index: self._show_section(SECTIONS[index]))
        self.sections.tabBarClicked.connect(
            lambda index: self.close_patient() if index == 0 == self.sections.currentIndex() else None
        )
        importer = button("Import…", self.start_import, "primary", "tray-arrow-down")
        shortcut(importer, "Ctrl+I", importer.click)
        importer.setEnabled(self.session.can_edit)
        account, menu = button(self.session.user, None, "quiet", "account-circle-outline"), QMenu(self)
        menu.addAction("Light theme" if theme.is_dark() else "Dark theme", self.theme_requested.emit)
        menu.addAction("Change password…", self._change_password).setEnabled(not self.session.is_demo)
        menu.addAction("Sign out", self.sign_out_requested.emit)
        account.setMenu(menu)
        demo = [label("Demo store: synthetic patients", "warning-badge")] if self.session.is_demo else []
        lock = button("Lock", self.lock_requested.emit, "quiet", "lock-outline")
        buttons = importer, help_button(self, "quiet", "help-circle-outline"), account, lock
        actions = row(*(column(None, badge, None) for badge in demo), *buttons, margin=5)
        layout = row(label("OncoDesk", "heading"), column(None, self.sections), None, actions, gap=18)
        layout.setContentsMargins(16, 0, 8, 0)
        bar = frame(layout, "bar")
        bar.setFixedHeight(44)
        return bar

    @property
    def place(self) -> Place:
        key, tab = (self.patient.open.key, self.patient.tab_name) if self.patient else (None, "")
        return Place(SECTIONS[self.sections.currentIndex()], key, tab)

    def return_to(self, place: Place) -> None:
        if place.patient_key and place.section == "Patients":
            self.open_patient(place.patient_key, place.tab)
        self.sections.setCurrentIndex(SECTIONS.index(place.section))

    def take_focus(self) -> None:
        sheets = [sheet for sheet in self.findChildren(Sheet) if sheet.isVisible()]
        (sheets[-1] if sheets else self._pages.currentWidget() or self).setFocus()

    def finish_typing(self) -> None:
        """A field saves itself when it is left."""
        if field := self.focusWidget():
            field.clearFocus()

    def open_patient(self, patient_key: str, tab: str = "Overview") -> None:
        self.close_patient()
        tasks().save(
            self,
            lambda: patients.open_chart(self.session, patient_key),
            lambda chart: self._show_patient(chart, tab),
            self.note.error,
        )

    def _show_patient(self, chart: Chart, tab: str) -> None:
        """Each patient gets a page of their own, so that nothing of one can appear under another."""
        from oncodesk_ui.patient.page import PatientPage

        self.patient = PatientPage(self.session, chart, tab)
        self.patient.close_requested.connect(self.close_patient)
        self.patient.patient_requested.connect(self.open_patient)
        self.patient.open.model_requested.connect(self.show_model)
        self._patient_slot.fill(self.patient)
        self.sections.setCurrentIndex(0)
        self._pages.setCurrentWidget(self._patient_slot)
        self.patient.setFocus()

    def close_patient(self) -> None:
        self.finish_typing()
        self.patient = None
        self._patient_slot.fill(None)
        self.sections.setCurrentIndex(0)
        self._pages.setCurrentWidget(self.list)
        self.list.setFocus()

    def show_model(self, name: str) -> None:
        with QSignalBlocker(self.sections):
            self.sections.setCurrentIndex(SECTIONS.index("Models"))
        self._show_section("Models", name)

    def _show_section(self, section: str, model: str = "") -> None:
        if section == "Patients":
            self._other_slot.fill(None)
            if self.patient:
                self.patient.open.revisit()
            self._pages.setCurrentWidget(self._patient_slot if self.patient else self.list)
            return
        if section == "Models":
            from oncodesk_ui.models.page import ModelsPage
            from oncodesk_ui.models.training import TrainingWatch

            self._other_slot.fill(ModelsPage(self.session, model))
            self._training_watch = self._training_watch or TrainingWatch(
                self, self.session, self._training_ended
            )
        else:
            from oncodesk_ui.admin.page import AdminPage

            page = AdminPage(self.session)
            page.settings_changed.connect(self.settings_changed)
            page.role_changed.connect(self.role_changed)
            page.backed_up.connect(self.note.clear)
            self._other_slot.fill(page)
        self._pages.setCurrentWidget(self._other_slot)

    def _training_ended(self, message: str) -> None:
        if self.place.section != "Models":
            self.note.say(message)

    def start_import(self, source: Path | None = None) -> None:
        from oncodesk_ui.import_sheet import ImportSheet

        self._disc_offer.clear()
        sheet = ImportSheet(
            self, self.session, self._discs.present, self.patient.open.chart.patient if self.patient else None
        )
        sheet.imported.connect(self._imported)
        if source:
            sheet.read(source)

    def _imported(self, patient_keys: list[str], tab: str) -> None:
        self.list.refresh()
        self.open_patient(patient_keys[0], tab) if len(patient_keys) == 1 else self.close_patient()

    def _offer_disc(self) -> None:
        can_import = self._discs.present and self.acceptDrops()
        self._disc_offer.say("A disc is in the drive." if can_import else "")

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        urls = event.mimeData().urls()
        if len(urls) == 1 and urls[0].isLocalFile() and (self._content.isEnabled() or self._waiting_import()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if sheet := self._waiting_import():
            sheet.dismiss()
        self.start_import(Path(event.mimeData().urls()[0].toLocalFile()))

    def _waiting_import(self) -> Sheet | None:
        return next(
            (s for s in self.findChildren(Sheet) if s.isVisible() and s.property("takes drops")), None
        )

    def _change_password(self) -> None:
        current, new = line_edit("Current password", secret=True), NewPassword()

        def submit(sheet: Sheet) -> None:
            old, typed = current.text(), new.typed()

            def change() -> None:
                administration.confirm_password(self.session, old)
                administration.change_password(self.session, agreed(typed))

            sheet.save(change)

        ask(self, "Change password", [("Current password", current), *new.rows], "Change", submit)
