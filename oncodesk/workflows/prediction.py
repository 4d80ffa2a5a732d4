"""Asking a pack about patients. The window, the command line and the report all come through here."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from oncodesk.clinical.fields import all_fields
from oncodesk.explain.counterfactuals import find_counterfactuals
from oncodesk.methods.registry import find_method
from oncodesk.methods.wrapped import WrappedScorer
from oncodesk.packs.case import Case
from oncodesk.packs.checks import InputChecks
from oncodesk.packs.manifest import Manifest
from oncodesk.packs.pack import Pack, first_fault
from oncodesk.packs.plain import plain_risks
from oncodesk.packs.recalibration import recalibrated_explanation, recalibrated_risks
from oncodesk.packs.result import Baseline, Counterfactual, Reason, Result, Status, UsedInput
from oncodesk.packs.scorer import Explanation, Risks, Scorer
from oncodesk.packs.wrapping import WRAPPED
from oncodesk.records.problems import Refusal

_BATCH = 1000


@lru_cache(maxsize=16)
def scorer_for(pack: Pack) -> Scorer:
    try:
        if pack.manifest.method == WRAPPED:
            return WrappedScorer(pack.model)
        return find_method(pack.manifest.method).scorer(pack.model)
    except ValidationError as error:
        raise Refusal(f"The pack {pack.manifest.name} has an invalid model: {first_fault(error)}.") from None


def risks_of(pack: Pack, cases: Sequence[Case]) -> Risks:
    """For cases that have passed the checks."""
    risks, line = scorer_for(pack).risks(cases), pack.manifest.recalibration
    return recalibrated_risks(line, risks) if line else risks


def predict(pack: Pack, case: Case) -> Result:
    """The patient's risk with its explanation, or the reasons why there is none."""
    return predict_many(pack, [case])[0]


def refused(pack: Pack, reasons: Sequence[Reason]) -> Result:
    return Result(**_common(pack.manifest), status=Status.REFUSED, reasons=list(reasons))


def predict_many(pack: Pack, cases: Sequence[Case], explained: bool = True) -> list[Result]:
    """One result for each case, in order. Without explanations, a large table is many times faster."""
    manifest = pack.manifest
    checks = InputChecks(manifest.inputs, manifest.needs_outline)
    results: dict[int, Result] = {}
    accepted: dict[int, list[Reason]] = {}
    for row, case in enumerate(cases):
        objections, cautions = checks.review(case)
        # A refusal by the common checks never waits for a model to load.
        if objections := objections or scorer_for(pack).objections(case):
            results[row] = refused(pack, objections)
        else:
            accepted[row] = cautions
    if accepted:
        scorer, common = scorer_for(pack), _common(manifest)
        scored = [cases[row] for row in accepted]
        risks, explanations = _in_batches(pack, scored), _explained(manifest, scorer, scored)
        for (row, cautions), (probability, low, high) in zip(accepted.items(), risks, strict=True):
            details = next(explanations) if explained else {}
            cautions += scorer.cautions(cases[row])
            results[row] = Result(
                **common,
                **details,
                status=Status.WARNED if cautions else Status.SCORED,
                probability=probability,
                interval=(low, high),
                reasons=cautions,
                device=scorer.device,
            )
    return [results[row] for row in range(len(cases))]


def counterfactuals(pack: Pack, case: Case, count: int = 5) -> list[Counterfactual]:
    """The nearest test results that the model would score on the other side of the cohort's rate.

    There are none for a refused case, for a pack with no input that can change, or where no change is enough.
    """
    manifest = pack.manifest
    if manifest.needs_outline or InputChecks(manifest.inputs, needs_outline=False).review(case)[0]:
        return []
    return find_counterfactuals(
        lambda cases: risks_of(pack, cases).probability, manifest.inputs, case, manifest.base_rate, count
    )


def _in_batches(pack: Pack, cases: Sequence[Case]) -> Iterator[tuple[float, ...]]:
    """Small batches stay in the processor's cache, and keep a long table's memory flat."""
    for start in range(0, len(cases), _BATCH):
        yield from zip(
            *(column.tolist() for column in risks_of(pack, cases[start : start + _BATCH])), strict=True
        )


def _common(manifest: Manifest) -> dict[str, Any]:
    return {"pack": manifest.name, "grade": manifest.grade, "base_rate": manifest.base_rate}


def _explained(manifest: Manifest, scorer: Scorer, cases: Sequence[Case]) -> Iterator[dict[str, Any]]:
    for start in range(0, len(cases), _BATCH):
        batch = cases[start : start + _BATCH]
        for parts in zip(batch, scorer.explain_many(batch), _baselines(manifest, batch), strict=True):
            yield _details(manifest, *parts)


def _details(
    manifest: Manifest, case: Case, explanation: Explanation, baseline: Baseline | None
) -> dict[str, Any]:
    if manifest.recalibration:
        explanation = recalibrated_explanation(manifest.recalibration, explanation)
    inputs = [
        UsedInput(
            name=spec.name,
            label=spec.label,
            value=case.values.get(spec.name),
            unit=spec.unit,
            date=case.dates.get(spec.name),
        )
        for spec in manifest.inputs
    ]
    notes = explanation.notes + _evidence_for_tumour_type(manifest, case)
    return vars(explanation) | {"inputs": inputs, "baseline": baseline, "notes": notes}


def _baselines(manifest: Manifest, cases: Sequence[Case]) -> Sequence[Baseline | None]:
    if (plain := manifest.plain_model) is None:
        return [None] * len(cases)
    return [
        Baseline(name=plain.name, probability=risk, leads=plain.leads) for risk in plain_risks(plain, cases)
    ]


def _evidence_for_tumour_type(manifest: Manifest, case: Case) -> list[str]:
    if not manifest.by_tumour_type or (tumour_type := case.values.get("tumour_type")) is None:
        return []
    label = all_fields()["tumour_type"].show(tumour_type)
    if (figure := manifest.by_tumour_type.get(str(tumour_type))) is None:
        return [f"{label} tumours: too few patients to test the model on this type alone."]
    verdict = "" if figure.passes else " For this type alone, it is not shown to beat the average."
    return [f"{label} tumours: {figure.metric} {figure} in {figure.patients} held-out patients.{verdict}"]
