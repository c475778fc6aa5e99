"""Running and loading studies from Python."""

import os
from typing import Any

from swarmstudy.cluster.address import check_attached
from swarmstudy.files import as_path
from swarmstudy.report.words import Words
from swarmstudy.request import Request, open_request
from swarmstudy.results import Results
from swarmstudy.runner import execute
from swarmstudy.store.folder import read_manifest
from swarmstudy.terminal import Terminal

PathLike = str | os.PathLike[str]


def run(
    study: PathLike | dict[str, Any],
    out: PathLike | None = None,
    cluster: str = "local",
    *,
    cpus: int | None = None,
    report: bool = True,
    lang: str = "en",
    quiet: bool = False,
) -> Results:
    """Run, or resume, a study: a study file, a data file, or a study file's content as a dict.

    Raises `UserError` for wrong input, and `RunStoppedError` if the cluster or the disk fails.
    """
    check_attached(cluster, cpus)
    Words(lang)
    request = open_request(
        study if isinstance(study, dict) else [as_path(study)], {}, as_path(out) if out else None
    )
    return run_request(request, cluster, cpus, Terminal(quiet), lang, report)


def run_request(
    request: Request,
    cluster: str,
    cpus: int | None,
    terminal: Terminal,
    language: str,
    report: bool,
) -> Results:
    terminal.say("\n".join(request.plan.readings))
    results = execute(request, cluster, cpus, terminal, language if report else None)
    terminal.show_results(results, language)
    return results


def load(folder: PathLike) -> Results:
    """A study's results so far, also while it runs. Nothing is written."""
    return Results(as_path(folder), read_manifest(as_path(folder)))
