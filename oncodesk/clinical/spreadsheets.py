"""CSV and Excel files as people save them, read into rows of text under their headings."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from oncodesk.records.problems import Refusal

LARGEST_MIB = 100
MOST_ROWS = 500_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")

_SEPARATORS = ("\t", ";", "|", ",")
_ROWS_TO_FIND_HEADINGS = 50
_ROWS_TO_READ = MOST_ROWS + _ROWS_TO_FIND_HEADINGS + 1
_BLANKS = frozenset({"", "-", "–", "—", ".", "?", "na", "n/a", "#n/a", "n.a.", "nan", "null", "unknown"})
_DECIMAL = re.compile(r"\d+([.,])\d+")
_GROUPED = re.compile(r"[<>≤≥= ]*[1-9]\d{0,2}([.,'’ ])\d{3}(?: .*|[HL*↑↓]+)?")
"""With any comparator, unit or flag."""
_NUMBER = re.compile(r"\d[\d.,]*%?")
_HEADING_WITH_UNIT = re.compile(r"(.+?)\s*(?:\((.*)\)|\[(.*)\]|,\s*(.*)|(%))", re.S)


class Row(NamedTuple):
    number: int
    """As a spreadsheet program shows it."""
    cells: list[str]
    """One for each heading; more only where the row runs past the last heading."""


@dataclass(frozen=True)
class Sheet:
    headings: list[str]
    rows: list[Row]
    is_text: bool = False
    """From a text file, which writes all its numbers in one country's way."""

    @cached_property
    def _decimal_marks(self) -> set[str]:
        cells = {cell for row in self.rows for cell in row.cells} if self.is_text else set()
        return {
            found[1] for cell in cells if (found := _DECIMAL.fullmatch(cell)) and not _GROUPED.fullmatch(cell)
        }

    def numbers(self, texts: Sequence[str]) -> list[str]:
        """A column of numbers, with `1.250` or `1,250` settled by how the file writes its decimals."""
        plain = {text: self._plain(unicodedata.normalize("NFKC", text)) for text in set(texts)}
        return [plain[text] for text in texts]

    def _plain(self, text: str) -> str:
        if not (grouped := _GROUPED.fullmatch(text)):
            return text
        before, mark, after = text[: grouped.start(1)], grouped[1], text[grouped.end(1) :]
        if mark in " '’" or self._decimal_marks == {".", ","} - {mark}:
            return before + after
        return f"{before}.{after}" if self._decimal_marks == {mark} else text


def is_blank(cell: str) -> bool:
    """Empty, or one of the usual ways to write that a value is not known."""
    return cell.lower() in _BLANKS


def split_unit(heading: str) -> tuple[str, str]:
    """`Albumin (g/dL)`, `Albumin [g/dL]` and `Albumin, g/dL` all give the name and the unit."""
    match = _HEADING_WITH_UNIT.fullmatch(heading)
    return (match[1], match[match.lastindex or 0].strip()) if match else (heading, "")


def read_sheet(path: Path, is_heading: Callable[[str], bool] = bool, sheet: str | None = None) -> Sheet:
    try:
        _check_size(path.name, path.stat().st_size)
        return parse_sheet(path.name, path.read_bytes(), is_heading, sheet)
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.") from None


def parse_sheet(
    name: str, content: bytes, is_heading: Callable[[str], bool] = bool, sheet: str | None = None
) -> Sheet:
    """The headings are the early row with the most cells that `is_heading` accepts; titles above are skipped.

    Of a workbook's sheets, the one with the most such headings is read, unless `sheet` names another.
    """
    _check_size(name, len(content))
    if name.lower().endswith(WORKBOOK_SUFFIXES):
        return _from_workbook(name, content, is_heading, sheet)
    try:
        text = content.decode("utf-8-sig")
        readings = ((_csv_rows(text, mark), mark) for mark in _SEPARATORS)
        _, separator = max(readings, key=lambda reading: _best_headings(reading[0], is_heading)[0])
        return replace(
            _under_headings(name, _csv_rows(text, separator, strict=True), is_heading), is_text=True
        )
    except UnicodeDecodeError:
        raise Refusal(f"{name} is not UTF-8 text. Save it as “CSV UTF-8” or as an Excel workbook.") from None
    except csv.Error as error:
        raise Refusal(f"{name} cannot be read as CSV ({error}). Look for a stray quotation mark.") from None


def sheet_titles(path: Path) -> list[str]:
    """Empty for a text file."""
    try:
        return (
            CalamineWorkbook.from_path(path).sheet_names if path.suffix.lower() in WORKBOOK_SUFFIXES else []
        )
    except (CalamineError, OSError) as error:
        raise _not_a_workbook(path.name, error) from None


def parse_workbook(name: str, content: bytes, is_heading: Callable[[str], bool]) -> dict[str, Sheet]:
    """Every sheet that is neither empty nor hidden, by its title."""
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = (
            workbook.get_sheet_by_name(listed.name, load_merged_cells=False)
            for listed in workbook.sheets_metadata
            if listed.visible == SheetVisibleEnum.Visible
        )
        return {s.name: _under_headings(name, _sheet_rows(s), is_heading) for s in sheets if s.height}
    except CalamineError as error:
        raise _not_a_workbook(name, error) from None


def _not_a_workbook(name: str, error: Exception) -> Refusal:
    return Refusal(f"{name} cannot be read as a workbook: {error}.")


def _check_size(name: str, size: int) -> None:
    if size > LARGEST_MIB * 2**20:
        raise Refusal(f"{name} is larger than {LARGEST_MIB} MiB. Divide it into smaller tables.")


def _csv_rows(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    # A space after a closing quotation mark is harmless, but the strict reader would stop at it.
    lines = io.StringIO(re.sub(r'" +(?=[,;|\t\r\n]|$)', '"', text) if strict else text, newline="")
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    stripped = cache(str.strip)  # one copy of each repeated cell keeps a long table in the processor's cache
    return (list(map(stripped, row)) for row in rows)


def _from_workbook(name: str, content: bytes, is_heading: Callable[[str], bool], sheet: str | None) -> Sheet:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = workbook.sheet_names

        def rows(title: str, count: int = _ROWS_TO_READ) -> Iterator[list[str]]:
            return _sheet_rows(workbook.get_sheet_by_name(title, load_merged_cells=False), count)

        if sheet is None and len(names) > 1:
            fit = {
                title: _best_headings(rows(title, _ROWS_TO_FIND_HEADINGS), is_heading)[0][0]
                for title in names
            }
            names = [title for title in names if fit[title] == max(fit.values())]
            if len(names) > 1:
                raise Refusal(f"{name} has several sheets that fit: {', '.join(names)}. Choose one.")
        if sheet is not None and sheet not in names:
            raise Refusal(f"{name} has no sheet “{sheet}”. Its sheets are: {', '.join(names)}.")
        return _under_headings(name, rows(sheet or names[0]), is_heading)
    except CalamineError as error:
        raise _not_a_workbook(name, error) from None


def _sheet_rows(sheet: CalamineSheet, count: int = _ROWS_TO_READ) -> Iterator[list[str]]:
    return ([_as_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False, nrows=count))


def _as_text(cell: object) -> str:
    """Fifteen digits are all that a spreadsheet shows; more would be binary noise."""
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip()


def _best_headings(
    rows: Iterable[list[str]], is_heading: Callable[[str], bool]
) -> tuple[tuple[int, int], int]:
    """How well the best early row serves as headings (those accepted, then all), and its index."""
    fits, widest_in_words = [], 0
    for row in islice(rows, _ROWS_TO_FIND_HEADINGS):
        cells = list(filter(None, row))
        has_number = any(map(_NUMBER.fullmatch, cells))
        # Numbers under a full row of words are data, even beside a word such as TP53.
        is_data = has_number and len(cells) <= widest_in_words
        fits.append((0 if is_data else sum(map(is_heading, cells)), len(cells)))
        if not has_number:
            widest_in_words = max(widest_in_words, len(cells))
    return (max(fits), fits.index(max(fits))) if fits else ((0, 0), 0)


def _under_headings(name: str, lines: Iterable[list[str]], is_heading: Callable[[str], bool]) -> Sheet:
    table = list(islice(lines, _ROWS_TO_READ))
    (_, filled), index = _best_headings(table, is_heading)
    if not filled:
        raise Refusal(f"{name} is empty.")
    if len(table) - index - 1 > MOST_ROWS:
        raise Refusal(f"{name} has more than {MOST_ROWS:,} rows. Divide it into smaller tables.")
    headings = _fitted(table[index], 0)
    rows = [
        Row(number, _fitted(cells, len(headings)))
        for number, cells in enumerate(table[index + 1 :], index + 2)
        if not all(map(is_blank, cells)) and cells != table[index]
    ]
    return Sheet(headings, rows)


def _fitted(cells: list[str], width: int) -> list[str]:
    """Padded to `width`, with nothing empty beyond it."""
    while len(cells) > width and not cells[-1]:
        cells = cells[:-1]
    return cells + [""] * (width - len(cells))
