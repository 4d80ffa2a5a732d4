"""What a method must provide. A new paper is a folder here whose `method.py` defines `METHOD`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from oncodesk.evidence.outcome import Floats, Outcome
from oncodesk.evidence.splits import Rows
from oncodesk.evidence.summaries import InputEffect, Metric, Performance, Strata, Table
from oncodesk.packs.case import Case
from oncodesk.packs.pack import Model, first_fault
from oncodesk.packs.recipe import Recipe
from oncodesk.packs.scorer import Scorer
from oncodesk.records.problems import Refusal

Progress = Callable[[str], None]
"""Hears what is being done. It may raise to cancel."""

HELD_OUT = "held-out folds"

SettingsT = TypeVar("SettingsT", bound=BaseModel)


def silent(message: str) -> None:
    """The `Progress` of a caller who is not watching."""


@dataclass(frozen=True, eq=False)
class Cohort:
    """Rows with their outcomes. A patient may have several rows, which always stay in one fold."""

    patients: Sequence[str]
    cases: Sequence[Case]
    outcome: Outcome

    def __len__(self) -> int:
        return len(self.cases)

    @property
    def summary(self) -> str:
        outcome = self.outcome
        return (
            f"There are {len(set(self.patients))} usable patients: {outcome.happened.sum()} with the event"
            f"{f' by {outcome.horizon:g} months' if outcome.is_timed else ''}, "
            f"and {(outcome.known & ~outcome.happened).sum()} known to be without it."
        )

    @property
    def outcome_by_patient(self) -> Outcome:
        """Of each one's first row."""
        return self.outcome[np.unique(self.patients, return_index=True)[1]]

    def __getitem__(self, rows: Rows) -> Cohort:
        return Cohort(
            [self.patients[row] for row in rows], [self.cases[row] for row in rows], self.outcome[rows]
        )


@dataclass(frozen=True)
class Job:
    """One model to fit. `cohort` holds everything that the fit may see."""

    recipe: Recipe
    cohort: Cohort
    progress: Progress = silent
    fold: int | None = None
    """The fold that is held out; None for the model that goes into the pack."""
    workspace: Path | None = None
    """Where long training may keep its progress, to resume after an interruption."""
    set_aside: Cohort | None = None
    """For `conclude` alone: the rows that were not trained on, such as those of another treatment."""

    def settings(self, kind: type[SettingsT]) -> SettingsT:
        try:
            return kind.model_validate(self.recipe.settings)
        except ValidationError as error:
            raise Refusal(f"A setting of {self.recipe.method} is invalid: {first_fault(error)}.") from None


@dataclass(frozen=True)
class Fitted:
    model: Model
    rivals: Mapping[str, Callable[[Sequence[Case]], Floats]] = field(default_factory=dict)
    """Other models fitted on the same patients, each giving probabilities. Measured, never packed."""


@dataclass(frozen=True, eq=False)
class Fold:
    """A fold's model, and what it said of the patients it had not seen."""

    model: Model
    rows: Rows
    """Those patients' rows in the whole cohort."""
    risks: Floats
    repeat: int


@dataclass(frozen=True)
class Findings:
    """The model to pack, and what its method adds to the common evidence."""

    model: Model
    others: list[Performance] = field(default_factory=list)
    strata: list[Strata] = field(default_factory=list)
    effects: list[InputEffect] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)


class Method(ABC):
    """One paper's pipeline. Import training libraries inside `fit` and `conclude`: scoring has none."""

    metric: Metric = "AUC"
    """What the grade rests on."""
    needs_outline = False
    needs_times = False
    """It cannot learn from a yes/no outcome."""
    fixed_split = False
    """Use the one split that follows from patients' names, as a network trained in stages must."""
    default_inputs: tuple[str, ...] | None = ()
    """Used without a recipe. None takes every column that the app knows."""
    description = ""
    """For the model report: what is done to the patients' data, in a few sentences."""
    quick_settings: Mapping[str, Any] = MappingProxyType({})
    """For a first look, in a fraction of the time."""
    default_horizon_months: float = 24

    def training_seconds(self, recipe: Recipe, patients: int) -> float | None:
        """Roughly, for the whole pack on one core of a recent processor. None until someone has timed it."""
        return None

    def further_columns(self, recipe: Recipe) -> list[str]:
        """Those that training reads and scoring does not."""
        return []

    def trimmed(self, case: Case, settings: Mapping[str, Any]) -> Case:
        """The part of a case that the method reads, so that a cohort of whole scans fits in memory."""
        return case

    def admits(self, case: Case, recipe: Recipe) -> bool:
        """Whether a case that has the required inputs can be trained on."""
        return True

    @abstractmethod
    def fit(self, job: Job) -> Fitted:
        """Every step that learns from patients, calibration included."""

    @abstractmethod
    def scorer(self, model: Model) -> Scorer: ...

    def conclude(self, job: Job, model: Model, folds: Sequence[Fold]) -> Findings:
        """Called once, with the whole cohort, the final model and the folds of every repeat."""
        return Findings(model)
