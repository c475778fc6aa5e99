"""A table of text as CSV, Markdown and LaTeX."""

import io
import re
from typing import Any

import pandas as pd

from swarmstudy.data.spreadsheet import write_csv
from swarmstudy.report.tabulate import TextTable

_MARKDOWN = re.compile(r"([\\`*_\[\]<>|$&~])")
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


def table_files(table: TextTable) -> dict[str, bytes]:
    """By suffix."""
    write_csv(csv := io.BytesIO(), table.rows)
    return {"csv": csv.getvalue(), "md": markdown(*table).encode(), "tex": latex(*table).encode()}


def markdown(table: pd.DataFrame, names: int) -> str:
    def line(cells: Any) -> str:
        escaped = (_MARKDOWN.sub(r"\\\1", " ".join(cell.split())) for cell in cells)
        return f"| {' | '.join(escaped)} |\n"

    rule = "|" + " --- |" * names + " ---: |" * (table.shape[1] - names) + "\n"
    return f"{line(table.columns)}{rule}" + "".join(map(line, table.itertuples(index=False)))


def latex(table: pd.DataFrame, names: int) -> str:
    escapes = str.maketrans(_LATEX)

    def line(cells: Any) -> str:
        return " & ".join(" ".join(cell.split()).translate(escapes) for cell in cells) + " \\\\\n"

    return (
        "% Needs \\usepackage{booktabs}; Chinese text also needs XeLaTeX and \\usepackage{ctex}.\n"
        f"\\begin{{tabular}}{{{'l' * names}{'r' * (table.shape[1] - names)}}}\n\\toprule\n"
        f"{line(table.columns)}\\midrule\n{''.join(map(line, table.itertuples(index=False)))}"
        "\\bottomrule\n\\end{tabular}\n"
    )
