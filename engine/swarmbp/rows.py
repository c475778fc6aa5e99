"""Samples in the layout that the kernels want: one sample a column."""

from dataclasses import dataclass

import numpy as np

from swarmbp.base import Floats, Integers


@dataclass(frozen=True)
class Rows:
    """`inputs` (features + 1, rows) ends in a line of ones, so that a bias is one more weight.

    `targets` is (outputs, rows), one-hot for classes; `labels` is (rows,), or None for regression.
    For training, the inputs may also be (members, features + 1, rows): each member's own.
    """

    inputs: Floats
    targets: Floats
    labels: Integers | None

    @classmethod
    def of(cls, inputs: Floats, truth: Floats | Integers, classes: int | None = None) -> "Rows":
        """From class numbers (rows,), or from targets (rows, outputs) if `classes` is None."""
        if classes is None:
            return cls(inputs, np.ascontiguousarray(truth.T, np.float32), None)
        labels = truth.astype(np.intp)
        return cls(inputs, (np.arange(classes)[:, None] == labels).astype(np.float32), labels)

    def __len__(self) -> int:
        return int(self.inputs.shape[-1])

    def __getitem__(self, which: slice | Integers) -> "Rows":
        labels = None if self.labels is None else self.labels[which]
        return Rows(self.inputs[..., which], self.targets[:, which], labels)

    def packed(self) -> "Rows":
        """With rows on the fast axis, as suits passes over all of them."""
        inputs, targets = map(np.ascontiguousarray, (self.inputs, self.targets))
        return Rows(inputs, targets, self.labels)
