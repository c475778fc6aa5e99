import re

import pytest

from helpers import save, study, troubled
from swarmstudy.execution.result import Status, TrialResult
from swarmstudy.report.eta import Eta


class Clock:
    now = 30.0

    def __call__(self):
        return self.now


def finished(configuration, seconds, count=1):
    return [TrialResult(configuration, 0, 0, Status.OK, seconds=seconds)] * count


def test_time_left_follows_the_cost_of_what_is_left():
    clock = Clock()
    eta = Eta({"cheap": 100, "dear": 20}, clock)
    eta.add([])
    clock.now += 10
    eta.add(finished("cheap", 0.1, 100) + finished("dear", 5.0, 2))  # two workers' worth
    assert eta.seconds_left() == pytest.approx(18 * 5 / 2)
    clock.now += 3
    assert eta.seconds_left() == pytest.approx(18 * 5 / 2 - 3)
    eta.add([TrialResult("dear", 0, 0, Status.FAILED)] * 18)
    assert eta.seconds_left() == 0


def test_there_is_no_estimate_before_every_configuration_is_timed():
    clock = Clock()
    eta = Eta({"cheap": 200, "dear": 20}, clock)
    eta.add([])
    clock.now += 10
    eta.add(finished("cheap", 0.1, 100))
    assert eta.seconds_left() is None
    clock.now += 50
    eta.add(finished("dear", 50.0))
    assert eta.seconds_left() == pytest.approx(100 * 0.1 + 19 * 50)


@pytest.mark.parametrize("waiting", [1, 1000])
def test_a_hung_trial_withdraws_the_estimate(waiting):
    clock = Clock()
    eta = Eta({"only": 10 + waiting}, clock)
    eta.add([])
    clock.now += 10
    eta.add(finished("only", 1.0, 10))
    assert eta.seconds_left() == pytest.approx(waiting)
    clock.now += 7
    assert eta.seconds_left() is None


def test_progress_moves_during_a_trial(here, cli, monkeypatch):
    monkeypatch.setattr("swarmstudy.report.progress._LINE_SECONDS", 0.1)
    file = save(here / "s.toml", study(splits=1, seeds=1, methods=[troubled(here, pause=1.0)]))
    output = cli("run", file, "--cluster", "serial", "--no-report")[1]
    assert len(set(re.findall(r"0/1 trials in (\S+), time left not known yet", output))) > 1
    assert "time left 0:00:00" not in output
