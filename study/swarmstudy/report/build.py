"""Build the report: the page, its figures and its tables."""

import base64
import json
from collections import deque
from dataclasses import asdict
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2

from swarmstudy.analysis.figure_data import FigureData
from swarmstudy.analysis.inference import ALPHA
from swarmstudy.analysis.results import Results
from swarmstudy.analysis.tuning import Tuning
from swarmstudy.errors import listing, printable, printable_lines
from swarmstudy.report import plot_scores, style, tabulate, tuning_text
from swarmstudy.report.figures import CaptionedFigure, DatasetFigures
from swarmstudy.report.messages import Messages
from swarmstudy.report.notes import design_note
from swarmstudy.report.renderers import Renderers
from swarmstudy.report.table_formats import table_files
from swarmstudy.report.tabulate import MOST_ROWS
from swarmstudy.report.verdict import rank_verdict, tally, verdicts
from swarmstudy.store.derived import DerivedFiles
from swarmstudy.store.manifest import DatasetEntry, Manifest

_MOST_REASONS = 20
_MOST_WAITING_FIGURES = 8
_TABLES = {
    "summary": tabulate.summary_table,
    "targets": tabulate.target_table,
    "comparisons": tabulate.comparison_table,
}


def build_report(
    results: Results, language: str, out: DerivedFiles, renderers: Renderers
) -> list[str]:
    """Returns the warnings that the page carries."""
    messages, manifest = Messages(language), results.manifest
    needs_font = language == "zh" or style.has_cjk(_figure_text(manifest))
    font = style.cjk_font() if needs_font else None
    warnings = [messages("no_font")] if needs_font and font is None else []
    figures = _Figures(out, renderers, needs_font)
    with style.styled(font):
        sections = [_section(results, each, messages, out, figures) for each in manifest.datasets]
        overall = _overall(results, messages, out, figures) if len(results.ranks) else None
        figures.write(leaving=0)
    reasons = results.trials.value_counts(["dataset", "method", "error"]).head(_MOST_REASONS)
    source = resources.files(__package__).joinpath("page.html").read_text("utf-8")
    page = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined).render(
        messages=messages,
        manifest=manifest,
        counts=tally(results, messages),
        warnings=warnings,
        sections=sections,
        overall=overall,
        failures=[(tuple(map(printable, names)), count) for names, count in reasons.items()],
        settings=printable_lines(json.dumps(_settings(manifest), indent=1, ensure_ascii=False)),
    )
    out.write_page(page.encode())
    return warnings


class _Figures:
    """Writes figures' files, in the order that they were added, while the next are drawn."""

    def __init__(self, out: DerivedFiles, renderers: Renderers, needs_font: bool) -> None:
        self.out, self.renderers, self.needs_font = out, renderers, needs_font
        self.waiting: deque[tuple[CaptionedFigure, str, Any, dict[str, Any]]] = deque()

    def add(self, shown: CaptionedFigure, dataset: str) -> dict[str, Any]:
        """What the page needs of it, which is complete once it is written."""
        entry = {"caption": shown.caption, "inches": shown.figure.get_figwidth()}
        files = self.renderers.submit(shown.figure, self.needs_font)
        self.waiting.append((shown, dataset, files, entry))
        self.write(leaving=_MOST_WAITING_FIGURES)
        return entry

    def write(self, leaving: int) -> None:
        while len(self.waiting) > leaving:
            shown, dataset, files, entry = self.waiting.popleft()
            rendered = files.result() or style.render(shown.figure)
            entry["svg"] = base64.b64encode(rendered["svg"]).decode()
            entry["file"] = self.out.write_figure(dataset, shown.name, rendered) + ".png"


def _section(
    results: Results, entry: DatasetEntry, messages: Messages, out: DerivedFiles, figures: _Figures
) -> dict[str, Any]:
    tables, variants = [], results.manifest.variants
    cut = " " + messages("truncated", count=len(variants))
    for name, tabulated in _TABLES.items():
        if len((whole := tabulated(results, entry.name, messages)).rows):
            out.write_text_table(entry.name, name, table_files(whole))
        shown = tabulated(results, entry.name, messages, MOST_ROWS)
        caption = messages(f"{name}_caption")
        if name == "comparisons" and entry.design.spec.in_time:
            caption += messages("between_sentences") + messages("in_time_caption")
        tables.append((*shown, caption + cut if len(shown.rows) < len(whole.rows) else caption))
    target = ", ".join(column.name for column in entry.columns.targets)
    notes = [messages("facts", **entry.facts | {"target": target})]
    if ignored := entry.facts["ignored"]:
        notes.append(messages("ignored", columns=listing(ignored)))
    notes.append(design_note(entry, results.manifest.seeds, messages))
    if any(variant.axes for variant in variants):
        notes.append(messages("best_point_note"))
    drawn = DatasetFigures(FigureData(results, entry), messages)
    return {
        "name": entry.name,
        "verdicts": verdicts(results, entry.name, messages),
        "notes": messages("between_sentences").join(notes),
        "reading": list(map(printable, entry.facts["notes"])),
        "tables": tables,
        "tunings": [
            _tuning(tuning, messages, out)
            for tuning in results.tunings
            if tuning.dataset.name == entry.name and tuning.influences
        ],
        "figures": [figures.add(figure, entry.name) for figure in drawn],
    }


def _tuning(tuning: Tuning, messages: Messages, out: DerivedFiles) -> dict[str, Any]:
    table, method = tuning_text.settings_table(tuning, messages), tuning.variant.method
    out.write_text_table(tuning.dataset.name, f"settings-{method}", table_files(table))
    captions = ["settings_caption", *(["sweep_note"] if tuning.variant.sweep else [])]
    return {
        "title": messages("best_settings", method=method),
        "toml": printable_lines(tuning_text.as_toml(tuning)),
        "table": (*table, messages("between_sentences").join(map(messages, captions))),
    }


def _overall(
    results: Results, messages: Messages, out: DerivedFiles, figures: _Figures
) -> dict[str, Any]:
    table, ranks = tabulate.rank_table(results, messages), results.ranks
    out.write_text_table("", "ranks", table_files(table))
    diagram = plot_scores.rank_diagram(ranks, ranks["p_value"].iloc[0] < ALPHA, messages)
    return {
        "name": messages("overall"),
        "verdicts": rank_verdict(results, messages),
        "notes": "",
        "reading": [],
        "tables": [(*table, "")],
        "tunings": [],
        "figures": [figures.add(CaptionedFigure("ranks", diagram, messages("ranks_caption")), "")],
    }


def _figure_text(manifest: Manifest) -> str:
    names = [f"{variant.method}{variant.variant}{variant.sweep}" for variant in manifest.variants]
    for entry in manifest.datasets:
        columns = entry.columns.targets + (entry.columns.features if entry.points else ())
        names += [*(column.name for column in columns), *(entry.columns.labels or ())]
    return "".join(names)


def _settings(manifest: Manifest) -> dict[str, Any]:
    methods: dict[str, Any] = {}
    for variant in manifest.variants:
        fixed = {key: value for key, value in variant.settings.items() if key not in variant.axes}
        methods.setdefault(variant.method, {"use": variant.preset, **fixed, "grid": {}})
        if variant.sweep:
            methods[variant.method].setdefault("sweep", asdict(variant.sweep))
        grid = methods[variant.method]["grid"]
        for key, value in variant.axes.items():
            if value not in grid.setdefault(key, []):
                grid[key].append(value)
    # The page is passed around, so it names files without the folders that they lie in.
    data = {}
    for entry in manifest.datasets:
        paths = {key: value for key, value in entry.options.items() if key.endswith("path")}
        files = {key: [Path(path).name for path in value] for key, value in paths.items()}
        data[entry.name] = {"sha256": entry.digest, "metric": entry.metric} | entry.options | files
        data[entry.name] |= {"splits": entry.design.splits, "split": asdict(entry.design.spec)}
    study = manifest.model_dump(exclude={"datasets", "variants"})
    return study | {"data": data, "methods": methods}
