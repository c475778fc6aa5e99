"""What the user asked to run: a study file, or bare data that gets the default comparison."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import tomli_w

from swarmstudy.data.reading.options import PATH_KEYS, DataOptions
from swarmstudy.errors import UserError, printable, unknown
from swarmstudy.files import is_among
from swarmstudy.methods.plugins import Plugin
from swarmstudy.planning.parsing import parse
from swarmstudy.planning.plan import Plan, make_plan, read_data
from swarmstudy.planning.python_values import InMemory, plain
from swarmstudy.planning.run_options import RunOptions
from swarmstudy.planning.study_file import Study, read_study
from swarmstudy.store.folder import ResultsFolder
from swarmstudy.store.location import Location, on_disk
from swarmstudy.store.manifest import DatasetEntry
from swarmstudy.store.placement import RESULTS, default_folder
from swarmstudy.store.source import Origin, Source

Frame: TypeAlias = pd.DataFrame | pd.Series | np.ndarray

DEFAULT_METHODS = ("bp2", "gapso-bp", "gapso-plus", "bp-plus", "forest")
_AS_THE_STUDY_SAYS = RunOptions()
_NAIVE = {"use": "naive"}


@dataclass(frozen=True)
class Request:
    """`inputs` are the files that were read. `study_file` is the text of one to leave in `out`."""

    plan: Plan
    out: Location
    source: Source
    inputs: tuple[Path, ...] = ()
    study_file: str | None = None
    in_memory: InMemory = field(default_factory=InMemory)


def open_request(
    given: list[Path] | dict[str, Any] | Frame,
    options: dict[str, Any],
    out: Location | None,
    run_options: RunOptions = _AS_THE_STUDY_SAYS,
) -> Request:
    """`options` are keys of [[data]], for bare data."""
    folder, name, text, loaded = Path.cwd(), "study", None, None
    captured: dict[str, Plugin] = {}
    if strange := options.keys() - DataOptions.model_fields.keys():
        raise unknown("option", min(strange), DataOptions.model_fields)
    options, kind = plain(options, captured), "dict"
    source: Source | None = None
    is_study_file = isinstance(given, list) and given[0].suffix.lower() == ".toml"
    if options and (is_study_file or isinstance(given, dict)):
        raise UserError(f"With a study file, set '{min(options)}' in its [[data]] table.")
    if isinstance(given, dict):
        study = parse(Study, plain(given, captured))
    elif is_study_file:
        if len(given) > 1:
            raise UserError("Give one study file, or data files.")
        file = given[0]
        study, folder, name = read_study(file), file.absolute().parent, file.stem
        source = [Origin.of([file], folder)]
        if ResultsFolder(file.parent).left(file) and (
            out is None or is_among(folder, on_disk([out]))
        ):
            out, source = file.parent, []  # it stands for the folder's own source
    else:
        content, kind = run_options.applied(_default_study(given, options)), "data"
        loaded = read_data(parse(Study, content), folder)
        is_series = any(each.data.schema.window for each in loaded.values())
        if is_series and _NAIVE not in content["methods"]:
            content["methods"].insert(0, _NAIVE)  # first, and so the baseline
        study = parse(Study, content)
        text = _as_toml(content) if isinstance(given, list) else None
    if loaded is None and run_options != _AS_THE_STUDY_SAYS:
        study = parse(Study, run_options.applied(study.model_dump(exclude_unset=True)))
    plan = make_plan(study, study.name or name, folder, captured, loaded)
    if source is None:
        datasets = zip(study.data, plan.manifest.datasets, strict=True)
        source = [_data_origin(data, entry, folder, kind) for data, entry in datasets]
    inputs = tuple(path for data in study.data for path in data.files(folder))
    out = out or default_folder(RESULTS, plan.manifest.name, plan.manifest, source)
    frames = {data.title: data.frame for data in study.data if data.frame is not None}
    return Request(plan, out, source, inputs, text, InMemory(frames, captured))


def _data_origin(data: DataOptions, entry: DatasetEntry, folder: Path, kind: str) -> Origin:
    """Another sheet or variable is another table; another target is an edit.

    A frame has nothing to be known by but its content.
    """
    within = (
        data.builtin,
        *data.sheet,
        *data.inputs,
        None if data.frame is None else entry.read_digest,
    )
    detail = " ".join([kind, *(str(part) for part in within if part is not None)])
    return Origin.of(data.files(folder), folder, detail)


def _default_study(given: list[Path] | Frame, options: dict[str, Any]) -> dict[str, Any]:
    def absolute(names: Any) -> str | list[str]:
        full = [
            Path(name).absolute().as_posix()
            for name in (names if isinstance(names, list) else [names])
        ]
        return full[0] if len(full) == 1 else full

    data: dict[str, Any] = {"frame": given}
    name = "data"
    if isinstance(given, list):
        data, name = {"path": absolute(given)}, printable(given[0].stem)
    data |= options | {key: absolute(options[key]) for key in PATH_KEYS if key in options}
    defaults = {key: Study.model_fields[key].default for key in ("root_seed", "seeds")}
    methods = [{"use": preset} for preset in DEFAULT_METHODS]
    return {"name": options.get("name", name), **defaults, "data": [data], "methods": methods}


def _as_toml(content: dict[str, Any]) -> str:
    """With [[tables]] spelt out, as in the manual; the library would inline them."""
    lists = ("data", "methods")
    blocks = [tomli_w.dumps({key: value for key, value in content.items() if key not in lists})]
    blocks += [f"[[{key}]]\n{tomli_w.dumps(table)}" for key in lists for table in content[key]]
    advice = "# Edit this file and give it to `swarmstudy run`: only new trials are computed."
    return "\n".join([advice, *blocks])
