"""Tables that lie in several places, on their side, or above something else."""

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from helpers import amounts, read, save_mat, workbook
from swarmstudy import UserError
from swarmstudy.data.reading.assemble import read_dataset
from swarmstudy.data.reading.options import DataOptions

TABLE = amounts()
X, Y = TABLE[["a", "b", "c"]].to_numpy(), TABLE[["strength"]].to_numpy()
HEAD, BODY = list(TABLE.columns), TABLE.to_numpy().tolist()
SCALED = ((TABLE - TABLE.min()) / (TABLE.max() - TABLE.min())).round(3).to_numpy().tolist()
CLASSES = np.arange(40) % 3


def assert_is_the_table(loaded, test_rows=0, rows=slice(None)):
    np.testing.assert_array_equal(loaded.data.features, X[rows])
    np.testing.assert_array_equal(loaded.data.truth, Y[rows])
    assert loaded.data.fixed_test == test_rows


def book(here, sheets, **options):
    sheets = {
        name: np.asarray(r).tolist() if isinstance(r, np.ndarray) else r
        for name, r in sheets.items()
    }
    return read(workbook(here / "d.xlsx", sheets, corner=(0, 0)), **options)


def files(here, contents, path, **options):
    for name, matrix in contents.items():
        if name.endswith(".mat"):
            save_mat(name, matrix)
        else:
            np.savetxt(name, matrix, "%.10g", ",")
    return read_dataset(DataOptions(path=path, **options), here)


@pytest.fixture(params=["xlsx", "csv"])
def sheet(request, here):
    """Rows of cells, as a workbook and as the CSV that Excel makes of it."""

    def of(rows, /, **options):
        if request.param == "xlsx":
            return book(here, {"s": rows}, **options)
        width = max(map(len, rows))
        lines = (",".join(map(str, [*row, *[""] * (width - len(row))])) for row in rows)
        (here / "d.csv").write_text("\n".join(lines), "utf-8")
        return read(here / "d.csv", **options)

    return of


@pytest.mark.parametrize(
    ("sheets", "options", "test_rows"),
    [
        ({"输入": X, "输出": Y}, {}, 0),
        ({"Y": [["strength"], *Y.tolist()], "X": X}, {}, 0),
        ({"one": X, "two": Y}, {"sheet": "one", "target_sheet": 2}, 0),
        ({"one": X.T, "two": Y.T}, {"sheet": 1, "target_sheet": 2, "samples": "columns"}, 0),
        ({"训练集": [HEAD, *BODY[:30]], "测试集": [HEAD, *BODY[30:]]}, {}, 10),
        ({"p": [HEAD, *BODY[:30]], "q": BODY[30:]}, {"test_sheet": "q"}, 10),
        (
            {"p": BODY[:30], "q": BODY[30:]},
            {"sheet": 1, "test_path": "d.xlsx", "test_sheet": 2},
            10,
        ),
        ({"训练输入": X[:30], "训练输出": Y[:30], "测试输入": X[30:], "测试输出": Y[30:]}, {}, 10),
        (
            {"a": X[:30], "b": Y[:30], "c": X[30:], "d": Y[30:]},
            {"sheet": "a", "target_sheet": "b", "test_sheet": "c", "test_target_sheet": "d"},
            10,
        ),
        ({"2023": [HEAD, *BODY[:25]], "2024": [HEAD, *BODY[25:]]}, {"sheet": ["2023", "2024"]}, 0),
        ({"s": [HEAD, *BODY]}, {"test_rows": "32-"}, 10),
    ],
)
def test_sheets_of_targets_and_test_rows(here, sheets, options, test_rows):
    assert_is_the_table(book(here, sheets, **options), test_rows)


@pytest.mark.parametrize("version", ["5", "7.3"])
@pytest.mark.parametrize(
    ("variables", "options", "test_rows"),
    [
        ({"P": X[:30].T, "T": Y[:30].T, "P_test": X[30:].T, "T_test": Y[30:].T}, {}, 10),
        ({"Xtrain": X[:37], "ytrain": Y[:37], "Xtest": X[37:], "ytest": Y[37:]}, {}, 3),
        (
            {
                "input_train": X[:38].T,
                "output_train": Y[:38].T,
                "input_test": X[38:].T,
                "output_test": Y[38:].T,
            },
            {},
            2,
        ),
        ({"train": np.c_[X, Y][:30], "test": np.c_[X, Y][30:]}, {}, 10),
        (
            {"A": X[:30].T, "B": Y[:30].T, "C": X[30:].T, "D": Y[30:].T},
            {"inputs": "A", "target": "B", "test_inputs": "C", "test_target": "D"},
            10,
        ),
        (
            {"a": X[:, :1], "b": X[:, 1:2], "c": X[:, 2:], "z": Y},
            {"inputs": list("abc"), "target": "z"},
            0,
        ),
        ({"M": np.c_[Y, X]}, {"target": "1", "ignore": []}, 0),
    ],
)
def test_variables_of_targets_and_test_rows(here, version, variables, options, test_rows):
    save_mat("d.mat", variables, version)
    assert_is_the_table(read(here / "d.mat", **options), test_rows)


def test_sparse_targets_are_classes(here):
    hot = scipy.sparse.csc_array(np.eye(3)[CLASSES].T)
    save_mat("d.mat", {"P": X.T, "T": hot})
    data = read(here / "d.mat").data
    np.testing.assert_array_equal(data.features, X)
    assert data.truth.tolist() == CLASSES.tolist()


@pytest.mark.parametrize(
    ("contents", "path", "options", "test_rows"),
    [
        ({"d_X.csv": X, "d_Y.csv": Y}, ["d_Y.csv", "d_X.csv"], {}, 0),
        ({"p.csv": X, "q.csv": Y.T}, "p.csv", {"target_path": "q.csv"}, 0),
        ({"a.mat": {"P": X.T}, "b.mat": {"T": Y.T}}, ["a.mat", "b.mat"], {}, 0),
        ({"a.mat": {"M": X.T}, "b.mat": {"N": Y.T}}, "a.mat", {"target_path": "b.mat"}, 0),
        ({"a": X[:, 0], "b": X[:, 1], "c": X[:, 2], "z": Y}, list("abc"), {"target_path": "z"}, 0),
        ({"a": X[:, 0], "b": X[:, 1:], "z": Y}, list("zab"), {"join": "columns", "target": "z"}, 0),
        ({"a": np.c_[X, Y][:20], "b": np.c_[X, Y][20:]}, list("ab"), {}, 0),
        (
            {"data": np.c_[X, Y][:25], "more_labels": np.c_[X, Y][25:]},
            ["data", "more_labels"],
            {},
            0,
        ),
        ({"a": X[:20], "b": X[20:], "z": Y}, list("ab"), {"target_path": "z"}, 0),
        (
            {"x_train": X[:30], "y_train": Y[:30], "x_test": X[30:], "y_test": Y[30:]},
            ["x_test", "x_train", "y_test", "y_train"],
            {},
            10,
        ),
        (
            {"a": X[:30], "b": Y[:30], "c": X[30:], "d": Y[30:]},
            "a",
            {"target_path": "b", "test_path": "c", "test_target_path": "d"},
            10,
        ),
    ],
)
def test_one_variable_a_file(here, contents, path, options, test_rows):
    assert_is_the_table(files(here, contents, path, **options), test_rows)


@pytest.mark.parametrize(
    ("contents", "path", "options", "message"),
    [
        ({"a": X, "b": np.eye(3)[CLASSES] - 5}, list("ab"), {}, "--join.*--target-path"),
        ({"a": X, "b": Y}, list("ab"), {}, "--join.*--target-path"),
        ({"a": X[:, 0], "b": X[:, 1]}, list("ab"), {}, "--join"),
        ({"a": X, "b": Y[1:]}, "a", {"target_path": "b"}, r"a \(40 rows\) and b \(39\)"),
        (
            {"a": X, "b": Y, "c": X[:9]},
            "a",
            {"target_path": "b", "test_path": "c"},
            "--test-target",
        ),
        ({"a": X}, "a", {"target_path": "a"}, "twice"),
        ({"a": X}, "a", {"rows": "1-30", "test_rows": "25-40"}, "none of those in 'rows'"),
        ({"a": X}, "a", {"rows": "50-60"}, "last row is 40"),
        ({"a": X}, "a", {"rows": "9-2"}, "such as 2-33"),
        ({"a": X}, "a", {"target": "2-9"}, "positions from 1 to 3"),
        ({"a": X}, "a", {"test_sheet": 2}, "does not apply"),
        ({"d.mat": {"X": np.ones((2, 2, 40)), "Y": Y}}, "d.mat", {}, "'X' is no matrix"),
        ({"a": X.T}, "a", {}, "--samples"),
        ({"d.mat": {"X": X, "Y": np.ones((40, 2, 2))}}, "d.mat", {}, "'Y' is no matrix"),
    ],
)
def test_doubt_about_files_names_the_option(here, contents, path, options, message):
    with pytest.raises(UserError, match=message):
        files(here, contents, path, **options)


def test_targets_in_another_file_must_be_of_the_same_samples(here):
    table = TABLE.assign(id=[f"S{n}" for n in range(40)], other=X[:, 0] ** 2)
    table[["id", "a", "b", "c"]].to_csv("p.csv", index=False)
    table[["id", "other", "strength"]].to_csv("q.csv", index=False)
    loaded = read(here / "p.csv", target_path="q.csv", target="strength")
    assert_is_the_table(loaded)
    assert "other" in loaded.facts()["ignored"]
    assert read(here / "p.csv", target_path="q.csv").facts()["target"] == ["other", "strength"]
    table[["id", "strength"]][::-1].to_csv("q.csv", index=False)
    with pytest.raises(UserError, match=r"q\.csv, row 2, column 1 \('id'\) differs"):
        read(here / "p.csv", target_path="q.csv")


def test_an_empty_cell_among_lone_targets_shifts_nothing(here):
    targets = [[""] if row == 5 else each for row, each in enumerate(Y.tolist())]
    loaded = book(here, {"X": X, "Y": targets})
    assert_is_the_table(loaded, rows=np.arange(40) != 5)


def test_what_is_not_used_is_named(here):
    with pytest.raises(UserError, match=r"'one' \(40 × 3\), 'two' \(40 × 1\).*--target-sheet"):
        book(here, {"one": X, "two": Y})
    sheets = {"train": [HEAD, *BODY], "test": X[:9], "说明": [["read me"]], "empty": []}
    assert book(here, sheets).notes == ["d.xlsx: read 'train'; not used: 'test', '说明'"]
    save_mat("d.mat", {"P": X.T, "T": Y.T, "P_test": X[:9].T, "cube": np.ones((2, 2, 2))})
    (note,) = read(here / "d.mat").notes
    assert note == "d.mat: read 'P', 'T' (target); not used: 'P_test', 'cube'"


def test_a_frames_index_is_a_column(here):
    labelled = TABLE[["a", "b", "c"]].assign(label=np.array(list("pqr"))[CLASSES])
    labelled.set_index("label").to_parquet("d.parquet")
    assert read(here / "d.parquet").data.truth.tolist() == CLASSES.tolist()
    labelled.set_index("label").rename_axis("kind").to_parquet("d.parquet")
    with pytest.raises(UserError, match=r"index.*'kind'.*--target"):
        read(here / "d.parquet")
    TABLE.set_axis(pd.Index(np.arange(40) * 1.5, name="depth")).to_parquet("d.parquet")
    assert_is_the_table(loaded := read(here / "d.parquet"))
    assert loaded.ignored == [("depth", "the index")]


def test_a_position_is_the_files_own(sheet):
    rows = [["", *x, "", *y, 7 * y[0] ** 2] for x, y in zip(X.tolist(), Y.tolist(), strict=True)]
    assert_is_the_table(sheet(rows, target=6, ignore="7-"))
    assert sheet(rows, target="6-7").facts()["target"] == ["column 6", "column 7"]
    assert sheet(rows, target=6, ignore="3-5,7").facts()["ignored"] == [
        f"column {n}" for n in (3, 4, 7)
    ]
    with pytest.raises(UserError, match=r"column 5 of d\.\w+ is blank"):
        sheet(rows, target=5)
    rows[8][3] = "oops"
    with pytest.raises(UserError, match="row 9, column 4"):
        sheet(rows)


@pytest.mark.parametrize("names", [True, False])
def test_samples_in_columns(sheet, names):
    rows = [[name] * names + column.tolist() for name, column in TABLE.items()]
    assert_is_the_table(loaded := sheet(rows, samples="columns"))
    assert loaded.facts()["target"] == ("strength" if names else "column 4")
    with pytest.raises(UserError, match="--samples columns"):
        sheet(rows)


def test_samples_in_the_columns_of_parquet(here):
    TABLE.T.add_prefix("S").to_parquet("d.parquet")
    assert_is_the_table(loaded := read(here / "d.parquet", samples="columns"))
    assert loaded.facts()["target"] == "strength"


STATISTICS = TABLE.agg(["max", "min", "mean", "std", "median"]).round(2).to_numpy().tolist()
NAMES = ["最大值", "Min", "平均值", "标准差：", "Median"]
NUMBERED = [["no", *HEAD], *([f"S{n}", *row] for n, row in enumerate(BODY))]
NAMED_STATISTICS = [[name, *row] for name, row in zip(NAMES, STATISTICS, strict=True)]
BELOW = {
    "named statistics": [*NUMBERED, *NAMED_STATISTICS],
    "statistics first": [NUMBERED[0], *NAMED_STATISTICS, *NUMBERED[1:]],
    "bare statistics first": [HEAD, *STATISTICS[:2], *BODY],
    "limits": [*NUMBERED, ["上限", 10, 10, 10, 40], ["下限", 0, 0, 0, 0]],
    "subtotals": [*NUMBERED[:21], ["小计", 1, 2, 3, 4], *NUMBERED[21:], ["小计", 5, 6, 7, 8]],
    "bare statistics": [HEAD, *BODY, *STATISTICS],
    "one bare mean": [HEAD, *BODY, [], STATISTICS[2]],
    "statistics under other names": [*NUMBERED, ["x̄", *STATISTICS[2]], ["σ", *STATISTICS[3]]],
    "names in the margin": [["", *row] for row in [HEAD, *BODY]] + NAMED_STATISTICS,
    "a normalised copy": [HEAD, *BODY, [], [], ["归一化"], HEAD, *SCALED],
    "an untitled copy": [*BODY, [], *SCALED],
    "a copy straight under a title": [HEAD, *BODY, ["normalised"], *SCALED[:20]],
    "a copy with no gap": [HEAD, *BODY, *SCALED],
    "a mean under the target": [HEAD, *BODY, ["", "", "", 11.8]],
    "a score below": [HEAD, *BODY, [], ["", "", "R2", 0.98]],
    "pandas' description": [
        *NUMBERED,
        *TABLE.describe().round(4).reset_index().to_numpy().tolist(),
    ],
    "a wider table": [HEAD, *BODY, [], [*HEAD, "old"], *([*row, 1.5] for row in BODY[:8])],
    "a narrower table": [HEAD, *BODY, [], ["rate", 0.1], ["epochs", 100]],
    "another header": [HEAD, *BODY, [], list("wxyz"), *BODY[::-5]],
    "a footer of several cells": [HEAD, *BODY, [], ["by", "Li", "checked", "Wang"]],
}


@pytest.mark.parametrize("name", BELOW)
def test_the_table_ends_where_it_ends(sheet, name):
    assert_is_the_table(loaded := sheet(BELOW[name]))
    assert loaded.notes


def test_a_table_beside_the_first_is_a_question(sheet):
    rows = [[*HEAD, "", *HEAD], *([*a, "", *b] for a, b in zip(BODY, SCALED, strict=True))]
    with pytest.raises(UserError, match=r"columns 6-9.*--ignore"):
        sheet(rows)
    assert_is_the_table(sheet(rows, ignore="6-9"))


@pytest.mark.parametrize("cells", [["mean", "max"], ["low", "average", "high"], ["25%", "50%"]])
def test_categories_named_like_statistics_are_samples(sheet, cells):
    rows = [[cells[number % len(cells)], *row] for number, row in enumerate(BODY)]
    assert sheet([["kind", *HEAD], *rows]).facts()["rows"] == 40


def test_steady_growth_is_no_copy_of_itself(sheet):
    assert sheet([[step, 1.1**step, 1.2**step] for step in range(40)]).facts()["rows"] == 40


def test_blocks_of_one_table_stay_one(sheet):
    assert_is_the_table(sheet([HEAD, *BODY[:20], [], ["batch two"], *BODY[20:]]))
    assert_is_the_table(sheet([["page"], HEAD, *BODY[:20], [], ["page"], HEAD, *BODY[20:]]))


def test_rows_choose_between_tables_and_the_header_is_found_above(sheet):
    rows = [
        list("wxyz"),
        *SCALED[::-7],
        [],
        ["Results"],
        HEAD,
        *BODY[:30],
        [],
        ["Test"],
        HEAD,
        *BODY[30:],
    ]
    with pytest.raises(UserError, match=r"rows 2-7, and a second table in rows 9-53.*--rows"):
        sheet(rows)
    assert_is_the_table(loaded := sheet(rows, rows="11-53"))
    assert loaded.facts()["target"] == "strength"
    assert_is_the_table(sheet(rows, rows="11-40", test_rows="44-53"), 10)
    assert_is_the_table(loaded := sheet(rows, rows=["21-25", "31-35"]), rows=np.r_[10:15, 20:25])
    assert loaded.facts()["target"] == "strength"
    with pytest.raises(UserError, match="--test-rows"):
        sheet(rows[8:])


@given(
    seed=st.integers(0, 10**6),
    rows=st.integers(8, 60),
    levels=st.sampled_from([2, 5, 1000]),
    ordered=st.booleans(),
)
def test_no_sample_is_taken_for_a_statistic_or_a_header(
    tmp_path_factory, seed, rows, levels, ordered
):
    values = np.random.default_rng(seed).integers(0, levels, (rows, 4)) / 4
    values = np.sort(values, axis=0) if ordered else values
    np.savetxt(path := tmp_path_factory.getbasetemp() / "plain.csv", values, "%g", ",")
    options = {"keep": "1-3", "task": "regression"}
    assert len(read(path, **options).data.truth) == rows or not np.ptp(values[:, -1])


@pytest.mark.parametrize(
    ("header", "rows"), [([1, 2, 3, 4], 40), ([0, 1, 2, 3], 39), ([1, 2, 3, 4, 5], 39)]
)
def test_a_header_of_column_numbers(sheet, header, rows):
    assert_is_the_table(sheet([header[:4], *BODY]))
    ratings = np.random.default_rng(0).integers(0, 6, (39, len(header))).tolist()
    assert sheet([header, *ratings]).facts()["rows"] == rows


@pytest.mark.parametrize("note", ["the last column is strength", 2024])
def test_a_note_beside_the_first_row_makes_it_no_header(sheet, note):
    assert sheet([[1.5, 2.5, 7, 9, "", note], *BODY]).facts()["rows"] == 41


def test_a_sample_called_max_stays(sheet):
    rows = [NUMBERED[0], *NUMBERED[1:9], ["Max", *BODY[8]], *NUMBERED[10:]]
    assert_is_the_table(sheet(rows))
    assert_is_the_table(sheet([*NUMBERED[:-1], ["Min", *BODY[-1]]], rows="2-41"))


def test_rows_under_a_title_of_test_are_a_question(sheet):
    with pytest.raises(UserError, match=r"rows 2-31.*--test-rows"):
        sheet([HEAD, *BODY[:30], ["测试样本"], *BODY[30:]])


def test_ids_in_another_order_are_refused_under_any_name(here):
    ids = np.arange(1, 41)[:, None]
    with pytest.raises(UserError, match="different orders"):
        book(here, {"X": np.c_[ids, X], "Y": np.c_[ids, Y][::-1]})


def test_named_test_inputs_take_their_own_targets_and_time_is_no_target(here):
    save_mat("d.mat", {"P": X[:20].T, "T": Y[:20], "P_test": X[20:].T, "T_test": Y[20:]})
    assert_is_the_table(read(here / "d.mat", inputs="P_test"), rows=slice(20, None))
    save_mat("d.mat", {"data": np.c_[X, Y], "t": np.arange(40) / 10, "rate": 0.1})
    assert_is_the_table(loaded := read(here / "d.mat"))
    assert loaded.notes == ["d.mat: read 'data'; not used: 't', 'rate'"]


def test_test_targets_may_lack_the_last_class(here):
    hot = np.eye(3)[CLASSES].T
    save_mat("d.mat", {"P": X.T, "T": hot, "P_test": X[:2].T + 1, "T_test": hot[:2, :2]})
    assert read(here / "d.mat").data.truth.tolist() == [*CLASSES, 0, 1]


def test_a_header_of_wavelengths_alone(sheet):
    spectra = np.random.default_rng(0).random((30, 12)).round(3).tolist()
    assert sheet([np.geomspace(900, 1700, 12).round(1).tolist(), *spectra]).facts()["rows"] == 30


@pytest.mark.parametrize(("columns", "blanks"), [(2, 0.2), (2, 0.5), (4, 0.5)])
@pytest.mark.parametrize("seed", range(6))
def test_samples_with_many_or_only_blank_inputs_are_no_second_table(here, columns, blanks, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(100, columns)).round(2)).add_prefix("x")
    table = table.mask(rng.random(table.shape) < blanks).assign(y=rng.choice(["a", "b"], 100))
    table.to_csv("d.csv", index=False)
    np.testing.assert_array_equal(read(here / "d.csv").data.features, table.drop(columns="y"))
