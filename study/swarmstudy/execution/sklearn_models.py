"""scikit-learn's models, trained on the same rows as ours."""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.svm import SVC, SVR

from swarmbp.base import Floats
from swarmbp.rows import Rows
from swarmstudy.methods.method import Method

# scikit-learn's default of 200 stops a small network long before it has converged.
_MLP_ITERATIONS = 1000


def fit(method: Method, known: Rows, stream: np.random.SeedSequence) -> Callable[[Floats], Floats]:
    """A function from inputs (features, rows) to outputs (rows, outputs), like a committee's."""
    learner, classify = method.learner, known.labels is not None
    outputs, seed = len(known.targets), int(stream.generate_state(1)[0])
    if learner == "svm":
        model = SVC() if classify else SVR() if outputs == 1 else MultiOutputRegressor(SVR())
    elif learner == "forest":
        model = (RandomForestClassifier if classify else RandomForestRegressor)(random_state=seed)
    else:
        mlp, hidden = MLPClassifier if classify else MLPRegressor, method.recipe.hidden
        model = mlp(hidden_layer_sizes=hidden, max_iter=_MLP_ITERATIONS, random_state=seed)
    targets = known.targets[0] if outputs == 1 else known.targets.T
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(known.inputs[:-1].T, known.labels if classify else targets)

    def predict(inputs: Floats) -> Floats:
        predicted = model.predict(inputs.T)
        answer: Floats = np.eye(outputs)[predicted] if classify else predicted
        return answer.reshape(-1, outputs)

    return predict
