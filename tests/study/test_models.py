import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.io
from python_calamine import CalamineWorkbook
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from helpers import QUICK_PLUS, QUICK_SEARCH, blobs, read, run, study
from swarmstudy import GAPSOClassifier, GAPSORegressor, UserError, load_model

TABLE = blobs(labels=("=1+1", "正常", "007")).assign(colour=["red", "blue"] * 45)[
    ["u", "colour", "v", "w", "kind"]
]
QUICK = ["--set", "committee=2", "--set", "search.generations=0", "--set", "search.epochs=5"]


@pytest.fixture
def model(here, cli):
    TABLE.to_csv("d.csv", index=False)
    assert cli("fit", "d.csv", "--out", "m.model", *QUICK)[0] == 0
    return "m.model"


def predicted(cli, model, table, **saving):
    table.to_csv("new.csv", index=False, **saving)
    code, _, errors = cli("predict", model, "new.csv", "--out", "p.parquet")
    return pd.read_parquet("p.parquet") if code == 0 else errors


def test_predict_matches_columns_by_name_or_position(cli, model):
    whole = predicted(cli, model, TABLE)
    pd.testing.assert_frame_equal(whole[TABLE.columns], TABLE)
    assert (whole["prediction"] == TABLE["kind"]).mean() > 0.95
    np.testing.assert_allclose(whole.filter(like="probability_").sum(axis=1), 1)
    assert ("probability_" + whole["prediction"]).equals(
        whole.filter(like="probability_").idxmax(axis=1)
    )
    for table, saving in [
        (TABLE[["w", "v", "colour", "u"]].assign(note="x"), {}),
        (TABLE.drop(columns="kind"), {"header": False}),
        (TABLE, {"header": False, "sep": ";", "decimal": ","}),
        (TABLE[:1], {}),
        (TABLE[:1], {"header": False}),
    ]:
        again = predicted(cli, model, table, **saving)
        np.testing.assert_allclose(again["probability_007"], whole["probability_007"][: len(table)])


def test_predict_on_odd_rows(cli, model):
    odd = TABLE[:3].assign(
        colour=["green", None, "red"], u=[1, 2, None], kind=None, prediction="mine"
    )
    answer = predicted(cli, model, odd)
    assert answer["prediction"].isin(TABLE["kind"]).all()
    assert answer["prediction_input"].tolist() == ["mine"] * 3
    assert "lacks the model's column 'v'" in predicted(cli, model, TABLE.drop(columns="v"))
    assert "needs 4 or 5" in predicted(cli, model, TABLE[["u", "v"]], header=False)


def test_formulas_stay_text_in_spreadsheets(cli, model):
    TABLE.assign(note="{=A1}").to_csv("new.csv", index=False)
    for suffix in "xlsx", "csv":
        assert cli("predict", model, "new.csv", "--out", f"p.{suffix}")[0] == 0
    with zipfile.ZipFile("p.xlsx") as book:
        assert b"<f" not in book.read("xl/worksheets/sheet1.xml")
    rows = (
        CalamineWorkbook.from_path("p.xlsx")
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    assert rows[1][:7] == [*TABLE.iloc[0], "{=A1}", "=1+1"]
    text = pd.read_csv("p.csv")
    assert set(text["prediction"]) == {"'=1+1", "正常", "007"}
    assert text["u"].equals(TABLE["u"])


def test_no_command_overwrites_its_input(here, cli, model):
    before = {path: path.read_bytes() for path in here.iterdir()}
    for command in (
        ["fit", "d.csv", "--out", here / "d.csv"],
        ["predict", model, "d.csv", "--out", "./d.csv"],
        ["export", model, "--out", model],
    ):
        assert cli(*command)[0] == 2
    assert {path: path.read_bytes() for path in here.iterdir()} == before


def test_a_damaged_model_is_refused(here, model):
    whole = (here / model).read_bytes()
    for content in b"", b"text", whole[:-50], whole[:3000] + b"\0\1\2\3" + whole[3004:]:
        (here / "bad").write_bytes(content)
        with pytest.raises(UserError, match="damaged"):
            load_model("bad")


@pytest.mark.parametrize("target", ["kind", "w"])
def test_a_trials_model_gives_its_recorded_predictions(here, cli, target):
    TABLE.to_csv("d.csv", index=False)
    results = run(
        study(data=[{"path": "d.csv", "target": target}], methods=[QUICK_SEARCH, QUICK_PLUS]), "out"
    )
    assert cli("model", "out", "--method", "gapso-plus", "--split", 1, "--out", "m")[0] == 0
    recorded = results.predictions.query("method == 'gapso-plus' and split == 1 and seed == 0")
    again = load_model("m").predict(TABLE.iloc[recorded["row"] - 1])
    assert again["prediction"].tolist() == recorded["prediction"].tolist()
    assert "Name the method" in cli("model", "out", "--out", "m")[2]


def test_the_exported_matrices_predict_the_same(cli, model):
    """The steps of docs/matlab.md, in NumPy."""
    assert cli("export", model, "--out", "m.mat")[0] == 0
    m = scipy.io.loadmat("m.mat")
    x = (
        TABLE.drop(columns="kind")
        .assign(colour=TABLE["colour"].map({"blue": 1, "red": 2}))
        .to_numpy()
    )
    plain, ramps = (x[:, m[name][0].astype(int) - 1] for name in ("source", "ramp_source"))
    plain = (np.where(m["category"] > 0, plain == m["category"], plain) - m["center"]) / m["scale"]
    ramps = ((ramps - m["ramp_low"]) / (m["ramp_high"] - m["ramp_low"])).clip(0, 1) - m["ramp_mean"]
    members = []
    for weights, biases in zip(m["W"], m["b"], strict=True):
        signal = np.c_[plain, ramps] @ weights[0] + biases[0]
        for w, b in zip(weights[1:], biases[1:], strict=True):
            signal = np.maximum(signal, 0) @ w + b
        members.append(scipy.special.softmax(signal, axis=1))
    expected = load_model(model).predict(TABLE)
    for at, label in enumerate(m["labels"][0]):
        np.testing.assert_allclose(
            np.mean(members, 0)[:, at], expected[f"probability_{label[0]}"], atol=1e-5
        )


@pytest.mark.parametrize("kind", [GAPSOClassifier, GAPSORegressor])
def test_estimators_pass_scikit_learns_checks(kind):
    quick = kind(
        hidden=(12,),
        population=4,
        generations=0,
        epochs=60,
        settings={"committee": 2, "search.epochs": 2},
    )
    outcomes = check_estimator(quick, on_fail=None, on_skip=None)
    assert [(o["check_name"], o["exception"]) for o in outcomes if o["status"] == "failed"] == []


def test_estimators_take_frames_and_work_in_pipelines_and_grid_searches(here):
    features = TABLE.drop(columns="kind")
    classifier = GAPSOClassifier("gapso-bp", generations=3, random_state=0).fit(
        features, TABLE["kind"]
    )
    assert classifier.score(features.assign(colour="green"), TABLE["kind"]) > 0.8
    classifier.model_.save("m")
    assert (
        load_model("m").predict(features)["prediction"].tolist()
        == classifier.predict(features).tolist()
    )
    pipeline = make_pipeline(StandardScaler(), GAPSORegressor("bp1", random_state=0))
    search = GridSearchCV(pipeline, {"gapsoregressor__epochs": np.array([1, 80])}, cv=3)
    search.fit(TABLE[["u", "v"]], TABLE["u"] * TABLE["v"])
    assert search.best_params_ == {"gapsoregressor__epochs": 80}
    assert search.best_score_ > 0.9


def test_files_models_and_estimators_agree_on_what_one_category_is(here):
    spellings = ["dark red", " dark  red", "dark red ", "1", "1.0", "blue"]
    table = blobs(60).assign(shade=spellings * 10)[["u", "shade", "kind"]]
    table.to_csv("d.csv", index=False)
    from_file = read(here / "d.csv").data
    assert from_file.schema.features[1].categories == ("1", "blue", "dark red")
    assert from_file.features[:6, 1].tolist() == [2, 2, 2, 0, 0, 1]
    estimator = GAPSOClassifier("bp1", epochs=5, random_state=0)
    estimator.fit(table[["u", "shade"]], table["kind"])
    assert estimator.categories_ == {1: ("1", "blue", "dark red")}
    new = pd.DataFrame({"u": 0.0, "shade": [*spellings, "unseen"]})
    shares = estimator.predict_proba(new)
    assert pd.factorize(shares[:, 0].round(12))[0].tolist() == [0, 0, 0, 1, 1, 2, 3]
    np.testing.assert_allclose(estimator.model_.predict(new).filter(like="probability"), shares)
