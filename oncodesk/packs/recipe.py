"""`recipe.toml`: a clinical question, and how to train a pack that answers it."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from oncodesk.packs.inputs import blank_input
from oncodesk.packs.manifest import Input
from oncodesk.packs.pack import first_fault
from oncodesk.records.frozen import Frozen
from oncodesk.records.problems import Refusal

RECIPE = "recipe.toml"


class Recipe(Frozen):
    """Fields that `Manifest` also has mean the same, and are copied there."""

    name: str
    based_on: str = ""
    """The ready-made recipe that a hospital's own pack follows."""
    version: str = "1"
    method: str
    title: str
    question: str
    outcome: str
    subjects: str = "patients"
    horizon_months: float | None = None
    endpoint: str = ""
    indication: str = "any"
    applies_to: str = "Patients like those it was trained on."
    not_for: str = "Anyone else."
    tumour_types: list[str] = []
    trained_on: str = "This hospital's own patients."
    credit: str = "This hospital's own records."
    required: list[str] = []
    optional: list[str] = []
    needs_outline: bool = False
    baselines: dict[str, list[str]] = {}
    """Plain logistic regressions to beat: their inputs by their name. `tumour_volume` is the outline's."""
    caveats: list[str] = []
    repeats: int = 1
    """Of the five-fold cross-validation."""
    seed: int = 0
    settings: dict[str, Any] = {}
    """Validated by the method."""

    @property
    def inputs(self) -> list[Input]:
        return [blank_input(name, name in self.required) for name in self.required + self.optional]


def load_recipe(path: Path) -> Recipe:
    try:
        return Recipe.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        raise Refusal(f"The recipe {path} is invalid: {first_fault(error)}.") from None
    except (OSError, ValueError) as error:
        raise Refusal(f"The recipe {path} cannot be read: {error}.") from None
