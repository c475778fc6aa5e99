"""Figures rendered by other processes."""

import psutil
import pytest

from helpers import QUICK_SEARCH, QUICK_SWEEP, run, snapshot, study
from swarmstudy.cluster.cpus import usable_cpus
from swarmstudy.report.publish import publish
from swarmstudy.report.renderers import Renderers
from swarmstudy.store.folder import ResultsFolder


@pytest.mark.skipif(usable_cpus() < 2, reason="needs two CPUs")
def test_pictures_are_the_same_from_helpers_also_if_one_dies_and_none_is_left(here):
    def pictures():
        return {name: each for name, each in snapshot("out").items() if name.endswith(".png")}

    # Between them, nearly every kind of figure.
    grid = QUICK_SEARCH | {"grid": {"search.bound": [1, 3], "hidden": [[3], [4]]}}
    data = [{"builtin": "moons"}, {"builtin": "diabetes"}]
    run(study(data=data, methods=[grid, QUICK_SWEEP], seeds=1), "out", report=True, lang="zh")
    alone, folder = pictures(), ResultsFolder(here / "out")
    before = set(psutil.Process().children())
    with Renderers(2) as renderers:
        renderers.start()
        first, second = set(psutil.Process().children()) - before
        first.kill()
        publish(folder, folder.manifest(), "zh", renderers, force=True)
        assert second.status() != psutil.STATUS_ZOMBIE
    assert len(alone) > 20
    assert pictures() == alone
    assert set(psutil.Process().children()) <= before
