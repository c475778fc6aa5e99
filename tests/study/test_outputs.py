"""`fit`, `model`, `predict` and `export` replace their own kind of file, and no other."""

import zipfile

import numpy as np
import pytest
import scipy.io

import swarmstudy
from helpers import blobs, run, snapshot, study

FIT = "fit", "d.csv", "--method", "bp1"
PREDICT = "predict", "m.npz", "d.csv"


@pytest.fixture(autouse=True)
def model(here, cli):
    blobs().to_csv("d.csv", index=False)
    assert cli(*FIT, "--out", "m.npz")[0] == 0


def test_the_users_files_are_refused_untouched(here, cli):
    run(study(), "out")
    table = blobs().assign(prediction=1)
    table.to_csv("notes.csv", index=False)
    table.to_excel("notes.xlsx", index=False, engine="xlsxwriter")
    table.to_parquet("notes.parquet")
    table.assign(remark="mine").to_csv("extended.csv", index=False, encoding="utf-8-sig")
    np.savez("arrays.npz", about=[1], weights=[2])
    scipy.io.savemat("net.mat", {"W": 1.0, "b": 2.0})
    (here / "junk.mat").write_text("junk")
    assert cli(*PREDICT, "--out", "two.xlsx")[0] == 0
    with zipfile.ZipFile("two.xlsx", "a") as book:
        book.writestr("xl/worksheets/sheet2.xml", "")
    tables = "notes.csv", "notes.xlsx", "notes.parquet", "extended.csv", "two.xlsx"
    before = snapshot(here)
    for command, targets in [
        (FIT, ["notes.csv", "notes.xlsx", "arrays.npz"]),
        (("model", "out"), ["d.csv", "out/study.json", "out/trials.parquet"]),
        (PREDICT, [*tables, "out/predictions.parquet"]),
        (("export", "m.npz"), ["net.mat", "junk.mat"]),
    ]:
        for target in targets:
            code, _, errors = cli(*command, "--out", target)
            assert code == 2
            assert "exists and is not" in errors
    with pytest.raises(swarmstudy.UserError, match="not a swarmstudy model"):
        swarmstudy.load_model("m.npz").save("notes.csv")
    assert snapshot(here) == before


@pytest.mark.parametrize("name", ["n.npz", "p.csv", "p.xlsx", "p.parquet", "m.mat"])
def test_an_empty_file_and_our_own_output_are_replaced(here, cli, name):
    command = {"n": FIT, "p": PREDICT, "m": ("export", "m.npz")}[name[0]]
    (here / name).touch()
    assert cli(*command, "--out", name)[0] == 0
    first = (here / name).read_bytes()
    blobs(labels=("x", "y")).to_csv("d.csv", index=False)
    assert cli(*FIT, "--out", "m.npz")[0] == 0
    assert cli(*command, "--out", name)[0] == 0
    assert (here / name).read_bytes() != first
