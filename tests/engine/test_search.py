import copy
import runpy
from typing import get_args

import numpy as np
import pytest
from scipy.stats import qmc

from helpers import ROOT
from swarmbp.recipe import Search
from swarmbp.search import ALGORITHMS
from swarmbp.search.base import Algorithm, Space
from swarmbp.search.de import DE
from swarmbp.search.first_population import FirstPopulation, WithFirstPopulation
from swarmbp.search.ga import GA
from swarmbp.search.gapso import GAPSO
from swarmbp.search.loop import minimise
from swarmbp.search.pso import PSO


def one_search(algorithm, evaluate, space, rng, **more):
    return minimise(algorithm, evaluate, space, [rng], **more)[0]


class Example(runpy.run_path(str(ROOT / "configs/teaching.py"))["Teaching"], Algorithm):
    pass


EVERY = ALGORITHMS | {"plug-in": Example}
CENTRE = np.array([0.3, -0.5, 0.1, 0.6])


def box(genes=4, population=30, generations=80):
    return Space(-np.ones(genes, np.float32), np.ones(genes, np.float32), population, generations)


def sphere(x, centre=CENTRE):
    return ((x - centre) ** 2).sum(1)


def rosenbrock(x, centre):
    x = 2 * (x - centre) + 1
    return 100 * (x[:, 1] - x[:, 0] ** 2) ** 2 + (1 - x[:, 0]) ** 2


def rastrigin(x, centre):
    x = 3 * (x - centre)
    return (x**2 - 10 * np.cos(2 * np.pi * x) + 10).sum(1)


def reached(name, function, centre):
    streams = [np.random.default_rng(seed) for seed in range(7)]
    runs = minimise(EVERY[name](), lambda x: function(x, centre), box(len(centre)), streams)
    return np.median([run.best_curve[-1] for run in runs])


@pytest.mark.parametrize("name", EVERY)
def test_the_manual_names_those_that_favour_the_origin(name):
    at_origin, elsewhere = (reached(name, sphere, np.resize(c, 30)) for c in (0, CENTRE))
    assert (elsewhere > 1000 * at_origin) == (name in ("gwo", "woa", "ssa", "dbo", "plug-in"))


@pytest.mark.parametrize("name", EVERY)
class TestEveryAlgorithm:
    @pytest.mark.parametrize("off_centre", [False, True])
    @pytest.mark.parametrize(
        ("function", "genes", "goal", "by_chance"),
        [(sphere, 4, 2e-3, 0.1), (rosenbrock, 2, 0.1, 0.1), (rastrigin, 2, 0.1, 1.5)],
    )
    def test_converges(self, name, function, genes, goal, by_chance, off_centre):
        # Away from the origin these two do little or no better than random draws.
        weak = name == "random" or (off_centre and name in ("woa", "ssa"))
        centre = CENTRE[:genes] if off_centre else np.zeros(genes)
        assert reached(name, function, centre) < (by_chance if weak else goal)

    @pytest.mark.parametrize("size", [4, 9])
    @pytest.mark.parametrize("first", get_args(FirstPopulation))
    def test_keeps_its_budget_its_bounds_and_the_best_seen(self, name, first, size):
        seen = []
        space = Space(np.float32([-1, -3, 0, 2]), np.float32([1, 3, 0.1, 5]), size, 12)
        found = one_search(
            Search(EVERY[name](), first_population=first).started_algorithm,
            lambda x: seen.append(x.copy()) or sphere(x),
            space,
            np.random.default_rng(0),
            keep=3,
        )
        everything = np.concatenate(seen)
        assert found.evaluations == len(everything) == size * 13
        assert ((everything >= space.lower) & (everything <= space.upper)).all()
        np.testing.assert_array_equal(sphere(found.genomes), np.sort(sphere(everything))[:3])
        by_generation = sphere(everything).reshape(13, size)
        np.testing.assert_allclose(found.mean_curve, by_generation.mean(1))
        np.testing.assert_array_equal(found.best_curve, np.minimum.accumulate(by_generation.min(1)))
        assert found.spent.tolist() == list(range(size, size * 14, size))

    def test_depends_on_its_generator_alone(self, name):
        a, b, c = (
            one_search(EVERY[name](), sphere, box(generations=5), np.random.default_rng(s))
            for s in (1, 1, 2)
        )
        assert a.genomes.tolist() == b.genomes.tolist() != c.genomes.tolist()

    @pytest.mark.parametrize("value", [1.0, np.nan])
    def test_survives_tied_and_nan_scores(self, name, value):
        found = one_search(
            EVERY[name](),
            lambda x: np.full(len(x), value),
            box(generations=5),
            np.random.default_rng(0),
        )
        assert np.isfinite(found.genomes).all()
        assert not np.isnan([found.best_curve, found.mean_curve]).any()

    def test_takes_nan_as_worst(self, name):
        found = one_search(
            EVERY[name](),
            lambda x: np.where(x[:, 0] > 0, np.nan, sphere(x)),
            box(),
            np.random.default_rng(0),
        )
        assert found.genomes[0, 0] <= 0
        assert found.best_curve[-1] < 0.3

    def test_stops_at_the_threshold(self, name):
        found = one_search(EVERY[name](), sphere, box(), np.random.default_rng(0), threshold=0.08)
        assert found.best_curve[-1] <= 0.08 < found.best_curve[:-1].min(initial=1)
        assert -(-found.evaluations // 30) == len(found.best_curve) < 81


@pytest.mark.parametrize("size", [10, 40])
def test_gapso_generations_follow_the_stated_rules(size):
    """A particle-by-particle replay of the rules, on the same random numbers."""
    generations, rng = 6, np.random.default_rng(3)
    twin, space = copy.deepcopy(rng), box(4, size, generations)
    proposals = GAPSO(mutation_rate=0.4).search(space, rng)
    ours = next(proposals)
    x = -1 + 2 * twin.random((size, 4), np.float32).astype(float)
    v, own, own_score = np.zeros_like(x), x.copy(), sphere(x)
    for g in range(1, generations + 1):
        ours = proposals.send(sphere(ours))
        leader, w = own[own_score.argmin()].copy(), 0.9 - 0.5 * g / generations
        r1, r2 = twin.random((2, size), np.float32)
        for i in range(size):
            v[i] = w * v[i] + 1.6 * r1[i] * (own[i] - x[i]) + 1.6 * r2[i] * (leader - x[i])
            v[i] = v[i].clip(-0.4, 0.4)
            x[i] = (x[i] + v[i]).clip(-1, 1)
        worst = own_score.argsort()[-round(0.3 * size) :]
        pairs = list(zip(worst[::2], worst[1::2], strict=False))
        alphas = twin.random((len(pairs), 4), np.float32)
        crossed, mutated = twin.random(len(pairs)) < 0.85, twin.random(len(pairs)) < 0.4
        for (a, b), alpha, cross, mutate in zip(pairs, alphas, crossed, mutated, strict=True):
            if cross:
                x[a], x[b] = alpha * x[a] + (1 - alpha) * x[b], alpha * x[b] + (1 - alpha) * x[a]
            if mutate:
                x[[a, b]] += 0.1 * twin.standard_normal((2, 4), np.float32)
        x = x.clip(-1, 1)
        np.testing.assert_allclose(ours, x, atol=1e-5)
        better = sphere(x) < own_score
        own[better], own_score[better] = x[better], sphere(x)[better]


def test_unbounded_pso_starts_in_the_unit_box_and_may_leave_the_bounds():
    seen = []
    one_search(
        PSO(bounded=False),
        lambda x: seen.append(x.copy()) or sphere(x - 5),
        box(),
        np.random.default_rng(0),
    )
    assert 0 <= seen[0].min() < seen[0].max() <= 1
    assert np.abs(np.diff(seen, axis=0)).max() == pytest.approx(0.5, abs=1e-5)
    np.testing.assert_allclose(np.median(seen[-1], axis=0), CENTRE + 5, atol=0.1)


def test_a_ga_without_variation_fills_up_with_its_elite():
    found = one_search(
        GA(crossover_rate=0, mutation_rate=0), sphere, box(), np.random.default_rng(0)
    )
    assert found.mean_curve[-1] == pytest.approx(found.best_curve[0])


def test_de_challengers_come_from_three_other_members():
    proposals = DE(crossover_rate=1).search(box(4, 5), np.random.default_rng(0))
    x = next(proposals).copy()
    mutants = (x[:, None, None] + 0.5 * (x[:, None] - x)).clip(-1, 1)
    for member, challenger in enumerate(proposals.send(sphere(x))):
        (parents,) = np.argwhere(np.isclose(mutants, challenger).all(-1))
        assert len({member, *parents}) == 4


@pytest.mark.parametrize("name", EVERY)
def test_searches_in_step_end_as_they_would_alone(name):
    def streams():
        return [np.random.default_rng(seed) for seed in range(4)]

    together = minimise(EVERY[name](), sphere, box(), streams(), threshold=0.5)
    for found, rng in zip(together, streams(), strict=True):
        alone = one_search(EVERY[name](), sphere, box(), rng, threshold=0.5)
        np.testing.assert_array_equal(found.genomes, alone.genomes)
        np.testing.assert_array_equal(found.mean_curve, alone.mean_curve)


def test_an_even_start_is_a_latin_hypercube_that_fills_the_space():
    upper = np.ones(3, np.float32)
    space = Space(0 * upper, upper, 12, 0, even_start=True)
    start = space.start(np.random.default_rng(0))
    np.testing.assert_array_equal(start, space.start(np.random.default_rng(1)))
    np.testing.assert_allclose(np.sort(start, 0).T, [(np.arange(12) + 0.5) / 12] * 3, rtol=1e-6)
    drawn = [qmc.discrepancy(qmc.LatinHypercube(3, seed=seed).random(12)) for seed in range(50)]
    assert qmc.discrepancy(start) < np.median(drawn)


def test_gapso_can_mutate_a_few_genes_at_a_time():
    still = {"c1": 0, "c2": 0, "crossover_rate": 0, "bred_share": 1, "mutation_rate": 1}
    seen = []
    one_search(
        GAPSO(**still, mutated_genes=2),
        lambda x: seen.append(x.copy()) or (x**2).sum(1),
        box(50, generations=20),
        np.random.default_rng(0),
    )
    assert np.count_nonzero(np.diff(seen, axis=0), axis=2).mean() == pytest.approx(2, abs=0.2)


def batches(algorithm, space):
    seen = []
    rng = np.random.default_rng(0)
    one_search(algorithm, lambda x: seen.append(x.copy()) or sphere(x), space, rng)
    return seen


@pytest.mark.parametrize(("algorithm", "low"), [(GA(), -1), (PSO(bounded=False), 0)])
def test_first_populations_follow_their_rules(algorithm, low):
    def unit(kind):
        first = batches(WithFirstPopulation(algorithm, kind), box(generations=2))[0]
        return (first - low) / (1 - low)

    assert (np.arange(30) == np.sort(30 * unit("latin-hypercube"), 0).astype(int).T).all()
    x = unit("chaotic")
    tent = np.where(x < 0.7, x / 0.7, (1 - x) / 0.3)
    np.testing.assert_allclose(x[1:], tent[:-1], atol=1e-5)
    both = unit("opposition")
    np.testing.assert_allclose(both[:30] + both[30:], 1, atol=1e-6)


def test_opposition_goes_on_from_the_better_half():
    still = GAPSO(c1=0, c2=0, bred_share=0)
    both, following = batches(WithFirstPopulation(still, "opposition"), box(generations=2))
    np.testing.assert_array_equal(following, both[sphere(both).argsort()[:30]])


def test_a_search_that_would_ignore_its_first_population_fails():
    class Own(GA):
        def search(self, space, rng):
            yield rng.uniform(-1, 1, (30, 4))

    with pytest.raises(ValueError, match=r"space\.sample"):
        batches(WithFirstPopulation(Own(), "chaotic"), box())
