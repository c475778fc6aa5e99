"""Estimators by import path."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import Ridge
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

import swarmstudy
from helpers import MADE_UP, amounts, blobs, made_up, run, study
from swarmstudy import UserError
from swarmstudy.planning.request import open_request

TREES = {"learner": "sklearn.ensemble:ExtraTreesClassifier", "params": {"n_estimators": 2}}


def test_an_estimator_scores_as_it_does_by_itself(here):
    frame = blobs()
    frame[["u", "v", "w"]] += np.random.default_rng(1).normal(0, 2, (90, 3))
    method = {"learner": "sklearn.svm:SVC", "grid": {"params.C": [0.05, 10]}}
    content = study(splits=1, seeds=1, data=[{"frame": frame}], methods=[method])
    results = run(content | {"split": {"validation": 0}}, "out")
    assert results.summary["method"].tolist() == ["SVC", "SVC"]
    for penalty in 0.05, 10:
        ours = results.predictions.query(f"variant == 'params.C={penalty}'")
        known, tested = frame.drop(index=ours["row"] - 1), frame.loc[ours["row"] - 1]
        scaler = StandardScaler().fit(known.iloc[:, :3])
        model = SVC(C=penalty).fit(scaler.transform(known.iloc[:, :3]), known["kind"])
        theirs = model.predict(scaler.transform(tested.iloc[:, :3]))
        assert ours["prediction"].tolist() == theirs.tolist()


def test_the_study_seeds_it_unless_the_user_does(here):
    fixed = TREES | {"name": "fixed", "params": {"n_estimators": 2, "random_state": 0}}
    content = study(seeds=4, data=[{"builtin": "moons"}], methods=[TREES, fixed])
    first, again = (run(content, out).summary for out in ("a", "b"))
    assert first["mean"].tolist() == again["mean"].tolist()
    assert (first["seed_std"] > 0).tolist() == [True, False]


def test_each_target_gets_an_estimator_and_presets_take_params(here):
    data = [{"frame": amounts().assign(twice=lambda t: 2 * t["a"] - t["b"]), "target": [4, 5]}]
    stump = {"use": "forest", "params": {"max_depth": 1, "n_estimators": 3}}
    targets = run(study(data=data, methods=[{"learner": Ridge}, stump]), "out").targets
    assert swarmstudy.load("out").best_settings("Ridge") == {
        "learner": "sklearn.linear_model:Ridge"
    }
    assert targets.query("method == 'Ridge'")["r2"].min() > 0.97
    assert targets.query("method == 'forest'")["r2"].max() < 0.8


def test_editing_a_local_estimator_makes_its_trials_new(here):
    content = made_up(here)
    assert run(content, "out").summary["mean"].item() == pytest.approx(2.83, abs=1e-4)
    (here / "made_up.py").write_text(MADE_UP.replace("1 + 4", "2 + 4"))
    assert run(content, "out").summary["mean"].item() == pytest.approx(3.83, abs=1e-4)


def test_a_range_is_of_whole_numbers_where_the_parameter_is_one():
    def whole(learner, builtin, *names):
        sweep = {f"params.{name}": {"low": 2, "high": 9} for name in names}
        content = study(data=[{"builtin": builtin}], methods=[{"learner": learner, "sweep": sweep}])
        space = open_request(content, {}, None).plan.manifest.variants[0].sweep.space
        return [space[key].whole for key in sweep]

    assert whole(SVC, "iris", "C", "gamma", "degree") == [False, False, True]
    assert whole(ExtraTreesClassifier, "iris", "max_depth", "n_estimators") == [True, True]
    assert whole("forest", "diabetes", "max_features", "ccp_alpha") == [True, False]


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ({"learner": "sklearn.svm:SVC", "params": {"gama": 1}}, "Did you mean 'params.gamma'"),
        ({"learner": "sklearn.svm:SVC", "params": {"C": -1}}, "SVC refuses its 'params'.*'C'"),
        ({"learner": "sklearn.svm:SVR"}, "SVR cannot do classification"),
        ({"learner": "sklearn.svm:SVM"}, "cannot be loaded: AttributeError"),
        ({"learner": "absent:Model"}, "No module named 'absent'"),
        ({"learner": "sklearn.svm.SVC"}, "Did you mean 'sklearn.svm:SVC'"),
        ({"learner": "sklearn.cluster:KMeans"}, "KMeans cannot do classification"),
        ({"use": "svm", "params": {"class_weight": {0: 9}}}, "cannot be a table"),
        ({"learner": "math:sqrt"}, "must be a class with the methods fit"),
        ({"learner": SVC()}, "a class, not an instance"),
        ({"learner": "sklearn.svm:SVC", "hidden": [3]}, "'hidden' would be ignored"),
        ({"use": "bp2", "params": {"C": 1}}, "'params.C' would be ignored"),
        ({"name": "bare"}, "needs 'use'"),
    ],
)
def test_a_wrong_estimator_is_refused(method, message):
    with pytest.raises(UserError, match=message):
        open_request(study(methods=[method]), {}, None)


@pytest.mark.parametrize("preset", ["svm", "forest", "sklearn-mlp"])
def test_scikit_learn_s_models_are_saved_without_pickles(here, cli, preset):
    blobs().to_csv("d.csv", index=False)
    assert cli("fit", "d.csv", "--method", preset, "--out", "m.npz")[0] == 0
    assert cli("predict", "m.npz", "d.csv", "--out", "p.csv")[0] == 0
    predicted = pd.read_csv("p.csv")
    assert (predicted["prediction"] == predicted["kind"]).mean() > 0.9
    assert predicted["probability_a"].isna().all() == (preset == "svm")
    assert zipfile.ZipFile("m.npz").namelist() == ["about.npy", "weights.npy"]
    assert "Only networks can be exported" in cli("export", "m.npz", "--out", "m.mat")[2]


def test_a_foreign_estimator_predicts_but_is_not_saved_or_loaded(here):
    model = run(made_up(here, params={"a": 0.3, "b": 0.7}), "out").fit()
    assert model.predict(pd.DataFrame({"x": [0.5]}))["prediction"].item() == pytest.approx(1.5)
    with pytest.raises(UserError, match="Only scikit-learn's own models can be saved"):
        model.save("m.npz")
    assert not (here / "m.npz").exists()
    import skops.io

    run(study(methods=[{"use": "svm"}]), "svm").fit().save("m.npz")
    with np.load("m.npz") as archive:
        about = archive["about"]
    content = skops.io.dumps([FunctionTransformer(print)])
    np.savez("m.npz", about=about, weights=np.frombuffer(content, np.uint8))
    with pytest.raises(UserError, match="is not a swarmstudy model"):
        swarmstudy.load_model("m.npz")
