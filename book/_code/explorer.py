"""The results explorer's data. book/_static/explorer.js draws it, with no server."""

import json
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from aries_lib.components.settings import MTL
from aries_lib.metrics import Evaluation, SpanEvaluation, interval
from aries_lib.metrics.spans import OUTCOMES
from aries_lib.names import short_name
from book._code.board import Board, SystemKey
from book._code.markup import Html, Paragraph, seeds_note
from book._code.tagging_board import TaggingBoard

_RELATION_METRICS = ("macro_f1", "macro_precision", "macro_recall", "f1_inference", "f1_conflict", "f1_neutral")
_SPAN_METRICS = ("span_f1", "tag_f1")


def _cell(
    seeds: Sequence[Evaluation | SpanEvaluation], metrics: Sequence[str], profile: str, **only: str
) -> dict[str, Any]:
    estimates = {name: interval(seeds, name) for name in metrics if name in seeds[0].scores}
    flags = [word for key, value in only.items() for word in ("--only", f"{key}={value}")]
    return {
        "scores": {name: [round(100 * value, 1) for value in vars(own).values()] for name, own in estimates.items()},
        "seeds": seeds_note([len(seeds)]),
        "command": shlex.join(["aries", "run", "--profile", profile, *flags]),
    }


def _confusion(seeds: Sequence[Evaluation]) -> dict[str, Any]:
    labels = list(dict.fromkeys(label for own in seeds for label in own.labels))
    counts = np.zeros((len(labels), len(labels)), dtype=int)
    for own in seeds:
        places = [labels.index(label) for label in own.labels]
        counts[np.ix_(places, places)] += own.confusions.sum(0)
    return {
        "caption": "Pairs by gold label (rows) and predicted label (columns), summed over seeds."
        + " Related against neutral only." * seeds[0].collapsed,
        "header": ["", *labels],
        "rows": [[label, *row] for label, row in zip(seeds[0].classes, counts.tolist(), strict=False)],
    }


def _outcomes(seeds: Sequence[SpanEvaluation]) -> dict[str, Any]:
    return {
        "caption": "What became of the gold spans, summed over seeds. Spurious spans touch no gold span.",
        "header": ["", "spans"],
        "rows": [[kind, sum(own.errors[kind] for own in seeds)] for kind in OUTCOMES],
    }


def _grid(profile: str, system: SystemKey, **parts: Any) -> dict[str, Any]:
    return {"task": system.task, "model": f"{short_name(system.model)} ({profile} profile)", **parts}


def _relation_grids(board: Board) -> Iterator[dict[str, Any]]:
    for system in (*board.models, *board.baselines):
        names, only = board.columns(system), vars(system)
        cells = [
            [
                _cell(seeds, _RELATION_METRICS, board.profile, **only, train=train) | {"table": _confusion(seeds)}
                if (seeds := board.cell(system, train, test))
                else None
                for test in names
            ]
            for train in names
        ]
        axes = {"rowTitle": "trained on", "rows": names, "columns": names}
        yield _grid(board.profile, system, **axes, metrics=_RELATION_METRICS, cells=cells)


def _tagging_grids(board: TaggingBoard) -> Iterator[dict[str, Any]]:
    for system in board.systems:

        def cell(name: str, size: str, system: SystemKey = system) -> dict[str, Any] | None:
            if not (seeds := board.cell(system, name, size)):
                return None
            only = vars(system) | {"size": size} | ({} if system.task == MTL else {"train": name})
            return _cell(seeds, _SPAN_METRICS, board.profile, **only) | {"table": _outcomes(seeds)}

        cells = [[cell(name, size) for name in board.corpora] for size in board.sizes]
        axes = {"rowTitle": "training words", "rows": board.sizes, "columns": board.corpora}
        yield _grid(board.profile, system, **axes, metrics=_SPAN_METRICS, cells=cells)


def explorer(boards: Sequence[Board], tagging_boards: Sequence[TaggingBoard]) -> Html | Paragraph:
    grids = [grid for board in boards for grid in _relation_grids(board)]
    grids += [grid for board in tagging_boards for grid in _tagging_grids(board)]
    if not grids:
        return Paragraph("These results have no run of the cpu or the paper profile, so there is nothing to explore.")
    # With no "<" in it, nothing in a record can close the script element.
    data = json.dumps(grids, separators=(",", ":")).replace("<", r"\u003c")
    return Html(
        '<div id="explorer"><noscript>The explorer needs JavaScript.</noscript></div>'
        f'<script type="application/json" id="explorer-data">{data}</script>'
    )
