"""Helpers change no result, whatever they train and whenever they are lost."""

import sys

from helpers import QUICK_PLUS, assert_same, run, study

# Midway it kills its own helper, which is a child of the same raylet.
TRAITOR = """
import sys, psutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

@dataclass(frozen=True)
class Traitor:
    mark: str = ""

    def search(self, space, rng):
        for generation in range(space.generations + 1):
            parent = psutil.Process().parent() if sys.platform == "linux" else None
            if generation == 3 and parent and parent.name() == "raylet":
                for process in parent.children():
                    with suppress(psutil.Error):
                        if process.name().startswith("ray::_Helper"):
                            process.kill()
                            Path(self.mark).touch()
            yield space.sample(rng)
"""


def test_members_train_on_helpers_and_a_lost_helper_s_share_is_taken_over(here):
    (here / "traitor.py").write_text(TRAITOR)
    committee = {"use": "bp2", "committee": 3, "train": {"epochs": 8}}
    search = {"algorithm": "traitor:Traitor", "population": 6, "generations": 6}
    search["mark"] = str(here / "killed")
    methods = [
        committee | {"grid": {"train.trainer": ["lm", "scg"]}},
        QUICK_PLUS | {"search": QUICK_PLUS["search"] | {"generations": 3}},
        {"use": "gapso", "search": search},
    ]
    content = study(splits=1, seeds=1, data=[{"builtin": "wine"}], methods=methods)
    trials = run(content | {"fanout": 2}, "ray", cluster="local", cpus=2).trials
    assert trials["status"].tolist() == ["ok"] * 4
    assert trials["workers"].tolist() == [2] * 4
    assert (here / "killed").exists() or sys.platform != "linux"  # where processes have titles
    run(content, "serial")
    assert_same("ray", "serial")
