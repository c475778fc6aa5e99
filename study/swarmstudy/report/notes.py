"""How a dataset was split, and what limits the verdict on it."""

from collections.abc import Iterator

from swarmstudy.analysis.results import Results
from swarmstudy.errors import listing
from swarmstudy.report import numbers
from swarmstudy.report.messages import Messages
from swarmstudy.store.manifest import NAMES, DatasetEntry

_HANDFUL = 10


def design_note(entry: DatasetEntry, seeds: int, messages: Messages) -> str:
    design = entry.design
    order = messages("by_dates", column=design.dates) if design.dates else messages("by_rows")
    kind = messages(f"split_{design.spec.kind}", folds=design.spec.folds, order=order)
    sentences = [messages("design", splits=design.splits, seeds=seeds, kind=kind)]
    if window := entry.columns.window:
        sentences.append(messages("window", lags=window.lags, horizon=window.horizon))
    if design.spec.gap:
        sentences.append(messages("gap", gap=design.spec.gap))
    if design.groups and "group" in entry.options:
        sentences.append(messages("whole_groups", groups=design.groups))
    if design.left_out:
        sentences.append(
            messages("copies_left_out", copies=design.copies, left_out=design.left_out)
        )
    elif design.copies:
        sentences.append(messages("copies_together", copies=design.copies))
    return messages("between_sentences").join(sentences)


def caveats(results: Results, entry: DatasetEntry, messages: Messages) -> Iterator[str]:
    summary = results.summary[results.summary["dataset"] == entry.name]
    scoring, test_rows = results.scoring(entry.name), summary["test_rows"].mean()
    if entry.facts.get("guessed"):
        names = listing(f"'{column.name}'" for column in entry.columns.targets)
        yield messages("guessed_target", target=names)
    if suspects := entry.facts.get("suspects"):
        yield messages("suspects", features=listing(f"'{name}'" for name in suspects))
    if _naive_is_unbeaten(results, entry.name):
        yield messages("naive_unbeaten", naive=results.manifest.baseline)
    if entry.design.parts_neighbours:
        yield messages("parts_neighbours")
    if test_rows >= _HANDFUL and (best := _best_median_r2(results, entry.name)) <= 0:
        yield messages("no_skill", best=f"{best:.2f}")
    if entry.design.splits == 1 or entry.fixed_test:
        yield messages("one_test_set")
    elif entry.design.drifting and len(results.comparisons):
        yield messages("drifting")
    if test_rows < _HANDFUL:
        yield messages("few_test_rows", rows=round(test_rows))
    if scoring.pooled:
        yield messages("pooled", metric=messages(entry.metric))
    if scoring.skipped:
        yield messages("skipped", share=numbers.amount(100 * scoring.skipped))
    if summary["failed"].any() or summary["missing"].any():
        yield messages("incomplete", **summary[["failed", "missing"]].sum())


def _naive_is_unbeaten(results: Results, dataset: str) -> bool:
    manifest, comparisons = results.manifest, results.comparisons
    baseline = next(each for each in manifest.variants if each.method == manifest.baseline)
    verdicts = set(comparisons.loc[comparisons["dataset"] == dataset, "verdict"]) - {"untested"}
    return (
        baseline.settings.get("learner") == "naive" and bool(verdicts) and "better" not in verdicts
    )


def _best_median_r2(results: Results, dataset: str) -> float:
    """NaN for classes."""
    trials = results.trials[[*NAMES, "test_r2"]].dropna()
    return float(trials[trials["dataset"] == dataset].groupby(NAMES)["test_r2"].median().max())
