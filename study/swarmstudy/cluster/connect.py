"""Start a private Ray or join a cluster, and make sure that its nodes can do our work."""

import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import psutil
import ray
from ray._private.node import Node
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from swarmstudy.cluster.cpus import usable_cpus
from swarmstudy.cluster.driver import Reply, ReplyChannel
from swarmstudy.cluster.environment import ray_folder
from swarmstudy.cluster.refusal import check_reachable, refusal
from swarmstudy.cluster.shipping import copy_code
from swarmstudy.cluster.supervisor import is_alive
from swarmstudy.errors import UserError

_CLIENT_TRIES = 3
_VITAL = ("raylet", "gcs_server")
# A private Ray needs no dashboard, autoscaler or log collector, and has no switch for them.
_NEEDLESS_SERVICES = ("start_api_server", "start_monitor", "start_log_monitor")
_WATCH_SECONDS = 0.5
_PROBE_SECONDS = 60
# Packages, each with the name that it is imported by.
_BASIC_NEEDS = {"numpy": "numpy", "threadpoolctl": "threadpoolctl"}


@contextmanager
def connected(channel: ReplyChannel, cpus: int | None, needs: dict[str, str]) -> Iterator[None]:
    """`needs` are the further packages that workers must have."""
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
            _join(channel.cluster, {"working_dir": str(code)}, quiet)
        channel.send(Reply.CONNECTED)
        if channel.cluster != "local":
            _check_nodes(channel, needs)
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


def _join(address: str, runtime_env: dict[str, Any], quiet: dict[str, Any]) -> None:
    if address != "auto":
        check_reachable(address)
    for tries_left in reversed(range(_CLIENT_TRIES)):
        try:
            ray.init(address, runtime_env=runtime_env, **quiet)
            return
        except Exception as error:
            # Ray Client's server fails to start now and then (ray#63202).
            if not tries_left or "Starting Ray client server failed" not in str(error):
                raise refusal(address, error) from None
            ray.shutdown()


def _check_nodes(channel: ReplyChannel, needs: dict[str, str]) -> None:
    def versions(modules: dict[str, str]) -> dict[str, str]:  # nested, to travel without our code
        import importlib

        found = {}
        for package, module in modules.items():
            try:
                imported = importlib.import_module(module)
            except ImportError:
                continue
            if getattr(imported, "__file__", None):  # an empty folder imports too
                found[package] = getattr(imported, "__version__", "")
        return found

    probe = ray.remote(num_cpus=0)(versions)
    probes = {}
    for node in ray.nodes():  # type: ignore[no-untyped-call]
        works = node["Resources"].get("CPU", 0) > 0
        # Ray Client unpacks our data on the head.
        is_head = "node:__internal_head__" in node["Resources"]
        relays = is_head and channel.cluster.startswith("ray://")
        if node["Alive"] and (works or relays):
            there = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
            wanted = _BASIC_NEEDS | (needs if works else {})
            probes[probe.options(scheduling_strategy=there).remote(wanted)] = node, wanted
    if not probes:
        return
    for reference in ray.wait(list(probes), num_returns=len(probes), timeout=_PROBE_SECONDS)[0]:
        node, wanted = probes[reference]
        try:
            found = ray.get(reference)
        except ray.exceptions.TaskUnschedulableError:  # the node has just gone
            continue
        where = f"The node {node['NodeManagerAddress']}"
        if lacking := [name for name in wanted if name not in found]:
            remedy = f"There: pip install {' '.join(lacking)}"
            raise UserError(f"{where} lacks {' and '.join(lacking)}. {remedy}")
        if int(found["numpy"].partition(".")[0]) < 2:
            raise UserError(f"{where} has NumPy {found['numpy']}; version 2 or later is needed.")
        if found["numpy"] != np.__version__:
            warning = f"{where} has another NumPy, {found['numpy']}; scores may differ a little."
            channel.send(Reply.SAY, warning)
