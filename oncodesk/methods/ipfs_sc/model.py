"""A trained iPFS-SC model: LightGBM's trees and their calibration."""

from collections.abc import Sequence

from oncodesk.evidence.logistic import Logistic, expit
from oncodesk.evidence.outcome import Floats
from oncodesk.explain.contributions import as_probability, ranked
from oncodesk.methods.tree_tables import TreeTables
from oncodesk.packs.case import Case
from oncodesk.packs.inputs import Completed, encode
from oncodesk.packs.pack import Model
from oncodesk.packs.scorer import Explanation, Risks, Scorer
from oncodesk.records.frozen import Frozen

TREES = "trees.txt"


class Parameters(Frozen):
    calibration: Logistic
    tuned: dict[str, int | float]
    """What Optuna chose, for the record."""


class TreeScorer(Scorer):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._calibration = Parameters.model_validate(model.parameters).calibration
        self._trees = TreeTables(model.files[TREES].decode())

    def risks(self, cases: Sequence[Case]) -> Risks:
        return self.risks_of(encode(self.inputs, cases))

    def risks_of(self, matrix: Floats) -> Risks:
        completed = Completed(self.inputs, matrix)
        return Risks.calibrated(self._calibration, self._trees.scores(completed.rows), completed)

    def contributions(self, matrix: Floats) -> tuple[float, Floats, Floats]:
        """The model's average, then each row's SHAP values as probabilities and as calibrated log odds."""
        completed = Completed(self.inputs, matrix)
        intercept, slope = self._calibration.coefficients
        shap = slope * self._trees.shap_values(completed.rows)
        start, log_odds = intercept + shap[0, -1], shap[:, :-1]
        return float(expit(start)), completed.mean(as_probability(log_odds, start)), completed.mean(log_odds)

    def explain(self, case: Case) -> Explanation:
        return self.explain_many([case])[0]

    def explain_many(self, cases: Sequence[Case]) -> list[Explanation]:
        average, *by_row = self.contributions(encode(self.inputs, cases))
        return [Explanation(ranked(self.inputs, *row), average) for row in zip(*by_row, strict=True)]
