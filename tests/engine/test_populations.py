"""Members that train in one stack, and what is made of their answers out of fold."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.linear_model import Ridge

from helpers import rows_of
from swarmbp.folds import held_out_runs, known_folds
from swarmbp.genome import Candidate
from swarmbp.learning import Member, PopulationTrainer, Trained
from swarmbp.network import Network
from swarmbp.recipe import Problem, Recipe, Training
from swarmbp.screening import NeighbourVote
from swarmbp.training.adam import Adam
from swarmbp.training.gdx import GDX
from swarmbp.training.scg import SCG
from swarmbp.weighing import OutOfFold, Team, apportion

TRAINERS = [SCG(), GDX(rate=3), Adam(), Adam(batch=1), Adam(batch=7, decorrelate=True)]


def table(rows, classes, seed=0):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(rows, 4))
    truth = rng.integers(classes, size=rows) if classes else features[:, :1] ** 2
    return rows_of(features, truth, classes)


def trainer_on(rows, trainer, epochs=6, validation=None, **training):
    recipe = Recipe(train=Training(trainer, **training))
    return PopulationTrainer(recipe, Problem(rows, len(rows), ramps=1), rows, epochs, validation)


@given(
    trainer=st.sampled_from(TRAINERS),
    hidden=st.lists(st.integers(1, 20), min_size=1, max_size=2),
    activation=st.sampled_from(["tanh", "relu"]),
    classes=st.sampled_from([None, 2, 9]),
    rows=st.sampled_from([9, 40]),
    patience=st.integers(0, 2),
    shared_seed=st.booleans(),
    holds_out=st.booleans(),
)
def test_a_member_does_not_depend_on_its_neighbours(
    trainer, hidden, activation, classes, rows, patience, shared_seed, holds_out
):
    network = Network((4, *hidden, classes or 1), activation, "softmax" if classes else "linear")
    masks = [None, np.array([1, 0, 0.5, 1]), None, None]
    starts = [None, None, np.full(network.length, np.nan, np.float32), None]
    seeds = [np.random.SeedSequence(0)] * 4 if shared_seed else np.random.SeedSequence(0).spawn(4)
    members = [
        Member(
            Candidate(network, decay, ramp_scale, starts[at], masks[at]),
            seeds[at],
            range(at, 2 * at + 1) if holds_out else None,
        )
        for at, (decay, ramp_scale) in enumerate([(0, 1), (2, 0.5), (1, 1), (30, 2)])
    ]
    validation = table(11, classes, 1) if patience else None
    taught = trainer_on(table(rows, classes), trainer, 6, validation, patience=patience, goal=0.3)
    together = taught.train(members)
    assert [np.isfinite(each.weights).all() for each in together] == [True, True, False, True]
    for member, stacked in zip(members, together, strict=True):
        (alone,) = taught.train([member])
        np.testing.assert_array_equal(stacked.weights, alone.weights)
        np.testing.assert_array_equal(stacked.losses, alone.losses)


def test_each_member_stops_by_itself():
    network, seed = Network((4, 8, 1), output="linear"), np.random.SeedSequence(0)
    members = [Member(Candidate(network, decay, 1), seed) for decay in (0, 1000)]
    free, held_back = trainer_on(table(50, None), SCG(min_gradient=0), 30, goal=0.2).train(members)
    assert free.losses[-1] <= 0.2 < free.losses[-2]
    assert len(free.losses) < len(held_back.losses)


@pytest.mark.parametrize("trainer", TRAINERS[:4])
def test_rows_that_are_held_out_teach_nothing(trainer):
    rows, changed = table(30, 3), table(30, 3)
    changed.inputs[:-1, 5:12] = 7
    changed.targets[:, 5:12] = changed.targets[::-1, 5:12]
    member = Member(Candidate(Network((4, 5, 3)), 1, 1), np.random.SeedSequence(0), range(5, 12))
    first, second = (trainer_on(each, trainer).train([member])[0] for each in (rows, changed))
    np.testing.assert_array_equal(first.weights, second.weights)


def test_decorrelating_reaches_the_same_ridge_solution_sooner():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(200, 1)) + 0.1 * rng.normal(size=(200, 4))
    features -= features.mean(0)
    target = 3 * (features[:, :1] - features[:, 1:2])
    scales = np.array([1, 2, 1, 0.5])
    ridge = Ridge(alpha=0.25).fit(features * scales, target.ravel())
    candidate = Candidate(Network((4, 1), output="linear"), 0.5, 0.5, None, np.array([1, 2, 1, 1]))
    errors = []
    for decorrelate in True, False:
        trainer = Adam(rate=0.05, cooldown=0.3, decorrelate=decorrelate)
        taught = trainer_on(rows_of(features, target), trainer, 200)
        (trained,) = taught.train([Member(candidate, np.random.SeedSequence(0))])
        errors.append(np.abs(trained.weights[:4] - ridge.coef_ * scales).max())
    assert errors[0] < 0.01 < 0.1 < errors[1]


@given(
    sizes=st.lists(st.integers(1, 9), min_size=2, max_size=30),
    folds=st.integers(2, 6),
    members=st.integers(1, 20),
)
def test_a_member_is_blind_to_whole_groups_within_its_own_fold(sizes, folds, members):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    problem = Problem(table(len(groups), 2), len(groups), groups)
    whole, runs = known_folds(problem, folds), held_out_runs(problem, folds, members)
    assert [row for fold in whole for row in fold] == list(range(len(groups)))
    for member, run in enumerate(runs):
        assert 0 < len(run) < len(groups)
        assert set(run) <= set(whole[member % len(whole)])
        assert not set(groups[run]) & set(np.delete(groups, run))


def linear_team(weights, rows, output="linear"):
    network = Network((len(weights) - 1, len(weights[0])), output=output)
    trained = Trained(network, np.array(weights, np.float32).ravel(), np.empty(0))
    return Team([trained] * 2, [range(rows // 2), range(rows // 2, rows)])


def test_teams_whose_errors_cancel_share_the_vote_and_a_poor_one_gets_none():
    x = np.random.default_rng(0).normal(size=(300, 2))
    # Their errors are 3, -7 and 9 times the same noise, and one is simply wrong.
    weights = [[1, 0.3, 0], [1, -0.7, 0], [1, 0.9, 0], [-1, 0, 2]]
    teams = [linear_team(np.c_[each], 300) for each in weights]
    judged = OutOfFold(teams, rows_of(x, x[:, :1]), None)
    np.testing.assert_allclose(judged.shares(), [0.7, 0.3, 0, 0])
    assert judged.shares(favoured=9)[0] == pytest.approx(0.9)


def test_the_sharpness_is_the_one_that_scipy_finds():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, 3))
    labels = (1.7 * x + rng.gumbel(size=x.shape)).argmax(1)
    team = linear_team(np.eye(4, 3), 2000, "softmax")
    best = minimize_scalar(lambda t: -np.log(softmax(t * x, 1)[range(2000), labels]).sum()).x
    found = OutOfFold([team], rows_of(x, labels, 3), None).sharpness({0: 1})
    assert found == pytest.approx(best, rel=0.07)


def test_seats_go_by_sainte_lague():
    # The usual worked example: 100,000, 80,000, 30,000 and 20,000 votes for eight seats.
    assert apportion(np.array([10, 8, 3, 2]) / 23, 8).tolist() == [3, 3, 1, 1]
    assert apportion(np.array([0.5, 0.5, 0]), 24, np.array([12, 4, 4])).tolist() == [1, 3, 0]


def test_the_neighbour_vote_matches_a_plain_loop():
    rows = table(30, 3)
    x, targets = rows.inputs[:-1].T.astype(float), rows.targets.T
    genome = np.array([[0.8, -0.3, 0.1, 0.5]], np.float32)
    gaps = np.abs(x[:, None] - x)
    weights = genome[0].clip(0) / np.linalg.norm(genome[0].clip(0))
    distances = gaps / (gaps.sum((0, 1)) / (30 * 29)) @ weights
    errors = []
    for row in range(30):
        others = np.delete(np.arange(30), row)
        beyond = distances[row, others] - distances[row, others].min()
        say = (1 - 1.5 * beyond / 8).clip(0) ** 8
        vote = (say @ targets[others] + 0.5 * targets.mean(0)) / (say.sum() + 0.5)
        errors.append((vote - targets[row]) ** 2)
    score = NeighbourVote(Problem(rows, 30), np.arange(30))(genome)
    np.testing.assert_allclose(score, np.mean(errors), rtol=1e-4)
