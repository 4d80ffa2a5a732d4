"""What the columns of a laboratory's table are, by their headings."""

import re
from collections.abc import Iterator
from functools import cache

from oncodesk.clinical.readers.delivery import Status, Subject
from oncodesk.clinical.spreadsheets import Sheet, is_blank, split_unit
from oncodesk.clinical.tables import load_table, spelling_key

_IDENTIFIER = re.compile(r"^(case|record|participant|person|study|lab|nhs)[ _-]*(id|no\.?|number|#)?$", re.I)
_SUMMARY = {"total", "totals", "sum", "mean", "average", "median"}
_STATUSES = {
    word: status
    for status, words in {
        Status.PRELIMINARY: "p preliminary prelim provisional partial pending unverified notverified interim",
        Status.CORRECTED: "c corrected amended correction revised",
        Status.CANCELLED: "x d w cancelled canceled deleted withdrawn enteredinerror error rejected invalid",
    }.items()
    for word in words.split()
}


@cache
def _roles() -> dict[str, tuple[str, int]]:
    return {
        spelling_key(heading): (role, rank)
        for role, headings in load_table("result_headings").items()
        for rank, heading in enumerate(headings)
    }


def role_of(heading: str) -> tuple[str, int] | None:
    """With its rank among the headings for that role."""
    known = _roles().get(spelling_key(heading)) or _roles().get(spelling_key(split_unit(heading)[0]))
    # Any other identifier at least keeps its rows apart, until someone says whose they are.
    return known or (("sample", len(_roles())) if _IDENTIFIER.search(heading) else None)


class Columns:
    def __init__(self, sheet: Sheet, title: str = "", is_one_of_several: bool = False) -> None:
        self.sheet, self.title = sheet, title
        # Each sheet of a workbook may be another patient's.
        self._stand_in = title if is_one_of_several else ""
        found = sorted(
            (ranked, index) for index, heading in enumerate(sheet.headings) if (ranked := role_of(heading))
        )
        self._indices: dict[str, list[int]] = {}
        for (role, _), index in found:
            self._indices.setdefault(role, []).append(index)
        # “Name” is the patient's in one table and the test's in another.
        if "name" in self and "value" in self and "test" not in self and "gene" not in self:
            self._indices["test"] = self._indices.pop("name")
        self.others = [i for i, heading in enumerate(sheet.headings) if heading and not role_of(heading)]

    def __contains__(self, role: str) -> bool:
        return role in self._indices

    def index(self, role: str) -> int:
        return self._indices[role][0]

    def heading(self, role: str) -> str:
        return self.sheet.headings[self.index(role)]

    def cells(self, row: list[str], role: str) -> Iterator[str]:
        """Those that are filled in, from the best column for this role to the worst."""
        return (row[index] for index in self._indices.get(role, []) if not is_blank(row[index]))

    def cell(self, row: list[str], role: str) -> str:
        """From the best column only: an empty date of collection is not the date of the report."""
        return row[self.index(role)] if role in self and not is_blank(row[self.index(role)]) else ""

    def numbers(self, index: int) -> list[str]:
        return self.sheet.numbers([row.cells[index] for row in self.sheet.rows])

    def taken(self, row: list[str]) -> str:
        day = self.cell(row, "date")
        return f"{day} {self.cell(row, 'time')}".strip() if day else ""

    def status(self, row: list[str]) -> Status:
        said = self.cell(row, "status").casefold()
        words = [spelling_key(said), *re.findall(r"\w\w+", said)]
        if Status.CORRECTED in map(_STATUSES.get, words) or "no error" in said:
            # These then describe the earlier result, or nothing.
            words = [word for word in words if word not in ("error", "invalid")]
        return max((_STATUSES[word] for word in words if word in _STATUSES), default=Status.FINAL)

    @property
    def names_patients(self) -> bool:
        return any(role in self for role in ("patient", "name", "family_name"))

    def subject(self, row: list[str], by_sample: bool = False) -> Subject:
        """A row's sample, or else its sheet, stands in for its patient where the table names none."""
        sample = self.cell(row, "sample") if by_sample or not self.names_patients else ""
        parted = f"{self.cell(row, 'family_name')}^{self.cell(row, 'given_name')}".rstrip("^")
        return Subject(
            id=self.cell(row, "patient"),
            name=parted or self.cell(row, "name"),
            born=self.cell(row, "born"),
            sex=self.cell(row, "sex"),
            sample=sample or ("" if self.names_patients else self._stand_in),
        )

    def fault(self, row: list[str]) -> str:
        if len(row) > len(self.sheet.headings):
            return "The row has more cells than there are headings. Look for a comma within a value."
        if row[0].casefold().rstrip(":") in _SUMMARY:
            return "The row sums up the others."
        is_nameless = "patient" in self and not (self.cell(row, "patient") or self.subject(row).name)
        return "The row does not say whose it is." if is_nameless else ""
