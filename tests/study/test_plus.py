"""`gapso-plus`, chosen columns and stacked seeds, as a study sees them."""

import numpy as np
import pandas as pd
import pytest

import swarmstudy
from helpers import QUICK_BP, QUICK_SEARCH, ROOT, assert_same, blobs, run, study
from swarmbp import learning
from swarmbp.initial import initial_weights
from swarmstudy.methods.resolve import resolve


def one_matters(rows=200, names=("甲", "b, c", "d", "e", "f", "g")):
    """Only the second column."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 6)).round(3), columns=names)
    return table.assign(kind=np.where(table[names[1]].abs() > 0.7, "far", "near"))


def test_chosen_features_are_named_as_the_columns_are_now(here):
    searched = QUICK_SEARCH | {"search": {"genes": ["weights", "features"], "population": 8}}
    methods = [QUICK_BP, searched, {"use": "gapso-plus", "train": {"epochs": 2}}]
    data = [{"builtin": "iris"}, {"path": "d.csv", "target": "kind"}]
    for names in ("甲", "b, c", "d", "e", "f", "g"), tuple("uvwxyz"):
        one_matters(names=names).to_csv("d.csv", index=False)
        run(study(data=data, methods=methods, splits=1, seeds=1), "out")
        chosen = pd.read_parquet("out/trials.parquet").set_index(["dataset", "method"])
        chosen = chosen["chosen_features"]
        assert chosen["d", "bp2"] is None
        assert chosen["d", "gapso-plus"].tolist() == [names[1]]
        assert set() < set(chosen["d", "gapso-bp"]) <= set(names)
        assert all("(cm)" in name for name in chosen["iris", "gapso-bp"])


@pytest.mark.parametrize("filled", [lambda rng: rng.normal(size=300), lambda _: ["x", "y"] * 150])
def test_a_missing_cell_can_carry_meaning(filled):
    rng = np.random.default_rng(0)
    blank = rng.random(300) < 0.4
    table = pd.DataFrame({"asked": pd.Series(filled(rng)).mask(blank), "other": rng.random(300)})
    marked, plain = (
        swarmstudy.GAPSOClassifier(settings={"mark_missing": mark, "ramps": 0}, random_state=0)
        .fit(table[:200], blank[:200])
        .score(table[200:], blank[200:])
        for mark in (True, False)
    )
    assert marked == 1 > plain


def test_stacked_seeds_score_as_when_run_one_by_one_and_share_their_time(here):
    patient = QUICK_BP | {"name": "patient", "train": {"trainer": "gdx", "patience": 2}}
    content = study(methods=[QUICK_BP, QUICK_SEARCH, patient], splits=2)
    together = run(content | {"seeds": 4}, "together").trials
    for seeds in range(1, 5):
        run(content | {"seeds": seeds}, "singly")
    assert_same("together", "singly")
    assert (together.groupby(["method", "split"])["seconds"].nunique() == 1).all()


def test_a_seed_that_diverges_fails_alone(here, monkeypatch):
    def sometimes_broken(*arguments):
        weights = initial_weights(*arguments)
        return weights if weights[0] > 0 else weights * np.nan

    content = study(methods=[QUICK_BP], splits=1, seeds=12)
    sound = run(content, "sound").trials
    monkeypatch.setattr(learning, "initial_weights", sometimes_broken)
    trials = run(content, "out").trials
    assert 0 < (ok := trials["status"] == "ok").sum() < 12
    assert trials["test_f1"][ok].equals(sound["test_f1"][ok])
    assert trials["error"][~ok].str.contains("diverged").all()


@pytest.mark.parametrize(
    "override",
    [
        {"ramps": 0},
        {"mark_missing": False},
        {"search.screening": 0},
        {"search.algorithm": "none"},
        {"search.weigh": False},
        {"calibrate": False},
        {"train.decorrelate": False},
        {"train.decay": 0},
        {"train.trainer": "scg"},
        {"train.patience": 3},
        {"train.class_weights": "balanced"},
        {"search.rows": "validation"},
        {"search.genes": ["decay", "hidden"]},
        {"search.genes": ["weights", "features"]},
        {"search.generations": 1},
        {"output": "sigmoid"},
        {"committee": 1},
    ],
    ids=str,
)
def test_one_setting_changes_one_part_of_gapso_plus(override):
    table = blobs(150)
    table.loc[::9, "u"] = np.nan
    truth, small = table.pop("kind"), {"hidden": [24], "committee": 4}
    usual, changed = (
        swarmstudy.GAPSOClassifier(settings=small | more, random_state=0).fit(
            table[:99], truth[:99]
        )
        for more in ({}, override)
    )
    assert changed.score(table[99:], truth[99:]) > 0.85
    assert not np.array_equal(usual.predict_proba(table), changed.predict_proba(table))


def test_bp_plus_differs_from_gapso_plus_in_the_algorithm_alone():
    searched, drawn = (
        resolve(name, {}, ROOT, {})[0].settings for name in ("gapso-plus", "bp-plus")
    )
    assert dict(drawn.items() - searched.items()) == {"search.algorithm": "random"}


def test_votes_survive_the_results_and_the_model_file(here):
    (table := one_matters()).to_csv("d.csv", index=False)
    poor = {"use": "gapso-plus", "train": {"epochs": 1}}  # so that stand-ins earn votes
    content = study(data=[{"path": "d.csv"}], methods=[poor], splits=1, seeds=1)
    results = run(content, "out")
    results.model().save("m.npz")
    model, recorded = swarmstudy.load_model("m.npz"), results.predictions
    assert len(set(model.committee.votes)) > 1
    again = model.predict(table.iloc[recorded["row"] - 1])
    assert again["prediction"].tolist() == recorded["prediction"].tolist()


def test_many_rows_are_predicted_as_few_are():
    table = blobs(20_000)
    truth = table.pop("kind")
    model = swarmstudy.GAPSOClassifier(epochs=1, random_state=0).fit(table[:200], truth[:200])
    few = model.predict_proba(table[::997])
    np.testing.assert_allclose(model.predict_proba(table)[::997], few, rtol=1e-12)
