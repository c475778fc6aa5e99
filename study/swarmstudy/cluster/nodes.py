"""A cluster's nodes: which can do our work, and how much of it at once."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from swarmstudy.errors import UserError, last_line

# The resource that only the head has.
HEAD = "node:__internal_head__"
PROBE_SECONDS = 60
# Packages, each with the name that it is imported by.
_BASIC_PACKAGES = {"numpy": "numpy", "threadpoolctl": "threadpoolctl"}
_GONE = (ray.exceptions.TaskUnschedulableError, ray.exceptions.NodeDiedError)
_NO_CPUS = "The cluster has no CPUs; waiting for a worker node to join."


@dataclass(frozen=True)
class Needs:
    """The `packages` that workers need besides the basic ones, and the user's version of NumPy."""

    packages: dict[str, str] = field(default_factory=dict)
    numpy: str = np.__version__


class Nodes:
    """Those with CPUs, by id. Without `needs` they are known to be fit, and are not probed.

    `limits` has the most trials at once for some nodes: 0 for one that is unfit. It is replaced,
    never changed, so that a task can keep the one under which it was dealt.
    """

    def __init__(self, needs: Needs | None, say: Callable[[str], None]) -> None:
        self._needs, self._say = needs, say
        self.cpus: dict[str, int] = {}
        self.limits: dict[str, int] = {}
        self._names: dict[str, str] = {}
        self._probes: dict[Any, str] = {}
        self._is_first, self._had_cpus = True, True

    @property
    def open_cpus(self) -> int:
        """Those of the nodes without a limit."""
        return sum(cpus for node, cpus in self.cpus.items() if node not in self.limits)

    @property
    def usable_cpus(self) -> int:
        return sum(self.limits.get(node, cpus) for node, cpus in self.cpus.items())

    def survey(self, patience: float = 0) -> None:
        """Note who has come and gone. The first time, a node that is unfit is the user's error."""
        working = [node for node in _living() if node["Resources"].get("CPU", 0) >= 1]
        self.cpus = {node["NodeID"]: int(node["Resources"]["CPU"]) for node in working}
        for node in working:
            if (id_ := node["NodeID"]) not in self._names:
                self._names[id_] = node["NodeManagerAddress"]
                if self._needs:
                    self._probes[_probe(id_, self._needs)] = id_
        if calls := list(self._probes):
            for call in ray.wait(calls, num_returns=len(calls), timeout=patience)[0]:
                self._judge(call, self._probes.pop(call))
        if self._had_cpus and not self.usable_cpus:
            self._say(_NO_CPUS)
        self._is_first, self._had_cpus = False, bool(self.usable_cpus)

    def relieve(self, error: Exception, limits_then: dict[str, int], running: int) -> bool:
        """A worker was killed for memory. Returns whether its node now runs fewer trials."""
        node = next((id_ for id_ in re.findall("[0-9a-f]{56}", str(error)) if id_ in self.cpus), "")
        if self.limits.get(node) != limits_then.get(node):
            return True
        if (at_once := min(running, self.limits.get(node, self.cpus.get(node, 0)))) < 2:
            return False
        self.limits = self.limits | {node: at_once // 2}
        where = f"The node {self._names[node]}" if self._needs else "This machine"
        self._say(f"{where} ran out of memory; its trials run again, {at_once // 2} at a time.")
        return True

    def _judge(self, probe: Any, node: str) -> None:
        needs: Any = self._needs
        try:
            _check(probe, self._names[node], needs, self._say)
        except UserError as fault:
            if self._is_first:
                raise
            self.limits = self.limits | {node: 0}
            self._say(f"{fault}\nThe study goes on without that node.")


def check_head() -> None:
    """Behind Ray Client, the head unpacks our data and deals our trials."""
    for node in _living():
        if HEAD in node["Resources"]:
            _check(_probe(node["NodeID"], Needs()), node["NodeManagerAddress"], Needs(), None)


def on_node(node: str) -> NodeAffinitySchedulingStrategy:
    return NodeAffinitySchedulingStrategy(node, soft=False)


def _living() -> list[dict[str, Any]]:
    return [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]


def _probe(node: str, needs: Needs) -> Any:
    def versions(modules: dict[str, str]) -> dict[str, str]:  # nested, to travel without our code
        import importlib

        found = {}
        for package, module in modules.items():
            try:
                imported = importlib.import_module(module)
            except Exception:  # a broken package may raise anything
                continue
            if getattr(imported, "__file__", None):  # an empty folder imports too
                found[package] = getattr(imported, "__version__", "")
        return found

    probe = ray.remote(num_cpus=0)(versions).options(scheduling_strategy=on_node(node))
    return probe.remote(_BASIC_PACKAGES | needs.packages)


def _check(probe: Any, name: str, needs: Needs, say: Callable[[str], None] | None) -> None:
    try:
        found = ray.get(probe, timeout=PROBE_SECONDS)
    except (*_GONE, ray.exceptions.GetTimeoutError):
        return
    except ray.exceptions.RayError as error:
        raise UserError(f"The node {name} cannot run a task: {last_line(error)}") from None
    if lacking := [package for package in _BASIC_PACKAGES | needs.packages if package not in found]:
        remedy = f"There: pip install {' '.join(lacking)}"
        raise UserError(f"The node {name} lacks {' and '.join(lacking)}. {remedy}")
    if int(found["numpy"].partition(".")[0]) < 2:
        raise UserError(f"The node {name} has NumPy {found['numpy']}; 2 or later is needed.")
    if say and found["numpy"] != needs.numpy:
        say(f"The node {name} has another NumPy, {found['numpy']}; scores may differ a little.")
