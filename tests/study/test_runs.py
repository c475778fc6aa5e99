import json
import os
import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score

import swarmstudy
from helpers import (
    COMMAND,
    QUICK_BP,
    QUICK_PLUS,
    QUICK_SEARCH,
    ROOT,
    assert_same,
    blobs,
    run,
    save,
    study,
)
from swarmstudy.methods.presets import PRESETS

FOR_TABLES = [preset for preset in PRESETS if preset != "naive"]


def quick(preset):
    if "plus" in preset:
        return QUICK_PLUS | {"use": preset}
    searches = "search.algorithm" in PRESETS[preset]
    return {"use": preset} | (
        {"search": {"generations": 40 if preset == "gapso" else 5}} if searches else {}
    )


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    data = [{"builtin": "iris"}, {"builtin": "diabetes"}]
    return run(
        study(seeds=1, data=data, methods=list(map(quick, FOR_TABLES))),
        tmp_path_factory.mktemp("all"),
    )


def test_every_preset_learns_classes_and_amounts(everything):
    means = everything.summary.set_index(["dataset", "method"])["mean"]
    assert everything.counts == {"done": 72, "failed": 0, "total": 72}
    assert means["iris"].min() > 0.75
    assert 40 < means["diabetes"].min() < means["diabetes"].max() < 77  # the target's own spread


def test_the_files_open_in_pandas_and_agree_with_each_other(everything):
    trials, curves, predictions, summary, comparisons = (
        pd.read_parquet(everything.folder / f"{name}.parquet")
        for name in ("trials", "curves", "predictions", "summary", "comparisons")
    )
    key = ["dataset", "method", "split", "seed"]
    trials = trials.set_index(key).sort_index()
    iris, diabetes = (
        predictions[predictions["dataset"] == name].set_index(key) for name in ("iris", "diabetes")
    )
    hits = (iris["truth"] == iris["prediction"]).groupby(key).mean()
    errors = (diabetes["truth"].astype(float) - diabetes["prediction"].astype(float)) ** 2
    np.testing.assert_allclose(hits, trials.loc["iris", "test_accuracy"])
    np.testing.assert_allclose(
        errors.groupby(key).mean() ** 0.5, trials.loc["diabetes", "test_rmse"]
    )
    assert (
        iris["truth"] == np.array(["setosa", "versicolor", "virginica"])[(iris["row"] - 1) // 50]
    ).all()
    assert iris.groupby(["split", "method"])["row"].agg(tuple).groupby(
        "split"
    ).nunique().tolist() == [1, 1]
    search = curves.query("dataset == 'iris' and method == 'gapso' and split == 0")
    assert search["step"].tolist() == list(range(41))
    assert (search["best_fitness"] <= search["mean_fitness"]).all()
    assert trials.loc[("iris", "gapso", 0, 0), "evaluations"] == 40 * 41
    sparrows = curves.query("dataset == 'iris' and method == 'ssa-bp' and phase == 'search'")
    assert (sparrows["evaluations"] == 40 * (sparrows["step"] + 1)).all()
    assert sparrows["evaluations"].max() == trials.loc[("iris", "ssa-bp", 0, 0), "evaluations"]
    assert diabetes["probabilities"].isna().all()
    for name, rows in iris.groupby(key):
        shares, trial = np.stack(rows["probabilities"]), trials.loc[name]
        assert roc_auc_score(rows["truth"], shares, multi_class="ovr") == pytest.approx(
            trial["test_auc"]
        )
        assert log_loss(rows["truth"], shares) == pytest.approx(trial["test_log_loss"])
    assert set(summary["metric"]) == {"accuracy", "rmse"}
    assert len(comparisons) == 34
    assert set(comparisons["baseline"]) == {"bp1"}
    assert json.loads((everything.folder / "study.json").read_text())["format_version"] == 2


def test_shuffled_labels_score_at_chance(here):
    table = blobs(600, labels=("a", "b"))
    table.assign(kind=np.random.default_rng(0).permutation(list(table["kind"]))).to_csv(
        "noise.csv", index=False
    )
    content = study(
        splits=5, seeds=1, data=[{"path": "noise.csv"}], methods=list(map(quick, FOR_TABLES))
    )
    assert run(content, "out").summary["mean"].between(0.42, 0.58).all()


@pytest.mark.parametrize("target", ["kind", "w"])
def test_test_rows_change_no_trained_weight(here, target):
    table = blobs().assign(colour=["red", "blue"] * 45)
    table.loc[::7, "u"] = np.nan
    methods = [QUICK_BP, QUICK_SEARCH, QUICK_PLUS]
    content = study(splits=1, seeds=1, data=[{"path": "d.csv", "target": target}], methods=methods)
    table.to_csv("d.csv", index=False)
    before = run(content, "before")
    tested = before.predictions["row"].unique() - 1
    table.loc[tested, ["u", "v", "w", "colour"]] = [1e6, np.nan, -50.5, "amber"]
    table.loc[tested, "u"] += tested**2  # as copies of one another they would be split anew
    table.to_csv("d.csv", index=False)
    after = run(content, "after")
    assert not before.predictions["prediction"].equals(after.predictions["prediction"])
    for method in methods:
        ours, theirs = (
            results.model(method["use"]).committee.weights for results in (before, after)
        )
        np.testing.assert_array_equal(ours, theirs)


def test_a_trial_does_not_depend_on_its_place_or_the_hash_seed(here):
    run(study(methods=[QUICK_SEARCH, QUICK_PLUS]), "alone")
    crowded = study(
        seeds=3,
        data=[{"builtin": "wine"}, {"builtin": "iris"}],
        methods=[QUICK_PLUS, QUICK_BP, QUICK_SEARCH],
    )
    command = [
        *COMMAND,
        "run",
        save(here / "s.toml", crowded),
        "--cluster",
        "serial",
        "--no-report",
    ]
    subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "123"}, check=True)
    narrowed = run(study(methods=[QUICK_SEARCH, QUICK_PLUS]), "results/s")
    assert narrowed.counts["done"] == 8
    assert_same("alone", "results/s")


def test_constant_columns_and_classes_missing_from_a_split_are_harmless(here):
    table = blobs(15).assign(u=3.0)
    table.loc[[0, 1], "kind"] = "once", "single"
    table.to_csv("d.csv", index=False)
    methods = [
        QUICK_SEARCH | {"search": {"generations": 2, "fitness": "f1", "bound": 1000}},
        QUICK_PLUS,
        {"use": "svm"},
    ]
    results = run(study(splits=8, seeds=1, data=[{"path": "d.csv"}], methods=methods), "out")
    assert {"once", "single"} & set(results.predictions["truth"])
    assert results.trials[["test_accuracy", "test_f1"]].notna().all().all()


def test_class_weights_and_f1_fitness_find_the_rare_class(here):
    rng = np.random.default_rng(0)
    rare = np.arange(3000) % 30 == 0
    pd.DataFrame(rng.normal(size=(3000, 2)) + rare[:, None]).assign(label=rare).to_csv(
        "d.csv", index=False
    )
    methods = [
        QUICK_BP | {"grid": {"train.class_weights": ["none", "balanced"]}},
        {
            "use": "gapso",
            "search": {"generations": 25},
            "grid": {"search.fitness": ["error+mse", "f1"]},
        },
    ]
    recall = run(study(data=[{"path": "d.csv"}], methods=methods, metric="recall"), "out").summary[
        "mean"
    ]
    assert recall[1] > recall[0] + 0.1
    assert recall[3] > recall[2] + 0.02


def test_grid_axes_become_typed_columns_and_searched_sizes_are_recorded(here):
    grid = {
        "search.bound": [1, 2.5],
        "search.population": [4],
        "hidden": [[9], [9, 9]],
        "activation": ["relu"],
    }
    sized = QUICK_SEARCH | {
        "search": {"generations": 2, "genes": ["weights", "hidden"]},
        "grid": grid,
    }
    results = run(study(methods=[{"use": "svm"}, sized]), "out")
    trials = pd.read_parquet("out/trials.parquet").query("method != 'svm'")
    assert trials["search.bound"].unique().tolist() == [1, 2.5]
    assert trials["hidden"].unique().tolist() == ["[9]", "[9, 9]"]
    assert trials["chosen_hidden"].nunique() > 2
    last = trials.iloc[-1]
    network, _ = results.model(
        "gapso-bp", variant=last["variant"], split=1, seed=1
    ).committee.members[0]
    assert "-".join(map(str, network.sizes[1:-1])) == last["chosen_hidden"]


def test_groups_remove_the_inflation_that_repeated_samples_cause(here):
    rng = np.random.default_rng(0)
    machines = np.arange(600) % 60
    features = rng.normal(size=(60, 4))[machines] + rng.normal(0, 0.01, (600, 4))
    pd.DataFrame(features).assign(machine=machines, label=machines % 2).to_csv("d.csv", index=False)
    data = [
        {"path": "d.csv", "name": "rows", "ignore": "machine"},
        {"path": "d.csv", "group": "machine"},
    ]
    content = {
        "seeds": 1,
        "data": data,
        "methods": [{"use": "forest"}],
        "split": {"kind": "kfold", "repeats": 1},
    }
    by_row, by_group = run(content, "out").summary["mean"]
    assert by_row > 0.95 > 0.7 > by_group


def test_several_targets_are_scored_in_their_own_units(here):
    table = blobs(200).drop(columns="kind").eval("p = 1e6 + 1000 * u").eval("q = 0.001 * (v - w)")
    table.to_csv("d.csv", index=False)
    results = run(
        study(
            data=[{"path": "d.csv", "target": ["p", "q"]}],
            methods=[{"use": "bp1", "train": {"trainer": "lm"}}],
        ),
        "out",
    )
    for target, rows in results.predictions.groupby("target"):
        np.testing.assert_allclose(rows["truth"], table[target][rows["row"] - 1])
    assert results.trials["test_r2"].min() > 0.999


def test_the_example_plug_in_runs_and_an_edit_to_it_or_its_helper_counts(here):
    source = (
        (ROOT / "configs/teaching.py").read_text().replace("* lessons", "* lessons * pack.REACH")
    )
    (here / "school.py").write_text(
        source.replace("import numpy as np", "import numpy as np\nimport pack")
    )
    content = study(
        methods=[
            {
                "use": "gapso",
                "search": {"algorithm": "school:Teaching", "generations": 30, "most_factor": 3},
            }
        ]
    )
    finals = []
    for reach in 2, 1:
        (here / "pack.py").write_text(f"REACH = {reach}")
        results = run(content, "out")
        finals.append(results.curves["best_fitness"].tolist())
        assert results.summary["mean"][0] > 0.7
    assert finals[0] != finals[1]


def test_bare_data_gets_the_default_comparison_and_a_study_file(here, cli, monkeypatch):
    monkeypatch.setattr("swarmstudy.planning.request.DEFAULT_METHODS", ("bp1", "bp2"))
    blobs(30).rename(columns={"u": "序号"}).to_csv("数据.csv", index=False, encoding="gbk")
    command = "run", "数据.csv", "--ignore", "序号", "--cluster", "serial", "--no-report"
    code, output, _ = cli(*command)
    assert code == 0
    assert "30 rows, 2 features" in output
    assert "ignored: 序号" in output
    file = here / "results/数据/study.toml"
    file.write_text(edited := file.read_text("utf-8").replace("seeds = 3", "seeds = 4"), "utf-8")
    assert "Running 20 of 80 trials" in cli("run", file, *command[4:])[1]
    assert "already stored" in cli(*command)[1]
    assert file.read_text("utf-8") == edited
    assert json.loads(cli("inspect", "数据.csv", "--json")[1])["classes"] == {
        "a": 10,
        "b": 10,
        "c": 10,
    }
    assert len(swarmstudy.load("results/数据").trials) == 60
