import tracemalloc

import numpy as np
import pytest
from scipy.optimize import minimize

from helpers import rows_of
from swarmbp.initial import initial_weights
from swarmbp.network import Network
from swarmbp.training import TRAINERS
from swarmbp.training.adam import Adam
from swarmbp.training.gdx import GDX
from swarmbp.training.lm import LM
from swarmbp.training.loop import DivergedError, Stopping, train
from swarmbp.training.objective import Objective
from swarmbp.training.scg import SCG


def rng():
    return np.random.default_rng(0)


def noise(rows, inputs=3, classes=3, seed=0):
    draws = np.random.default_rng(seed)
    return rows_of(draws.normal(size=(rows, inputs)), draws.integers(classes, size=rows), classes)


def differences(function, at):
    return np.array([(function(at + h) - function(at - h)) / 2e-6 for h in 1e-6 * np.eye(len(at))])


def least_squares():
    """A network with no hidden layer, whose loss is a quadratic with a known minimum."""
    x = rng().normal(size=(60, 4)) * [1, 2, 0.5, 1]
    rows = rows_of(x, x @ [[1], [-2], [0.5], [0]] + 3 + rng().uniform(size=(60, 1)))
    best = np.linalg.lstsq(rows.inputs.T.astype(float), rows.targets[0])[0]
    return Objective(Network((4, 1), output="linear"), rows, "mse"), best


@pytest.mark.parametrize("activation", ["tanh", "sigmoid", "relu"])
@pytest.mark.parametrize(
    ("output", "loss"),
    [
        ("softmax", "cross-entropy"),
        ("softmax", "mse"),
        ("sigmoid", "cross-entropy"),
        ("sigmoid", "mse"),
        ("linear", "mse"),
    ],
)
def test_gradient_matches_central_differences(activation, output, loss):
    network = Network((3, 5, 4, 3), activation, output)
    weights, gains = rng().normal(size=network.length), rng().uniform(0.5, 2, network.length)
    objective = Objective(network, noise(25), loss, 0.7, np.array([0.5, 1, 3]), 0.1, gains)
    value, gradient = objective.loss_and_gradient(weights)
    assert value == pytest.approx(objective.loss(weights))
    np.testing.assert_allclose(gradient, differences(objective.loss, weights), rtol=1e-5, atol=1e-7)


def test_one_gradient_worked_out_on_paper():
    # x = 2, h = relu(0.5·2 + 1) = 2, y = 3·2 − 1 = 5, target 4: loss 1, and dloss/dy = 2.
    rows = rows_of(np.array([[2.0]]), np.array([[4.0]]))
    objective = Objective(Network((1, 1, 1), "relu", "linear"), rows, "mse", decay=0.5)
    loss, gradient = objective.loss_and_gradient(np.array([0.5, 1, 3, -1]))
    assert loss == 1 + 0.25 * (0.25 + 9)
    assert gradient.tolist() == [12 + 0.25, 6, 4 + 1.5, 2]


def test_chunks_and_batches_add_up_to_the_whole():
    network = Network((3, 400, 3))
    weights = rng().normal(size=network.length) / 10
    objective = Objective(network, noise(900), "cross-entropy", 2.0)
    thirds = [
        objective.loss_and_gradient(weights, slice(a, a + 100))[1] for a in range(0, 900, 100)
    ]
    np.testing.assert_allclose(
        objective.loss_and_gradient(weights)[1], np.mean(thirds, 0), atol=1e-12
    )


@pytest.mark.parametrize("output", ["softmax", "sigmoid", "linear"])
def test_gauss_newton_matches_a_numerical_jacobian(output):
    network, rows, shares = Network((3, 4, 3), output=output), noise(12), np.array([0.5, 1, 3])
    weights, gains = rng().normal(size=network.length), rng().uniform(0.5, 2, network.length)
    roots = np.sqrt(shares[rows.labels])
    jacobian = differences(
        lambda w: (roots * network.outputs(w * gains, rows.inputs[:-1])).ravel(), weights
    )
    curvature = Objective(network, rows, "mse", 0, shares, 0, gains).gauss_newton(weights)
    np.testing.assert_allclose(curvature, 2 * jacobian @ jacobian.T / 36, atol=1e-7)


def test_lm_memory_does_not_grow_with_rows():
    network, peaks = Network((3, 20, 3)), []
    for rows in noise(30_000), noise(120_000):
        tracemalloc.start()
        train(
            LM(), Objective(network, rows, "mse"), np.full(network.length, 0.1), Stopping(1), rng()
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert max(peaks) < 45e6  # the larger Jacobian alone would take 412 MB


@pytest.mark.parametrize(
    ("trainer", "epochs"),
    [
        (SCG(), 6),
        (LM(), 3),
        (GDX(), 600),
        (Adam(rate=0.1), 600),
        (Adam(rate=0.05, batch=16, cooldown=0.9), 600),
    ],
)
def test_every_trainer_finds_the_least_squares_solution(trainer, epochs):
    objective, best = least_squares()
    weights, _ = train(trainer, objective, np.zeros(5, np.float32), Stopping(epochs), rng())
    np.testing.assert_allclose(weights, best, atol=5e-3)


def test_scg_never_rises_and_reaches_scipys_minimum():
    network = Network((3, 3, 3))
    objective = Objective(network, noise(50), "cross-entropy", decay=3)
    weights, losses = train(
        SCG(), objective, initial_weights(network, "glorot", rng()), Stopping(2000), rng()
    )
    polished = minimize(objective.loss_and_gradient, weights.astype(float), jac=True, tol=1e-10)
    assert (np.diff(losses) <= 0).all()
    assert len(losses) < 2000
    assert losses[-1] == pytest.approx(polished.fun, abs=1e-7)


def test_adam_follows_the_papers_formula():
    objective, _ = least_squares()
    w, m, v = np.zeros((3, 5))
    for t in range(1, 8):
        g = objective.loss_and_gradient(w)[1]
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
        w = w - 0.02 * (m / (1 - 0.9**t)) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
    np.testing.assert_allclose(
        train(Adam(), objective, np.zeros(5), Stopping(7), rng())[0], w, rtol=1e-6
    )


def test_gdx_with_factors_of_one_is_plain_descent_and_can_diverge():
    objective, w = least_squares()[0], np.zeros(5)
    for _ in range(5):
        w = w - 0.01 * objective.loss_and_gradient(w)[1]
    plain = {"momentum": 0, "rate_up": 1, "rate_down": 1}
    np.testing.assert_allclose(
        train(GDX(**plain), objective, np.zeros(5), Stopping(5), rng())[0], w, rtol=1e-6
    )
    with pytest.raises(DivergedError):
        train(GDX(rate=50, **plain), objective, np.zeros(5, np.float32), Stopping(100), rng())
    _, losses = train(GDX(rate=50), objective, np.zeros(5), Stopping(100), rng())
    assert (losses[1:] <= 1.04 * losses[:-1]).all()


def test_training_stops_at_the_goal():
    _, losses = train(Adam(), least_squares()[0], np.zeros(5), Stopping(900, goal=2.0), rng())
    assert losses[-1] <= 2 < losses[-2]


@pytest.mark.parametrize("name", TRAINERS)
def test_validation_stopping_returns_the_best_weights(name):
    network = Network((3, 20, 3))
    objective, validation = (Objective(network, noise(40, seed=seed), "mse") for seed in (0, 1))
    start = initial_weights(network, "glorot", rng())
    weights, losses = train(
        TRAINERS[name](), objective, start, Stopping(900, 0, 6, validation), rng()
    )
    path = [
        validation.loss(w)
        for w, _ in TRAINERS[name]().descend(objective, start, len(losses), rng())
    ]
    assert len(losses) < 900
    assert validation.loss(weights) == pytest.approx(min(validation.loss(start), *path), rel=1e-5)


def test_initialisations_have_their_stated_ranges():
    network = Network((10, 400, 5))
    glorot, widrow, uniform = (
        network.layers(initial_weights(network, kind, rng()))[0]
        for kind in ("glorot", "nguyen-widrow", "uniform")
    )
    assert np.abs(glorot).max() == pytest.approx(np.sqrt(6 / 410), rel=0.01)
    assert not glorot[-1].any()
    np.testing.assert_allclose(np.linalg.norm(widrow[:-1], axis=0), 0.7 * 400**0.1, rtol=1e-5)
    assert uniform.std() == pytest.approx(3**-0.5, rel=0.03)
