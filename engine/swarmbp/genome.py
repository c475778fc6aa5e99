"""What a genome's numbers mean."""

from dataclasses import dataclass

import numpy as np

from swarmbp.base import Floats
from swarmbp.network import Network
from swarmbp.recipe import Recipe, Search
from swarmbp.rows import Rows
from swarmbp.search.base import Space

# A gene in [-1, 1] multiplies the recipe's value by this factor to the power of the gene.
DECAY_REACH = 8.0
RAMP_REACH = 4.0


@dataclass(frozen=True)
class Candidate:
    """A network to train. Without `weights` it starts from random ones."""

    network: Network
    decay: float
    ramp_scale: float
    weights: Floats | None = None


class Genome:
    """The weights of the widest network, a gene for each hidden layer, then decay, then ramps."""

    def __init__(self, recipe: Recipe, search: Search, rows: Rows) -> None:
        self.recipe, self.search, self.widest = recipe, search, recipe.network(rows)
        lengths = {
            "weights": self.widest.length,
            "hidden": len(recipe.hidden),
            "decay": 1,
            "ramps": 1,
        }
        self.parts: dict[str, slice] = {}
        self.length = 0
        for gene, length in lengths.items():
            if gene in search.genes:
                self.parts[gene] = slice(self.length, self.length + length)
                self.length += length

    def space(self) -> Space:
        upper = np.ones(self.length, np.float32)
        if "weights" in self.parts:
            lengths = self.widest.layer_lengths
            bounds = np.broadcast_to(self.search.bound, len(lengths))
            upper[self.parts["weights"]] = np.repeat(bounds, lengths)
        return Space(-upper, upper, self.search.population, self.search.generations)

    def shifts(self, genome: Floats) -> list[float]:
        """The decay gene and the ramp gene, each within ±1, and 0 where it is not searched."""
        parts = (self.parts.get(name) for name in ("decay", "ramps"))
        return [float(genome[part][0].clip(-1, 1)) if part else 0.0 for part in parts]

    def decode(self, genome: Floats, width: float = 1.0) -> Candidate:
        """`width` narrows the hidden layers, for a cheaper stand-in."""
        genes = {name: genome[part] for name, part in self.parts.items()}
        hidden = np.array(self.recipe.hidden)
        if "hidden" in genes:
            hidden = np.ceil(hidden * (genes["hidden"].clip(-1, 1) + 1) / 2)
        inputs, *_, outputs = self.widest.sizes
        sizes = (inputs, *(max(1, round(units * width)) for units in hidden.tolist()), outputs)
        network = Network(sizes, self.widest.activation, self.widest.output)
        decay, ramps = self.shifts(genome)
        return Candidate(
            network,
            self.recipe.train.decay * DECAY_REACH**decay,
            self.recipe.ramp_scale * RAMP_REACH**ramps,
            self._cut(genes["weights"], network) if "weights" in genes else None,
        )

    def _cut(self, widest_weights: Floats, network: Network) -> Floats:
        """The weights of each layer's first units."""
        weights = np.empty(network.length, np.float32)
        wide_layers = self.widest.layers(widest_weights)
        for layer, wide in zip(network.layers(weights), wide_layers, strict=True):
            layer[:-1] = wide[: len(layer) - 1, : layer.shape[1]]
            layer[-1] = wide[-1, : layer.shape[1]]
        return weights
