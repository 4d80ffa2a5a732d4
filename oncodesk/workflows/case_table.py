"""A table of patients whose headings have been matched to the app's fields."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from oncodesk.clinical.fields import all_fields
from oncodesk.clinical.indications import CONTEXT_NAMES
from oncodesk.clinical.spreadsheets import Row, Sheet, read_sheet
from oncodesk.clinical.tables import spelling_key
from oncodesk.packs.inputs import field_of
from oncodesk.packs.manifest import Input
from oncodesk.records.problems import Refusal
from oncodesk.workflows.columns import Cell, parse_column, understand, with_units_row

ID_HEADINGS = ("patientid", "id", "patient", "mrn", "subjectid", "subject", "sampleid", "caseid", "case")
DECIDES = {"diagnosis": "tumour_type", "panel_genes": "variant_count"}
"""Values that are no input, but that decide one."""


class CaseTable:
    def __init__(self, name: str, sheet: Sheet, own_names: Sequence[str] = (), folder: Path = Path()) -> None:
        self.name, self.sheet, self.folder = name, sheet, folder
        self.meanings = [understand(heading, own_names) for heading in sheet.headings]

    @classmethod
    def read(cls, path: Path, own_names: Sequence[str] = (), sheet: str | None = None) -> "CaseTable":
        is_heading = cache(lambda cell: understand(cell, own_names) is not None)
        table = cls(path.name, with_units_row(read_sheet(path, is_heading, sheet)), own_names, path.parent)
        if not table.sheet.rows:
            raise Refusal(f"{path.name} has no rows under its headings.")
        return table

    @classmethod
    def typed(cls, pairs: Iterable[tuple[str, str]], own_names: Sequence[str] = ()) -> "CaseTable":
        """One row. Unlike a table's heading, a name that means nothing is refused."""
        return cls("The input", Sheet([], [Row(1, [])]), own_names).with_values(pairs, own_names)

    def with_values(self, pairs: Iterable[tuple[str, str]], own_names: Sequence[str] = ()) -> "CaseTable":
        """With a further column for each pair, the same in every row."""
        if not (given := list(dict.fromkeys(pairs))):
            return self
        for name, text in given:
            if (meaning := understand(name, own_names)) is None:
                close = difflib.get_close_matches(
                    name.lower(), [*own_names, *all_fields(), *CONTEXT_NAMES], n=1
                )
                raise Refusal(f"“{name}” is not an input." + (f" Did you mean {close[0]}?" if close else ""))
            if meaning.name in all_fields() or meaning.name in own_names:
                (cell,) = parse_column(field_of(meaning.name), meaning.unit, [text])
                if isinstance(cell, Refusal):
                    raise cell
        names, texts = map(list, zip(*given, strict=True))
        rows = [Row(number, texts + cells) for number, cells in self.sheet.rows]
        return CaseTable(
            self.name,
            replace(self.sheet, headings=names + self.sheet.headings, rows=rows),
            own_names,
            self.folder,
        )

    @property
    def field_names(self) -> list[str]:
        return list(dict.fromkeys(meaning.name for meaning in self.meanings if meaning))

    def has(self, name: str) -> bool:
        return any(name in (present, DECIDES.get(present)) for present in self.field_names)

    def require(self, inputs: Sequence[Input]) -> None:
        if absent := [spec.name for spec in inputs if spec.required and not self.has(spec.name)]:
            raise self._lacks(" or ".join(absent))

    def unused(self, input_names: Sequence[str]) -> list[str]:
        """Headings that feed neither an input nor a check."""
        used = {*input_names, *CONTEXT_NAMES, *DECIDES}
        return [
            heading
            for heading, meaning in zip(self.sheet.headings, self.meanings, strict=True)
            if spelling_key(heading) not in ("", "image", "mask", *ID_HEADINGS)
            and not (meaning and meaning.name in used)
        ]

    def _lacks(self, name: str) -> Refusal:
        present = ", ".join(filter(None, self.sheet.headings))
        return Refusal(f"{self.name} has no column for {name}. Its columns are: {present}.")

    def texts(self, heading: str) -> list[str]:
        """A column by its heading, in any letter case."""
        keys = [spelling_key(present) for present in self.sheet.headings]
        columns = [column for column, key in enumerate(keys) if key == spelling_key(heading)]
        if not columns:
            raise self._lacks(f"“{heading}”")
        return self._only(columns, heading)

    def patients(self, heading: str | None = None) -> Sequence[str | None]:
        """From `heading`, or else from a column with a usual name for patients' identifiers."""
        present = set(map(spelling_key, self.sheet.headings))
        heading = heading or next((usual for usual in ID_HEADINGS if usual in present), None)
        return self.texts(heading) if heading else [None] * len(self.sheet.rows)

    def column_of(self, name: str) -> tuple[str, list[str]]:
        """The unit that a field's heading gives, and its cells."""
        units = {
            column: meaning.unit
            for column, meaning in enumerate(self.meanings)
            if meaning and meaning.name == name
        }
        return next(iter(units.values())), self._only(list(units), name)

    def values_of(self, name: str) -> list[Cell]:
        unit, texts = self.column_of(name)
        return parse_column(field_of(name), unit, self.sheet.numbers(texts))

    def _only(self, columns: list[int], name: str) -> list[str]:
        if len(columns) > 1:
            both = " and ".join(f"“{self.sheet.headings[column]}”" for column in columns)
            raise Refusal(f"{self.name} gives {name} more than once, as {both}. Keep one.")
        return [row.cells[columns[0]] for row in self.sheet.rows]
