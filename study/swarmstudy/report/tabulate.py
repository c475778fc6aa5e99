"""The summary and the comparisons as tables of text, and those as Markdown and LaTeX."""

import re
from typing import Any

import pandas as pd

from swarmstudy.analysis.summary import sign
from swarmstudy.report import numbers
from swarmstudy.report.words import Words
from swarmstudy.results import Results

# A table of text, and how many of its first columns hold names rather than numbers.
Sheet = tuple[pd.DataFrame, int]

# On the page and in the terminal; the table files have every row.
MOST_ROWS = 40

_LATEX = {c: f"\\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row these would be taken as arguments of the line break before.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "–": "--",
    "²": r"\textsuperscript{2}",
    "∞": r"$\infty$",
}


def summary_table(
    results: Results, dataset: str, words: Words, most: int | None = None, brief: bool = False
) -> Sheet:
    def cells(row: dict[str, Any]) -> dict[str, str]:
        metric = row["metric"]
        text = {numbers.metric_title(metric, words): numbers.score(row["mean"], metric)}
        text |= {words(name): numbers.score(row[name], metric) for name in ("std", "seed_std")}
        if not brief:
            text[words("split_std")] = numbers.score(row["split_std"], metric)
            text[words("interval")] = numbers.interval(row["ci_low"], row["ci_high"], metric)
        text[words("seconds")] = numbers.amount(row["seconds"])
        return text | {words(name): str(row[name]) for name in counted}

    rows = _shown(results, dataset, most)
    counted = ["trials"] * (not brief) + [
        name for name in ("failed", "missing") if rows[name].any()
    ]
    return _sheet(rows, [cells(row) for row in rows.to_dict("records")], words)


def comparison_table(
    results: Results, dataset: str, words: Words, most: int | None = None
) -> Sheet:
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
            "time_ratio": numbers.amount(row["time_ratio"]),
            "pairs": str(row["pairs"]),
        }
        return {words(key): value for key, value in text.items()}

    rows = _shown(results, dataset, most)[["dataset", "method", "variant"]].merge(
        results.comparisons
    )
    table, names = _sheet(rows, [cells(row) for row in rows.to_dict("records")], words)
    return table, names + 1


def rank_table(results: Results, words: Words) -> Sheet:
    ranks = results.ranks
    return pd.DataFrame(
        {words("method"): ranks["method"], words("rank"): ranks["rank"].map("{:.2f}".format)}
    ), 1


def markdown(sheet: Sheet) -> str:
    table, names = sheet

    def line(cells: Any) -> str:
        escaped = (
            re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", " ".join(cell.split())) for cell in cells
        )
        return f"| {' | '.join(escaped)} |\n"

    rule = "|" + " --- |" * names + " ---: |" * (table.shape[1] - names) + "\n"
    return f"{line(table.columns)}{rule}" + "".join(map(line, table.itertuples(index=False)))


def latex(sheet: Sheet) -> str:
    table, names = sheet
    escapes = str.maketrans(_LATEX)

    def line(cells: Any) -> str:
        return " & ".join(" ".join(cell.split()).translate(escapes) for cell in cells) + " \\\\\n"

    return (
        "% Needs \\usepackage{booktabs}; Chinese text also needs XeLaTeX and \\usepackage{ctex}.\n"
        f"\\begin{{tabular}}{{{'l' * names}{'r' * (table.shape[1] - names)}}}\n\\toprule\n"
        f"{line(table.columns)}\\midrule\n{''.join(map(line, table.itertuples(index=False)))}"
        "\\bottomrule\n\\end{tabular}\n"
    )


def _shown(results: Results, dataset: str, most: int | None) -> pd.DataFrame:
    """The dataset's summary; past `most` rows, each method's best points only."""
    rows = results.summary[results.summary["dataset"] == dataset]
    if most is None or len(rows) <= most:
        return rows
    best_first = rows.sort_values("mean", ascending=sign(rows["metric"].iloc[0]) < 0, kind="stable")
    kept = best_first.groupby("method").head(max(1, min(10, most // rows["method"].nunique())))
    return pd.concat(kept[kept["method"] == method] for method in rows["method"].unique())


def _sheet(rows: pd.DataFrame, cells: list[dict[str, str]], words: Words) -> Sheet:
    names = ["method"] + ["variant"] * bool((rows["variant"] != "").any())
    titled = rows[names].rename(columns=words).reset_index(drop=True)
    return pd.concat([titled, pd.DataFrame(cells)], axis=1), len(names)
