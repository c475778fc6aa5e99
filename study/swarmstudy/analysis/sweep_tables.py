"""sweeps.parquet and winners.parquet, from the entries that sweeps have stored."""

import json

import pandas as pd

from swarmstudy.execution.result import ALL_ROWS, Role
from swarmstudy.store.manifest import NAMES
from swarmstudy.store.setting_columns import setting_columns

_COUNTS = ("step", "candidate", "fold", "fits")


def fits_table(entries: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """`keys` are the study's swept settings."""
    columns = ["step", "candidate", "fold", "status", "error", "score", "race_loss", "seconds"]
    return _table(entries[entries["role"] == Role.FIT], columns, keys)


def winners_table(entries: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    columns = ["candidate", "fits", "score", "race_loss"]
    return _table(entries[entries["role"] == Role.WINNER], columns, keys)


def sweep_seconds(entries: pd.DataFrame) -> pd.Series:
    """By the configurations' names: what a split's sweep takes, on average."""
    fits = entries[(entries["role"] == Role.FIT) & (entries["split"] != ALL_ROWS)]
    by_split = fits.groupby([*NAMES, "split"])["seconds"].sum()
    return by_split.groupby(NAMES).mean().rename("sweep_seconds")


def _table(rows: pd.DataFrame, columns: list[str], keys: list[str]) -> pd.DataFrame:
    table = rows[[*NAMES, "split", *columns]].reset_index(drop=True)
    table = table.astype({name: "int64" for name in _COUNTS if name in columns})
    table["split"] = table["split"].astype("Int64").mask(table["split"] == ALL_ROWS)
    codes, points = pd.factorize(rows["point"])
    settings = setting_columns([json.loads(point) for point in points], keys)
    return pd.concat([table, settings.take(codes).reset_index(drop=True)], axis=1)
