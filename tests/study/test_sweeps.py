"""Sweeps, as a study runs them."""

import io
import json
import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss

import swarmstudy
from helpers import (
    QUICK_BP,
    QUICK_SWEEP,
    UNIT,
    amounts,
    assert_same,
    blobs,
    made_up,
    run,
    save,
    study,
)
from swarmstudy import UserError
from swarmstudy.data.dataset import Column, Dataset, Schema
from swarmstudy.data.inner_folds import inner_fold
from swarmstudy.data.splits import SplitSpec, make_split
from swarmstudy.execution.sweep import standings
from swarmstudy.methods.sweep import Range, Sweep
from swarmstudy.planning.request import open_request
from swarmstudy.store import transfer
from swarmstudy.store.folder import ResultsFolder

SWEPT = list(QUICK_SWEEP["sweep"])
PLANE = {"params.a": UNIT, "params.b": UNIT}


def test_a_swept_method_is_one_method_that_runs_each_split_s_winner(here):
    results = run(study(methods=[QUICK_BP, QUICK_SWEEP]), "out")
    fits, winners = pd.read_parquet("out/sweeps.parquet"), results.winners
    assert fits.groupby("split", dropna=False).size().tolist() == [40, 40, 40]
    assert winners["split"].isna().tolist() == [True, False, False]
    assert results.comparisons["method"].tolist() == ["tuned"]
    assert fits["hidden.1"].dtype == "int64"
    assert fits["hidden.1"].between(2, 12).all()
    for split in 0, 1:
        chosen = winners.query("split == @split")[SWEPT].to_dict("records")[0]
        plain = {"use": "bp2", "train": QUICK_SWEEP["train"]} | chosen
        theirs = run(study(methods=[plain]), f"plain{split}").trials.query("split == @split")
        ours = results.trials.query("method == 'tuned' and split == @split")
        for column in [*SWEPT, "hidden", "test_accuracy", "train_f1"]:
            assert ours[column].tolist() == theirs[column].tolist()
        assert results.model("tuned", split=split).settings["activation"] == chosen["activation"]
    summary = results.summary.set_index("method").loc["tuned"]
    assert summary["sweep_seconds"] == pytest.approx(
        fits.dropna(subset="split")["seconds"].sum() / 2
    )
    assert summary["seconds"] > summary["sweep_seconds"]
    assert summary[SWEPT].isna().all()


@pytest.mark.parametrize("sampler", ["tpe", "gapso", "de", "random", "walk:Walk"])
def test_every_sampler_nears_the_optimum_and_poor_candidates_cost_one_fit(here, sampler):
    (here / "walk.py").write_text(
        "from dataclasses import dataclass\n@dataclass\nclass Walk:\n"
        "    def search(self, space, rng):\n        yield space.sample(rng)\n"
    )
    content = made_up(here, budget=200, sampler=sampler, sweep=PLANE) | {"splits": 1}
    results = run(content, "out")
    assert results.trials["test_rmse"].max() < 1.1
    fits = results.sweeps.query("split == 0").groupby("candidate")["score"].agg(["size", "mean"])
    assert (fits.loc[fits["mean"] > 1.8, "size"] == 1).mean() > 0.9
    assert results.winners["fits"].min() >= 5


def test_tpe_beats_random_draws_which_are_its_control(here):
    content = made_up(here, budget=200, sweep=PLANE) | {"splits": 5, "seeds": 1}
    content["methods"].append(content["methods"][0] | {"name": "drawn", "sampler": "random"})
    results = run(content, "out")
    late = results.sweeps.query("candidate > 30").groupby("method")["score"].median()
    assert late["own"] - 1 < (late["drawn"] - 1) / 3
    assert results.controls[["method", "baseline", "random"]].values.tolist() == [
        ["own", "drawn", True]
    ]


def test_the_winner_is_no_lucky_seed(here):
    """The best single fit is mostly that of a worse setting."""
    sweep = {"params.a": [0.3, 0.55, 0.56, 0.57, 0.58], "params.c": UNIT}
    content = made_up(
        here, params={"noise": 0.5, "b": 0.7}, budget=100, sampler="random", sweep=sweep
    )
    assert (
        run(content | {"splits": 9, "seeds": 1}, "out").winners["params.a"] == 0.3
    ).mean() >= 0.9


def test_on_pure_noise_a_swept_method_scores_at_chance_though_its_folds_flatter_it(here):
    class Guess:
        def __init__(self, hunch=0.0):
            self.hunch = hunch

        def fit(self, X, y):
            return self

        def predict(self, X):
            return (np.sin(1e4 * self.hunch * X[:, 0]) > 0).astype(int)

    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 3))).add_prefix("x")
    guess = {"learner": Guess, "scaling": "none", "sweep": {"params.hunch": UNIT}}
    data = [{"frame": noise.assign(label=["a", "b"] * 200)}]
    content = {"data": data, "methods": [guess, QUICK_SWEEP], "seeds": 1}
    results = run(content, "out", split="kfold", splits=5)
    # Two standard errors of 400 guesses.
    assert results.summary["mean"].tolist() == pytest.approx([0.5, 0.5], abs=0.05)
    assert results.winners.query("method == 'Guess'")["score"].mean() > 0.55


@pytest.mark.parametrize("kind", ["random", "ordered", "blocks"])
def test_a_split_s_test_rows_change_none_of_its_choices(here, kind):
    frame = amounts(80)
    content = study(splits=1, data=[{"frame": frame}], methods=[QUICK_SWEEP], split={"kind": kind})
    before, changed = run(content, "before"), frame.copy()
    changed.iloc[before.predictions["row"].unique() - 1] *= -1.5
    after = run(content | {"data": [{"frame": changed}]}, "after")
    fits = [each.sweeps.drop(columns="seconds") for each in (before, after)]
    pd.testing.assert_frame_equal(*(each.dropna(subset="split") for each in fits), check_exact=True)
    assert not fits[0]["score"].equals(fits[1]["score"]), "the sweep on all rows does see them"


@given(
    kind=st.sampled_from(["random", "kfold", "ordered", "blocks"]),
    rows=st.integers(80, 200),
    split=st.sampled_from([None, 0, 2]),
    fold=st.integers(0, 12),
    gap=st.integers(0, 3),
    validates=st.booleans(),
)
def test_inner_folds_keep_off_the_test_rows_and_respect_groups_and_time(
    kind, rows, split, fold, gap, validates
):
    spec = SplitSpec(kind, gap=gap if kind == "ordered" else 0)
    groups = None if spec.in_time else np.random.default_rng(rows).integers(12, size=rows)
    schema = Schema((Column("x", 0),), (Column("y", 1),), None, 2, True)
    data = Dataset(schema, np.zeros((rows, 1)), np.zeros((rows, 1)), np.arange(rows), groups)
    inner = inner_fold(data, spec, 1, split, fold, validates)
    known = np.r_[inner.training, inner.validation]
    assert not set(known) & set(inner.test)
    assert bool(len(inner.validation)) == validates
    if split is not None:
        assert not {*known, *inner.test} & set(make_split(data, spec, 1, split).test)
    if groups is not None:
        assert not set(groups[known]) & set(groups[inner.test])
    if kind == "ordered":
        assert known.max() + gap < inner.test.min()


def test_the_race_s_loss_is_the_brier_score_at_its_best_temperature(here):
    frame = blobs(labels=("a", "b"))
    frame[["u", "v", "w"]] += np.random.default_rng(1).normal(0, 2, (90, 3))
    method = {"learner": LogisticRegression, "scaling": "none", "budget": 4}
    content = study(data=[{"frame": frame}], methods=[method | {"sweep": {"params.C": [0.1, 9]}}])
    fit = run(content, "out").sweeps.query("split == 1").iloc[0]
    (data,) = open_request(content, {}, None).plan.datasets.values()
    fold = inner_fold(data, SplitSpec(), 2025, 1, 0, False)
    model = LogisticRegression(C=fit["params.C"])
    model.fit(data.features[fold.training], data.truth[fold.training])
    tested = data.features[fold.test], data.truth[fold.test]
    logits = model.decision_function(tested[0])
    best = minimize_scalar(
        lambda t: brier_score_loss(tested[1], expit(t * logits)), bounds=(1 / 32, 8)
    )
    assert fit["race_loss"] == pytest.approx(best.fun, rel=0.01)
    assert fit["score"] == model.score(*tested)


def test_standings_see_through_the_folds_difficulty_and_average_out_noise():
    rng, sweep = np.random.default_rng(0), Sweep({"a": Range(0, 1), "b": Range(0, 1)})
    shares, folds = rng.random((100, 2)), np.arange(100) % 5
    true = ((shares - 0.4) ** 2).sum(1)
    seen = true + np.array([0, 0.5, -0.5, 0.2, 0])[folds] + rng.normal(0, 0.05, 100)
    places = np.array([standings.coordinates(sweep, each) for each in shares])
    assert np.std(standings.expected(places, np.arange(100), folds, seen) - true) < 0.05


def test_a_raised_budget_reuses_its_fits_and_ends_as_a_fresh_run_does(here):
    content = study(splits=1, methods=[QUICK_SWEEP])
    before = run(content, "raised").sweeps
    content["methods"] = [QUICK_SWEEP | {"budget": 80}]
    after = run(content, "raised").sweeps
    run(content, "fresh")
    assert_same("raised", "fresh")
    assert before["seconds"].isin(after["seconds"]).mean() >= 0.7


def test_a_candidate_that_diverges_or_cannot_be_built_loses_and_stops_nothing(here):
    results = run(made_up(here, params={"fail_above": 0.5}, budget=60, sweep=PLANE), "out")
    failed = results.sweeps["status"] == "failed"
    assert failed.tolist() == (results.sweeps["params.a"] > 0.5).tolist()
    assert results.counts == {"done": 4, "failed": 0, "total": 4}
    assert f"{failed.sum()} of 180 fits failed" in repr(results)
    clash = {"search.fitness": ["cross-entropy", "mse"], "output": ["linear", "softmax"]}
    method = {"use": "gapso", "search": {"generations": 1}, "budget": 12, "sweep": clash}
    errors = run(study(methods=[method]), "clash").sweeps["error"].dropna()
    assert errors.tolist() == ["'search.fitness' cannot be cross-entropy with linear outputs."] * 3


def test_if_every_candidate_fails_so_do_the_trials(here):
    results = run(
        made_up(here, params={"fail_above": -1}, budget=9, sweep=PLANE), "out", report=True
    )
    assert results.counts["failed"] == 4
    assert results.trials["error"].str.contains("every candidate .* not finite").all()
    with pytest.raises(UserError, match=r"no winner. \d+ fits failed, .* not finite"):
        results.fit()


def test_settings_without_effect_make_no_new_candidate(here):
    sweep = {"train.trainer": ["scg", "adam"], "train.rate": [0.01, 0.1]}
    fits = run(study(splits=1, methods=[QUICK_BP | {"budget": 20, "sweep": sweep}]), "out").sweeps
    candidates = fits.query("split == 0").drop_duplicates("candidate")
    assert sorted(candidates["train.rate"].fillna(0)) == [0, 0.01, 0.1]
    assert len(fits) == 40


def test_the_learner_itself_can_be_swept_and_several_targets_are_standardised(here):
    data = [{"frame": amounts().assign(big=lambda t: 1000 * (t["a"] - t["c"])), "target": [4, 5]}]
    method = {"use": "bp2", "budget": 12, "sweep": {"learner": ["network", "svm"]}}
    results = run(study(data=data, methods=[method]), "out")
    assert results.trials["learner"].unique().tolist() == ["network"]
    assert results.winners["score"].max() < 0.5


def test_a_series_is_swept_in_time_order(here):
    series = pd.DataFrame({"load": np.sin(np.arange(150) / 2)})
    data = [{"frame": series, "lags": 4, "horizon": 2}]
    swept = QUICK_SWEEP | {"train": {"trainer": "adam", "epochs": 80}}
    results = run(study(data=data, methods=[{"use": "naive"}, swept]), "out")
    naive, tuned = results.summary["mean"]
    assert tuned < naive / 3
    assert len(results.fit("tuned").forecast(series)) == 2


def test_status_and_progress_show_the_best_and_a_dry_run_the_cost(here, cli):
    content = made_up(here, params={"pause": 0.05}, budget=20, sweep=PLANE)
    file = save(here / "s.toml", content | {"seeds": 1})
    code, said, _ = cli("run", file, "--dry-run", "--cluster", "serial", "--out", "out")
    assert "60 fits, of which up to 60 would run" in said
    assert "of computing time on 1 CPU" in said
    assert not (here / "out").exists()
    code, said, _ = cli("run", file, "--cluster", "serial", "--out", "out", "--no-report")
    best = swarmstudy.load("out").winners.iloc[0]
    assert code == 0
    assert "2/2 trials and 60/60 fits" in said
    for text in said.split("best so far")[-1].splitlines()[0], cli("status", "out")[1]:
        assert f"params.a={best['params.a']}, params.b={best['params.b']}" in text
    (sweep,) = json.loads(cli("status", "out", "--json")[1])["sweeps"]
    assert (sweep["fits"], sweep["final"], sweep["score"]) == (60, True, best["score"])
    assert "already stored" in cli("run", file, "--out", "out", "--no-report")[1]


def test_the_estimated_disk_is_near_the_real_one(here):
    from swarmstudy.planning.estimate import estimate

    content = study(seeds=10, methods=[QUICK_BP | {"hidden": [200, 100]}])
    plan = open_request(content, {}, None).plan
    (cost,) = estimate(plan, plan.work_left(ResultsFolder(here / "out"))).values()
    run(content, "out")
    real = sum(path.stat().st_size for path in here.glob("out/**/*.parquet"))
    assert cost.bytes == pytest.approx(real, rel=0.2)


def test_without_models_the_scores_are_the_same_and_asking_for_them_trains_again(here):
    content = study(methods=[QUICK_BP | {"hidden": [200, 100]}])
    lean = run(content | {"store_models": False}, "lean")
    run(content, "full")
    assert_same("lean", "full")
    sizes = [
        sum(p.stat().st_size for p in here.glob(f"{name}/parts/*")) for name in ("lean", "full")
    ]
    assert sizes[0] < sizes[1] / 5
    with pytest.raises(UserError, match="'store_models' is false"):
        lean.model()
    assert run(content, "lean").model().committee.sizes == [(4, 200, 100, 3)]


def test_fetching_brings_a_sweep_s_fits_along(here):
    manifest = run(study(methods=[QUICK_SWEEP]), "there").manifest
    home = ResultsFolder(here / "home")
    for _ in range(2):
        with home.claim(manifest, [], ()):
            held, stream = transfer.Holdings.of(home, manifest), io.BytesIO()
            transfer.pack(ResultsFolder(here / "there"), manifest, held, stream)
            transfer.unpack([stream.getvalue()], home)
        assert_same("home", "there")
    assert sum(len(pd.read_parquet(part)) for part in here.glob("home/parts/*")) < 200


@given(
    low=st.floats(1e-6, 10), factor=st.floats(1.0001, 1e6), log=st.booleans(), share=st.floats(0, 1)
)
def test_a_range_s_values_lie_within_it_and_near_their_share(low, factor, log, share):
    values = Range(low, low * factor, log)
    assert values.low <= values.at(share) <= values.high
    assert values.share(values.at(share)) == pytest.approx(share, abs=1e-3)


def test_whole_numbers_are_drawn_evenly_and_fractions_are_short():
    drawn = [Range(2, 5, whole=True).at(share) for share in (np.arange(400) + 0.5) / 400]
    assert np.bincount(drawn).tolist() == [0, 0, 100, 100, 100, 100]
    assert Range(1e-3, 10, log=True).at(5 / 12) in (0.0464, 0.04642)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('sweep = { "train.decay" = { low = 3, high = 1 } }', "'low' below 'high'"),
        ('sweep = { "train.decay" = { low = 0, high = 1, log = true } }', "must be above 0"),
        (
            'sweep = { "train.decay" = { low = -1, high = 1 } }',
            "'train.decay' must be a number, ≥ 0",
        ),
        ('sweep = { "train.decay" = { low = 0, high = inf } }', "must be finite"),
        ('sweep = { "train.decay" = { low = 0, hihg = 1 } }', "Did you mean 'high'"),
        (
            'sweep = { "train.decay" = { min = 0, max = 1 } }',
            "'train.decay' must be a list of choices",
        ),
        ('sweep = { "train.decy" = [1, 2] }', "Did you mean 'train.decay'"),
        ('sweep = { "hidden.1" = { low = 1.5, high = 9 } }', "'hidden.1' must be a whole number"),
        ('sweep = { "hidden.3" = [1, 2] }', "'hidden.3' would be ignored"),
        ('sweep = { "train.rate" = [0.1, 0.2] }', "'train.rate' would be ignored"),
        ('sweep = { activation = ["tanh", "gelu"] }', "it is 'gelu'"),
        ('sweep = { activation = ["tanh", "tanh"] }', "lists a value twice"),
        ("sweep = { hidden = [[4], [9000, 9000]] }", "weights .*; the limit is"),
        ("sweep = { budget = 9 }", "Move it above"),
        ("grid = { committee = { low = 1, high = 3 } }", "A range belongs in 'sweep'"),
        ("sweep = {}", "names no setting"),
        ("budget = 9", "'budget' would be ignored"),
        ("budget = 0\nsweep = { committee = [1, 2] }", "'budget' must be a whole number from 2"),
        ('sampler = "tp"\nsweep = { committee = [1, 2] }', "Did you mean 'tpe'"),
        ("committee = 1\nsweep = { committee = [1, 2] }", "both in the sweep and outside it"),
    ],
)
def test_a_wrong_sweep_is_refused(text, message):
    with pytest.raises(UserError, match=message):
        open_request(study(methods=[{"use": "bp2"} | tomllib.loads(text)]), {}, None)


def test_too_many_fits_or_too_few_groups_are_refused():
    with pytest.raises(UserError, match="trials and fits; the limit"):
        open_request(study(splits=50, methods=[QUICK_SWEEP | {"budget": 100_000}]), {}, None)
    data = [{"frame": blobs().assign(site=np.arange(90) // 45), "group": "site", "target": "kind"}]
    with pytest.raises(UserError, match="too few groups for a sweep"):
        open_request(study(data=data, methods=[QUICK_SWEEP], split={"validation": 0}), {}, None)
