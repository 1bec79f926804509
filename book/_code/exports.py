"""A table as CSV and as LaTeX. A cell is its text, and the smaller note under it."""

import re
from collections.abc import Sequence

from aries_lib.io.spreadsheet import csv_text

TextRow = Sequence[tuple[str, str]]
_SIGNED_NUMBER = re.compile(r"[+−]\d+(\.\d+)?")
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a row's \\, these would be read as its options.
        "[": "{[}",
        "*": "{*}",
        "−": "$-$",
        "–": "--",
        "×": r"$\times$",
        "\n": " ",
    }
)


def as_csv(grid: Sequence[TextRow]) -> str:
    """Notes get a column of their own, so that a spreadsheet sees the values as numbers."""
    header, *rows = grid
    names = []
    values: list[list[str | float]] = [[] for _ in rows]
    for column, heading in enumerate(header):
        name = ", ".join(filter(None, heading)) or "row"
        has_notes = any(row[column][1] for row in rows)
        names += [name, f"{name}, detail"] if has_notes else [name]
        for row, row_values in zip(rows, values, strict=True):
            text, note = row[column]
            row_values += map(_csv_value, [text, note] if has_notes else [text])
    return csv_text(names, values)


def _csv_value(text: str) -> str | float:
    return float(text.replace("−", "-")) if _SIGNED_NUMBER.fullmatch(text) else text


def as_latex(grid: Sequence[TextRow], caption: str, prose: bool) -> str:
    header, *rows = grid
    if prose:
        columns = [rf"p{{{0.85 / len(header):.2f}\linewidth}}" for _ in header]
    else:
        columns = ["l", *("r" for _ in header[1:])]
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}\centering\small",
        rf"\begin{{tabular}}{{{''.join(columns)}}}\toprule",
        _latex_row(header),
        r"\midrule",
        *map(_latex_row, rows),
        r"\bottomrule\end{tabular}",
    ]
    if caption:
        lines.append(rf"\caption{{{caption.translate(_LATEX)}}}")
    lines.append(r"\end{table}")
    return "\n".join(lines) + "\n"


def _latex_row(row: TextRow) -> str:
    escaped = [(text.translate(_LATEX), note.translate(_LATEX)) for text, note in row]
    cells = [rf"{text} {{\scriptsize ({note})}}" if note else text for text, note in escaped]
    return " & ".join(cells) + r" \\"
