"""Every named value that a record or a model can hold, with its unit and what is possible for it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from oncodesk.clinical.numbers import read_quantity, unit_key, written
from oncodesk.clinical.tables import load_table, spelling_key
from oncodesk.records.problems import BadValue, Refusal

_PER_MICROLITRE = 0.001
_YES_NO = {
    "choices": {"yes": "Yes", "no": "No"},
    "synonyms": dict.fromkeys(("y", "true", "1", "positive", "mutant", "mutated"), "yes")
    | dict.fromkeys(("n", "false", "0", "negative", "wild type", "wt"), "no"),
}


@dataclass(frozen=True, kw_only=True)
class Field:
    name: str
    label: str
    group: str
    aliases: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Choice(Field):
    choices: dict[str, str]
    """Label by stored value."""
    synonyms: dict[str, str] = field(default_factory=dict)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        labels = {label: value for value, label in self.choices.items()}
        spellings = labels | self.synonyms | {value: value for value in self.choices}
        return {spelling_key(text): value for text, value in spellings.items()}

    def parse(self, text: str) -> str:
        value = self._spellings.get(spelling_key(text))
        if value is None or text.strip().startswith("-"):
            raise BadValue(self.name, f"{self.label} cannot be “{text}”. Use: {', '.join(self.choices)}.")
        return value

    def show(self, value: float | str, conventional: bool = False) -> str:
        return self.choices.get(str(value), str(value))


@dataclass(frozen=True, kw_only=True)
class Quantity(Field):
    """See `tables/lab_tests.toml` for what each attribute means."""

    unit: str
    possible: tuple[float, float]
    units: dict[str, float] = field(default_factory=dict)
    conventional: str | None = None
    shown_in: str | None = None
    whole: bool = False
    reference: tuple[float, float] | None = None
    reference_male: tuple[float, float] | None = None
    loinc: list[str] = field(default_factory=list)

    @cached_property
    def _factors(self) -> dict[str, float]:
        return {unit_key(unit): factor for unit, factor in ({self.unit: 1} | self.units).items()}

    def factor(self, unit: str) -> float:
        """What takes a value in `unit` to this field's own unit."""
        if (factor := self._factors.get(unit_key(unit))) is None:
            known = ", ".join(filter(None, [self.unit, *self.units])) or "a plain number"
            raise BadValue(self.name, f"{self.label} cannot be in “{unit}”. Use {known}.")
        return factor

    def parse(self, text: str, unit: str | None = None) -> float:
        """An exact value in this field's unit. `unit` applies where the text names none."""
        comparator, value = self.parse_bounded(text, unit)
        if comparator:
            raise BadValue(self.name, f"{self.label} needs an exact value, not “{text}”.")
        return value

    def parse_bounded(self, text: str, unit: str | None = None) -> tuple[str, float]:
        """As `parse`, with the `<` or `>` of a result beyond the assay's limit."""
        try:
            typed = read_quantity(text)
        except Refusal as refusal:
            raise BadValue(self.name, f"{self.label}: {refusal}.") from None
        unit = typed.unit or unit or self.unit
        # Cells are not counted in thousandths, so 4.200/µL is 4200.
        if self.factor(unit) == _PER_MICROLITRE and re.match(r"\D*[1-9]\d{0,2}[.,]\d{3}(?![\d.,])", text):
            typed = typed._replace(readings=(round(typed.readings[0] * 1000),))
        converted = (float(f"{number * self.factor(unit):.12g}") for number in typed.readings)
        values = [value for value in converted if self.is_possible(value)]
        if len(values) > 1:
            either = " or ".join(written(number, 7) for number in typed.readings)
            raise BadValue(self.name, f"{self.label}: “{text}” may mean {either}. Write one of these.")
        if not values:
            raise BadValue(self.name, self._impossible(typed.readings[0], unit))
        return typed.comparator, values[0]

    def is_possible(self, value: float) -> bool:
        return self.possible[0] <= value <= self.possible[1] and (not self.whole or value == int(value))

    def _impossible(self, number: float, unit: str) -> str:
        low, high = (written(limit / self.factor(unit)) for limit in self.possible)
        kind = "a whole number from" if self.whole else "from"
        message = (
            f"{self.label} cannot be {with_unit(written(number, 7), unit)}: "
            f"it must be {kind} {low} to {with_unit(high, unit)}."
        )
        likely = [
            other for other in [self.unit, *self.units] if self.is_possible(number * self.factor(other))
        ]
        return f"{message} Did you mean {with_unit(written(number, 7), likely[0])}?" if likely else message

    def display_unit(self, conventional: bool = False) -> str:
        return (conventional and self.conventional) or self.shown_in or self.unit

    def show(self, value: float | str, conventional: bool = False) -> str:
        unit = self.display_unit(conventional)
        return with_unit(written(float(value) / self.factor(unit)), unit)

    def flag(self, value: float, comparator: str, sex: str | None) -> str | None:
        """`low` or `high`, where the value certainly lies outside the reference range."""
        if (reference := self.reference_for(sex)) is None:
            return None
        low, high = reference
        if (value < low and ">" not in comparator) or (value == low > 0 and comparator == "<"):
            return "low"
        return (
            "high"
            if (value > high and "<" not in comparator) or (value == high and comparator == ">")
            else None
        )

    def reference_for(self, sex: str | None) -> tuple[float, float] | None:
        """Where the sex is unknown, the range that is normal for either."""
        if self.reference is None or self.reference_male is None or sex == "female":
            return self.reference
        if sex == "male":
            return self.reference_male
        return min(self.reference[0], self.reference_male[0]), max(self.reference[1], self.reference_male[1])


def with_unit(number: str, unit: str) -> str:
    if unit in ("", "fraction"):
        return number
    if unit == "%":
        return f"{number}%"
    return f"{number} {pretty_unit(unit)}"


def pretty_unit(unit: str) -> str:
    if not unit.startswith("10^"):
        return unit
    exponent, _, volume = unit[3:].partition("/")
    return f"×10{exponent.translate(str.maketrans('0123456789', '⁰¹²³⁴⁵⁶⁷⁸⁹'))}/{volume}"


def _build(name: str, entry: dict[str, Any]) -> Choice | Quantity:
    entry = dict(entry)
    if entry.pop("yes_no", False):
        entry |= _YES_NO
    return Choice(name=name, **entry) if "choices" in entry else Quantity(name=name, **entry)


@cache
def lab_tests() -> dict[str, Quantity]:
    return {name: Quantity(name=name, **entry) for name, entry in load_table("lab_tests").items()}


@cache
def all_fields() -> dict[str, Choice | Quantity]:
    return {name: _build(name, entry) for name, entry in load_table("clinical_fields").items()} | lab_tests()


@cache
def _by_spelling() -> dict[str, Choice | Quantity]:
    return {
        spelling_key(text): entry
        for entry in all_fields().values()
        for text in (entry.label, *entry.aliases, entry.name)
    }


def find_field(name: str) -> Choice | Quantity | None:
    """By name, label or common abbreviation. `EGFR` finds nothing: it may be the gene or kidney function."""
    return _by_spelling().get(spelling_key(name))
