"""The clinical record, the treatments, and the course of the disease."""

from functools import partial

from PySide6.QtWidgets import QWidget

from oncodesk.clinical import recist
from oncodesk.records.clinical import ConfirmedResponse, Response
from oncodesk.report import summary
from oncodesk.workflows import recording
from oncodesk.workflows.timeline import timeline
from oncodesk_ui.kit.sheet import Sheet, ask, confirm
from oncodesk_ui.kit.tasks import tasks
from oncodesk_ui.kit.widgets import Chooser, Note, Slot, button, column, grid, label, panel, row, scrolling
from oncodesk_ui.patient.fields import FieldForm, names_in
from oncodesk_ui.patient.outcomes import Outcomes
from oncodesk_ui.patient.plots import TimelinePlot
from oncodesk_ui.patient.state import ChartTab, OpenChart
from oncodesk_ui.patient.treatments import Treatments

_NO_DATES = "Scans, results and treatments appear here by date."
_NO_FOLLOW_UP = (
    "To follow the response, make a lesion a RECIST target under Imaging, then outline it on each later scan."
)


class OverviewTab(ChartTab):
    def __init__(self, open_chart: OpenChart) -> None:
        super().__init__(open_chart)
        age = [] if open_chart.chart.patient.birth_date else ["age"]
        self._form = FieldForm(open_chart, [*names_in("diagnosis", "history"), *age])
        self._treatments, self._timeline, self._follow_up = Treatments(open_chart), Slot(), Slot()
        self._outcomes, self._note = Outcomes(open_chart), Note()
        record = panel("Clinical record", self._form, None)
        record.setFixedWidth(470)
        course = column(
            self._treatments,
            panel("Timeline", self._timeline, self._note),
            panel("Response by RECIST 1.1", self._follow_up),
            self._outcomes,
            None,
            gap=12,
        )
        self.setLayout(column(scrolling(row(record, course, margin=12, gap=12, grow=course))))

    def refresh(self) -> None:
        session, chart = self.open.session, self.open.chart
        self._form.refresh()
        self._treatments.refresh()
        self._outcomes.refresh()
        timepoints = recist.follow_up(chart)
        header = ["Scan", "Sum", "From baseline", "From nadir", "Response", ""]
        faults = [Note(fault, "warning") for fault in recist.target_faults(chart)]
        # A response of an earlier line, or whose outlines have gone, still counts towards the outcomes.
        shown = {timepoint.date for timepoint in timepoints if timepoint.response}
        others = (c for day, c in chart.confirmed.items() if day not in shown)
        rows = [*map(self._confirmed_row, others), *map(self._response_row, timepoints)]
        rows.sort(key=lambda cells: str(cells[0]))
        self._follow_up.fill(
            column(*faults, grid(header, rows)) if rows else label(_NO_FOLLOW_UP, "muted", True)
        )
        tasks().run(
            self,
            lambda: timeline(session, chart),
            lambda lanes: self._timeline.fill(TimelinePlot(lanes) if lanes else label(_NO_DATES, "muted")),
            self._note.error,
            "timeline",
        )

    def focus_field(self, name: str) -> None:
        self._form.editors.get(name, self._treatments).setFocus()

    def _response_row(self, timepoint: recist.Timepoint) -> list[str | QWidget]:
        response = label(summary.response_text(self.open.chart, timepoint), wrap=True)
        response.setMinimumWidth(230)
        confirmed = self.open.chart.confirmed.get(timepoint.date)
        can_confirm = timepoint.response and self.open.can_edit
        return [
            str(timepoint.date),
            "" if timepoint.sum_mm is None else f"{timepoint.sum_mm:.1f} mm",
            summary.signed_percent(timepoint.from_baseline),
            summary.signed_percent(timepoint.from_nadir),
            response,
            button(
                "Change…" if confirmed else "Confirm…",
                lambda: self._confirm(timepoint, confirmed),
                "link",
            )
            if can_confirm
            else "",
        ]

    def _confirmed_row(self, confirmed: ConfirmedResponse) -> list[str | QWidget]:
        opened = self.open

        def remove() -> None:
            text = f"{confirmed.response} on {confirmed.date}. This is for one that was confirmed by mistake."
            change = partial(recording.remove_record, opened.session, opened.key, confirmed)
            confirm(self, "Remove this response?", text, "Remove", change, opened.reload)

        link = button("Remove", remove, "link")
        link.setAccessibleName(f"Remove the response of {confirmed.date}")
        words = label(summary.confirmed_text(confirmed), wrap=True)
        return [str(confirmed.date), "", "", "", words, link if opened.can_edit else ""]

    def _confirm(self, timepoint: recist.Timepoint, before: ConfirmedResponse | None) -> None:
        opened, day, proposed = self.open, timepoint.date, timepoint.response
        response = Chooser("Response", {r: str(r) for r in Response})
        response.show_value(before.response if before else proposed)

        def submit(sheet: Sheet) -> None:
            confirmed = ConfirmedResponse(date=day, response=response.value, confirmed_by=opened.session.user)
            sheet.save(lambda: recording.save_record(opened.session, opened.key, confirmed), opened.reload)

        rows = [("Measured", label(f"{proposed}. {timepoint.reason}", wrap=True)), ("Your reading", response)]
        ask(self, f"Response on {day}", rows, "Confirm", submit)
