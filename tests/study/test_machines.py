"""Each trial records its kind of machine, and a study that mixes kinds says so."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest

import swarmstudy
from helpers import COMMAND, Page, run, save, study
from swarmstudy.analysis.machines import machine_kinds
from swarmstudy.execution.machine import this_machine
from swarmstudy.messages import Messages
from swarmstudy.report.verdict import tally

KIND = ["cpu", "system", "blas", "simd"]
EXTENSIONS = np.show_config("dicts")["SIMD Extensions"].get("found", [])
can_choose_kernels = pytest.mark.skipif(
    platform.machine() not in ("x86_64", "AMD64")
    or "openblas" not in this_machine().blas
    or "Nehalem" in this_machine().blas
    or "baseline" in this_machine().simd,
    reason="needs OpenBLAS on an x86 CPU with AVX2",
)


@can_choose_kernels
def test_a_resume_under_other_kernels_is_recorded_and_said(here, cli):
    content = study(splits=1, data=[{"builtin": "diabetes"}], feature_importance=False)
    plain = run(content | {"seeds": 3}, "plain")
    assert "kinds of machine" not in tally(plain, Messages("en"))
    run(content | {"seeds": 1}, "mixed")
    others = [{"OPENBLAS_CORETYPE": "Nehalem"}, {"NPY_DISABLE_CPU_FEATURES": " ".join(EXTENSIONS)}]
    for seeds, variables in enumerate(others, 2):
        command = [*COMMAND, "run", save(here / "s.toml", content | {"seeds": seeds})]
        command += ["--out", "mixed", "--cluster", "serial", "--no-report"]
        said = subprocess.check_output(command, env=os.environ | variables, encoding="utf-8")
        assert f"They ran on {seeds} kinds of machine" in said
    trials = swarmstudy.load("mixed").trials
    assert (trials["test_rmse"] == plain.trials["test_rmse"]).tolist() == [True, False, False]
    assert (trials[KIND] != plain.trials[KIND]).to_numpy().tolist() == [
        [False, False, False, False],
        [False, False, True, False],
        [False, False, False, True],
    ]
    assert trials["blas"][1].endswith(" Nehalem")
    assert cli("report", "mixed", "--lang", "zh")[0] == 0
    word = " ".join(paragraph.text for paragraph in docx.Document("mixed/report.docx").paragraphs)
    for text in Page(here / "mixed/report.html").text, word:
        assert "3 类舍入方式可能不同的机器" in text
        assert trials["blas"][1] in text


def test_cpus_with_the_same_kernels_are_one_kind_and_unknown_or_failed_trials_none():
    rows = [
        ("ok", "Xeon", "Linux x86_64", "openblas 0.3.30 SkylakeX", "X86_V4"),
        ("ok", "EPYC", "Linux x86_64", "openblas 0.3.30 Haswell", "X86_V3"),
        ("ok", "Core", "Linux x86_64", "openblas 0.3.30 Haswell", "X86_V3"),
        ("failed", "Atom", "Linux x86_64", "openblas 0.3.30 Nehalem", "X86_V2"),
        ("ok", None, None, None, None),
    ]
    kinds = machine_kinds(pd.DataFrame(rows, columns=["status", *KIND]))
    assert kinds["trials"].tolist() == [2, 1]
    assert list(map(set, kinds["cpus"])) == [{"EPYC", "Core"}, {"Xeon"}]


def test_older_trials_have_no_kind(here):
    results = swarmstudy.load(shutil.copytree(Path(__file__).parent / "stored/results-2", "old"))
    assert results.trials[KIND].isna().all(axis=None)
    assert "kinds of machine" not in tally(results, Messages("en"))
