"""A trained radiomics model: the features it chose, LightGBM's trees and their calibration."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from oncodesk.evidence.logistic import expit
from oncodesk.evidence.outcome import Floats
from oncodesk.explain.contributions import as_probability, ranked
from oncodesk.imaging.radiomics.extract import extract
from oncodesk.imaging.radiomics.settings import PRESETS
from oncodesk.methods.lesions.fusion import Fusion
from oncodesk.methods.lesions.memory import LastLesion
from oncodesk.methods.lesions.scorer import LesionScorer, lesion_of
from oncodesk.methods.lesions.settings import Limits
from oncodesk.methods.tree_tables import TreeTables
from oncodesk.packs.case import Case
from oncodesk.packs.inputs import Completed, design, encode
from oncodesk.packs.manifest import Input
from oncodesk.packs.pack import Model
from oncodesk.packs.result import Reason
from oncodesk.packs.scorer import Explanation, Risks
from oncodesk.records.frozen import Frozen
from oncodesk.records.problems import Refusal

TREES = "trees.txt"
_MARGIN_MM = 5
_NOTHING_FOUND = "In training, this model did no better than chance, so it gives everyone the cohort's rate."
_KINDS = {"morph": "Shape", "outline": "Shape", "stat": "Density", "ih": "Density"}


class Parameters(Frozen):
    limits: Limits
    features: dict[str, float]
    """The chosen features, each with the training median that stands in where it is undefined."""
    calibration: Fusion


def measure(case: Case) -> dict[str, float]:
    """The resampled grid is centred on the lesion, so that the rest of the scan cannot shift it."""
    image, mask = lesion_of(case)
    near = image.cropped(image.grid.box_around(mask.grid.corners_lps(), _MARGIN_MM))
    return extract(near, mask, PRESETS["egfr-paper"])


def unmeasurable(case: Case, measure: Callable[[Case], object] = measure) -> list[Reason]:
    try:
        measure(case)
    except Refusal as refusal:
        return [Reason(code="unmeasurable-outline", message=str(refusal))]
    return []


def columns(
    features: Mapping[str, float], inputs: Sequence[Input], cases: Sequence[Case], measured: Sequence[Mapping]
) -> tuple[Completed, list[Floats]]:
    """One block of columns for each feature and then each input, with unknown inputs filled in."""
    completed = Completed(inputs, encode(inputs, cases))
    values = np.array([[found[name] for name in features] for found in measured])
    values = np.where(np.isnan(values), list(features.values()), values)[completed.source]
    return completed, [*values.T[:, :, None], *design(inputs, completed.rows)]


class RadiomicsScorer(LesionScorer):
    def __init__(self, model: Model) -> None:
        parameters = Parameters.model_validate(model.parameters)
        super().__init__(model, parameters.limits)
        self._features, self._calibration = parameters.features, parameters.calibration
        self._trees = TreeTables(model.files[TREES].decode())
        self._measure = LastLesion(measure)

    def objections(self, case: Case) -> list[Reason]:
        return super().objections(case) or unmeasurable(case, self._measure)

    def risks(self, cases: Sequence[Case]) -> Risks:
        completed, blocks = columns(self._features, self.inputs, cases, list(map(self._measure, cases)))
        scores = self._trees.scores(np.hstack(blocks))
        return Risks.calibrated(self._calibration.regression, self._calibration.standard(scores), completed)

    def explain(self, case: Case) -> Explanation:
        if not self._calibration.uses_image:
            return Explanation(notes=[_NOTHING_FOUND])
        completed, blocks = columns(self._features, self.inputs, [case], [self._measure(case)])
        shap = self._trees.shap_values(np.hstack(blocks))
        calibration = self._calibration
        start = float(calibration.regression.log_odds(calibration.standard(shap[:1, -1]))[0])
        slope = calibration.regression.coefficients[1] / calibration.score_spread
        firsts = np.cumsum([0, *(block.shape[1] for block in blocks[:-1])])
        pushes = slope * np.add.reduceat(shap[:, :-1], firsts, axis=1)
        named = [
            Input(name=tag, label=f"{_KINDS.get(tag.split('_')[0], 'Texture')}: {tag}")
            for tag in self._features
        ]
        effects = completed.mean(as_probability(pushes, start))[0]
        return Explanation(ranked([*named, *self.inputs], effects, pushes.mean(axis=0)), float(expit(start)))
