import numpy as np
import pytest
import xlwt

from helpers import blobs, read, save_mat, workbook
from swarmstudy import UserError, limits

TABLE = blobs(30, labels=(1, 2, 3))
X, Y = TABLE[["u", "v", "w"]].to_numpy(), TABLE[["kind"]].to_numpy(float)
HOT = np.eye(3)[np.arange(30) % 3]
ROWS = [["甲", "乙", "丙", "类别"], *TABLE.to_numpy().tolist()]


def assert_is_the_table(reading):
    np.testing.assert_array_equal(reading.data.features, X)
    assert reading.data.truth.tolist() == [0, 1, 2] * 10
    assert reading.data.schema.labels == ("1", "2", "3")


def test_a_workbook_with_a_title_notes_and_numbers_as_text(tmp_path):
    def clutter(sheet):
        sheet.merge_range("B1:E1", "表 1 故障数据")
        sheet.write("H5", "measured in May")
        sheet.write_string("B4", str(X[0, 0]))

    sheets = {"说明": [["read me"]], "empty": [], "数据": ROWS}
    assert_is_the_table(read(workbook(tmp_path / "a.xlsx", sheets, clutter)))


def test_a_label_merged_down_belongs_to_all_its_rows(tmp_path):
    def merge(sheet):
        sheet.merge_range("E4:E13", "low")
        sheet.merge_range("E14:E33", "high")

    path = workbook(tmp_path / "a.xlsx", {"s": [ROWS[0], *X.tolist()]}, merge)
    assert read(path).facts()["classes"] == {"high": 20, "low": 10}


def test_several_tables_need_a_sheet(tmp_path):
    path = workbook(tmp_path / "a.xlsx", {"train": ROWS[:20], "all": ROWS})
    with pytest.raises(UserError, match=r"'train'.*'all'.*--sheet"):
        read(path)
    assert_is_the_table(read(path, sheet="all"))
    assert_is_the_table(read(path, sheet=2))


def test_a_workbook_too_large_when_unpacked_is_refused(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="1,048,576 rows × 16,384 columns"):
        read(
            workbook(tmp_path / "far.xlsx", {"s": ROWS}, lambda sheet: sheet.write("XFD1048576", 1))
        )
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    with pytest.raises(UserError, match="unpacks"):
        read(workbook(tmp_path / "a.xlsx", {"s": ROWS}))


def test_xls_parquet_and_arff(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("s")
    for (row, column), cell in np.ndenumerate(np.array(ROWS, object)):
        sheet.write(row, column, cell)
    book.save(tmp_path / "a.xls")
    TABLE.to_parquet(tmp_path / "a.parquet")
    head = "% note\n@RELATION r\n@attribute name string\n@attribute 'u 1' real\n@attribute v real\n"
    head += "@attribute w numeric\n@attribute class {1,2,3}\n\n@data\n% note\n"
    for name, gap in ("commas", ","), ("spaces", "  "):
        lines = (gap.join([f"'N {n}x'", *map(str, x), str(n % 3 + 1)]) for n, x in enumerate(X))
        (tmp_path / f"{name}.arff").write_text(head + "\n".join(lines))
    for path in tmp_path.iterdir():
        assert_is_the_table(read(path))


@pytest.mark.parametrize("version", ["5", "7.3"])
@pytest.mark.parametrize(
    ("variables", "options"),
    [
        ({"data": np.c_[X, Y]}, {}),
        ({"data": np.c_[X, Y].T, "n": 30.0}, {}),
        ({"c1": np.c_[Y, X]}, {"target": "1"}),
        ({"irisInputs": X.T, "irisTargets": HOT.T}, {}),
        ({"A": X, "B": Y.T}, {}),
        ({"s": {"X": X, "y": Y}}, {}),
        ({"A": X, "B": HOT, "copy": np.c_[X, HOT]}, {"inputs": "A", "target": "B"}),
    ],
)
def test_mat_files(tmp_path, version, variables, options):
    save_mat(tmp_path / "a.mat", variables, version)
    assert_is_the_table(read(tmp_path / "a.mat", **options))


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"A": X, "B": HOT, "C": X}, r"'A' \(30 × 3\), 'B'.*--inputs"),
        ({"X": X, "Y": Y[:20]}, "same number of samples"),
        ({"spectra": np.random.default_rng(0).random((20, 90))}, "--samples"),
        ({"note": "text"}, "writetable"),
    ],
)
def test_doubtful_mat_files(tmp_path, variables, message):
    save_mat(tmp_path / "a.mat", variables)
    with pytest.raises(UserError, match=message):
        read(tmp_path / "a.mat")


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "mat", "parquet", "arff"])
def test_a_damaged_file_is_named(tmp_path, suffix):
    (tmp_path / f"bad.{suffix}").write_bytes(b"PK\x03\x04 not really" * 30)
    with pytest.raises(UserError, match=f"bad.{suffix}"):
        read(tmp_path / f"bad.{suffix}")
