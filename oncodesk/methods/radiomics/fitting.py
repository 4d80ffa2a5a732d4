"""Select, fit the paper's four classifiers, and calibrate each on patients whom neither step had seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from oncodesk.evidence.outcome import Floats
from oncodesk.evidence.splits import splits, stratified_folds
from oncodesk.imaging.volume import Mask, Volume
from oncodesk.methods.contract import Cohort, Fitted, Job
from oncodesk.methods.lesions.fusion import CrossFitted, Fusion
from oncodesk.methods.lesions.robustness import flipped, one_voxel_wider
from oncodesk.methods.lesions.trees import BOOSTED, grow
from oncodesk.methods.radiomics.scorer import TREES, Parameters, columns, measure
from oncodesk.methods.radiomics.selection import select
from oncodesk.methods.radiomics.settings import Settings
from oncodesk.methods.resuming import kept
from oncodesk.packs.case import Case
from oncodesk.packs.inputs import describe
from oncodesk.packs.manifest import Input
from oncodesk.packs.pack import Model

_PACKED = "LightGBM"
_RIVALS: dict[str, Callable[[], Any]] = {
    "Nearest neighbours": lambda: make_pipeline(StandardScaler(), KNeighborsClassifier(9)),
    "Random forest": lambda: RandomForestClassifier(50, min_samples_leaf=3, random_state=0),
    "Support vector machine": lambda: make_pipeline(StandardScaler(), SVC(class_weight="balanced")),
}

# Every fold measures the same lesions. An entry goes when its outline does.
_measured: WeakKeyDictionary[Mask, dict[tuple[Volume | None, bool], dict[str, float]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class _Classifiers:
    features: dict[str, float]
    inputs: list[Input]
    models: dict[str, Any]

    def matrix(self, cases: Sequence[Case]) -> Floats:
        completed, blocks = columns(self.features, self.inputs, cases, list(map(_remembered, cases)))
        return completed.mean(np.hstack(blocks))

    def scores(self, name: str, cases: Sequence[Case]) -> Floats:
        model, matrix = self.models[name], self.matrix(cases)
        if name == _PACKED:
            return model.predict(matrix, raw_score=True, num_threads=1)
        return (
            model.predict_proba(matrix)[:, -1]
            if hasattr(model, "predict_proba")
            else model.decision_function(matrix)
        )


def fit(job: Job) -> Fitted:
    cohort, settings = job.cohort, job.settings(Settings)
    job.progress("Selecting features and fitting the classifiers")
    final = _fit_classifiers(job)
    held_out = {name: np.empty(len(cohort)) for name in final.models}
    shares = stratified_folds(cohort.patients, cohort.outcome, job.recipe.seed, settings.inner_folds)
    for training, unseen in splits(shares):
        inner = _fit_classifiers(replace(job, cohort=cohort[training]))
        for name, scores in held_out.items():
            scores[unseen] = inner.scores(name, cohort[unseen].cases)
    calibration = Fusion.fit([], cohort, held_out[_PACKED])
    parameters = Parameters(limits=settings.limits, features=final.features, calibration=calibration)
    trees = final.models[_PACKED].model_to_string().encode()
    rivals = {
        name: CrossFitted(partial(final.scores, name), held_out[name]).rival(cohort, []) for name in _RIVALS
    }
    return Fitted(Model(final.inputs, parameters.model_dump(mode="json"), {TREES: trees}), rivals)


def readings(cohort: Cohort) -> tuple[list[str], Floats, Floats]:
    """The features' names, then their values for each row under its own outline and under a second one.

    The second is the patient's next row where they have several; otherwise the lesion flipped and widened.
    """
    first = list(map(_remembered, cohort.cases))
    second = []
    for row, (patient, case) in enumerate(zip(cohort.patients, cohort.cases, strict=True)):
        others = [other for other, name in enumerate(cohort.patients) if name == patient and other != row]
        second.append(first[others[0]] if others else _remembered(case, perturbed=True))
    own, other_outline = (np.array([list(found.values()) for found in each]) for each in (first, second))
    return list(first[0]), own, other_outline


def _select_features(job: Job) -> Model:
    cohort, outcome, seed = job.cohort, job.cohort.outcome, job.recipe.seed
    names, first, second = readings(cohort)
    folds = stratified_folds(cohort.patients, outcome, seed)
    chosen = select(first, second, outcome, folds, job.settings(Settings).least_icc)
    return Model([], {names[column]: float(np.median(first[:, column])) for column in chosen})


def _fit_classifiers(job: Job) -> _Classifiers:
    cohort, outcome, seed = job.cohort, job.cohort.outcome, job.recipe.seed
    features = kept(job, "features", _select_features).parameters
    classifiers = _Classifiers(features, describe(job.recipe.inputs, cohort.cases), {})
    matrix = classifiers.matrix(cohort.cases)
    classifiers.models[_PACKED] = grow(BOOSTED, matrix, outcome, seed)
    for name, blank in _RIVALS.items():
        classifiers.models[name] = blank().fit(matrix[outcome.known], outcome.happened[outcome.known])
    return classifiers


def _remembered(case: Case, perturbed: bool = False) -> dict[str, float]:
    assert case.mask is not None
    known, key = _measured.setdefault(case.mask, {}), (case.image, perturbed)
    if key not in known:
        known[key] = measure(one_voxel_wider(flipped(case)) if perturbed else case)
    return known[key]
