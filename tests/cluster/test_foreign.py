"""A cluster that someone else started: without authentication, or of other versions."""

import json
import re
import shutil
import subprocess
import sys
import tomllib

import psutil
import pytest

from helpers import COMMAND, ROOT, done, save, study, wait_until
from hosts import finish, needs_namespaces
from swarmstudy.cluster import environment, versions
from swarmstudy.cluster.handshake import blame_versions
from swarmstudy.cluster.versions import Versions, check_match
from swarmstudy.errors import UserError

pytest.importorskip("ray")

OURS = versions.installed()
OTHER_RAY = "2.53.0" if OURS.ray != "2.53.0" else "2.54.0"
MINOR = OURS.python.rpartition(".")[0]
HEAD, CLIENT = "127.0.0.1:6379", "ray://127.0.0.1:10001"
# Changes the versions that a head has noted of itself, which is all that those who join it see.
CLAIM = f"""
import json, sys
from ray._raylet import GcsClient
head, key = GcsClient(address="{HEAD}"), b"CLUSTER_METADATA"
noted = json.loads(head.internal_kv_get(key, b"cluster")) | json.loads(sys.argv[1])
head.internal_kv_put(key, json.dumps(noted).encode(), True, b"cluster")
"""


class OpenHead:
    """A plain `ray start` without a token, in a network that only this test can enter."""

    def __init__(self):
        self.home = environment.scratch_folder()
        self.variables = environment.private_environment(self.home) | {"RAY_TMPDIR": str(self.home)}
        del self.variables["RAY_AUTH_MODE"], self.variables["RAY_AUTH_TOKEN"]
        box = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
        box += ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        start = "-u -m ray.scripts.scripts start --head --block --port=6379 --num-cpus=1"
        start += " --include-dashboard=false --ray-client-server-port=10001"
        with (self.home / "log").open("w") as log:
            self.process = subprocess.Popen(
                [*box, sys.executable, *start.split()],
                env=self.variables | {"RAY_AUTH_MODE": "disabled"},
                stdout=log,
                stderr=log,
            )

    def is_up(self):
        assert self.process.poll() is None, (self.home / "log").read_text()
        return "--block" in (self.home / "log").read_text()

    def launch(self, *command, **variables):
        (first,) = psutil.Process(self.process.pid).children()
        enter = [
            "nsenter",
            f"--target={first.pid}",
            "--net",
            "--pid",
            "--mount",
            f"--wd={self.home}",
        ]
        return subprocess.Popen(
            [*enter, *map(str, command)],
            env=self.variables | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, cluster, out, **variables):
        options = "--cluster", cluster, "--out", out, "--no-report"
        return self.launch(*COMMAND, "run", self.home / "s.toml", *options, **variables)

    def claim(self, **noted):
        finish(
            self.launch(sys.executable, "-c", CLAIM, json.dumps(noted), RAY_AUTH_MODE="disabled")
        )


@pytest.fixture(scope="module")
def head():
    head = OpenHead()
    try:
        save(head.home / "s.toml", study(splits=1, seeds=1))
        wait_until(head.is_up)
        yield head
    finally:
        head.process.kill()
        head.process.wait()
        shutil.rmtree(head.home, ignore_errors=True)


@needs_namespaces
class TestOpenCluster:
    def test_it_needs_no_token_and_any_patch_of_python_will_do(self, head):
        head.claim(python_version=f"{MINOR}.99")
        finish(head.run(HEAD, "plain"))
        assert done(head.home / "plain") == 1

    def test_whoever_has_a_token_is_told_that_it_is_open(self, head):
        # An older Ray Client simply works.
        attached = head.run(CLIENT if OURS.ray >= "2.61" else HEAD, "token", RAY_AUTH_TOKEN="mine")
        node = head.launch(*COMMAND, "node", "--address", HEAD, RAY_AUTH_TOKEN="mine")
        assert "set RAY_AUTH_MODE=disabled" in finish(attached, 2)
        assert "joins no such cluster" in finish(node, 2)

    def test_another_ray_is_named_with_its_remedy(self, head):
        head.claim(ray_version=OTHER_RAY)
        said = finish(head.run("auto", "other"), 2)
        assert f'pip install "ray[default,client]=={OTHER_RAY}"' in said


@pytest.mark.parametrize(
    ("ray", "python", "remedy"),
    [
        (OTHER_RAY, "3.99.1", f'under Python 3.99, and then: pip install ".*=={OTHER_RAY}"'),
        ("2.51.2", OURS.python, r"runs Ray 2.51.2; swarmstudy works with 2.52 to 2.61\. There"),
        ("3.0.0.dev0", OURS.python, "swarmstudy works with"),
        (OURS.ray, "3.9.18", "runs Python 3.9.18; swarmstudy needs 3.11"),
    ],
)
def test_each_mismatch_has_its_remedy(ray, python, remedy):
    with pytest.raises(UserError, match=remedy):
        check_match(HEAD, Versions(ray, python))


def test_ray_s_own_complaint_is_understood():
    from ray._private.utils import check_version_info

    with pytest.raises(RuntimeError) as complaint:
        check_version_info({"ray_version": OTHER_RAY, "python_version": OURS.python}, "Ray Client")
    with pytest.raises(UserError, match=f"runs Ray {OTHER_RAY}, and this machine {OURS.ray}"):
        blame_versions(CLIENT, complaint.value)


def test_the_range_is_the_one_that_pip_installs():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    (oldest, beyond), *_ = re.findall(r"ray\[.*?>=2\.(\d+),<2\.(\d+)", str(project["dependencies"]))
    assert ((2, int(oldest)), (2, int(beyond) - 1)) == (versions.OLDEST_RAY, versions.NEWEST_RAY)
    assert project["requires-python"] == ">={}.{}".format(*versions.OLDEST_PYTHON)
