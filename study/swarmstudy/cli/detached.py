"""Hand a study to a cluster, and bring its results back later."""

from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from typing import Any

from swarmstudy.analysis.results import Results
from swarmstudy.cli import head
from swarmstudy.cluster import driver_client, jobs
from swarmstudy.cluster.address import check_jobs
from swarmstudy.cluster.job_entry import packed
from swarmstudy.files import safe_name
from swarmstudy.planning.request import Request
from swarmstudy.report.publish import publish
from swarmstudy.report.renderers import Renderers
from swarmstudy.report.terminal import Terminal
from swarmstudy.store import transfer
from swarmstudy.store.folder import ResultsFolder
from swarmstudy.store.location import Location
from swarmstudy.store.placement import RESULTS, default_folder


def submit(request: Request, cluster: str, bucket: Location | None) -> None:
    manifest, terminal = request.plan.manifest, Terminal()
    source = request.source or ResultsFolder(request.out).source()
    terminal.show_data(request.plan)
    choose_name = packed(partial(head.choose_name, manifest, source))
    run = packed(partial(head.run, request.plan, source))
    action = partial(jobs.submit, bucket=str(bucket or ""), choose_name=choose_name, run=run)
    (name,) = _call(cluster, action, manifest.name)
    terminal.say(f"Submitted {manifest.total:,} trials as '{name}'. This computer may now close.")
    for command in "follow", "stop", "fetch":
        terminal.say(f"  swarmstudy {command} {name} --cluster {cluster}")
    if bucket:
        terminal.say(f"`status`, `report` and `fit` need no cluster: give them {bucket}")


def follow(name: str, cluster: str) -> None:
    terminal = Terminal()
    for text in _call(cluster, jobs.follow, name):
        terminal.say(text, end="")


def stop(name: str, cluster: str) -> None:
    list(_call(cluster, jobs.stop, name))
    Terminal().say(f"'{name}' is not running any more. Submit it again to resume.")


def fetch(name: str, cluster: str, out: Location | None, lang: str | None, report: bool) -> Results:
    """Only the trials that the folder lacks travel, and each stays once it has arrived."""
    terminal = Terminal()
    (description,) = _call(cluster, partial(jobs.ask, question=packed(head.describe)), name)
    manifest, source = transfer.described(description)
    folder = ResultsFolder(out or default_folder(RESULTS, name, manifest, source), terminal.say)
    with folder.claim(manifest, source, inputs=()):
        language = folder.language(lang)
        pack = packed(partial(head.pack, manifest, transfer.Holdings.of(folder, manifest)))
        with closing(_call(cluster, partial(jobs.fetch, pack=pack), name)) as chunks:
            transfer.unpack(chunks, folder)
        with Renderers() as renderers:
            results = publish(folder, manifest, language if report else None, renderers)
    terminal.show_results(results, language)
    return results


def _call(cluster: str, action: Callable[..., Generator[Any]], name: str) -> Generator[Any]:
    check_jobs(cluster)
    return driver_client.call(cluster, partial(action, name=safe_name(name)), Terminal().say)
