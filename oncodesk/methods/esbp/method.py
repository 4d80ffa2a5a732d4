"""ESBP, behind the face that every method shows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from oncodesk.evidence.splits import FOLDS
from oncodesk.imaging.volume import Volume
from oncodesk.methods.contract import Findings, Fitted, Fold, Job
from oncodesk.methods.esbp.scorer import SliceScorer
from oncodesk.methods.esbp.settings import TKI, Settings
from oncodesk.methods.esbp.slices import too_narrow_for_lungs, tumour_slab
from oncodesk.methods.lesions.lesion_method import LesionMethod
from oncodesk.methods.lesions.scorer import lesion_of, unreadable
from oncodesk.packs.case import Case
from oncodesk.packs.pack import Model
from oncodesk.packs.recipe import Recipe


class Esbp(LesionMethod):
    fixed_split = True
    settings_type = Settings
    description = (
        "ESBP. EfficientNetV2, begun on ImageNet, scores axial slices through the tumour, and their mean is "
        "the patient's score. Batches hold equal shares of each outcome. Scores from inner folds fit a "
        "logistic calibration and the threshold."
    )
    quick_settings = {"epochs": 8, "pixels": 64}

    def training_seconds(self, recipe: Recipe, patients: int) -> float:
        settings = Settings.model_validate(recipe.settings)
        inner = settings.inner_folds * settings.steps(patients - patients // settings.inner_folds)
        steps = (FOLDS + 1) * (inner + settings.steps(patients))
        learning = 0.1 * steps * (7 - min(settings.frozen_stages, 6))
        return 70 + (learning + 2.7 * patients) * (settings.pixels / 128) ** 2

    def further_columns(self, recipe: Recipe) -> list[str]:
        return [*super().further_columns(recipe), *filter(None, [recipe.settings.get("arm")])]

    def trimmed(self, case: Case, settings: Mapping[str, Any]) -> Case:
        if settings.get("region") != "lungs" or case.image is None or case.mask is None or unreadable(case):
            return super().trimmed(case, settings)
        image, mask = lesion_of(case)
        slab = tumour_slab(image, mask)
        return replace(case, image=Volume(slab.voxels.copy(), slab.grid), mask=mask)

    def admits(self, case: Case, recipe: Recipe) -> bool:
        if case.values.get(recipe.settings.get("arm", ""), TKI) != TKI or not super().admits(case, recipe):
            return False
        return recipe.settings.get("region") != "lungs" or not too_narrow_for_lungs(case)

    def fit(self, job: Job) -> Fitted:
        from oncodesk.methods.esbp.fitting import fit

        return fit(job)

    def scorer(self, model: Model) -> SliceScorer:
        return SliceScorer(model)

    def conclude(self, job: Job, model: Model, folds: Sequence[Fold]) -> Findings:
        from oncodesk.methods.esbp.findings import add_findings

        return add_findings(super().conclude(job, model, folds), job, folds)


METHOD = Esbp()
