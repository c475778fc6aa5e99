"""Figures of predictions. Each takes finished numbers and returns its figure."""

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from swarmbp.base import Floats, Integers
from swarmstudy.report import style
from swarmstudy.report.messages import Messages

_MOST_WRITTEN_CLASSES = 30
_MOST_SAMPLES = 200
_MOST_POINTS = 2000


def confusion(
    matrices: dict[str, tuple[Integers, Floats]], labels: list[str], messages: Messages
) -> Figure:
    """For each method, counts and shares (true, predicted)."""
    classes = len(labels)
    side = min(11, 1.2 + classes * (0.55 if classes <= 6 else 0.38))
    across = 3 if classes <= 4 else 2
    figure, panels = style.panels(list(matrices), max(2.7, side), max(2.5, side), across)
    for axes, (counts, shares) in zip(panels, matrices.values(), strict=True):
        percent = 100 * np.nan_to_num(shares)
        image = axes.imshow(percent, cmap="Blues", vmin=0, vmax=100, interpolation="none")
        style.name_ticks(axes.xaxis, labels)
        style.name_ticks(axes.yaxis, labels)
        if classes > _MOST_WRITTEN_CLASSES:
            figure.colorbar(image, label="%", shrink=0.6)
            continue
        for true, predicted in np.argwhere(counts > 0 if classes > 6 else counts >= 0):
            share = shares[true, predicted]
            text = f"{counts[true, predicted]}" + (f"\n{share:.1%}" if np.isfinite(share) else "")
            size = 8 if classes <= 6 else 6
            style.write_cell(axes, predicted, true, text, share > 0.55, size=size, in_layout=False)
    style.label_panels(figure, messages("predicted_class"), messages("true_class"))
    return figure


def class_accuracy(
    shares: dict[str, Floats], hues: dict[str, int], labels: list[str], messages: Messages
) -> Figure:
    """For each method, the share (classes,) of each class that it got right."""
    figure, axes = style.single(min(11, max(style.WIDTH, 2 + 0.3 * len(labels))))
    offsets = np.linspace(-0.35, 0.35, len(shares) + 2)[1:-1]
    places, dots = np.arange(len(labels)), []
    for offset, (name, values) in zip(offsets, shares.items(), strict=True):
        shape = style.marker(hues[name])
        dots.append(style.dots(axes, places + offset, 100 * values, hues[name], 5, shape))
    for stripe in range(1, len(labels) if len(labels) <= 60 else 0, 2):
        axes.axvspan(stripe - 0.5, stripe + 0.5, color="0.95", lw=0, zorder=0)
    style.name_ticks(axes.xaxis, labels)
    axes.set(xlabel=messages("true_class"), ylabel=messages("class_accuracy"))
    axes.set_xlim(-0.5, len(labels) - 0.5)
    axes.grid(axis="y", alpha=0.3)
    figure.legend(dots, map(style.short, shares), loc="outside right upper")
    return figure


def by_sample(
    trials: dict[str, pd.DataFrame], labels: list[str], target: str, messages: Messages
) -> Figure:
    """For each method, one trial's `truth` and `prediction`."""
    height = min(4.2, max(2.0, 0.6 + 0.14 * len(labels)))
    figure, panels = style.panels(list(trials), 6 if len(trials) == 1 else 4, height, 2)
    for axes, trial in zip(panels, trials.values(), strict=True):
        shown = trial.sort_values("truth", kind="stable").reset_index(drop=True)
        shown = shown.iloc[:: -(-len(shown) // _MOST_SAMPLES)]
        true = style.dots(axes, shown.index + 1, shown["truth"], 0, 5, mfc="none", mew=0.8)
        predicted = style.dots(axes, shown.index + 1, shown["prediction"], 1, 3.5, "x", mew=0.9)
        if labels:
            style.name_ticks(axes.yaxis, labels, most=26)
    style.legend_above(figure, [true, predicted], [messages("true"), messages("predicted")])
    style.label_panels(figure, messages("sample"), style.short(target, 40))
    return figure


def over_time(
    trials: dict[str, pd.DataFrame], dates: list[str], target: str, messages: Messages
) -> Figure:
    """For each method, `truth` and `prediction` by `step`, which indexes the `dates`."""
    figure, panels = style.panels(list(trials), 6 if len(trials) == 1 else 4.4, 2.1, 2)
    dated = any(dates)
    for axes, trial in zip(panels, trials.values(), strict=True):
        across = trial["step"] if dated else trial["row"]
        (true,) = axes.plot(trial["step"], trial["truth"], color=style.colour(0), lw=1)
        (predicted,) = axes.plot(trial["step"], trial["prediction"], color=style.colour(1), lw=0.9)
        ticks = np.unique(np.linspace(0, len(trial) - 1, 3 if dated else 5).round().astype(int))
        names = [dates[step] if dated else str(step) for step in across.iloc[ticks]]
        axes.set_xticks(trial["step"].iloc[ticks], [name.replace(" ", "\n") for name in names])
    style.legend_above(figure, [true, predicted], [messages("true"), messages("predicted")])
    style.label_panels(figure, messages("date" if dated else "data_row"), style.short(target, 40))
    return figure


def against_true(trials: dict[str, pd.DataFrame], target: str, messages: Messages) -> Figure:
    figure, panels = style.panels(list(trials), 2.9, 2.8)
    for axes, trial in zip(panels, trials.values(), strict=True):
        shown = trial.iloc[:: -(-len(trial) // _MOST_POINTS)]
        style.dots(axes, shown["truth"], shown["prediction"], 0, 3, mew=0, alpha=0.6)
        span = trial["truth"].min(), trial["truth"].max()
        axes.plot(span, span, color="black", lw=0.8)
    across = f"{messages('true')}: {style.short(target, 36)}"
    style.label_panels(figure, across, messages("predicted"))
    return figure


def regions(
    maps: dict[str, Integers],
    extent: tuple[float, float, float, float],
    points: Floats,
    features: list[str],
    labels: list[str],
) -> Figure:
    """For each method, the class (up, across) over `extent`; `points` are rows of (x, y, class)."""
    figure, panels = style.panels(list(maps), *((4.5, 3.8) if len(maps) == 1 else (3, 2.7)))
    shades = to_rgba_array([style.colour(number) for number in range(len(labels))], alpha=0.22)
    for axes, classes in zip(panels, maps.values(), strict=True):
        shaded = shades[classes]
        axes.imshow(shaded, extent=extent, origin="lower", aspect="auto", interpolation="none")
        dots = []
        for number in range(len(labels)):
            x, y = points[points[:, 2] == number, :2].T
            dots.append(style.dots(axes, x, y, number, 2.8, style.marker(number), mew=0))
    style.legend_above(figure, dots[:30], list(map(style.short, labels[:30])), markerscale=2)
    style.label_panels(figure, *(style.short(name, 40) for name in features))
    return figure
