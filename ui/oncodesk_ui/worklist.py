"""The patients whose follow-up is overdue."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from oncodesk.clinical.outcomes import OVERDUE_AFTER_DAYS
from oncodesk.workflows import follow_up
from oncodesk.workflows.follow_up import Overdue
from oncodesk.workflows.session import Session
from oncodesk_ui.kit.sheet import Sheet
from oncodesk_ui.kit.table import Table
from oncodesk_ui.kit.widgets import column, empty, label

_MOST_LISTED = 500


def show_worklist(near: QWidget, session: Session, open_patient: Callable[[str], object]) -> None:
    sheet = Sheet(near, "Follow-up overdue", 860)
    rule = (
        "Living patients who have had treatment or surgery, with no "
        f"contact recorded for {OVERDUE_AFTER_DAYS} days."
    )

    def show(found: list[Overdue]) -> None:
        table: Table[Overdue] = Table(
            "Overdue", ["Name", "ID", "Latest treatment", "Last contact", "Days overdue"]
        )
        table.fill(
            (x, [x.patient.display_name, x.patient.id, x.treatment, x.last_contact, x.days])
            for x in found[:_MOST_LISTED]
        )
        table.setFixedHeight(380)
        table.setCursor(Qt.CursorShape.PointingHandCursor)

        def open_chosen() -> None:
            if chosen := table.chosen:
                sheet.dismiss()
                open_patient(chosen.patient.key)

        table.itemClicked.connect(open_chosen)
        table.itemActivated.connect(open_chosen)
        more = (
            f" These are the {_MOST_LISTED} longest overdue of {len(found):,}."
            if len(found) > _MOST_LISTED
            else ""
        )
        sheet.present(
            column(label(rule + more, "muted", True), table if found else empty("Nobody is overdue.")),
            leave="Close",
        )

    sheet.work(lambda progress: follow_up.overdue(session, progress), show)
