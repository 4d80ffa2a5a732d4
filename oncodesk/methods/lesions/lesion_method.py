"""What training has in common for every method that scores an outlined lesion."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from oncodesk.imaging.volume import Volume
from oncodesk.methods.contract import Findings, Fold, Job, Method
from oncodesk.methods.lesions.scorer import LesionScorer, surroundings, unreadable
from oncodesk.methods.lesions.settings import LesionSettings
from oncodesk.packs.case import Case
from oncodesk.packs.pack import Model
from oncodesk.packs.recipe import Recipe


def near_the_lesion(case: Case) -> Case:
    if case.image is None or case.mask is None or case.mask.is_empty:
        return case
    mask = case.mask.tight()
    near = surroundings(case.image, mask)
    return replace(case, image=Volume(near.voxels.copy(), near.grid), mask=mask)


class LesionMethod(Method):
    needs_outline = True
    settings_type: type[LesionSettings]

    def trimmed(self, case: Case, settings: Mapping[str, Any]) -> Case:
        return near_the_lesion(case)

    def further_columns(self, recipe: Recipe) -> list[str]:
        settings = self.settings_type.model_validate(recipe.settings)
        return [*filter(None, [settings.site]), *settings.subgroups.values()]

    def admits(self, case: Case, recipe: Recipe) -> bool:
        return not unreadable(case)

    @abstractmethod
    def scorer(self, model: Model) -> LesionScorer: ...

    def conclude(self, job: Job, model: Model, folds: Sequence[Fold]) -> Findings:
        from oncodesk.methods.lesions.findings import common_findings

        return common_findings(self, job, job.settings(self.settings_type), model, folds)
