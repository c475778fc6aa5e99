"""What a private Ray takes from the machine, and that it gives all of it back."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from helpers import COMMAND, alive, open_to_others, save, study, title, wait_until
from hosts import needs_namespaces, with_own_mounts
from swarmstudy.cluster.cpus import usable_cpus

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

# It reports where it imports from, and then never leaves NumPy.
ENDLESS = """
import os, sys, tempfile, numpy as np
from dataclasses import dataclass
from pathlib import Path

@dataclass(frozen=True)
class Endless:
    report: str = ""

    def search(self, space, rng):
        places = [os.getcwd(), str(Path.home()), tempfile.gettempdir(), *sys.path]
        Path(self.report + ".new").write_text("\\n".join(places))
        Path(self.report + ".new").rename(self.report)
        np.lib.stride_tricks.as_strided(np.ones(1), (10**14,), (0,)).sum()
        yield
"""
# It adopts orphans, as a desktop's systemd does, and ends with the command's status once told to.
SUBREAPER = """
import ctypes, subprocess, sys
ctypes.CDLL(None).prctl(36, 1)
status = subprocess.call(sys.argv[1:], stdin=subprocess.DEVNULL)
sys.stdin.read()
sys.exit(status)
"""


class Run:
    def __init__(self, folder, *options, prefix=()):
        (folder / "endless.py").write_text(ENDLESS)
        self.report, self.log = folder / "places", folder / "log"
        search = {"algorithm": "endless:Endless", "report": str(self.report)}
        content = study(splits=1, seeds=1, methods=[{"use": "gapso", "search": search}])
        command = [*prefix, *COMMAND, "run", save(folder / "s.toml", content), *options]
        with self.log.open("w") as log:
            self.root = psutil.Popen(
                [sys.executable, "-c", SUBREAPER, *command],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
            )

    def family(self):
        return list(filter(alive, self.root.children(recursive=True)))

    def find(self, words):
        wait_until(lambda: any(words in title(process) for process in self.family()))
        return next(process for process in self.family() if words in title(process))

    def finish(self):
        """Status and output, once every process has gone. Left alone, a worker never would."""
        wait_until(lambda: not self.family(), 30)
        self.root.communicate()
        assert "Traceback" not in self.log.read_text()
        return self.root.returncode, self.log.read_text()


@pytest.fixture
def start(here):
    runs = []
    yield lambda *options, **keys: runs.append(Run(here, *options, **keys)) or runs[-1]
    for run in runs:
        if run.root.poll() is None:
            for process in *run.family(), run.root:
                process.kill()
            run.root.communicate()


def press_twice(run):
    command = run.find("swarmstudy run")
    command.send_signal(signal.SIGINT)
    wait_until(lambda: "Stopping" in run.log.read_text(), 10)
    if alive(command):
        command.send_signal(signal.SIGINT)


@pytest.mark.parametrize(
    ("victims", "message"),
    [
        (["cluster.driver"], "its driver ended"),
        (["raylet/raylet "], "its raylet process died"),
        (["swarmstudy run", "cluster.driver"], ""),
    ],
    ids=["driver", "raylet", "command and driver"],
)
def test_nothing_outlives_a_killed_process(start, victims, message):
    run = start("--cpus", "1")
    wait_until(run.report.exists)
    scratch = Path(run.find("cluster.driver").cwd())
    for victim in list(map(run.find, victims)):
        victim.kill()
    status, output = run.finish()
    assert status != 0
    assert message in output
    assert not scratch.exists()


def test_a_run_is_private_keeps_to_its_cpus_and_ends_on_two_ctrl_cs(start):
    run = start(prefix=["taskset", "-c", str(min(os.sched_getaffinity(0)))])
    wait_until(run.report.exists)
    scratch, *_ = places = run.report.read_text().splitlines()
    assert Path(scratch).stat().st_mode & 0o777 == 0o700
    assert list(filter(open_to_others, places)) == []
    assert ",CPU,1," in title(run.find("raylet/raylet "))
    press_twice(run)
    assert run.finish()[0] == 130
    assert not Path(scratch).exists()


@pytest.mark.parametrize("stage", ["cluster.driver", "gcs_server"])
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])  # by name, as Windows lacks the second
def test_nothing_outlives_a_run_that_ends_while_ray_starts(start, stage, name):
    run, stop = start(), signal.Signals[name]
    run.find("cluster.supervisor")
    scratch = Path(run.find(stage).cwd())
    run.find("swarmstudy run").send_signal(stop)
    assert run.finish()[0] == (130 if stop == signal.SIGINT else 256 - stop)
    assert not scratch.exists()


def test_a_worker_ends_by_itself_when_all_that_watch_it_are_killed(start):
    run = start("--cpus", "1")
    wait_until(run.report.exists)
    worker, scratch = run.find("ray::run_batch"), run.find("cluster.driver").cwd()
    for victim in list(map(run.find, ["cluster.supervisor", "swarmstudy run", "cluster.driver"])):
        victim.kill()
    wait_until(lambda: not alive(worker), 30)
    shutil.rmtree(scratch, ignore_errors=True)


def test_ctrl_c_ends_a_serial_run_that_is_deep_in_a_library(start):
    run = start("--cluster", "serial")
    wait_until(run.report.exists)
    press_twice(run)
    assert run.finish()[0] == 130


@pytest.mark.parametrize("name", ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"])
def test_a_slurm_allocation_limits_the_cpus(monkeypatch, name):
    monkeypatch.setenv(name, "100000")
    assert usable_cpus() <= len(os.sched_getaffinity(0))
    monkeypatch.setenv(name, "1")
    assert usable_cpus() == 1


@needs_namespaces
def test_half_a_cpu_counts_as_one(here):
    script = 'mount -t tmpfs none /sys/fs/cgroup; echo 50000 100000 >/sys/fs/cgroup/cpu.max; "$@"'
    command = [*COMMAND, "run", save(here / "s.toml", study()), "--no-report", "--cpus", "2"]
    output = subprocess.check_output(with_own_mounts(script, command), text=True, timeout=100)
    assert "may use only 1" in output
    assert "4 of 4 trials done" in output
