"""Results in a bucket, on a real server."""

import json
import math
import pickle
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PureWindowsPath

import pandas as pd
import pyarrow as pa
import pytest

import swarmstudy
from helpers import (
    COMMAND,
    QUICK_BP,
    QUICK_SEARCH,
    QUICK_SWEEP,
    assert_same,
    blobs,
    run,
    save,
    snapshot,
    study,
    wait_until,
)
from object_store import BUCKET, KEY, READER, SECRET, ObjectStore, needs_server
from slow_line import SlowLine
from swarmstudy import UserError
from swarmstudy.cli import head
from swarmstudy.cluster.environment import cluster_environment
from swarmstudy.store import bucket, bucket_lock, layout, parts
from swarmstudy.store.aws import Access
from swarmstudy.store.derived import DerivedFiles
from swarmstudy.store.folder import ResultsFolder
from swarmstudy.store.location import as_location

SERIAL = "--cluster", "serial", "--no-report"
GATE = """
import os, time
from dataclasses import dataclass

@dataclass(frozen=True)
class Gate:
    def search(self, space, rng):
        while not os.path.exists("open"):
            time.sleep(0.1)
        for _ in range(space.generations + 1):
            yield space.sample(rng)
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = ObjectStore(tmp_path_factory.mktemp("server"))
    with pytest.MonkeyPatch.context() as patch:
        server.use(patch)
        with server:
            yield server


@pytest.fixture
def out(server, here, request):
    yield f"s3://{BUCKET}/实验 一/{request.function.__name__}"
    assert not list(here.glob("s3*"))


@pytest.fixture
def line(server, monkeypatch):
    with SlowLine(server.port) as line:
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", line.address)
        yield line


def done(out):
    folder = ResultsFolder(as_location(out))
    return folder.counts()["done"] if folder.holds_study() else 0


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("gs://bucket/x", "cannot lie at a gs://"),
        ("https://me:hidden@host/x", "cannot lie at a https://"),
        ("s3://KEY:hidden@bucket/x", "no credentials"),
        ("s3://KEY:hid/hidden@bucket/x", "no credentials"),
        ("s3://bucket/x?secret_key=hidden", "no credentials"),
        ("s3://hidden:9000/bucket", "belongs in AWS_ENDPOINT_URL"),
        ("s3://", "Give s3://BUCKET/PATH"),
        ("s3://bucket/../x", "without . or .."),
    ],
)
def test_a_wrong_address_is_refused_and_not_repeated(here, cli, address, message):
    for command in ["run", "s.toml", "--out"], ["status"], ["fit", "--out", "m.npz"]:
        code, said, errors = cli(*command, address)
        assert code == 2
        assert message in errors
        assert "hidden" not in said + errors
    assert not list(here.iterdir())


def test_only_results_go_to_a_bucket(here, cli):
    blobs().to_csv("d.csv", index=False)
    for command in ["fit", "d.csv", "--out", "s3://bucket/m.npz"], ["run", "s3://bucket/d.csv"]:
        assert "must be on disk" in cli(*command)[2]
    assert [path.name for path in here.iterdir()] == ["d.csv"]


def test_an_address_survives_being_made_a_path(tmp_path, monkeypatch):
    ObjectStore(tmp_path).use(monkeypatch)
    for kind in str, Path, PureWindowsPath:
        assert str(as_location(kind("s3://bucket/a//数据/"))) == "s3://bucket/a/数据"
    assert as_location("C:/results") == Path("C:/results")


def test_a_node_keeps_its_bucket_and_its_user_s_profiles(tmp_path, monkeypatch):
    monkeypatch.setenv("SWARMSTUDY_RESULTS", "s3://studies/all")
    monkeypatch.delenv("AWS_CONFIG_FILE", raising=False)
    node = cluster_environment(tmp_path)
    assert node["SWARMSTUDY_RESULTS"] == "s3://studies/all"
    assert Path(node["AWS_CONFIG_FILE"]) == Path.home() / ".aws" / "config"


def test_a_metadata_address_is_for_amazon_without_credentials_only(tmp_path):
    (tmp_path / "config").write_text("[profile lab]\nregion = r\nendpoint_url = http://lab:1")
    (tmp_path / "keys").write_text("[own]\naws_access_key_id = a")
    files = {"AWS_CONFIG_FILE": "config", "AWS_SHARED_CREDENTIALS_FILE": "keys"}
    files = {name: str(tmp_path / file) for name, file in files.items()}
    assert Access.of(files).needs_instance_role
    assert Access.of(files | {"AWS_PROFILE": "lab"}) == Access("http://lab:1", "r", False)
    keys = {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b"}
    for given in keys, {"AWS_PROFILE": "own"}, {"AWS_ENDPOINT_URL": "http://127.0.0.1:9"}:
        assert not Access.of(files | given).needs_instance_role


@needs_server
class TestBucket:
    def test_a_bucket_holds_what_a_folder_does(self, server, out, here, cli):
        blobs().to_csv("d.csv", index=False)
        content = study(data=[{"path": "d.csv"}], methods=[QUICK_BP, QUICK_SWEEP | {"budget": 10}])
        file = save(here / "s.toml", content | {"splits": 1})
        run(file, "local")
        assert f"Results: {out}" in cli("run", file, "--out", out, *SERIAL)[1]
        assert_same(out, "local")
        assert cli("status", out) == cli("status", "local")
        assert cli("fit", out, "--method", "tuned", "--out", "m.npz")[0] == 0
        assert cli("model", out, "--method", "bp2", "--out", "m.npz")[0] == 0
        results = pickle.loads(pickle.dumps(swarmstudy.load(out)))
        pd.testing.assert_frame_equal(results.curves, swarmstudy.load("local").curves)

        for name, stored in server.objects(out).items():
            assert KEY.encode() not in stored
            assert SECRET.encode() not in stored
            (here / "copy" / name).parent.mkdir(parents=True, exist_ok=True)
            (here / "copy" / name).write_bytes(stored)
        for name, stored in snapshot("local").items():
            server.put(f"{out}-copy/{name}", stored)
        for copy in "copy", f"{out}-copy":
            said = cli("run", file, "--out", copy, *SERIAL)[1]
            assert "already stored" in said
            assert "held the results" not in said

    def test_other_people_s_objects_stay(self, server, out):
        server.put(f"{out}/theirs/report.html", b"mine")
        with pytest.raises(UserError, match="not a study's"):
            run(study(), f"{out}/theirs")
        assert server.objects(out) == {"theirs/report.html": b"mine"}

        first = run(study(splits=1, seeds=1), out)
        theirs = ["figures/iris-scores.png", "parts/1-0.parquet", "summary.parquet"]
        for name in theirs:
            server.put(f"{out}/{name}", b"mine")
        derived = DerivedFiles(ResultsFolder(first.folder), first.manifest, "en")
        derived.write_figure("iris", "scores", {"png": b"ours"})
        assert server.objects(out)["figures/iris-scores_.png"] == b"ours"
        run(study(), out)
        left = server.objects(out)
        assert "figures/iris-scores_.png" not in left
        assert {name for name in left if left[name] == b"mine"} == {
            "theirs/report.html",
            "edited/summary.parquet",
            *theirs[:2],
        }

    @pytest.mark.parametrize(
        ("variables", "message"),
        [
            ({"AWS_SECRET_ACCESS_KEY": "hidden"}, "refused the credentials"),
            ({"AWS_ACCESS_KEY_ID": "hidden"}, "refused the credentials"),
            ({"AWS_ACCESS_KEY_ID": READER}, "may write there"),
            ({"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "no credentials are set"),
            ({"AWS_PROFILE": "other"}, "no AWS profile 'other'"),
            ({"AWS_ENDPOINT_URL": "http://me:hidden@127.0.0.1:9"}, "must be http[s]://HOST"),
        ],
    )
    def test_wrong_settings_get_plain_messages(self, out, here, cli, variables, message):
        with pytest.MonkeyPatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, value)
            code, said, errors = cli("run", save(here / "s.toml", study()), "--out", out, *SERIAL)
        assert code == 2
        assert message in errors
        assert not any(secret in said + errors for secret in ("hidden", KEY, SECRET))

    def test_a_missing_bucket_or_server_is_named(self, out, line, cli, monkeypatch):
        assert "has no bucket 'missing'" in cli("status", "s3://missing/x")[2]
        assert "holds no study" in cli("status", out)[2]
        monkeypatch.setattr(bucket, "_FIRST_SECONDS", 0)
        line.breaks_at = 0
        assert f"no answer from {line.address}" in cli("status", out)[2]

    def test_a_head_that_cannot_write_refuses_a_study(self, out, monkeypatch):
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", READER)
        with pytest.raises(UserError, match="Cannot write to"):
            head.choose_name(None, [], "name", out)

    def test_status_leaves_the_models_there(self, server, out, line, cli):
        run(
            study(seeds=5, methods=[QUICK_BP | {"hidden": [200, 200], "train": {"epochs": 1}}]), out
        )
        line.received = 0
        assert json.loads(cli("status", out, "--json")[1])["done"] == 10
        assert line.received < sum(map(len, server.objects(f"{out}/parts").values())) / 4

    def test_a_killed_study_resumes_to_the_serial_scores(self, server, out, here, monkeypatch):
        (here / "gate.py").write_text(GATE)
        gated = QUICK_SEARCH | {"search": {"algorithm": "gate:Gate", "generations": 1}}
        file = save(here / "s.toml", study(methods=[QUICK_BP, gated]))
        running = subprocess.Popen([*COMMAND, "run", file, "--out", out, *SERIAL])
        try:
            wait_until(lambda: done(out))
        finally:
            running.kill()
            running.wait()
        assert 0 < done(out) < 8
        (here / "open").touch()
        server.put(f"{out}/{layout.LEDGER_LOCK}-{'0' * 32}", b"")  # as if killed in its turn
        monkeypatch.setattr(bucket_lock, "_LEASE_SECONDS", 0.5)
        run(file, out)
        run(file, "serial")
        assert_same(out, "serial")

    def test_two_runs_at_once_lose_nothing(self, server, out):
        studies = [study(root_seed=seed) for seed in (1, 2)]
        with ThreadPoolExecutor() as threads:
            both = list(threads.map(lambda content: run(content, out), studies))
        assert [swarmstudy.Results(each.folder, each.manifest).counts["done"] for each in both] == [
            4,
            4,
        ]
        written = pd.read_parquet(pa.BufferReader(server.objects(out)["trials.parquet"]))
        assert written["seconds"].equals(swarmstudy.load(out).trials["seconds"])
        assert set(ResultsFolder(as_location(out)).ledger.read().written) == {
            *layout.TABLES.values()
        }

    def test_two_writers_merging_the_same_parts_lose_nothing(self, out, monkeypatch):
        monkeypatch.setattr(parts, "_MERGE_AT", 3)
        local = run(study(seeds=6), "local")
        trials = pa.concat_tables(
            t for p in parts.part_files(local.folder) for t in parts.row_groups(p)
        )
        with ThreadPoolExecutor(2) as threads:
            list(
                threads.map(
                    lambda at: parts.append(as_location(out), trials[at : at + 1]), range(12)
                )
            )
        assert len(parts.part_files(as_location(out))) < 12
        stored = swarmstudy.Results(as_location(out), local.manifest)
        pd.testing.assert_frame_equal(stored.trials, local.trials)

    def test_a_short_outage_is_ridden_out_and_a_long_one_resumes(
        self, server, out, line, here, cli, monkeypatch
    ):
        append, mended = parts.append, []

        def during_an_outage(*arguments):
            line.breaks_at = 0
            for timer in mended:
                timer.start()
            append(*arguments)

        monkeypatch.setattr(parts, "append", during_an_outage)
        mended.append(threading.Timer(0.3, setattr, (line, "breaks_at", math.inf)))
        assert run(study(seeds=1), out).counts["done"] == 2

        mended.clear()
        monkeypatch.setattr(bucket, "_OUTAGE_SECONDS", 0.2)
        code, _, errors = cli("run", save(here / "s.toml", study()), "--out", out, *SERIAL)
        assert code == 1
        assert "no answer from" in errors
        assert "the same command resumes" in errors

        line.breaks_at = math.inf
        monkeypatch.setattr(parts, "append", append)
        assert "Running 2 of 4" in cli("run", "s.toml", "--out", out, *SERIAL)[1]
