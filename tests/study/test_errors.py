"""Trouble ends in a message and the manual's exit status, never in a traceback."""

import os
import subprocess
import sys
import zipfile

import pandas as pd
import pytest

import swarmstudy
from helpers import COMMAND, QUICK_BP, blobs, run, save, save_mat, snapshot, study, troubled
from hosts import needs_namespaces, with_own_mounts
from swarmstudy import UserError

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def test_when_every_trial_fails_the_error_is_shown(here, cli):
    (here / "flag").touch()
    failing = troubled(here, raise_while="flag")
    methods = [failing | {"grid": {"search.bound": [1, 2]}}, failing | {"name": "twin"}]
    data = [{"builtin": "moons"}, {"builtin": "diabetes"}]
    file = save(here / "s.toml", study(data=data, methods=methods))
    for command, status in (("run", file, "--cluster", "serial"), 1), (("report", "results/s"), 0):
        code, output, _ = cli(*command)
        assert code == status
        assert "24 × ValueError: asked to fail" in output
        assert "asked to fail" in (here / "results/s/report.html").read_text("utf-8")
    assert swarmstudy.load("results/s").summary["failed"].tolist() == [4] * 6


@linux_only
@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".mat", ".parquet"])
def test_a_file_name_in_gbk_bytes_is_read_like_any_other(here, cli, monkeypatch, suffix):
    monkeypatch.setattr("swarmstudy.planning.request.DEFAULT_METHODS", ("bp1",))
    table, plain = blobs(20, labels=(1, 2)), here / f"plain{suffix}"
    {
        ".csv": lambda: table.to_csv(plain, index=False),
        ".xlsx": lambda: table.to_excel(plain, index=False, engine="xlsxwriter"),
        ".mat": lambda: save_mat(plain, {"data": table.to_numpy(float)}),
        ".parquet": lambda: table.to_parquet(plain),
    }[suffix]()
    expected = run(plain, "plain").trials["test_accuracy"]
    gbk = os.fsdecode("数据".encode("gbk"))
    (here / gbk).mkdir()
    monkeypatch.chdir(gbk)
    name = plain.rename(gbk + suffix)
    report = "--report" if suffix == ".csv" else "--no-report"
    for command in (
        ["inspect", name],
        ["run", name, "--cluster", "serial", "--out", gbk, report],
        ["fit", name, "--method", "bp1", "--out", f"{gbk}.npz"],
        ["predict", f"{gbk}.npz", name, "--out", f"p{gbk}.xlsx"],
    ):
        assert cli(*command)[0] == 0
    assert swarmstudy.load(gbk).trials["test_accuracy"].equals(expected)
    assert run(save(here / f"{gbk}.toml", study()), None).counts["done"] == 4


@needs_namespaces
def test_a_full_disk_is_status_one_from_every_command(here, cli):
    blobs(3000).to_csv("d.csv", index=False)
    cli("fit", "d.csv", "--method", "bp1", "--out", "m.npz")
    run(save(here / "s.toml", study()), "out")
    (here / "disk").mkdir()
    commands = [
        "fit d.csv --method bp1 --out disk/m.npz",
        "model out --out disk/m.npz",
        "export m.npz --out disk/m.mat",
        *(f"predict m.npz d.csv --out disk/p.{kind}" for kind in ("xlsx", "csv", "parquet")),
        "report disk/out",
        "run s.toml --cluster serial --out disk/new",
    ]
    script = "\n".join(
        [
            "mount -t tmpfs -o size=300k none disk; cp -r out disk; cat /dev/zero >disk/fill 2>&-",
            *(f'"$@" {command} >/dev/null; echo $?' for command in commands),
            '"$@" status out >/dev/full; echo $?',
            "truncate -s -20k disk/fill",
            'TMPDIR=disk "$@" predict m.npz d.csv --out p.xlsx; echo $?',
            "ls -A disk >listing",
        ]
    )
    ended = subprocess.run(with_own_mounts(script, COMMAND), capture_output=True, text=True)
    assert ended.stdout.split() == ["1"] * 10
    assert ["No space left" in line for line in ended.stderr.splitlines()] == [True] * 10
    assert (here / "listing").read_text().split() == ["fill", "new", "out"]


@linux_only
def test_running_out_of_memory_is_a_message(here):
    blobs(30_000).to_csv("d.csv", index=False)
    script = """if True:
        import resource, psutil, swarmstudy.cli, swarmstudy.models.fitting as fitting
        def fit_model(*arguments, fit=fitting.fit_model):
            limit = psutil.Process().memory_info().vms + (150 << 20)
            resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
            return fit(*arguments)
        fitting.fit_model = fit_model
        swarmstudy.cli.main()"""
    large = "--set", "hidden=[3000]", "--set", "search.population=4000"
    ended = subprocess.run(
        [sys.executable, "-c", script, "fit", "d.csv", "--method", "gapso", *large, "--out", "m"],
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 1
    assert ended.stderr.startswith("Error: Out of memory")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("hidden = " + "[" * 5000 + "]" * 5000, "nested 20 deep"),
        ("a = " + "{a = " * 100 + "1" + "}" * 100, "nested 20 deep"),
        ("a." * 100_000 + "a = 1", "nested 20 deep"),
        ("train.patience = " + "9" * 20, "'methods.train.patience' has a whole number past"),
        ("grid = {'train.goal' = [1, " + "9" * 20 + "]}", "whole number past the limit"),
        ("train.goal = " + "9" * 5000, "whole number is past the limit"),
        ("train.goal = 0x" + "f" * 5000, "whole number past the limit"),
        ("grid = {'train.goal' = [1, 'a']}", "'train.goal' must be a number"),
        ('[[data]]\npath = "a\\u0000.csv"', "'data.path' holds a NUL"),
        ("[[data]]\npath = '~$locked.xlsx'", "There is no file"),
    ],
    ids=range(10),
)
def test_outlandish_study_files_are_wrong_input(here, cli, line, message):
    (here / "s.toml").write_text(f"[[data]]\nbuiltin = 'iris'\n[[methods]]\nuse = 'bp2'\n{line}")
    code, _, errors = cli("run", "s.toml", "--dry-run")
    assert code == 2
    assert message in errors


def test_a_nul_in_a_path_from_python_is_wrong_input(here):
    for call in (
        lambda: run("a\0.toml", "out"),
        lambda: run(study(), "a\0"),
        lambda: swarmstudy.load("a\0"),
        lambda: swarmstudy.load_model("a\0"),
    ):
        with pytest.raises(UserError, match="NUL"):
            call()


def test_escape_codes_reach_neither_the_terminal_nor_any_table(here, cli):
    code = "\x1b[2J\x07\x9b"
    methods = [
        QUICK_BP | {"name": f"a{code}"},
        troubled(here) | {"grid": {"search.raise_while": [f"b{code}"]}},
    ]
    content = study(
        name=f"c{code}",
        baseline=f"a{code}",
        data=[{"builtin": "iris", "name": f"d{code}"}],
        methods=methods,
    )
    file = save(here / "s.toml", content)
    said = [
        cli("run", file, "--dry-run"),
        cli("run", file, "--cluster", "serial", "--out", "out"),
        cli("run", save(file, content | {code: 1})),
        cli("inspect", f"{code}.csv"),
    ]
    assert [status for status, *_ in said] == [0, 0, 2, 2]
    texts = [text for _, *streams in said for text in streams]
    written = snapshot("out").items()
    texts += [body.decode() for name, body in written if name.startswith(("tables", "report.h"))]
    texts.append(zipfile.ZipFile("out/report.docx").read("word/document.xml").decode())
    texts += pd.read_parquet("out/summary.parquet")[["dataset", "method", "variant"]].sum().tolist()
    assert [text for text in texts if set("\x1b\x07\x9b") & set(text)] == []
    assert swarmstudy.load("out").model(f"a{code}").settings["train.epochs"] == 10
