"""Testing a pack on this hospital's patients, and what came out."""

from PySide6.QtWidgets import QLayout, QWidget

from oncodesk.records.learning import LocalTest
from oncodesk.records.progress import Progress
from oncodesk.records.site import UserRole
from oncodesk.report import evidence_text
from oncodesk.report.cards import who_it_is_for
from oncodesk.workflows.cohorts.gathering import Gathered, Source
from oncodesk.workflows.session import Session
from oncodesk.workflows.site_packs import library, local_tests
from oncodesk.workflows.site_packs.library import Version
from oncodesk.workflows.site_packs.local_tests import EVERYONE, Findings
from oncodesk_ui.kit.sheet import Sheet, confirm
from oncodesk_ui.kit.widgets import Chooser, Note, Part, Slot, button, column, label, panel, row
from oncodesk_ui.models.cohort_sheet import CohortSheet
from oncodesk_ui.models.evidence import cohort_view, figure_grid, later, table_grid
from oncodesk_ui.models.versions import Changed


class TestSheet(CohortSheet):
    verb = "Run the test"

    def __init__(self, near: QWidget, session: Session, version: Version, changed: Changed) -> None:
        self._version, self._changed = version, changed
        super().__init__(near, f"Test here: {version.pack.manifest.title}", session, version.pack.manifest)

    def gather(self, source: Source, progress: Progress) -> Gathered:
        return local_tests.unseen_cohort(self.session, self._version, source, progress)

    def options(self, gathered: Gathered) -> Part:
        text = (
            "The result is kept and shown on every card of this model, and a model that fails loses its "
            "grade. The cohort must hold nobody whom the model was trained on."
        )
        return label(text, wrap=True)

    def proceed(self, gathered: Gathered) -> None:
        def done(_: LocalTest) -> None:
            self.dismiss()
            self._changed(self._version.key)

        self.work(
            lambda progress: local_tests.run_test(self.session, self._version, gathered, progress),
            done,
            lambda: self.review(gathered),
        )


class LocalTestPanel(QWidget):
    def __init__(self, session: Session, version: Version, changed: Changed) -> None:
        super().__init__()
        self._session, self._version, self._changed = session, version, changed
        self._body, deciding = Slot(), library.deciding_test(version.tests)
        assert deciding
        names = {
            test: f"{test.made_at:%Y-%m-%d %H:%M}, {test.patients:,} patients, "
            + ("passed" if test.passed else "failed")
            + (", on the cards" if test == deciding else "")
            for test in reversed(version.tests)
        }
        chooser = Chooser("Test", names, self._show).show_value(deciding)
        chooser.setFixedWidth(390)
        verdict = Note(
            evidence_text.local_result(version.as_used.manifest.evidence),
            "info" if deciding.passed else "warning",
        )
        self.setLayout(column(panel("At this hospital", verdict, self._body, beside=[chooser])))
        self._show(deciding)

    def _show(self, test: LocalTest) -> None:
        self._body.fill(
            later(
                lambda: local_tests.findings_of(self._session, test),
                lambda found: self._findings(test, found),
            )
        )

    def _findings(self, test: LocalTest, findings: Findings) -> QLayout:
        figures, actions = Slot(), []

        def show_group(name: str) -> None:
            evidence = findings.evidence[name]
            figures.fill(
                column(
                    label(f"Calibration: {evidence_text.calibration(evidence)}", wrap=True),
                    figure_grid(evidence),
                )
            )

        if findings.recalibrated and self._session.can_edit:
            actions.append(button("Recalibrate…", lambda: self._recalibrate(test, findings), icon="tune"))
        if self._session.role is UserRole.ADMINISTRATOR:
            actions.append(button("Withdraw this test…", lambda: self._withdraw(test), "link"))
        groups = Chooser("Group", {name: name for name in findings.evidence}, show_group)
        groups.setFixedWidth(180)
        show_group(EVERYONE)
        return column(
            table_grid(evidence_text.performance_table(list(findings.evidence.values()))),
            row(*actions, None, gap=14),
            row(label("Figures for", "strong"), groups, None),
            figures,
            label(findings.shift.title, "strong"),
            table_grid(findings.shift),
            label("Who was tested", "strong"),
            cohort_view(findings.cohort),
            gap=12,
        )

    def _recalibrate(self, test: LocalTest, findings: Findings) -> None:
        assert findings.recalibrated
        before, after = findings.evidence[EVERYONE], findings.recalibrated.evidence
        text = (
            "This makes a new version whose risks fit these patients. It ranks patients as before, and "
            "waits for an administrator's approval."
        )
        is_narrowed = findings.recalibrated.tumour_types != self._version.pack.manifest.tumour_types
        narrowed = (
            f"{who_it_is_for(findings.recalibrated)} Other patients get no figure." if is_narrowed else ""
        )
        sheet = Sheet(self, "Recalibrate to this hospital?", 640)
        sheet.present(
            column(
                label(text, wrap=True),
                table_grid(evidence_text.before_and_after(before, after)),
                Note(narrowed, "warning"),
                gap=12,
            ),
            "Recalibrate",
            lambda: sheet.save(
                lambda: local_tests.recalibrate(self._session, self._version, test),
                lambda made: self._changed(made.key),
            ),
        )

    def _withdraw(self, test: LocalTest) -> None:
        confirm(
            self,
            "Withdraw this test?",
            (
                "This is for a test that was a mistake, such as one on the wrong columns. "
                "The audit log keeps it."
            ),
            "Withdraw",
            lambda: local_tests.withdraw_test(self._session, test),
            lambda _: self._changed(self._version.key),
        )
