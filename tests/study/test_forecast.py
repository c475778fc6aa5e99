import re

import pytest

from helpers import save, study, troubled
from swarmstudy.forecast import Forecast


class Clock:
    now = 30.0

    def __call__(self):
        return self.now


def finished(cell, seconds, count=1):
    return [{"cell": cell, "seconds": seconds}] * count


def test_time_left_follows_the_cost_of_what_is_left():
    clock = Clock()
    forecast = Forecast({"cheap": 100, "dear": 20}, clock)
    forecast.add([])
    clock.now += 10
    forecast.add(finished("cheap", 0.1, 100) + finished("dear", 5.0, 2))  # two workers' worth
    assert forecast.seconds_left() == pytest.approx(18 * 5 / 2)
    clock.now += 3
    assert forecast.seconds_left() == pytest.approx(18 * 5 / 2 - 3)
    forecast.add([{"cell": "dear", "status": "failed"}] * 18)
    assert forecast.seconds_left() == 0


def test_there_is_no_estimate_before_every_cell_is_timed():
    clock = Clock()
    forecast = Forecast({"cheap": 200, "dear": 20}, clock)
    forecast.add([])
    clock.now += 10
    forecast.add(finished("cheap", 0.1, 100))
    assert forecast.seconds_left() is None
    clock.now += 50
    forecast.add(finished("dear", 50.0))
    assert forecast.seconds_left() == pytest.approx(100 * 0.1 + 19 * 50)


@pytest.mark.parametrize("waiting", [1, 1000])
def test_a_hung_trial_withdraws_the_estimate(waiting):
    clock = Clock()
    forecast = Forecast({"cell": 10 + waiting}, clock)
    forecast.add([])
    clock.now += 10
    forecast.add(finished("cell", 1.0, 10))
    assert forecast.seconds_left() == pytest.approx(waiting)
    clock.now += 7
    assert forecast.seconds_left() is None


def test_progress_moves_during_a_trial(here, cli, monkeypatch):
    monkeypatch.setattr("swarmstudy.progress._LINE_SECONDS", 0.1)
    file = save(here / "s.toml", study(splits=1, seeds=1, methods=[troubled(here, pause=1.0)]))
    output = cli("run", file, "--cluster", "serial", "--no-report")[1]
    assert len(set(re.findall(r"0/1 trials in (\S+), time left not known yet", output))) > 1
    assert "time left 0:00:00" not in output
