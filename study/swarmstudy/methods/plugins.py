"""A user's own search algorithm, carried as source text so that any worker can load it."""

import dataclasses
import importlib
import sys
import tempfile
import traceback
from functools import cache
from modulefinder import ModuleFinder
from pathlib import Path

from swarmbp.search.base import Algorithm
from swarmstudy.errors import UserError

_FOLDER_PREFIX = "swarmstudy-plugin-"


@dataclasses.dataclass(frozen=True)
class Plugin:
    """`files` holds (relative path, source) of the module and of the local ones that it imports."""

    path: str
    files: tuple[tuple[str, bytes], ...]


@cache
def load(plugin: Plugin) -> type[Algorithm]:
    """Import the carried source, whatever this process imported under those names before."""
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
        algorithm: type[Algorithm] = getattr(importlib.import_module(module_name), class_name)
    finally:
        sys.path.remove(folder.name)
        unload()
        sys.modules.update(displaced)  # type: ignore[arg-type]
        folder.cleanup()
    return algorithm


def capture(path: str, folder: Path) -> Plugin:
    """Read `module:Class` from the study file's folder, or else from Python's path."""
    module_name, _, class_name = path.partition(":")
    try:
        files = _sources(module_name, [folder, *map(Path, sys.path)])
        algorithm = load(plugin := Plugin(path, files)) if files else None
    except (Exception, SystemExit) as error:
        raise UserError(f"'{path}' cannot be loaded: {describe(error)}") from error
    if algorithm is None:
        raise UserError(f"There is no module '{module_name}' in {folder} or on Python's path.")
    is_class = isinstance(algorithm, type) and dataclasses.is_dataclass(algorithm)
    if not (is_class and hasattr(algorithm, "search")):
        raise UserError(f"'{class_name}' must be a dataclass with a method search(space, rng).")
    return plugin


def describe(error: BaseException) -> str:
    """An error in one line, with the last place in a plug-in's source that it passed."""
    what = f"{type(error).__name__}: {error}"
    if isinstance(error, SystemExit):
        what = f"SystemExit: the plug-in called sys.exit({error.code!r})"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if _FOLDER_PREFIX in frame.filename:
            return f"{what} ({Path(frame.filename).name}, line {frame.lineno})"
    return what


def _sources(module_name: str, folders: list[Path]) -> tuple[tuple[str, bytes], ...]:
    relative = Path(*module_name.split("."))
    for folder in folders:
        for file in relative.with_suffix(".py"), relative / "__init__.py":
            if not (folder / file).is_file():
                continue
            # Among installed packages, the neighbours are dependencies and not the plug-in.
            installed = folder.name in ("site-packages", "dist-packages")
            neighbours = [entry.stem for entry in folder.iterdir()] if installed else []
            excluded = {"swarmbp", "swarmstudy", *neighbours} - {relative.parts[0]}
            finder = ModuleFinder([str(folder)], excludes=list(excluded))
            finder.run_script(str(folder / file))
            found = (getattr(module, "__file__", None) for module in finder.modules.values())
            paths = {Path(name) for name in found if name and name.endswith(".py")}
            paths |= {p for up in file.parents[:-1] if (p := folder / up / "__init__.py").is_file()}
            return tuple(sorted((p.relative_to(folder).as_posix(), p.read_bytes()) for p in paths))
    return ()
