"""Quick versions of benchmarks/verdicts.py: simulated studies, in which the truth is known."""

from dataclasses import replace

import pytest
from benchmarks.simulation import Case, simulate
from benchmarks.verdicts import CASES, LARGE_GAIN, SMALL_GAIN, share_with
from scipy import stats


def at_most_5_percent(studies):
    """The share that so few studies would pass once in a hundred, were the true rate 5 %."""
    return stats.binom.ppf(0.99, studies, 0.05) / studies


@pytest.mark.parametrize(
    "name",
    [
        "random",
        "10 splits × 20 seeds, 100 rows",
        "k-fold",
        "4 groups",
        "5 groups, random",
        "ordered, strong drift",
    ],
)
def test_equal_methods_are_rarely_called_better_or_more_stable(name):
    judged = simulate(CASES[name], 150)
    assert share_with(judged, "verdict", "better") <= at_most_5_percent(150)
    assert share_with(judged, "stability", "better") <= at_most_5_percent(150)


def test_the_best_of_a_grid_of_equals_has_no_gain():
    judged = simulate(Case(rows=150, methods=2, grids={"search": 20}), 50)
    best = judged.selection.groupby("method")["naive"].mean()
    assert best["search"] - best["plain"] > 0.05
    assert judged.comparisons["difference"].mean() == pytest.approx(0, abs=0.02)
    assert share_with(judged, "verdict", "better") <= at_most_5_percent(50)


def test_a_baseline_is_not_called_better_for_having_a_grid():
    judged = simulate(Case(rows=150, methods=2, grids={"plain": 20}), 50)
    assert share_with(judged, "verdict", "worse") <= at_most_5_percent(50)


def test_ranks_over_three_datasets_rarely_differ():
    assert simulate(Case(rows=100, methods=3), 3 * 120).ranks_differ(3) <= at_most_5_percent(120)


def test_a_true_gain_is_rarely_called_no_benefit():
    searches = simulate(Case(rows=200, methods=2, gain=4 * SMALL_GAIN), 150).controls["search"]
    assert (searches == "no benefit").mean() <= 0.05
    assert (searches == "inconclusive").mean() > 0.5


@pytest.mark.parametrize("name", ["random, 4,000 rows", "ordered, no drift"])
def test_a_large_gain_is_found(name):
    judged = simulate(replace(CASES[name], gain=LARGE_GAIN, methods=2), 30)
    assert (judged.controls["search"] == "helps").mean() > 0.8
