"""The smallest changes to a patient's tests that would take the model's estimate across a threshold.

Each test is first varied alone. Those moves nearly add up in log odds, which says where to look among the
combinations; every combination that is offered has then been scored by the model itself.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from oncodesk.clinical.numbers import written
from oncodesk.evidence.logistic import logit
from oncodesk.evidence.outcome import Floats
from oncodesk.packs.case import Case
from oncodesk.packs.manifest import Input
from oncodesk.packs.result import Change, Counterfactual

_VALUES_TRIED = 35
_MOST_INPUTS = 5
# Where to check a combination, as multiples of the move that is needed: interactions can err either way.
_AIMS = np.array([0.85, 1, 1.1, 1.3, 1.7])
_CLEARANCE = 0.01
"""Past the threshold by this much, so that the crossing shows in whole percentages."""


class _Option(NamedTuple):
    distance: float
    gain: float
    values: dict[str, float]


def find_counterfactuals(
    risks: Callable[[Sequence[Case]], Floats],
    inputs: Sequence[Input],
    case: Case,
    threshold: float,
    count: int,
) -> list[Counterfactual]:
    """Up to `count`, nearest first, each changing a different set of tests. Fewer where no more can cross."""
    specs = {spec.name: spec for spec in inputs if spec.modifiable and spec.name in case.values}

    def risks_with(changes: Sequence[dict[str, float]]) -> Floats:
        return risks([replace(case, values={**case.values, **change}) for change in changes])

    singles = [{name: value} for name, spec in specs.items() for value in _values_to_try(spec)]
    now, *alone = logit(risks_with([{}, *singles])).tolist()
    direction = -1 if now > logit(threshold) else 1
    needed = direction * float(logit(threshold + direction * _CLEARANCE) - now)

    spreads = {name: _spread(spec) for name, spec in specs.items()}
    options: dict[str, list[_Option]] = {name: [] for name in specs}
    for change, log_odds in zip(singles, alone, strict=True):
        ((name, value),) = change.items()
        distance = abs(value - float(case.values[name])) / spreads[name]
        options[name].append(_Option(distance, direction * (log_odds - now), change))
    proposals = _proposals([front for front in map(_worthwhile, options.values()) if front], needed)
    if not proposals:
        return []
    probabilities = risks_with([proposal.values for proposal in proposals])
    crosses = direction * (logit(probabilities) - now) >= needed
    nearest_first = sorted(np.flatnonzero(crosses), key=lambda row: proposals[row].distance)
    found = (
        Counterfactual(
            changes=[
                _change(specs[name], float(case.values[name]), after)
                for name, after in proposals[row].values.items()
            ],
            probability=probabilities[row],
            distance=proposals[row].distance,
        )
        for row in nearest_first
    )
    return list(islice(_diverse(found), count))


def _spread(spec: Input) -> float:
    """The median absolute deviation, by which DiCE also measures distance."""
    deviations = np.abs(np.array(spec.typical) - np.median(spec.typical))
    return float(np.median(deviations) or deviations.max() or 1)


def _change(spec: Input, before: float, after: float) -> Change:
    return Change(input=spec.name, label=spec.label, unit=spec.unit, before=before, after=after)


def _values_to_try(spec: Input) -> list[float]:
    """Dense where patients are, rounded as a laboratory would, and never beyond what patients have had."""
    assert spec.what_if_range is not None
    low, high = spec.what_if_range
    knots = [low, *spec.typical, high]
    values = np.interp(np.linspace(0, len(knots) - 1, _VALUES_TRIED), range(len(knots)), knots)
    return sorted(value for value in {float(written(value)) for value in values} if low <= value <= high)


def _worthwhile(options: list[_Option]) -> list[_Option]:
    """Those that gain more than every nearer one."""
    front, best = [], 1e-9
    for option in sorted(options, key=lambda option: (option.distance, -option.gain)):
        if option.gain > best:
            front.append(option)
            best = option.gain
    return front


def _joined(first: list[_Option], second: list[_Option]) -> list[_Option]:
    distances = np.add.outer(
        [option.distance for option in first], [option.distance for option in second]
    ).ravel()
    gains = np.add.outer([option.gain for option in first], [option.gain for option in second]).ravel()
    order = np.argsort(distances)
    records = order[np.unique(np.maximum.accumulate(gains[order]), return_index=True)[1]]
    return [
        _Option(
            distances[pair],
            gains[pair],
            first[pair // len(second)].values | second[pair % len(second)].values,
        )
        for pair in records.tolist()
    ]


def _proposals(fronts: list[list[_Option]], needed: float) -> list[_Option]:
    """For each set of the most helpful inputs, the nearest combinations that should just about cross."""
    fronts = sorted(fronts, key=lambda front: -front[-1].gain)[:_MOST_INPUTS]
    by_set: dict[tuple[int, ...], list[_Option]] = {(number,): front for number, front in enumerate(fronts)}
    for size in range(2, len(fronts) + 1):
        for chosen in combinations(range(len(fronts)), size):
            by_set[chosen] = _joined(by_set[chosen[:-1]], fronts[chosen[-1]])
    proposals = []
    for front in by_set.values():
        places = np.searchsorted([option.gain for option in front], _AIMS * needed)
        if places[0] < len(front):
            proposals += [front[place] for place in np.unique(places.clip(max=len(front) - 1))]
    return proposals


def _diverse(nearest_first: Iterable[Counterfactual]) -> Iterator[Counterfactual]:
    """One for each set of tests, and none that only adds a needless change to another."""
    chosen: list[Counterfactual] = []
    for candidate in nearest_first:
        if not any(_covers(candidate, earlier) for earlier in chosen):
            chosen.append(candidate)
            yield candidate


def _covers(candidate: Counterfactual, earlier: Counterfactual) -> bool:
    moves = {change.input: abs(change.after - change.before) for change in candidate.changes}
    if moves.keys() == {change.input for change in earlier.changes}:
        return True
    return all(moves.get(change.input, 0) >= abs(change.after - change.before) for change in earlier.changes)
