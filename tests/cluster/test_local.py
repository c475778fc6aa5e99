"""Real runs on a private Ray."""

import dataclasses
import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import psutil
import pytest

import swarmstudy
from helpers import (
    COMMAND,
    QUICK_BP,
    QUICK_PLUS,
    QUICK_SEARCH,
    QUICK_SWEEP,
    UNIT,
    alive,
    assert_same,
    done,
    made_up,
    run,
    save,
    study,
    troubled,
    wait_until,
)
from hosts import needs_namespaces
from swarmstudy.cluster import environment

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
METHODS = [QUICK_BP, QUICK_SEARCH, QUICK_PLUS]


@pytest.mark.parametrize(("cpus", "fanout", "workers"), [(1, 3, 2), (2, "auto", 1), (2, 2, 2)])
def test_where_a_trial_ran_does_not_matter(here, cpus, fanout, workers):
    content = study(data=[{"builtin": "iris"}, {"builtin": "diabetes"}], methods=METHODS)
    run(content, "serial")
    before = psutil.Process().children(recursive=True)  # a dry run leaves Python's own tracker
    trials = run(content | {"fanout": fanout}, "ray", cluster="local", cpus=cpus).trials
    assert_same("ray", "serial")
    assert trials["node"].str.fullmatch("[0-9a-f]{56}").all()
    assert (trials.loc[trials["method"] == "bp2", "workers"] == 1).all()
    assert fanout == "auto" or set(trials.loc[trials["method"] != "bp2", "workers"]) == {workers}
    assert set(psutil.Process().children(recursive=True)) <= set(before)


def test_sweeps_choose_the_same_on_two_cpus_and_after_a_kill(here):
    sweep = {"params.a": UNIT, "params.b": UNIT}
    content = made_up(here, params={"noise": 0.3, "pause": 0.01}, budget=120, sweep=sweep)
    content["methods"] += [QUICK_SWEEP, QUICK_SWEEP | {"name": "swarm", "sampler": "gapso"}]
    run(file := save(here / "s.toml", content), "serial")
    with subprocess.Popen([*COMMAND, "run", file, "--out", "ray", "--no-report"]) as process:
        wait_until(lambda: any(here.glob("ray/parts/*.parquet")))  # loading would slow Ray's start
        wait_until(lambda: len(swarmstudy.load("ray").sweeps) > 60)
        process.kill()
    before = swarmstudy.load("ray").sweeps
    assert len(before) < 600
    after = run(file, "ray", cluster="local", cpus=2).sweeps
    assert_same("ray", "serial")
    assert set(before["seconds"]) <= set(after["seconds"]), "no stored fit ran again"


def test_a_candidate_that_kills_its_worker_loses_and_a_cell_s_classes_travel(here):
    step = 0.1

    @dataclasses.dataclass
    class Jitter:
        def search(self, space, rng):
            while True:
                yield step * space.sample(rng)

    sweep = {"params.a": [0.3, 0.6, 0.95]}
    content = made_up(here, params={"die_above": 0.9}, budget=8, sweep=sweep) | {"splits": 1}
    local = QUICK_SEARCH | {"search": QUICK_SEARCH["search"] | {"algorithm": Jitter}}
    results = run(content | {"methods": [*content["methods"], local]}, "ray", cluster="local")
    assert results.counts["failed"] == 0
    assert results.winners["params.a"].tolist() == [0.3, 0.3]
    assert results.sweeps.query("status == 'failed'")["params.a"].tolist() == [0.95, 0.95]
    serial = run(content | {"methods": [local]}, "serial").trials["test_rmse"]
    assert results.trials["test_rmse"].tail(2).tolist() == serial.tolist()


def test_auto_fans_a_lone_costly_trial_out(here):
    method = {
        "use": "gapso",
        "hidden": [256, 128],
        "search": {"rows": "training", "generations": 30},
    }
    content = study(splits=1, seeds=1, data=[{"builtin": "digits"}], methods=[method])
    assert run(content, "ray", cluster="local", cpus=2).trials["workers"].tolist() == [2]
    run(content, "serial")
    assert_same("ray", "serial")


def test_a_trial_that_kills_its_worker_fails_alone(here):
    # The searches' first draws are 0.88, 0.31, 0.44, 0.39, 0.25, 0.71, 0.54 and 0.73.
    content = study(splits=1, seeds=8, methods=[troubled(here, die_below=0.3)])
    trials = run(content, "out", cluster="local", cpus=2).trials
    failed = trials[trials["status"] == "failed"]
    assert len(trials) == 8
    assert failed["seed"].tolist() == [4]
    assert failed["error"].str.contains("worker was lost 3 times").all()


@posix_only
def test_killed_and_interrupted_runs_leave_nothing_behind_and_resume(here, cli):
    file = save(
        here / "s.toml", study(splits=6, seeds=4, methods=[QUICK_BP, troubled(here, pause=0.15)])
    )
    for stop, code in (signal.SIGKILL, -9), (signal.SIGINT, 130):
        before = done(here / "out")
        process = subprocess.Popen(
            [*COMMAND, "run", file, "--out", "out", "--cpus", "1"], stderr=subprocess.PIPE
        )
        wait_until(lambda before=before: done(here / "out") > before)
        assert "in use by another run" in cli("run", file, "--out", "out")[2]
        family = psutil.Process(process.pid).children(recursive=True)
        scratch = family[0].cwd()
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate()[1]
        assert process.returncode == code
        wait_until(lambda family=family: not any(map(alive, family)), 30)
        assert not Path(scratch).exists()
    assert 0 < json.loads(cli("status", "out", "--json")[1])["done"] < 48
    run(file, "out")
    run(file, "unbroken")
    assert_same("out", "unbroken")


def test_a_program_with_its_own_ray_keeps_it_and_its_environment(here):
    save(here / "s.toml", study())
    script = """
        import os, sys, ray, swarmstudy
        ray.init("local", num_cpus=1, include_dashboard=False, _temp_dir=sys.argv[1])
        own, kept = ray.get_runtime_context().get_node_id(), ray.put(7)
        os.environ["RAY_ADDRESS"] = ray.get_runtime_context().gcs_address
        before = dict(os.environ)
        private = swarmstudy.run("s.toml", "private", report=False).trials
        shared = swarmstudy.run("s.toml", "shared", "auto", report=False).trials
        assert own not in set(private["node"]) and set(shared["node"]) == {own}
        assert ray.get(kept) == 7 and dict(os.environ) == before
    """
    home = environment.scratch_folder()
    command = [sys.executable, "-c", textwrap.dedent(script), environment.ray_folder(home)]
    subprocess.run(
        command, env=environment.private_environment(home) | {"RAY_TMPDIR": str(home)}, check=True
    )
    shutil.rmtree(home)
    assert_same("private", "shared")


WATCHER = """
import json, os, socket, subprocess, sys, threading, psutil
# A route to nowhere, so that Ray sees an outside interface and whatever it sends is counted.
for step in ("link set lo up", "link add out0 type veth peer out1", "link set out1 up",
             "address add 10.77.1.1/24 dev out0", "link set out0 up arp off",
             "route add default dev out0"):
    subprocess.run(["ip", *step.split()], check=True)
wire = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(0x0800))
wire.bind(("out1", 0x0800))
proxy, heard = socket.create_server(("127.0.0.1", 0)), []
threading.Thread(target=lambda: heard.append(proxy.accept()[0].recv(99).hex()), daemon=True).start()
threading.Thread(target=lambda: heard.append(wire.recv(99).hex()), daemon=True).start()
url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
proxies = {name: url for n in ("http_proxy", "https_proxy") for name in (n, n.upper())}
environment = {k: v for k, v in os.environ.items() if k.lower() != "no_proxy"} | proxies
run, listening = subprocess.Popen(sys.argv[1:], env=environment, stdout=sys.stderr), set()
while run.poll() is None:
    listening |= {c.laddr for c in psutil.net_connections("tcp") if c.status == "LISTEN"}
    threading.Event().wait(0.1)
print(json.dumps({"code": run.returncode, "listening": list(listening), "heard": heard}))
"""


@needs_namespaces
def test_a_local_run_listens_on_loopback_only_and_sends_nothing_out(here):
    file = save(here / "s.toml", study(methods=[troubled(here, pause=0.7)]))
    (here / "home").mkdir()
    deep = here / ("long-" * 20)
    deep.mkdir()
    hostile = {
        "HOME": str(here / "home"),
        "TMPDIR": str(deep),
        "RAY_ADDRESS": "127.0.0.1:1",
        "RAY_USAGE_STATS_ENABLED": "1",
    }
    watched = [
        "unshare",
        "--net",
        sys.executable,
        "-c",
        WATCHER,
        *COMMAND,
        "run",
        file,
        "--no-report",
    ]
    seen = json.loads(
        subprocess.run(watched, env=os.environ | hostile, stdout=subprocess.PIPE).stdout
    )
    assert seen["code"] == 0
    assert seen["heard"] == []
    assert len(seen["listening"]) > 3
    assert {host for host, _ in seen["listening"]} <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert not list((here / "home").iterdir())
    assert swarmstudy.load("results/s").counts["done"] == 4
