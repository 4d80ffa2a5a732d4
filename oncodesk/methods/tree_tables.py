"""LightGBM's small trees as look-up tables, for long tables.

A row with an unknown input is scored sixteen times, and LightGBM would walk every tree each time. Here a
tree's leaves are the bits of a byte: each input's value rules some out, and the one bit left is the row's
leaf (after QuickScorer, Lucchese et al., 2015).
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from oncodesk.evidence.outcome import Flags, Floats

MOST_LEAVES = 8
_ROWS_IN_CACHE = 2048
_CATEGORICAL = 1
"""A bit of LightGBM's `decision_type`."""


class _Split(NamedTuple):
    tree: int
    column: int
    threshold: float
    categories: list[int] | None
    """Those that go left, where the split is not at a threshold."""
    left_leaves: int
    right_leaves: int

    def goes_left(self, values: Floats) -> Flags:
        return values <= self.threshold if self.categories is None else np.isin(values, self.categories)


class TreeTables:
    def __init__(self, model_text: str) -> None:
        self._text = model_text
        blocks = model_text.partition("end of trees")[0].split("\nTree=")[1:]
        trees = [dict(line.split("=") for line in block.splitlines() if "=" in line) for block in blocks]
        splits = [split for number, tree in enumerate(trees) for split in _splits(number, tree)]
        self._value_by_bit = np.zeros((len(trees), 2**MOST_LEAVES))
        self._all_leaves = np.zeros(len(trees), np.uint8)
        for number, tree in enumerate(trees):
            values = np.array(tree["leaf_value"].split(), float)
            self._value_by_bit[number, 1 << np.arange(len(values))] = values
            self._all_leaves[number] = 2 ** len(values) - 1
        self._columns = {
            column: self._table([split for split in splits if split.column == column])
            for column in {split.column for split in splits}
        }

    def _table(self, splits: list[_Split]) -> tuple[Floats, np.ndarray]:
        """The upper edge of each band of one input's values, and the leaves that the band leaves open."""
        codes = [code for split in splits for code in range(max(split.categories or [-1]) + 1)]
        edges = np.unique(
            [*(split.threshold for split in splits if split.categories is None), *codes, np.inf]
        )
        open_leaves = np.tile(self._all_leaves, (len(edges), 1))
        for split in splits:
            closed = np.where(split.goes_left(edges), split.right_leaves, split.left_leaves)
            open_leaves[:, split.tree] &= ~closed.astype(np.uint8)
        return edges, open_leaves

    def scores(self, rows: Floats) -> Floats:
        """LightGBM's raw scores, for rows with nothing missing."""
        parts = np.array_split(rows, len(rows) // _ROWS_IN_CACHE + 1)
        return np.concatenate([self._scores(part) for part in parts])

    def shap_values(self, rows: Floats) -> Floats:
        """A column for each input, and then the model's average."""
        return self.booster.predict(rows, pred_contrib=True, num_threads=1)

    @cached_property
    def booster(self) -> Any:
        """For SHAP values alone: importing LightGBM takes longer than scoring 100,000 rows."""
        import lightgbm

        return lightgbm.Booster(model_str=self._text)

    def _scores(self, rows: Floats) -> Floats:
        leaf_bits = np.tile(self._all_leaves, (len(rows), 1))
        for column, (edges, open_leaves) in self._columns.items():
            leaf_bits &= open_leaves.take(edges.searchsorted(rows[:, column]), axis=0)
        total = np.zeros(len(rows))
        for values, bits in zip(self._value_by_bit, leaf_bits.T, strict=True):
            total += values.take(bits)
        return total


def _splits(number: int, tree: dict[str, str]) -> list[_Split]:
    def integers(key: str) -> list[int]:
        return [int(word) for word in tree.get(key, "").split()]

    def leaves_under(node: int) -> int:
        return 1 << ~node if node < 0 else leaves_under(left[node]) | leaves_under(right[node])

    def categories(index: int) -> list[int]:
        words = integers("cat_threshold")[slice(*integers("cat_boundaries")[index : index + 2])]
        return [32 * place + bit for place, word in enumerate(words) for bit in range(32) if word >> bit & 1]

    left, right = integers("left_child"), integers("right_child")
    nodes = zip(
        integers("split_feature"),
        map(float, tree["threshold"].split()),
        integers("decision_type"),
        strict=True,
    )
    return [
        _Split(
            number,
            column,
            threshold,
            categories(int(threshold)) if kind & _CATEGORICAL else None,
            leaves_under(left[node]),
            leaves_under(right[node]),
        )
        for node, (column, threshold, kind) in enumerate(nodes)
    ]
