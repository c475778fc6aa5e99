"""Figures of scores and curves. Each takes finished numbers and returns its figure."""

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from swarmbp.base import Floats
from swarmstudy.report import style
from swarmstudy.report.messages import Messages

_MOST_DOTS = 500


def scores(summary: pd.DataFrame, trials: list[Floats], title: str) -> Figure:
    """`summary` has `method`, `hue`, `mean`, `ci_low` and `ci_high`; `trials` each row's scores."""
    figure, axes = style.single(height=1.1 + 0.42 * len(summary))
    rng = np.random.default_rng(0)
    for at, (row, values) in enumerate(zip(summary.itertuples(), trials, strict=True)):
        dots = rng.permutation(values)[:_MOST_DOTS]
        heights = at + rng.uniform(-0.25, 0.25, len(dots))
        style.dots(axes, dots, heights, row.hue, 3.5, mew=0, alpha=0.5)
        axes.plot([row.ci_low, row.ci_high], [at, at], color="black", lw=1.2)
        axes.plot(row.mean, at, "D", ms=5, color="black", mfc="white")
    axes.set_yticks(range(len(summary)), map(style.short, summary["method"]))
    axes.set(xlabel=title, ylim=(len(summary) - 0.5, -0.5))
    axes.grid(axis="x", alpha=0.3)
    return figure


def against_time(summary: pd.DataFrame, title: str, messages: Messages) -> Figure:
    figure, axes = style.single()
    points = []
    for row in summary.itertuples():
        colour = style.colour(row.hue)
        axes.plot([row.seconds] * 2, [row.ci_low, row.ci_high], color=colour, lw=1)
        points.append(style.dots(axes, row.seconds, row.mean, row.hue, 7, style.marker(row.hue)))
    axes.set(xscale="log", xlabel=messages("seconds_a_trial"), ylabel=title)
    axes.set_xlim(summary["seconds"].min() / 2, summary["seconds"].max() * 2)
    style.plain_log(axes.xaxis)
    axes.grid(alpha=0.3)
    figure.legend(points, map(style.short, summary["method"]), loc="outside right upper")
    return figure


def fitness(bands: dict[str, tuple[pd.DataFrame, pd.DataFrame]], messages: Messages) -> Figure:
    """For each method, the bands of the best and of the mean fitness."""
    figure, panels = style.panels(list(bands), *((6, 3) if len(bands) == 1 else (3, 2.3)))
    for axes, (best, mean) in zip(panels, bands.values(), strict=True):
        lines = [_band(axes, best, style.colour(0), "-"), _band(axes, mean, style.colour(1), "--")]
    style.legend_above(figure, lines, [messages("best"), messages("mean")])
    style.label_panels(figure, messages("generation"), messages("fitness"))
    return figure


def loss(bands: dict[str, pd.DataFrame], hues: dict[str, int], messages: Messages) -> Figure:
    figure, axes = style.single()
    dashes = ("-", "--", "-.")
    lines = [
        _band(axes, band, style.colour(hues[name]), dashes[hues[name] % 3])
        for name, band in bands.items()
    ]
    if all((band["low"] > 0).all() for band in bands.values()):
        axes.set_yscale("log")
        style.plain_log(axes.yaxis)
    axes.set(xlabel=messages("epoch"), ylabel=messages("loss"))
    figure.legend(lines, map(style.short, bands), loc="outside right upper")
    return figure


def rank_diagram(ranks: pd.DataFrame, significant: bool, messages: Messages) -> Figure:
    """Demšar's diagram, from ranks in rising order."""
    values, count = ranks["rank"].to_numpy(), len(ranks)
    critical = ranks["critical_difference"].iloc[0]
    gap = critical if significant else np.inf
    reach = np.searchsorted(values, values + gap, side="right") - 1
    cliques = [
        (at, end) for at, end in enumerate(reach) if end > at and (at == 0 or end > reach[at - 1])
    ]
    top = 0.6 + 0.4 * len(cliques)
    depth = top + (count + 1) // 2
    figure, axes = style.single(7.2, 1.1 + 0.26 * depth)
    for at, (name, rank) in enumerate(zip(ranks["method"], values, strict=True)):
        left = at < count / 2
        level, edge = top + (at if left else count - 1 - at), 0.9 if left else count + 0.1
        axes.plot([rank, rank, edge], [0, level, level], color="black", lw=0.8, clip_on=False)
        text = f" {style.short(name)} ({rank:.2f}) "
        axes.text(edge, level, text, ha="right" if left else "left", va="center")
    for number, (first, last) in enumerate(cliques):
        ends = values[first] - 0.03, values[last] + 0.03  # so that a tie has a bar too
        axes.plot(ends, [0.45 + 0.4 * number] * 2, color=style.colour(1), lw=3.5)
    axes.set(xlim=(0.9, count + 0.1), ylim=(depth, 0), yticks=[])
    axes.set_xticks(range(1, count + 1, 1 + count // 25))
    axes.set_title(f"{messages('rank')} ({messages('critical', value=f'{critical:.2f}')})")
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    return figure


def _band(axes: Axes, band: pd.DataFrame, colour: str, dashes: str) -> Line2D:
    band = band.iloc[:: 1 + len(band) // 1000]
    axes.fill_between(band.index, band["low"], band["high"], color=colour, alpha=0.18, lw=0)
    axes.xaxis.set_major_locator(ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    marker = "o" if len(band) < 8 else ""
    return axes.plot(band["median"], dashes, color=colour, lw=1.4, marker=marker, ms=3)[0]
