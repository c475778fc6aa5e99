"""The fitness kernel: 40 individuals, 18-12-8-4, one core"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.common import race
from benchmarks.plain import plain_fitness
from swarmbp.fitness import Fitness
from swarmbp.network import Network
from swarmbp.rows import Rows

NETWORK, MEMBERS = Network((18, 12, 8, 4)), 40


def measure(data: Path) -> Iterator[str]:
    for count in 128, 10_000:
        yield _against_loop_and_floor(count)


def _against_loop_and_floor(count: int) -> str:
    rng = np.random.default_rng(0)
    inputs = np.ones((19, count), np.float32)
    inputs[:-1] = rng.random((count, 18)).T
    rows = Rows.of(inputs, rng.integers(4, size=count), 4)
    wide = rng.uniform(-1, 1, (MEMBERS, NETWORK.length))
    population, kernel = wide.astype(np.float32), Fitness(NETWORK, rows, "error+mse")
    one = plain_fitness(NETWORK.sizes, rows)
    np.testing.assert_allclose(kernel(population), list(map(one, wide)), atol=2 / count)
    square, product = rng.random((2, 1024, 1024), np.float32)
    values, out = rng.normal(size=(2, 50_000)).astype(np.float32)
    times = race(
        {"kernel": lambda: kernel(population), "loop": lambda: list(map(one, wide))},
        15,
        1 + 5000 // count,
    )
    units = race(
        {"tanh": lambda: np.tanh(values, out=out), "exp": lambda: np.exp(values, out=out)}, 15, 50
    )
    sgemm = race({"sgemm": lambda: np.matmul(square, square, out=product)}, 15)["sgemm"] / 1024**3
    products = 18 * 12 + 12 * 8 + 8 * 4
    floor = (
        MEMBERS * count * (products * sgemm + (20 * units["tanh"] + 4 * units["exp"]) / len(values))
    )
    return (
        f"{count} rows: {1000 * times['kernel']:.3f} ms, {times['loop'] / times['kernel']:.1f}×"
        f" faster than a float64 loop, {times['kernel'] / floor:.2f}× the floor"
    )
