"""The named methods. Each is only a set of settings for the one pipeline."""

from typing import Any

# Dotted keys, such as "search.bound", with plain values.
Settings = dict[str, Any]

_PLUS: Settings = {
    "scaling": "zscore",
    "ramps": 6,
    "components": 64,
    "hidden": (64, 32),
    "activation": "relu",
    "committee": 16,
    "search.genes": ("decay", "ramps"),
    "search.population": 12,
    "search.generations": 3,
    "search.fitness": "mse",
    "search.rows": "folds",
    "search.folds": 3,
    "search.max_rows": 1000,
    "search.epochs": 40,
    "search.width": 0.25,
    "search.keep": 16,
    "train.trainer": "adam",
    "train.rate": 0.03,
    "train.beta2": 0.95,
    "train.cooldown": 0.5,
    "train.batch": 2000,
    "train.decay": 1.3,
    "train.smoothing": 0.1,
}

# What an estimator given by its import path starts from, in place of a preset.
FOR_ESTIMATORS: Settings = {"scaling": "zscore"}

PRESETS: dict[str, Settings] = {
    "bp1": {"hidden": (12,)},
    "bp2": {},
    "gapso": {"search.algorithm": "gapso", "train.epochs": 0},
    "gapso-bp": {"search.algorithm": "gapso"},
    "pso-bp": {
        "hidden": (6,),
        "activation": "sigmoid",
        "output": "sigmoid",
        "search.algorithm": "pso",
        "search.bounded": False,
        "search.population": 30,
        "search.generations": 100,
        "search.fitness": "sse",
        "search.rows": "training",
        "train.loss": "mse",
    },
    "ga-bp": {"search.algorithm": "ga"},
    "de-bp": {"search.algorithm": "de"},
    "random-bp": {"search.algorithm": "random"},
    "gapso-plus": _PLUS
    | {
        "search.algorithm": "gapso",
        # So small a swarm would otherwise settle wherever its first draw was lucky.
        "search.bred_share": 1.0,
        "search.mutation_rate": 1.0,
        "search.mutation_scale": 0.7,
    },
    "bp-plus": _PLUS | {"search.algorithm": "random"},
    "naive": {"learner": "naive", "scaling": "none"},
    "svm": {"learner": "svm", "scaling": "zscore"},
    "forest": {"learner": "forest", "scaling": "zscore"},
    "sklearn-mlp": {"learner": "sklearn-mlp", "scaling": "zscore"},
}
