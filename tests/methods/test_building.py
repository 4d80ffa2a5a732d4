from dataclasses import replace

import numpy as np
import pytest

from oncodesk.evidence.logistic import Logistic
from oncodesk.evidence.outcome import Outcome
from oncodesk.evidence.summaries import Grade
from oncodesk.methods import building
from oncodesk.methods.contract import Fitted, Job, Method
from oncodesk.methods.crossvalidation import cross_validate
from oncodesk.packs.case import Case
from oncodesk.packs.inputs import blank_input, describe, encode
from oncodesk.packs.pack import Model
from oncodesk.packs.recipe import Recipe
from oncodesk.packs.scorer import Risks, Scorer
from oncodesk.records.problems import Refusal
from tests.simulated import simulated_cohort, with_shuffled_outcomes


class LineScorer(Scorer):
    def __init__(self, model):
        super().__init__(model)
        self.line = Logistic(**model.parameters["line"])

    def risks(self, cases):
        return Risks.calibrated(self.line, encode(self.inputs, cases))


class Line(Method):
    """Logistic regression that remembers whom it saw."""

    def fit(self, job):
        inputs = describe(job.recipe.inputs, job.cohort.cases)
        line = Logistic.fit(encode(inputs, job.cohort.cases), job.cohort.outcome)
        return Fitted(Model(inputs, {"line": line.model_dump(), "saw": list(job.cohort.patients)}))

    def scorer(self, model):
        return LineScorer(model)


@pytest.fixture(autouse=True)
def line_method(monkeypatch):
    monkeypatch.setattr(building, "find_method", lambda _: Line())


def recipe_on(name, **more):
    return Recipe(name="line", method="line", title="", question="", outcome="", required=[name], **more)


def test_no_fold_has_seen_a_patient_whom_it_scores():
    once = simulated_cohort(60)
    twice = once[np.tile(np.arange(60), 2)]
    held_out = cross_validate(Line(), Job(recipe_on("albumin", repeats=2), twice))
    assert len(held_out.folds) == 10
    for fold in held_out.folds:
        assert set(twice[fold.rows].patients).isdisjoint(fold.model.parameters["saw"])


def test_the_grade_rests_on_all_separate_cohorts_not_the_best():
    good, other = simulated_cohort(40, seed=1), simulated_cohort(300, seed=2)
    recipe = recipe_on("albumin")
    assert building.build_pack(recipe, simulated_cohort(), {"good": good}).manifest.grade is Grade.EXTERNAL
    both = building.build_pack(
        recipe, simulated_cohort(), {"good": good, "bad": with_shuffled_outcomes(other)}
    )
    assert both.manifest.grade is Grade.NOT_SHOWN
    assert both.manifest.evidence.headline.patients == 340


@pytest.mark.parametrize(
    ("pack_input", "plain_input", "leads"),
    [("albumin", "age", None), ("albumin", "egfr_vaf", False), ("age", "albumin", True)],
)
def test_a_plain_baseline_is_shown_when_as_good_and_leads_when_better(pack_input, plain_input, leads):
    recipe = recipe_on(pack_input, baselines={"Plain": [plain_input]})
    plain = building.build_pack(recipe, simulated_cohort()).manifest.plain_model
    assert (plain.leads if plain else None) is leads


def test_too_few_events_are_refused_with_the_counts():
    cohort = simulated_cohort(60)
    with pytest.raises(Refusal, match="60 usable patients: 3 with the event"):
        building.build_pack(recipe_on("age"), replace(cohort, outcome=Outcome.yes_no(np.arange(60) < 3)))


def test_progress_can_cancel():
    def cancel(_):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        building.build_pack(recipe_on("age"), simulated_cohort(), progress=cancel)


@pytest.mark.parametrize(("known", "kept"), [(9, ["albumin"]), (10, ["albumin", "tmb"])])
def test_an_input_that_few_patients_have_does_not_reach_the_pack(known, kept):
    cases = [Case({"albumin": 30 + n} | ({"tmb": n} if n < known else {})) for n in range(20)]
    assert [spec.name for spec in describe(list(map(blank_input, ["albumin", "tmb"])), cases)] == kept
