"""Make sure that a cluster's nodes can do our work."""

import numpy as np
import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from swarmstudy.cluster.driver import Reply, ReplyChannel
from swarmstudy.errors import UserError

_PROBE_SECONDS = 60
# Packages, each with the name that it is imported by.
_BASIC_NEEDS = {"numpy": "numpy", "threadpoolctl": "threadpoolctl"}


def check_nodes(channel: ReplyChannel, needs: dict[str, str]) -> None:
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
