"""The columns of a stored trial, and the tables that are derived from them."""

import pyarrow as pa

from swarmstudy.manifest import FORMAT_VERSION
from swarmstudy.metrics import METRICS

TABLES = (
    "trials",
    "curves",
    "predictions",
    "summary",
    "comparisons",
    "controls",
    "selection",
    "ranks",
)
TABLE_FILES = tuple(f"{name}.parquet" for name in TABLES)
STAMP = {b"swarmstudy_format": str(FORMAT_VERSION).encode()}

PARTS = ("test", "validation", "train")
KEY = pa.schema(
    {"cell": pa.string(), "split": pa.int64(), "seed": pa.int64(), "status": pa.string()}
)
FIGURES = pa.schema(
    {"error": pa.string()}
    | {
        f"{part}_{name}": pa.float64()
        for part in PARTS
        for names in METRICS.values()
        for name in names
    }
    | {f"{part}_rows": pa.int64() for part in PARTS}
    | {
        "seconds": pa.float64(),
        "search_seconds": pa.float64(),
        "evaluations": pa.int64(),
        "epochs": pa.int64(),
        "chosen_hidden": pa.string(),
        "chosen_decay": pa.float64(),
        "chosen_ramp_scale": pa.float64(),
        "workers": pa.int64(),
        "node": pa.string(),
    }
)
CURVES = pa.schema(dict.fromkeys(("best_fitness", "mean_fitness", "loss"), pa.list_(pa.float64())))
# Class numbers, or each row's targets one after another.
PREDICTIONS = pa.schema(
    {
        "row": pa.list_(pa.int64()),
        "truth": pa.list_(pa.float64()),
        "prediction": pa.list_(pa.float64()),
    }
)
MODEL = pa.schema(
    {
        "sizes": pa.list_(pa.list_(pa.int32())),
        "weights": pa.list_(pa.float32()),
        "encoder": pa.string(),
    }
)
RECORD = pa.unify_schemas([KEY, FIGURES, CURVES, PREDICTIONS, MODEL]).with_metadata(STAMP)
