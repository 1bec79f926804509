"""The pooled and the left-out system."""

from collections import Counter
from statistics import mean

from matplotlib.figure import Figure

from aries_lib.corpora.registry import CORPORA
from aries_lib.metrics.evaluation import Subset
from aries_lib.metrics.intervals import difference
from aries_lib.names import short_name
from aries_lib.transfer.settings import LEFT_OUT, POOLED
from aries_lib.views import PLAIN, POSITION_ONLY, TEXT_ONLY
from book._code.board import Board, SystemKey, whole_mean
from book._code.dumbbells import Scores, describe_dumbbells, draw_dumbbells
from book._code.markup import (
    COLLAPSED_NOTE,
    NOT_APPLICABLE,
    NOT_RUN,
    Cell,
    Paragraph,
    Picture,
    Row,
    Table,
    estimate_cell,
    percent,
)
from book._code.trial_board import Line, TrialBoard
from book._code.verdicts import gap_cell, plain_comparison

VIEWS = {PLAIN: "text and context", TEXT_ONLY: "text only", POSITION_ONLY: "position only"}
_TASKS = {POOLED: "Pooled", LEFT_OUT: "Left out"}


def placed_corpora(line: Line) -> list[str]:
    return [name for name in line.corpora if CORPORA[name].has_positions]


def mean_score(line: Line, view: str = PLAIN, subset: str = "test", corpora: list[str] | None = None) -> float | None:
    return whole_mean(own.scores["macro_f1"] for own in line.over(view, subset, corpora or line.corpora))


def _view_row(line: Line, view: str, subset: str, corpora: list[str]) -> Row:
    applies = placed_corpora(line) if view == POSITION_ONLY else corpora
    cells = [
        estimate_cell(line.cell(name, view, subset), mark="*" * (name not in placed_corpora(line)))
        if name in applies
        else NOT_APPLICABLE
        for name in corpora
    ]
    overall = estimate_cell(line.over(view, subset, applies))
    if applies != corpora and overall.text != NOT_RUN:
        overall = Cell(overall.text, "no amp")
    return [Cell(VIEWS[view], "" if view == POSITION_ONLY else line.name), *cells, overall]


def _reference_row(board: Board, system: SystemKey, line: Line, subset: str, corpora: list[str]) -> Row:
    """For pooled, a model for each corpus. For left-out, the mean of those trained on one other corpus."""
    pairs: Subset = "matched" if subset == "matched" else "test"
    if line.task == POOLED:
        scores = {name: board.score(system, name, name, pairs) for name in corpora}
        note = "trained on each corpus"
    else:
        # amp's row is left out, as it is scored on two classes.
        scores = {
            name: whole_mean(board.score(system, own, name, pairs) for own in placed_corpora(line) if own != name)
            for name in corpora
        }
        note = "from one other corpus"
    cells = [
        percent(own) + "*" * (own is not None and name not in placed_corpora(line)) for name, own in scores.items()
    ]
    return [Cell(short_name(system.model), note), *cells, percent(whole_mean(scores.values()))]


def transfer_table(trials: TrialBoard, task: str, subset: str, board: Board, references: list[SystemKey]) -> Table:
    lines, main = trials.lines(task), trials.main(task)
    corpora = main.corpora if subset == "test" else placed_corpora(main)
    rows = [_view_row(line, view, subset, corpora) for line in lines for view in (PLAIN, TEXT_ONLY)]
    rows.append(_view_row(main, POSITION_ONLY, subset, corpora))
    rows += [_reference_row(board, system, main, subset, corpora) for system in references]
    where = "whole test splits" if subset == "test" else "distance-matched sets"
    caption = f"{_TASKS[task]}: macro-F1 in percent on the {where}, with 95% intervals."
    caption += f" {COLLAPSED_NOTE} amp has no context, so its two rows are one system." * (subset == "test")
    if task == LEFT_OUT and references:
        caption += " A row from one other corpus is a mean over those corpora but amp, on samples of the test pairs."
    return Table(caption, ["", *corpora, "mean"], rows, name=f"{task}-{subset}")


def view_gap(trials: TrialBoard, task: str, first: str, second: str, subset: str) -> Paragraph:
    line = trials.main(task)
    ours, theirs = (line.over(view, subset, placed_corpora(line)) for view in (first, second))
    return plain_comparison(ours, theirs, f"“{VIEWS[first]}”", f"“{VIEWS[second]}”")


def views_plot(trials: TrialBoard) -> Picture:
    figure = Figure(figsize=(6.4, 4.6), layout="constrained")
    sides, alt = ("neutral pairs at random", "matched for distance"), []
    for axes, (task, title) in zip(figure.subplots(2), _TASKS.items(), strict=True):
        line = trials.main(task)
        scores: Scores = {
            words: (
                mean_score(line, view, "test", placed_corpora(line)),
                mean_score(line, view, "matched", placed_corpora(line)),
            )
            for view, words in VIEWS.items()
        }
        draw_dumbbells(axes, scores, sides, f"{title}, with {line.name}", "mean macro-F1 (%)")
        alt.append(f"{title}. {describe_dumbbells(scores, sides)}")
    caption = "Test scores over the corpora that have positions. A long bar is a score that rests on distance."
    return Picture(figure, f"Two dot plots. {' '.join(alt)}", caption)


def kin_table(trials: TrialBoard) -> Table:
    rows: list[Row] = []
    for alone, both in zip(trials.lines(LEFT_OUT), trials.lines(LEFT_OUT, "no-kin"), strict=True):
        for view in (PLAIN, TEXT_ONLY):
            with_kin, without = (own.over(view, corpora=both.corpora) for own in (alone, both))
            gap = difference(with_kin, without) if with_kin and without else None
            rows.append([Cell(VIEWS[view], alone.name), estimate_cell(with_kin), estimate_cell(without), gap_cell(gap)])
    header: Row = ["", Cell("one left out", "the other trains"), Cell("both left out"), Cell("what kin is worth")]
    return Table("Mean test macro-F1 on us2016 and qt30, in percent, with 95% intervals.", header, rows, name="kin")


def candidates_table(trials: TrialBoard) -> Table | Paragraph:
    pooled, left_out = trials.transfer_pair()
    if not (pooled.is_whole and left_out.is_whole):
        return Paragraph("The pooled and the left-out system were not both run in full.")
    rows: list[Row] = []
    for view in (TEXT_ONLY, PLAIN):
        own, *folds = (trial for record in (*pooled.records, *left_out.records) if (trial := record.trial(view)))
        wins = Counter(fold.chosen["head"] for fold in folds)
        for name, score in own.tried.items():
            held_out = mean(fold.tried[name] for fold in folds)
            cells = [
                Cell(f"{100 * score:.1f}", "chosen" * (name == own.chosen["head"])),
                Cell(f"{100 * held_out:.1f}", f"chosen in {wins[name]} of {len(folds)}" * bool(wins[name])),
            ]
            rows.append([Cell(name, VIEWS[view]), *cells])
    caption = (
        f"Development macro-F1 in percent of each candidate head, with {pooled.name}. The thresholds were chosen on "
        "the same pairs, so these figures are a little high. The text-and-context rows leave out amp."
    )
    return Table(caption, ["", "pooled", Cell("left out", "mean over the folds")], rows, name="candidates")


def development_score(line: Line, view: str = PLAIN) -> float | None:
    """The chosen head's, as a mean over the line's runs."""
    trials = [trial for record in line.records if (trial := record.trial(view))]
    return mean(own.tried[str(own.chosen["head"])] for own in trials) if line.is_whole else None


def models_table(trials: TrialBoard) -> Table:
    rows: list[Row] = []
    for pair in zip(trials.lines(POOLED), trials.lines(LEFT_OUT), strict=True):
        for view in (PLAIN, TEXT_ONLY):
            scores = (development_score(line, view) for line in pair)
            rows.append([Cell(VIEWS[view], pair[0].name), *(f"{100 * own:.1f}" if own else NOT_RUN for own in scores)])
    caption = "Development macro-F1 in percent of the chosen head, by inference model."
    return Table(caption, ["", "pooled", Cell("left out", "mean over the folds")], rows, name="inference-models")


def unseen_table(trials: TrialBoard) -> Table | Paragraph:
    (line,) = trials.lines(POOLED, "unseen")
    if not line.is_whole:
        return Paragraph(f"This test is {NOT_RUN}. It is planned once, for the system with {line.name}.")
    rows: list[Row] = [
        [words, *(estimate_cell(line.over(view, subset)) for subset in ("test", "matched"))]
        for view, words in VIEWS.items()
    ]
    caption = f"Macro-F1 in percent on {line.corpora[0]}, of the pooled system with {line.name}, with 95% intervals."
    return Table(caption, ["", "test split", "distance-matched"], rows, name="unseen")
