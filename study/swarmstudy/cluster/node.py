"""`ray start`, guarded: a node that needs a token and reports nothing."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from swarmstudy.cluster import guard
from swarmstudy.errors import UserError


def run_node(ray_options: list[str]) -> int:
    """Blocks until the node ends. Ray's own options pass through."""
    token_file = Path(os.environ.get("RAY_AUTH_TOKEN_PATH") or Path.home() / ".ray" / "auth_token")
    if not os.environ.get("RAY_AUTH_TOKEN") and not token_file.is_file():
        raise UserError("Set RAY_AUTH_TOKEN to one long random secret, on every node and client.")
    home = Path(tempfile.mkdtemp(prefix="swarmstudy-"))
    environment = {
        guard.RESULTS_VARIABLE: str(Path.home() / "swarmstudy-results"),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1",
    } | guard.node_environment(home)
    environment["RAY_AUTH_MODE"] = "token"
    if not os.environ.get("RAY_AUTH_TOKEN"):
        environment["RAY_AUTH_TOKEN_PATH"] = str(token_file.resolve())
    # Jobs call `python`, which must be this one.
    environment["PATH"] = os.pathsep.join(
        [str(Path(sys.executable).parent), os.environ.get("PATH", "")]
    )
    start = ["start", "--block", "--disable-usage-stats", *ray_options]
    try:
        with subprocess.Popen(
            [sys.executable, "-m", "ray.scripts.scripts", *start], env=environment
        ) as ray:
            for stop in signal.SIGTERM, signal.SIGINT:
                signal.signal(stop, lambda *_: ray.terminate())
            return ray.wait()
    finally:
        shutil.rmtree(home, ignore_errors=True)
