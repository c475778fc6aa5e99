"""What a release stored must open in every later one.

Each folder under stored/ was written by the release that brought its format. Never rewrite one.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import swarmstudy
from swarmstudy import manifest, model

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("version", range(1, manifest.FORMAT_VERSION + 1))
def test_stored_results_open_whole(here, version):
    folder = shutil.copytree(STORED / f"results-{version}", here / "old")
    results = swarmstudy.load(folder)
    for name in "trials", "curves", "predictions":
        then = pd.read_parquet(folder / f"{name}.parquet")
        pd.testing.assert_frame_equal(getattr(results, name)[then.columns], then)
    rows = pd.read_csv(STORED / "rows.csv")
    recorded = results.predictions.query("method == 'gapso-plus' and split == 0 and seed == 0")
    again = results.model("gapso-plus").predict(rows.iloc[recorded["row"] - 1])
    assert again["prediction"].tolist() == recorded["prediction"].tolist()


@pytest.mark.parametrize("version", range(1, model.FORMAT_VERSION + 1))
def test_a_stored_model_predicts_as_it_did(version):
    then = pd.read_csv(STORED / f"model-{version}.csv")
    now = swarmstudy.load_model(STORED / f"model-{version}.npz").predict(
        pd.read_csv(STORED / "rows.csv")
    )
    assert now["prediction"].tolist() == then["prediction"].tolist()
    np.testing.assert_allclose(now.iloc[:, 1:], then.iloc[:, 1:], atol=1e-5)
