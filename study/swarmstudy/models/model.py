"""A trained model with its preprocessing, and its file: a NumPy archive without pickles."""

import json
import os
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.lib.npyio import NpzFile
from pydantic import TypeAdapter

from swarmbp.base import Floats
from swarmbp.committee import Committee
from swarmbp.network import Network, Output
from swarmstudy.data.dataset import Schema
from swarmstudy.data.encoder import Encoder
from swarmstudy.data.reading.formats.parquet import from_frame
from swarmstudy.data.reading.matching import features_for
from swarmstudy.data.reading.table import Table
from swarmstudy.errors import UserError, newer_format
from swarmstudy.execution.result import StoredModel
from swarmstudy.files import as_path, check_output, replacing
from swarmstudy.methods.presets import Settings

FORMAT_VERSION = 1
_CHUNK_ROWS = 50_000


@dataclass(frozen=True)
class Model:
    schema: Schema
    settings: Settings
    encoder: Encoder
    committee: Committee

    @classmethod
    def restore(cls, schema: Schema, settings: Settings, stored: StoredModel) -> "Model":
        sizes, weights = stored.sizes, np.asarray(stored.weights, np.float32)
        output: Output = settings["output"] if schema.labels else "linear"
        networks = [Network(tuple(layers), settings["activation"], output) for layers in sizes]
        ends = np.cumsum([network.length for network in networks])
        if ends[-1] != len(weights):
            raise ValueError("the weights do not fit the layer sizes")
        members = zip(networks, np.split(weights, ends[:-1]), strict=True)
        encoder = Encoder.of(json.loads(stored.encoder))
        return cls(schema, settings, encoder, Committee(tuple(members)))

    def outputs(self, features: Floats) -> Floats:
        """Features (rows, columns), as in `Dataset` -> the committee's outputs (rows, outputs)."""
        pieces = np.array_split(features, range(_CHUNK_ROWS, len(features), _CHUNK_ROWS))
        return np.concatenate([self.committee.outputs(self.encoder.inputs(p)[:-1]) for p in pieces])

    def probabilities(self, outputs: Floats) -> Floats:
        """(rows, all the schema's classes). Outputs other than softmax are scaled to sum to 1."""
        shares = outputs.clip(1e-300)
        probabilities = np.zeros((len(outputs), len(self.schema.labels or ())))
        probabilities[:, self.encoder.classes] = shares / shares.sum(1, keepdims=True)
        return probabilities

    def predict(self, rows: pd.DataFrame | Table, decimal: str | None = None) -> pd.DataFrame:
        """`prediction` and `probability_LABEL`s, or a `prediction_TARGET` for each."""
        table = rows if isinstance(rows, Table) else from_frame("The table", rows)
        outputs = self.outputs(features_for(self.schema, table, decimal))
        predicted, labels = self.encoder.decode(outputs), self.schema.labels
        index = None if isinstance(rows, Table) else rows.index
        if labels is not None:
            titles = [f"probability_{label}" for label in labels]
            answer = pd.DataFrame(self.probabilities(outputs), index, titles)
            answer.insert(0, "prediction", as_written(pd.Series(labels)).to_numpy()[predicted])
            return answer
        answer = pd.DataFrame({"prediction": predicted[:, 0]}, index)
        if predicted.shape[1] > 1:
            answer[[f"prediction_{column.name}" for column in self.schema.targets]] = predicted
        return answer

    def save(self, path: str | os.PathLike[str]) -> None:
        """An existing file is replaced only if it is a model."""
        check_model_output(as_path(path))
        about = {
            "format_version": FORMAT_VERSION,
            "columns": asdict(self.schema),
            "settings": self.settings,
            "sizes": self.committee.sizes,
            "encoder": self.encoder.json,
        }
        with replacing(Path(path)) as file:
            encoded = np.frombuffer(json.dumps(about).encode(), np.uint8)
            np.savez_compressed(file, about=encoded, weights=self.committee.weights)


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
            stored = StoredModel(about["sizes"], weights, about["encoder"])
            model = Model.restore(schema, about["settings"], stored)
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


def as_written(text: pd.Series) -> pd.Series:
    """Text as numbers, if they print the same again: 1 and 0.9 become numbers, 007 stays text."""
    if text.dtype != "str":
        return text
    cells = text[text != ""]
    whole = cells.str.fullmatch(r"0|-?[1-9]\d{0,14}")
    if whole.all():
        return text.replace("", None).astype(np.int64 if len(cells) == len(text) else "Int64")
    if (whole | cells.str.fullmatch(r"-?(?:0|[1-9]\d*)\.\d+(?:[eE][-+]?\d\d?)?")).all():
        return text.replace("", None).astype(np.float64)
    return text
