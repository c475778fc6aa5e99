"""A user's own search algorithm or estimator, carried so that any worker can load it."""

import dataclasses
import importlib
import pickle
import sys
import tempfile
import traceback
from functools import cache
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any

from swarmstudy.errors import UserError
from swarmstudy.methods.fingerprint import fingerprint

_FOLDER_PREFIX = "swarmstudy-plugin-"
_PACKAGE_FOLDERS = ("site-packages", "dist-packages")


@dataclasses.dataclass(frozen=True)
class Plugin:
    """`files` holds (relative path, source) of the module and of the local ones that it imports.

    An installed estimator has none. A class without a file is `pickled`, and its fingerprint
    stands for the source.
    """

    path: str
    files: tuple[tuple[str, bytes], ...]
    pickled: bytes = dataclasses.field(default=b"", compare=False)


# Unpickling a class in the process that defined it would overwrite the user's own.
_DEFINED_HERE: dict[Plugin, type] = {}


def load(plugin: Plugin) -> Any:
    return _DEFINED_HERE.get(plugin) or _imported(plugin)


@cache
def _imported(plugin: Plugin) -> Any:
    """Import the carried source, whatever this process imported under those names before."""
    if plugin.pickled:
        return pickle.loads(plugin.pickled)
    module_name, _, class_name = plugin.path.partition(":")
    roots = {Path(name).parts[0].removesuffix(".py") for name, _ in plugin.files}

    def unload() -> dict[str, object]:
        names = [name for name in sys.modules if name.partition(".")[0] in roots]
        return {name: sys.modules.pop(name) for name in names}

    folder = tempfile.TemporaryDirectory(prefix=_FOLDER_PREFIX)
    for name, source in plugin.files:
        Path(folder.name, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder.name, name).write_bytes(source)
    displaced = unload()
    sys.path.insert(0, folder.name)
    try:
        return getattr(importlib.import_module(module_name), class_name)
    finally:
        sys.path.remove(folder.name)
        unload()
        sys.modules.update(displaced)  # type: ignore[arg-type]
        folder.cleanup()


def capture(path: str, folder: Path, installed_too: bool = True) -> Plugin:
    """Read `module:Class` from the study file's folder, or else from Python's path.

    Without `installed_too`, an installed package is not carried, and workers import their own.
    """
    module_name, _, class_name = path.partition(":")
    known = [Path(entry) for entry in sys.path]
    folders = [folder, *(each for each in known if installed_too or not _is_installed(each))]
    try:
        if module_name == "__main__":
            return capture_class(getattr(sys.modules["__main__"], class_name))
        plugin = Plugin(path, _sources(module_name, folders))
        if plugin.files or not installed_too:
            load(plugin)
            return plugin
    except (Exception, SystemExit) as error:
        raise UserError(f"'{path}' cannot be loaded: {describe(error)}") from error
    raise UserError(f"There is no module '{module_name}' in {folder} or on Python's path.")


def capture_class(kind: type) -> Plugin:
    """For one that has no file, as in a notebook."""
    import cloudpickle  # no worker needs it for any other plug-in

    try:
        pickled, files = cloudpickle.dumps(kind), (("", fingerprint(kind)),)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise UserError(f"'{kind.__name__}' cannot be sent to workers: {error}.") from error
    plugin = Plugin(f"__main__:{kind.__name__}", files, pickled)
    _DEFINED_HERE[plugin] = kind
    return plugin


def check_search(plugin: Plugin) -> None:
    kind = load(plugin)
    if not (isinstance(kind, type) and dataclasses.is_dataclass(kind) and hasattr(kind, "search")):
        name = plugin.path.partition(":")[2]
        raise UserError(f"'{name}' must be a dataclass with a method search(space, rng).")


def describe(error: BaseException) -> str:
    """An error in one line, with the last place in a plug-in's source that it passed."""
    what = f"{type(error).__name__}: {error}"
    if isinstance(error, SystemExit):
        what = f"SystemExit: the plug-in called sys.exit({error.code!r})"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if _FOLDER_PREFIX in frame.filename:
            return f"{what} ({Path(frame.filename).name}, line {frame.lineno})"
    return what


def _is_installed(folder: Path) -> bool:
    return folder.name in _PACKAGE_FOLDERS or folder == Path(dataclasses.__file__).parent


def _sources(module_name: str, folders: list[Path]) -> tuple[tuple[str, bytes], ...]:
    relative = Path(*module_name.split("."))
    for folder in folders:
        for file in relative.with_suffix(".py"), relative / "__init__.py":
            if not (folder / file).is_file():
                continue
            # Among installed packages, the neighbours are dependencies and not the plug-in.
            installed = folder.name in _PACKAGE_FOLDERS
            neighbours = [entry.stem for entry in folder.iterdir()] if installed else []
            excluded = {"swarmbp", "swarmstudy", *neighbours} - {relative.parts[0]}
            finder = ModuleFinder([str(folder)], excludes=list(excluded))
            finder.run_script(str(folder / file))
            found = (getattr(module, "__file__", None) for module in finder.modules.values())
            paths = {Path(name) for name in found if name and name.endswith(".py")}
            paths |= {p for up in file.parents[:-1] if (p := folder / up / "__init__.py").is_file()}
            return tuple(sorted((p.relative_to(folder).as_posix(), p.read_bytes()) for p in paths))
    return ()
