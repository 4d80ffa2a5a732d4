"""LightGBM's small trees as look-up tables of scores and SHAP values.

A row with an unknown input is scored sixteen times, and importing LightGBM takes longer than scoring 100,000
rows. Here a tree's splits are the bits of a byte, set where a row goes left. That byte, the row's turns,
decides both its leaf and its SHAP values.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oncodesk.evidence.outcome import Flags, Floats
from oncodesk.explain.contributions import product_shapley
from oncodesk.records.problems import Refusal

MOST_LEAVES = 8
_ROWS_IN_CACHE = 2048
_CATEGORICAL = 1
"""A bit of LightGBM's `decision_type`."""

Turns = NDArray[np.uint8]


class _Split(NamedTuple):
    tree: int
    node: int
    column: int
    threshold: float
    categories: list[int] | None
    """Those that go left, where the split is not at a threshold."""
    leaves: tuple[list[int], list[int]]
    """On its left, and on its right."""

    def goes_left(self, values: Floats) -> Flags:
        return values <= self.threshold if self.categories is None else np.isin(values, self.categories)


class TreeTables:
    def __init__(self, model_text: str) -> None:
        blocks = model_text.partition("end of trees")[0].split("\nTree=")[1:]
        trees = [dict(line.split("=") for line in block.splitlines() if "=" in line) for block in blocks]
        if (leaves := max(2, *(len(tree["leaf_value"].split()) for tree in trees))) > MOST_LEAVES:
            raise Refusal(f"This method's trees have at most {MOST_LEAVES} leaves, and these have {leaves}.")
        self._values, self._patients = (_by_leaf(trees, key, leaves) for key in ("leaf_value", "leaf_count"))
        splits = [split for number, tree in enumerate(trees) for split in _splits(number, tree)]
        self._bands = {
            column: _bands([split for split in splits if split.column == column], len(trees))
            for column in {split.column for split in splits}
        }
        self._columns = np.full((len(trees), leaves - 1), -1)
        self._sides = np.zeros((len(trees), leaves - 1, leaves), np.int8)
        """By tree, node and leaf: 1 where the leaf is on the node's left, -1 on its right, else 0."""
        for split in splits:
            self._columns[split.tree, split.node] = split.column
            for side, beyond in zip((1, -1), split.leaves, strict=True):
                self._sides[split.tree, split.node, beyond] = side
        went_left = np.arange(2 ** (leaves - 1))[:, None] >> np.arange(leaves - 1) & 1
        self._strays = self._sides[:, None] == np.where(went_left, -1, 1)[..., None]
        """By tree, turns, node and leaf: whether the row turns away from the leaf at that node."""
        self._score_by_turns = np.einsum("tpl,tl->tp", ~self._strays.any(axis=2), self._values)

    def scores(self, rows: Floats) -> Floats:
        """LightGBM's raw scores, for rows with nothing missing."""
        return self._in_parts(rows, self._scores)

    def shap_values(self, rows: Floats) -> Floats:
        """As LightGBM's `pred_contrib`: a column for each input, and then the model's average."""
        of_input = (self._columns.reshape(-1, 1) == np.arange(rows.shape[1])).astype(float)
        trees = np.arange(len(self._values))
        values = self._in_parts(
            rows, lambda turns: self._shap_by_turns[trees, turns].reshape(len(turns), -1) @ of_input
        )
        average = np.average(self._values, axis=1, weights=self._patients).sum()
        return np.column_stack([values, np.full(len(rows), average)])

    def _in_parts(self, rows: Floats, look_up: Callable[[Turns], Floats]) -> Floats:
        parts = np.array_split(rows, len(rows) // _ROWS_IN_CACHE + 1)
        return np.concatenate([look_up(self._turns(part)) for part in parts])

    def _turns(self, rows: Floats) -> Turns:
        turns = np.zeros((len(rows), len(self._values)), np.uint8)
        for column, (edges, left_turns) in self._bands.items():
            turns |= left_turns.take(edges.searchsorted(rows[:, column]), axis=0)
        return turns

    def _scores(self, turns: Turns) -> Floats:
        total = np.zeros(len(turns))
        for scores, own in zip(self._score_by_turns, turns.T, strict=True):
            total += scores.take(own)
        return total

    @cached_property
    def _shap_by_turns(self) -> Floats:
        """By tree, turns and node. An input that a tree splits on twice is counted at its first node.

        The chance of reaching a leaf has one factor for each input: 0 or 1 if it is known, and otherwise the
        share of training patients who went that way.
        """
        nodes = self._columns.shape[1]
        first_with_input = (self._columns[:, :, None] == self._columns[:, None]).argmax(axis=1)
        merged = (first_with_input[:, None] == np.arange(nodes)[:, None]).astype(float)
        on_path = self._sides != 0
        same_side = (self._sides[..., None] == self._sides[:, :, None]) & on_path[..., None]
        onward = np.einsum("tnlm,tm->tnl", same_side, self._patients)
        arriving = np.einsum("tnl,tl->tn", on_path, self._patients)[..., None]
        shares = np.divide(onward, arriving, out=np.ones_like(onward), where=on_path)
        unknown = np.exp(merged @ np.log(shares))[:, None]
        known = merged[:, None] @ self._strays == 0
        return np.einsum("tpnl,tl->tpn", product_shapley(known, unknown, axis=2), self._values)


def _by_leaf(trees: Sequence[dict[str, str]], key: str, leaves: int) -> Floats:
    table = np.zeros((len(trees), leaves))
    for row, tree in zip(table, trees, strict=True):
        numbers = tree[key].split()
        row[: len(numbers)] = numbers
    return table


def _bands(splits: Sequence[_Split], trees: int) -> tuple[Floats, Turns]:
    """The upper edge of each band of one input's values, and each tree's left turns in that band."""
    codes = [code for split in splits for code in range(max(split.categories or [-1]) + 1)]
    edges = np.unique([*(split.threshold for split in splits if split.categories is None), *codes, np.inf])
    left_turns = np.zeros((len(edges), trees), np.uint8)
    for split in splits:
        left_turns[split.goes_left(edges), split.tree] |= 1 << split.node
    return edges, left_turns


def _splits(number: int, tree: dict[str, str]) -> Iterator[_Split]:
    def integers(key: str) -> list[int]:
        return [int(word) for word in tree.get(key, "").split()]

    def leaves_under(node: int) -> list[int]:
        return [~node] if node < 0 else leaves_under(left[node]) + leaves_under(right[node])

    def categories(index: int) -> list[int]:
        words = integers("cat_threshold")[slice(*integers("cat_boundaries")[index : index + 2])]
        return [32 * place + bit for place, word in enumerate(words) for bit in range(32) if word >> bit & 1]

    left, right, kinds = integers("left_child"), integers("right_child"), integers("decision_type")
    thresholds = [float(word) for word in tree["threshold"].split()]
    for node, column in enumerate(integers("split_feature")):
        chosen = categories(int(thresholds[node])) if kinds[node] & _CATEGORICAL else None
        beyond = leaves_under(left[node]), leaves_under(right[node])
        yield _Split(number, node, column, thresholds[node], chosen, beyond)
