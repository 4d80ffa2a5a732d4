"""Saying which column of a spreadsheet is which."""

from itertools import groupby
from pathlib import Path

from PySide6.QtWidgets import QGridLayout, QWidget

from oncodesk.clinical.fields import Choice, Quantity, pretty_unit
from oncodesk.records.problems import Refusal
from oncodesk.workflows.cohorts.from_spreadsheet import Spreadsheet
from oncodesk.workflows.cohorts.matching import Columns, Match, Role, units_of
from oncodesk_ui.kit.sheet import choose_path
from oncodesk_ui.kit.widgets import Chooser, Part, Slot, button, column, form, label, row

_FILE_NAMES = (
    "Without columns that name them, a scan is ID.nii.gz or a "
    "DICOM folder called ID, and its mask ID_mask.nii.gz."
)


class MatchingForm(QWidget):
    def __init__(self, columns: Columns, source: Spreadsheet, needs_scans: bool) -> None:
        super().__init__()
        self._source, given = source, {match.name: match for match in source.matches}
        self._rows = [_RoleRow(columns, role, given.get(role.name)) for role in columns.roles()]
        table = QGridLayout()
        table.setContentsMargins(0, 0, 12, 0)
        table.setHorizontalSpacing(14)
        table.setColumnStretch(2, 1)
        for group, members in groupby(self._rows, lambda each: each.role.group):
            table.addWidget(label(group, "heading"), table.rowCount(), 0, 1, 3)
            for each in members:
                y = table.rowCount()
                for x, part in enumerate((each.caption, each.chooser)):
                    table.addLayout(column(part, None), y, x)
                table.addWidget(each.details, y, 2)
        heading = f"{source.path.name}, {len(columns.sheet.rows):,} rows. Check every match and unit."
        self._folder = label(str(source.scans or source.path.parent))
        browse = button(
            "Choose the folder of scans…", lambda: choose_path(self, "Scans", self._use, folder=True)
        )
        scans: list[Part] = [row(browse, self._folder, None), label(_FILE_NAMES, "muted", True)]
        self.setLayout(column(label(heading, wrap=True), *(scans if needs_scans else []), table))
        if not needs_scans:
            browse.deleteLater()

    def source(self) -> Spreadsheet:
        return self._source.model_copy(update={"matches": [each.match for each in self._rows if each.match]})

    def _use(self, folder: Path) -> None:
        self._source = self._source.model_copy(update={"scans": folder})
        self._folder.setText(str(folder))


class _RoleRow:
    def __init__(self, columns: Columns, role: Role, match: Match | None) -> None:
        self._columns, self.role, self.details = columns, role, Slot()
        self.match: Match | None = None
        self.caption = label(role.label, wrap=True)
        self.caption.setFixedWidth(250)
        self.caption.setMinimumHeight(28)
        headings: dict[str | None, str] = {None: "Choose a column" if role.required else "Not in the table"}
        headings |= {heading: heading for heading in columns.headings}
        self.chooser = Chooser(role.label, headings, self._choose).show_value(match and match.heading)
        self.chooser.setFixedWidth(230)
        self._show(match)

    def _choose(self, heading: str | None) -> None:
        try:
            self._show(None if heading is None else self._columns.match(self.role, heading))
        except Refusal as refusal:
            self.match = None
            self.details.fill(label(str(refusal), "error", True))

    def _show(self, match: Match | None) -> None:
        self.match, field = match, self.role.field
        if match is None:
            self.details.fill(None)
            return
        self._example = label(self._columns.example(self.role, match), "muted")
        parts: list[Part] = []
        if isinstance(field, Quantity) and len(units := units_of(field)) > 1:
            options = {
                unit: pretty_unit(unit) if unit is not None else "Choose the unit" for unit in (None, *units)
            }
            unit = Chooser(f"Unit of {self.role.label}", options, lambda chosen: self._change(unit=chosen))
            unit.show_value(match.unit).setFixedWidth(170)
            parts.append(unit)
        codes = self._columns.codes(self.role, match.heading)
        meanings = [
            (f"“{code[:30]}” means", self._meaning(field, code, match))
            for code in codes
            if isinstance(field, Choice)
        ]
        self._example.setMinimumHeight(28)
        self.details.fill(
            column(row(*parts, self._example, None), row(form(meanings), None) if meanings else None, gap=4)
        )

    def _meaning(self, field: Choice, code: str, match: Match) -> Chooser:
        def chosen(value: str | None) -> None:
            assert self.match
            codes = {text: meaning for text, meaning in self.match.codes.items() if text != code}
            self._change(codes=codes if value is None else codes | {code: value})

        options = dict([(None, "Choose its meaning"), *field.choices.items(), ("", "Unknown")])
        chooser = Chooser(f"{self.role.label} {code}", options, chosen).show_value(match.codes.get(code))
        chooser.setFixedWidth(220)
        return chooser

    def _change(self, **changes: object) -> None:
        assert self.match
        self.match = self.match.model_copy(update=changes)
        self._example.setText(self._columns.example(self.role, self.match))
