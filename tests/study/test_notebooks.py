"""What a user of pandas and notebooks hands over, and gets back."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import swarmstudy
from helpers import QUICK_BP, QUICK_SEARCH, amounts, assert_same, blobs, run, study
from swarmstudy import UserError
from swarmstudy.methods.labels import axis_texts
from swarmstudy.planning.request import open_request

CELL = """
from dataclasses import dataclass
import numpy as np

SCALE = 0.5
def shrink(genomes):
    return SCALE * genomes

@dataclass(frozen=True)
class Shrunk:
    times: int = 1
    def search(self, space, rng):
        while "a" in {"a", "b", "c"}:
            yield shrink(space.sample(rng)) * np.float32(self.times)
"""


def test_every_setting_is_a_typed_column_and_studies_concatenate(here):
    adam = QUICK_BP | {"name": "adam", "train": {"trainer": "adam", "epochs": 5, "decay": 1}}
    first = run(study(name="one", methods=[QUICK_BP, adam]), "a")
    second = run(study(name="two", methods=[QUICK_SEARCH, {"use": "svm"}]), "b")
    for table in "trials", "summary":
        both = pd.concat([pd.read_parquet(f"{out}/{table}.parquet") for out in "ab"])
        assert set(both.query("`train.trainer` == 'adam'")["method"]) == {"adam"}
        assert set(both.query("`search.population` > 4")["study"]) == {"two"}
        assert set(both.query("`hidden.2` == 8 and `train.decay` > 0")["train.rate"]) == {0.02}
        assert pd.api.types.is_integer_dtype(both["train.epochs"])
        assert pd.api.types.is_bool_dtype(both["differences"])
    assert first.trials["hidden"].unique().tolist() == ["[12, 8]"]
    assert second.summary["learner"].tolist() == ["network", "svm"]


def test_labels_are_short_but_distinct_and_columns_exact(here):
    decays = np.logspace(-2, 0, 4)
    summary = run(study(methods=[QUICK_BP | {"grid": {"train.decay": decays}}]), "out").summary
    assert [label.partition("=")[2] for label in summary["variant"]] == [
        "0.01",
        "0.0464",
        "0.215",
        "1.0",
    ]
    assert summary["train.decay"].tolist() == decays.tolist()
    assert axis_texts([1 / 3, 1 / 3 + 1e-4, 0.12345]) == ["0.3333", "0.3334", "0.12345"]


def test_numpy_values_paths_and_a_frame_are_as_good_as_plain_ones(here):
    blobs().to_csv("d.csv", index=False)
    method = {"use": "bp2", "hidden": [4, 3], "train": {"epochs": 5}, "grid": {"committee": [1, 2]}}
    run(study(data=[{"path": here / "d.csv", "name": "data"}], methods=[method]), "plain")
    method |= {"hidden": np.array([4, 3]), "train": {"epochs": np.int32(5)}}
    method["grid"] = {"committee": range(1, 3)}
    content = study(data=[{"frame": blobs()}], methods=[method], splits=np.int64(2))
    run(content, "numpy", seeds=np.int64(2))
    assert_same("numpy", "plain")


def test_a_bare_frame_or_array_gets_the_default_comparison_in_a_folder_of_its_own(here):
    request = open_request(amounts(), {"target": "b"}, None)
    assert request.plan.manifest.datasets[0].facts["target"] == "b"
    assert len(request.plan.manifest.variants) == 5
    assert (
        open_request(amounts().to_numpy(), {}, None).plan.manifest.datasets[0].facts["features"]
        == 3
    )
    folders = [run(study(data=[{"frame": blobs(seed=seed)}]), None).folder for seed in (0, 1, 0)]
    assert folders[0] == folders[2] != folders[1]
    with pytest.raises(UserError, match="'frame' must be a DataFrame"):
        run(study(data=[{"frame": "d.csv"}]), "out")


def test_an_optimiser_from_a_cell_resumes_until_its_code_or_helpers_change(here):
    def planned(source):
        exec(compile(source, f"<cell {len(source)}>", "exec"), names := {"__name__": "__main__"})
        method = QUICK_SEARCH | {"search": QUICK_SEARCH["search"] | {"algorithm": names["Shrunk"]}}
        return study(methods=[method])

    def ids(source):
        return open_request(planned(source), {}, None).plan.manifest.variants[0].cells

    assert ids(CELL) == ids("\n\n" + CELL)
    for edit in ("SCALE = 0.5", "SCALE = 0.6"), ("SCALE *", "SCALE +"), (") * np", ") / np"):
        assert ids(CELL.replace(*edit)) != ids(CELL)
    content = planned(CELL)
    content["methods"] = [{"use": "gapso", "search": content["methods"][0]["search"]}]
    results = run(content, "out")
    assert 0.45 < np.abs(results.fit().committee.weights).max() <= 0.5
    search = content["methods"][0]["search"]
    search["algorithm"] = search["algorithm"](times=2)
    assert run(content, "out").summary["search.times"].item() == 2


def test_a_cell_s_optimiser_has_one_id_in_every_process():
    script = CELL + "from swarmstudy.methods.fingerprint import fingerprint as f; print(f(Shrunk))"
    assert len({subprocess.check_output([sys.executable, "-c", script]) for _ in range(3)}) == 1


def test_results_display_as_their_table_and_verdict(here):
    run(study(methods=[QUICK_BP, QUICK_SEARCH | {"name": "<b>$x$"}]), "out")
    results = swarmstudy.load("out")
    mean = f"{100 * results.summary['mean'][0]:.2f}"
    assert mean in repr(results)
    assert "<b>$x$ against bp2" in repr(results)
    page = results._repr_html_()
    assert f"<td>{mean}</td>" in page
    assert "&lt;b&gt;$x$ against bp2" in page
    assert "<b>" not in page


def test_an_error_that_lists_variants_stays_short(here):
    grid = {
        "train.decay": np.logspace(-3, 1, 30),
        "hidden.1": [2, 3],
        "activation": ["tanh", "relu"],
    }
    method = {"use": "bp2", "train": {"epochs": 1}, "grid": grid}
    results = run(study(splits=1, seeds=1, methods=[method]), "out")
    for variant in None, "train.decay=5":
        with pytest.raises(UserError, match="and 118 more") as error:
            results.model(variant=variant)
        assert len(str(error.value)) < 300
