"""MATLAB's .mat files, v5 to v7.3. Each matrix, vector or list of text is a part."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import h5py
import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse
from pymatreader import read_mat

from swarmstudy.data.reading.formats import Source
from swarmstudy.data.reading.frames import chosen_rows, from_frame
from swarmstudy.data.reading.grid import check_cells, check_size
from swarmstudy.data.reading.orientation import could_be_labels
from swarmstudy.data.reading.parts import Contents, Part, View
from swarmstudy.data.reading.spacing import steps_evenly
from swarmstudy.data.reading.table import Table
from swarmstudy.errors import UserError


def read(source: Source) -> Contents:
    file, parts, unreadable, scalars = source.path.name, [], [], []
    check_cells(file, _count_cells(source))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about objects, which are named as unreadable
        variables = read_mat(str(source.path))
    for name, value in _flattened("", variables):
        if (matrix := _matrix(file, value)) is not None:
            parts.append(_part(file, name, matrix))
        elif np.isscalar(value):
            scalars.append(name)
        else:
            unreadable.append(name)
    if not parts:
        raise UserError(
            f"{file} holds no numeric matrix. A MATLAB table or other object cannot be read:"
            " save it with writetable(T, 'data.csv')."
        )
    return Contents(file, parts, "variable", unreadable, scalars)


def _count_cells(source: Source) -> int:
    if h5py.is_hdf5(source.path):
        with h5py.File(source.path) as store:
            return sum(getattr(item, "size", 0) or 0 for item in store.values())
    with source.path.open("rb") as stream:
        try:
            return sum(int(np.prod(shape)) for _, shape, _ in scipy.io.whosmat(stream))
        except TypeError:  # it cannot list objects
            return 0


def _flattened(prefix: str, variables: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """A struct's fields as `struct.field`."""
    for name, value in variables.items():
        if isinstance(value, dict) and "s0" in value and "arr" in value:  # SciPy's for an object
            yield prefix + (value["s0"][0].decode() if name == "None" else name), None
        elif isinstance(value, dict) and not name.startswith("#"):
            yield from _flattened(f"{prefix}{name}.", value)
        elif not name.startswith(("__", "#")):
            yield prefix + name, value


def _matrix(file: str, value: Any) -> np.ndarray | None:
    if scipy.sparse.issparse(value):
        check_cells(file, value.shape[0] * value.shape[1])
        value = value.toarray().squeeze()
    elif isinstance(value, list) and len({type(cell) for cell in value}) == 1:
        value = np.array(value) if np.isscalar(value[0]) else None
    if not isinstance(value, np.ndarray) or value.size < 2 or value.ndim > 2:
        return None
    plain = value.astype(np.uint8) if value.dtype.kind == "b" else value
    return plain.reshape(len(value), -1) if plain.dtype.kind in "fiuU" else None


def _part(file: str, name: str, matrix: np.ndarray) -> Part:
    def table(view: View) -> Table:
        samples = matrix.T if view.in_columns else matrix
        check_size(file, *samples.shape)
        whole = replace(from_frame(file, pd.DataFrame(samples)), names=[""] * samples.shape[1])
        return chosen_rows(whole, view)

    def has_labels() -> tuple[bool, bool]:
        columns, rows = matrix.T[[0, -1]], matrix[[0, -1]]
        return any(map(could_be_labels, columns)), any(map(could_be_labels, rows))

    # Among other variables, a `t` that rises evenly is time and no target.
    is_time = name.lower() in ("t", "time") and matrix.shape[1] == 1 and matrix.dtype.kind != "U"
    is_time = is_time and steps_evenly(matrix[:, 0] * 1.0)
    return Part(name, (len(matrix), matrix.shape[1]), table, is_time, has_labels)
