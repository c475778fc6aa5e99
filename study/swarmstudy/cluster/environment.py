"""The environment under which Ray's processes report nothing to anyone."""

import os
import re
import secrets
import site
import sys
import tempfile
from pathlib import Path

from swarmstudy.files import AWS_FILES, URL

_RESULTS_VARIABLE = "SWARMSTUDY_RESULTS"
_JOB_VARIABLE = "RAY_JOB_CONFIG_JSON_ENV_VAR"
# Ray's sockets lie some 70 bytes below its folder, and a socket's path may have about 104.
_LONGEST_BASE = 15

QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # A head sends one report even with statistics off, unless it has nowhere to go.
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
    # Under `uv run`, Ray would upload the working folder and rebuild the environment.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
# Ray would compare Python's patch version too, though bytecode changes only with the minor one.
_ANY_PATCH = {"RAY_DEFAULT_PYTHON_VERSION_MATCH_LEVEL": "minor"}


def results_root() -> str:
    """Where a cluster's head keeps the results of submitted studies: a folder, or a bucket."""
    root = os.environ.get(_RESULTS_VARIABLE) or str(Path.home() / "swarmstudy-results")
    return root if URL.match(root) else str(Path(root).absolute())


def ray_folder(scratch: Path) -> Path:
    """Ray opens its temp folder to all users, so that must lie inside a private one."""
    return scratch / "ray"


def scratch_folder(base: str | None = None) -> Path:
    """A private folder; without a `base`, one whose path is short enough for Ray's sockets."""
    usual = tempfile.gettempdir()
    too_long = os.name == "posix" and len(os.fsencode(usual)) > _LONGEST_BASE
    if too_long and os.access("/tmp", os.W_OK):
        usual = "/tmp"
    folder = Path(base or usual).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix="sws-", dir=folder))


def _token_file() -> Path:
    """Where Ray looks for a token unless RAY_AUTH_TOKEN holds one."""
    named = os.environ.get("RAY_AUTH_TOKEN_PATH")
    return Path(named or Path.home() / ".ray" / "auth_token").resolve()


def has_token() -> bool:
    return bool(os.environ.get("RAY_AUTH_TOKEN")) or _token_file().is_file()


def _node_environment(home: Path) -> dict[str, str]:
    """A head asks cloud metadata addresses unless its home holds this file; there is no flag."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    private = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR"), str(home))
    return dict(os.environ) | QUIET | private | {"PYTHONUSERBASE": site.getuserbase()}


def cluster_environment(home: Path) -> dict[str, str]:
    """For a node of the user's cluster."""
    environment = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"} | _ANY_PATCH | _node_environment(home)
    if not os.environ.get("RAY_AUTH_TOKEN"):
        environment["RAY_AUTH_TOKEN_PATH"] = str(_token_file())
    aws = Path.home() / ".aws"
    for variable, name in AWS_FILES.items():  # the node's private home would hide them
        environment[variable] = str(Path(os.environ.get(variable) or aws / name).absolute())
    # Jobs call `python`, which must be this one.
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    return environment | {"RAY_AUTH_MODE": "token", _RESULTS_VARIABLE: results_root()}


def private_environment(home: Path) -> dict[str, str]:
    """For a Ray of our own: on loopback, with its own token, deaf to the user's Ray settings."""
    inherited = _node_environment(home).items()
    # Some of Ray's loopback calls would go to a proxy, were one named.
    foreign = re.compile("RAY_.*|.*_proxy", re.IGNORECASE)
    environment = {name: value for name, value in inherited if not foreign.fullmatch(name)}
    threads = "OMP_NUM_THREADS OPENBLAS_NUM_THREADS MKL_NUM_THREADS VECLIB_MAXIMUM_THREADS"
    environment |= QUIET | dict.fromkeys(threads.split(), "1")
    environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    return environment | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}


def client_environment(cluster: str) -> dict[str, str]:
    # Inside a job, Ray would merge the job's code with ours and refuse; and RAY_ADDRESS would
    # override an address that the user gave.
    dropped = {_JOB_VARIABLE}
    dropped |= set() if cluster == "auto" else {"RAY_ADDRESS", "RAY_API_SERVER_ADDRESS"}
    environment = {name: value for name, value in os.environ.items() if name not in dropped}
    if environment.get("RAY_AUTH_TOKEN_PATH"):
        environment["RAY_AUTH_TOKEN_PATH"] = str(_token_file())
    # Left to itself, Ray before 2.61 would not send a token, and from 2.61 would insist on one.
    # A job already has the mode of its head, whatever token lies there.
    if not environment.get("RAY_AUTH_MODE") and _JOB_VARIABLE not in os.environ:
        environment["RAY_AUTH_MODE"] = "token" if has_token() else "disabled"
    # A thread that calls Ray after we have left the cluster would start a stock Ray of its own.
    environment["RAY_ENABLE_AUTO_CONNECT"] = "0"
    return _ANY_PATCH | environment | QUIET
