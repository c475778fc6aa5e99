"""A plug-in gets the budget and the bounds of every other search, and its faults are named."""

import textwrap

import numpy as np
import pytest

from helpers import blobs, run, save, study
from swarmstudy import UserError

SAMPLE = "while True:\n    yield space.sample(rng)"


def plug_in(folder, body=SAMPLE, fields="", top="", use="gapso", **search):
    (folder / "own.py").write_text(
        f"import sys\nfrom dataclasses import dataclass\nimport numpy as np\n{top}\n"
        f"@dataclass\nclass Own:\n    {fields}\n    def search(self, space, rng):\n"
        + textwrap.indent(body, " " * 8)
    )
    search = {"algorithm": "own:Own", "population": 6, "generations": 3} | search
    return study(methods=[{"use": use, "search": search}])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("threshold: float = 0.8", "the pipeline's own 'search.threshold'. Rename"),
        ("epochs: int = 3", "the pipeline's own 'search.epochs'"),
        ("population: int = 30", "the pipeline's own 'search.population'"),
        ("pack: int", "'pack' of 'own:Own' needs a default"),
        ("shape: object = np.tanh", "'search.shape' must be a number, text"),
        ("size: 'Missing' = 1", "need plain types"),
    ],
)
def test_fields_that_cannot_be_settings_are_refused(here, fields, message):
    with pytest.raises(UserError, match=message):
        run(plug_in(here, fields=fields), "out")


def test_a_preset_sets_no_field_of_a_plug_in(here):
    content = plug_in(here, fields="bounded: bool = True", use="pso-bp", bound=0.5)
    assert run(content, "out").manifest.variants[0].settings["search.bounded"] is True
    content = plug_in(here, fields="bounded: bool = False", bound=0.5)
    assert run(content, "out").manifest.variants[0].settings["search.bound"] == 0.5


def test_genomes_are_held_within_the_bounds(here):
    body = "space.upper[:] = 99\nwhile True:\n    yield 50 * space.sample(rng)"
    results = run(plug_in(here, body, bound=0.5), "out")
    ((_, weights),) = results.model().committee.members
    assert np.abs(weights).max() == 0.5
    assert set(results.trials["evaluations"]) == {24}


def test_a_genome_with_nan_scores_worst_and_is_never_kept(here):
    body = """while True:
    genomes = space.sample(rng)
    genomes[0, 0] = np.nan
    scores = yield genomes
    assert scores[0] == np.inf and np.isfinite(scores[1:]).all()"""
    results = run(plug_in(here, body), "out")
    assert results.counts["done"] == 4
    assert np.isfinite(results.model().committee.members[0][1]).all()


def test_no_state_passes_from_trial_to_trial(here):
    body = f"self.calls += 1\nassert self.calls == 1\n{SAMPLE}"
    assert run(plug_in(here, body, "calls: int = 0"), "out").counts["done"] == 4


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("yield space.smaple(rng)", "no attribute 'smaple' (own.py, line 9)"),
        ("yield sys.exit(0)", "called sys.exit(0) (own.py, line 9)"),
        ("yield np.nan * space.sample(rng)", "own:Own yielded only genomes that hold NaN"),
        ("yield space.sample(rng)[:, :1]", "must yield (members, "),
        ("return\nyield", "must yield (members, "),
    ],
)
def test_a_fault_is_named_by_run_and_fit(here, cli, body, message):
    file = save(here / "s.toml", plug_in(here, body))
    code, output, _ = cli("run", file, "--cluster", "serial", "--no-report")
    assert code == 1
    assert "0 of 4 trials done, 4 failed" in output
    assert message in output
    blobs().to_csv("d.csv", index=False)
    settings = "--method", "gapso-bp", "--set", "search.algorithm=own:Own"
    code, _, errors = cli("fit", "d.csv", *settings, "--out", "m.npz")
    assert code == 2
    assert message in errors


def test_a_plug_in_that_exits_on_import_is_refused(here):
    with pytest.raises(UserError, match=r"cannot be loaded: .*sys\.exit\(0\) \(own\.py, line 4\)"):
        run(plug_in(here, top="sys.exit(0)"), "out")


def test_an_axis_of_mixed_types_becomes_text(here):
    content = plug_in(here, fields="rule: int | str = 1\n    most: int | float = 1")
    content["methods"][0]["grid"] = {"search.rule": [2, "best"], "train.epochs": [0]}
    content["methods"][0]["grid"] |= {"search.most": [0.5, 2**60 + 1]}
    trials = run(content, "out").trials
    assert trials["search.rule"].unique().tolist() == ["2", '"best"']
    assert trials["search.most"].unique().tolist() == ["0.5", str(2**60 + 1)]
