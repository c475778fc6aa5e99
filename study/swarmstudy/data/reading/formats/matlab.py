"""MATLAB's .mat files, v5 to v7.3: one matrix, or a variable of inputs and one of targets."""

import re
import warnings
from dataclasses import replace
from typing import Any

import h5py
import numpy as np
import pandas as pd
import scipy.io
from pymatreader import read_mat

from swarmstudy.data.reading.formats import Source
from swarmstudy.data.reading.formats.parquet import from_frame
from swarmstudy.data.reading.table import Table, check_size
from swarmstudy.errors import UserError, listing, unknown

_INPUT_NAME = re.compile(r"x|p|data|fea|.*(inputs?|features?)", re.I)
_TARGET_NAME = re.compile(r"y|t|gnd|species|.*(targets?|labels?|outputs?|class(es)?)", re.I)

Variables = dict[str, np.ndarray]


def read(source: Source) -> Table:
    file, options = source.path.name, source.options
    variables = _variables(source)
    inputs, target = _choose(source, variables)
    matrix = variables[inputs]
    if target is None:
        parts = [matrix.T if _in_columns(source, inputs, matrix) else matrix]
    else:
        parts = _pair(source, {name: variables[name] for name in (inputs, target)})
    check_size(file, len(parts[0]), sum(part.shape[1] for part in parts))
    frame = pd.concat([pd.DataFrame(part) for part in parts], axis=1)
    targets = tuple(range(parts[0].shape[1], frame.shape[1]))
    chosen = f"{file}: read '{inputs}'" + (f" and the target '{target}'" if target else "")
    if target is None and options.inputs is None and len(variables) == 1:
        return replace(from_frame(file, frame), names=None)
    return replace(from_frame(file, frame), names=None, targets=targets, notes=[chosen])


def _variables(source: Source) -> Variables:
    """Every matrix, vector and list of text, as 2-D arrays; a struct's fields as `struct.field`."""
    file, path = source.path.name, source.path
    if h5py.is_hdf5(path):
        with h5py.File(path) as store:
            cells = sum(getattr(item, "size", 0) or 0 for item in store.values())
    else:
        with path.open("rb") as stream:
            try:
                cells = sum(int(np.prod(shape)) for _, shape, _ in scipy.io.whosmat(stream))
            except TypeError:  # it cannot list objects
                cells = 0
    check_size(file, cells, 1)
    found: Variables = {}

    def collect(name: str, value: Any) -> None:
        if isinstance(value, dict):
            for field, inner in value.items():
                collect(f"{name}.{field}", inner)
        elif isinstance(value, list) and len(value) > 1 and all(isinstance(v, str) for v in value):
            found[name] = np.array(value)[:, None]
        elif isinstance(value, np.ndarray) and value.size > 1 and value.ndim <= 2:
            plain = value.astype(np.uint8) if value.dtype.kind == "b" else value
            if plain.dtype.kind in "fiuU":
                found[name] = plain.reshape(len(value), -1)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about objects, which are refused below
        for name, value in read_mat(str(path)).items():
            if not name.startswith(("__", "#")) and name != "None":
                collect(name, value)
    if not found:
        raise UserError(
            f"{file} holds no numeric matrix. A MATLAB table or other object cannot be read:"
            " save it with writetable(T, 'data.csv')."
        )
    return found


def _choose(source: Source, variables: Variables) -> tuple[str, str | None]:
    """The variable of inputs, and the variable of targets if they stand apart."""
    inputs = source.options.inputs
    wanted = [str(name) for name in source.options.target if not str(name).isdecimal()]
    for name in [*wanted, *([inputs] if inputs else [])]:
        if name not in variables:
            raise unknown(f"variable in {source.path.name}", name, variables)
    if len(wanted) > 1:
        raise UserError("--target can name only one variable of a .mat file.")
    target = wanted[0] if wanted else None
    others = [name for name in variables if name not in (inputs, target)]
    usual_targets = [n for n in others if _TARGET_NAME.fullmatch(n.rpartition(".")[2])]
    if target is None and not source.options.target and len(usual_targets) == 1 < len(variables):
        target = usual_targets[0]
    matrices = [name for name in others if name != target and variables[name].shape[1] > 1]
    matrices = matrices or [name for name in others if name != target]
    usual_inputs = [n for n in matrices if _INPUT_NAME.fullmatch(n.rpartition(".")[2])]
    if inputs is None:
        if len(matrices) != 1 and not (target and len(usual_inputs) == 1):
            raise _which(source, variables)
        inputs = matrices[0] if len(matrices) == 1 else usual_inputs[0]
    if target is None and not source.options.target and source.schema is None:
        sides = set(variables[inputs].shape) - {1}
        partners = [n for n in others if n != inputs and sides & set(variables[n].shape)]
        if partners and (len(variables) > 2 or variables[partners[0]].shape[1] > 1):
            raise _which(source, variables)
        target = partners[0] if partners else None
    return inputs, target


def _which(source: Source, variables: Variables) -> UserError:
    shapes = listing(f"{name} ({v.shape[0]} × {v.shape[1]})" for name, v in variables.items())
    return UserError(
        f"{source.path.name} holds {shapes}. Name the inputs with --inputs, and give --target the"
        " variable of targets or their column's position."
    )


def _pair(source: Source, pair: Variables) -> list[np.ndarray]:
    """Both with samples in rows; the side that they share counts the samples."""
    inputs, targets = pair.values()
    sides = inputs.shape
    if source.options.samples and sides[1] > 1:
        sides = sides[1:] if source.options.samples == "columns" else sides[:1]
    samples = max(set(sides) & set(targets.shape) - {1}, default=0)
    if not samples:
        shapes = " and ".join(f"{name} ({v.shape[0]} × {v.shape[1]})" for name, v in pair.items())
        raise UserError(f"{source.path.name}: {shapes} do not have the same number of samples.")
    if inputs.shape[0] == inputs.shape[1]:
        inputs = inputs.T if _in_columns(source, next(iter(pair)), inputs) else inputs
    return [part if len(part) == samples else part.T for part in (inputs, targets)]


def _in_columns(source: Source, name: str, matrix: np.ndarray) -> bool:
    if source.options.samples and matrix.shape[1] > 1:
        return source.options.samples == "columns"
    if source.schema is not None:
        schema = source.schema
        widths = {schema.width, schema.width - len(schema.targets), len(schema.features)}
        return matrix.shape[1] not in widths and matrix.shape[0] in widths

    def has_labels(lines: np.ndarray) -> bool:
        return any(1 < len(np.unique(line)) <= min(30, len(line) / 3) for line in lines[[0, -1]])

    rows, columns = matrix.shape
    in_rows, in_columns = has_labels(matrix.T), has_labels(matrix)
    if rows > columns and (in_rows or not in_columns or rows > 5 * columns):
        return False
    if rows != columns and in_rows != in_columns and (in_columns or columns < 50 * rows):
        return in_columns
    raise UserError(
        f"{source.path.name}: is a sample of '{name}' ({rows} × {columns}) a row or a column?"
        " Give --samples rows or --samples columns."
    )
