"""One entrant on the same folds as every other: python cross_validation.py DATA ENTRANT GROUP...

It prints a line of JSON for each fit. Of swarmstudy it uses only the public estimators, so that it
also runs under an earlier release.
"""

import contextlib
import json
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets, ensemble
from sklearn.model_selection import KFold, StratifiedKFold

NOISY = ("ecoli", "glass", "ionosphere", "seeds", "vehicle", "vowel")
_FOLDS = 4
_USELESS_COLUMNS = 60
_LEAST_PROBABILITY = 1e-4


def tables(data: Path, group: str) -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    paths = {
        "classes": sorted(data.glob("suite/*.csv")),
        "regression": [*sorted(data.glob("regression/*.csv")), data / "more/concrete.csv"],
        "noisy": [data / f"suite/{name}.csv" for name in NOISY],
    }
    for path in paths[group]:
        features = pd.read_csv(path, na_values="?")
        truth = features.pop(features.columns[-1])
        rng, columns = np.random.default_rng(0), list(features)
        for number in range(_USELESS_COLUMNS if group == "noisy" else 0):
            features[f"noise{number}"] = rng.permutation(features[columns[number % len(columns)]])
        yield path.stem, features, truth
    if name := {"classes": "digits", "regression": "diabetes"}.get(group):
        yield name, *getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)


def estimator(entrant: dict, classify: bool, seed: int):
    kind = "Classifier" if classify else "Regressor"
    if entrant["method"] == "forest":
        return getattr(ensemble, f"RandomForest{kind}")(random_state=seed)
    if entrant["method"] == "catboost":
        import catboost

        quiet = {"verbose": False, "allow_writing_files": False}
        return getattr(catboost, f"CatBoost{kind}")(thread_count=1, random_seed=seed, **quiet)
    if entrant["method"] == "realmlp":
        import pytabkit

        options = {"device": "cpu", "n_threads": 1, "verbosity": 0}
        return getattr(pytabkit, f"RealMLP_TD_{kind}")(random_state=seed, **options)
    import swarmstudy

    settings = entrant.get("settings", {})
    return getattr(swarmstudy, f"GAPSO{kind}")(
        entrant["method"], settings=settings, random_state=seed
    )


def fits(entrant: dict, features: pd.DataFrame, truth: pd.Series, classify: bool) -> Iterator[dict]:
    ours = entrant["method"].endswith("plus")
    if not ours:
        features = pd.get_dummies(features, dtype=float).astype(float)
    target = np.unique(truth, return_inverse=True)[1] if classify else truth.to_numpy(float)
    folds = (StratifiedKFold if classify else KFold)(_FOLDS, shuffle=True, random_state=0)
    for number, (training, test) in enumerate(folds.split(features, target)):
        table = features if ours else features.fillna(features.iloc[training].median())
        model, started = estimator(entrant, classify, number), time.process_time()
        model.fit(table.iloc[training], target[training])
        row = {"seconds": time.process_time() - started}
        if not classify:
            errors = np.ravel(model.predict(table.iloc[test])) - target[test]
            yield row | {"rmse": np.sqrt(np.mean(errors**2)) / target.std()}
            continue
        shares = model.predict_proba(table.iloc[test])
        hits = np.asarray(model.classes_) == target[test, None]
        right = hits[np.arange(len(test)), shares.argmax(1)]
        likelihoods = (shares * hits).sum(1).clip(_LEAST_PROBABILITY)
        yield row | {"accuracy": 100 * right.mean(), "log_loss": -np.log(likelihoods).mean()}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    out = sys.stdout
    with contextlib.redirect_stdout(sys.stderr):
        for group in sys.argv[3:]:
            for name, features, truth in tables(Path(sys.argv[1]), group):
                for fit in fits(json.loads(sys.argv[2]), features, truth, group != "regression"):
                    print(
                        json.dumps({"group": group, "dataset": name} | fit, default=float), file=out
                    )
