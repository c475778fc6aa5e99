"""Hand a study to a cluster, and bring its results back later."""

import gzip
import pickle
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from swarmstudy.cluster import link
from swarmstudy.cluster.address import check_jobs
from swarmstudy.files import safe_name
from swarmstudy.publish import publish
from swarmstudy.request import Request
from swarmstudy.results import Results
from swarmstudy.store import parts
from swarmstudy.store.folder import claim, read_manifest, write_manifest
from swarmstudy.store.ledger import Ledger
from swarmstudy.store.placement import RESULTS, default_folder
from swarmstudy.terminal import Terminal


def submit(request: Request, cluster: str) -> None:
    plan, terminal = request.plan, Terminal()
    source = request.source or Ledger(request.out).read().source
    terminal.say("\n".join(plan.readings))
    packed = gzip.compress(pickle.dumps((plan, source)), compresslevel=1)
    outline = pickle.dumps((plan.manifest, source))
    (name,) = _call(cluster, "submit", name=plan.manifest.name, plan=packed, outline=outline)
    terminal.say(
        f"Submitted {plan.manifest.total:,} trials as '{name}'. This computer may now close."
    )
    for command in "follow", "stop", "fetch":
        terminal.say(f"  swarmstudy {command} {name} --cluster {cluster}")


def follow(name: str, cluster: str) -> None:
    terminal = Terminal()
    for text in _call(cluster, "follow", name=name):
        terminal.say(text, end="")


def stop(name: str, cluster: str) -> None:
    list(_call(cluster, "stop", name=name))
    Terminal().say(f"'{name}' is not running any more. Submit it again to resume.")


def fetch(name: str, cluster: str, out: Path | None, language: str, report: bool) -> Results:
    """Trials that the folder already holds stay; those that it lacks are added."""
    terminal = Terminal()
    with tempfile.TemporaryDirectory() as scratch:
        archive, remote = Path(scratch, "results.zip"), Path(scratch, "results")
        with archive.open("wb") as file:
            file.writelines(_call(cluster, "fetch", name=name))
        with zipfile.ZipFile(archive) as bundle:
            bundle.extractall(remote)
        manifest, source = read_manifest(remote), Ledger(remote).read().source
        folder = out or default_folder(RESULTS, name, manifest, source)
        ledger = Ledger(folder, terminal.say)
        with claim(ledger, source):
            write_manifest(ledger, manifest)
            theirs, ours = parts.Index(remote, manifest), parts.Index(folder, manifest)
            new = (theirs.ok & ~ours.ok) | ((theirs.part >= 0) & (ours.part < 0))
            if new.any():
                ledger.discard()
            for _, table in theirs.read(None, new[theirs.cells]):
                parts.append(folder, table)
            results = publish(ledger, manifest, language if report else None)
    terminal.show_results(results, language)
    return results


def _call(cluster: str, action: str, name: str, **arguments: object) -> Iterator[Any]:
    """On the cluster, a study goes by its folder's name."""
    check_jobs(cluster)
    return link.call(cluster, action, {"name": safe_name(name), **arguments}, Terminal().say)
