import csv
import io

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import blobs, read
from swarmstudy import UserError, limits
from swarmstudy.data.reading.formats import text as text_format

CLEAN = blobs(30).to_csv(index=False, lineterminator="\n")
HEAD, *BODY = CLEAN.splitlines()


@pytest.fixture
def reading(tmp_path):
    def of(text, encoding="utf-8", **options):
        text = text if isinstance(text, str) else "\n".join(text)
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return read(tmp_path / "t.csv", **options)

    return of


def with_column(values, name="extra", first=True):
    rows = zip([name, *values], [HEAD, *BODY], strict=True)
    return [f"{cell},{row}" if first else f"{row},{cell}" for cell, row in rows]


SAME = {
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces and decimal commas": CLEAN.replace(",", "  ").replace(".", ","),
    "uneven tabs": CLEAN.replace(",", "\t").replace("\t", "\t\t", 5),
    "padded": CLEAN.replace(",", " , "),
    "chinese commas": CLEAN.replace(",", "，"),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": ["Table 1: measurements, 2024", "", HEAD, *BODY],
    "padded title": ["实验数据,,,", "Samples:,30,,", ",,,", HEAD, *BODY],
    "units row": [HEAD, "mm,mm,kg,", *BODY],
    "dashes for units": [HEAD, "-,-,,-", *BODY],
    "empty rows": [HEAD, *BODY[:9], "", ",,,", *BODY[9:], "", ""],
    "footer": [HEAD, *BODY, "", "Source: our laboratory"],
    "total": [HEAD, *BODY, "Total,12.5,3.1,30"],
    "header again": [HEAD, *BODY[:9], HEAD, *BODY[9:]],
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "notes beside": [HEAD, BODY[0] + ",,checked twice", *BODY[1:]],
    "notes column": with_column(["", "odd", *[""] * 28], "备注", first=False),
    "no header": BODY,
    "pandas index": with_column(range(30), ""),
    "r row names": [HEAD, *with_column(range(1, 31))[1:]],
    "shuffled row numbers": with_column(np.random.default_rng(0).permutation(30), "n"),
    "text id": with_column([f"S{n:03d}" for n in range(30)]),
    "sparse id": with_column(range(1000, 1210, 7), "patient_id"),
    "dates": with_column([f"2024-01-{n % 9 + 1:02d}" for n in range(30)]),
    "unicode minus": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_reads_like_the_clean_one(reading, name):
    data, expected = reading(SAME[name]).data, blobs(30)
    np.testing.assert_array_equal(data.features, expected[["u", "v", "w"]])
    assert [data.schema.labels[code] for code in data.truth] == expected["kind"].tolist()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_chinese_encodings(reading, encoding):
    rows = [
        "类别,色泽,密度",
        *(f"{'是否'[n % 2]},{['青绿', '乌黑', '浅白'][n % 3]},0.{n + 11}" for n in range(15)),
    ]
    facts = reading(rows, encoding).facts()
    assert facts["target"] == "类别"
    assert facts["classes"] == {"否": 7, "是": 8}
    assert facts["categorical"] == ["色泽"]


def test_our_pyarrow_can_blank_cells_in_a_slice_of_text():
    """Every column is such a slice. Before version 24, its last cells came from stray memory."""
    column = pa.array(["x" * 999, "1.5", "?", "2.25"], pa.large_string())[1:]
    blanked = pc.if_else([False, True, False], None, column)
    blanked.validate(full=True)
    assert blanked.to_pylist() == ["1.5", None, "2.25"]


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    rows=st.integers(12, 40),
    columns=st.integers(1, 6),
    delimiter=st.sampled_from(",;\t| "),
    comma=st.booleans(),
    header=st.booleans(),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gb18030"]),
    labels=st.sampled_from(
        [
            ("1", "2"),
            ("0.1", "0.9"),
            ("hid", "hId"),
            ("正常", "故障"),
            ("a, b", 'c "d"'),
            ("-", "+"),
            ("None", "x y"),
        ]
    ),
    missing=st.sampled_from(["", "?", "NA"]),
)
def test_random_tables_in_random_dialects_read_back_equal(
    tmp_path_factory,
    seed,
    rows,
    columns,
    delimiter,
    comma,
    header,
    quoting,
    newline,
    encoding,
    labels,
    missing,
):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, columns)) * 10.0 ** rng.integers(-7, 8, columns)
    values[rng.integers(1, rows), rng.integers(columns)] = np.nan
    missing = missing or "?" * (delimiter == " ")
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=newline)
    writer.writerows([[*(f"特征{n}" for n in range(columns)), "结果"]] * header)
    for number, row in enumerate(values.tolist()):
        cells = [missing if np.isnan(v) else repr(v).replace(".", ".,"[comma]) for v in row]
        writer.writerow([*cells, labels[number % 2]])
    path = tmp_path_factory.getbasetemp() / "dialect.txt"
    path.write_bytes(text.getvalue().encode(encoding))
    data = read(path).data
    np.testing.assert_array_equal(data.features, values)
    assert [data.schema.labels[code] for code in data.truth] == [labels[n % 2] for n in range(rows)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            [HEAD, *BODY[:4], "1.5,oops,2,a", *BODY[4:]],
            r"row 6, column 2 \('v'\): 'oops' is not a number",
        ),
        ([HEAD, *BODY, "1.5,inf,2,a"], "'inf' is not a number"),
        ([HEAD, "1.5,2,a", *BODY], "row 2: 3 cells, where the table has 4"),
        ([HEAD, *BODY[:3], "1,5,2,3,a", *BODY[3:]], "row 5: 'a' lies past"),
        ([HEAD, *BODY[:3], '1,2,3,"a', *BODY[3:]], "row 5: a quotation mark"),
        (["oops,1,2,a", *BODY], "--header or --no-header"),
        (["class,v,w,label", *BODY], "'class'.*'label'.*--target"),
        ([HEAD, *BODY[::3]], "one class only"),
        ([HEAD, *BODY[:3]], "too few rows"),
        ([HEAD], "too few rows"),
        ("", "empty"),
        ("a\0b\0\0\x01" * 9, "not text"),
        (with_column([f"{n * 1.5} kg" for n in range(30)]), "number with a unit"),
        (["x;kind", *(f"{n + 1},{n + 100};{n % 2}" for n in range(9))], "--decimal"),
        (["x,rings", *(f"{n}.5,{int(n**0.5 * 2) + 1}" for n in range(200))], "--task"),
    ],
)
def test_doubt_and_damage_get_a_message_that_names_the_cause(reading, text, message):
    with pytest.raises(UserError, match=message):
        reading(text)


def test_thousands_per_cents_and_the_decimal_option(reading):
    rows = ["a;b;kind", *(f"{n + 1},{n + 100};{n}%;{n % 2}" for n in range(9))]
    assert reading(rows, decimal=",").data.features[1].tolist() == [2.101, 0.01]
    assert reading(rows, decimal=".").data.features[1].tolist() == [2101, 0.01]
    european = ["a;b;kind", *(f"{n + 1}.{n + 100};{n},5;{n % 2}" for n in range(9))]
    assert reading(european).data.features[1].tolist() == [2101, 1.5]


@pytest.mark.parametrize(
    "labels", [("10", "20", "30"), ("0.1", "0.9"), ("01", "02"), ("1.0", "2.0")]
)
def test_numeric_labels_come_back_as_written(reading, labels):
    assert reading(blobs(30, labels=labels).to_csv(index=False)).data.schema.labels == labels


def test_one_hot_columns_are_one_target(reading):
    rows = [
        f"  {n}.5  {n * n}  " + " ".join(f"{v:.1f}" for v in np.eye(3)[n % 3]) for n in range(15)
    ]
    facts = reading(rows).facts()
    assert facts["features"] == 2
    assert facts["classes"] == {"1": 5, "2": 5, "3": 5}


def test_continuous_targets_mean_regression_and_options_override(reading):
    assert reading(CLEAN, target="w").facts()["task"] == "regression"
    several = reading(CLEAN, target=[1, "v"], ignore="kind")
    assert several.data.truth.shape == (30, 2)
    assert several.facts()["ignored"] == ["kind"]
    numbered = blobs(30, labels=(1, 2, 3)).to_csv(index=False)
    assert reading(numbered, task="regression").data.schema.labels is None
    assert reading(with_column(range(30)), keep="extra").facts()["features"] == 4
    with pytest.raises(UserError, match="Did you mean 'kind'"):
        reading(CLEAN, target="knid")


def test_a_few_valued_column_with_frequent_words_is_categorical(reading):
    doors = [["2", "3", "4", "5more"][n % 4] for n in range(30)]
    assert reading(with_column(doors)).data.schema.features[0].categories == (
        "2",
        "3",
        "4",
        "5more",
    )


def test_an_all_text_table_finds_its_header_or_its_absence(reading):
    rows = [f"{'ab'[n % 2]},{'xyz'[n % 3]},{'pq'[n % 2]}" for n in range(20)]
    assert reading(rows).facts()["rows"] == reading(["one,two,three", *rows]).facts()["rows"] == 20


def test_wavelengths_are_a_header(reading):
    rows = [
        ",".join([*map(str, np.random.default_rng(n).random(5)), "ab"[n % 2]]) for n in range(20)
    ]
    assert reading(["400,410,420,430,440,variety", *rows]).facts()["classes"] == {"a": 10, "b": 10}


def test_missing_cells_and_labels_are_counted(reading):
    result = reading([HEAD, "1,?,3,", "1,,NA,a", *BODY])
    assert result.facts()["missing"] == 2
    assert result.unlabelled == 1
    assert result.data.row_numbers[0] == 2


def test_files_stack_by_name_and_a_test_file_comes_last(tmp_path):
    table = blobs(30)
    table[:20].to_csv(tmp_path / "a.csv", index=False)
    table[20:][["w", "kind", "u", "v"]].to_csv(tmp_path / "b.csv", index=False)
    table.rename(columns={"u": "z"}).to_csv(tmp_path / "c.csv", index=False)
    data = read(tmp_path / "a.csv", test_path="b.csv").data
    np.testing.assert_array_equal(data.features, table[["u", "v", "w"]])
    assert data.fixed_test == 10
    for other, message in ("c.csv", r"names differ \(u, z\)"), ("a.csv", "twice"):
        with pytest.raises(UserError, match=message):
            read(tmp_path / "a.csv", test_path=other)


@pytest.mark.parametrize("limit", ["FILE_BYTES", "TABLE_CELLS", "COLUMNS", "CATEGORIES", "CLASSES"])
def test_input_past_a_limit_is_refused(reading, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(UserError, match="limit"):
        reading(with_column("pqr" * 10))


def test_labels_that_differ_only_in_their_spaces_are_one_class(here):
    labels = ["type a", "type\u00a0a", "type  a", "type b", "type\u3000b"] * 3
    rows = [f"{number / 7:.3f},{label}" for number, label in enumerate(labels)]
    (here / "d.csv").write_text("\n".join(["x,class", *rows]), "utf-8")
    assert read(here / "d.csv").facts()["classes"] == {"type a": 9, "type b": 6}


def test_names_cannot_steer_the_terminal(here):
    blobs(labels=("\x1b[31ma", "b")).to_parquet("d.parquet")
    assert "classes:  [31ma (45), b (45)" in read(here / "d.parquet").describe("d")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "UTF8", "big5", "utf-16-le", "cp936"])
def test_a_named_encoding_is_used_as_it_is(tmp_path, encoding):
    (tmp_path / "t.csv").write_text(CLEAN.replace("kind", "類別"), encoding)
    assert read(tmp_path / "t.csv", encoding=encoding).facts()["target"] == "類別"


@pytest.mark.parametrize(
    ("encoding", "message"),
    [("ascii", "not text in ascii"), ("gkb", "no text encoding"), ("hex", "no text encoding")],
)
def test_a_wrong_encoding_is_named(tmp_path, encoding, message):
    (tmp_path / "t.csv").write_text(CLEAN.replace("kind", "类别"), "utf-8")
    with pytest.raises(UserError, match=message):
        read(tmp_path / "t.csv", encoding=encoding)


@given(
    rows=st.lists(st.lists(st.text('a1 ,"\n类', max_size=3), min_size=3, max_size=3), max_size=6),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_arrow_splits_as_the_standard_library_does(rows, quoting):
    text = io.StringIO()
    csv.writer(text, quoting=quoting).writerows(rows := [["x", "y", "z"], *rows])
    if grid := text_format._split_regular("t", text.getvalue(), ",", '"'):
        assert grid.rows(np.arange(len(rows))) == [[cell.strip() for cell in row] for row in rows]
    else:
        assert ' "' in text.getvalue() or any("\n" in cell for row in rows for cell in row)


@pytest.mark.parametrize(
    ("names", "labels", "encoding"),
    [
        (["Δt", "m²"], ["1", "2"], "utf-8"),
        (["Größe"], ["±5%", "β"], "utf-8"),
        (["‰", "Ⅱ"], ["é", "类别"], "utf-8"),
        (["Δt", "转速"], ["故障", "正常"], "gbk"),
        (["Größe"], ["gut", "übel"], "cp1252"),
    ],
)
def test_units_and_symbols_come_back_as_written(here, names, labels, encoding):
    rows = [",".join([f"{n / 7:.3f}"] * len(names) + [labels[n % 2]]) for n in range(15)]
    (here / "d.csv").write_text("\n".join([",".join([*names, "class"]), *rows]), encoding)
    schema = read(here / "d.csv").data.schema
    assert [column.name for column in schema.features] == names
    assert set(schema.labels) == set(labels)
