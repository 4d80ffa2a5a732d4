"""The plain baselines that a pack has to beat: logistic regression on a few values, or on tumour size."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from oncodesk.evidence.logistic import Logistic, expit
from oncodesk.evidence.outcome import Floats, Outcome
from oncodesk.imaging.measure import volume_ml
from oncodesk.packs.case import Case
from oncodesk.packs.inputs import Completed, blank_input, describe, design, encode
from oncodesk.packs.manifest import PlainModel

TUMOUR_VOLUME = "tumour_volume"


def fit_plain(name: str, input_names: Sequence[str], cases: Sequence[Case], outcome: Outcome) -> PlainModel:
    cases = _measured(cases)
    inputs = describe([blank_input(input_name) for input_name in input_names], cases)
    completed = Completed(inputs, encode(inputs, cases))
    columns = completed.mean(_columns(design(inputs, completed.rows), len(completed.rows)))
    return PlainModel(name=name, inputs=inputs, regression=Logistic.fit(columns, outcome, ridge=1))


def plain_risks(model: PlainModel, cases: Sequence[Case]) -> Floats:
    completed = Completed(model.inputs, encode(model.inputs, _measured(cases)))
    columns = _columns(design(model.inputs, completed.rows), len(completed.rows))
    return completed.mean(expit(model.regression.log_odds(columns)))


def _columns(blocks: list[Floats], rows: int) -> Floats:
    """With no input known for anyone, there are no columns and the model is the cohort's average."""
    return np.hstack([np.empty((rows, 0)), *blocks])


def _measured(cases: Sequence[Case]) -> list[Case]:
    def with_volume(case: Case) -> Case:
        if case.mask is None:
            return case
        return replace(case, values={**case.values, TUMOUR_VOLUME: volume_ml(case.mask)})

    return [with_volume(case) for case in cases]
