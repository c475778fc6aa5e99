import json
import pickle
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import swarmstudy
from helpers import COMMAND, QUICK_BP, QUICK_SEARCH, assert_same, blobs, run, save, study, troubled
from hosts import needs_namespaces, with_own_mounts
from swarmstudy import UserError
from swarmstudy.store import parts


def stored(folder):
    return sum(
        len(pd.read_parquet(path, columns=["seed"])) for path in parts.part_files(Path(folder))
    )


def test_an_edited_study_computes_only_what_is_new(here):
    axis = QUICK_SEARCH | {"grid": {"search.bound": [1, 3]}}
    steps = [
        (study(), 4, 4),
        (study(seeds=3), 6, 6),
        (study(seeds=3, methods=[QUICK_BP, QUICK_SEARCH]), 12, 12),
        (study(seeds=3, methods=[QUICK_BP, axis]), 18, 18),
        (study(splits=1, fanout=2, methods=[axis | {"name": "renamed"}]), 18, 4),
        (study(methods=[QUICK_BP, QUICK_BP | {"name": "twin"}]), 18, 8),
        (study(root_seed=1), 22, 4),
        (study(split={"test": 0.3}), 26, 4),
        (study(methods=[QUICK_BP | {"hidden": [5]}]), 30, 4),
    ]
    for content, on_disk, in_tables in steps:
        run(content, "out")
        assert stored("out") == on_disk
        assert len(pd.read_parquet("out/trials.parquet")) == in_tables


def test_changed_data_or_engine_is_never_mixed_with_old_trials(here, monkeypatch):
    content, table = study(data=[{"path": "d.csv"}]), blobs()
    for change, on_disk in (0, 4), (0, 4), (1e-9, 8):
        table.loc[0, "u"] += change
        table.to_csv("d.csv", index=False)
        run(content, "out")
        assert stored("out") == on_disk
    monkeypatch.setattr("swarmbp.REVISION", 999)
    run(content, "out")
    assert stored("out") == 12


def test_failed_trials_are_rows_and_are_tried_again(here, cli):
    (here / "flag").touch()
    wild = {"trainer": "gdx", "rate": 1e12, "rate_up": 1, "rate_down": 1}
    methods = [
        QUICK_BP,
        troubled(here, raise_while="flag"),
        {"use": "bp1", "activation": "relu", "train": wild},
    ]
    command = (
        "run",
        save(here / "s.toml", study(data=[{"builtin": "diabetes"}], methods=methods)),
        "--cluster",
        "serial",
        "--no-report",
    )
    code, output, _ = cli(*command)
    assert code == 1
    assert "8 failed" in output
    assert "4 × ValueError: asked to fail" in output
    (here / "flag").unlink()
    assert "Running 8 of 12" in cli(*command)[1]
    assert json.loads(cli("status", "results/s", "--json")[1]) == {
        "done": 8,
        "failed": 4,
        "total": 12,
    }
    trials = pd.read_parquet("results/s/trials.parquet")
    assert len(trials) == 12
    assert trials.loc[trials["status"] == "failed", "error"].str.contains("diverged").all()


@pytest.mark.parametrize("held", [False, True])
def test_merging_parts_keeps_each_trial_once_even_if_old_parts_cannot_be_removed(
    here, monkeypatch, held
):
    monkeypatch.setattr(parts, "_MERGE_AT", 2)
    unlink = Path.unlink

    def refuse(path, **options):
        if held and path.match("parts/*.parquet"):
            raise PermissionError(13, "in use", str(path))
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", refuse)
    for seeds in range(1, 5):
        run(study(seeds=seeds), "out")
    run(study(seeds=4), "whole")
    assert_same("out", "whole")
    assert held or len(parts.part_files(here / "out")) == 1


def test_a_reader_that_blocks_replacement_as_on_windows_loses_nothing(here, monkeypatch, cli):
    run(study(), "out")
    replace = Path.replace

    def refuse(path, target):
        if target.name == "trials.parquet":
            raise PermissionError(13, "in use", str(target))
        return replace(path, target)

    with monkeypatch.context() as windows:
        windows.setattr(Path, "replace", refuse)
        code, output, _ = cli(
            "run",
            save(here / "s.toml", study(seeds=3)),
            "--out",
            "out",
            "--cluster",
            "serial",
            "--no-report",
        )
    assert code == 0
    assert "trials.parquet is out of date" in output
    run(study(seeds=3), "out")
    assert len(pd.read_parquet("out/trials.parquet")) == stored("out") == 6


@needs_namespaces
def test_a_full_disk_stops_the_run_and_the_same_command_resumes(here):
    content = study(seeds=30, methods=[troubled(here, pause=0.02) | {"hidden": [64, 32]}])
    (here / "disk").mkdir()
    script = """mount -t tmpfs -o size=500k none disk; "$@"; echo "exit $?"
        mount -o remount,size=50m disk; "$@"; echo "exit $?"; cp -r disk/out resumed"""
    command = [
        *COMMAND,
        "run",
        save(here / "s.toml", content),
        "--out",
        "disk/out",
        "--cluster",
        "serial",
        "--no-report",
    ]
    ended = subprocess.run(with_own_mounts(script, command), capture_output=True, text=True)
    assert "No space left" in ended.stderr
    assert "Traceback" not in ended.stderr
    assert ended.stdout.index("exit 1") < ended.stdout.index("exit 0")
    run(content, "whole")
    assert_same("resumed", "whole")


@pytest.fixture(scope="module")
def part(tmp_path_factory):
    (path,) = parts.part_files(run(study(), tmp_path_factory.mktemp("part")).folder)
    return path


@settings(max_examples=600)
@given(st.data())
def test_a_flipped_bit_is_refused_or_changes_nothing(part, data):
    content = bytearray(part.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= 1 << data.draw(st.integers(0, 7))
    (damaged := part.with_name("damaged")).write_bytes(content)
    try:
        table = pa.concat_tables(parts.row_groups(damaged))
    except UserError:
        return
    assert table.equals(pq.read_table(part))


def test_a_flipped_score_is_refused_and_a_part_without_checksums_opens(here):
    seconds = run(study(), "out").trials["seconds"]
    (path,) = parts.part_files(here / "out")
    table, content = pq.read_table(path), bytearray(path.read_bytes())
    content[content.index(seconds[:1].to_numpy().tobytes()[:6])] ^= 1
    path.write_bytes(content)
    with pytest.raises(UserError, match=r"damaged.*checksum"):
        swarmstudy.load("out")
    pq.write_table(table, path)
    assert swarmstudy.load("out").trials["seconds"].equals(seconds)


def test_foreign_newer_and_damaged_folders_are_refused_untouched(here):
    (here / "mine/figures").mkdir(parents=True)
    with pytest.raises(UserError, match="not a study's"):
        run(study(), "mine")
    run(study(), "out")
    shutil.copytree("out", "newer")
    manifest = here / "newer/study.json"
    manifest.write_text(
        future := manifest.read_text().replace('"format_version": 2', '"format_version": 3')
    )
    with pytest.raises(UserError, match="newer swarmstudy"):
        run(study(), "newer")
    assert manifest.read_text() == future
    parts.part_files(here / "out")[0].write_bytes(b"broken")
    with pytest.raises(UserError, match="damaged"):
        swarmstudy.load("out")


def test_the_results_of_a_run_can_be_sent_to_another_process(here):
    results = run(study(), "out")
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(results)).curves, results.curves)
