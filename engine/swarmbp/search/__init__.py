"""Searches over real-valued genomes."""

from swarmbp.search.base import Algorithm
from swarmbp.search.de import DE
from swarmbp.search.ga import GA
from swarmbp.search.gapso import GAPSO
from swarmbp.search.pso import PSO
from swarmbp.search.random import RandomSearch

ALGORITHMS: dict[str, type[Algorithm]] = {
    "gapso": GAPSO,
    "pso": PSO,
    "ga": GA,
    "de": DE,
    "random": RandomSearch,
}
