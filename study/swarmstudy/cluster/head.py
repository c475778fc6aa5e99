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

_NEEDS = ("numpy", "pandas", "pyarrow", "pydantic", "scipy", "rich", "threadpoolctl", "filelock")


def main() -> int:
    order = json.loads(Path("order.json").read_text())
    root = Path(os.environ.get(RESULTS_VARIABLE) or Path.home() / "swarmstudy-results")
    if order["action"] == "check":
        if lacking := [name for name in _NEEDS if importlib.util.find_spec(name) is None]:
            raise UserError(f"packages are missing. There: pip install {' '.join(lacking)}")
    elif order["action"] == "run":
        return _run(root / order["name"])
    elif order["action"] == "pack":
        _pack(root / order["name"], _log_folder() / order["archive"])
    else:
        (_log_folder() / order["archive"]).unlink(missing_ok=True)
    return 0


def _run(folder: Path) -> int:
    from swarmstudy.runner import execute
    from swarmstudy.terminal import Terminal

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # how a job is stopped
    plan = pickle.loads(gzip.decompress(Path("plan.gz").read_bytes()))
    terminal = Terminal()
    results = execute(plan, folder, "auto", None, terminal, language=None)
    terminal.show_results(results)
    return int(results.counts["failed"] > 0)


def _pack(folder: Path, archive: Path) -> None:
    if not (folder / "study.json").exists():
        known = listing(path.parent.name for path in folder.parent.glob("*/study.json"))
        raise UserError(
            f"there are no results of '{folder.name}' yet. There are: {known or 'none'}."
        )
    packed: set[Path] = set()
    with zipfile.ZipFile(archive, "w") as bundle:
        bundle.write(folder / "study.json", "study.json")
        vanished = True
        while vanished:  # the run may merge parts meanwhile; the merged one is then taken too
            vanished = False
            for path in set(folder.glob("parts/[0-9]*.parquet")) - packed:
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
