"""A Ray that fails to start, or to end, costs a study nothing."""

import os
import re
import tempfile
from functools import partial
from pathlib import Path

import psutil
import pytest

import mishaps
from helpers import ROOT, alive, assert_same, run, save, study
from swarmstudy.cluster import driver_client
from swarmstudy.errors import RunStoppedError


@pytest.fixture
def no_fallback():
    """Here it is wanted."""


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"), prepend=os.pathsep)


def test_after_two_failed_starts_a_study_runs_serially_and_keeps_the_logs(here, cli, monkeypatch):
    # Ray gives up once its first process runs: it is asked for an object store of one byte.
    monkeypatch.setattr(driver_client, "_schedule", mishaps.start_with_too_small_a_store)
    monkeypatch.setattr(tempfile, "tempdir", str(here))
    before = set(psutil.Process().children(recursive=True))
    status, said, _ = cli("run", save(here / "s.toml", study()), "--out", "out", "--no-report")
    assert status == 0
    (notice,) = re.findall("Ray .*", said)
    assert re.match("Ray failed to start twice .*object store.* one at a time", notice)
    kept = Path(notice.rpartition("logs are in ")[2])
    assert os.name != "posix" or kept.stat().st_mode & 0o777 == 0o700
    for start in "start-1", "start-2":
        assert {"driver.log", "gcs_server.out"} <= {path.name for path in (kept / start).iterdir()}
    assert not any(map(alive, set(psutil.Process().children(recursive=True)) - before))
    run(study(), "serial")
    assert_same("out", "serial")


def test_a_run_survives_one_failed_start_and_an_error_in_leaving(here, monkeypatch):
    monkeypatch.setattr(driver_client, "_schedule", mishaps.fail_to_start_once_and_to_leave)
    monkeypatch.setenv("MISHAP_MARK", str(here / "failed"))
    trials = run(study(), "out", cluster="local", cpus=1).trials
    assert (here / "failed").exists()
    assert trials["node"].str.fullmatch("[0-9a-f]{56}").tolist() == [True] * 4
    assert (here / "out/summary.parquet").exists()


def ending(how, **keys):
    """The driver never connects, so any address will do."""
    return driver_client.call("auto", partial(mishaps.end_badly, how=how), print, **keys)


@pytest.mark.parametrize("how", ["dies", "hangs", "refuses"])
def test_after_the_last_result_the_driver_can_do_no_harm(monkeypatch, how):
    if how == "hangs":
        monkeypatch.setattr(driver_client, "_LEAVING_SECONDS", 0.1)
        monkeypatch.setattr(driver_client, "_CANCEL_SECONDS", 0)
    assert list(ending(how, is_last=lambda item: item == "last")) == ["last"]


def test_before_it_a_death_stops_the_run_and_is_explained():
    with pytest.raises(RunStoppedError, match="was lost: 测"):
        list(ending("dies"))
