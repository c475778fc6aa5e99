"""Score a whole population of networks at once. Lower is better.

Signals are float32, laid out (units, members, rows), and worked on in place in blocks that fit
a core's cache. Every member gets its own matrix products and the cut of the rows depends on the
network alone, so a score never depends on which members share a block.
"""

from typing import Literal

import numpy as np

from swarmbp.base import Floats, Integers, even_slices
from swarmbp.network import Network, activate
from swarmbp.rows import Rows

Measure = Literal["error+mse", "mse", "sse", "cross-entropy", "f1"]

MSE_SHARE = 0.1
_BLOCK_FLOATS = 400_000
_LEAST_PROBABILITY = 1e-30


class Fitness:
    """Callable: population (members, length) -> scores (members,)."""

    def __init__(self, network: Network, rows: Rows, measure: Measure) -> None:
        self.network, self.measure, self.count = network, measure, len(rows)
        width = sum(network.sizes[1:])
        most_rows = max(128, min(1000, _BLOCK_FLOATS // width))
        self.chunks = [rows[part].packed() for part in even_slices(len(rows), most_rows)]
        # With a single row NumPy picks its routines by the number of members.
        longest = len(self.chunks[-1])
        self.block_size = max(1, _BLOCK_FLOATS // (width * longest)) if longest > 1 else 1
        self._blocks: dict[tuple[int, int], _Block] = {}

    def __call__(self, population: Floats) -> Floats:
        return self.scores(self.tallies(population), self.count)

    def tallies(self, population: Floats) -> Floats:
        """Sums over rows (members, tallies). Those of several sets of rows add up."""
        population = np.ascontiguousarray(population, np.float32)
        layers = self.network.layers(population)
        columns = 2 + (2 * self.network.sizes[-1] if self.measure == "f1" else 0)
        tallies = np.zeros((len(population), columns))
        with np.errstate(all="ignore"):
            for members in even_slices(len(population), self.block_size):
                some_layers = [layer[members] for layer in layers]
                for chunk in self.chunks:
                    shape = (members.stop - members.start, len(chunk))
                    if shape not in self._blocks:
                        self._blocks[shape] = _Block(self.network, *shape)
                    block = self._blocks[shape]
                    signals = [chunk.inputs, *block.hidden]
                    self.network.forward(some_layers, signals, block.by_member)
                    self._tally(block, chunk, tallies[members])
        return tallies

    def scores(self, tallies: Floats, rows: int) -> Floats:
        """Scores (members,) from the tallies of that many rows."""
        loss = tallies[:, 0] / rows
        if self.measure in ("sse", "cross-entropy"):
            return loss
        mse = loss / self.network.sizes[-1]
        if self.measure == "mse":
            return mse
        if self.measure == "error+mse":
            return 1 - tallies[:, 1] / rows + MSE_SHARE * mse
        hits, mentions = np.split(tallies[:, 2:], 2, axis=1)
        f1 = (2 * hits / np.maximum(mentions, 1)).sum(1) / np.count_nonzero(mentions, axis=1)
        return np.asarray(1 - f1 + MSE_SHARE * mse)

    def _tally(self, block: "_Block", chunk: Rows, tallies: Floats) -> None:
        """Add the loss, the number of right answers and, for F1, the counts for each class."""
        logits, labels, output = block.logits, chunk.labels, self.network.output
        if labels is not None and self.measure == "f1":
            tallies[:, 2:] += _class_counts(logits.argmax(0), labels, len(logits))
        if labels is not None and output == "softmax" and self.measure != "f1":
            _tally_softmax(block, labels, self.measure, tallies)
            return
        if labels is not None and self.measure == "error+mse":
            tallies[:, 1] += (logits.argmax(0) == labels).sum(1)
        activate(output, logits)
        if self.measure == "cross-entropy":
            likelihood = np.abs(1 - chunk.targets[:, None] - logits).clip(_LEAST_PROBABILITY)
            tallies[:, 0] -= np.log(likelihood).sum(0).sum(1)
        else:
            logits -= chunk.targets[:, None]
            tallies[:, 0] += np.square(logits, out=logits).sum(0).sum(1)


class _Block:
    """Reused buffers for so many members and rows."""

    def __init__(self, network: Network, members: int, rows: int) -> None:
        hidden = [np.ones((units + 1, members, rows), np.float32) for units in network.sizes[1:-1]]
        self.hidden = [signal.swapaxes(0, 1) for signal in hidden]
        self.logits = np.empty((network.sizes[-1], members, rows), np.float32)
        self.by_member = self.logits.swapaxes(0, 1)
        self.planes = tuple(np.empty((3, members, rows), np.float32))
        self._cells = np.arange(members * rows).reshape(members, rows)
        self._true_cells = np.empty_like(self._cells)
        self._labels: Integers | None = None

    def true_cells(self, labels: Integers) -> Integers:
        """Where in the flat logits each member's true class of each row lies."""
        if labels is not self._labels:
            self._labels = labels
            np.add(self._cells, labels * self._cells.size, out=self._true_cells)
        return self._true_cells


def _tally_softmax(block: _Block, labels: Integers, measure: Measure, tallies: Floats) -> None:
    """The common case, with no argmax and no normalised probabilities.

    With e = exp(logit − largest) and s = Σe, a row's squared error is (Σe² / s − 2·e_true) / s + 1.
    """
    logits, (true, total, squares) = block.logits, block.planes
    logits -= np.maximum.reduce(logits, 0, out=total)
    logits.take(cells := block.true_cells(labels), out=true, mode="wrap")
    if measure == "error+mse":
        # A row of NaN has no zero, and could hide another member's tie from the count.
        untied = np.count_nonzero(logits == 0) == true.size and np.isfinite(total).all()
        right = true == 0 if untied else logits.argmax(0) == labels
        tallies[:, 1] += np.add.reduce(right.view(np.uint8), 1, np.uint16)
    np.exp(logits, out=logits)
    np.add.reduce(logits, 0, out=total)
    if measure == "cross-entropy":
        tallies[:, 0] += np.subtract(np.log(total, out=total), true, out=true).sum(1)
        return
    logits.take(cells, out=true, mode="wrap")
    np.add.reduce(np.square(logits, out=logits), 0, out=squares)
    squares /= total
    squares -= true
    squares -= true
    squares /= total
    squares += 1
    tallies[:, 0] += np.add.reduce(squares, 1)


def _class_counts(predicted: Integers, labels: Integers, classes: int) -> Integers:
    """(members, 2 × classes): hits, then how often each class was predicted or true."""
    members = len(predicted)
    cells = predicted + classes * np.arange(members)[:, None]
    hits, claims = (
        np.bincount(some, minlength=members * classes).reshape(members, classes)
        for some in (cells[predicted == labels], cells.ravel())
    )
    return np.hstack([hits, claims + np.bincount(labels, minlength=classes)])
