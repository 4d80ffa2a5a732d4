"""SAFE-MIL's face. Its training modules import torch, so they load only when something is trained."""

from collections.abc import Sequence

from oncodesk.evidence.splits import FOLDS
from oncodesk.methods.contract import Findings, Fitted, Fold, Job, Method
from oncodesk.methods.safe_mil.model import SafeMilScorer
from oncodesk.methods.safe_mil.settings import Settings
from oncodesk.packs.pack import Model
from oncodesk.packs.recipe import Recipe


class SafeMil(Method):
    metric = "C-index"
    needs_times = True
    default_inputs = ("egfr_vaf", "age", "sex", "tp53", "variant_count")
    default_horizon_months = 12
    description = (
        "SAFE-MIL. Patients are clustered on their inputs and drawn into bags, from which a small network "
        "learns the time to failure under a Hosmer-Lemeshow loss. Cox regression on inner folds maps its "
        "score to a curve. A threshold of EGFR allele fraction is searched in the training folds. Unknown "
        "inputs are averaged over their typical values."
    )
    quick_settings = {"bags": 200, "epochs": 60, "learning_rate": 0.02}

    def training_seconds(self, recipe: Recipe, patients: int) -> float:
        settings = Settings.model_validate(recipe.settings)
        return (FOLDS * recipe.repeats + 1) * (0.3 + 4e-6 * settings.bags * settings.epochs + patients / 1000)

    def fit(self, job: Job) -> Fitted:
        from oncodesk.methods.safe_mil.fitting import fit

        return fit(job)

    def scorer(self, model: Model) -> SafeMilScorer:
        return SafeMilScorer(model)

    def conclude(self, job: Job, model: Model, folds: Sequence[Fold]) -> Findings:
        from oncodesk.methods.safe_mil.findings import conclude

        return conclude(job, model, folds)


METHOD = SafeMil()
