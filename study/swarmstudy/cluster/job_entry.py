"""What a job runs on a cluster's head: the function that came with it.

Both that and its arguments travel in files, so that no name ever meets a shell.
"""

import base64
import gzip
import importlib.util
import json
import logging
import pickle
import signal
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from swarmstudy.cluster.versions import check_installed
from swarmstudy.errors import RunStoppedError, UserError

FUNCTION_FILE, ARGUMENTS_FILE = "function", "arguments.json"
# The client finds the function's answer in the job's log, after these words.
_ANSWER_MARK = "The answer is "
_SERVED = "swarmstudy-download-"
_SERVED_SECONDS = 3600
_NEEDS = "numpy pandas pyarrow pydantic scipy rich threadpoolctl filelock psutil tomli_w"


def packed(function: Callable[..., str | bytes | None]) -> bytes:
    return gzip.compress(pickle.dumps(function), compresslevel=1)


def answer_in(log: str) -> bytes:
    return gzip.decompress(base64.b64decode(log.rpartition(_ANSWER_MARK)[2].split()[0]))


def served_name() -> str:
    return _SERVED + uuid.uuid4().hex


def served_file(name: str) -> Path:
    """Jobs cannot return files, but the head serves its log folder."""
    import ray

    context: Any = ray.init("auto", logging_level=logging.ERROR, log_to_driver=False)
    logs = Path(context.address_info["session_dir"], "logs")
    for left in logs.glob(f"*{_SERVED}*"):  # by a client that was cut off
        with suppress(OSError):
            if time.time() - left.stat().st_mtime > _SERVED_SECONDS:
                left.unlink()
    return logs / name


def served_slice(start: int, count: int, name: str) -> bytes:
    with (path := served_file(name)).open("rb") as file:
        path.touch()  # still in use
        file.seek(start)
        return file.read(count)


def remove_served_file(name: str) -> None:
    """And the logs of jobs that are named after it."""
    for path in served_file(name).parent.glob(f"*{name}*"):
        path.unlink(missing_ok=True)


def require(packages: dict[str, str]) -> None:
    """Each with the name that it is imported by."""
    if lacking := [
        name
        for name, module in packages.items()
        if not importlib.util.find_spec(module.partition(".")[0])
    ]:
        sys.exit(f"packages are missing. There: pip install {' '.join(lacking)}")


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # how a job is stopped
    try:
        check_installed()
        require({name: name for name in _NEEDS.split()})
        function = pickle.loads(gzip.decompress(Path(FUNCTION_FILE).read_bytes()))
        if (answer := function(*json.loads(Path(ARGUMENTS_FILE).read_text()))) is not None:
            content = answer.encode() if isinstance(answer, str) else answer
            print(_ANSWER_MARK + base64.b64encode(gzip.compress(content, 1)).decode())
    except (UserError, RunStoppedError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Stopped. Finished trials are stored; submit the study again to resume.")


if __name__ == "__main__":
    main()
