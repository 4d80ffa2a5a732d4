"""iPFS-SC's face. Its training modules import Optuna, so they load only when something is trained."""

from collections.abc import Sequence

from oncodesk.evidence.splits import FOLDS
from oncodesk.methods.contract import Findings, Fitted, Fold, Job, Method
from oncodesk.methods.ipfs_sc.model import TreeScorer
from oncodesk.methods.ipfs_sc.settings import Settings
from oncodesk.packs.pack import Model
from oncodesk.packs.recipe import Recipe


class IpfsSc(Method):
    default_inputs = None
    default_horizon_months = 7.1
    description = (
        "iPFS-SC. Inputs missing in over a quarter of patients are dropped, and other gaps in the training "
        "folds are filled by random forests. Inputs are ranked by a forest and thinned by correlation. "
        "LightGBM is tuned by Optuna on inner folds, whose scores also fit a logistic calibration. "
        "Classes are not rebalanced."
    )
    quick_settings = {"trials": 5, "forest_trees": 30, "stability_splits": 0, "compare_models": False}

    def training_seconds(self, recipe: Recipe, patients: int) -> float:
        settings = Settings.model_validate(recipe.settings)
        fits = FOLDS * recipe.repeats + 1 + 12 * settings.compare_models
        selections = FOLDS * recipe.repeats + 2 + settings.stability_splits
        size = 1 + patients / 1000
        return size * (0.06 * fits * settings.trials + 0.01 * selections * settings.forest_trees)

    def fit(self, job: Job) -> Fitted:
        from oncodesk.methods.ipfs_sc.fitting import fit

        return fit(job)

    def scorer(self, model: Model) -> TreeScorer:
        return TreeScorer(model)

    def conclude(self, job: Job, model: Model, folds: Sequence[Fold]) -> Findings:
        from oncodesk.methods.ipfs_sc.findings import conclude

        return conclude(job, model, folds)


METHOD = IpfsSc()
