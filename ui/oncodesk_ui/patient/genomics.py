"""Variants and tumour markers."""

from dataclasses import replace

from PySide6.QtWidgets import QLayout, QWidget

from oncodesk.clinical.entries import parse_variant
from oncodesk.clinical.inputs import COMPARABLE_PANEL_GENES, SAMPLE_GROUPS
from oncodesk.clinical.numbers import written
from oncodesk.clinical.variants import egfr_class
from oncodesk.records.clinical import Specimen, Variant
from oncodesk.records.problems import Refusal
from oncodesk.workflows import recording
from oncodesk_ui.kit.sheet import Sheet, ask, confirm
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
    row,
    scrolling,
)
from oncodesk_ui.patient.fields import DayEdit, FieldForm, names_in
from oncodesk_ui.patient.state import ChartTab, OpenChart

_MOST_LISTED = 150
_PANEL_HINT = (
    f"With a panel of {COMPARABLE_PANEL_GENES} genes or more on record, the list is taken as complete, "
    "and TP53 and the count follow from it. Otherwise they stay unknown until you enter them."
)


class GenomicsTab(ChartTab):
    def __init__(self, open_chart: OpenChart) -> None:
        super().__init__(open_chart)
        self._day, self._rows, self._note = DayEdit("Sample taken on"), Slot(), Note()
        self._gene, self._change = (
            line_edit("Gene", "EGFR"),
            line_edit("Change", hint="L858R, Ex19del, c.2573T>G"),
        )
        self._fraction, self._specimen = (
            line_edit("Allele fraction", hint="Allele fraction"),
            Chooser("Specimen", named(Specimen)),
        )
        self._gene.setFixedWidth(90)
        self._fraction.setFixedWidth(120)
        for field in (self._gene, self._change, self._fraction):
            field.returnPressed.connect(self._add)
        entry = QWidget(enabled=open_chart.can_edit)
        entry.setLayout(
            row(
                self._gene,
                self._change,
                self._fraction,
                label("%", "muted"),
                self._specimen,
                button("Add variant", self._add, icon="plus"),
                grow=self._change,
            )
        )
        self._forms = [FieldForm(open_chart, names_in(group), self._day.day) for group in SAMPLE_GROUPS]
        markers = column(
            panel("Sequencing", self._forms[0], label(_PANEL_HINT, "muted", True)),
            panel("Markers", self._forms[1]),
            None,
            gap=12,
        )
        side = QWidget()
        side.setLayout(markers)
        side.setFixedWidth(470)
        variants = panel("Variants", entry, self._note, self._rows, None)
        dated = row(
            self._day,
            label(
                "Everything entered here gets this date. Models use only what came before the treatment.",
                "muted",
            ),
            None,
            gap=14,
        )
        body = row(variants, side, gap=12, grow=variants)
        self.setLayout(
            column(scrolling(column(dated, self._day.edit.error, body, margin=12, gap=10, grow=body)))
        )

    def refresh(self) -> None:
        for form in self._forms:
            form.refresh()
        variants = sorted(
            self.open.chart.variants, key=lambda v: (v.gene not in ("EGFR", "TP53"), v.gene, v.date)
        )
        header = ["Gene", "Change", "Fraction", "Class", "Specimen", "Date", "", ""]
        more = (
            [label(f"And {len(variants) - _MOST_LISTED} more.", "muted")]
            if len(variants) > _MOST_LISTED
            else []
        )
        none = label(
            "None recorded. That means not known: enter a negative EGFR result under Sequencing.",
            "muted",
            True,
        )
        self._rows.fill(
            column(grid(header, map(self._row, variants[:_MOST_LISTED])), *more) if variants else none
        )

    def focus_field(self, name: str) -> None:
        editors = self._forms[0].editors | self._forms[1].editors
        unmeasured = next(
            (v for v in self.open.chart.variants if v.gene == "EGFR" and not v.allele_fraction), None
        )
        if name == "egfr_vaf" and unmeasured:
            self._edit(unmeasured)
        else:
            editors.get(name, self._change).setFocus()

    def _row(self, variant: Variant) -> list[str | QWidget]:
        effect = egfr_class(variant)
        links = [
            button("Edit", lambda: self._edit(variant), "link"),
            button("Remove", lambda: self._remove(variant), "link"),
        ]
        return [
            label(variant.gene, "strong"),
            variant.change[:30],
            f"{written(100 * variant.allele_fraction)}%" if variant.allele_fraction else "",
            effect.label if effect else "",
            variant.specimen.capitalize(),
            str(variant.date),
            *(links if self.open.can_edit else []),
        ]

    def _add(self) -> None:
        opened = self.open
        self._note.clear()
        try:
            variant = parse_variant(
                self._gene.text(),
                self._change.text(),
                _in_percent(self._fraction.text()),
                self._specimen.value,
                self._day.day(),
            )
        except Refusal as refusal:
            self._note.error(str(refusal))
            return
        opened.edit(
            self, lambda: recording.save_record(opened.session, opened.key, variant), self._note.error
        )
        for field in (self._gene, self._change, self._fraction):
            field.clear()
        self._gene.setPlaceholderText("Gene")
        self._gene.setFocus()

    def _edit(self, variant: Variant) -> None:
        opened, day = self.open, DayEdit("Sample taken on")
        day.show_day(variant.date)
        fraction = line_edit(
            "Allele fraction, %",
            f"{written(100 * variant.allele_fraction, 5)}%" if variant.allele_fraction else "",
        )
        specimen = Chooser("Specimen", named(Specimen)).show_value(variant.specimen)

        def submit(sheet: Sheet) -> None:
            try:
                parsed = parse_variant(
                    variant.gene, variant.change, _in_percent(fraction.text()), specimen.value, day.day()
                )
            except Refusal as refusal:
                sheet.note.error(str(refusal))
                return
            changed = replace(parsed, key=variant.key, revision=variant.revision)
            sheet.save(lambda: recording.save_record(opened.session, opened.key, changed), opened.reload)

        rows: list[tuple[str, QWidget | QLayout]] = [
            ("Allele fraction, %", fraction),
            ("Specimen", specimen),
            ("", column(day, day.edit.error)),
        ]
        ask(self, f"{variant.gene} {variant.change}", rows, "Save", submit)

    def _remove(self, variant: Variant) -> None:
        opened, title = self.open, f"Remove {variant.gene} {variant.change}?"
        confirm(
            self,
            title,
            "This is for a variant entered by mistake.",
            "Remove",
            lambda: recording.remove_record(opened.session, opened.key, variant),
            opened.reload,
        )


def _in_percent(typed: str) -> str:
    """The field is labelled %, but 0.22 there is as likely to be a fraction copied from the report."""
    text = typed.strip()
    if text.replace(",", ".").startswith(("0.", ".")) and not text.endswith("%"):
        raise Refusal(
            f"“{text}” may be a fraction or a percentage. Write it with its percent sign, as in 22% or 0.5%."
        )
    return text if text.endswith("%") or not text else f"{text}%"
