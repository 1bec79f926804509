"""What is a score made of? What each change to the protocol does to a score, and links in whole documents."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aries_lib.audit.settings import AUDIT, BENCHMARK, STRUCTURE, TFIDF, WAY
from aries_lib.figures.plots import COLOURS, GREY
from aries_lib.labels import NEUTRAL
from aries_lib.metrics import Evaluation, LinkEvaluation
from aries_lib.metrics.intervals import Estimate, metric_difference
from aries_lib.metrics.link_evaluation import scores_from_links
from aries_lib.relations.views import PLAIN, POSITION_ONLY, TEXT_ONLY
from book._code.board import Board, Measurement, SystemKey
from book._code.markup import (
    InlineValues,
    Table,
    TableCell,
    TableEntry,
    TableRow,
    estimate_cell,
    percent,
    seeds_note,
    with_commas,
)
from book._code.not_run import NotRunNotice, required, unless_not_run
from book._code.papers import aries_encoder_mean
from book._code.plots import Plot
from book._code.relations import baselines, models, system_heading
from book._code.verdicts import comparison, difference_cell, gap_cell, points, shortfall, signed

# The same predictions, four figures

_SUMMARIES = {
    "macro_f1": TableCell("macro-F1", "whole test set"),
    "batch_macro_f1": TableCell("macro-F1", "per batch"),
    "weighted_f1": TableCell("weighted F1", "whole test set"),
    "batch_weighted_f1": TableCell("weighted F1", "per batch"),
}


@unless_not_run
def summaries_table(relations: Board) -> Table:
    rows = []
    for system in required([*baselines(relations)[:2], *models(relations)], f"the {relations.label} profile"):
        cells = [estimate_cell(relations.measure(system), metric) for metric in _SUMMARIES]
        rows.append([system_heading(relations, system), *cells])
    caption = (
        f"The in-dataset test predictions of the {relations.label} profile, summed up in four ways. Means over the "
        "corpora, in percent, with 95% intervals."
    )
    return Table(caption, ["", *_SUMMARIES.values()], rows, name="four-summaries")


@unless_not_run
def batch_effects(measurement: Measurement) -> InlineValues:
    """What the same predictions gain when `macro` or `weighted` F1 is averaged over batches."""
    return InlineValues(
        macro=points(metric_difference(measurement.evaluations, "batch_macro_f1", "macro_f1")),
        weighted=points(metric_difference(measurement.evaluations, "batch_weighted_f1", "macro_f1")),
    )


# The readers


def reader_name(system: SystemKey) -> str:
    return "TF-IDF" if system.model == TFIDF else system.name


def _reader_heading(board: Board, system: SystemKey) -> TableCell:
    if board.plan[system].parameters.depends_on_seed:
        note = with_commas("fine-tuned", seeds_note(board.seed_counts(system)))
    else:
        note = "" if system.model == TFIDF else "frozen"
    return TableCell(reader_name(system), note)


def _readers_planned_for(board: Board, conditions: Sequence[str]) -> list[SystemKey]:
    settings: dict[SystemKey, Any] = {system: run.parameters.settings for system, run in board.plan.items()}
    return [system for system in board.systems(AUDIT) if set(conditions) <= set(settings[system].conditions)]


def _forest_plot(labels: Sequence[str], series: Mapping[str, Sequence[Estimate]], unit: str) -> tuple[Figure, Axes]:
    """A row for each label, in which each series has a dot and its interval."""
    figure = Figure(figsize=(6.8, 1.3 + len(labels) * (0.14 + 0.13 * len(series))), layout="constrained")
    axes = figure.subplots()
    for place, (name, estimates) in enumerate(series.items()):
        offset = 0.6 * (place - (len(series) - 1) / 2) / len(series)
        heights = [row + offset for row in range(len(labels))]
        lows = [100 * estimate.low for estimate in estimates]
        highs = [100 * estimate.high for estimate in estimates]
        values = [100 * estimate.value for estimate in estimates]
        axes.hlines(heights, lows, highs, COLOURS[place], linewidth=1.6)
        axes.scatter(values, heights, 34, COLOURS[place], marker="oDs^"[place % 4], label=name, zorder=3)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(ylim=(len(labels) - 0.5, -0.5), xlabel=unit)
    axes.legend(loc="lower left", bbox_to_anchor=(-0.02, 1), ncols=2, frameon=False, handletextpad=0.1)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(left=False)
    axes.grid(axis="x", color="#eee")
    axes.set_axisbelow(True)
    return figure, axes


# One change at a time

_CHANGES = {
    "pair-split": "split by pair",
    "matched": "neutral pairs matched for distance",
    "other-documents": "neutral pairs from other documents",
    "all-pairs": "all pairs of a document",
    "premise-only": "the premise alone",
    "conclusion-only": "the conclusion alone",
    "tenth-training": "a tenth of the training pairs",
    "third-training": "a third of the training pairs",
    "all-training": "no cap on training pairs",
    "unweighted": "no class weights",
}


def readers_of_every_change(board: Board) -> list[SystemKey]:
    return _readers_planned_for(board, list(_CHANGES))


def _effect(board: Board, system: SystemKey, change: str) -> Estimate:
    return board.measure(system, trial=change).minus(board.measure(system))


@unless_not_run
def changes_plot(board: Board) -> Plot:
    readers = [system for system in readers_of_every_change(board) if board.measure(system).is_whole]
    required(readers, "the single changes, on every corpus")
    series = {reader_name(system): [_effect(board, system, change) for change in _CHANGES] for system in readers}
    figure, axes = _forest_plot(list(_CHANGES.values()), series, "change in macro-F1 (points)")
    axes.axvline(0, color=GREY, linewidth=1)
    alt = "Dot plot of changes in points."
    for name, effects in series.items():
        listed = [f"{words} {signed(100 * gap.value)}" for words, gap in zip(_CHANGES.values(), effects, strict=True)]
        alt += f" {name}: {'; '.join(listed)}."
    corpora = ", ".join(board.corpora)
    return Plot(
        figure, alt, f"Each change against this study's protocol, as a mean over {corpora}, with 95% intervals."
    )


@unless_not_run
def clear_changes(board: Board) -> InlineValues:
    """The changes that every reader's interval puts above zero (`raising`) or below (`lowering`), and the `unclear`."""
    readers = required(readers_of_every_change(board), "the single changes")
    groups: dict[str, list[str]] = {"raising": [], "lowering": [], "unclear": []}
    for change, words in _CHANGES.items():
        effects = [_effect(board, system, change) for system in readers]
        if all(effect.low > 0 for effect in effects):
            groups["raising"].append(words)
        elif all(effect.high < 0 for effect in effects):
            groups["lowering"].append(words)
        else:
            groups["unclear"].append(words)
    return InlineValues(**{group: "; ".join(changes) or "none" for group, changes in groups.items()})


def changes_table(board: Board, system: SystemKey) -> Table:
    columns = [*board.corpora, board.corpora]
    plain = [board.measure(system, column) for column in columns]
    rows: list[TableRow] = [["this study's protocol", *map(estimate_cell, plain)]]
    for change, words in _CHANGES.items():
        changed = [board.measure(system, column, trial=change) for column in columns]
        rows.append([words, *map(difference_cell, changed, plain)])
    name = reader_name(system)
    caption = f"{name}: test macro-F1 in percent, and under it each change in points, with 95% intervals."
    return Table(caption, ["", *board.corpora, "mean"], rows, prose=True, name=f"audit-{name}")


# The size of the model

_ROBERTA_LARGE_MILLIONS = "302"


def sizes_table(board: Board) -> Table:
    rows: list[TableRow] = []
    for system in board.systems(AUDIT):
        millions = 0 if system.model == TFIDF else board.plan[system].system.millions
        cells = [estimate_cell(board.measure(system, column)) for column in (*board.corpora, board.corpora)]
        rows.append([_reader_heading(board, system), f"{millions:.0f}", *cells])
    papers_scores = [aries_encoder_mean([corpus]) for corpus in board.corpora] + [aries_encoder_mean(board.corpora)]
    heading = TableCell("ARIES's figures", "RoBERTa-large, its protocol")
    rows.append([heading, _ROBERTA_LARGE_MILLIONS, *map(percent, papers_scores)])
    caption = (
        "Test macro-F1 in percent under this study's protocol, with 95% intervals. Millions are of pretrained weights, "
        "without the embeddings."
    )
    return Table(caption, ["", "millions", *board.corpora, "mean"], rows, name="audit-model-size")


def compare_readers(board: Board, first_model: str, second_model: str) -> InlineValues | NotRunNotice:
    first, second = SystemKey(AUDIT, first_model), SystemKey(AUDIT, second_model)
    return comparison(board.measure(first), board.measure(second), reader_name(first), reader_name(second))


# The way to the paper's figure

# Each step keeps those before it. It is a condition, and the metric that sums it up.
_STEPS = {
    "this study's protocol": (WAY[0], "macro_f1"),
    "split by pair": (WAY[1], "macro_f1"),
    "all training pairs": (WAY[2], "macro_f1"),
    "no class weights": (WAY[3], "macro_f1"),
    "if macro-F1 per batch": (WAY[3], "batch_macro_f1"),
    "or weighted F1 per batch": (WAY[3], "batch_weighted_f1"),
}


def _steps(board: Board, system: SystemKey) -> list[Estimate]:
    return [board.measure(system, trial=condition).estimate(metric) for condition, metric in _STEPS.values()]


@unless_not_run
def way_plot(board: Board) -> Plot:
    readers = [system for system in _readers_planned_for(board, WAY) if board.measure(system).is_whole]
    required(readers, "the whole way, on every corpus")
    series = {reader_name(system): _steps(board, system) for system in readers}
    figure, axes = _forest_plot(list(_STEPS), series, "reported figure (%)")
    papers_figure = 100 * aries_encoder_mean(board.corpora)
    axes.axvline(papers_figure, color="#222", linestyle="--", linewidth=1.2)
    axes.text(papers_figure - 0.6, -0.3, f"ARIES's figure: {papers_figure:.1f}", ha="right", va="top")
    axes.axhspan(len(WAY) - 0.5, len(_STEPS) - 0.5, color="#f0f0f0", zorder=0)
    alt = f"Dot plot of {len(_STEPS)} steps towards ARIES's {papers_figure:.1f}."
    for name, steps in series.items():
        alt += f" {name}: {', '.join(percent(step.value) for step in steps)}."
    caption = (
        f"Means over {', '.join(board.corpora)}, with 95% intervals. Each step keeps those above it. The two shaded "
        "rows are alternatives, and score the predictions of the row above them again. ARIES's figure is quoted from "
        "its Table 2, for RoBERTa-large."
    )
    return Plot(figure, alt, caption)


def _shortfalls(board: Board, system: SystemKey) -> list[Estimate]:
    """From the paper's figure: at the start, after the three steps, and then under each supposition."""
    start, _, _, *ends = _steps(board, system)
    return [shortfall(aries_encoder_mean(board.corpora), step) for step in (start, *ends)]


@unless_not_run
def _shortfall_cells(board: Board, system: SystemKey) -> list[TableCell]:
    return [gap_cell(gap) for gap in _shortfalls(board, system)]


def unexplained_table(board: Board) -> Table:
    readers = _readers_planned_for(board, WAY)
    rows = [[_reader_heading(board, system), *_shortfall_cells(board, system)] for system in readers]
    header: TableRow = [
        "",
        TableCell("at the start", "our protocol"),
        TableCell("after", "the three steps"),
        TableCell("if macro", "per batch"),
        TableCell("if weighted", "per batch"),
    ]
    papers_figure = percent(aries_encoder_mean(board.corpora), 1)
    caption = f"Points that stay unexplained: ARIES's {papers_figure} on these corpora minus ours, with 95% intervals."
    return Table(caption, header, rows, prose=True, name="unexplained")


@unless_not_run
def unexplained_points(board: Board) -> InlineValues:
    """The main reader's row of the table above."""
    system = board.main_system(AUDIT, trial=WAY[-1])
    start, after, if_macro, if_weighted = (percent(gap.value) for gap in _shortfalls(board, system))
    return InlineValues(
        reader=reader_name(system),
        corpora=len(board.corpora),
        start=start,
        after=after,
        if_macro=if_macro,
        if_weighted=if_weighted,
    )


# Whole documents

WHOLE = "whole"
# A trial, and the set that it was scored on.
_LINK_ROWS = {
    (BENCHMARK, "test"): TableCell("benchmark's reader", "on the benchmark's pairs"),
    (BENCHMARK, WHOLE): TableCell("benchmark's reader", "on whole documents"),
    (TEXT_ONLY, WHOLE): TableCell("text only", "calibrated"),
    (POSITION_ONLY, WHOLE): TableCell("position only", "calibrated"),
    (PLAIN, WHOLE): TableCell("text and position", "calibrated"),
}
_LINK_METRICS = {"link_f1": "Link F1", "labelled_link_f1": "Labelled-link F1"}


def main_linker(board: Board) -> SystemKey:
    return board.main_system(STRUCTURE, subset=WHOLE)


def as_links(evaluation: Evaluation | LinkEvaluation) -> LinkEvaluation:
    """Labelled pairs, counted as links are."""
    if isinstance(evaluation, LinkEvaluation):
        return evaluation
    is_link = [label != NEUTRAL for label in evaluation.labels]
    counts = []
    for confusion in evaluation.confusions:  # (gold label, predicted label), of one document
        found = confusion[is_link][:, is_link]
        predicted, gold = confusion[:, is_link].sum(), confusion[is_link].sum()
        counts.append((int(found.sum()), int(found.trace()), int(predicted), int(gold)))
    return LinkEvaluation(
        corpus=evaluation.corpus,
        pairs=evaluation.pairs,
        beyond=0,
        scores=scores_from_links(counts),
        predicted=evaluation.predicted,
        counts=counts,
    )


def documents_table(board: Board) -> Table:
    system = main_linker(board)
    rows = [[corpus, *_sample_cells(board.measure(system, corpus, subset=WHOLE))] for corpus in board.columns(system)]
    header: TableRow = [
        "",
        "documents",
        "pairs",
        "links",
        TableCell("linked", "% of pairs"),
        TableCell("beyond reach", "% of links"),
    ]
    return Table("The whole test documents. A link beyond the window counts as missed.", header, rows, name="documents")


@unless_not_run
def _sample_cells(measurement: Measurement) -> list[str]:
    evaluation = measurement.evaluations[0]
    links = sum(gold for *_, gold in evaluation.counts)
    pairs = len(evaluation.predicted)
    sizes = [f"{count:,}" for count in (len(evaluation.counts), pairs, links)]
    return [*sizes, percent((links - evaluation.beyond) / pairs), percent(evaluation.beyond / links)]


@unless_not_run
def links_table(board: Board, system: SystemKey, metric: str) -> Table:
    required(any(board.seed_counts(system)), f"{reader_name(system)}, on whole documents")
    corpora = board.columns(system)
    rows: list[TableRow] = []
    for (trial, subset), heading in _LINK_ROWS.items():
        columns = [board.measure(system, column, subset=subset, trial=trial) for column in (*corpora, corpora)]
        rows.append([heading, *(_link_cell(column.converted(as_links), metric) for column in columns)])
    reader = _reader_heading(board, system)
    caption = f"{_LINK_METRICS[metric]} in percent, with 95% intervals. The reader is {reader.text}, {reader.note}."
    return Table(caption, ["", *corpora, "mean"], rows, name=f"{metric}-{reader.text}")


@unless_not_run
def _link_cell(links: Measurement, metric: str) -> TableEntry:
    """One document cannot be resampled, and so has no interval."""
    if all(len(evaluation.counts) == 1 for evaluation in links.evaluations):
        return TableCell(percent(links.mean(metric)), "one document")
    return estimate_cell(links, metric)


def link_scores(board: Board) -> InlineValues:
    """The main reader's link F1 and precision as the benchmark trains it, and its link F1 when `calibrated`."""
    system = main_linker(board)
    on_pairs = board.measure(system, trial=BENCHMARK).converted(as_links)
    on_documents = board.measure(system, subset=WHOLE, trial=BENCHMARK)
    return InlineValues(
        reader=reader_name(system),
        on_pairs=percent(on_pairs.mean("link_f1")),
        on_documents=percent(on_documents.mean("link_f1")),
        precision_on_pairs=percent(on_pairs.mean("link_precision")),
        precision_on_documents=percent(on_documents.mean("link_precision")),
        calibrated=percent(board.measure(system, subset=WHOLE).mean("link_f1")),
    )


def text_over_position(board: Board) -> InlineValues | NotRunNotice:
    with_text = board.measure(main_linker(board), subset=WHOLE)
    without_text = board.measure(main_linker(board), subset=WHOLE, trial=POSITION_ONLY)
    return comparison(with_text, without_text, "“text and position”", "“position only”")
