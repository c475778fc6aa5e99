import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from helpers import QUICK_BP, run, study
from swarmstudy.analysis.comparisons import baseline_pairs, compare
from swarmstudy.analysis.inference import corrected_t, friedman, holm, spread_ratio
from swarmstudy.analysis.selection_bias import selection_bias
from swarmstudy.analysis.summary import summarise
from swarmstudy.analysis.views import band, typical_trial

# fmt: off
# scikit-learn's "Statistical comparison of models using grid search": rbf − linear, in 25ths.
RBF_LESS_LINEAR = np.array([
    -1, -3, 0, 0, 0, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1, -1, 0, 0, 0, 0, -1, -1, 1, -2, 0, 1, 1, 1, 0,
    0, -1, 1, 0, 0, 1, 0, 0, 1, 1, 0, 1, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 1, 1, 1, 0, 1, -1, 2, 0,
    0, 0, 0, 0, 5, -1, 0, 1, 0, 0, 0, 0, 1, 1, 2, 0, 1, 0, -1, 0, 0, 1, -2, 1, 0, 1, 0, 0, 0, 0,
    0, 0, -1, 0, -1, 0, 0, 1, 2, 0, 0,
]) / 25
# Demšar (2006), Table 6, in thousandths.
DEMSAR = np.array([
    [763, 768, 771, 798], [599, 591, 590, 569], [954, 971, 968, 967], [628, 661, 654, 657],
    [882, 888, 886, 898], [936, 931, 916, 931], [661, 668, 609, 685], [583, 583, 563, 625],
    [775, 838, 866, 875], [1000, 1000, 1000, 1000], [940, 962, 965, 962], [619, 666, 614, 669],
    [972, 981, 975, 975], [957, 978, 946, 970],
]) / 1000
# fmt: on


def tables(cube, metric="accuracy", resampled=True):
    """The summary and comparisons of scores (methods, splits, seeds), with 15 % test rows."""
    scores = dict(zip("abcd", cube, strict=False))
    planned = pd.DataFrame(
        {"id": list(scores), "dataset": "d", "method": list(scores), "variant": ""}
    )
    planned = planned.assign(metric=metric, resampled=resampled)
    trials = planned.iloc[np.nonzero(~np.isnan(cube))[0]].reset_index(drop=True)
    trials = trials.assign(status="ok", seconds=1.0, search_seconds=0.0, evaluations=0)
    trials = trials.assign(test_rows=15, train_rows=70, validation_rows=15)
    summary = summarise(trials, planned, scores)
    return summary, compare(baseline_pairs(summary, "a"), scores)


def test_the_published_corrected_t_test():
    test = corrected_t(RBF_LESS_LINEAR, 10 / 90)
    assert round(test.t, 3) == 0.750
    assert round(test.p_value / 2, 3) == 0.227
    assert (test.low, test.high) == pytest.approx((-0.0164452, 0.0364452))
    assert corrected_t(RBF_LESS_LINEAR, 0).p_value == pytest.approx(
        stats.ttest_1samp(RBF_LESS_LINEAR, 0).pvalue
    )
    cube = np.array([np.zeros(100), RBF_LESS_LINEAR])[:, :, None]
    assert tables(cube)[1]["win_probability"][0] == pytest.approx((34 + 53 / 2) / 100)


def test_the_published_friedman_test():
    printed = friedman(DEMSAR)
    assert (printed.chi2, printed.f) == pytest.approx((9.857143, 3.986667))
    untied = DEMSAR.copy()
    untied[12, 2] += 1e-4  # the printed scores tie where the published ranks do not
    test = friedman(untied)
    assert test.ranks.round(3).tolist() == [3.143, 2.000, 2.893, 1.964]
    assert np.round([test.chi2, test.f, test.critical_difference], 2).tolist() == [9.28, 3.69, 1.25]
    adjusted = holm(np.array([0.0191725, 0.6084078, 0.0157200]))
    np.testing.assert_allclose(adjusted, [0.0471599, 0.6084078, 0.0471599], rtol=1e-5)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_matches_its_definition_and_skips_nan(p):
    expected = [min(1, max(q * sum(r >= q for r in p) for q in p if q <= own)) for own in p]
    np.testing.assert_allclose(holm(np.array([*p, np.nan])), [*expected, np.nan])


def test_spreads_worked_out_by_hand():
    row = tables(np.array([[[1.0, 3], [4, 8], [9, 9]]]), "rmse")[0].iloc[0]
    assert row["mean"] == pytest.approx(34 / 6)
    assert row["std"] == pytest.approx(np.std([1, 3, 4, 8, 9, 9], ddof=1))
    assert row["seed_std"] == pytest.approx(((2 + 8 + 0) / 3) ** 0.5)
    assert row["split_std"] == pytest.approx((np.var([2, 6, 9], ddof=1) - 10 / 3 / 2) ** 0.5)


def test_pairs_stay_matched_and_lower_errors_win():
    cube = np.array([[[5, 5], [100, 7], [50, 50]], [[4, 5], [np.nan, 4], [np.nan, np.nan]]])
    summary, comparisons = tables(cube, "rmse")
    row = comparisons.iloc[0]
    assert summary["missing"].tolist() == [0, 3]
    assert row["pairs"] == 3
    assert row["splits"] == 2
    assert (row["difference"], row["win_probability"]) == pytest.approx((-1.75, 2.5 / 3))
    t = 1.75 / np.sqrt((1 / 2 + 15 / 85) * np.var([0.5, 3], ddof=1))
    assert row["p_value"] == pytest.approx(2 * stats.t.sf(t, 1))


def test_seeds_on_one_test_set_give_no_p_value():
    cube = np.random.default_rng(0).normal([[[0.5]], [[0.9]]], 0.01, (2, 4, 20))
    assert tables(cube, resampled=False)[1]["p_value"].isna().all()
    assert tables(cube[:, :1])[1]["p_value"].isna().all()
    assert tables(cube)[1]["p_value"][0] < 0.001


def test_identical_differences_are_weak_evidence():
    assert corrected_t(np.zeros(5), 0.2).p_value == 1
    assert corrected_t(np.array([0.3 - 0.2, 0.1]), 0.2).p_value == 0.5


def test_equal_methods_are_rarely_called_different():
    """Nearest-centroid rules on two equally informative halves of the features."""
    rng, called, naive = np.random.default_rng(0), [], []
    for _ in range(600):
        labels = np.arange(200) % 2
        features = rng.normal(size=(2, 200, 8)) + 0.4 * labels[:, None]
        differences = []
        for _ in range(10):
            test, train = np.split(rng.permutation(200), [30])
            centres = np.stack([features[:, train[labels[train] == c]].mean(1) for c in (0, 1)], 1)
            distances = ((features[:, test, None] - centres[:, None]) ** 2).sum(-1)
            differences.append(np.diff((distances.argmin(-1) == labels[test]).mean(1))[0])
        called.append(corrected_t(np.array(differences), 30 / 170).p_value < 0.05)
        naive.append(corrected_t(np.array(differences), 0).p_value < 0.05)
    assert np.mean(called) <= 0.06 < 0.15 < np.mean(naive)


@pytest.mark.parametrize("shape", [(10, 3), (5, 3), (1, 30)])
def test_the_spread_interval_covers_the_true_ratio(shape):
    rng = np.random.default_rng(0)
    ratios = [spread_ratio(rng.normal(0, 0.5, shape), rng.normal(0, 1, shape)) for _ in range(400)]
    assert np.mean([ratio.low < 0.5 < ratio.high for ratio in ratios]) > 0.89
    assert np.median([ratio.mean for ratio in ratios]) == pytest.approx(0.5, abs=0.04)


def test_on_noise_the_corrected_best_of_50_is_at_chance(here):
    """Each grid point guesses a row the same way in every split, as a real model tends to."""
    rng, naive, corrected = np.random.default_rng(0), [], []
    variants = list(map(str, range(50)))
    for _ in range(25):
        truth, guesses = rng.integers(2, size=100), rng.integers(2, size=(50, 100))
        rows = np.concatenate([rng.permutation(100)[:15] for _ in range(10)]).repeat(3)
        table = pd.DataFrame({"variant": np.repeat(variants, len(rows)), "row": np.tile(rows, 50)})
        table = table.assign(truth=truth[table["row"]], prediction=guesses[:, rows].ravel())
        means = (guesses[:, rows] == truth[rows]).mean(1)
        shift = selection_bias(
            [table[:999], table[999:]], variants, str(means.argmax()), "accuracy", 2
        )[0]
        naive.append(means.max())
        corrected.append(means.max() + shift)
    assert np.mean(naive) > 0.6
    assert np.mean(corrected) == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("builtin", "metric"), [("iris", "f1"), ("diabetes", "rmse"), ("diabetes", "r2")]
)
def test_a_clearly_best_point_keeps_its_score(here, builtin, metric):
    method = QUICK_BP | {"grid": {"train.decay": [0, 1e5]}}
    best = run(
        study(splits=6, data=[{"builtin": builtin}], methods=[method], metric=metric), "out"
    ).selection.iloc[0]
    assert best["variant"] == "train.decay=0"
    assert best["ci_low"] < best["corrected"] == pytest.approx(best["naive"], rel=0.04)


def test_figures_show_the_median_trial_and_keep_early_stoppers():
    assert typical_trial(np.array([[0.9, np.nan, 0.1], [0.4, 0.6, np.nan]])) == (1, 0)
    curves = pd.DataFrame({"split": 0, "seed": [0, 1, 1], "step": [1, 1, 2], "loss": [0.0, 4, 2]})
    assert band(curves, "loss")["median"].tolist() == [2, 1]
