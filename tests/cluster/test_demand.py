"""How many CPUs a study asks an autoscaler for."""

import pytest

from swarmstudy.cluster.demand import Demand


@pytest.mark.parametrize(
    ("present", "seconds", "finished", "unfinished", "wanted"),
    [
        (0, 0, 0, 40, 40),  # nothing is known of the cost
        (0, 0, 0, 10**6, 1000),
        (2, 1, 0, 40, 0),  # workers are still starting
        (2, 60, 0, 40, 40),  # long trials get a CPU each
        (2, 10, 18, 500, 100),  # 500 s of work, at 5 s a CPU
        (2, 10, 19_998, 2000, 0),  # it would be over before a node had started
    ],
)
def test_a_further_cpu_has_five_seconds_of_work(present, seconds, finished, unfinished, wanted):
    demand = Demand(now=0)
    demand.note("id", finished, seconds=0.5)
    assert demand.cpus(unfinished, present, now=seconds) == wanted
