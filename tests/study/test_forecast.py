import pytest

from swarmstudy.forecast import Forecast


def test_time_left_follows_the_cost_of_what_is_left():
    now = 30.0
    forecast = Forecast({"cheap": 100, "dear": 20, "unseen": 2}, lambda: now)
    forecast.add([])
    assert forecast.seconds_left() is None
    forecast.add([{"cell": "cheap", "seconds": 0.1}] * 100 + [{"cell": "dear", "seconds": 5.0}] * 2)
    now += 10  # 20 s of work in 10 s: two workers
    assert forecast.seconds_left() == pytest.approx((18 * 5 + 2 * (0.1 + 5) / 2) / 2)
    forecast.add([{"cell": "dear", "status": "failed"}] * 18 + [{"cell": "unseen"}] * 2)
    assert forecast.seconds_left() == 0
