"""Scoring with a researcher's own ONNX or LightGBM model. It is not trained here, so it is not a `Method`."""

from collections.abc import Callable, Sequence

import numpy as np

from oncodesk.clinical.fields import Quantity, find_field
from oncodesk.evidence.logistic import expit
from oncodesk.evidence.outcome import Floats
from oncodesk.packs.case import Case
from oncodesk.packs.inputs import field_of
from oncodesk.packs.pack import Model
from oncodesk.packs.scorer import Risks, Scorer
from oncodesk.packs.wrapping import Column, Wiring
from oncodesk.records.problems import Refusal


class WrappedScorer(Scorer):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._wiring = Wiring.model_validate(model.parameters)
        name = self._wiring.file
        self._run = (self._network if name.lower().endswith(".onnx") else self._trees)(model.files[name])

    def risks(self, cases: Sequence[Case]) -> Risks:
        """It states no uncertainty, so the interval rules nothing out."""
        matrix = np.transpose([_values(column, cases) for column in self._wiring.columns])
        try:
            outputs = np.asarray(self._run(matrix))
        except Exception as error:  # neither library's errors share a base class
            raise Refusal(
                f"The wrapped model does not take its {matrix.shape[1]} columns: {error}"
            ) from error
        risks = self._probabilities(outputs.reshape(len(cases), -1))
        return Risks(risks, np.zeros_like(risks), np.ones_like(risks))

    def _probabilities(self, outputs: np.ndarray) -> Floats:
        if outputs.dtype.kind != "f":
            raise Refusal(
                "The wrapped model's last output is a class or a map, not a tensor of scores. "
                "For scikit-learn, export with zipmap=False."
            )
        scores, is_log_odds = outputs.astype(float), self._wiring.output == "log-odds"
        # Of two raw scores, the log odds are the second in some libraries and their difference in others.
        is_pair = scores.shape[1] == 2 and not is_log_odds and np.allclose(scores.sum(axis=1), 1, atol=1e-3)
        risks = expit(scores[:, -1]) if is_log_odds else scores[:, -1]
        if not ((scores.shape[1] == 1 or is_pair) and ((risks >= 0) & (risks <= 1)).all()):
            raise Refusal(f"The wrapped model's output is not one {self._wiring.output} for each patient.")
        return risks

    def _network(self, content: bytes) -> Callable[[Floats], object]:
        from oncodesk.packs.onnx_runtime import Network

        network = Network(content)

        def run(matrix: Floats) -> object:
            # A row at a time, as an exported model often has a fixed batch of one.
            outputs = [network(row[None])[-1] for row in matrix]
            self.device = network.device
            return outputs

        return run

    def _trees(self, content: bytes) -> Callable[[Floats], object]:
        import lightgbm

        try:
            # LightGBM finds its trees by their length, and aborts if Windows has changed the line endings.
            booster = lightgbm.Booster(model_str=content.decode().replace("\r\n", "\n"))
        except (lightgbm.basic.LightGBMError, ValueError) as error:
            raise Refusal(
                f"The wrapped model is neither an .onnx file nor LightGBM's text: {error}"
            ) from error
        own = booster.feature_name()
        for heading, column in zip(own, self._wiring.columns, strict=False):
            meant = find_field(heading)
            if (
                meant
                and meant.name != column.name
                and meant.name in {each.name for each in self._wiring.columns}
            ):
                raise Refusal(f"The wrapped model's `columns` must be in its own order: {', '.join(own)}.")
        is_raw = self._wiring.output == "log-odds"
        return lambda matrix: booster.predict(matrix, raw_score=is_raw, num_threads=1)


def _values(column: Column, cases: Sequence[Case]) -> list[float]:
    values, field = [case.values[column.name] for case in cases], field_of(column.name)
    if isinstance(field, Quantity):
        return [float(value) / field.factor(column.unit or "") for value in values]
    return [column.codes[str(value)] for value in values]
