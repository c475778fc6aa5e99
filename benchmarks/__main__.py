"""python -m benchmarks DATA [NAME...]"""

import argparse
import importlib
import os
import tempfile
from pathlib import Path

from swarmstudy.execution.threads import one_thread

NAMES = (
    "search",
    "kernel",
    "training",
    "orchestration",
    "cores",
    "fanout",
    "distance",
    "scale",
    "rows",
    "reading",
    "forecasting",
    "sweeps",
    "sweep_cost",
    "commands",
    "importance",
    "origin",
    "plus",
    "accuracy",
    "power",
    "verdicts",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("data", type=Path, help="the folder that holds suite/, more/ and regression/")
parser.add_argument("names", nargs="*", help=f"some of {', '.join(NAMES)}; by default all")
arguments = parser.parse_args()
if unknown := set(arguments.names) - set(NAMES):
    parser.error(f"no benchmark is called {unknown.pop()}")
data, home = arguments.data.resolve(), Path.cwd()
modules = [importlib.import_module(f"benchmarks.{name}") for name in arguments.names or NAMES]
for module in modules:
    print(f"\n## {module.__doc__.splitlines()[0]}", flush=True)
    with tempfile.TemporaryDirectory() as scratch, one_thread():
        os.chdir(scratch)  # peers leave log files where they run
        try:
            for line in module.measure(data):
                print(line, flush=True)
        finally:
            os.chdir(home)
