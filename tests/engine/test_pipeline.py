from pathlib import Path

import numpy as np
import pytest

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
    return fit(recipe(preset, **settings), problem, np.random.SeedSequence(seed))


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
    genome = Genome(settings, PROBLEM.known)
    genes = np.random.default_rng(0).uniform(-1, 1, genome.length).astype(np.float32)
    genes[-2:] = 0, -1
    candidate, wide = genome.decode(genes), genes[:-2].copy()
    _, second, third = genome.widest.layers(wide)
    second[6:-1], third[1:-1] = 0, 0
    assert candidate.network.sizes == (4, 6, 1, 2)
    np.testing.assert_allclose(
        candidate.network.outputs(candidate.weights, X.T),
        genome.widest.outputs(wide, X.T),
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
    outputs = [network.outputs(weights, X.T).T for network, weights in committee.members]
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
