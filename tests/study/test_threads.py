"""BLAS runs on one thread wherever a score is computed."""

import os
import platform
import subprocess
import sys

import numpy  # noqa: F401  (loads a BLAS to limit)
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from helpers import ROOT
from swarmstudy.execution import threads

FIRST_NUMPY = """
import os, sys
def watch(event, arguments):
    if event == "import" and arguments[0] == "numpy":
        print(os.environ.get("VECLIB_MAXIMUM_THREADS"), flush=True)
        os._exit(0)
sys.addaudithook(watch)
from swarmstudy.cli import main
main()
"""


def test_the_limit_holds_within_and_is_lifted_after():
    with threadpool_limits(2):
        before = threadpool_info()
        with threads.one_thread():
            assert all(pool["num_threads"] == 1 for pool in threadpool_info())
        assert threadpool_info() == before


@pytest.mark.skipif(int(platform.mac_ver()[0].split(".")[0] or 0) < 15, reason="needs macOS 15")
def test_accelerate_is_limited_too():
    setting = threads._accelerate().BLASGetThreading
    before = setting()
    with threads.one_thread():
        assert setting() == 1
    assert setting() == before


def test_the_command_line_sets_accelerate_s_variable_before_numpy_loads(here):
    command = [sys.executable, "-c", FIRST_NUMPY, "run", ROOT / "configs/quickstart.toml"]
    environment = os.environ | {"VECLIB_MAXIMUM_THREADS": "8"}
    assert subprocess.check_output(command, env=environment, text=True) == "1\n"


def test_nothing_else_limits_threads_and_so_misses_accelerate():
    sources = [*ROOT.glob("study/**/*.py"), *ROOT.glob("engine/**/*.py")]
    limiting = [path.name for path in sources if b"threadpool_limits" in path.read_bytes()]
    assert limiting == ["threads.py"]
