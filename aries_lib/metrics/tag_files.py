"""Files of token, gold tag and predicted tag, as conlleval takes them, and the report on one."""

from pathlib import Path
from typing import Any

from aries_lib.io.tagged_lines import read_tagged_lines


def read_tag_file(path: Path) -> tuple[list[list[str]], list[list[str]]]:
    passages = read_tagged_lines(path, 2, "a token, a gold tag and a predicted tag")
    return [columns[1] for _, columns in passages], [columns[2] for _, columns in passages]


def span_report(scores: dict[str, Any]) -> str:
    def line(name: str, own: dict[str, float], kind: str = "span") -> str:
        values = "".join(f"{own[f'{kind}_{part}']:11.3f}" for part in ("precision", "recall", "f1"))
        return f"{name:{width}}{values}{own['gold_spans']:8}{own['predicted_spans']:11}"

    width = max(18, *(len(name) + 3 for name in ["", *scores["types"]]))
    return "\n".join(
        [
            f"Mode: {scores['mode']}",
            f"{'':{width}}{'precision':>11}{'recall':>11}{'F1':>11}{'gold':>8}{'predicted':>11}",
            line("exact spans", scores),
            *(line(f"  {name or 'untyped'}", own) for name, own in scores["types"].items()),
            line("overlapping spans", scores, "overlap"),
            f"Tag macro-F1: {scores['tag_f1']:.3f} with O, {scores['tag_f1_without_o']:.3f} without",
            "Spans: " + ", ".join(f"{count} {name}" for name, count in scores["errors"].items()),
        ]
    )
