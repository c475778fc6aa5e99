"""The command line. Commands import what they need when called, so that `--help` is instant."""

import io
import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Context, Option

from swarmstudy import __version__
from swarmstudy.errors import RunStoppedError, UserError, from_system, printable_lines
from swarmstudy.interrupts import stopping_on_ctrl_c

if TYPE_CHECKING:
    from swarmstudy.data.assemble import Reading

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


class Language(StrEnum):
    en = "en"
    zh = "zh"


def _columns(meaning: str) -> Any:
    return Option(metavar="COLUMN", help=f"{meaning}: a name, or a position from 1. Repeatable.")


Target = Annotated[list[str] | None, _columns("What to predict")]
Ignore = Annotated[list[str] | None, _columns("A column to leave out")]
Categorical = Annotated[list[str] | None, _columns("Numbers that are categories")]
Keep = Annotated[list[str] | None, _columns("A feature that was taken for an ID")]
Group = Annotated[
    str | None, Option(metavar="COLUMN", help="Rows of one group are never split up.")
]
TestPath = Annotated[list[str] | None, Option(metavar="FILE", help="A file of fixed test rows.")]
Task = Annotated[str | None, Option(help="classification or regression.")]
Inputs = Annotated[str | None, Option(help="The .mat variable that holds the features.")]
Samples = Annotated[str | None, Option(help="Whether a .mat file's samples are rows or columns.")]
Sheet = Annotated[str | None, Option(help="A worksheet's name, or its position from 1.")]
Encoding = Annotated[str | None, Option(help="A text file's encoding, such as big5.")]
Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether a row names the columns.")
]
Decimal = Annotated[str | None, Option(help="The decimal mark: a point or a comma.")]
Data = Annotated[list[Path], Argument(help="Data files; several are stacked.")]
Folder = Annotated[Path, Argument(metavar="DIR", help="A study's results folder.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file written by `fit` or `model`.")]
OutFolder = Annotated[Path | None, Option(help="The results folder.  [default: results/NAME]")]
OutFile = Annotated[Path, Option(help="The file to write.")]
Name = Annotated[str, Argument(help="The study's name: by default its file's, without .toml.")]
Jobs = Annotated[str, Option(metavar="http://HOST:8265", help="The cluster's Jobs address.")]
Lang = Annotated[Language, Option(help="The language of the report and the verdict.")]
Report = Annotated[bool, Option(help="Whether to write report.html and the figures.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"swarmstudy {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Compare GA-PSO-initialised BP networks with fair baselines, on your own data."""


@app.command()
def run(
    context: Context,
    source: Annotated[
        list[Path],
        Argument(
            metavar="STUDY.toml|DATA...", help="A study file, or data for the default comparison."
        ),
    ],
    out: OutFolder = None,
    cluster: Annotated[
        str, Option(help="local, serial, auto, HOST:PORT or ray://HOST:PORT.")
    ] = "local",
    cpus: Annotated[int | None, Option(help="Use at most this many CPUs.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List the plan and run nothing.")] = False,
    report: Report = True,
    lang: Lang = Language.en,
    target: Target = None,
    ignore: Ignore = None,
    categorical: Categorical = None,
    keep: Keep = None,
    group: Group = None,
    test_path: TestPath = None,
    task: Task = None,
    inputs: Inputs = None,
    samples: Samples = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    header: Header = None,
    decimal: Decimal = None,
) -> None:
    """Run a study, or resume it."""
    from swarmstudy.api import run_request
    from swarmstudy.cluster.address import check_attached
    from swarmstudy.request import open_request
    from swarmstudy.runner import pending_work
    from swarmstudy.store.folder import check_folder
    from swarmstudy.terminal import Terminal

    check_attached(cluster, cpus)
    request, terminal = open_request(source, _given(context), out), Terminal()
    if dry_run:
        check_folder(request.out, request.inputs)
        terminal.say("\n".join(request.plan.readings))
        batches = pending_work(request.plan, request.out).batches
        terminal.show_plan(request.plan, sum(len(batch.trials) for batch in batches), request.out)
    elif run_request(request, cluster, cpus, terminal, lang, report).counts["failed"]:
        raise typer.Exit(1)


@app.command()
def status(folder: Folder, as_json: AsJson = False) -> None:
    """Count a study's trials, also while it runs."""
    from swarmstudy.store import folder as store

    counts = store.status(folder)
    _say(
        json.dumps(counts)
        if as_json
        else "{done} done, {failed} failed, of {total}".format(**counts)
    )


@app.command("report")
def report_command(folder: Folder, lang: Lang = Language.en) -> None:
    """Rebuild the tables, figures and page from the stored trials."""
    from swarmstudy.publish import publish
    from swarmstudy.store.folder import read_manifest
    from swarmstudy.store.ledger import Ledger
    from swarmstudy.terminal import Terminal

    terminal = Terminal()
    results = publish(Ledger(folder, terminal.say), read_manifest(folder), lang, force=True)
    terminal.show_results(results, lang)


@app.command()
def inspect(
    context: Context,
    data: Data,
    as_json: AsJson = False,
    target: Target = None,
    ignore: Ignore = None,
    categorical: Categorical = None,
    keep: Keep = None,
    group: Group = None,
    test_path: TestPath = None,
    task: Task = None,
    inputs: Inputs = None,
    samples: Samples = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    header: Header = None,
    decimal: Decimal = None,
) -> None:
    """Show how data files are read."""
    reading = _read(context, data)
    _say(json.dumps(reading.facts()) if as_json else reading.describe(data[0].name))


@app.command()
def fit(
    context: Context,
    data: Data,
    out: OutFile,
    method: Annotated[str, Option(help="A preset.")] = "gapso-plus",
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A setting, as in a study file. Repeatable."),
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="The random seed.")] = 2025,
    target: Target = None,
    ignore: Ignore = None,
    categorical: Categorical = None,
    keep: Keep = None,
    group: Group = None,
    task: Task = None,
    inputs: Inputs = None,
    samples: Samples = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    header: Header = None,
    decimal: Decimal = None,
) -> None:
    """Train a model on all the rows, and save it."""
    from swarmstudy.config import parse_settings
    from swarmstudy.fitting import fit_model
    from swarmstudy.model import check_model_output

    overrides, reading = parse_settings(settings or []), _read(context, data)
    check_model_output(out, data)
    _say(reading.describe(data[0].name))
    fit_model(reading.data, method, overrides, seed).save(out)
    _say(f"Saved {method} to {out}. For its accuracy on new rows, use `swarmstudy run`.")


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
def predict(
    context: Context,
    model_file: ModelFile,
    data: Annotated[Path, Argument(help="New rows, with or without the label.")],
    out: Annotated[Path, Option(help="A .csv, .xlsx or .parquet file to write.")],
    target: Annotated[list[str] | None, Option(hidden=True)] = None,
    ignore: Annotated[list[str] | None, Option(hidden=True)] = None,
    categorical: Annotated[list[str] | None, Option(hidden=True)] = None,
    task: Annotated[str | None, Option(hidden=True)] = None,
    inputs: Inputs = None,
    samples: Samples = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    header: Header = None,
    decimal: Decimal = None,
) -> None:
    """Write a file's rows with a model's predictions.

    The model knows its columns and task, so the options that name them may be left out.
    """
    from swarmstudy.config import parse
    from swarmstudy.data.options import DataOptions
    from swarmstudy.files import check_output
    from swarmstudy.model import load_model
    from swarmstudy.scoring import is_predictions, predict_file
    from swarmstudy.spreadsheet import check_suffix

    check_suffix(out)
    check_output(out, [model_file, data], "a file of predictions as we wrote it", is_predictions)
    table = predict_file(load_model(model_file), data, parse(DataOptions, _given(context)), out)
    _say("\n".join([*table.notes, f"Wrote {len(table):,} predictions to {out}."]))


@app.command()
def export(
    model_file: ModelFile, out: Annotated[Path, Option(help="The .mat file to write.")]
) -> None:
    """Write a model's weights and scaling for MATLAB."""
    from swarmstudy.export import export_mat, is_export
    from swarmstudy.files import check_output
    from swarmstudy.model import load_model

    if out.suffix.lower() != ".mat":
        raise UserError(f"--out must end in .mat; it is {out.name}.")
    check_output(out, [model_file], "an exported model", is_export)
    export_mat(load_model(model_file), out)
    _say(f"Wrote {out}.")


@app.command()
def submit(study: Annotated[Path, Argument(metavar="STUDY.toml")], cluster: Jobs) -> None:
    """Hand a study and its data to a cluster, and return. Submit again to resume."""
    from swarmstudy import detached
    from swarmstudy.request import open_request

    detached.submit(open_request([study], {}, None), cluster)


@app.command()
def follow(name: Name, cluster: Jobs) -> None:
    """Show a submitted study's progress until it ends."""
    from swarmstudy import detached

    detached.follow(name, cluster)


@app.command()
def stop(name: Name, cluster: Jobs) -> None:
    """Stop a submitted study; its finished trials are kept."""
    from swarmstudy import detached

    detached.stop(name, cluster)


@app.command()
def fetch(
    name: Name,
    cluster: Jobs,
    out: OutFolder = None,
    report: Report = True,
    lang: Lang = Language.en,
) -> None:
    """Bring home a submitted study's results so far."""
    from swarmstudy import detached

    if detached.fetch(name, cluster, out, lang, report).counts["failed"]:
        raise typer.Exit(1)


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def node(context: Context) -> None:
    """Run a cluster node that needs a token and reports nothing.

    It takes the options of `ray start`: --head, or --address HOST:6379.
    """
    from swarmstudy.cluster.node import run_node

    raise typer.Exit(run_node(context.args))


def _given(context: Context) -> dict[str, Any]:
    """The options for reading data that were given, as keys of [[data]]."""
    from swarmstudy.data.options import DataOptions

    values = {key: context.params.get(key) for key in DataOptions.model_fields}
    return {
        k: list(v) if isinstance(v, tuple) else v
        for k, v in values.items()
        if v not in (None, (), [])
    }


def _read(context: Context, paths: list[Path]) -> "Reading":
    from swarmstudy.config import parse
    from swarmstudy.data.assemble import read_dataset
    from swarmstudy.data.options import DataOptions

    return read_dataset(
        parse(DataOptions, _given(context) | {"path": list(map(str, paths))}), Path()
    )


def _say(text: str) -> None:
    print(printable_lines(text), flush=True)


def main() -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # a Windows pipe may lack Chinese
            stream.reconfigure(errors="backslashreplace")
    try:
        with stopping_on_ctrl_c():
            app()
    except (UserError, RunStoppedError) as error:
        _fail(error)
    except OSError as error:
        _fail(from_system(error, f"Cannot use {error.filename or 'a file'}"))
    except MemoryError as error:
        advice = "Use fewer rows or columns, or a smaller network."
        _fail(RunStoppedError(f"Out of memory{f' ({error})' if str(error) else ''}. {advice}"))


def _fail(error: UserError | RunStoppedError) -> None:
    print(f"Error: {printable_lines(error)}", file=sys.stderr)
    sys.exit(1 if isinstance(error, RunStoppedError) else 2)
