"""Proving that a forest from a file can be walked: every path ends, and soon, at a sound leaf."""

import numpy as np

from cad.forest import LEAF, Forest

MAX_TREES = 10_000  # in one forest; prediction takes memory for every row and tree
MAX_DEPTH = 1_000  # prediction takes one step for each level


def require(condition: object, problem: str) -> None:
    """Raise ``ValueError`` with the problem, unless the condition holds."""
    if not condition:
        raise ValueError(problem)


def check_forest(forest: Forest) -> None:
    """Raise ``ValueError`` with what is wrong, in words that follow "the forest"."""
    _check_shapes(forest)
    _check_nodes(forest)
    _check_depth(forest)


def _check_shapes(forest: Forest) -> None:
    columns = (forest.feature, forest.threshold, forest.left, forest.right, forest.missing_left)
    require(
        forest.value.ndim == 2
        and forest.value.size
        and forest.roots.ndim == 1
        and all(column.shape == forest.value.shape[:1] for column in columns),
        "has arrays whose shapes disagree",
    )
    require(0 < len(forest.roots) <= MAX_TREES, f"must have from 1 to {MAX_TREES:,} trees")


def _check_nodes(forest: Forest) -> None:
    count = len(forest.feature)
    inner = np.flatnonzero(forest.feature != LEAF)
    require(np.all((forest.roots >= 0) & (forest.roots < count)), "has a root out of range")
    require(
        np.all((forest.feature >= LEAF) & (forest.feature < forest.n_features)),
        "tests a feature that it does not have",
    )
    for children in (forest.left[inner], forest.right[inner]):
        require(np.all((children >= 0) & (children < count)), "has a child out of range")
        require(np.all(children > inner), "has a child before its parent, which allows a cycle")
    require(not np.isnan(forest.threshold[inner]).any(), "has a threshold that is no number")
    shares = forest.value[forest.feature == LEAF]
    require(np.all((shares >= 0) & (shares <= 1)), "has a class share outside 0 to 1")


def _check_depth(forest: Forest) -> None:
    level, visited = forest.roots, 0
    for _ in range(MAX_DEPTH + 1):
        visited += len(level)
        require(visited <= len(forest.feature), "has nodes with more than one parent")
        level = level[forest.feature[level] != LEAF]
        if not len(level):
            return
        level = np.concatenate([forest.left[level], forest.right[level]])
    raise ValueError(f"has a tree over the limit of {MAX_DEPTH:,} levels")
