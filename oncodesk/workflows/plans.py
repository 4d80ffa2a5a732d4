"""From what a hospital asks to train, and the table that it has, to a recipe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from oncodesk.clinical.fields import all_fields
from oncodesk.methods.contract import Method
from oncodesk.packs.plain import TUMOUR_VOLUME
from oncodesk.packs.recipe import Recipe
from oncodesk.records.problems import Refusal
from oncodesk.workflows.case_table import CaseTable
from oncodesk.workflows.catalogue import find_recipe
from oncodesk.workflows.columns import understand
from oncodesk.workflows.outcomes import OutcomeColumns


@dataclass(frozen=True)
class Plan:
    """What to train. Anything left out comes from the recipe, or else from the method and the table."""

    method: str
    recipe: str | None = None
    horizon_months: float | None = None
    inputs: Sequence[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)


def question_of(plan: Plan, method: Method, outcome: OutcomeColumns) -> Recipe:
    """The recipe as far as it is known before the table is read."""
    recipe = adapted(find_recipe(plan.recipe), plan) if plan.recipe else _ad_hoc(plan, method, outcome)
    optional = [name for name in _names(plan.inputs) if name not in recipe.required + recipe.optional]
    return recipe.model_copy(
        update={
            "optional": recipe.optional + optional,
            "needs_outline": method.needs_outline,
            "settings": recipe.settings | dict(plan.settings),
        }
    )


def fitted_to(
    table: CaseTable, recipe: Recipe, plan: Plan, method: Method, outcome: OutcomeColumns
) -> Recipe:
    """Where nobody has named the inputs, they are those of the table's columns that the method knows."""
    if absent := [name for name in _names(plan.inputs) if not table.has(name)]:
        raise Refusal(f"{table.name} has no column for {', '.join(absent)}.")
    optional, outcome_names = recipe.optional, _names(outcome.headings)
    if not (plan.recipe or plan.inputs):
        known = all_fields() if method.default_inputs is None else method.default_inputs
        optional = [name for name in table.field_names if name in known and name not in outcome_names]
    if leaked := [name for name in recipe.required + optional if name in outcome_names]:
        raise Refusal(f"{leaked[0]} is the outcome, so it cannot also be an input.")
    if not (recipe.required or optional or method.needs_outline):
        raise Refusal(
            f"No column of {table.name} is an input that {plan.method} knows. Name the columns to use."
        )
    plain = {"Tumour size": [TUMOUR_VOLUME]} if method.needs_outline else {"Logistic regression": optional}
    return recipe.model_copy(update={"optional": optional, "baselines": recipe.baselines or plain})


def _names(headings: Sequence[str]) -> list[str]:
    """The app's name for each heading that it knows, and any other heading as it is."""
    meanings = (understand(heading, [heading]) for heading in headings)
    return list(dict.fromkeys(meaning.name for meaning in meanings if meaning))


def adapted(ready: Recipe, plan: Plan) -> Recipe:
    """The recipe's question, without what it says of the public patients that it was written for."""
    if ready.method != plan.method:
        raise Refusal(f"The recipe {ready.name} is for {ready.method}, not for {plan.method}.")
    changes = {name: Recipe.model_fields[name].default for name in ("trained_on", "credit")}
    changes["based_on"] = ready.name
    if plan.horizon_months and plan.horizon_months != ready.horizon_months:
        old, new = f"{ready.horizon_months or 0:g} months", f"{plan.horizon_months:g} months"
        if old not in ready.outcome:
            raise Refusal(f"The recipe {ready.name} has its own horizon: its patients “{ready.outcome}”.")
        changes |= {name: getattr(ready, name).replace(old, new) for name in ("title", "question", "outcome")}
        changes["horizon_months"] = plan.horizon_months
    return ready.model_copy(update=changes)


def _ad_hoc(plan: Plan, method: Method, outcome: OutcomeColumns) -> Recipe:
    """A question that is named for its outcome's column, since nothing more is known of it."""
    horizon = plan.horizon_months or (None if outcome.label else method.default_horizon_months)
    event = f"“{outcome.label or outcome.event}”" + (f" within {horizon:g} months" if horizon else "")
    return Recipe(
        name="",
        method=plan.method,
        title=f"Chance of {event}",
        question=f"What is the chance of {event}?",
        outcome=f"had {event}",
        horizon_months=horizon,
    )
