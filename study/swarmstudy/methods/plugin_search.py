"""A plug-in at work, held to the rules that the built-in searches keep by themselves."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from swarmbp.search.base import Algorithm, Proposals, Space
from swarmstudy.errors import UserError
from swarmstudy.methods import plugins

# Part of a plug-in trial's identity. Raise it when a change to these rules alters results.
REVISION = 1


class PluginError(UserError):
    """A plug-in raised, exited or broke a rule."""


@dataclass(frozen=True)
class PluginSearch(Algorithm):
    """Genomes are clamped to the bounds. One with a NaN is not evaluated, and scores worst.

    Every search gets an instance of its own, so that no state passes from trial to trial.
    """

    plugin: plugins.Plugin
    parameters: dict[str, Any]

    def search(self, space: Space, rng: np.random.Generator) -> Proposals:
        try:
            own_space = replace(space, lower=space.lower.copy(), upper=space.upper.copy())
            proposals = plugins.load(self.plugin)(**self.parameters).search(own_space, rng)
            proposed = next(proposals, None)
            while True:
                population = np.array(proposed, np.float32)
                space.check(population)
                usable = ~np.isnan(population).any(1)
                if not usable.any():
                    raise ValueError(f"{self.plugin.path} yielded only genomes that hold NaN")
                scores = np.full(len(population), np.inf)
                scores[usable] = yield space.clamp(population[usable])
                proposed = proposals.send(scores)
        except StopIteration:
            return
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            raise PluginError(plugins.describe(error)) from error
