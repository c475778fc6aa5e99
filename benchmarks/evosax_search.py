"""evosax's PSO on our fitness, with the whole search compiled by JAX."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from evosax.algorithms import PSO

from swarmbp.network import Network
from swarmbp.rows import Rows


def compiled_search(network: Network, rows: Rows) -> Callable[[], object]:
    """40 individuals × 80 generations. Rows are on the last axis, which is faster in JAX too."""
    inputs, targets, labels = map(jnp.asarray, (rows.inputs[:-1], rows.targets, rows.labels))

    @jax.vmap
    def fitness(weights):
        signal = inputs
        *hidden, last = network.layers(weights)
        for layer in hidden:
            signal = jnp.tanh(layer[:-1].T @ signal + layer[-1][:, None])
        shares = jax.nn.softmax(last[:-1].T @ signal + last[-1][:, None], axis=0)
        return (shares.argmax(0) != labels).mean() + 0.1 * ((shares - targets) ** 2).mean()

    pso = PSO(40, jnp.zeros(network.length))
    params = pso.default_params

    def generation(state, key):
        population, state = pso.ask(key, state, params)
        population = population.clip(-1, 1)
        return pso.tell(key, population, fitness(population), state, params)[0], state.best_fitness

    @jax.jit
    def search(key):
        first = jax.random.uniform(key, (40, network.length), minval=-1, maxval=1)
        state = pso.init(key, first, fitness(first), params)
        return jax.lax.scan(generation, state, jax.random.split(key, 80))[1]

    return lambda: search(jax.random.key(0)).block_until_ready()
