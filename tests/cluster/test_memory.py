"""Ray's own monitor kills real workers here. Only the free memory that it reads is made up."""

import os
import subprocess
import time

import psutil
import pytest

import swarmstudy
from helpers import COMMAND, assert_same, run, save, study
from hosts import needs_namespaces, with_own_mounts

# While it runs, a file says so.
HUNGRY = """
import os, time
from dataclasses import dataclass
from pathlib import Path

@dataclass(frozen=True)
class Hungry:
    marks: str = ""

    def search(self, space, rng):
        (mark := Path(self.marks, str(os.getpid()))).touch()
        time.sleep(0.6)
        mark.unlink()
        yield space.sample(rng)
"""
GIGABYTE = 1 << 20  # in /proc/meminfo's kB


def show_memory(file, free):
    amounts = {"MemTotal": 8 * GIGABYTE, "MemFree": free, "MemAvailable": free}
    amounts |= dict.fromkeys(["Buffers", "Cached", "Shmem", "Active", "Inactive"], 0)
    text = "".join(f"{name}: {amount:9} kB\n" for name, amount in amounts.items())
    os.pwrite(file.fileno(), text.encode(), 0)


@needs_namespaces
@pytest.mark.skipif(psutil.cpu_count() < 2, reason="needs two CPUs")
def test_a_machine_with_memory_for_one_trial_runs_one_at_a_time(here):
    (here / "hungry.py").write_text(HUNGRY)
    (marks := here / "marks").mkdir()
    search = {"algorithm": "hungry:Hungry", "marks": str(marks), "population": 4}
    method = {"use": "gapso", "search": search}
    file = save(here / "s.toml", study(splits=1, seeds=6, methods=[method]))
    script = 'mount --bind meminfo /proc/meminfo; mount -t tmpfs none /sys/fs/cgroup; exec "$@"'
    command = [*COMMAND, "run", file, "--out", "tight", "--no-report", "--cpus", "2"]
    with (here / "meminfo").open("wb") as meminfo:
        show_memory(meminfo, 6 * GIGABYTE)
        process = subprocess.Popen(with_own_mounts(script, command), stdout=subprocess.PIPE)
        while process.poll() is None:
            running = sum(psutil.pid_exists(int(mark.name)) for mark in marks.iterdir())
            show_memory(meminfo, 1000 if running > 1 else 6 * GIGABYTE)
            time.sleep(0.02)
    said = process.communicate()[0].decode()
    assert said.count("ran out of memory; its trials run again, 1 at a time") == 1
    assert swarmstudy.load("tight").counts["done"] == 6
    run(file, "roomy")
    assert_same("tight", "roomy")
