"""What C4.5 and NBTree share: their input, their size, and how they print."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from cad.models.cells import is_missing
from cad.models.inputs import UNLABELLED, Examples, Floats, Mask, TableClassifier
from cad.models.trees.nodes import Node, first_best

_INDENT = "|   "


class ManyWayTree(TableClassifier):
    """A supervised tree. It skips unlabelled rows, unless the labels are just -1 and 1."""

    tree_: Node

    @property
    def n_leaves_(self) -> int:
        """The number of leaves, grafted ones included."""
        return sum(1 + len(node.grafts) for node in self.tree_.walk() if node.split is None)

    @property
    def n_nodes_(self) -> int:
        """The number of tests and leaves. A graft is one of each."""
        return sum(1 + 2 * len(node.grafts) for node in self.tree_.walk())

    def to_text(
        self,
        feature_names: Sequence[str] | None = None,
        categories: Sequence[Sequence[str]] | None = None,
        class_names: Sequence[str] | None = None,
    ) -> str:
        """Return the tree, a line a branch. A leaf shows its training weight and its errors.

        Args:
            feature_names: The name of each column.
            categories: For each column, the names of its codes 0, 1, ...
            class_names: The names of classes 0, 1, ...
        """
        check_is_fitted(self)
        if feature_names is None:
            numbered = [f"x{i}" for i in range(self.n_features_in_)]
            feature_names = getattr(self, "feature_names_in_", numbered)
        named: dict[int, Any] = {
            **dict(enumerate(() if categories is None else categories)),
            **self._texts,
        }
        names = _Names(
            feature_names,
            [
                [named[i][int(code)] if i in named else f"{code:g}" for code in codes]
                for i, codes in enumerate(self._codes)
            ],
            [str(c) if class_names is None else class_names[int(c)] for c in self.classes_],
        )
        return "\n".join(names.lines(self.tree_, "", self.tree_.counts, depth=-1))

    def _unlabelled(self, y: NDArray[Any]) -> Mask:
        unlabelled = super()._unlabelled(y)
        is_signed = (y[~unlabelled] == 1).all() and not unlabelled.all()
        return is_missing(y) if is_signed else unlabelled

    def _read_coded(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> Examples:
        """Return the labelled rows, with the categories of each column numbered from 0."""
        examples = self._read_examples(X, y, sample_weight)
        examples = examples[(examples.labels != UNLABELLED) & (examples.weights > 0)]
        self._codes = [
            np.unique(column[~np.isnan(column) & nominal])
            for column, nominal in zip(examples.rows.T, self.is_categorical_, strict=True)
        ]
        self._n_categories = np.array([len(codes) for codes in self._codes])
        return Examples(self._coded(examples.rows), examples.labels, examples.weights)

    def _coded(self, rows: Floats) -> Floats:
        """Number the categories. One that training did not meet gets the next number."""
        coded = rows.copy()
        for i in np.flatnonzero(self._n_categories):
            codes, values = self._codes[i], rows[:, i]
            numbers = np.where(np.isin(values, codes), codes.searchsorted(values), len(codes))
            coded[:, i] = np.where(np.isnan(values), np.nan, numbers)
        return coded


@dataclass(frozen=True)
class _Names:
    features: Sequence[str]
    categories: Sequence[Sequence[str]]
    classes: Sequence[str]

    def lines(self, node: Node, heading: str, inherited: Floats, depth: int) -> Iterator[str]:
        """Yield a subtree's lines. ``heading`` is the test that leads to it."""
        indent = _INDENT * (depth + 1)
        verdict = self._verdict(node, inherited)
        if node.split is None and not node.grafts:
            yield f"{heading}: {verdict}" if heading else verdict
            return
        if heading:
            yield heading
        for graft in node.grafts:
            test = self._test(graft.attribute, graft.relation, graft.value)
            label = self.classes[first_best(graft.counts)]
            yield f"{indent}{test}: {label} (grafted, {_tally(graft.counts)})"
        if node.split is None:
            yield f"{indent}otherwise: {verdict}"
            return
        for branch, child in enumerate(node.children):
            if node.split.threshold is None:
                test = self._test(node.split.attribute, "=", branch)
            else:
                test = self._test(node.split.attribute, ("<=", ">")[branch], node.split.threshold)
            yield from self.lines(child, indent + test, node.counts, depth + 1)

    def _test(self, attribute: int, relation: str, value: float) -> str:
        shown = self.categories[attribute][int(value)] if relation == "=" else f"{value:.10g}"
        return f"{self.features[attribute]} {relation} {shown}"

    def _verdict(self, node: Node, inherited: Floats) -> str:
        if node.model is not None:
            return f"naive Bayes ({round(node.weight, 2):g})"
        label = self.classes[first_best(node.counts if node.weight > 0 else inherited)]
        return f"{label} ({_tally(node.counts)})"


def _tally(counts: Floats) -> str:
    total, errors = round(counts.sum(), 2), round(counts.sum() - counts.max(), 2)
    return f"{total:.10g}/{errors:.10g}" if errors else f"{total:.10g}"
