"""Whether a case is fit to be scored, and what must be said beside its number."""

from collections.abc import Sequence
from functools import cache, partial

from oncodesk.clinical.fields import Quantity
from oncodesk.packs.case import Case
from oncodesk.packs.inputs import field_of
from oncodesk.packs.manifest import Input
from oncodesk.packs.result import Reason

_NO_OUTLINE = Reason(code="missing-outline", message="This model needs a CT with the tumour outlined.")
_ONLY_WARNS = {"unknown-input", "outside-training-range"}


class InputChecks:
    def __init__(self, inputs: Sequence[Input], needs_outline: bool) -> None:
        self._needs_outline = needs_outline
        # A long table repeats its values, so each is judged once.
        self._doubts = {spec.name: cache(partial(_doubt, spec)) for spec in inputs}

    def review(self, case: Case) -> tuple[list[Reason], list[Reason]]:
        """The reasons to refuse, and the reasons to warn."""
        objections, cautions, values = [], list(case.cautions), case.values
        if self._needs_outline and (case.image is None or case.mask is None or case.mask.is_empty):
            objections.append(_NO_OUTLINE)
        for name, doubt_about in self._doubts.items():
            if (reason := doubt_about(values.get(name))) is not None:
                (cautions if reason.code in _ONLY_WARNS else objections).append(reason)
        if not (objections or self._needs_outline) and self._doubts.keys().isdisjoint(values):
            message = f"None of this model's inputs is known: {', '.join(self._doubts)}."
            objections.append(Reason(code="missing-input", message=message, input=next(iter(self._doubts))))
        return objections, cautions


def other_tumour(known_types: Sequence[str], tumour_type: object) -> list[Reason]:
    if not (known_types and tumour_type) or tumour_type in known_types:
        return []
    names = ", ".join(field_of("tumour_type").show(each).lower() for each in known_types)
    message = f"This version was fitted to patients with these tumours alone: {names}."
    return [Reason(code="wrong-disease", message=message, input="tumour_type")]


def _doubt(spec: Input, value: float | str | None) -> Reason | None:
    field = field_of(spec.name)
    if value is None and spec.required:
        code, message = "missing-input", f"{spec.label} is needed."
    elif value is None:
        code, message = (
            "unknown-input",
            f"{spec.label} is unknown, so the estimate is averaged over its usual values.",
        )
    elif not isinstance(field, Quantity):
        if value in spec.choices:
            return None
        code, message = "unseen-choice", f"{spec.label}: no training patient had “{field.show(value)}”."
    elif isinstance(value, str) or not field.is_possible(value):
        code, message = "invalid-input", f"{spec.label} cannot be {value}."
    elif spec.training_range and not spec.training_range[0] <= value <= spec.training_range[1]:
        shown, low, high = map(field.show, [value, *spec.training_range])
        code, message = (
            "outside-training-range",
            f"{spec.label} {shown} is outside the training range, {low} to {high}.",
        )
    else:
        return None
    return Reason(code=code, message=message, input=spec.name)
