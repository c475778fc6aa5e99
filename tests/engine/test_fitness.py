import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn.metrics import f1_score

from helpers import rows_of
from swarmbp.evaluator import GenomeEvaluator
from swarmbp.fitness import Fitness
from swarmbp.network import Network
from swarmbp.recipe import Problem, Recipe, Search
from swarmbp.search.gapso import GAPSO

PLAIN = {
    "tanh": np.tanh,
    "sigmoid": expit,
    "relu": lambda z: np.maximum(z, 0),
    "linear": lambda z: z,
    "softmax": lambda z: softmax(z, axis=1),
}


def plain_outputs(network, weights, features):
    signal, weights = features.astype(float), weights.astype(float)
    for depth, units in enumerate(network.sizes[1:], start=2):
        matrix, bias, weights = np.split(weights, np.cumsum([signal.shape[1] * units, units]))
        kind = network.output if depth == len(network.sizes) else network.activation
        signal = PLAIN[kind](signal @ matrix.reshape(-1, units) + bias)
    assert not len(weights)
    return signal


def plain_fitness(network, weights, features, labels, measure):
    outputs = plain_outputs(network, weights, features)
    hot = np.eye(network.sizes[-1])[labels]
    mse = ((outputs - hot) ** 2).mean()
    if measure == "cross-entropy":
        misses = (1 - hot) * np.log(1 - outputs) if network.output == "sigmoid" else 0
        return -(hot * np.log(outputs) + misses).sum(1).mean()
    return {
        "mse": mse,
        "sse": ((outputs - hot) ** 2).sum(1).mean(),
        "error+mse": (outputs.argmax(1) != labels).mean() + 0.1 * mse,
        "f1": 1 - f1_score(labels, outputs.argmax(1), average="macro") + 0.1 * mse,
    }[measure]


def case(network, rows, members, seed=0):
    rng = np.random.default_rng(seed)
    features = rng.random((rows, network.sizes[0]), np.float32)
    labels = rng.integers(network.sizes[-1], size=rows)
    return features, labels, rng.uniform(-1, 1, (members, network.length)).astype(np.float32)


def test_the_articles_example_has_83_weights():
    assert Network((4, 6, 5, 3)).length == 83


@pytest.mark.parametrize("measure", ["error+mse", "mse", "sse", "cross-entropy", "f1"])
@pytest.mark.parametrize("output", ["softmax", "sigmoid"])
@pytest.mark.parametrize(("activation", "rows"), [("tanh", 57), ("sigmoid", 1), ("relu", 2301)])
def test_kernel_matches_a_plain_float64_loop(measure, output, activation, rows):
    network = Network((5, 6, 4, 3), activation, output)
    features, labels, population = case(network, rows, 15)
    expected = [plain_fitness(network, w, features, labels, measure) for w in population]
    scores = Fitness(network, rows_of(features, labels, 3), measure)(population)
    np.testing.assert_allclose(scores, expected, rtol=1e-4)


def test_regression_fitness_and_forward_pass_match_the_plain_ones():
    network = Network((4, 7, 2), output="linear")
    features, _, population = case(network, 40, 5)
    outputs = np.array([plain_outputs(network, weights, features) for weights in population])
    rows = rows_of(features, features[:, :2])
    np.testing.assert_allclose(network.outputs(population, rows.inputs).mT, outputs, atol=1e-5)
    scores = Fitness(network, rows, "mse")(population)
    np.testing.assert_allclose(scores, ((outputs - features[:, :2]) ** 2).mean((1, 2)), rtol=1e-5)


def test_tied_outputs_count_as_the_first_class_even_beside_a_nan_member():
    network = Network((2, 3, 2))
    features, _, population = case(network, 4, 2)
    population[0], population[1] = 0, np.nan
    scores = Fitness(network, rows_of(features, np.array([0, 1, 1, 1]), 2), "error+mse")(population)
    assert scores[0] == pytest.approx(0.75 + 0.1 * 0.25)


@pytest.mark.parametrize("measure", ["error+mse", "cross-entropy", "f1"])
def test_huge_weights_give_finite_scores(measure):
    network = Network((5, 6, 3))
    features, labels, population = case(network, 30, 6)
    assert np.isfinite(
        Fitness(network, rows_of(features, labels, 3), measure)(population * 1e20)
    ).all()


@given(
    sizes=st.lists(st.integers(1, 40), min_size=3, max_size=5),
    rows=st.sampled_from([1, 2, 3, 17, 128, 1001]),
    cut=st.integers(1, 12),
    measure=st.sampled_from(["error+mse", "mse", "cross-entropy", "f1"]),
    output=st.sampled_from(["softmax", "sigmoid"]),
)
def test_a_score_does_not_depend_on_its_neighbours(sizes, rows, cut, measure, output):
    network = Network(tuple(sizes), output=output)
    features, labels, population = case(network, rows, 13)
    fitness = Fitness(network, rows_of(features, labels, sizes[-1]), measure)
    together = fitness(population)
    np.testing.assert_array_equal(
        together, np.r_[fitness(population[:cut]), fitness(population[cut:])]
    )
    np.testing.assert_array_equal(together, [fitness(member[None])[0] for member in population])


@pytest.mark.parametrize(
    ("rows", "part"), [("training", slice(30)), ("validation", slice(30, 50)), ("folds", slice(50))]
)
def test_the_evaluator_scores_the_rows_named_also_after_pickling(rows, part):
    network = Network((5, 12, 8, 3))
    features, labels, population = case(network, 50, 4)
    evaluator = GenomeEvaluator(
        Recipe(search=Search(GAPSO(), rows=rows)), Problem(rows_of(features, labels, 3), 30)
    )
    expected = [
        plain_fitness(network, w, features[part], labels[part], "error+mse") for w in population
    ]
    np.testing.assert_allclose(evaluator(population).scores, expected, rtol=1e-5)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(evaluator))(population[::-1]).scores,
        evaluator(population).scores[::-1],
    )


def test_folds_cover_every_row_once_and_keep_groups_whole():
    groups = np.repeat(np.arange(7), [3, 9, 4, 8, 2, 10, 4])
    known = rows_of(np.c_[np.arange(40), groups], groups % 2, 2)
    search = Search(GAPSO(), rows="folds", folds=3, epochs=2)
    folds = GenomeEvaluator(Recipe(search=search), Problem(known, 30, groups)).folds
    assert sorted(np.concatenate([validation.inputs[0] for _, validation in folds])) == list(
        range(40)
    )
    assert len(folds) == 3
    for training, validation in folds:
        assert len(training) + len(validation) == 40
        assert not set(training.inputs[1]) & set(validation.inputs[1])


def test_a_column_whose_gene_is_negative_is_left_out_of_the_fitness():
    network = Network((5, 12, 8, 3))
    features, labels, weights = case(network, 50, 3)
    genes = np.array([[1, -1, 1, -1, 1], [-1, -1, -0.5, -1, -1], [1, 1, 1, 1, 1]], np.float32)
    used = np.array([[1, 0, 1, 0, 1], [0, 0, 1, 0, 0], [1, 1, 1, 1, 1]])
    search = Search(GAPSO(), genes=("weights", "features"), rows="folds")
    evaluator = GenomeEvaluator(Recipe(search=search), Problem(rows_of(features, labels, 3), 30))
    expected = [
        plain_fitness(network, each, features * mask, labels, "error+mse")
        for each, mask in zip(weights, used, strict=True)
    ]
    np.testing.assert_allclose(evaluator(np.c_[weights, genes]).scores, expected, rtol=1e-5)
