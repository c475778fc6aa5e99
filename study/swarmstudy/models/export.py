"""A model as a .mat file, for the few MATLAB lines in docs/matlab.md."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io

from swarmbp.committee import Committee
from swarmstudy.data.encoder import INDEX_FIELDS, Encoder
from swarmstudy.errors import UserError
from swarmstudy.files import replacing
from swarmstudy.models.model import FORMAT_VERSION, Model

_NETWORK_VARIABLES = "format_version W b activation output features categories labels"
_SINCE_FORMAT_2 = "low high anchor target_anchor projection projection_mean blank_source blank_mean"


def export_mat(model: Model, path: Path) -> None:
    """Numbers are doubles, vectors are rows, and positions count from 1."""
    if not isinstance(model.committee, Committee):
        raise UserError(f"Only networks can be exported, not '{model.settings['learner']}'.")
    committee, schema = model.committee, model.schema
    # A member stands there once for each vote, so that the answer is a plain mean.
    voters = zip(committee.members, committee.counts, strict=True)
    members = [member for member, count in voters for _ in range(count)]
    network = members[0][0]
    weights, biases = np.empty((2, len(members), len(network.sizes) - 1), object)
    for number, (member, flat) in enumerate(members):
        for depth, layer in enumerate(member.layers(flat.astype(np.float64))):
            weights[number, depth], biases[number, depth] = layer[:-1], layer[-1:]
    content: dict[str, Any] = {}
    for name, values in asdict(model.encoder).items():
        content[name] = (values + (name in INDEX_FIELDS)).astype(np.float64).reshape(1, -1)
    content |= {
        "format_version": float(FORMAT_VERSION),
        "W": weights,
        "b": biases,
        "activation": network.activation,
        "output": network.output,
        "features": _cells([column.name for column in schema.features]),
        "categories": _cells([_cells(column.categories or ()) for column in schema.features]),
        "labels": _cells(schema.labels or ()),
    }
    with replacing(path) as file:
        scipy.io.savemat(file, content, do_compression=True)


def is_export(path: Path) -> bool:
    """Whether the file holds a model's variables, and no others."""
    own = {field.name for field in fields(Encoder)} | set(_NETWORK_VARIABLES.split())
    try:
        with path.open("rb") as file:
            found = {name for name, _, _ in scipy.io.whosmat(file)}
        return found in (own, own - set(_SINCE_FORMAT_2.split()))
    except Exception:  # SciPy has many errors for a file of another kind
        return False


def _cells(items: Any) -> np.ndarray:
    cells = np.empty((1, len(items)), object)
    for at, item in enumerate(items):
        cells[0, at] = item
    return cells
