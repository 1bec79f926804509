"""The results explorer's data. book/_static/explorer.js draws it, with no server."""

import json
import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from aries_lib.components.settings import MTL
from aries_lib.metrics import Evaluation, SpanEvaluation
from aries_lib.metrics.spans import OUTCOMES
from book._code.board import Board, Measurement, SystemKey
from book._code.markup import Html, counted
from book._code.not_run import required, unless_not_run
from book._code.relations import baselines, models
from book._code.taggers import taggers, training_sizes

_RELATION_METRICS = ("macro_f1", "macro_precision", "macro_recall", "f1_inference", "f1_conflict", "f1_neutral")
_SPAN_METRICS = ("span_f1", "tag_f1")
JsonObject = dict[str, Any]


@unless_not_run
def explorer(relations_boards: Sequence[Board], components_boards: Sequence[Board]) -> Html:
    grids = [_relation_grid(board, system) for board in relations_boards for system in models(board) + baselines(board)]
    grids += [_tagger_grid(board, system) for board in components_boards for system in taggers(board)]
    required(grids, "any system to explore")
    # With no "<" in it, nothing in a record can close the script element.
    data = json.dumps(grids, separators=(",", ":")).replace("<", r"\u003c")
    return Html(
        '<div id="explorer"><noscript>The explorer needs JavaScript.</noscript></div>'
        f'<script type="application/json" id="explorer-data">{data}</script>'
    )


def _relation_grid(board: Board, system: SystemKey) -> JsonObject:
    corpora = board.columns(system)
    cells = [
        [_cell(board.measure(system, test, train=train), _RELATION_METRICS, _confusion_table) for test in corpora]
        for train in corpora
    ]
    axes = {"rowTitle": "trained on", "rows": corpora, "columns": corpora}
    return {**_menu_entries(board, system), **axes, "metrics": _RELATION_METRICS, "cells": cells}


def _tagger_grid(board: Board, system: SystemKey) -> JsonObject:
    sizes = training_sizes(board)
    cells = []
    for size in sizes:
        row = [board.measure(replace(system, size=size), corpus) for corpus in board.corpora]
        cells.append([_cell(measurement, _SPAN_METRICS, _outcomes_table) for measurement in row])
    axes = {"rowTitle": "training words", "rows": sizes, "columns": board.corpora}
    return {**_menu_entries(board, system), **axes, "metrics": _SPAN_METRICS, "cells": cells}


def _menu_entries(board: Board, system: SystemKey) -> JsonObject:
    return {"task": system.task, "model": f"{system.name} ({board.label} profile)"}


def _cell(
    measurement: Measurement, metrics: Sequence[str], table_of: Callable[[list[Any]], JsonObject]
) -> JsonObject | None:
    """The script shows None as not run."""
    if not measurement.is_whole:
        return None
    seeds = measurement.evaluations
    scores = {}
    for metric in metrics:
        if metric in seeds[0].scores:
            estimate = measurement.estimate(metric)
            scores[metric] = [round(100 * value, 1) for value in (estimate.value, estimate.low, estimate.high)]
    return {
        "scores": scores,
        "seeds": counted(len(seeds), "seed"),
        "command": _command(measurement),
        "table": table_of(seeds),
    }


def _command(measurement: Measurement) -> str:
    """The one that runs the cell again."""
    run = measurement.records[0].parameters
    keys = ["task", "model", "size"] if run.task == MTL else ["task", "model", "size", "train"]
    words = ["aries", "run", "--profile", run.profile]
    for key in keys:
        if key in run.selectors:
            words += ["--only", f"{key}={run.selectors[key]}"]
    return shlex.join(words)


def _confusion_table(seeds: Sequence[Evaluation]) -> JsonObject:
    labels = list(dict.fromkeys(label for evaluation in seeds for label in evaluation.labels))
    counts = np.zeros((len(labels), len(labels)), dtype=int)  # (gold label, predicted label)
    for evaluation in seeds:
        places = [labels.index(label) for label in evaluation.labels]
        counts[np.ix_(places, places)] += evaluation.confusions.sum(0)
    caption = "Pairs by gold label (rows) and predicted label (columns), summed over seeds."
    if seeds[0].collapsed:
        caption += " Related against neutral only."
    rows = [[label, *row] for label, row in zip(seeds[0].classes, counts.tolist(), strict=False)]
    return {"caption": caption, "header": ["", *labels], "rows": rows}


def _outcomes_table(seeds: Sequence[SpanEvaluation]) -> JsonObject:
    return {
        "caption": "What became of the gold spans, summed over seeds. Spurious spans touch no gold span.",
        "header": ["", "spans"],
        "rows": [[kind, sum(evaluation.errors[kind] for evaluation in seeds)] for kind in OUTCOMES],
    }
