"""A study's winner as a model."""

import shutil

import numpy as np
import pandas as pd
import pytest

import swarmstudy
from helpers import QUICK_BP, QUICK_SWEEP, ROOT, blobs, run, save, study, troubled
from swarmstudy import UserError

GRID = {"use": "bp2", "name": "grid", "grid": {"train.epochs": [1, 40], "hidden.2": [3]}}


@pytest.fixture
def project(here):
    """A folder with a study, its data and its results, apart from the working one."""
    (folder := here / "项目").mkdir()
    blobs().to_csv(folder / "d.csv", index=False)
    content = study(data=[{"path": "d.csv"}], methods=[GRID, QUICK_SWEEP, troubled(folder)])
    run(save(folder / "s.toml", content), folder / "out")
    return folder


def weights(path):
    return swarmstudy.load_model(path).committee.weights


@pytest.mark.parametrize("method", ["grid", "tuned"])
def test_it_is_the_model_that_retyping_the_best_settings_gives(project, cli, method):
    results = swarmstudy.load(project / "out")
    expected = {"train.epochs": 40, "hidden": [12, 3]}
    if method == "tuned":
        shipped = results.winners[results.winners["split"].isna()][list(QUICK_SWEEP["sweep"])]
        expected = {"train.trainer": "adam", "train.epochs": 10} | shipped.to_dict("records")[0]
        expected["hidden"] = [expected.pop("hidden.1"), 8]
    assert results.best_settings(method) == {"use": "bp2"} | expected
    typed = [part for key, value in expected.items() for part in ("--set", f"{key}={value}")]
    assert cli("fit", project / "d.csv", "--method", "bp2", *typed, "--out", "typed.npz")[0] == 0
    assert cli("fit", project / "out", "--method", method, "--out", "best.npz")[0] == 0
    np.testing.assert_array_equal(weights("best.npz"), weights("typed.npz"))
    np.testing.assert_array_equal(results.fit(method).committee.weights, weights("typed.npz"))


def test_data_and_plug_ins_are_found_after_a_move_with_or_without_the_results(project, here, cli):
    shutil.copytree(project / "out", here / "deep/er/alone")
    assert cli("fit", "deep/er/alone", "--method", "trouble", "--out", "a.npz")[0] == 0
    project.rename("moved")
    assert cli("fit", "moved/out", "--method", "trouble", "--out", "b.npz")[0] == 0
    np.testing.assert_array_equal(weights("a.npz"), weights("b.npz"))
    assert (
        "cannot be read again"
        in cli("fit", "deep/er/alone", "--method", "grid", "--out", "c.npz")[2]
    )


def test_changed_data_is_used_only_when_it_is_named(project, cli):
    blobs(seed=1, labels=("x", "y")).to_csv(project / "d.csv", index=False)
    command = ["--method", "grid", "--set", "hidden.1=5", "--out", "m.npz"]
    code, _, error = cli("fit", project / "out", *command)
    assert code == 2
    assert "has changed since the study ran" in error
    assert cli("fit", project / "out", project / "d.csv", *command)[0] == 0
    assert swarmstudy.load_model("m.npz").committee.sizes == [(3, 5, 3, 2)]


def test_wrong_names_and_options_are_refused(project, cli):
    for options, message in [
        ([], "Name the method: 'grid', 'tuned', 'trouble'."),
        (["--method", "tune"], "Did you mean 'tuned'?"),
        (["--method", "grid", "--target", "u"], "'target' would be ignored"),
    ]:
        assert message in cli("fit", project / "out", *options, "--out", "m.npz")[2]
    assert "holds no study" in cli("fit", project, "--out", "m.npz")[2]


def test_a_frame_is_at_hand_after_a_run_and_must_be_given_after_loading(here):
    frame = blobs()
    model = run(study(data=[{"frame": frame}]), "out").fit()
    with pytest.raises(UserError, match="was a DataFrame"):
        swarmstudy.load("out").fit()
    again = swarmstudy.load("out").fit(data=frame)
    pd.testing.assert_frame_equal(again.predict(frame), model.predict(frame))


def test_settings_that_one_dataset_cannot_use_are_left_out_there(here):
    method = QUICK_BP | {"train.smoothing": 0.1}
    results = run(
        study(data=[{"builtin": "iris"}, {"builtin": "diabetes"}], methods=[method]), "out"
    )
    assert results.fit(dataset="iris").settings["train.smoothing"] == 0.1
    assert results.fit(dataset="diabetes").schema.task == "regression"


def test_the_results_of_the_first_release_give_a_model_too(here):
    stored = ROOT / "tests/study/stored"
    results = swarmstudy.load(shutil.copytree(stored / "results-1", here / "old"))
    for method in "bp1", "gapso-plus":
        settings = results.fit(method, data=stored / "rows.csv").settings
        best = results.summary.query("method == @method").nlargest(1, "mean")
        assert settings["train.epochs"] == best["train.epochs"].item()
