"""Each further trivial trial, stored durably, on 2 CPUs

Start-up is excluded by timing two sizes of study and taking the slope. Our trials train a real,
tiny network; the peers' return a constant.
"""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import run_command, trivial_study
from swarmstudy.cluster import environment

_TUNE = """
import sys, time, ray
from ray import tune
ray.init("local", num_cpus=2, include_dashboard=False, _temp_dir=sys.argv[1])
def timed(trials):
    started = time.perf_counter()
    tune.Tuner(
        lambda config: {"score": 0.0},
        param_space={"x": tune.uniform(0, 1)},
        tune_config=tune.TuneConfig(num_samples=trials, reuse_actors=True),
        run_config=tune.RunConfig(storage_path=sys.argv[1], verbose=0),
    ).fit()
    return time.perf_counter() - started
timed(4)
few, many = timed(50), timed(350)
print("\\n", (many - few) / 300)
"""


def measure(data: Path) -> Iterator[str]:
    few, many = (
        run_command(trivial_study(n), f"out{n}", "--cpus", "2", "--no-report")
        for n in (2000, 62_000)
    )
    times = {
        "swarmstudy": (many.seconds - few.seconds) / 60_000,
        "Optuna on SQLite": _optuna(),
        "Ray Tune, reusing actors": _tune(),
    }
    for name, seconds in times.items():
        yield f"{name}: {1000 * seconds:.2f} ms, {seconds / times['swarmstudy']:.0f}× ours"


def _optuna() -> float:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    slopes = []
    for jobs in 1, 2:
        study = optuna.create_study(
            storage=f"sqlite:///optuna{jobs}.db", sampler=optuna.samplers.RandomSampler(0)
        )
        study.optimize(lambda trial: 0 * trial.suggest_float("x", 0, 1), n_trials=20)
        started = time.perf_counter()
        study.optimize(lambda trial: 0 * trial.suggest_float("x", 0, 1), n_trials=400, n_jobs=jobs)
        slopes.append((time.perf_counter() - started) / 400)
    return min(slopes)


def _tune() -> float:
    home = environment.scratch_folder()
    try:
        command = [sys.executable, "-c", _TUNE, str(environment.ray_folder(home))]
        ended = subprocess.run(
            command, env=environment.private_environment(home), capture_output=True, check=True
        )
    finally:
        shutil.rmtree(home, ignore_errors=True)
    return float(ended.stdout.split()[-1])
