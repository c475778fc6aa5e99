"""A trained model with its preprocessing, and its file: a NumPy archive without pickles."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.npyio import NpzFile
from pydantic import TypeAdapter

from swarmbp.base import Floats
from swarmbp.committee import Committee
from swarmstudy.data.dataset import Schema
from swarmstudy.data.encoder import Encoder
from swarmstudy.data.reading.frames import from_frame
from swarmstudy.data.reading.options import DataOptions
from swarmstudy.data.reading.series import irregularities, series_timeline
from swarmstudy.data.reading.stamps import find_stamps
from swarmstudy.data.reading.table import Table
from swarmstudy.data.reading.timeline import Timeline
from swarmstudy.errors import UserError, newer_format
from swarmstudy.execution.result import StoredModel
from swarmstudy.files import as_path, check_output, replacing
from swarmstudy.models.forecasting import forecast, hindcast
from swarmstudy.models.new_rows import model_cells
from swarmstudy.models.predictor import Predictor
from swarmstudy.planning.parsing import parse

FORMAT_VERSION = 2


@dataclass(frozen=True, repr=False)
class Model(Predictor):
    """With `lenient`, a column that is wholly empty or unseen gives warnings, and no error."""

    def predict(
        self, rows: pd.DataFrame, decimal: str | None = None, *, lenient: bool = False
    ) -> pd.DataFrame:
        """`prediction`; `probability_LABEL`s, or a `prediction_TARGET` for each; `warning`."""
        options = parse(DataOptions, {"decimal": decimal})
        answer, _ = self.predict_table(from_frame("The table", rows), options, lenient)
        return answer.set_axis(rows.index)

    def forecast(
        self, series: pd.DataFrame | pd.Series, steps: int | None = None, *, lenient: bool = False
    ) -> pd.DataFrame:
        """The rows that follow a series, by default up to the horizon."""
        table = from_frame("The table", pd.DataFrame(series))
        return self.forecast_table(table, steps, DataOptions(), lenient)[0]

    def predict_table(
        self, table: Table, options: DataOptions, lenient: bool
    ) -> tuple[pd.DataFrame, list[str]]:
        """The answers, and notes on how the table was read."""
        if (window := self.schema.window) is None:
            return self.answers(model_cells(self, table, options.decimal, lenient)[0]), []
        cells, timeline = self._series(table, options, lenient)
        return hindcast(self, window, cells, timeline), irregularities(timeline)

    def forecast_table(
        self, table: Table, steps: int | None, options: DataOptions, lenient: bool
    ) -> tuple[pd.DataFrame, list[str]]:
        if (window := self.schema.window) is None:
            raise UserError("This model is no series'. Use `predict`, or fit one with --lags.")
        cells, timeline = self._series(table, options, lenient)
        steps = window.horizon if steps is None else steps
        return forecast(self, window, cells, timeline, steps), irregularities(timeline)

    def _series(self, table: Table, options: DataOptions, lenient: bool) -> tuple[Floats, Timeline]:
        cells, found = model_cells(self, table, options.decimal, lenient)
        ignored = table.find(options.ignore, "ignore")
        stamps = find_stamps(table, found[: self.schema.outputs], len(table))
        return cells, series_timeline(table, stamps, ignored)

    def save(self, path: str | os.PathLike[str]) -> None:
        """An existing file is replaced only if it is a model."""
        check_model_output(as_path(path))
        if isinstance(self.committee, Committee):
            sizes, weights = self.committee.sizes, self.committee.weights
            votes = self.committee.votes
        else:
            from swarmstudy.models.stored_estimators import to_bytes  # imports scikit-learn

            sizes, weights, votes = None, np.frombuffer(to_bytes(self.committee), np.uint8), None
        about = {
            "format_version": FORMAT_VERSION,
            "columns": asdict(self.schema),
            "settings": self.settings,
            "sizes": sizes,
            "votes": votes,
            "encoder": self.encoder.json,
        }
        encoded = np.frombuffer(json.dumps(about).encode(), np.uint8)
        # In memory: on a full disk NumPy 2.0 leaves its archive open, and that prints a traceback.
        np.savez_compressed(archive := io.BytesIO(), about=encoded, weights=weights)
        with replacing(Path(path)) as file:
            file.write(archive.getbuffer())


def check_model_output(out: Path, inputs: Iterable[Path] = ()) -> None:
    check_output(out, inputs, "a swarmstudy model", _is_model)


def _is_model(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            only_ours = sorted(archive.namelist()) == ["about.npy", "weights.npy"]
            return only_ours and b'{"format_version": ' in archive.read("about.npy")
    except (zipfile.BadZipFile, zlib.error):
        return False


def load_model(path: str | os.PathLike[str]) -> Model:
    if not as_path(path).is_file():
        raise UserError(f"There is no model file {path}.")
    try:
        with Path(path).open("rb") as file, NpzFile(file, allow_pickle=False) as archive:
            about, weights = json.loads(archive["about"].tobytes()), archive["weights"]
        if about["format_version"] <= FORMAT_VERSION:
            schema = TypeAdapter(Schema).validate_python(about["columns"])
            model = _restored(schema, about, weights)
            if not np.isfinite(model.outputs(np.full((1, len(schema.features)), np.nan))).all():
                raise ValueError("its outputs are not finite")
            return model
    except (
        zipfile.BadZipFile,
        zlib.error,
        ValueError,
        LookupError,
        TypeError,
        EOFError,
        OSError,
        RuntimeError,
    ) as error:
        raise UserError(f"{path} is damaged, or is not a swarmstudy model.") from error
    raise newer_format(path)


def _restored(schema: Schema, about: dict[str, Any], weights: np.ndarray) -> Model:
    if about["sizes"] is not None:
        stored = StoredModel(about["sizes"], weights, about["encoder"], about.get("votes"))
        return Model.restore(schema, about["settings"], stored)
    from swarmstudy.models.stored_estimators import from_bytes  # imports scikit-learn

    encoder = Encoder.of(json.loads(about["encoder"]))
    estimators = from_bytes(weights.tobytes(), len(encoder.classes) or None)
    return Model(schema, about["settings"], encoder, estimators)
