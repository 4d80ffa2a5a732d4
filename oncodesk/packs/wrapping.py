"""The short `pack.json` that a researcher writes around a model of their own."""

from collections.abc import Callable
from typing import Literal

from pydantic import Field

from oncodesk.clinical.fields import Choice, all_fields, find_field
from oncodesk.evidence.summaries import Evidence, Performance
from oncodesk.packs.inputs import blank_input
from oncodesk.packs.manifest import Input, Manifest
from oncodesk.records.frozen import Frozen
from oncodesk.records.problems import Refusal

WRAPPED = "wrapped"


class Column(Frozen):
    """One input, as the model expects it."""

    name: str
    unit: str | None = None
    codes: dict[str, float] = {}
    range: tuple[float, float] | None = None
    """Of the training values, in `unit`."""


class Wiring(Frozen):
    """What the pack keeps as its `model`."""

    file: str
    output: Literal["probability", "log-odds"] = "probability"
    columns: list[Column] = Field(min_length=1)


class Wrapper(Frozen):
    method: Literal["wrapped"]
    name: str
    version: str = "1"
    title: str
    question: str
    outcome: str
    horizon_months: float | None = Field(None, gt=0)
    endpoint: str = ""
    indication: str = "any"
    applies_to: str
    not_for: str
    trained_on: str
    credit: str
    base_rate: float = Field(gt=0, lt=1)
    model: Wiring

    def manifest(self, hash_of: Callable[[str], str]) -> Manifest:
        """With no evidence: that is measured here, never typed."""
        untested = Performance(
            value=0.5, interval=(0, 1), model=self.name, cohort="", metric="AUC", patients=0
        )
        evidence = Evidence(headline=untested)
        return Manifest(
            **self.model_dump(mode="json"),
            inputs=list(map(_input, self.model.columns)),
            grade=evidence.grade,
            evidence=evidence,
            recipe=self.name,
            seed=0,
            files={self.model.file: hash_of(self.model.file)},
        )


def _input(column: Column) -> Input:
    """All are required: nothing says which values are typical."""
    if (field := all_fields().get(column.name)) is None:
        hint = f" Write {close.name}." if (close := find_field(column.name)) else ""
        raise Refusal(f"The wrapped model's input “{column.name}” is not a field of the record.{hint}")
    blank = blank_input(column.name, required=True)
    if isinstance(field, Choice):
        if not column.codes or not column.codes.keys() <= field.choices.keys():
            raise Refusal(
                f"The wrapped model needs `codes` for {column.name}, from: {', '.join(field.choices)}."
            )
        return blank.model_copy(update={"choices": list(column.codes)})
    if field.unit and column.unit is None:
        raise Refusal(f"The wrapped model needs a `unit` for {column.name}, such as {field.unit}.")
    factor = field.factor(column.unit or "")
    limits = column.range and (column.range[0] * factor, column.range[1] * factor)
    return blank.model_copy(update={"training_range": limits})
