"""A table as CSV and as LaTeX. A cell is its text, and the smaller note under it."""

import re
from collections.abc import Sequence

from aries_lib.io.spreadsheet import csv_text

Grid = Sequence[Sequence[tuple[str, str]]]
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


def as_csv(grid: Grid) -> str:
    """Notes get a column of their own, so that a spreadsheet sees the values as numbers."""
    header, *rows = grid
    noted = [any(row[column][1] for row in rows) for column in range(len(header))]
    names = [", ".join(filter(None, cell)) or "row" for cell in header]

    def value(text: str) -> str | float:
        return float(text.replace("−", "-")) if _SIGNED_NUMBER.fullmatch(text) else text

    return csv_text(
        [own for name, wide in zip(names, noted, strict=True) for own in (name, f"{name}, detail")[: 1 + wide]],
        [[value(own) for cell, wide in zip(row, noted, strict=True) for own in cell[: 1 + wide]] for row in rows],
    )


def as_latex(grid: Grid, caption: str, prose: bool) -> str:
    def line(row: Sequence[tuple[str, str]]) -> str:
        cells = [(text.translate(_LATEX), note.translate(_LATEX)) for text, note in row]
        return " & ".join(rf"{text} {{\scriptsize ({note})}}" if note else text for text, note in cells) + r" \\"

    header, *rows = grid
    columns = f"p{{{0.85 / len(header):.2f}\\linewidth}}" * len(header) if prose else "l" + "r" * (len(header) - 1)
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}\centering\small",
        rf"\begin{{tabular}}{{{columns}}}\toprule",
        line(header),
        r"\midrule",
        *map(line, rows),
        r"\bottomrule\end{tabular}",
        *([rf"\caption{{{caption.translate(_LATEX)}}}"] if caption else []),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
