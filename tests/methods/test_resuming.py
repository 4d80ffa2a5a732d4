import pytest

from oncodesk.methods.contract import Job
from oncodesk.methods.registry import find_method
from oncodesk.methods.resuming import fit_or_resume
from oncodesk.workflows.catalogue import find_recipe
from tests.simulated import QUICK_SETTINGS, simulated_cohort


@pytest.mark.parametrize(
    ("question", "slow_stage"),
    [("egfr-tki-failure", "safe_mil.fitting.train_network"), ("egfr-radiomics", "radiomics.fitting.select")],
)
def test_a_method_with_rivals_resumes_without_its_slow_stage(tmp_path, monkeypatch, question, slow_stage):
    ready = find_recipe(question)
    recipe = ready.model_copy(update={"settings": QUICK_SETTINGS[ready.method]})
    method = find_method(recipe.method)
    job = Job(recipe, simulated_cohort(30, images=method.needs_outline), workspace=tmp_path)
    first = fit_or_resume(method, job)
    monkeypatch.delattr(f"oncodesk.methods.{slow_stage}")

    resumed = fit_or_resume(method, job)

    cases = job.cohort.cases[:3]
    before, after = (
        [method.scorer(fitted.model).risks(cases).probability, *(r(cases) for r in fitted.rivals.values())]
        for fitted in (first, resumed)
    )
    assert len(after) > 1
    assert [list(risks) for risks in after] == [list(risks) for risks in before]
