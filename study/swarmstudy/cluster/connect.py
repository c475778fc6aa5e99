"""Start a private Ray or join a cluster."""

import logging
import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil
import ray
from ray._private.node import Node
from ray._private.services import get_ray_address_from_environment

from swarmstudy.cluster.cpus import usable_cpus
from swarmstudy.cluster.driver import Reply, ReplyChannel
from swarmstudy.cluster.environment import ray_folder
from swarmstudy.cluster.handshake import blame_versions, check_welcome
from swarmstudy.cluster.refusal import check_reachable, refusal
from swarmstudy.cluster.shipping import copy_code
from swarmstudy.cluster.supervisor import is_alive
from swarmstudy.cluster.versions import check_installed
from swarmstudy.errors import UserError
from swarmstudy.execution.threads import ACCELERATE_ENVIRONMENT

_CLIENT_TRIES = 3
_VITAL = ("raylet", "gcs_server")
# A private Ray needs no dashboard, autoscaler or log collector, and has no switch for them.
_NEEDLESS_SERVICES = ("start_api_server", "start_monitor", "start_log_monitor")
_WATCH_SECONDS = 0.5


@contextmanager
def connected(channel: ReplyChannel, cpus: int | None) -> Iterator[None]:
    check_installed()
    # Older versions announce changes, which would pass for the last words of a driver that dies.
    warnings.filterwarnings("ignore", category=FutureWarning, module="ray")
    quiet: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
    leaving = threading.Event()
    try:
        if channel.cluster == "local":
            for service in _NEEDLESS_SERVICES:
                setattr(Node, service, lambda *_, **__: None)
            ray.init(
                "local",
                num_cpus=_local_cpus(channel, cpus),
                num_gpus=0,
                include_dashboard=False,
                _temp_dir=str(ray_folder(channel.scratch)),
                **quiet,
            )
            threading.Thread(target=_end_with_private_ray, args=(leaving,), daemon=True).start()
        else:
            # Without a working_dir, workers would import from the path of our own folder, which
            # on their machines anyone could create.
            copy_code(code := channel.scratch / "code")
            _join(channel, {"working_dir": str(code), "env_vars": ACCELERATE_ENVIRONMENT}, quiet)
        channel.send(Reply.CONNECTED)
        yield
    finally:
        leaving.set()
        if channel.cluster != "local":  # a private Ray is simply killed, which is quicker
            ray.shutdown()


def _local_cpus(channel: ReplyChannel, most: int | None) -> int:
    usable = usable_cpus()
    if most and most > usable:
        channel.send(Reply.SAY, f"--cpus is {most}, but this process may use only {usable}.")
    return min(usable, most or usable)


def _end_with_private_ray(leaving: threading.Event) -> None:
    """Ray would wait up to a minute for a process that nobody can restart."""
    vital = {}
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if (name := child.name().removesuffix(".exe")) in _VITAL:
                vital[name] = child
    while not leaving.wait(_WATCH_SECONDS):
        for name, child in vital.items():
            if not is_alive(child) and not leaving.is_set():
                print(f"\nits {name} process died.", file=sys.stderr, flush=True)
                os._exit(1)


def _find_head(address: str) -> str:
    """The address that `auto` stands for."""
    try:
        return str(get_ray_address_from_environment(address, None))
    except ConnectionError:
        advice = "Give the head's address, such as ray://HOST:10001."
        raise UserError(f"--cluster auto found no Ray on this machine. {advice}") from None


def _join(channel: ReplyChannel, runtime_env: dict[str, Any], quiet: dict[str, Any]) -> None:
    address = _find_head(channel.cluster)
    check_reachable(address)
    check_welcome(address)
    for tries_left in reversed(range(_CLIENT_TRIES)):
        try:
            ray.init(channel.cluster, runtime_env=runtime_env, **quiet)
            return
        except Exception as error:
            if "Initialization failure from server" in str(error):
                # That took half a minute, and the user's process gives up on a silent driver.
                channel.send(Reply.SAY, f"{address} could not start a session.")
            # Ray Client's server fails to start now and then (ray#63202).
            if not tries_left or "Starting Ray client server failed" not in str(error):
                blame_versions(address, error)
                raise refusal(address, error) from None
            ray.shutdown()
