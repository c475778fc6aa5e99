"""What a submitted study runs on a cluster's head.

There it goes by its folder's name. `bucket` is its s3:// address, if it was submitted with one.
"""

import sys

from rich.filesize import decimal

from swarmstudy.api import execute
from swarmstudy.cluster.environment import results_root
from swarmstudy.cluster.job_entry import require, served_file
from swarmstudy.errors import UserError, listing
from swarmstudy.methods.method import packages_for
from swarmstudy.planning.plan import Plan
from swarmstudy.planning.request import Request
from swarmstudy.report.terminal import Terminal
from swarmstudy.store import transfer
from swarmstudy.store.folder import ResultsFolder
from swarmstudy.store.location import Location, as_location
from swarmstudy.store.manifest import Manifest
from swarmstudy.store.placement import default_folder
from swarmstudy.store.source import Source


def choose_name(manifest: Manifest, source: Source, name: str, bucket: str) -> str:
    if bucket:
        ResultsFolder(as_location(bucket)).check_writable()
    return default_folder(_root(), name, manifest, source).name


def run(plan: Plan, source: Source, name: str, bucket: str) -> None:
    if plan.swept:  # their candidates are drawn, checked and analysed here
        probes = [method for swept in plan.swept.values() for method in swept.probes]
        require({"optuna": "optuna", "scikit-learn": "sklearn"} | packages_for(probes))
    request = Request(plan, _location(name, bucket), source)
    if execute(request, "auto", None, Terminal(), None, report=False).counts["failed"]:
        sys.exit(1)


def describe(name: str, bucket: str) -> str:
    if not (folder := ResultsFolder(_location(name, bucket))).holds_study():
        known = listing(p.name for p in _root().glob("*") if ResultsFolder(p).holds_study())
        raise UserError(f"there are no results of '{name}' yet. There are: {known or 'none'}.")
    return transfer.describe(folder)


def pack(manifest: Manifest, held: transfer.Holdings, name: str, bucket: str, served: str) -> str:
    with served_file(served).open("wb") as file:
        if not transfer.pack(ResultsFolder(_location(name, bucket)), manifest, held, file):
            return "Nothing new to fetch."
        return f"Fetching {decimal(file.tell())}."


def _location(name: str, bucket: str) -> Location:
    return as_location(bucket) if bucket else _root() / name


def _root() -> Location:
    return as_location(results_root())
