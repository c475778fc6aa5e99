"""What a genome's numbers mean."""

from dataclasses import dataclass

import numpy as np

from swarmbp.base import Floats
from swarmbp.network import Network
from swarmbp.recipe import Problem, Recipe
from swarmbp.search.base import Space

# As its gene goes from -1 to 1, the recipe's value is multiplied by from one factor to the other.
DECAY_FACTORS = (0.25, 32.0)
RAMP_FACTORS = (0.25, 4.0)
_FEW_GENES = 6


@dataclass(frozen=True)
class Candidate:
    """A network to train. Without `weights` it starts from random ones.

    Each column's inputs are multiplied by its place in `column_scales` (columns,), if any.
    """

    network: Network
    decay: float
    ramp_scale: float
    weights: Floats | None = None
    column_scales: Floats | None = None


class Genome:
    """The widest network's weights, a gene for each hidden layer, decay, ramps, and features.

    The features have a gene for each column, which is used if that is positive. But where the
    columns were `screened` (folds, columns), one gene says how far those scales are applied.
    """

    def __init__(self, recipe: Recipe, problem: Problem, screened: Floats | None = None) -> None:
        self.recipe, self.search, self.screened = recipe, recipe.search, screened
        self.widest = recipe.network(problem.known)
        lengths = {"weights": self.widest.length, "hidden": len(recipe.hidden), "decay": 1}
        lengths |= {"ramps": 1, "features": problem.columns if screened is None else 1}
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
        # A few random draws would leave gaps, and the outcome would swing with the seed.
        few_genes = "weights" not in self.parts and self.length <= _FEW_GENES
        return Space(-upper, upper, self.search.population, self.search.generations, few_genes)

    def decode(self, genome: Floats, fold: int = 0, width: float = 1.0) -> Candidate:
        """For training without that fold. `width` narrows the layers, for a cheaper stand-in."""
        hidden = np.array(self.recipe.hidden)
        if "hidden" in self.parts:
            hidden = np.ceil(hidden * (genome[self.parts["hidden"]].clip(-1, 1) + 1) / 2)
        inputs, *_, outputs = self.widest.sizes
        sizes = (inputs, *(max(1, round(units * width)) for units in hidden.tolist()), outputs)
        network = Network(sizes, self.widest.activation, self.widest.output)
        return Candidate(
            network,
            self.recipe.train.decay * float(self._factors(genome, "decay", *DECAY_FACTORS)),
            float(self.ramp_scales(genome)),
            self._cut(genome[self.parts["weights"]], network) if "weights" in self.parts else None,
            self.column_scales(genome, fold),
        )

    def ramp_scales(self, genomes: Floats) -> Floats:
        """Genomes (..., genes) -> (...)."""
        return self.recipe.ramp_scale * self._factors(genomes, "ramps", *RAMP_FACTORS)

    def column_scales(self, genomes: Floats, fold: int = 0) -> Floats | None:
        """Genomes (..., genes) -> (..., columns), if the columns are searched."""
        if "features" not in self.parts:
            return None
        genes = genomes[..., self.parts["features"]]
        if self.screened is None:  # the largest gene's column stays, so that there is one
            return np.asarray((genes > 0) | (genes == genes.max(-1, keepdims=True)), np.float32)
        # Most tables need their columns, so two thirds of the gene's range leave them as they are.
        trust = (6 * genes - 2).clip(0, 1)
        return np.asarray(1 - trust + trust * self.screened[fold % len(self.screened)])

    def _factors(self, genomes: Floats, gene: str, low: float, high: float) -> Floats:
        """Evenly on a log scale; 1 for a setting that is not searched."""
        if gene not in self.parts:
            return np.ones(genomes.shape[:-1])
        places = (genomes[..., self.parts[gene].start].astype(np.float64).clip(-1, 1) + 1) / 2
        return np.asarray(low * (high / low) ** places)

    def _cut(self, widest_weights: Floats, network: Network) -> Floats:
        """The weights of each layer's first units."""
        weights = np.empty(network.length, np.float32)
        wide_layers = self.widest.layers(widest_weights)
        for layer, wide in zip(network.layers(weights), wide_layers, strict=True):
            layer[:-1] = wide[: len(layer) - 1, : layer.shape[1]]
            layer[-1] = wide[-1, : layer.shape[1]]
        return weights
