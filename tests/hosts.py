"""Several hosts on one machine: network namespaces on a bridge that leads nowhere else.

The nodes run docker-compose.yml's own commands, environment and health checks.
"""

import os
import re
import secrets
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import yaml

from helpers import COMMAND, ROOT, title, wait_until
from swarmstudy.cluster.environment import scratch_folder
from swarmstudy.cluster.shipping import PACKAGES

COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())
ADDRESSES = {name: f"10.77.0.{n}" for n, name in enumerate(["head", "client", "w1", "w2", "w3"], 1)}


def _has_namespaces():
    tools = sys.platform == "linux" and all(map(shutil.which, ["ip", "unshare", "nsenter"]))
    return (
        tools and subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode == 0
    )


needs_namespaces = pytest.mark.skipif(
    not _has_namespaces(), reason="network namespaces need Linux, root and iproute2"
)


def with_own_mounts(script, command):
    """A command line that runs `script` where its mounts stay private. "$@" there is `command`."""
    return ["unshare", "--mount", "sh", "-c", script, "sh", *command]


def ip(*arguments):
    subprocess.run(["ip", *arguments], check=True)


class Hosts:
    def __init__(self, private):
        """`private` is a folder that only the client can see."""
        self.private, self.folder, self.nodes = private, scratch_folder(), {}
        self.prefix, self.token = f"sws{os.getpid()}-", secrets.token_hex(16)
        hosts = {"localhost": "127.0.0.1"} | ADDRESSES
        (self.folder / "hosts").write_text("".join(f"{a} {name}\n" for name, a in hosts.items()))
        # Each host sees a folder of its own at this one path, so they share no disk.
        self.disk = self.folder / "disk"
        self.disk.mkdir()
        switch = self.prefix + "switch"
        ip("netns", "add", switch)
        ip("-n", switch, "link", "add", "bridge0", "up", "type", "bridge")
        for name, address in ADDRESSES.items():
            (self.folder / name).mkdir()
            space = self.prefix + name
            ip("netns", "add", space)
            ip(*f"-n {switch} link add to-{name} type veth peer eth0 netns {space}".split())
            ip("-n", switch, "link", "set", f"to-{name}", "master", "bridge0", "up")
            ip("-n", space, "address", "add", f"{address}/24", "dev", "eth0")
            for device in "lo", "eth0":
                ip("-n", space, "link", "set", device, "up")

    def close(self):
        for name in list(self.nodes):
            self.kill(name)
        for name in "switch", *ADDRESSES:
            ip("netns", "delete", self.prefix + name)
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self, name):
        service = _service(name)
        command = shlex.split(re.sub(r"\$\{\w+:-(\w+)\}", r"\1", service["command"]))
        assert set(service["environment"]) == {"RAY_AUTH_TOKEN", "SWARMSTUDY_RESULTS"}
        home = self.folder / name
        hide = f"mount -t tmpfs none {shlex.quote(str(self.private))} &&"
        # In a process namespace of its own, a node dies whole, as a container does.
        boxed = self._inside(name, hide, "--pid", "--fork", "--kill-child", "--mount-proc")
        with (home / "log").open("w") as log:
            self.nodes[name] = subprocess.Popen(
                [*boxed, *command], env=self._environment(), cwd=home, stdout=log, stderr=log
            )

    def wait_until_healthy(self, name):
        _, *check = _service(name)["healthcheck"]["test"]

        def healthy():
            assert self.nodes[name].poll() is None, (self.folder / name / "log").read_text()
            return (
                subprocess.run(
                    [*self._inside(name), *check], env=self._environment(), capture_output=True
                ).returncode
                == 0
            )

        wait_until(healthy)

    def hide(self, name, folders=PACKAGES):
        """Take packages away from a running node; by default, swarmstudy's own."""
        for folder in folders:
            subprocess.run([*self._enter(name), "mount", "-t", "tmpfs", "none", folder], check=True)

    def reveal(self, name, folders):
        for folder in folders:
            subprocess.run([*self._enter(name), "umount", "--lazy", folder], check=True)

    def kill(self, name):
        self.nodes[name].kill()
        self.nodes.pop(name).wait()

    def launch(self, *arguments, host="client", **environment):
        inside = self._inside(host) if host == "client" else self._enter(host)
        return subprocess.Popen(
            [*inside, *COMMAND, *map(str, arguments)],
            env=self._environment() | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def call(self, *arguments, expect=0, **options):
        return finish(self.launch(*arguments, **options), expect)

    def busy_workers(self):
        children = (
            c for node in self.nodes.values() for c in psutil.Process(node.pid).children(True)
        )
        return [child for child in children if "run_batch" in title(child)]

    def _enter(self, name):
        (first,) = psutil.Process(self.nodes[name].pid).children()
        return ["nsenter", "--target", str(first.pid), "--mount", "--net", "--uts", "--pid"]

    def _inside(self, name, setup="", *isolation):
        own = f"mount --bind {self.folder / name} {self.disk}"
        mounts = f"mount --bind {self.folder}/hosts /etc/hosts && {own}"
        script = f'hostname {name} && {mounts} && {setup} exec "$@"'
        unshare = ["unshare", "--mount", "--uts", *isolation]
        return ["ip", "netns", "exec", self.prefix + name, *unshare, "sh", "-c", script, "sh"]

    def _environment(self):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        # These choose the numerical kernels, and so the last digits of a score.
        kernels = {
            k: v for k, v in os.environ.items() if k.startswith(("OPENBLAS_", "MKL_", "NPY_"))
        }
        return kernels | {
            "PATH": path,
            **dict.fromkeys(["HOME", "TMPDIR", "RAY_TMPDIR"], str(self.disk)),
            "SWARMSTUDY_RESULTS": str(self.disk / "results"),
            "RAY_AUTH_TOKEN": self.token,
            "LANG": "C.UTF-8",
        }


def finish(process, expect=0):
    output = process.communicate(timeout=100)[0]
    print(output)
    assert process.returncode == expect
    assert "Traceback" not in output
    return output


def _service(name):
    return COMPOSE["services"]["head" if name == "head" else "worker"]
