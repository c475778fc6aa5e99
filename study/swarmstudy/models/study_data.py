"""A study's data, read again. Its folder holds no copy."""

import os
from pathlib import Path
from typing import Any

from swarmstudy.data.reading.assemble import read_dataset
from swarmstudy.data.reading.loaded import LoadedData
from swarmstudy.data.reading.options import LAYOUT_KEYS, PATH_KEYS, DataOptions
from swarmstudy.errors import UserError
from swarmstudy.methods.overrides import refuse_unused
from swarmstudy.methods.presets import Settings
from swarmstudy.planning.parsing import parse
from swarmstudy.planning.python_values import plain
from swarmstudy.store.ledger import Ledger
from swarmstudy.store.manifest import DatasetEntry

_WAY_OUT = "To train on a file as it is now, name it after the results folder; in Python, `data=`."


def read_for_fit(
    entry: DatasetEntry, ledger: Ledger, frame: Any, other: Any, options: dict[str, Any]
) -> LoadedData:
    """The study's own data, which may be the `frame`; or `other` data, read with `options`."""
    if other is None:
        refuse_unused(dict.fromkeys(options, "no other data is given"))
        return _read_again(entry, ledger, frame)
    other = [other] if isinstance(other, str | os.PathLike) else other
    given = options | {"path" if isinstance(other, list) else "frame": other}
    return _read_instead(entry, ledger, plain(given, {}))


def _read_again(entry: DatasetEntry, ledger: Ledger, frame: Any) -> LoadedData:
    options = _options(entry, ledger)
    if not (options.get("path") or options.get("builtin")):
        if frame is None:
            raise UserError(f"'{entry.name}' was a DataFrame, which is not stored. {_WAY_OUT}")
        options["frame"] = frame
    try:
        loaded = read_dataset(parse(DataOptions, options), Path())
    except UserError as error:
        raise UserError(f"The study's data cannot be read again: {error} {_WAY_OUT}") from None
    if loaded.data.digest != (entry.read_digest or entry.digest):
        raise UserError(f"'{entry.name}' has changed since the study ran. {_WAY_OUT}")
    return loaded


def _read_instead(entry: DatasetEntry, ledger: Ledger, given: dict[str, Any]) -> LoadedData:
    """Other data, with the study's options for whatever the `given` [[data]] table leaves open."""
    replaced = {"builtin", "path", *(LAYOUT_KEYS if "frame" in given else ())}
    options = {key: value for key, value in _options(entry, ledger).items() if key not in replaced}
    loaded = read_dataset(parse(DataOptions, options | given), Path())
    if (task := loaded.data.schema.task) != entry.columns.task:
        raise UserError(f"The study was of {entry.columns.task}, but this data is of {task}.")
    return loaded


def plugin_folder(settings: Settings, ledger: Ledger) -> Path:
    """Where the module of a method's own optimiser or estimator lies now."""
    for key in "search.algorithm", "learner":
        module = str(settings.get(key)).partition(":")[0].partition(".")[0]
        for name in f"{module}.py", f"{module}/__init__.py":
            if (file := ledger.locate(name)).is_file():
                return file.parents[name.count("/")]
    return Path.cwd()


def _options(entry: DatasetEntry, ledger: Ledger) -> dict[str, Any]:
    options = dict(entry.options)
    for key in options.keys() & set(PATH_KEYS):
        options[key] = [str(ledger.locate(name).absolute()) for name in options[key]]
    if window := entry.columns.window:  # lags that were chosen depend on the study's splits
        options |= {"lags": window.lags, "horizon": window.horizon}
    return options
