"""Whose a folder is, which one a study gets, and what may stay in it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import swarmstudy
from helpers import QUICK_BP, blobs, run, save, snapshot, study, troubled
from swarmstudy import UserError
from swarmstudy.store import layout

STORED = Path(__file__).parent / "stored"
SERIAL = "--cluster", "serial", "--no-report"


@pytest.fixture
def quick_default(monkeypatch):
    monkeypatch.setattr("swarmstudy.planning.request.DEFAULT_METHODS", ("bp1",))


def write_data(path, seed=0):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    blobs(20, seed).to_csv(path, index=False)


def folders():
    return sorted(path.name for path in Path("results").iterdir())


def as_release_one(folder):
    """Release 0.1.0 kept no ledger, but a list of the report's files."""
    written = json.loads((folder / layout.LEDGER).read_text())["written"]
    (folder / ".report-files").write_text("\n".join(name for name in written if "/" in name))
    (folder / layout.LEDGER).unlink()
    (folder / "report.docx").unlink(missing_ok=True)


@pytest.mark.parametrize(
    "theirs",
    [
        ["parts/a.txt", "report.html"],
        ["parts/2024-0.parquet"],
        [".lock", "summary.parquet"],
        ["study.json", "parts/a.txt"],
        ["tables/iris-summary.csv"],
    ],
)
def test_a_folder_that_we_did_not_mark_is_refused_untouched(here, cli, theirs):
    for name in theirs:
        (here / "proj" / name).parent.mkdir(parents=True, exist_ok=True)
        (here / "proj" / name).write_text("{}")
    before = snapshot("proj")
    for extra in SERIAL, ["--dry-run"]:
        code, _, errors = cli("run", save(here / "s.toml", study()), "--out", "proj", *extra)
        assert code == 2
        assert "not a study's" in errors
    assert snapshot("proj") == before


def test_a_run_never_replaces_what_it_reads(here):
    run(study(seeds=5), "out")
    (here / "link.parquet").hardlink_to("out/predictions.parquet")
    before = snapshot("out")
    for path in "out/predictions.parquet", "link.parquet":
        data = {"path": path, "target": "truth", "keep": "row"}
        with pytest.raises(UserError, match="would replace"):
            run(study(data=[data]), "out")
    assert snapshot("out") == before


def test_the_users_files_in_our_folder_stay_theirs(here, cli):
    write_data("out/d.csv")
    content = study(data=[{"path": "out/d.csv"}])
    run(content, "out")
    theirs = ["figures/d-scores.png", "tables/d-summary.csv", "parts/1-0.parquet", "report.html"]
    for name in theirs:
        (here / "out" / name).parent.mkdir(exist_ok=True)
        (here / "out" / name).write_text("mine")
    with pytest.raises(UserError, match=r"'report\.html' that is not a study's"):
        run(content | {"seeds": 3}, "out")
    assert cli("report", "out")[0] == 2
    assert (here / "out/report.html").read_text() == "mine"
    (here / "out" / theirs.pop()).unlink()
    run(content | {"seeds": 3}, "out", report=True)
    assert "figures/d-scores_.png" in (here / "out/report.html").read_text("utf-8")
    run(content | {"seeds": 4}, "out")
    left = snapshot("out")
    assert [left[name] for name in theirs] == [b"mine"] * 3
    assert [name for name in left if name.startswith(("figures", "tables"))] == theirs[:2]


def test_a_derived_file_that_the_user_changed_is_kept_aside(here, cli):
    run(study(), "out")
    for number, kept in enumerate(["summary.parquet", "summary-2.parquet"]):
        (here / "out/summary.parquet").write_text(f"mine {number}")
        said = cli("run", save(here / "s.toml", study(seeds=3)), "--out", "out", *SERIAL)[1]
        assert f"is kept as {Path('out/edited', kept)}" in said
        assert pd.read_parquet("out/summary.parquet")["trials"].tolist() == [6]
    assert list(snapshot("out/edited").values()) == [b"mine 1", b"mine 0"]


def test_a_ledger_cannot_name_files_outside_its_folder(here):
    run(study(), "out")
    shutil.copy("out/summary.parquet", "mine.parquet")
    entries = json.loads((here / "out" / layout.LEDGER).read_text())
    entries["written"]["../mine.parquet"] = entries["written"]["summary.parquet"]
    (here / "out" / layout.LEDGER).write_text(json.dumps(entries))
    run(study(seeds=3), "out")
    assert (here / "mine.parquet").exists()


@pytest.mark.parametrize("released", [False, True])
def test_no_derived_file_outlives_the_data_that_it_shows(here, released):
    table, content = blobs(), study(data=[{"path": "d.csv"}])
    table.to_csv("d.csv", index=False)
    run(content, "out", report=True)
    if released:
        as_release_one(here / "out")
    else:
        before = snapshot("out")
        run(content, "out")
        assert snapshot("out") == before
    table.assign(kind=np.random.default_rng(0).permutation(list(table["kind"]))).to_csv(
        "d.csv", index=False
    )
    results = run(content, "out")
    assert not [n for n in snapshot("out") if n.startswith(("figures", "tables", "report", "edit"))]
    assert pd.read_parquet("out/summary.parquet")["mean"][0] == results.summary["mean"][0] < 0.6


def test_an_interrupted_resume_leaves_no_table_of_the_earlier_state(here, monkeypatch):
    (here / "flag").touch()
    content = study(methods=[QUICK_BP, troubled(here, raise_while="flag")])
    run(content, "out")
    (here / "flag").unlink()

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("swarmstudy.report.progress.ProgressDisplay.add", interrupt)
    with pytest.raises(KeyboardInterrupt):
        run(content, "out")
    assert [path.name for path in (here / "out").glob("*.parquet")] == ["trials.parquet"]
    assert (pd.read_parquet("out/trials.parquet")["status"] == "ok").sum() > 4


@pytest.mark.usefixtures("quick_default")
def test_each_data_file_gets_a_folder_and_keeps_it(here, cli, monkeypatch):
    for seed, month in enumerate(["jan", "feb"]):
        write_data(f"work/{month}/data.csv", seed)
    monkeypatch.chdir("work")
    cli("run", "jan/data.csv", *SERIAL)
    january = snapshot("results/data")
    assert f"into {Path('results/data-2')}" in cli("run", "feb/data.csv", "--dry-run")[1]
    cli("run", "feb/data.csv", *SERIAL)
    write_data("feb/data.csv", 2)
    assert "Running 30 of 30" in cli("run", "feb/../feb/data.csv", *SERIAL)[1]
    assert folders() == ["data", "data-2"]
    assert snapshot("results/data") == january

    monkeypatch.chdir(here)
    monkeypatch.chdir((here / "work").rename(here / "moved"))
    shutil.rmtree("results/data")
    assert "already stored" in cli("run", "feb/data.csv", *SERIAL)[1]
    assert folders() == ["data-2"]


@pytest.mark.usefixtures("quick_default")
def test_another_sheet_is_another_source(here, cli):
    with pd.ExcelWriter("book.xlsx", engine="xlsxwriter") as book:
        for seed, month in enumerate(["jan", "feb"]):
            blobs(20, seed).to_excel(book, sheet_name=month, index=False)
    for month in "jan", "feb", "jan":
        cli("run", "book.xlsx", "--sheet", month, *SERIAL)
    assert folders() == ["book", "book-2"]


def test_study_files_and_dicts_of_one_name_stay_apart(here):
    for month in "jan", "feb":
        (here / month).mkdir()
    (here / "results/study/parts").mkdir(parents=True)
    wine = [{"builtin": "wine"}]
    steps = [
        (lambda: save(here / "jan/study.toml", study()), "study-2"),
        (lambda: save(here / "feb/study.toml", study(seeds=3)), "study-3"),
        (lambda: save(here / "jan/study.toml", study(data=wine)), "study-2"),
        (study, "study-4"),
        (lambda: study(data=wine), "study-5"),
        (lambda: study(data=[{"builtin": "moons"}, *wine]), "study-5"),
        (lambda: save(here / "results/study-2/own.toml", study(name="study")), "study-6"),
    ]
    for given, expected in steps:
        assert run(given(), None).folder.name == expected


def test_a_named_folder_is_obeyed_and_its_earlier_study_is_mentioned(here, cli):
    first, second = save(here / "a.toml", study()), save(here / "b.toml", study(root_seed=1))
    cli("run", first, "--out", "out", *SERIAL)
    assert "a.toml. Its trials stay stored" in cli("run", second, "--out", "out", *SERIAL)[1]
    assert "already stored" in cli("run", first, "--out", "out", *SERIAL)[1]


@pytest.mark.usefixtures("quick_default")
@pytest.mark.parametrize("released", [False, True])
def test_a_study_goes_on_in_place_without_its_study_json(here, cli, released):
    write_data("d.csv")
    cli("run", "d.csv", "--out", "mine", *SERIAL)
    if released:
        as_release_one(here / "mine")
    (here / "mine/study.json").write_text("{")
    assert "Delete it" in cli("run", "mine/study.toml", *SERIAL)[2]
    (here / "mine/study.json").unlink()
    assert "already stored" in cli("run", "mine/study.toml", *SERIAL)[1]
    assert not (here / "results").exists()


@pytest.mark.usefixtures("quick_default")
def test_a_released_folder_is_continued_by_its_own_study_only(here, cli):
    for seed, month in enumerate(["jan", "feb"]):
        write_data(f"{month}/data.csv", seed)
    cli("run", "jan/data.csv", *SERIAL)
    run(save(here / "s.toml", study()), None)
    for name in "data", "s":
        as_release_one(here / "results" / name)
    assert f"into {Path('results/data-2')}." in cli("run", "feb/data.csv", "--dry-run")[1]
    write_data("jan/data.csv", 2)
    assert f"into {Path('results/data')}." in cli("run", "jan/data.csv", "--dry-run")[1]
    other = save(here / "jan/s.toml", study(data=[{"builtin": "wine"}]))
    assert f"into {Path('results/s-2')}." in cli("run", other, "--dry-run")[1]
    save(here / "s.toml", study(methods=[QUICK_BP, {"use": "svm"}]))
    assert f"4 would run, into {Path('results/s')}." in cli("run", "s.toml", "--dry-run")[1]


def test_the_released_sample_is_ours(here):
    shutil.copytree(STORED / "results-1", "old")
    stored = swarmstudy.load("old").manifest
    assert run(study(), "old").counts["done"] == 4
    assert not (here / "old/edited").exists()
    assert swarmstudy.Results(here / "old", stored).counts["done"] == stored.total
