"""`ray start`, guarded: a node that needs a token and reports nothing."""

import argparse
import os
import signal
import sys
from collections.abc import Generator

from swarmstudy.cluster.cpus import usable_cpus
from swarmstudy.cluster.driver import ReplyChannel
from swarmstudy.cluster.driver_client import call
from swarmstudy.cluster.environment import (
    cluster_environment,
    has_token,
    ray_folder,
    scratch_folder,
)
from swarmstudy.cluster.handshake import check_welcome
from swarmstudy.cluster.installed import require_ray
from swarmstudy.cluster.refusal import OpenClusterError
from swarmstudy.cluster.supervisor import supervised
from swarmstudy.cluster.versions import check_installed
from swarmstudy.errors import UserError


def run_node(ray_options: list[str]) -> int:
    """Blocks until the node ends. Ray's own options pass through."""
    require_ray("`swarmstudy node`")
    if not has_token():
        raise UserError("Set RAY_AUTH_TOKEN to one long random secret, on every node and client.")
    check_installed()
    if head := _head_to_join(ray_options):
        list(call(head, _ask_head, print))
    scratch = scratch_folder(os.environ.get("RAY_TMPDIR"))
    environment = cluster_environment(scratch)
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


def _head_to_join(ray_options: list[str]) -> str | None:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--address", nargs="?")
    address: str | None = parser.parse_known_args(ray_options)[0].address
    return None if address == "auto" else address


def _ask_head(channel: ReplyChannel) -> Generator[None]:
    """A head that does not answer may still be starting, and Ray will wait for it."""
    os.environ["RAY_AUTH_MODE"] = "token"  # as the node will have it
    try:
        check_welcome(channel.cluster)
    except OpenClusterError:
        raise UserError(
            f"{channel.cluster} has no authentication, and `swarmstudy node` joins no such cluster."
        ) from None
    yield
