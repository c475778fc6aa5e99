"""A head on loopback that has a bucket's keys, and a client that has none."""

import math
import os
import re
import secrets
import shutil
import subprocess
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest

from helpers import COMMAND, QUICK_BP, assert_same, done, run, save, study, wait_until
from object_store import BUCKET, KEY, SECRET, ObjectStore, free_ports, needs_server
from slow_line import SlowLine
from swarmstudy.cluster.environment import scratch_folder

OUT = f"s3://{BUCKET}/实验"
WIDE = QUICK_BP | {"hidden": [200, 200], "train": {"epochs": 1}}
TRIAL_BYTES = 190_000


@contextmanager
def head(results):
    """Yields the port of its Jobs address."""
    names = "port", "dashboard-port", "dashboard-agent-listen-port", "ray-client-server-port"
    ports = dict(zip(names, free_ports(4), strict=True))
    options = ports | {"num-cpus": 1, "object-store-memory": 10**8}
    options |= {"min-worker-port": 0, "max-worker-port": 0}
    own = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "SWARMSTUDY_RESULTS": str(results)}
    command = [*COMMAND, "node", "--head", *(f"--{name}={at}" for name, at in options.items())]
    node = subprocess.Popen(command, env=os.environ | own)

    def is_ready():
        assert node.poll() is None
        health = f"127.0.0.1:{ports['dashboard-agent-listen-port']}/api/local_raylet_healthz"
        try:
            with urllib.request.urlopen(f"http://{health}"):
                return True
        except OSError:
            return False

    try:
        wait_until(is_ready)
        yield ports["dashboard-port"]
    finally:
        node.kill()
        node.wait()


def everything_kept_by_ray(port):
    """Its list of jobs, and every log."""
    token = {"Authorization": f"Bearer {os.environ['RAY_AUTH_TOKEN']}"}
    request = urllib.request.Request(f"http://127.0.0.1:{port}/api/jobs/", headers=token)
    with urllib.request.urlopen(request) as jobs:
        logs = Path(os.environ["RAY_TMPDIR"]).glob("*/ray/session_latest/logs/**/*.*")
        return b"".join([jobs.read(), *(log.read_bytes() for log in logs if log.is_file())])


@pytest.fixture
def cluster(here, monkeypatch):
    (server := ObjectStore(here)).use(monkeypatch)
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(16))
    monkeypatch.setenv("RAY_TMPDIR", str(scratch := scratch_folder()))
    with server, head(here / "head") as port:
        yield port
    shutil.rmtree(scratch, ignore_errors=True)


@needs_server
def test_a_study_is_submitted_to_a_bucket_and_fetched_over_a_line_that_breaks(
    cluster, here, cli, monkeypatch
):
    file = save(here / "s.toml", study(seeds=5, methods=[WIDE]))
    with SlowLine(cluster) as line, monkeypatch.context() as client:
        jobs = "--cluster", line.address
        client.delenv("AWS_SECRET_ACCESS_KEY")
        assert cli("submit", file, *jobs, "--out", OUT)[0] == 0
        assert "10 of 10 trials done" in cli("follow", "s", *jobs)[1]

        line.received, line.breaks_at = 0, 1_200_000
        code, _, errors = cli("fetch", "s", *jobs, "--no-report")
        assert code == 1
        assert "the same command resumes" in errors
        assert 0 < (kept := done(here / "results/s")) < 10
        line.received, line.breaks_at = 0, math.inf
        code, said, _ = cli("fetch", "s", *jobs, "--no-report")
        assert code == 0
        number, unit = re.search(r"Fetching ([\d.]+) (.)B", said).groups()
        size = float(number) * {"k": 1e3, "M": 1e6}[unit]
        assert size == pytest.approx((10 - kept) * TRIAL_BYTES, rel=0.1)

    run(file, "serial")
    assert_same(OUT, "serial")
    assert_same("results/s", "serial")
    assert not (here / "head").exists()
    logs = everything_kept_by_ray(cluster)
    assert f"into {OUT}".encode() in logs
    assert KEY.encode() not in logs
    assert SECRET.encode() not in logs


def test_a_folder_is_no_place_to_submit_to(cli):
    code, _, errors = cli("submit", "s.toml", "--cluster", "http://127.0.0.1:9", "--out", "folder")
    assert code == 2
    assert "must be s3://" in errors
