"""The answer in sentences: more accurate, more stable, and at what cost in time."""

import math
from collections.abc import Iterator
from typing import Any

from swarmstudy.analysis.inference import ALPHA
from swarmstudy.analysis.machines import machine_kinds
from swarmstudy.analysis.results import Results
from swarmstudy.messages import Messages
from swarmstudy.report import numbers, tuning_text
from swarmstudy.report.notes import caveats
from swarmstudy.report.setting_text import varied_point

Row = dict[str, Any]


def verdicts(results: Results, dataset: str, messages: Messages) -> list[str]:
    """A line a method, then whatever limits them all."""
    verdict = _Verdict(results, dataset, messages)
    methods = dict.fromkeys(variant.method for variant in results.manifest.variants)
    lines = [line for method in methods if (line := verdict.line(method))]
    if len(results.manifest.variants) == 1:
        lines.append(messages("alone"))
    return [*lines, *caveats(results, results.manifest.dataset(dataset), messages)]


def rank_verdict(results: Results, messages: Messages) -> list[str]:
    if results.ranks.empty:
        return []
    row = results.ranks.iloc[0]
    outcome = "ranks_differ" if row["p_value"] < ALPHA else "ranks_tie"
    p, cd = numbers.p_statement(row["p_value"]), f"{row['critical_difference']:.2f}"
    return [messages(outcome, datasets=row["datasets"], p=p, cd=cd)]


def tally(results: Results, messages: Messages) -> str:
    """How many trials ran, and on which kinds of machine if those were several."""
    counts = results.counts
    missing = counts["total"] - counts["done"] - counts["failed"]
    sentences = [messages("counts", **counts, missing=missing)]
    if len(kinds := machine_kinds(results.trials)) > 1:
        named = [
            messages("machine_kind", **kind | {"cpus": sorted(kind["cpus"])})
            for kind in kinds.to_dict("records")
        ]
        sentences.append(messages("mixed_machines", count=len(kinds), kinds=named))
    return messages.sentences(sentences)


class _Verdict:
    def __init__(self, results: Results, dataset: str, messages: Messages) -> None:
        self.messages, self.scoring = messages, results.scoring(dataset)
        self.score = numbers.score_format(results, dataset)
        self.tunings = [each for each in results.tunings if each.dataset.name == dataset]
        self.selection, self.comparisons, self.controls = (
            table[table["dataset"] == dataset].to_dict("records")
            for table in (results.selection, results.comparisons, results.controls)
        )

    def line(self, method: str) -> str:
        """Empty for a baseline of which there is nothing to say."""
        join = self.messages.sentences
        against = [self._against(row) for row in self.comparisons if row["method"] == method]
        more = [*self._searches(method), *self._grid(method)]
        for tuning in self.tunings:
            if tuning.variant.method == method:
                more += tuning_text.sentences(tuning, self.messages)
        if more and not against:
            return self.messages("line", method=method, sentences=join(more))
        return join(against + more)

    def _against(self, row: Row) -> str:
        say, names = self.messages, {"method": row["method"], "baseline": row["baseline"]}
        if not row["pairs"]:
            return say("no_pairs", **names)
        findings = [say(f"accuracy_{row['verdict']}", detail=self._detail(row))]
        unjudged = row["stability"] == row["verdict"] == "untested"
        # Against a baseline without any spread, every ratio is infinite and tells nothing.
        if math.isfinite(ratio := row["seed_std_ratio"]) and (
            unjudged or row["stability"] in ("better", "worse")
        ):
            findings.append(say(f"stability_{row['stability']}", ratio=numbers.RATIO(ratio)))
        findings.append(say("time", ratio=numbers.amount(row["time_ratio"])))
        return say("against", findings=say("between_findings").join(findings), **names)

    def _grid(self, method: str) -> Iterator[str]:
        for row in self.selection:
            if row["method"] == method and row["points"] > 1:
                unit = numbers.unit(row["metric"])
                scores = {key: self.score(row[key]) + unit for key in ("naive", "corrected")}
                variant = varied_point(row["variant"], self.messages)
                yield self.messages("grid_best", **scores, variant=variant, count=row["points"])

    def _searches(self, method: str) -> Iterator[str]:
        """No figure or finding is repeated that a comparison with the baseline has given."""
        say, shown = self.messages, {_pair(row): row["method"] for row in self.comparisons}
        for row in self.controls:
            if row["method"] != method or row["verdict"] == "untested":
                continue
            if shown.get(_pair(row)) == method and row["search"] == "inconclusive":
                yield say("only_the_search")
                continue
            name = f"{row['baseline']} {varied_point(row['baseline_variant'], say)}".strip()
            control = say("with_random" if row["random"] else "without_search", name=name)
            detail = "" if _pair(row) in shown else say("with_detail", detail=self._detail(row))
            yield say(f"search_{row['search'].replace(' ', '_')}", control=control, detail=detail)

    def _detail(self, row: Row) -> str:
        say, metric = self.messages, row["metric"]
        difference = self.score(row["difference"], signed=True)
        values = {
            "metric": numbers.metric_name(metric, self.scoring, say),
            "difference": say("points", value=difference) if numbers.unit(metric) else difference,
        }
        if row["verdict"] == "untested":
            return say("untested", **values)
        low, high = (self.score(row[end], signed=True) for end in ("ci_low", "ci_high"))
        phrase = "signs_tested" if math.isnan(row["ci_low"]) else "tested"
        return say(phrase, **values, low=low, high=high, p=numbers.p_statement(row["p_holm"]))


def _pair(row: Row) -> frozenset[tuple[str, str]]:
    return frozenset([(row["method"], row["variant"]), (row["baseline"], row["baseline_variant"])])
