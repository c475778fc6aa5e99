"""Computers that Ray has no wheel for, and whose code page is not UTF-8."""

import io
import os
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from helpers import COMMAND, QUICK_BP, QUICK_SWEEP, ROOT, assert_same, blobs, run, save, study
from swarmstudy.cluster.awaited import Awaited
from swarmstudy.cluster.installed import has_ray
from swarmstudy.execution.backlog import run_serial
from swarmstudy.planning.request import open_request
from swarmstudy.planning.run_options import RunOptions
from swarmstudy.store.folder import ResultsFolder


@pytest.fixture
def no_ray(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)  # Python's own way to say that there is none


@pytest.mark.parametrize(
    ("system", "machine", "python", "has_wheel"),
    [
        ("linux", "x86_64", "3.11", True),
        ("linux", "aarch64", "3.14", True),
        ("darwin", "arm64", "3.13", True),
        ("win32", "AMD64", "3.13", True),
        ("darwin", "x86_64", "3.12", False),
        ("win32", "ARM64", "3.12", False),
        ("linux", "ppc64le", "3.12", False),
        ("linux", "x86_64", "3.15", False),
    ],
)
def test_ray_is_required_only_where_it_has_a_wheel(system, machine, python, has_wheel):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    (ray,) = [each for each in map(Requirement, project["dependencies"]) if each.name == "ray"]
    computer = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    assert ray.marker.evaluate(computer) == has_wheel


def test_without_ray_a_study_runs_serially_with_one_line_of_notice(here, cli, no_ray):
    status, said, _ = cli("run", save(here / "s.toml", study()), "--out", "out", "--no-report")
    assert status == 0
    notices = [line for line in said.splitlines() if "Ray" in line]
    assert notices == ["Ray is not installed, so trials run one at a time."]
    run(study(), "serial")
    assert_same("out", "serial")


@pytest.mark.parametrize(
    "command",
    [
        "run s.toml --cluster ray://127.0.0.1:9",
        "run s.toml --cluster auto",
        "submit s.toml --cluster http://127.0.0.1:9",
        *(f"{verb} s --cluster http://127.0.0.1:9" for verb in ("follow", "stop", "fetch")),
    ],
)
def test_without_ray_a_cluster_is_refused(here, cli, no_ray, command):
    save(here / "s.toml", study())
    status, _, errors = cli(*command.split())
    assert status == 2
    assert "needs Ray, which is not installed" in errors


def test_without_ray_a_dry_run_counts_on_one_cpu(here, cli, no_ray):
    assert " on 1 CPU" in cli("run", save(here / "s.toml", study()), "--dry-run")[1]


def test_a_folder_called_ray_is_not_ray(here, monkeypatch):
    (here / "ray").mkdir()
    monkeypatch.setattr(sys, "path", [str(here)])
    monkeypatch.delitem(sys.modules, "ray", raising=False)
    assert not has_ray()


def test_without_pymatreader_a_mat_file_is_refused_with_advice(here, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "pymatreader", None)
    (here / "d.mat").touch()
    status, _, errors = cli("inspect", "d.mat")
    assert status == 2
    assert "pip install pymatreader" in errors


def test_a_study_is_known_to_be_complete_at_its_very_last_result(here):
    content = study(splits=1, methods=[QUICK_BP, QUICK_SWEEP | {"budget": 10}])
    request = open_request(content, {}, here / "out", RunOptions())
    work = request.plan.work_left(ResultsFolder(request.out))
    results = [result for some in run_serial(work) for result in some]
    # The sweep on all rows has no trials, and may end before the others or after them.
    for order in results, sorted(results, key=lambda result: -result.split):
        awaited = Awaited(work)
        assert [awaited.receive([result]) for result in order].index(True) == len(order) - 1


def test_redirected_output_is_utf_8_whatever_the_code_page(here):
    blobs(labels=("测", "试")).to_csv("d.csv", index=False)
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    for file, stream in ("d.csv", "stdout"), ("测.csv", "stderr"):
        ended = subprocess.run([*COMMAND, "inspect", file], env=environment, capture_output=True)
        assert "测" in getattr(ended, stream).decode("utf-8")


def test_a_script_survives_a_code_page_that_lacks_its_names(here, monkeypatch):
    monkeypatch.setattr(sys, "stdout", output := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    run(study(methods=[QUICK_BP | {"name": "测"}]), "out", quiet=False)
    assert rb"\u6d4b" in output.buffer.getvalue()
