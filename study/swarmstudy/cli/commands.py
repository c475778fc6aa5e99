"""The commands. They import what they need when called, so that `--help` is instant."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Context, Option

from swarmstudy import __version__
from swarmstudy.cli.data_options import FOR_A_MODEL, TEST_OPTIONS, given, reads_data
from swarmstudy.errors import UserError, printable_lines
from swarmstudy.files import URL, as_path, check_output

if TYPE_CHECKING:
    from swarmstudy.data.reading.loaded import LoadedData
    from swarmstudy.data.reading.options import DataOptions
    from swarmstudy.store.location import Location

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


class Language(StrEnum):
    en = "en"
    zh = "zh"


Data = Annotated[list[Path], Argument(help="Data files; several are stacked.")]
_STUDY_OR_DATA = "A study file, or data for the default comparison."
StudyOrData = Annotated[list[Path], Argument(metavar="STUDY.toml|DATA...", help=_STUDY_OR_DATA)]
_KINDS = "random, ordered, kfold, blocks or group.  [default: what the rows call for]"
_DRY_RUN = "List the plan, estimate its time and disk, and store nothing."
Cluster = Annotated[str, Option(help="local, serial, auto, HOST:PORT or ray://HOST:PORT.")]
_FOLDER = "A study's results folder, or s3://BUCKET/PATH."
Folder = Annotated[str, Argument(metavar="DIR", help=_FOLDER)]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file written by `fit` or `model`.")]
_OUT = "The results folder, or s3://BUCKET/PATH.  [default: results/NAME]"
OutFolder = Annotated[str | None, Option(metavar="DIR", help=_OUT)]
_OUT_BUCKET = "A bucket for the results, which the head reaches with its own AWS variables."
OutBucket = Annotated[str | None, Option(metavar="s3://BUCKET/PATH", help=_OUT_BUCKET)]
OutFile = Annotated[Path, Option(help="The file to write.")]
OutTable = Annotated[Path, Option(help="A .csv, .xlsx or .parquet file to write.")]
_FIT_SOURCE = "Data files; or a study's results folder, and any files to use in place of its data."
_FIT_METHOD = "A preset, or one of the study's methods.  [default: gapso-plus, or the only one]"
_FIT_SEED = "The random seed.  [default: 2025, or the study's root seed]"
_LENIENT = "Predict even if a column is wholly empty or unseen."
Lenient = Annotated[bool, Option("--lenient", help=_LENIENT)]
Name = Annotated[str, Argument(help="The study's name: by default its file's, without .toml.")]
Jobs = Annotated[str, Option(metavar="http://HOST:8265", help="The cluster's Jobs address.")]
_LANG = "The language of the report and the verdict.  [default: the folder's, at first en]"
Lang = Annotated[Language | None, Option(help=_LANG)]
_METHODS = "Presets, or a study's own, such as bp2,ga-bp,gwo-bp. The first is the baseline."
Methods = Annotated[list[str] | None, Option(metavar="A,B,...", help=_METHODS)]
_IMPORTANCE = "Whether to measure each input column's importance.  [default: yes]"
Importance = Annotated[bool | None, Option(help=_IMPORTANCE, show_default=False)]
Report = Annotated[bool, Option(help="Whether to write the page, the Word file and the figures.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"swarmstudy {__version__}")
        raise typer.Exit


Version = Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")]


@app.callback()
def _root(version: Version = False) -> None:
    """Compare GA-PSO-initialised BP networks with fair baselines, on your own data."""


@app.command()
@reads_data()
def run(
    source: StudyOrData,
    out: OutFolder = None,
    methods: Methods = None,
    split: Annotated[str | None, Option(metavar="KIND", help=_KINDS)] = None,
    splits: Annotated[int | None, Option(min=1, help="How many splits.  [default: 10]")] = None,
    seeds: Annotated[int | None, Option(min=1, help="Runs on each split.  [default: 3]")] = None,
    feature_importance: Importance = None,
    cluster: Cluster = "local",
    cpus: Annotated[int | None, Option(help="Use at most this many CPUs.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help=_DRY_RUN)] = False,
    report: Report = True,
    lang: Lang = None,
    **options: Any,
) -> None:
    """Run a study, or resume it."""
    from swarmstudy.api import execute
    from swarmstudy.cluster.address import check_attached
    from swarmstudy.cluster.cpus import usable_cpus
    from swarmstudy.cluster.installed import has_ray
    from swarmstudy.planning.request import open_request
    from swarmstudy.planning.run_options import RunOptions
    from swarmstudy.report.terminal import Terminal
    from swarmstudy.store.folder import ResultsFolder

    check_attached(cluster, cpus)
    place = _location(out) if out else None
    run_options = RunOptions(split, splits, seeds, methods, feature_importance)
    request = open_request(list(map(as_path, source)), given(options), place, run_options)
    (terminal := Terminal()).show_data(request.plan)
    if dry_run:
        (folder := ResultsFolder(request.out)).check(request.inputs)
        here = min(cpus or usable_cpus(), usable_cpus()) if cluster == "local" and has_ray() else 1
        terminal.show_plan(request.plan, request.plan.work_left(folder), request.out, here)
    elif execute(request, cluster, cpus, terminal, lang, report).counts["failed"]:
        raise typer.Exit(1)


@app.command()
def status(folder: Folder, as_json: AsJson = False) -> None:
    """Count a study's trials, and show its sweeps' best so far, also while it runs."""
    from swarmstudy.report.status import status_of, status_text
    from swarmstudy.store.folder import ResultsFolder

    state = status_of(ResultsFolder(_location(folder)))
    _say(json.dumps(state) if as_json else status_text(state))


@app.command("report")
def report_command(folder: Folder, lang: Lang = None) -> None:
    """Rebuild the tables, figures, page and Word file from the stored trials."""
    from swarmstudy.report.publish import publish
    from swarmstudy.report.renderers import Renderers
    from swarmstudy.report.terminal import Terminal
    from swarmstudy.store.folder import ResultsFolder

    terminal = Terminal()
    opened = ResultsFolder(_location(folder), terminal.say)
    manifest, language = opened.manifest(), opened.language(lang)
    with Renderers() as renderers:
        results = publish(opened, manifest, language, renderers, force=True)
    terminal.show_results(results, language)


@app.command()
@reads_data()
def inspect(data: Data, as_json: AsJson = False, **options: Any) -> None:
    """Show how data files are read."""
    loaded = _read(options, data)
    _say(json.dumps(loaded.facts()) if as_json else loaded.describe(data[0].name))


@app.command()
@reads_data(without=TEST_OPTIONS)
def fit(
    data: Annotated[list[Path], Argument(metavar="DATA...|DIR [DATA...]", help=_FIT_SOURCE)],
    out: OutFile,
    method: Annotated[str | None, Option(help=_FIT_METHOD)] = None,
    dataset: Annotated[str | None, Option(help="Needed if the study has several.")] = None,
    variant: Annotated[str | None, Option(help="A grid point.  [default: the best]")] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A setting, as in a study file. Repeatable."),
    ] = None,
    seed: Annotated[int | None, Option(min=0, max=2**32 - 1, help=_FIT_SEED)] = None,
    **options: Any,
) -> None:
    """Train a model on all the rows, and save it."""
    from swarmstudy.cli import fitting
    from swarmstudy.planning.study_file import parse_settings

    request = fitting.FitRequest(method, parse_settings(settings or []), seed, out, _say)
    if URL.match(str(data[0])) or data[0].is_dir():
        files = list(map(as_path, data[1:]))
        fitting.from_study(request, _location(data[0]), dataset, variant, files, given(options))
    elif dataset is not None or variant is not None:
        raise UserError("--dataset and --variant need a study's results folder.")
    else:
        fitting.from_data(request, _data_options(options, data))


@app.command()
def model(
    folder: Folder,
    out: OutFile,
    method: Annotated[str | None, Option(help="Needed if the study has several.")] = None,
    dataset: Annotated[str | None, Option(help="Needed if the study has several.")] = None,
    variant: Annotated[str | None, Option(help="A grid point, as the results name it.")] = None,
    split: Annotated[int, Option(help="Counted from 0.")] = 0,
    seed: Annotated[int, Option(help="Counted from 0.")] = 0,
) -> None:
    """Save the model that one of a study's trials trained."""
    from swarmstudy.api import load

    trained = load(folder).model(method, dataset=dataset, variant=variant, split=split, seed=seed)
    trained.save(out)
    _say(f"Saved split {split}, seed {seed} to {out}.")


@app.command()
@reads_data(**FOR_A_MODEL)
def predict(
    model_file: ModelFile,
    data: Annotated[list[Path], Argument(help="New rows, with or without the label.")],
    out: OutTable,
    lenient: Lenient = False,
    **options: Any,
) -> None:
    """Write a file's rows with a model's predictions.

    The model knows its columns and task, so the options that name them may be left out.
    """
    from swarmstudy.models.model import load_model
    from swarmstudy.models.predict_file import check_table_output, predict_file

    check_table_output(out, [model_file, *data])
    _say(predict_file(load_model(model_file), _data_options(options, data), lenient, out))


@app.command()
@reads_data(**FOR_A_MODEL)
def forecast(
    model_file: ModelFile,
    data: Annotated[list[Path], Argument(help="The series so far.")],
    out: OutTable,
    steps: Annotated[int | None, Option(help="How many rows.  [default: the horizon]")] = None,
    lenient: Lenient = False,
    **options: Any,
) -> None:
    """Continue a series past its end, with a model that was fitted on one."""
    from swarmstudy.models.model import load_model
    from swarmstudy.models.predict_file import check_table_output, forecast_file

    check_table_output(out, [model_file, *data])
    _say(forecast_file(load_model(model_file), _data_options(options, data), steps, lenient, out))


@app.command()
def export(
    model_file: ModelFile, out: Annotated[Path, Option(help="The .mat file to write.")]
) -> None:
    """Write a model's weights and scaling for MATLAB."""
    from swarmstudy.models.export import export_mat, is_export
    from swarmstudy.models.model import load_model

    if out.suffix.lower() != ".mat":
        raise UserError(f"--out must end in .mat; it is {out.name}.")
    check_output(out, [model_file], "an exported model", is_export)
    export_mat(load_model(model_file), out)
    _say(f"Wrote {out}.")


@app.command()
def submit(
    study: Annotated[Path, Argument(metavar="STUDY.toml")], cluster: Jobs, out: OutBucket = None
) -> None:
    """Hand a study and its data to a cluster, and return. Submit again to resume."""
    from swarmstudy.cli import detached
    from swarmstudy.planning.request import open_request

    bucket = _location(out) if out else None
    if isinstance(bucket, Path):
        raise UserError(
            "For `submit`, --out must be s3://BUCKET/PATH. Without it, results stay on the head."
        )
    detached.submit(open_request([as_path(study)], {}, None), cluster, bucket)


@app.command()
def follow(name: Name, cluster: Jobs) -> None:
    """Show a submitted study's progress until it ends."""
    from swarmstudy.cli import detached

    detached.follow(name, cluster)


@app.command()
def stop(name: Name, cluster: Jobs) -> None:
    """Stop a submitted study; its finished trials are kept."""
    from swarmstudy.cli import detached

    detached.stop(name, cluster)


@app.command()
def fetch(
    name: Name,
    cluster: Jobs,
    out: OutFolder = None,
    report: Report = True,
    lang: Lang = None,
) -> None:
    """Bring home a submitted study's results so far."""
    from swarmstudy.cli import detached

    place = _location(out) if out else None
    if detached.fetch(name, cluster, place, lang, report).counts["failed"]:
        raise typer.Exit(1)


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def node(context: Context) -> None:
    """Run a cluster node that needs a token and reports nothing.

    It takes the options of `ray start`: --head, or --address HOST:6379.
    """
    from swarmstudy.cluster.node import run_node

    raise typer.Exit(run_node(context.args))


def _location(name: str | Path) -> "Location":
    from swarmstudy.store.location import as_location

    return as_location(name)


def _read(options: dict[str, Any], paths: list[Path]) -> "LoadedData":
    from swarmstudy.data.reading.assemble import read_dataset

    return read_dataset(_data_options(options, paths), Path())


def _data_options(options: dict[str, Any], paths: list[Path]) -> "DataOptions":
    from swarmstudy.data.reading.options import DataOptions
    from swarmstudy.planning.parsing import parse

    return parse(DataOptions, given(options) | {"path": [str(as_path(path)) for path in paths]})


def _say(text: str) -> None:
    print(printable_lines(text), flush=True)
