"""Before training: the recipe, the cohort, whether it is large enough, and how long it will take."""

from oncodesk.evidence.sample_size import EXPLAINED_SHARE, riley
from oncodesk.methods.building import divided, shortfall
from oncodesk.methods.contract import Cohort
from oncodesk.methods.registry import find_method
from oncodesk.packs.inputs import describe
from oncodesk.packs.recipe import Recipe
from oncodesk.records.progress import Progress, no_progress
from oncodesk.workflows.cohorts.description import describe_cohort
from oncodesk.workflows.cohorts.enrolment import for_training
from oncodesk.workflows.cohorts.gathering import Gathered, Source, gather
from oncodesk.workflows.plans import Plan, adapted
from oncodesk.workflows.session import Session

_NOT_TRAINED_ON = "No usable scan, or in a comparison arm"
_START_UP_S = 10


def training_cohort(
    session: Session, ready: Recipe, source: Source, progress: Progress = no_progress
) -> Gathered:
    everyone = gather(session, ready, source, for_training(ready), progress)
    cohort, _ = divided(ready, everyone.cohort)
    enrolment = everyone.narrowed_to(cohort, _NOT_TRAINED_ON)
    description = describe_cohort(cohort, ready.inputs, enrolment.exclusions)
    if not (objection := shortfall(ready, cohort)):
        is_enough, sentences = _sample_size(ready, cohort)
        description = description.model_copy(update={"sample_size": sentences, "is_enough": is_enough})
    return Gathered(source, enrolment, description, objection, everyone.cohort)


def local_recipe(session: Session, ready: Recipe, gathered: Gathered, quick: bool) -> Recipe:
    description, hospital = gathered.description, session.settings.hospital
    caveats = [] if description.is_enough else description.sample_size[:1]
    caveats += ["It was trained with the quick settings."] * quick
    changes = {
        "trained_on": f"{description.patients:,} {gathered.who(hospital)}.",
        "tumour_types": gathered.tumour_types,
        "credit": f"The records of {hospital or 'the hospital that trained it'}.",
        "caveats": caveats,
    }
    return with_effort(adapted(ready, Plan(ready.method)), quick).model_copy(update=changes)


def with_effort(recipe: Recipe, quick: bool) -> Recipe:
    settings = recipe.settings | dict(find_method(recipe.method).quick_settings)
    return recipe.model_copy(update={"settings": settings, "repeats": 1}) if quick else recipe


def expected_time(ready: Recipe, gathered: Gathered, quick: bool) -> str:
    """A range, as computers differ."""
    seconds = find_method(ready.method).training_seconds(with_effort(ready, quick), gathered.description.rows)
    if seconds is None:
        return "time unknown"
    minutes = (_START_UP_S + seconds) / 60
    if minutes < 0.5:
        return "under a minute"
    length, unit = (minutes / 60, "hours") if minutes > 90 else (minutes, "minutes")
    return f"about {max(round(length / 2), 1)} to {max(round(2 * length), 2)} {unit}"


def _sample_size(recipe: Recipe, cohort: Cohort) -> tuple[bool, list[str]]:
    inputs, outcome = describe(recipe.inputs, cohort.cases), cohort.outcome_by_patient
    parameters = max(sum(len(i.choices) - 1 if i.choices else 1 for i in inputs) + recipe.needs_outline, 1)
    needed, followed = riley(parameters, outcome.rate), outcome.known.sum()
    is_enough = bool(followed >= max(needed))
    verdict = (
        "There are enough patients" if is_enough else "There are too few patients for a dependable model"
    )
    sentences = [
        f"{verdict}: Riley's criteria ask for {max(needed):,}, with {max(needed) * outcome.rate:,.0f} "
        f"events, and {followed:,} have a known outcome, with {outcome.happened.sum():,} events.",
        f"For {parameters} parameters that explain {EXPLAINED_SHARE:.0%} of what can be explained, it takes "
        f"{needed.little_overfitting:,} to limit overfitting, {needed.little_optimism:,} to limit "
        f"optimism, and {needed.precise_average:,} to know the average risk within 5 points.",
        "The criteria are for regression. Trees and networks need more"
        + (", and the scan is counted here as one parameter." if recipe.needs_outline else "."),
    ]
    return is_enough, sentences
