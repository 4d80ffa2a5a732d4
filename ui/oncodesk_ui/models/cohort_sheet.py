"""Choosing a cohort and looking it over. Testing, training and a reader study all begin this way."""

from datetime import date
from pathlib import Path

from PySide6.QtWidgets import QLayout, QWidget

from oncodesk.clinical.dates import parse_date
from oncodesk.clinical.drugs import drug_classes
from oncodesk.clinical.fields import Choice, all_fields
from oncodesk.clinical.spreadsheets import sheet_titles
from oncodesk.clinical.variants import parse_change, parse_gene
from oncodesk.records.problems import Refusal
from oncodesk.records.progress import Progress
from oncodesk.workflows.cohorts.export import export_cohort
from oncodesk.workflows.cohorts.from_spreadsheet import Spreadsheet
from oncodesk.workflows.cohorts.from_store import StoreFilter, endpoint_of
from oncodesk.workflows.cohorts.gathering import Gathered, Source
from oncodesk.workflows.cohorts.matching import Columns
from oncodesk.workflows.session import Session
from oncodesk.workflows.situations import Topic
from oncodesk_ui.kit.sheet import Sheet, choose_path
from oncodesk_ui.kit.table import Table
from oncodesk_ui.kit.widgets import (
    Chooser,
    Note,
    Part,
    button,
    column,
    form,
    label,
    line_edit,
    row,
    scrolling,
)
from oncodesk_ui.models.evidence import cohort_view
from oncodesk_ui.models.matching_form import MatchingForm

_WIDE = 1040
_AROUND_THE_BODY = 230
_MOST_LEFT_OUT_LISTED = 1000


class CohortSheet(Sheet):
    verb = ""

    def __init__(self, near: QWidget, title: str, session: Session, topic: Topic) -> None:
        super().__init__(near, title)
        self.session, self._topic = session, topic
        self._columns: Columns | None = None
        self._choose_source(StoreFilter())

    def gather(self, source: Source, progress: Progress) -> Gathered:
        """Runs in the background."""
        raise NotImplementedError

    def options(self, gathered: Gathered) -> Part:
        """Shown under a usable cohort."""
        raise NotImplementedError

    def proceed(self, gathered: Gathered) -> None:
        raise NotImplementedError

    def _choose_source(self, wanted: StoreFilter) -> None:
        self.widen(620)
        browse = button(
            "Choose a spreadsheet…", lambda: choose_path(self, "Spreadsheet", self._open), icon="table"
        )
        hint = label(
            "A CSV or Excel file with a patient in each row. You match its columns next.", "muted", True
        )
        spreadsheet = column(label("From a spreadsheet", "heading"), row(hint, browse, grow=hint))
        if (endpoint := endpoint_of(self._topic)) is None:
            self.present(
                column(label("The record does not hold this outcome.", "muted"), spreadsheet, gap=16)
            )
            return
        filters = _Filters(wanted)
        about = (
            f"{self._topic.applies_to} {endpoint.label}: "
            f"{endpoint.definition[0].lower()}{endpoint.definition[1:]}"
        )
        store = column(label("From the records here", "heading"), label(about, "muted", True), filters.layout)

        def use_records() -> None:
            try:
                self._gather(filters.wanted())
            except Refusal as refusal:
                self.note.error(str(refusal))

        self.present(column(spreadsheet, store, gap=20), "Use the records", use_records)

    def _open(self, path: Path) -> None:
        def choose_sheet(titles: list[str]) -> None:
            if len(titles) < 2:
                self._read(path, None)
                return
            chooser = Chooser("Sheet", {title: title for title in titles})
            self.present(
                form([("File", label(path.name)), ("Sheet", chooser)]),
                "Next",
                lambda: self._read(path, chooser.value),
            )

        self.work(lambda _: sheet_titles(path), choose_sheet, lambda: self._choose_source(StoreFilter()))

    def _read(self, path: Path, sheet: str | None) -> None:
        def read(_: Progress) -> tuple[Columns, Spreadsheet]:
            columns = Columns(path, sheet, self._topic)
            guesses = filter(None, map(columns.guess, columns.roles()))
            return columns, Spreadsheet(path=path, sheet=sheet, matches=list(guesses))

        def show(found: tuple[Columns, Spreadsheet]) -> None:
            self._columns = found[0]
            self._match(found[1])

        self.work(read, show, lambda: self._choose_source(StoreFilter()))

    def _match(self, source: Spreadsheet) -> None:
        assert self._columns
        matching = MatchingForm(self._columns, source, self._topic.needs_outline)
        self.widen(_WIDE)
        self.present(self._tall(column(matching, None)), "Next", lambda: self._gather(matching.source()))

    def _back_to(self, source: Source) -> None:
        self.note.clear()
        self._match(source) if isinstance(source, Spreadsheet) else self._choose_source(source)

    def _gather(self, source: Source) -> None:
        self.work(lambda progress: self.gather(source, progress), self.review, lambda: self._back_to(source))

    def review(self, gathered: Gathered) -> None:
        description = gathered.description
        verdict, *reasons = description.sample_size or [""]
        links = [button("Change the cohort", lambda: self._back_to(gathered.source), "link")]
        if gathered.enrolment.left_out:
            links.append(button("Who was left out", lambda: self._list_left_out(gathered), "link"))
        if description.rows:
            links.append(button("Export a de-identified table…", lambda: self._export(gathered), "link"))
        if gathered.objection:
            ending: list[Part] = [Note(gathered.objection, "error")]
        else:
            ending = [Note(verdict, "info" if description.is_enough else "warning"), self.options(gathered)]
        cohort = column(cohort_view(description), label(" ".join(reasons), "muted", True), None, gap=10)
        self.widen(_WIDE)
        self.present(
            column(self._tall(cohort, spare=120), row(*links, None, gap=18), *ending),
            "" if gathered.objection else self.verb,
            lambda: self.proceed(gathered),
        )

    def _tall(self, layout: QLayout, spare: int = 0) -> QWidget:
        area = scrolling(layout)
        area.setFixedHeight(min(max(self.height() - _AROUND_THE_BODY - spare, 200), 640))
        return area

    def _list_left_out(self, gathered: Gathered) -> None:
        left_out, is_table = gathered.enrolment.left_out, isinstance(gathered.source, Spreadsheet)
        # Rare reasons first: they are the ones that someone can put right.
        counts = gathered.enrolment.exclusions
        listed = sorted(left_out, key=lambda out: counts[out.heading])[:_MOST_LEFT_OUT_LISTED]
        table: Table[object] = Table("Left out", ["Row"] * is_table + ["Patient", "Why"])
        table.fill((out, [out.row] * is_table + [out.patient, out.message]) for out in listed)
        table.setFixedHeight(380)
        shown = f"{len(listed):,} of {len(left_out):,}" if len(listed) < len(left_out) else f"{len(listed):,}"
        Sheet(self, f"{shown} left out", 900).present(table, leave="Close")

    def _export(self, gathered: Gathered) -> None:
        sheet = Sheet(self, "Export a de-identified table", 560)
        content = {False: "Values and outcomes"} | (
            {True: "With radiomics too"} if self._topic.needs_outline else {}
        )
        radiomics = Chooser("Content", content)
        text = (
            "It has no name, ID or date, ages stop at 90, and the rows are shuffled. Someone who knows a "
            "patient's "
            "results could still recognise their row, so treat it as research data. It is not encrypted."
        )

        def write(path: Path) -> None:
            wanted = radiomics.value
            sheet.work(
                lambda progress: export_cohort(self.session, gathered.enrolment, path, wanted, progress),
                lambda _: sheet.present(label(f"Saved as {path}", wrap=True), leave="Close"),
            )

        sheet.present(
            column(label(text, wrap=True), form([("Content", radiomics)]), gap=12),
            "Export",
            lambda: choose_path(sheet, "Export", write, save_as="cohort.csv"),
        )


class _Filters:
    def __init__(self, wanted: StoreFilter) -> None:
        diagnosis, drugs = all_fields()["diagnosis"], {drug: drug for drug in sorted(drug_classes())}
        assert isinstance(diagnosis, Choice)
        self._diagnosis = Chooser("Diagnosis", {"": "Any", **diagnosis.choices}).show_value(wanted.diagnosis)
        self._drug = Chooser("Drug", {"": "Any", **drugs}).show_value(wanted.drug)
        self._variant = line_edit(
            "Variant", f"{wanted.gene} {wanted.change}".strip(), "Any; or TP53, or EGFR L858R"
        )
        self._earliest, self._latest = (
            line_edit(name, "" if day in (date.min, date.max) else str(day), "Any; or year-month-day")
            for name, day in (("Treated from", wanted.earliest), ("Treated until", wanted.latest))
        )
        fields = (self._diagnosis, self._drug, self._variant, self._earliest, self._latest)
        self.layout = form((field.accessibleName(), field) for field in fields)

    def wanted(self) -> StoreFilter:
        gene, change = [*self._variant.text().split(maxsplit=1), "", ""][:2]
        gene = gene and parse_gene(gene)
        earliest, latest = self._earliest.text().strip(), self._latest.text().strip()
        return StoreFilter(
            diagnosis=self._diagnosis.value,
            drug=self._drug.value,
            gene=gene,
            change=change and parse_change(gene, change),
            earliest=parse_date(earliest) if earliest else date.min,
            latest=parse_date(latest) if latest else date.max,
        )
