"""A pack's risks, shifted and stretched on the log-odds scale to fit a hospital's own patients."""

from dataclasses import replace

import numpy as np

from oncodesk.evidence.logistic import Z_95, Logistic, expit, logit
from oncodesk.packs.scorer import Explanation, Risks


def recalibrated_risks(line: Logistic, risks: Risks) -> Risks:
    """The interval holds the model's own uncertainty, where it states one, and that of the line."""
    scores, slope = logit(risks.probability), line.coefficients[1]
    own = np.where(risks.high - risks.low < 1, logit(risks.high) - logit(risks.low), 0) / (2 * Z_95)
    log_odds, margin = line.log_odds(scores), Z_95 * np.sqrt(line.variance(scores) + (slope * own) ** 2)
    return Risks(expit(log_odds), expit(log_odds - margin), expit(log_odds + margin))


def recalibrated_explanation(line: Logistic, explanation: Explanation) -> Explanation:
    """Contributions keep their shares. The curve goes: the line was fitted at the horizon alone."""
    if (average := explanation.model_average) is None:
        return replace(explanation, curve=None)
    move = sum(part.effect for part in explanation.contributions) or 1e-6
    start, end = expit(line.log_odds(logit([average, average + move]))).tolist()
    contributions = [
        part.model_copy(
            update={
                "effect": part.effect * (end - start) / move,
                "log_odds": part.log_odds and part.log_odds * line.coefficients[1],
            }
        )
        for part in explanation.contributions
    ]
    return replace(explanation, contributions=contributions, model_average=start, curve=None)
