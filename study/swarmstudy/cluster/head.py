"""The job that runs on a cluster's head: it carries out the order.json that came with it."""

import gzip
import importlib.util
import json
import logging
import os
import pickle
import signal
import sys
import zipfile
from pathlib import Path
from typing import Any

from swarmstudy.cluster.guard import RESULTS_VARIABLE
from swarmstudy.errors import RunStoppedError, UserError, listing

# The client finds the study's name on this cluster after these words.
NAME_MARK = "The study's folder is "
_NEEDS = (
    "numpy",
    "pandas",
    "pyarrow",
    "pydantic",
    "scipy",
    "rich",
    "threadpoolctl",
    "filelock",
    "psutil",
    "tomli_w",
)


def main() -> int:
    order = json.loads(Path("order.json").read_text())
    root = Path(os.environ.get(RESULTS_VARIABLE) or Path.home() / "swarmstudy-results")
    if order["action"] == "check":
        if lacking := [name for name in _NEEDS if importlib.util.find_spec(name) is None]:
            raise UserError(f"packages are missing. There: pip install {' '.join(lacking)}")
        _name(root, order["name"])
    elif order["action"] == "run":
        return _run(root / order["name"])
    elif order["action"] == "pack":
        _pack(root / order["name"], _log_folder() / order["archive"])
    else:
        (_log_folder() / order["archive"]).unlink(missing_ok=True)
    return 0


def _name(root: Path, name: str) -> None:
    from swarmstudy.store.placement import default_folder

    manifest, source = pickle.loads(Path("load").read_bytes())
    print(NAME_MARK + default_folder(root, name, manifest, source).name)


def _run(folder: Path) -> int:
    from swarmstudy.request import Request
    from swarmstudy.runner import execute
    from swarmstudy.terminal import Terminal

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # how a job is stopped
    plan, source = pickle.loads(gzip.decompress(Path("load").read_bytes()))
    terminal = Terminal()
    results = execute(Request(plan, folder, source), "auto", None, terminal, language=None)
    terminal.show_results(results)
    return int(results.counts["failed"] > 0)


def _pack(folder: Path, archive: Path) -> None:
    from swarmstudy.store import ledger
    from swarmstudy.store.parts import part_files

    if not (folder / "study.json").exists():
        known = listing(path.parent.name for path in folder.parent.glob("*/study.json"))
        raise UserError(
            f"there are no results of '{folder.name}' yet. There are: {known or 'none'}."
        )
    packed: set[Path] = set()
    with zipfile.ZipFile(archive, "w") as bundle:
        for name in "study.json", ledger.NAME:
            if (folder / name).exists():
                bundle.write(folder / name, name)
        vanished = True
        while vanished:  # the run may merge parts meanwhile; the merged one is then taken too
            vanished = False
            for path in set(part_files(folder)) - packed:
                try:
                    bundle.writestr(f"parts/{path.name}", path.read_bytes())
                    packed.add(path)
                except FileNotFoundError:
                    vanished = True


def _log_folder() -> Path:
    import ray

    context: Any = ray.init("auto", logging_level=logging.ERROR, log_to_driver=False)
    return Path(context.address_info["session_dir"], "logs")


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (UserError, RunStoppedError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Stopped. Finished trials are stored; submit the study again to resume.")
