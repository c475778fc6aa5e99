"""`ray start`, guarded: a node that needs a token and reports nothing."""

import os
import signal
import sys
from pathlib import Path

from swarmstudy.cluster.cpus import usable_cpus
from swarmstudy.cluster.environment import cluster_environment, ray_folder, scratch_folder
from swarmstudy.cluster.supervisor import supervised
from swarmstudy.errors import UserError


def run_node(ray_options: list[str]) -> int:
    """Blocks until the node ends. Ray's own options pass through."""
    token_file = Path(os.environ.get("RAY_AUTH_TOKEN_PATH") or Path.home() / ".ray" / "auth_token")
    if not os.environ.get("RAY_AUTH_TOKEN") and not token_file.is_file():
        raise UserError("Set RAY_AUTH_TOKEN to one long random secret, on every node and client.")
    scratch = scratch_folder(os.environ.get("RAY_TMPDIR"))
    environment = cluster_environment(scratch, token_file)
    # Workers import jobs' code from Ray's temp folder, which by default any user can write to.
    # Of an option that is given twice, Ray takes the later: the user's.
    defaults = [f"--temp-dir={ray_folder(scratch)}", f"--num-cpus={usable_cpus()}"]
    start = ["start", "--block", "--disable-usage-stats", *defaults, *ray_options]
    command = [sys.executable, "-m", "ray.scripts.scripts", *start]
    with supervised(command, scratch, environment, grace=0) as ray:
        signal.signal(signal.SIGTERM, lambda *_: ray.terminate())
        try:
            return ray.wait()
        except KeyboardInterrupt:
            ray.terminate()  # so that the cluster hears of it
            return ray.wait()
