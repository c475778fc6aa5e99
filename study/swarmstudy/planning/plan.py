"""A study -> its data and its configurations. Every check on the input has passed by the end."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

import swarmbp
from swarmstudy.data.dataset import Dataset
from swarmstudy.data.reading.assemble import read_dataset
from swarmstudy.data.reading.loaded import LoadedData
from swarmstudy.data.reading.options import DataOptions
from swarmstudy.data.reading.spacing import written
from swarmstudy.data.splits import Design
from swarmstudy.errors import UserError, about, printable, unknown
from swarmstudy.execution.batch import Batch, Work
from swarmstudy.execution.metrics import metrics_for
from swarmstudy.execution.trial import Configuration
from swarmstudy.methods.plugins import Plugin
from swarmstudy.planning.design import design_splits, tested_rows
from swarmstudy.planning.feasibility import check_method, check_size, check_tasks
from swarmstudy.planning.grid import GridPoint, expand
from swarmstudy.planning.identity import configuration_id
from swarmstudy.planning.study_file import Study
from swarmstudy.store.folder import ResultsFolder
from swarmstudy.store.index import Index
from swarmstudy.store.manifest import DatasetEntry, Manifest, Variant, axis_text, versions

_SHOWN_STEPS = 300


@dataclass(frozen=True)
class Plan:
    """`configurations` are keyed by id and `datasets` by digest. `fanout` is None for automatic.

    `descriptions` say how each dataset was read.
    """

    manifest: Manifest
    configurations: dict[str, Configuration]
    datasets: dict[str, Dataset]
    fanout: int | None
    descriptions: list[str]

    def work_left(self, folder: ResultsFolder) -> Work:
        unfinished = folder.read(self.manifest, Index.unfinished)
        batches = [Batch(self.configurations[id_], trials) for id_, trials in unfinished.items()]
        needed = {batch.configuration.data_digest for batch in batches}
        return Work(batches, {digest: self.datasets[digest] for digest in needed}, self.fanout)


def read_data(study: Study, folder: Path) -> dict[str, LoadedData]:
    _check_unique("dataset", [options.title for options in study.data])
    tested = partial(tested_rows, study)
    return {options.title: read_dataset(options, folder, tested) for options in study.data}


def make_plan(
    study: Study, name: str, folder: Path, loaded: dict[str, LoadedData] | None = None
) -> Plan:
    """Paths in the study are relative to `folder`. Its data may have been `loaded` already."""
    check_size(study)
    _check_unique("method", method_names := [table.title for table in study.methods])
    if study.baseline is not None and printable(study.baseline) not in method_names:
        raise unknown("baseline", str(study.baseline), method_names)
    captured: dict[str, Plugin] = {}
    points = [point for table in study.methods for point in expand(table, folder, captured)]
    loaded = loaded or read_data(study, folder)
    check_tasks(study.metric, points, [each.data.schema for each in loaded.values()])
    datasets, designs = {}, {}
    for title, each in loaded.items():
        with about(f"Dataset '{title}'"):
            datasets[title], designs[title] = design_splits(each, study)
    configurations, variants, root_seed = {}, [], study.root_seed
    for point in points:
        ids = []
        for title, data in datasets.items():
            spec, method = designs[title].spec, point.method.on(data.schema)
            check_method(f"'{point.table.title}' on '{title}'", method, data, spec)
            ids.append(id_ := configuration_id(method, data, spec, root_seed))
            configurations[id_] = Configuration(id_, data.digest, method, spec, root_seed)
        variants.append(_variant(point, ids))
    manifest = Manifest(
        name=name,
        engine_revision=swarmbp.REVISION,
        versions=versions(),
        root_seed=root_seed,
        seeds=study.seeds,
        baseline=study.baseline or method_names[0],
        datasets=[
            _entry(options, loaded[title], datasets[title].digest, designs[title], study.metric)
            for title, options in zip(loaded, study.data, strict=True)
        ],
        variants=variants,
    )
    by_digest = {data.digest: data for data in datasets.values()}
    fanout = None if study.fanout == "auto" else study.fanout
    descriptions = [each.describe(title) for title, each in loaded.items()]
    return Plan(manifest, configurations, by_digest, fanout, descriptions)


def _check_unique(what: str, names: list[str]) -> None:
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise UserError(f"{count} {what}s are called '{name}'. Give each a 'name' of its own.")


def _variant(point: GridPoint, ids: list[str]) -> Variant:
    return Variant(
        method=point.table.title,
        variant=", ".join(f"{key}={axis_text(value)}" for key, value in point.axes.items()),
        preset=point.table.use,
        axes=point.axes,
        settings=point.method.settings,
        cells=ids,
    )


def _entry(
    options: DataOptions, loaded: LoadedData, digest: str, design: Design, metric: str | None
) -> DatasetEntry:
    metrics = metrics_for(loaded.data.schema.task)
    return DatasetEntry(
        name=options.title,
        digest=digest,
        design=design,
        metric=metric if metric in metrics else metrics[0],
        options={
            key: list(map(printable, value)) if key.endswith("path") else value
            for key, value in options.model_dump(exclude_defaults=True).items()
        },
        facts=loaded.facts(),
        columns=loaded.data.schema,
        points=loaded.data.sample_points(),
        latest=_latest(loaded, design),
    )


def _latest(loaded: LoadedData, design: Design) -> list[tuple[int, str]]:
    data, timeline = loaded.data, loaded.timeline
    if loaded.time_order is None and not design.spec.in_time:
        return []
    order = timeline.order if timeline else np.arange(data.pool)
    rows = np.r_[order, data.pool : len(data.truth)][-_SHOWN_STEPS:]
    stamps = [""] * len(rows)
    if timeline and timeline.stamps is not None and len(timeline.stamps) == len(data.truth):
        stamps = written(timeline.stamps.iloc[rows])
    return list(zip(data.row_numbers[rows].tolist(), stamps, strict=True))
