"""One cluster serves these tests, in order: it gains workers, loses one, and then its head."""

import json
import signal
import subprocess
import sys

import psutil
import pytest
import sklearn

import swarmstudy
from helpers import (
    QUICK_BP,
    QUICK_SEARCH,
    UNIT,
    assert_same,
    blobs,
    done,
    made_up,
    run,
    save,
    snapshot,
    study,
    title,
    troubled,
    wait_until,
)
from hosts import COMPOSE, Hosts, finish, needs_namespaces

CLIENT, JOBS = "ray://head:10001", "http://head:8265"
# A worker can only answer through its trial's error. Folders above the node's disk do not count,
# as the test's own is private.
SPY = """
import os, sys
from dataclasses import dataclass
from pathlib import Path

def is_open(path):
    disk = Path(os.environ["RAY_TMPDIR"])
    if not path.is_relative_to(disk):
        return False
    above = [p for p in path.parents if disk in p.parents and p.exists()]
    private = any(not p.stat().st_mode & 0o077 for p in above)
    return not private and (not path.exists() or path.stat().st_mode & 0o022)

@dataclass(frozen=True)
class Spy:
    def search(self, space, rng):
        raise ValueError(f"open to others: {[p for p in sys.path if is_open(Path(p))]}")
"""
GATED = """
import time
from pathlib import Path

class Gated:
    def __init__(self, gate="", number=0):
        self.gate, self.number = gate, number

    def fit(self, X, y):
        while not Path(self.gate, "open").exists():
            time.sleep(0.05)
        Path(self.gate, f"passed-{self.number}").touch()
        return self

    def predict(self, X):
        return X[:, 0]
"""
# The tasks that wait, as the head tells an autoscaler of them.
DEMAND = """
import time
from ray._raylet import GcsClient
from ray.core.generated.autoscaler_pb2 import GetClusterResourceStateReply as Reply
while True:
    state = Reply.FromString(GcsClient(address="head:6379").get_cluster_resource_state())
    print(sum(each.count for each in state.cluster_resource_state.pending_resource_requests))
    time.sleep(0.3)
"""


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    """The client's folder, with a study and its serial results."""
    folder = tmp_path_factory.mktemp("private")
    blobs().to_csv(folder / "数据.csv", index=False)
    methods = [QUICK_BP, QUICK_SEARCH, troubled(folder, pause=0.2)]
    content = study(splits=6, seeds=3, data=[{"path": "数据.csv"}], methods=methods)
    save(folder / "fanned.toml", content | {"fanout": 2})
    run(save(folder / "故障 $x.toml", content), folder / "serial")
    return folder


@pytest.fixture(scope="module")
def hosts(private):
    hosts = Hosts(private)
    try:
        hosts.start("head")
        hosts.wait_until_healthy("head")
        yield hosts
    finally:
        hosts.close()


def attach(hosts, private, out, file="故障 $x.toml", cluster=CLIENT, **options):
    return hosts.launch(
        "run",
        private / file,
        "--cluster",
        cluster,
        "--out",
        private / out,
        "--no-report",
        **options,
    )


def read_until(process, words):
    said = ""
    while words not in said:
        line = process.stdout.readline()
        assert line, said
        said += line
    return said


def with_workers(hosts, *names):
    for name in set(names) - set(hosts.nodes):
        hosts.start(name)
        hosts.wait_until_healthy(name)
        hosts.hide(name)


def test_compose_is_private_by_default():
    head, worker = COMPOSE["services"].values()
    assert all(port.startswith("127.0.0.1:") for port in head["ports"])
    assert not {"ports", "container_name"} & set(worker)
    assert all(
        node["environment"]["RAY_AUTH_TOKEN"].startswith("${RAY_AUTH_TOKEN:?")
        for node in (head, worker)
    )
    assert f"results:{head['environment']['SWARMSTUDY_RESULTS']}" in head["volumes"]


@needs_namespaces
class TestCluster:
    def test_a_study_waits_for_workers_and_uses_those_that_join(self, hosts, private):
        running = attach(hosts, private, "joined")
        read_until(running, "no CPUs; waiting")
        for name in "w1", "w2":
            hosts.start(name)
        finish(running)
        assert_same(private / "joined", private / "serial")
        assert swarmstudy.load(private / "joined").trials["node"].nunique() == 2
        for name in "w1", "w2":
            hosts.wait_until_healthy(name)
            hosts.hide(name)

    def test_wrong_addresses_and_tokens_get_plain_messages(self, hosts, private):
        wrong = {"RAY_AUTH_TOKEN": "wrong"}
        tries = [
            (attach(hosts, private, "a", cluster="ray://head:10999"), "Nothing answers"),
            (attach(hosts, private, "b", **wrong), "did not accept the token"),
            (attach(hosts, private, "c", cluster="head:6379", **wrong), "did not accept the token"),
            (
                hosts.launch("submit", private / "fanned.toml", "--cluster", JOBS, **wrong),
                "did not accept the token",
            ),
            (attach(hosts, private, "d", cluster="head:6379"), "give ray://head:10001"),
            (hosts.launch("fetch", "nothing", "--cluster", JOBS), "no results of 'nothing'"),
        ]
        for process, message in tries:
            assert message in finish(process, 2)

    def test_a_worker_without_a_dependency_is_named_before_any_trial(self, hosts, private):
        with_workers(hosts, "w1")
        save(private / "forest.toml", study(methods=[QUICK_BP, {"use": "forest"}]))
        hosts.hide("w1", sklearn.__path__)
        try:
            said = finish(attach(hosts, private, "lacking", "forest.toml"), 2)
        finally:
            hosts.reveal("w1", sklearn.__path__)
        assert "10.77.0.3 lacks scikit-learn" in said
        assert done(private / "lacking") == 0

    def test_a_detached_study_is_stopped_resumed_and_fetched(self, hosts, private):
        with_workers(hosts, "w1", "w2")
        submit = "submit", private / "故障 $x.toml", "--cluster", JOBS
        hosts.call(*submit)
        remote = hosts.folder / "head/results/故障_x"
        wait_until(lambda: done(remote))
        hosts.call("stop", "故障 $x", "--cluster", JOBS)
        wait_until(lambda: not hosts.busy_workers(), 20)
        fetch = "fetch", "故障 $x", "--cluster", JOBS, "--out", private / "fetched", "--no-report"
        hosts.call(*fetch)
        assert done(private / "fetched") == done(remote)
        hosts.call(*submit)
        assert "54 of 54 trials done" in hosts.call("follow", "故障 $x", "--cluster", JOBS)
        hosts.call(*fetch)
        assert_same(private / "fetched", private / "serial")
        assert swarmstudy.load(private / "fetched").trials["node"].nunique() == 2

    def test_a_sweep_of_a_local_estimator_runs_attached_and_detached(self, hosts, private):
        with_workers(hosts, "w1", "w2")
        content = made_up(private, budget=30, sweep={"params.a": UNIT}) | {"name": "swept"}
        run(save(private / "swept.toml", content), private / "swept-serial")
        finish(attach(hosts, private, "swept-attached", "swept.toml"))
        hosts.call("submit", private / "swept.toml", "--cluster", JOBS)
        assert "best so far" in hosts.call("follow", "swept", "--cluster", JOBS)
        hosts.call(
            "fetch", "swept", "--cluster", JOBS, "--out", private / "swept-fetched", "--no-report"
        )
        for name in "swept-attached", "swept-fetched":
            assert_same(private / name, private / "swept-serial")
        assert swarmstudy.load(private / "swept-fetched").fit().settings["params.a"] < 0.5

    def test_another_study_of_the_same_name_gets_a_name_of_its_own(self, hosts, private):
        with_workers(hosts, "w1")
        run(save(private / "twin.toml", study()), hosts.folder / "head/results/twin")
        first = snapshot(hosts.folder / "head/results/twin")
        other = save(private / "other.toml", study(name="twin", seeds=1))
        assert "as 'twin-2'" in hosts.call("submit", other, "--cluster", JOBS)
        assert "2 of 2 trials done" in hosts.call("follow", "twin-2", "--cluster", JOBS)
        assert snapshot(hosts.folder / "head/results/twin") == first

    def test_a_node_of_the_cluster_can_attach(self, hosts, private):
        with_workers(hosts, "w1")
        file = save(hosts.folder / "iris.toml", study())
        run(file, private / "iris")
        for cluster in "head:6379", "auto":
            out = hosts.folder / f"by-{cluster[:4]}"
            hosts.call("run", file, "--cluster", cluster, "--out", out, "--no-report", host="head")
            assert_same(out, private / "iris")

    def test_workers_import_from_no_folder_that_is_open_to_others(self, hosts, private):
        with_workers(hosts, "w1")
        (hosts.folder / "spy.py").write_text(SPY)
        method = {"use": "gapso", "search": {"algorithm": "spy:Spy"}}
        file = save(hosts.folder / "spy.toml", study(splits=1, seeds=1, methods=[method]))
        options = "--cluster", "head:6379", "--out", hosts.folder / "spied", "--no-report"
        said = hosts.call("run", file, *options, host="head", expect=1)
        assert "open to others: []" in said

    def test_an_autoscaler_sees_the_work_that_waits_until_ctrl_c(self, hosts, private):
        with_workers(hosts, "w1", "w2")
        save(private / "slow.toml", study(seeds=20, methods=[troubled(private, pause=600.0)]))
        options = "--cluster", CLIENT, "--out", private / "slow", "--cpus", "25"
        running = hosts.launch("run", private / "slow.toml", *options)
        with subprocess.Popen(
            [*hosts._enter("head"), sys.executable, "-u", "-c", DEMAND],
            env=hosts._environment() | {"RAY_AUTH_MODE": "token"},
            stdout=subprocess.PIPE,
        ) as demand:
            wait_until(lambda: int(demand.stdout.readline()) == 25 - 2)
            assert len(hosts.busy_workers()) == 2
            running.send_signal(signal.SIGINT)
            finish(running, 130)
            wait_until(lambda: int(demand.stdout.readline()) == 0, 20)
        wait_until(lambda: not hosts.busy_workers(), 20)

    def test_work_goes_on_without_the_client_and_without_an_unfit_newcomer(self, hosts, private):
        with_workers(hosts, "w1", "w2")
        (private / "gated.py").write_text(GATED)
        (gate := hosts.folder / "gate").mkdir()
        method = {"learner": "gated:Gated", "params": {"gate": str(gate)}}
        method["grid"] = {"params.number": list(range(30))}
        content = study(splits=1, seeds=1, data=[{"builtin": "diabetes"}], methods=[method])
        running = attach(hosts, private, "late", save(private / "late.toml", content).name)
        wait_until(hosts.busy_workers)
        hosts.start("w3")
        wait_until(psutil.Process(hosts.nodes["w3"].pid).children)
        hosts.hide("w3", sklearn.__path__)
        assert "10.77.0.5 lacks scikit-learn" in read_until(running, "goes on without")
        family = psutil.Process(running.pid).children(recursive=True)
        driver = next(process for process in family if "cluster.driver" in title(process))
        driver.suspend()
        (gate / "open").touch()
        wait_until(lambda: len(list(gate.glob("passed-*"))) == 30)
        driver.resume()
        assert "30 of 30 trials done" in finish(running)
        hosts.reveal("w3", sklearn.__path__)

    def test_a_lost_node_loses_and_duplicates_nothing(self, hosts, private):
        with_workers(hosts, "w1", "w2")
        running = attach(hosts, private, "survivor", "fanned.toml")
        wait_until(lambda: done(private / "survivor") >= 20)
        hosts.kill("w2")
        assert done(private / "survivor") < 54
        finish(running)
        assert_same(private / "survivor", private / "serial")
        assert swarmstudy.load(private / "survivor").trials["workers"].max() == 2

    def test_a_lost_head_ends_with_a_message_and_the_study_resumes(self, hosts, private):
        with_workers(hosts, "w1")
        running = attach(hosts, private, "orphan")
        wait_until(lambda: done(private / "orphan"))
        hosts.kill("head")
        assert "the same command resumes" in finish(running, 1)
        assert 0 < json.loads(hosts.call("status", private / "orphan", "--json"))["done"] < 54
        run(private / "故障 $x.toml", private / "orphan")
        assert_same(private / "orphan", private / "serial")
