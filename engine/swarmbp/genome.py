"""What a genome's numbers mean."""

from dataclasses import dataclass

import numpy as np

from swarmbp.base import Floats
from swarmbp.network import Network
from swarmbp.recipe import Recipe
from swarmbp.rows import Rows
from swarmbp.search.base import Space

# As its gene goes from -1 to 1, the recipe's value is multiplied by from one factor to the other.
# Decay only rises: the narrow stand-ins that are scored overfit less than the final networks.
DECAY_FACTORS = (1.0, 32.0)
RAMP_FACTORS = (0.25, 4.0)


@dataclass(frozen=True)
class Candidate:
    """A network to train. Without `weights` it starts from random ones."""

    network: Network
    decay: float
    ramp_scale: float
    weights: Floats | None = None


class Genome:
    """The weights of the widest network, a gene for each hidden layer, then decay, then ramps."""

    def __init__(self, recipe: Recipe, rows: Rows) -> None:
        self.recipe, self.search, self.widest = recipe, recipe.search, recipe.network(rows)
        layers = len(recipe.hidden)
        lengths = {"weights": self.widest.length, "hidden": layers, "decay": 1, "ramps": 1}
        self.parts: dict[str, slice] = {}
        self.length = 0
        for gene, length in lengths.items():
            if gene in self.search.genes:
                self.parts[gene] = slice(self.length, self.length + length)
                self.length += length

    def space(self) -> Space:
        upper = np.ones(self.length, np.float32)
        if "weights" in self.parts:
            lengths = self.widest.layer_lengths
            bounds = np.broadcast_to(self.search.bound, len(lengths))
            upper[self.parts["weights"]] = np.repeat(bounds, lengths)
        return Space(-upper, upper, self.search.population, self.search.generations)

    def decode(self, genome: Floats, width: float = 1.0) -> Candidate:
        """`width` narrows the hidden layers, for a cheaper stand-in."""
        genes = {name: genome[part] for name, part in self.parts.items()}
        hidden = np.array(self.recipe.hidden)
        if "hidden" in genes:
            hidden = np.ceil(hidden * (genes["hidden"].clip(-1, 1) + 1) / 2)
        inputs, *_, outputs = self.widest.sizes
        sizes = (inputs, *(max(1, round(units * width)) for units in hidden.tolist()), outputs)
        network = Network(sizes, self.widest.activation, self.widest.output)
        return Candidate(
            network,
            self.recipe.train.decay * _factor(genes.get("decay"), *DECAY_FACTORS),
            self.recipe.ramp_scale * _factor(genes.get("ramps"), *RAMP_FACTORS),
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


def _factor(gene: Floats | None, low: float, high: float) -> float:
    """Evenly on a log scale; 1 for a setting that is not searched."""
    return 1.0 if gene is None else float(low * (high / low) ** ((gene[0].clip(-1, 1) + 1.0) / 2))
