"""The answer in sentences: more accurate, more stable, and at what cost in time."""

import math
from typing import Any

from swarmstudy.analysis.inference import ALPHA
from swarmstudy.analysis.summary import sign
from swarmstudy.report import numbers
from swarmstudy.report.words import Words
from swarmstudy.results import Results


def verdicts(results: Results, dataset: str, words: Words) -> list[str]:
    """A method with a grid is judged at its best point; Holm's correction covers all its points."""
    summary, selection, comparisons, controls = (
        table[table["dataset"] == dataset]
        for table in (results.summary, results.selection, results.comparisons, results.controls)
    )
    best = dict(zip(selection["method"], selection["variant"], strict=True))
    sentences = []
    for method, rows in comparisons.groupby("method", sort=False):
        chosen = rows[rows["variant"] == best.get(method, rows["variant"].iloc[0])]
        sentences += [_against(row, words) for row in chosen.to_dict("records")]
    if len(summary) == 1:
        sentences.append(words("alone"))
    for row in selection[selection["points"] > 1].to_dict("records"):
        scores = {
            name: numbers.with_unit(row[name], row["metric"]) for name in ("naive", "corrected")
        }
        sentences.append(
            words(
                "grid_best",
                method=row["method"],
                variant=row["variant"],
                count=row["points"],
                **scores,
            )
        )
    for row in controls.dropna(subset="p_holm").to_dict("records"):
        if best.get(row["method"]) == row["variant"]:
            outcome = {1: "search_helps", -1: "search_hurts", 0: "search_idle"}[_direction(row)]
            without = words("with_random" if row["random"] else "without_search")
            names = {"method": _name(row["method"], row["variant"]), "control": row["baseline"]}
            sentences.append(words(outcome, without=without, detail=_detail(row, words), **names))
    entry = next(entry for entry in results.manifest.datasets if entry.name == dataset)
    if results.manifest.splits == 1 or entry.facts["test_rows"]:
        sentences.append(words("one_test_set"))
    if summary["failed"].any() or summary["missing"].any():
        sentences.append(words("incomplete", **summary[["failed", "missing"]].sum()))
    return sentences


def rank_verdict(results: Results, words: Words) -> list[str]:
    return [
        words(
            "ranks_differ" if row["p_value"] < ALPHA else "ranks_tie",
            datasets=row["datasets"],
            p=numbers.p_statement(row["p_value"]),
            cd=f"{row['critical_difference']:.2f}",
        )
        for row in results.ranks.head(1).to_dict("records")
    ]


def tally(results: Results, words: Words) -> str:
    counts = results.counts
    return words("counts", **counts, missing=counts["total"] - counts["done"] - counts["failed"])


def _name(method: str, variant: str) -> str:
    return f"{method} ({variant})" if variant else method


def _direction(row: dict[str, Any]) -> int:
    if not row["p_holm"] < ALPHA:
        return 0
    return 1 if sign(row["metric"]) * row["difference"] > 0 else -1


def _detail(row: dict[str, Any], words: Words) -> str:
    difference = numbers.difference(row["difference"], row["metric"], words)
    if math.isnan(row["p_holm"]):
        return words("untested", metric=words(row["metric"]), difference=difference)
    return words(
        "tested",
        metric=words(row["metric"]),
        difference=difference,
        p=numbers.p_statement(row["p_holm"]),
    )


def _against(row: dict[str, Any], words: Words) -> str:
    names = {
        "method": _name(row["method"], row["variant"]),
        "baseline": _name(row["baseline"], row["baseline_variant"]),
    }
    if not row["pairs"]:
        return words("no_pairs", **names)
    score = _detail(row, words)
    if not math.isnan(row["p_holm"]):
        outcome = {1: "more_accurate", -1: "less_accurate", 0: "no_difference"}[_direction(row)]
        score = words(outcome, detail=score)
    spread = words(_stability(row), ratio=numbers.amount(row["seed_std_ratio"]))
    return words(
        "sentence",
        score=score,
        spread=spread,
        time=words("time", ratio=numbers.amount(row["time_ratio"])),
        **names,
    )


def _stability(row: dict[str, Any]) -> str:
    if math.isnan(row["ratio_low"]):
        # With repeated seeds, a ratio is absent only where neither method varies at all.
        both_steady = row["pairs"] >= 2 * row["splits"] and math.isnan(row["seed_std_ratio"])
        return "same_stability" if both_steady else "unknown_stability"
    if row["ratio_high"] < 1:
        return "more_stable"
    return "less_stable" if row["ratio_low"] > 1 else "same_stability"
