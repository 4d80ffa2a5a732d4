"""The radiomics pipeline, behind the face that every method shows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from oncodesk.evidence.splits import FOLDS
from oncodesk.evidence.summaries import Table
from oncodesk.methods.contract import Findings, Fitted, Fold, Job
from oncodesk.methods.lesions.agreement import icc
from oncodesk.methods.lesions.lesion_method import LesionMethod
from oncodesk.methods.radiomics.scorer import RadiomicsScorer, unmeasurable
from oncodesk.methods.radiomics.settings import Settings
from oncodesk.packs.case import Case
from oncodesk.packs.pack import Model
from oncodesk.packs.recipe import Recipe


class Radiomics(LesionMethod):
    settings_type = Settings
    default_inputs = ("age", "sex", "smoking", "family_history")
    description = (
        "Radiomics. Features that are stable under a second outline, and that both LASSO and principal "
        "components with Shapley values choose, go into LightGBM with the clinical inputs. Selection is "
        "repeated in inner folds, whose scores fit a logistic calibration."
    )
    quick_settings = {"inner_folds": 2}

    def training_seconds(self, recipe: Recipe, patients: int) -> float:
        inner = Settings.model_validate(recipe.settings).inner_folds
        return 0.15 * patients + 0.25 * (FOLDS * recipe.repeats + 1) * (inner + 1)

    def admits(self, case: Case, recipe: Recipe) -> bool:
        return super().admits(case, recipe) and not unmeasurable(case)

    def fit(self, job: Job) -> Fitted:
        from oncodesk.methods.radiomics.fitting import fit

        return fit(job)

    def scorer(self, model: Model) -> RadiomicsScorer:
        return RadiomicsScorer(model)

    def conclude(self, job: Job, model: Model, folds: Sequence[Fold]) -> Findings:
        findings = super().conclude(job, model, folds)
        return replace(findings, tables=[_chosen_features(job, model, folds), *findings.tables])


def _chosen_features(job: Job, model: Model, folds: Sequence[Fold]) -> Table:
    from oncodesk.methods.radiomics.fitting import readings

    names, first, second = readings(job.cohort)
    agreement = dict(zip(names, icc(first, second), strict=True))
    stable = sum(value >= job.settings(Settings).least_icc for value in agreement.values())
    times = Counter(name for fold in folds for name in fold.model.parameters["features"])
    return Table(
        title=f"The features chosen; {stable} of {len(names)} were stable under a second outline",
        header=["Feature", "ICC", "Folds that chose it too"],
        rows=[
            [name, f"{agreement[name]:.2f}", f"{times[name]} of {len(folds)}"]
            for name in model.parameters["features"]
        ],
    )


METHOD = Radiomics()
