"""100 full-batch Adam epochs on digits, 64-12-8-10, one core"""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPClassifier

from benchmarks.common import problem, race
from swarmbp.pipeline import fit
from swarmbp.recipe import Recipe, Training
from swarmbp.training.adam import Adam


def measure(data: Path) -> Iterator[str]:
    digits, recipe = problem(builtin="digits"), Recipe(train=Training(Adam()))
    single = np.ascontiguousarray(digits.known.inputs[:-1].T)
    double, labels = single.astype(np.float64), digits.known.labels
    peer = MLPClassifier(
        (12, 8),
        "tanh",
        alpha=0,
        batch_size=len(single),
        learning_rate_init=0.02,
        max_iter=100,
        shuffle=False,
        n_iter_no_change=100,
        random_state=0,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that 100 epochs have not converged
        times = race(
            {
                "swarmstudy": lambda: fit(recipe, digits, [np.random.SeedSequence(0)]),
                "scikit-learn, float64": lambda: peer.fit(double, labels),
                "scikit-learn, float32": lambda: peer.fit(single, labels),
            },
            rounds=21,
        )
    for name, seconds in times.items():
        yield f"{name}: {1000 * seconds:.1f} ms, {seconds / times['swarmstudy']:.1f}× ours"
    ours = fit(recipe, digits, [np.random.SeedSequence(0)])[0].losses[-1]
    yield f"final loss: ours {ours:.3f}, theirs {peer.loss_:.3f}"
