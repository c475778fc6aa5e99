"""What the user asked to run: a study file, or bare data that gets the default comparison."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from swarmstudy.config import Study, parse, read_study
from swarmstudy.errors import UserError
from swarmstudy.files import safe_name
from swarmstudy.plan import Plan, make_plan

DEFAULT_METHODS = ("bp2", "gapso-bp", "gapso-plus", "bp-plus", "forest")


@dataclass(frozen=True)
class Request:
    """`study_file` is the text of a study file to leave beside the results."""

    plan: Plan
    out: Path
    study_file: str | None = None


def open_request(
    source: list[Path] | dict[str, Any], options: dict[str, Any], out: Path | None
) -> Request:
    """`options` are keys of [[data]], for bare data files."""
    folder, name, text = Path.cwd(), "study", None
    if isinstance(source, dict):
        study = parse(Study, source)
    elif source[0].suffix.lower() == ".toml":
        if len(source) > 1:
            raise UserError("Give one study file, or data files.")
        if options:
            raise UserError(f"With a study file, set '{min(options)}' in its [[data]] table.")
        study, folder, name = read_study(source[0]), source[0].absolute().parent, source[0].stem
        if (folder / "study.json").exists() and (folder / "parts").is_dir() and study.name:
            out = out or source[0].parent  # the file that a run on bare data left there
    else:
        content = _default_study(source, options)
        study, text = parse(Study, content), _as_toml(content)
    name = study.name or name
    return Request(make_plan(study, name, folder), out or default_folder(name), text)


def default_folder(name: str) -> Path:
    return Path("results", safe_name(name))


def _default_study(paths: list[Path], options: dict[str, Any]) -> dict[str, Any]:
    def absolute(names: list[Any]) -> str | list[str]:
        full = [Path(name).absolute().as_posix() for name in names]
        return full[0] if len(full) == 1 else full

    data = {"path": absolute(paths)} | options
    if "test_path" in options:
        data["test_path"] = absolute(options["test_path"])
    defaults = {key: Study.model_fields[key].default for key in ("root_seed", "splits", "seeds")}
    methods = [{"use": preset} for preset in DEFAULT_METHODS]
    return {"name": paths[0].stem, **defaults, "data": [data], "methods": methods}


def _as_toml(content: dict[str, Any]) -> str:
    """With [[tables]] spelt out, as in the manual; the library would inline them."""
    lists = {key: content[key] for key in ("data", "methods")}
    blocks = [tomli_w.dumps({key: value for key, value in content.items() if key not in lists})]
    blocks += [
        f"[[{key}]]\n{tomli_w.dumps(table)}" for key, tables in lists.items() for table in tables
    ]
    return (
        "# Edit this file and give it to `swarmstudy run`: only new trials are computed.\n"
        + "\n".join(blocks)
    )
