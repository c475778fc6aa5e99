"""The answer in sentences: more accurate, more stable, and at what cost in time."""

import math
from typing import Any

from swarmstudy.analysis.inference import ALPHA
from swarmstudy.analysis.results import Results
from swarmstudy.execution.metrics import METRICS
from swarmstudy.report import numbers
from swarmstudy.report.messages import Messages


def verdicts(results: Results, dataset: str, messages: Messages) -> list[str]:
    """A method with a grid is judged at its best point; Holm's correction covers all its points."""
    summary, selection, comparisons, controls = (
        table[table["dataset"] == dataset]
        for table in (results.summary, results.selection, results.comparisons, results.controls)
    )
    best = dict(zip(selection["method"], selection["variant"], strict=True))
    sentences = []
    for method, rows in comparisons.groupby("method", sort=False):
        chosen = rows[rows["variant"] == best.get(method, rows["variant"].iloc[0])]
        sentences += [_against(row, messages) for row in chosen.to_dict("records")]
    if len(summary) == 1:
        sentences.append(messages("alone"))
    for row in selection[selection["points"] > 1].to_dict("records"):
        scores = {key: numbers.with_unit(row[key], row["metric"]) for key in ("naive", "corrected")}
        sentences.append(messages("grid_best", **row | scores, count=row["points"]))
    for row in controls.dropna(subset="p_holm").to_dict("records"):
        if best.get(row["method"]) == row["variant"]:
            outcome = {1: "search_helps", -1: "search_hurts", 0: "search_no_gain"}[_direction(row)]
            without = messages("with_random" if row["random"] else "without_search")
            names = {"method": _name(row["method"], row["variant"]), "control": row["baseline"]}
            detail = _detail(row, messages)
            sentences.append(messages(outcome, without=without, detail=detail, **names))
    if results.manifest.splits == 1 or results.manifest.dataset(dataset).fixed_test:
        sentences.append(messages("one_test_set"))
    if summary["failed"].any() or summary["missing"].any():
        sentences.append(messages("incomplete", **summary[["failed", "missing"]].sum()))
    return sentences


def rank_verdict(results: Results, messages: Messages) -> list[str]:
    if results.ranks.empty:
        return []
    row = results.ranks.iloc[0]
    outcome = "ranks_differ" if row["p_value"] < ALPHA else "ranks_tie"
    p, cd = numbers.p_statement(row["p_value"]), f"{row['critical_difference']:.2f}"
    return [messages(outcome, datasets=row["datasets"], p=p, cd=cd)]


def tally(results: Results, messages: Messages) -> str:
    counts = results.counts
    return messages("counts", **counts, missing=counts["total"] - counts["done"] - counts["failed"])


def _name(method: str, variant: str) -> str:
    return f"{method} ({variant})" if variant else method


def _direction(row: dict[str, Any]) -> int:
    if not row["p_holm"] < ALPHA:
        return 0
    return 1 if METRICS[row["metric"]].sign * row["difference"] > 0 else -1


def _detail(row: dict[str, Any], messages: Messages) -> str:
    difference = numbers.difference(row["difference"], row["metric"], messages)
    values = {"metric": messages(row["metric"]), "difference": difference}
    if math.isnan(row["p_holm"]):
        return messages("untested", **values)
    return messages("tested", **values, p=numbers.p_statement(row["p_holm"]))


def _against(row: dict[str, Any], messages: Messages) -> str:
    names = {
        "method": _name(row["method"], row["variant"]),
        "baseline": _name(row["baseline"], row["baseline_variant"]),
    }
    if not row["pairs"]:
        return messages("no_pairs", **names)
    score = _detail(row, messages)
    if not math.isnan(row["p_holm"]):
        outcome = {1: "more_accurate", -1: "less_accurate", 0: "no_difference"}[_direction(row)]
        score = messages(outcome, detail=score)
    spread = messages(_stability(row), ratio=numbers.amount(row["seed_std_ratio"]))
    time = messages("time", ratio=numbers.amount(row["time_ratio"]))
    return messages("sentence", score=score, spread=spread, time=time, **names)


def _stability(row: dict[str, Any]) -> str:
    if math.isnan(row["ratio_low"]):
        # With repeated seeds, a ratio is absent only where neither method varies at all.
        both_steady = row["pairs"] >= 2 * row["splits"] and math.isnan(row["seed_std_ratio"])
        return "same_stability" if both_steady else "unknown_stability"
    if row["ratio_high"] < 1:
        return "more_stable"
    return "less_stable" if row["ratio_low"] > 1 else "same_stability"
