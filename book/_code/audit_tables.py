"""The audit: what each change to the protocol does to a score."""

from aries_lib.audit.settings import AUDIT, SINGLE_CHANGES, TFIDF, WAY
from aries_lib.metrics.intervals import Estimate, SystemEvaluations, difference, interval, metric_difference
from aries_lib.views import PLAIN
from book._code.board import Board, whole_mean
from book._code.markup import Cell, Paragraph, Row, Table, estimate_cell, percent
from book._code.paper import paper_scores
from book._code.relation_tables import system_heading
from book._code.trial_board import Line, TrialBoard
from book._code.verdicts import gap_cell, plain_comparison, points

SUMMARIES = {
    "macro_f1": Cell("macro-F1", "whole test set"),
    "batch_macro_f1": Cell("macro-F1", "per batch"),
    "weighted_f1": Cell("weighted F1", "whole test set"),
    "batch_weighted_f1": Cell("weighted F1", "per batch"),
}
CHANGES = dict(
    zip(
        SINGLE_CHANGES,
        (
            "split by pair",
            "neutral pairs matched for distance",
            "neutral pairs from other documents",
            "all pairs of a document",
            "the premise alone",
            "the conclusion alone",
            "a tenth of the training pairs",
            "a third of the training pairs",
            "no cap on training pairs",
            "no class weights",
        ),
        strict=True,
    )
)
# Each step keeps those before it: its words, its condition and its score.
STEPS = [
    ("this study's protocol", WAY[0], "macro_f1"),
    ("split by pair", WAY[1], "macro_f1"),
    ("all training pairs", WAY[2], "macro_f1"),
    ("no class weights", WAY[3], "macro_f1"),
    ("if macro-F1 per batch", WAY[3], "batch_macro_f1"),
    ("or weighted F1 per batch", WAY[3], "batch_weighted_f1"),
]


def paper_figure(corpora: list[str]) -> float:
    scores = paper_scores("seqcls", "encoder", "ID")[1]
    return whole_mean(scores[name] for name in corpora) or 0


def summaries_table(board: Board) -> Table:
    rows: list[Row] = []
    for system in [*board.baselines[:2], *board.models]:
        own = board.in_dataset(system, board.columns(system))
        rows.append([system_heading(board, system), *(estimate_cell(own, metric) for metric in SUMMARIES)])
    caption = (
        f"The in-dataset test predictions of the {board.profile} profile, summed up in four ways. Means over the "
        "corpora, in percent, with 95% intervals."
    )
    return Table(caption, ["", *SUMMARIES.values()], rows, name="four-summaries")


def summary_gap(evaluations: SystemEvaluations, name: str) -> Paragraph:
    if not evaluations:
        return Paragraph(f"{name} was not run on every corpus.")
    macro, weighted = (
        metric_difference(evaluations, own, "macro_f1") for own in ("batch_macro_f1", "batch_weighted_f1")
    )
    return Paragraph(
        f"For {name}, averaging macro-F1 over batches changes the figure by {points(macro)}. Weighted F1 over batches "
        f"changes it by {points(weighted)}. No prediction has changed."
    )


def changed_lines(board: TrialBoard) -> list[Line]:
    return [line for line in board.lines(AUDIT) if set(CHANGES) <= set(line.conditions)]


def change_gap(line: Line, change: str, corpora: list[str]) -> Estimate | None:
    changed, plain = (line.over(own, corpora=corpora) for own in (change, PLAIN))
    return difference(changed, plain) if changed and plain else None


def changes_table(line: Line) -> Table:
    columns = [*([name] for name in line.corpora), line.corpora]
    rows: list[Row] = [["this study's protocol", *(estimate_cell(line.over(corpora=own)) for own in columns)]]
    rows += [[words, *(gap_cell(change_gap(line, name, own)) for own in columns)] for name, words in CHANGES.items()]
    caption = f"{line.name}: test macro-F1 in percent, and under it each change in points, with 95% intervals."
    return Table(caption, ["", *line.corpora, "mean"], rows, prose=True, name=f"audit-{line.name}")


def clear_changes(board: TrialBoard) -> Paragraph:
    """Those that every reader's interval puts on one side of zero."""
    lines = changed_lines(board)
    gaps = {name: [change_gap(line, name, line.corpora) for line in lines] for name in CHANGES}
    if not lines or any(None in own for own in gaps.values()):
        return Paragraph("These readers were not run on every corpus.")
    groups: dict[str, list[str]] = {"up": [], "down": [], "unclear": []}
    for name, own in gaps.items():
        up, down = all(gap and gap.low > 0 for gap in own), all(gap and gap.high < 0 for gap in own)
        groups["up" if up else "down" if down else "unclear"].append(CHANGES[name])
    up_words, down_words, unclear = ("; ".join(own) or "none" for own in groups.values())
    return Paragraph(
        f"Changes that raise every reader's score beyond noise: {up_words}. Changes that lower it: {down_words}. "
        f"Within noise for at least one reader, or in dispute between them: {unclear}."
    )


def sizes_table(board: TrialBoard) -> Table:
    lines = board.lines(AUDIT)
    corpora = lines[0].corpora
    rows: list[Row] = [
        [
            line.heading,
            "0" if line.model == TFIDF else f"{line.millions:.0f}",
            *(estimate_cell(line.cell(name)) for name in corpora),
            estimate_cell(line.over()),
        ]
        for line in lines
    ]
    theirs = [percent(paper_figure(own)) for own in (*([name] for name in corpora), corpora)]
    rows.append([Cell("ARIES's figures", "RoBERTa-large, its protocol"), "302", *theirs])
    caption = (
        "Test macro-F1 in percent under this study's protocol, with 95% intervals. Millions are of pretrained weights, "
        "without the embeddings."
    )
    return Table(caption, ["", "millions", *corpora, "mean"], rows, name="audit-model-size")


def size_gap(board: TrialBoard, larger: str, smaller: str) -> Paragraph:
    lines = {line.name: line for line in board.lines(AUDIT)}
    first, second = (lines[name].over() if name in lines else [] for name in (larger, smaller))
    return plain_comparison(first, second, larger, smaller)


def way_lines(board: TrialBoard) -> list[Line]:
    return [line for line in board.lines(AUDIT) if set(WAY) <= set(line.conditions)]


def _shortfalls(line: Line) -> list[Estimate | None]:
    theirs = paper_figure(line.corpora)
    steps = [(line.over(condition), metric) for _, condition, metric in (STEPS[0], *STEPS[3:])]
    ours = (interval(evaluations, metric) if evaluations else None for evaluations, metric in steps)
    return [own and Estimate(theirs - own.value, theirs - own.high, theirs - own.low) for own in ours]


def unexplained_table(board: TrialBoard) -> Table:
    lines = way_lines(board)
    theirs = paper_figure(lines[0].corpora)
    rows: list[Row] = [[line.heading, *map(gap_cell, _shortfalls(line))] for line in lines]
    header: Row = [
        "",
        Cell("at the start", "our protocol"),
        Cell("after", "the three steps"),
        Cell("if macro", "per batch"),
        Cell("if weighted", "per batch"),
    ]
    caption = (
        f"Points that stay unexplained: ARIES's {100 * theirs:.1f} on these corpora minus ours, with 95% intervals."
    )
    return Table(caption, header, rows, prose=True, name="unexplained")


def unexplained_points(line: Line) -> list[float | None]:
    """At the start, after the three steps towards the paper, and then under each supposition."""
    return [gap.value if gap else None for gap in _shortfalls(line)]


def unexplained(board: TrialBoard) -> Paragraph:
    line = board.main(AUDIT, WAY[-1])
    if None in (values := unexplained_points(line)):
        return Paragraph("No reader has gone the whole way on every corpus.")
    start, left, batched, weighted = map(percent, values)
    return Paragraph(
        f"With {line.name}, our figure starts {start} points under the paper's. With a split by pair, all the training "
        f"pairs and no class weights, {left} points are unexplained. If scores were also averaged per batch, {batched} "
        f"would be, or {weighted} with weighted F1."
    )
