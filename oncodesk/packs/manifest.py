"""`pack.json`: the one description of a pack that forms, checks, the command line and the report read."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from oncodesk.evidence.logistic import Logistic
from oncodesk.evidence.summaries import Evidence, Grade, Performance
from oncodesk.records.frozen import Frozen


class Input(Frozen):
    name: str
    label: str
    unit: str = ""
    required: bool = False
    choices: list[str] = []
    """Empty for a number."""
    training_range: tuple[float, float] | None = None
    typical: list[float] = []
    """Evenly spaced quantiles of the training values, a choice as its place in `choices`.

    An unknown input is averaged over these.
    """
    what_if_range: tuple[float, float] | None = None
    """For an input that can change, such as a blood value: the range of sliders and counterfactuals."""

    @property
    def modifiable(self) -> bool:
        return self.what_if_range is not None


class PlainModel(Frozen):
    """A logistic regression that does as well as the pack, and so is shown beside it."""

    name: str
    inputs: list[Input]
    regression: Logistic
    leads: bool = False


class Manifest(Frozen):
    format: Literal[1] = 1
    name: str
    version: str
    method: str
    title: str
    """A few words for a heading: "Failure of an EGFR inhibitor"."""
    question: str
    outcome: str
    """Completes "Of 100 similar patients, about 40 ...": "had their treatment fail within 12 months"."""
    subjects: str = "patients"
    """What that sentence counts."""
    horizon_months: float | None = None
    endpoint: str = ""
    """Names the outcome in `clinical.endpoints`. Without it, that of the ready-made `recipe` holds."""
    indication: str
    """Names the rule in `clinical.indications` that decides from a record whether the pack applies."""
    applies_to: str
    not_for: str
    tumour_types: list[str] = []
    """Any other is refused. Empty where the indication alone decides."""
    trained_on: str
    credit: str
    inputs: list[Input]
    needs_outline: bool = False
    base_rate: float = Field(ge=0, le=1)
    grade: Grade
    evidence: Evidence
    plain_model: PlainModel | None = None
    by_tumour_type: dict[str, Performance] = {}
    """Held-out figures for each type that had enough patients."""
    recipe: str
    seed: int
    settings: dict[str, Any] = {}
    """The method's settings that, with the recipe and the seed, rebuild this pack."""
    model: dict[str, Any] = {}
    """Preprocessing and calibration, validated by the method that wrote them."""
    recalibration: Logistic | None = None
    """Of the log odds that the method gives, on a hospital's own patients."""
    files: dict[str, str] = Field({}, max_length=64)
    """SHA-256 by file name."""

    @model_validator(mode="after")
    def _grade_follows_from_evidence(self) -> Self:
        if self.grade != self.evidence.grade:
            raise ValueError(f"its evidence earns the grade “{self.evidence.grade}”, not “{self.grade}”")
        return self
