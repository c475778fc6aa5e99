"""The summary and the comparisons as tables of text."""

from typing import Any, NamedTuple

import pandas as pd

from swarmstudy.analysis.results import Results
from swarmstudy.analysis.summary import Scoring
from swarmstudy.execution.metrics import METRICS, metrics_for
from swarmstudy.report import numbers
from swarmstudy.report.messages import Messages
from swarmstudy.store.manifest import NAMES

# On the page and in the terminal; the table files have every row.
MOST_ROWS = 40


class TextTable(NamedTuple):
    """The first `name_columns` hold names, and the rest numbers."""

    rows: pd.DataFrame
    name_columns: int


def summary_table(
    results: Results, dataset: str, messages: Messages, most: int | None = None, brief: bool = False
) -> TextTable:
    rows, scoring = _shown(results, dataset, most), results.scoring(dataset)
    counted = [] if brief else ["trials"]
    counted += [name for name in ("failed", "missing") if rows[name].any()]

    def cells(row: dict[str, Any]) -> dict[str, str]:
        metric = row["metric"]
        text = {numbers.metric_title(metric, scoring, messages): numbers.score(row["mean"], metric)}
        text |= {messages(name): numbers.score(row[name], metric) for name in ("std", "seed_std")}
        if not brief:
            text[messages("split_std")] = numbers.score(row["split_std"], metric)
            text[messages("interval")] = numbers.interval(row["ci_low"], row["ci_high"], metric)
        text[messages("seconds")] = numbers.amount(row["seconds"])
        return text | {messages(name): str(row[name]) for name in counted}

    return _with_names(rows, [cells(row) for row in rows.to_dict("records")], messages)


def target_table(
    results: Results, dataset: str, messages: Messages, most: int | None = None
) -> TextTable:
    """Empty unless there are several targets."""
    rows = _shown(results, dataset, most)[NAMES].merge(results.targets)

    def cells(row: dict[str, Any]) -> dict[str, str]:
        text = {messages("target"): row["target"]}
        for metric in metrics_for("regression"):
            title = numbers.metric_title(metric, Scoring(), messages)
            text[title] = numbers.score(row[metric], metric)
        return text

    table, names = _with_names(rows, [cells(row) for row in rows.to_dict("records")], messages)
    return TextTable(table, names + 1)


def comparison_table(
    results: Results, dataset: str, messages: Messages, most: int | None = None
) -> TextTable:
    """A row a method, so `most` cuts nothing."""

    def cells(row: dict[str, Any]) -> dict[str, str]:
        metric, ratio = row["metric"], numbers.amount(row["seed_std_ratio"])
        if not pd.isna(row["ratio_low"]):
            ratio += f" [{numbers.amount(row['ratio_low'])}, {numbers.amount(row['ratio_high'])}]"
        text = {
            "baseline": f"{row['baseline']} {row['baseline_variant']}".strip(),
            "difference": numbers.score(row["difference"], metric, signed=True),
            "interval": numbers.interval(row["ci_low"], row["ci_high"], metric),
            "p_value": numbers.p_value(row["p_value"]),
            "p_holm": numbers.p_value(row["p_holm"]),
            "win_probability": f"{row['win_probability']:.0%}" if row["pairs"] else numbers.ABSENT,
            "seed_std_ratio": ratio,
            "stability_p_holm": numbers.p_value(row["stability_p_holm"]),
            "time_ratio": numbers.amount(row["time_ratio"]),
            "pairs": str(row["pairs"]),
        }
        return {messages(key): value for key, value in text.items()}

    rows = results.comparisons[results.comparisons["dataset"] == dataset]
    table, names = _with_names(rows, [cells(row) for row in rows.to_dict("records")], messages)
    return TextTable(table, names + 1)


def rank_table(results: Results, messages: Messages) -> TextTable:
    ranks = results.ranks[["method"]].assign(rank=results.ranks["rank"].map("{:.2f}".format))
    return TextTable(ranks.rename(columns=messages), 1)


def _shown(results: Results, dataset: str, most: int | None) -> pd.DataFrame:
    """The dataset's summary; past `most` rows, each method's best points only."""
    rows = results.summary[results.summary["dataset"] == dataset]
    if most is None or len(rows) <= most:
        return rows
    lower_is_better = METRICS[rows["metric"].iloc[0]].sign < 0
    best_first = rows.sort_values("mean", ascending=lower_is_better, kind="stable")
    kept = best_first.groupby("method").head(max(1, min(10, most // rows["method"].nunique())))
    return pd.concat(kept[kept["method"] == method] for method in rows["method"].unique())


def _with_names(rows: pd.DataFrame, cells: list[dict[str, str]], messages: Messages) -> TextTable:
    names = ["method", "variant"] if (rows["variant"] != "").any() else ["method"]
    titled = rows[names].rename(columns=messages).reset_index(drop=True)
    return TextTable(pd.concat([titled, pd.DataFrame(cells)], axis=1), len(names))
