from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from helpers import rows_of
from swarmbp.genome import Genome
from swarmbp.pipeline import fit
from swarmbp.recipe import Problem
from swarmbp.rows import Rows
from swarmstudy.methods.resolve import resolve

X = np.random.default_rng(0).normal(size=(80, 4))
PROBLEM = Problem(rows_of(X, (X[:, 0] * X[:, 1] > 0).astype(int), 2), 60)
SMALL = {"search.population": 6, "search.generations": 3}


def recipe(preset, **settings):
    overrides = {key.replace("__", "."): value for key, value in settings.items()}
    return resolve(preset, overrides, Path(), {})[0].recipe


def fitted(preset, problem=PROBLEM, seed=0, **settings):
    return fit(recipe(preset, **settings), problem, [np.random.SeedSequence(seed)])[0]


@pytest.mark.parametrize("seed", range(3))
def test_the_pso_bp_example_is_learned_exactly(seed):
    pairs = ["00000 0000", "10001 1000", "01001 0100", "00100 0010", "00010 0001"]
    inputs, targets = (
        np.array([list(pair.split()[side]) for pair in pairs], float) for side in (0, 1)
    )
    rows = rows_of(inputs, targets)
    # With class numbers attached, the outputs are the recipe's sigmoids; without, linear.
    for labels in None, np.zeros(5, int):
        result = fitted("pso-bp", Problem(Rows(rows.inputs, rows.targets, labels), 5), seed)
        assert result.best.network.sizes == (5, 6, 4)
        np.testing.assert_allclose(result.committee.outputs(inputs.T), targets, atol=0.02)


def test_gapso_predicts_with_the_best_individual_and_gapso_bp_starts_from_it():
    alone, tuned = fitted("gapso"), fitted("gapso-bp")
    assert alone.searches[0].evaluations == 40 * 81
    np.testing.assert_array_equal(alone.committee.members[0][1], alone.searches[0].genomes[0])
    np.testing.assert_array_equal(tuned.best.weights, alone.committee.members[0][1])
    assert len(alone.losses) == 0 < len(tuned.losses) <= 100


def test_baselines_differ_from_gapso_bp_in_the_search_alone():
    searched, plain = (resolve(name, {}, Path(), {})[0].settings for name in ("gapso-bp", "bp2"))
    assert all(
        key.startswith("search.") or key == "init" for key, _ in searched.items() ^ plain.items()
    )


def test_each_layer_can_have_its_own_bound():
    result = fitted("gapso", **SMALL, search__bound=[3, 1, 0.1])
    network, weights = result.committee.members[0]
    np.testing.assert_allclose(
        [np.abs(layer).max() for layer in network.layers(weights)], [3, 1, 0.1], rtol=0.3
    )


def test_a_narrowed_network_is_the_wide_one_without_its_last_units():
    settings = recipe("gapso", search__genes=["weights", "hidden"])
    genome = Genome(settings, PROBLEM)
    genes = np.random.default_rng(0).uniform(-1, 1, genome.length).astype(np.float32)
    genes[-2:] = 0, -1
    candidate, wide = genome.decode(genes), genes[:-2].copy()
    _, second, third = genome.widest.layers(wide)
    second[6:-1], third[1:-1] = 0, 0
    assert candidate.network.sizes == (4, 6, 1, 2)
    np.testing.assert_allclose(
        candidate.network.outputs(candidate.weights, PROBLEM.known.inputs),
        genome.widest.outputs(wide, PROBLEM.known.inputs),
        atol=1e-6,
    )


def test_bp_epochs_inside_the_fitness_lower_it():
    plain, rehearsed = (
        fitted("ga-bp", **SMALL, search__rows="training", search__epochs=epochs).searches[0]
        for epochs in (0, 30)
    )
    assert rehearsed.best_curve[0] < plain.best_curve[-1] / 2


def test_a_committee_averages_members_that_differ():
    committee = fitted("bp2", committee=3, train__epochs=5).committee
    outputs = [
        network.outputs(weights, PROBLEM.known.inputs).T for network, weights in committee.members
    ]
    assert np.abs(outputs[0] - outputs[1]).max() > 1e-4
    np.testing.assert_allclose(committee.outputs(X.T), np.mean(outputs, 0), atol=1e-6)


def test_validation_stopping_keeps_validation_rows_out_of_training():
    order = np.r_[:60, 79:59:-1]
    reordered = Problem(PROBLEM.known[order], 60)
    losses = [fitted("bp2", problem, train__patience=3).losses for problem in (PROBLEM, reordered)]
    only_training = fitted("bp2", Problem(PROBLEM.known[:60], 60)).losses
    np.testing.assert_allclose(losses[0], only_training[: len(losses[0])])
    np.testing.assert_array_equal(*losses)


def test_the_decay_gene_follows_the_noise():
    """Random labels call for strong decay, and a clean but intricate rule for little."""
    x = np.random.default_rng(1).normal(size=(300, 8))
    chosen = [
        fitted(
            "gapso-plus", Problem(rows_of(x, y, 2), 250), committee=2, search__fitness="mse"
        ).best.decay
        for y in (np.arange(300) % 2, (x[:, 0] * x[:, 1] > 0).astype(int))
    ]
    assert chosen[0] > 3 * chosen[1]


@pytest.mark.parametrize(
    ("preset", "settings"),
    [
        ("bp2", {"train__patience": 2}),
        ("bp2", {"train__trainer": "lm", "train__epochs": 3}),
        ("bp2", {"committee": 3, "calibrate": True, "train__trainer": "gdx"}),
        ("gapso-bp", SMALL | {"search__threshold": 0.33, "committee": 2}),
        ("de-bp", SMALL | {"search__genes": ["weights", "hidden", "features"]}),
        ("gapso-plus", {"committee": 2, "train__epochs": 2, "search__screening": 1}),
    ],
)
def test_seeds_fitted_together_end_as_they_would_alone(preset, settings):
    seeds = [np.random.SeedSequence(seed) for seed in range(4)]
    for seed, result in enumerate(fit(recipe(preset, **settings), PROBLEM, seeds)):
        alone = fitted(preset, seed=seed, **settings)
        np.testing.assert_array_equal(result.committee.weights, alone.committee.weights)
        np.testing.assert_array_equal(result.losses, alone.losses)


def test_the_searchs_networks_join_the_committee_unless_that_is_turned_off():
    # Members that barely train are no match for them.
    poor = {"train__epochs": 1, "train__min_steps": 1, "search__epochs": 80, "committee": 4}
    weighed, plain = (
        fitted("gapso-plus", search__weigh=weigh, **poor).committee for weigh in (True, False)
    )
    assert plain.sizes == [(4, 48, 64, 2)] * 4
    stand_ins = np.array(weighed.sizes)[:, 1] == 12
    assert np.array(weighed.votes)[stand_ins].sum() > sum(weighed.votes) / 2


@pytest.mark.parametrize("slope", [0.7, 4])
def test_calibration_brings_probabilities_close_to_the_true_ones(slope):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2500, 2))
    chances = expit(slope * x[:, 0])
    problem = Problem(rows_of(x, (rng.random(len(x)) < chances).astype(int), 2), 2000)
    settings = {"train__smoothing": 0.4, "search__algorithm": "none", "committee": 5}
    errors = [
        np.abs(result.committee.outputs(x.T)[:, 1] - chances).mean()
        for calibrate in (True, False)
        for result in [fitted("gapso-plus", problem, calibrate=calibrate, **settings)]
    ]
    assert errors[0] < 0.035 < errors[1]


def test_screening_finds_columns_that_matter_only_together_and_random_draws_do_worse():
    x = np.random.default_rng(2).normal(size=(800, 40))
    labels = (x[:, 7] * x[:, 23] > 0).astype(int)
    problem = Problem(rows_of(x[:300], labels[:300], 2), 250)
    searched, drawn = (fitted(preset, problem) for preset in ("gapso-plus", "bp-plus"))
    assert {7, 23} <= set(searched.columns)
    assert len(searched.columns) < 8
    ours, theirs = (
        (each.committee.outputs(x[300:].T).argmax(1) == labels[300:]).mean()
        for each in (searched, drawn)
    )
    assert ours > max(0.88, theirs)
    assert searched.screenings[0].evaluations == drawn.screenings[0].evaluations == 17 * 24


def test_no_column_is_chosen_by_the_rows_that_judge_it():
    """On noise, masks that had seen the scored rows would seem to beat a coin."""
    x = np.random.default_rng(3).normal(size=(100, 60))
    labels = np.arange(100) % 2
    flipped = np.r_[1 - labels[:25], labels[25:]]
    first, second = (
        fitted("gapso-plus", Problem(rows_of(x, y, 2), 80), train__epochs=1).screenings
        for y in (labels, flipped)
    )
    np.testing.assert_array_equal(first[0].genomes, second[0].genomes)
    assert not np.array_equal(first[1].genomes, second[1].genomes)


def test_a_column_that_was_not_chosen_has_no_say():
    result = fitted("ga-bp", search__genes=["weights", "features"], **SMALL)
    left_out = np.setdiff1d(range(4), result.columns)
    assert len(left_out)
    changed = X.copy()
    changed[:, left_out] = 100
    np.testing.assert_array_equal(*(result.committee.outputs(x.T) for x in (X, changed)))
