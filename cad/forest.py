"""Decision trees as flat arrays, so that detection needs no scikit-learn."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

LEAF = -1
_PATHS_AT_ONCE = 1 << 16  # keeps the working arrays in the processor's cache


@dataclass(frozen=True, eq=False)
class Forest:
    """Binary trees whose leaves hold class shares. All but ``roots`` have one entry a node.

    Attributes:
        roots: The first node of each tree.
        feature: The column that a node tests, or ``LEAF``.
        threshold: Rows at or below it go left. Rows are compared as 32-bit floats.
        left: The left child, which always comes after its parent; ``LEAF`` at a leaf.
        right: The right child, likewise.
        missing_left: Whether NaN goes left.
        value: Nodes by classes. Only the leaves' rows are read.
        n_features: The number of columns that rows must have.
    """

    roots: NDArray[np.int32]
    feature: NDArray[np.int32]
    threshold: NDArray[np.float32]
    left: NDArray[np.int32]
    right: NDArray[np.int32]
    missing_left: NDArray[np.bool_]
    value: NDArray[np.float32]
    n_features: int

    def predict_proba(self, rows: ArrayLike) -> NDArray[np.float64]:
        """Return the mean of the trees' class shares, rows by classes."""
        return np.asarray(self.tree_proba(rows).mean(axis=1, dtype=np.float64))

    def tree_proba(self, rows: ArrayLike) -> NDArray[np.float32]:
        """Return each tree's class shares, rows by trees by classes."""
        table = np.ascontiguousarray(rows, dtype=np.float32)
        if table.ndim != 2 or table.shape[1] != self.n_features:
            raise ValueError(f"Expected rows of {self.n_features} features, got {table.shape}.")
        step = max(1, _PATHS_AT_ONCE // len(self.roots))
        children = np.stack([self.right, self.left], axis=1).ravel()
        leaves = np.empty((len(table), len(self.roots)), dtype=np.int32)
        for start in range(0, len(table), step):
            leaves[start : start + step] = self._descend(table[start : start + step], children)
        return self.value[leaves]

    def beside(self, other: "Forest", share: float) -> "Forest":
        """Return as many trees of both as give the other about this share of the votes."""
        if share in (0, 1):
            return other if share else self
        total = min(len(self.roots) / (1 - share), len(other.roots) / share)
        own, added = (max(1, round(total * part)) for part in (1 - share, share))
        offset = np.int32(len(self.feature))
        left, right = (np.where(n == LEAF, n, n + offset) for n in (other.left, other.right))
        return Forest(
            np.concatenate([self.roots[:own], other.roots[:added] + offset]),
            np.concatenate([self.feature, other.feature]),
            np.concatenate([self.threshold, other.threshold]),
            np.concatenate([self.left, left]),
            np.concatenate([self.right, right]),
            np.concatenate([self.missing_left, other.missing_left]),
            np.concatenate([self.value, other.value]),
            self.n_features,
        )

    def _descend(
        self, table: NDArray[np.float32], children: NDArray[np.int32]
    ) -> NDArray[np.int32]:
        """Walk every row down every tree at once, dropping the paths that have reached a leaf."""
        cells, has_missing = table.ravel(), bool(np.isnan(table).any())
        leaves = np.tile(self.roots, len(table))
        paths, nodes = np.arange(len(leaves)), leaves.copy()
        row_starts = np.repeat(np.arange(len(table)) * self.n_features, len(self.roots))
        while len(paths):
            columns = self.feature.take(nodes)
            inner = np.flatnonzero(columns != LEAF)
            if len(inner) < len(paths):
                leaves[paths] = nodes
                paths, nodes = paths.take(inner), nodes.take(inner)
                columns, row_starts = columns.take(inner), row_starts.take(inner)
            values = cells.take(row_starts + columns)
            go_left = values <= self.threshold.take(nodes)
            if has_missing:
                go_left |= np.isnan(values) & self.missing_left.take(nodes)
            nodes = children.take(2 * nodes + go_left)
        return leaves.reshape(len(table), len(self.roots))
