"""New rows as users bring them."""

import numpy as np
import pandas as pd
import pytest

from helpers import QUICK_PLUS, amounts, blobs, run, save_mat, study, workbook
from swarmstudy import GAPSORegressor, UserError, load_model
from swarmstudy.data.components import principal_components
from swarmstudy.planning.request import open_request

TABLE = amounts(60).assign(metal=np.resize(["Steel", "Brass", "Zinc"], 60))
TABLE = TABLE.assign(cooled=np.resize([True, False], 60))[["a", "b", "metal", "cooled"]]
TABLE["life"] = TABLE["a"] + 30 * TABLE["cooled"] + 10 * (TABLE["metal"] == "Steel")


@pytest.fixture
def predict(here, cli):
    def of(new, *options, **saving):
        new.to_csv("new.csv", index=False, **saving)
        code, said, errors = cli("predict", "m.npz", "new.csv", "--out", "p.parquet", *options)
        return (pd.read_parquet("p.parquet"), said) if code == 0 else (None, errors)

    return of


@pytest.fixture
def fitted(here, cli):
    workbook(here / "d.xlsx", {"s": [list(TABLE), *TABLE.to_numpy().tolist()]})
    assert cli("fit", "d.xlsx", "--method", "bp2", "--out", "m.npz")[0] == 0


@pytest.mark.parametrize(
    "new",
    [
        TABLE.assign(cooled=TABLE["cooled"].map({True: "TRUE", False: "FALSE"})),
        TABLE.assign(cooled=TABLE["cooled"] * 1),
        TABLE.assign(metal=TABLE["metal"].str.lower()),
        TABLE.assign(metal=TABLE["metal"].replace("Zinc", "Ｚｉｎｃ")),
        TABLE.rename(columns=str.upper),
    ],
)
def test_what_is_unambiguous_is_matched(fitted, predict, new):
    answer, said = predict(new)
    np.testing.assert_allclose(answer["prediction"], TABLE["life"], atol=1)
    assert set(answer["warning"]) == {""}
    assert "warning" not in said


def test_words_for_true_and_false_match_a_models_ones_and_zeros(cli, predict):
    TABLE.assign(cooled=TABLE["cooled"] * 1).to_csv("d.csv", index=False)
    cli("fit", "d.csv", "--method", "bp2", "--out", "m.npz")
    np.testing.assert_allclose(predict(TABLE)[0]["prediction"], TABLE["life"], atol=1)


def test_categories_that_differ_in_case_alone_are_never_guessed_between(cli, predict):
    TABLE.replace("Brass", "steel").to_csv("d.csv", index=False)
    cli("fit", "d.csv", "--method", "bp2", "--out", "m.npz")
    answer, _ = predict(TABLE[:3].assign(metal=["Steel", "steel", "STEEL"]))
    assert answer["warning"].tolist() == ["", "", "unseen category: metal"]


def test_odd_rows_are_marked_and_counted(fitted, predict):
    new = TABLE[:6].astype(object)
    new.loc[1, "metal"], new.loc[2, "a"], new.loc[3, "b"] = "Gold", 5000, -8
    new.loc[4, ["a", "b", "metal"]], new.loc[5, ["a", "b"]] = None, [None, 11]
    answer, said = predict(new)
    far = "far outside the training range"
    assert answer["warning"].tolist() == [
        *("", "unseen category: metal", f"{far}: a", f"{far}: b", "most cells are empty", "")
    ]
    assert "4 of 6 rows have a warning" in said
    assert f"{far} (2)" in said
    assert load_model("m.npz").predict(new)["warning"].tolist() == answer["warning"].tolist()


@pytest.mark.parametrize(
    ("column", "cell", "error", "warning"),
    [
        (
            "metal",
            "钢",
            "'metal' holds 钢, but the model knows only Brass",
            "unseen category: metal",
        ),
        ("b", None, "'b' is empty in every row", "empty column: b"),
    ],
)
def test_a_useless_column_is_an_error(fitted, predict, column, cell, error, warning):
    new = TABLE.assign(**{column: cell})
    assert error in predict(new)[1]
    with pytest.raises(UserError, match=error):
        load_model("m.npz").predict(new)
    assert set(predict(new, "--lenient")[0]["warning"]) == {warning}
    assert predict(new[:1])[0]["warning"].tolist() == [warning]


def test_an_estimator_warns_and_goes_on():
    estimator = GAPSORegressor("bp1", epochs=5).fit(TABLE.iloc[:, :-1], TABLE["life"])
    with pytest.warns(UserWarning, match=r"60 of 60 rows.*unseen category"):
        assert len(estimator.predict(TABLE.iloc[:, :-1].assign(metal="Gold"))) == 60


@pytest.mark.parametrize("numbered", [True, False])
@pytest.mark.parametrize("columns", ["a b c", "a b c strength", "n a b c", "n a b c strength"])
def test_without_a_header_no_feature_is_shifted(cli, predict, numbered, columns):
    table = amounts(60).assign(n=np.arange(1, 61))
    table[["n"] * numbered + ["a", "b", "c", "strength"]].to_csv("d.csv", index=False, header=False)
    cli("fit", "d.csv", "--method", "bp2", "--out", "m.npz")
    answer, _ = predict(table[columns.split()][:6], header=False)
    np.testing.assert_allclose(answer["prediction"], table["strength"][:6], atol=1)


def test_a_blank_column_shifts_no_feature(cli, predict):
    (table := amounts(60)).to_csv("d.csv", index=False, header=False)
    cli("fit", "d.csv", "--method", "bp2", "--out", "m.npz")
    assert "'column 2' is empty" in predict(table.assign(b=None), header=False)[1]
    margin = table.assign(blank=None)[["blank", "a", "b", "c", "strength"]]
    np.testing.assert_allclose(
        predict(margin, header=False)[0]["prediction"], table["strength"], atol=1
    )


@pytest.mark.parametrize("samples", [1, 2, 3, 4, 60])
def test_a_matrix_lies_as_it_did_in_training(here, cli, samples):
    matrix = amounts(60).to_numpy().T
    save_mat("d.mat", {"P": matrix[:3], "T": matrix[3:], "P_new": matrix[:3, ::-1][:, :samples]})
    cli("fit", "d.mat", "--inputs", "P", "--method", "bp2", "--out", "m.npz")
    assert cli("predict", "m.npz", "d.mat", "--inputs", "P_new", "--out", "p.csv")[0] == 0
    answer = pd.read_csv("p.csv")
    np.testing.assert_allclose(answer["prediction"], matrix[3, ::-1][:samples], atol=1)
    assert "T" not in answer


def test_columns_that_cannot_be_told_apart_are_a_question(cli, predict):
    table = pd.DataFrame(np.random.default_rng(0).random((60, 5)).round(3))
    table.to_csv("d.csv", index=False, header=False)
    cli("fit", "d.csv", "--ignore", 2, "--method", "bp1", "--out", "m.npz")
    assert "columns 1," in predict(table.iloc[:, :4], header=False)[1]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("labels", [("1.10", "1.20", "3"), ("0.5", "1", "2")])
def test_labels_come_back_as_written(here, cli, labels, suffix):
    table = blobs(labels=labels).rename(columns={"kind": "label"})
    table.to_csv("d.csv", index=False)
    cli("fit", "d.csv", "--method", "bp2", "--out", "m.npz")
    assert cli("predict", "m.npz", "d.csv", "--out", f"p.{suffix}")[0] == 0
    readers = {
        "csv": pd.read_csv,
        "xlsx": lambda *a, **k: pd.read_excel(*a, **k, engine="calamine"),
    }
    answer = (
        readers[suffix](f"p.{suffix}", dtype=str)
        if suffix in readers
        else pd.read_parquet("p.parquet")
    )
    assert set(answer["prediction"]) == set(answer["label"]) == set(labels)


def spectra(rows, columns):
    """Mixtures of ten peaks; the target is the share of the faintest."""
    rng, wavelengths = np.random.default_rng(0), np.linspace(0, 1, columns)
    peaks = (
        np.exp(-(((wavelengths - rng.random((10, 1))) / 0.03) ** 2))
        * np.geomspace(1, 0.1, 10)[:, None]
    )
    shares = rng.random((rows, 10))
    table = pd.DataFrame(shares @ peaks + rng.normal(0, 0.01, (rows, columns)))
    return table.add_prefix("w").assign(target=shares[:, -1])


def test_the_defaults_cope_with_spectra(here, cli):
    table = spectra(80, 5000)
    table[:60].round(4).to_csv("d.csv", index=False)
    assert cli("fit", "d.csv", "--out", "m.npz")[0] == 0
    errors = load_model("m.npz").predict(table[60:])["prediction"] - table["target"][60:]
    assert errors.std() < 0.5 * table["target"].std()


def test_the_widest_table_is_planned_by_default(here):
    np.savetxt(
        "d.csv", np.c_[np.random.default_rng(0).random((9, 19_999)), np.arange(9) % 2], "%.5f", ","
    )
    assert open_request([here / "d.csv"], {}, None).plan.manifest.total == 150


def test_components_span_what_scikit_learn_finds():
    from sklearn.decomposition import PCA

    inputs = spectra(30, 200).to_numpy().T
    projection, mean = principal_components(inputs, 5)
    ours, theirs = inputs.T @ projection - mean, PCA(5).fit_transform(inputs.T)
    np.testing.assert_allclose(np.abs(np.corrcoef(ours.T, theirs.T).diagonal(5)), 1, atol=1e-6)
    np.testing.assert_allclose(ours.mean(0), 0, atol=1e-9)


def test_test_rows_change_no_component(here):
    table = spectra(40, 1001)
    content = study(splits=1, seeds=1, data=[{"path": "d.parquet"}], methods=[QUICK_PLUS])
    table.to_parquet("d.parquet")
    before = run(content, "before")
    table.iloc[before.predictions["row"] - 1] *= 3
    table.to_parquet("d.parquet")
    after = run(content, "after").model()
    assert len(after.encoder.projection_mean) == 27
    np.testing.assert_array_equal(after.committee.weights, before.model().committee.weights)
