"""3D transfer learning, behind the face that every method shows."""

from oncodesk.evidence.splits import FOLDS
from oncodesk.methods.contract import Fitted, Job
from oncodesk.methods.lesions.lesion_method import LesionMethod
from oncodesk.methods.transfer_3d.scorer import TransferScorer
from oncodesk.methods.transfer_3d.settings import Settings
from oncodesk.packs.pack import Model
from oncodesk.packs.recipe import Recipe


class Transfer3D(LesionMethod):
    fixed_split = True
    settings_type = Settings
    default_inputs = ("age", "sex", "smoking")
    description = (
        "3D transfer learning. Residual networks read a cube around the outlined lesion. They start from "
        "those of an earlier question where the recipe names one, and learn from batches with equal "
        "shares of "
        "each outcome; or a random forest learns from their deep features. Logistic regression on inner "
        "folds calibrates the score and joins it with the clinical inputs."
    )
    quick_settings = {
        "members": 2,
        "frozen_epochs": 5,
        "tuning_epochs": 1,
        "scratch_epochs": 10,
        "poses": 1,
        "compare": False,
    }

    def training_seconds(self, recipe: Recipe, patients: int) -> float:
        settings = Settings.model_validate(recipe.settings)
        transfer = settings.frozen_epochs / 2 + settings.tuning_epochs
        ways = [2 * transfer] * bool(settings.via) + [transfer] * bool(settings.start_from)
        ways.append(settings.scratch_epochs)
        epochs = 0 if settings.classifier == "forest" else sum(ways) if settings.compare else ways[0]
        learning = 0.01 * FOLDS * (settings.members - 1) * epochs
        return patients * (learning + 0.1 + 0.02 * settings.members * settings.poses)

    def further_columns(self, recipe: Recipe) -> list[str]:
        settings = Settings.model_validate(recipe.settings)
        return [*super().further_columns(recipe), *(settings.via or ())[:1], *settings.also_learn]

    def fit(self, job: Job) -> Fitted:
        from oncodesk.methods.transfer_3d.fitting import fit

        return fit(job)

    def scorer(self, model: Model) -> TransferScorer:
        return TransferScorer(model)


METHOD = Transfer3D()
