"""`fit`: on data files, or from a study's results."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from swarmstudy.data.reading.assemble import read_dataset
from swarmstudy.data.reading.options import DataOptions
from swarmstudy.methods.labels import point_text
from swarmstudy.methods.presets import Settings
from swarmstudy.models.fitting import fit_model
from swarmstudy.models.model import check_model_output
from swarmstudy.planning.study_file import Study
from swarmstudy.store.location import Location

_UNLEARNT = "The test rows are not learnt."


@dataclass(frozen=True)
class FitRequest:
    method: str | None
    overrides: Settings
    seed: int | None
    out: Path
    say: Callable[[str], None]


def from_data(request: FitRequest, options: DataOptions) -> None:
    loaded, preset = read_dataset(options, Path()), request.method
    if preset is None and ":" not in str(request.overrides.get("learner")):
        preset = "gapso-plus"
    check_model_output(request.out, options.files(Path()))
    request.say(loaded.describe(Path(options.path[0]).name))
    if loaded.data.fixed_test:
        request.say(_UNLEARNT)
    seed = Study.model_fields["root_seed"].default if request.seed is None else request.seed
    model = fit_model(loaded.data, loaded.copies, preset, request.overrides, seed)
    model.save(request.out)
    name = preset or model.settings["learner"]
    request.say(
        f"Saved {name} to {request.out}. For its accuracy on new rows, use `swarmstudy run`."
    )


def from_study(
    request: FitRequest,
    folder: Location,
    dataset: str | None,
    variant: str | None,
    files: list[Path],
    options: dict[str, Any],
) -> None:
    from swarmstudy.api import load  # a fit on data needs none of the analysis

    check_model_output(request.out, files)
    names: dict[str, Any] = {"dataset": dataset, "variant": variant}
    results = load(folder)
    best = results.best_settings(request.method, **names) | request.overrides
    request.say(f"Training on all rows, with {point_text(best)}")
    given: dict[str, Any] = {
        "data": files or None,
        "seed": request.seed,
        "settings": request.overrides,
    }
    results.fit(request.method, **names, **given, **options).save(request.out)
    if any(
        entry.fixed_test for entry in results.manifest.datasets if dataset in (None, entry.name)
    ):
        request.say(_UNLEARNT)
    scored = (
        "" if files or request.overrides else " The study's report gives the accuracy to expect."
    )
    request.say(f"Saved to {request.out}.{scored}")
