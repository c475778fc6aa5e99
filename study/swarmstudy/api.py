"""Running and loading studies from Python."""

import os
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial
from typing import Any

from swarmstudy.analysis.results import Results
from swarmstudy.cluster.address import check_attached
from swarmstudy.cluster.driver_client import run_on_ray
from swarmstudy.errors import RESUMES, RunStoppedError
from swarmstudy.execution.backlog import Work, run_serial
from swarmstudy.execution.result import TrialResult
from swarmstudy.files import as_path
from swarmstudy.messages import Messages
from swarmstudy.planning.python_values import plain
from swarmstudy.planning.request import Frame, Request, open_request
from swarmstudy.planning.run_options import RunOptions
from swarmstudy.report.display import DisplayedResults
from swarmstudy.report.progress import ProgressDisplay
from swarmstudy.report.publish import prepare_report, publish
from swarmstudy.report.renderers import Renderers
from swarmstudy.report.tally import Tally
from swarmstudy.report.terminal import Terminal
from swarmstudy.store.folder import ResultsFolder
from swarmstudy.store.location import Location, as_location
from swarmstudy.store.recorder import Recorder

PathLike = str | os.PathLike[str]


def run(
    study: PathLike | dict[str, Any] | Frame,
    out: PathLike | Location | None = None,
    cluster: str = "local",
    *,
    methods: str | Sequence[str] | None = None,
    split: str | None = None,
    splits: int | None = None,
    seeds: int | None = None,
    feature_importance: bool | None = None,
    cpus: int | None = None,
    report: bool = True,
    lang: str | None = None,
    quiet: bool = False,
    **options: Any,
) -> Results:
    """Run, or resume, a study: a study file, its content as a dict, a data file or a DataFrame.

    `methods`, `split`, `splits`, `seeds` and `feature_importance` override the study's, as on the
    command line. `options`, such as `target`, say how to read a data file or a DataFrame. Without
    `lang`, the folder keeps its language. `out` is a folder, or s3://BUCKET/PATH.

    Raises `UserError` for wrong input, and `RunStoppedError` if the cluster or the disk fails.
    """
    check_attached(cluster, cpus := plain(cpus, {}))
    if lang is not None:
        Messages(lang)
    given = study if isinstance(study, dict | Frame) else [as_path(study)]
    run_options = RunOptions(split, *plain([splits, seeds, methods, feature_importance], {}))
    request = open_request(given, options, as_location(out) if out else None, run_options)
    (terminal := Terminal(quiet)).show_data(request.plan)
    return execute(request, cluster, cpus, terminal, lang, report)


def load(folder: PathLike | Location) -> Results:
    """A study's results so far, in a folder or a bucket, also while it runs. It only reads."""
    place = as_location(folder)
    return DisplayedResults(place, ResultsFolder(place).manifest())


def execute(
    request: Request,
    cluster: str,
    cpus: int | None,
    terminal: Terminal,
    lang: str | None,
    report: bool,
) -> Results:
    """Compute the trials that are not stored, then publish and show the results."""
    manifest, folder = request.plan.manifest, ResultsFolder(request.out, terminal.say)
    renderers = Renderers(1 if cluster == "serial" else cpus if cluster == "local" else None)
    try:
        with folder.claim(manifest, request.source, request.inputs), renderers:
            language = folder.language(lang)
            if request.study_file:
                _leave_study_file(folder, request.study_file)
            if (work := request.plan.work_left(folder)).batches or work.sweeps:
                start = f"Running {work.trials.total():,} of {manifest.total:,} trials"
                if work.sweeps:
                    start += f" and {len(work.sweeps):,} sweeps"
                terminal.say(f"{start} ({cluster}) into {folder.path}")
                if work.stored_fits:
                    terminal.say(f"{len(work.stored_fits):,} stored fits can be reused.")
                finished = run_serial(work)
                if cluster != "serial":
                    meanwhile = partial(prepare_report, renderers) if report else None
                    finished = run_on_ray(work, cluster, cpus, terminal.say, meanwhile)
                _record(finished, work, Recorder(folder, manifest), terminal)
            else:
                terminal.say(f"All {manifest.total:,} trials are already stored.")
            results = publish(folder, manifest, language if report else None, renderers)
    except KeyboardInterrupt:
        terminal.say(RESUMES)
        raise
    except OSError as error:
        raise RunStoppedError(
            f"Cannot write {error.filename or folder.path}: {error.strerror or error}. What was"
            " stored is intact; mend this and run the same command to resume."
        ) from error
    results.in_memory = request.in_memory
    terminal.show_results(results, language)
    return results


def _leave_study_file(folder: ResultsFolder, text: str) -> None:
    try:
        folder.say(f"The study, to edit and run again: {folder.leave_study_file(text.encode())}")
    except UnicodeEncodeError:
        folder.say("No study file is left to edit: the data's path is not UTF-8, as TOML needs.")


def _record(
    finished: Generator[list[TrialResult]], work: Work, recorder: Recorder, terminal: Terminal
) -> None:
    tally = Tally(work, recorder.manifest)
    # The workers are stopped first, as the recorder's last writing may take a while.
    with recorder, closing(finished), ProgressDisplay(terminal.console, tally) as progress:
        for results in finished:
            recorder.add(results)
            progress.add(results)
