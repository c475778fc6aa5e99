"""One search, 40 × 80, 18-12-8-4, on vehicle's validation rows, one core"""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil

from benchmarks.common import problem, race
from benchmarks.plain import plain_fitness
from swarmbp.evaluator import GenomeEvaluator
from swarmbp.fitness import Fitness
from swarmbp.recipe import Recipe, Search
from swarmbp.search.gapso import GAPSO
from swarmbp.search.loop import minimise

_STACKED = "swarmstudy, each of 10 seeds"


def measure(data: Path) -> Iterator[str]:
    import mealpy
    import pyswarms

    # JAX would use every CPU. Threads that start later inherit this.
    cpus = (process := psutil.Process()).cpu_affinity()
    process.cpu_affinity(cpus[:1])
    from benchmarks.evosax_search import compiled_search

    vehicle = problem(path=str(data / "suite/vehicle.csv"))
    rows = vehicle.known[vehicle.training :]
    network = Recipe().network(rows)
    one, upper = plain_fitness(network.sizes, rows), np.ones(network.length)

    def ours(seeds: int) -> None:
        evaluator = GenomeEvaluator(Recipe(search=Search(GAPSO())), vehicle)
        streams = list(map(np.random.default_rng, range(seeds)))
        minimise(GAPSO(), lambda x: evaluator(x).scores, evaluator.genome.space(), streams)

    def swarms(fitness: object) -> None:
        options = {"c1": 1.6, "c2": 1.6, "w": 0.7}
        swarm = pyswarms.single.GlobalBestPSO(40, network.length, options, bounds=(-upper, upper))
        swarm.optimize(fitness, iters=81, verbose=False)

    def meal() -> None:
        task = {
            "obj_func": one,
            "bounds": mealpy.FloatVar(-upper, upper),
            "minmax": "min",
            "log_to": None,
        }
        mealpy.PSO.OriginalPSO(epoch=80, pop_size=40, c1=1.6, c2=1.6, w=0.7).solve(task, seed=0)

    evosax, started = compiled_search(network, rows), time.perf_counter()
    evosax()
    yield f"evosax's first search, with compiling: {time.perf_counter() - started:.1f} s"
    times = race(
        {
            "swarmstudy": lambda: ours(1),
            _STACKED: lambda: ours(10),
            "evosax, compiled and warm": evosax,
            "pyswarms": lambda: swarms(lambda positions: np.array([one(x) for x in positions])),
            "mealpy": meal,
            "pyswarms with our fitness": lambda: swarms(Fitness(network, rows, "error+mse")),
        },
        rounds=15,
    )
    process.cpu_affinity(cpus)
    times[_STACKED] /= 10
    for name, seconds in times.items():
        yield f"{name}: {1000 * seconds:.1f} ms, {seconds / times['swarmstudy']:.2f}× ours"
