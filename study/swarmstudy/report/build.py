"""Write report.html, figures/ and tables/."""

import base64
import io
import json
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2

from swarmstudy import files
from swarmstudy.analysis.inference import ALPHA
from swarmstudy.errors import printable, printable_lines
from swarmstudy.manifest import DatasetEntry, Manifest
from swarmstudy.report import plot_scores, style, tabulate
from swarmstudy.report.gallery import Exhibit, Gallery
from swarmstudy.report.tabulate import MOST_ROWS
from swarmstudy.report.verdict import rank_verdict, tally, verdicts
from swarmstudy.report.words import Words
from swarmstudy.results import Results
from swarmstudy.spreadsheet import write_csv
from swarmstudy.store.ledger import Ledger

_MOST_REASONS = 20


def build_report(results: Results, language: str, ledger: Ledger, state: str) -> None:
    """The files are entered in the `ledger` as showing `state`."""
    words, manifest, output = Words(language), results.manifest, _Output(ledger, state)
    needs_font = language == "zh" or style.has_cjk(_figure_text(manifest))
    font = style.cjk_font() if needs_font else None
    warnings = [words("no_font")] if needs_font and font is None else []
    with style.styled(font):
        sections = [_section(results, entry, words, output) for entry in manifest.datasets]
        overall = _overall(results, words, output) if len(results.ranks) else None
    reasons = results.trials.value_counts(["dataset", "method", "error"])
    source = resources.files(__package__).joinpath("page.html").read_text("utf-8")
    page = (
        jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
        .from_string(source)
        .render(
            words=words,
            manifest=manifest,
            counts=tally(results, words),
            warnings=warnings,
            sections=sections,
            overall=overall,
            failures=[
                (tuple(map(printable, names)), count)
                for names, count in reasons.head(_MOST_REASONS).items()
            ],
            settings=printable_lines(json.dumps(_settings(manifest), indent=1, ensure_ascii=False)),
        )
    )
    output.write("report.html", page.encode())
    for warning in warnings:
        ledger.say(warning)


class _Output:
    """Gives every file a name that no other has, the user's own files included."""

    def __init__(self, ledger: Ledger, state: str) -> None:
        self.ledger, self.state, self._stems = ledger, state, set[str]()

    def figure(self, dataset: str, exhibit: Exhibit) -> dict[str, Any]:
        rendered = style.render(exhibit.figure)
        stem = self._write_all("figures", dataset, exhibit.name, rendered)
        svg = base64.b64encode(rendered["svg"]).decode()
        return {
            "svg": svg,
            "caption": exhibit.caption,
            "file": f"{stem}.png",
            "inches": exhibit.figure.get_figwidth(),
        }

    def table(self, dataset: str, name: str, sheet: tabulate.Sheet) -> None:
        if len(sheet[0]):
            csv = io.BytesIO()
            write_csv(csv, sheet[0])
            contents = {
                "csv": csv.getvalue(),
                "md": tabulate.markdown(sheet).encode(),
                "tex": tabulate.latex(sheet).encode(),
            }
            self._write_all("tables", dataset, name, contents)

    def write(self, name: str, content: bytes) -> None:
        try:
            with self.ledger.writing(name, self.state) as file:
                file.write(content)
        except files.HeldError:  # a table that is open in Excel must not cost the whole report
            self.ledger.tell_held(self.ledger.folder / name)

    def _write_all(self, kind: str, dataset: str, name: str, contents: dict[str, bytes]) -> str:
        """`contents` are keyed by suffix. Returns the stem that they were given."""
        stem = f"{kind}/" + "-".join(files.safe_name(part)[:36] for part in (dataset, name) if part)
        # Windows and macOS ignore case.
        while stem.casefold() in self._stems or any(
            self.ledger.is_foreign(f"{stem}.{suffix}") for suffix in contents
        ):
            stem += "_"
        self._stems.add(stem.casefold())
        for suffix, content in contents.items():
            self.write(f"{stem}.{suffix}", content)
        return stem


def _section(
    results: Results, entry: DatasetEntry, words: Words, output: _Output
) -> dict[str, Any]:
    sheets, variants = [], len(results.manifest.variants)
    for name, tabulated in (
        ("summary", tabulate.summary_table),
        ("comparisons", tabulate.comparison_table),
    ):
        output.table(entry.name, name, tabulated(results, entry.name, words))
        note = " " + words("truncated", count=variants) if variants > MOST_ROWS else ""
        sheets.append(
            (*tabulated(results, entry.name, words, MOST_ROWS), words(f"{name}_caption") + note)
        )
    target = ", ".join(column.name for column in entry.columns.targets)
    notes = [words("facts", **entry.facts | {"target": target})]
    notes += [words("best_point_note")] * any(variant.axes for variant in results.manifest.variants)
    return {
        "name": entry.name,
        "verdicts": verdicts(results, entry.name, words),
        "notes": notes,
        "sheets": sheets,
        "figures": [
            output.figure(entry.name, shown) for shown in Gallery(results, entry, words).exhibits()
        ],
    }


def _overall(results: Results, words: Words, output: _Output) -> dict[str, Any]:
    sheet = tabulate.rank_table(results, words)
    output.table("", "ranks", sheet)
    diagram = plot_scores.rank_diagram(
        results.ranks, results.ranks["p_value"].iloc[0] < ALPHA, words
    )
    return {
        "name": words("overall"),
        "verdicts": rank_verdict(results, words),
        "notes": [],
        "sheets": [(*sheet, "")],
        "figures": [output.figure("", Exhibit("ranks", diagram, words("ranks_caption")))],
    }


def _figure_text(manifest: Manifest) -> str:
    names = [f"{variant.method}{variant.variant}" for variant in manifest.variants]
    for entry in manifest.datasets:
        columns = entry.columns.targets + (entry.columns.features if entry.points else ())
        names += [*(column.name for column in columns), *(entry.columns.labels or ())]
    return "".join(names)


def _settings(manifest: Manifest) -> dict[str, Any]:
    methods: dict[str, Any] = {}
    for variant in manifest.variants:
        fixed = {key: value for key, value in variant.settings.items() if key not in variant.axes}
        methods.setdefault(variant.method, {"use": variant.preset, **fixed, "grid": {}})
        grid = methods[variant.method]["grid"]
        for key, value in variant.axes.items():
            if value not in grid.setdefault(key, []):
                grid[key].append(value)
    # The page is passed around, so it names files without the folders that they lie in.
    data = {
        entry.name: {"sha256": entry.digest, "metric": entry.metric}
        | {
            key: [Path(p).name for p in value] if key.endswith("path") else value
            for key, value in entry.options.items()
        }
        for entry in manifest.datasets
    }
    return manifest.model_dump(exclude={"datasets", "variants"}) | {
        "data": data,
        "methods": methods,
    }
