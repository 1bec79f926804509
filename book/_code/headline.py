"""The first page: the findings in words, and one figure."""

from html import escape

from matplotlib.figure import Figure

from aries_lib.audit.settings import AUDIT, BENCHMARK, STRUCTURE, WAY
from aries_lib.components.settings import FINETUNE, STL
from aries_lib.corpora.registry import CONLL
from aries_lib.metrics import interval
from aries_lib.names import short_name
from aries_lib.transfer.settings import POOLED
from aries_lib.views import PLAIN, TEXT_ONLY
from book._code.audit_tables import unexplained_points
from book._code.board import Board, SystemKey, whole_mean
from book._code.dumbbells import Scores, describe_dumbbells, draw_dumbbells
from book._code.markup import Html, Picture, percent
from book._code.pages import DISTANCE, ENCODER, MAJORITY, TFIDF
from book._code.paper import joshi_scores, paper_scores
from book._code.structure_tables import WHOLE, link_f1
from book._code.tagging_board import LADDER, TaggingBoard
from book._code.tagging_findings import reversal_counts
from book._code.transfer_tables import mean_score, placed_corpora
from book._code.trial_board import TrialBoard


def paper_mean(setting: str) -> float | None:
    return whole_mean(paper_scores("seqcls", "encoder", setting)[1].values())


def batch_figure(board: Board, system: SystemKey) -> float | None:
    own = board.in_dataset(system, board.corpora)
    return interval(own, "batch_weighted_f1").value if own else None


def findings(board: Board, taggers: TaggingBoard, trials: TrialBoard) -> Html:
    """Each is a question and its figures, so it stays true whatever the records say."""
    model = short_name(ENCODER.model)
    placed = board.columns(DISTANCE)
    linker, pooled, left_out = trials.main(STRUCTURE, subset=WHOLE), *trials.transfer_pair()
    (last,) = trials.lines(POOLED, "unseen")
    audited = trials.main(AUDIT, WAY[-1])
    answers = {
        "How well can a small model name a relation?": (
            "On the corpus it was trained on, {model} has a mean macro-F1 of {}, and TF-IDF has {}. ARIES reports {} "
            "for a larger model, under another split.",
            [board.mean_in_dataset(ENCODER), board.mean_in_dataset(TFIDF), paper_mean("ID")],
        ),
        "Does it transfer?": (
            "On the other corpora it has {}, where always answering “neutral” has {}. ARIES reports {}.",
            [board.mean_cross_dataset(ENCODER), board.mean_cross_dataset(MAJORITY), paper_mean("CD")],
        ),
        "How much is position?": (
            "A rule that reads no words, only the distance between two units, has {} where {model} has {}. With "
            "neutral pairs matched for distance, they have {} and {}.",
            [
                whole_mean(board.score(system, name, name, subset) for name in placed)
                for subset in ("test", "matched")
                for system in (DISTANCE, ENCODER)
            ],
        ),
        "Does the protocol explain the distance to ARIES?": (
            f"On {len(audited.corpora)} corpora, {audited.name} is {{}} points under ARIES's larger model. With a "
            "split by pair, all the training pairs and no class weights, it is {} points under.",
            unexplained_points(audited)[:2],
        ),
        "How much is the scoring?": (
            "Summed up as weighted F1 per batch, the predictions that have {} have {}. Always answering “neutral” "
            "then has {}.",
            [board.mean_in_dataset(ENCODER), batch_figure(board, ENCODER), batch_figure(board, MAJORITY)],
        ),
        "What is left in a whole document?": (
            f"With {linker.name}, a link F1 of {{}} on the benchmark's pairs becomes {{}}. Trained for documents, "
            "and with position, it reaches {}.",
            [link_f1(linker, BENCHMARK, "test"), link_f1(linker, BENCHMARK), link_f1(linker, PLAIN)],
        ),
        "Can one system serve every corpus?": (
            f"Light heads over a frozen {pooled.name} have {{}} when trained on all eight, and {{}} on a corpus that "
            "was left out. From the two texts alone, without position or context, they have {} and {}. With "
            "neutral pairs matched for distance, the left-out system has {} with context and {} without.",
            [mean_score(line, view) for view in (PLAIN, TEXT_ONLY) for line in (pooled, left_out)]
            + [mean_score(left_out, view, "matched", placed_corpora(left_out)) for view in (PLAIN, TEXT_ONLY)],
        ),
        "Does that hold on text that no choice has met?": (
            "Scored once on mtc2, whose genre is mtc's, the system trained on all eight has {}, or {} from the two "
            "texts alone.",
            [mean_score(last, view) for view in (PLAIN, TEXT_ONLY)],
        ),
        "How well can components be found in running text?": (
            "Joshi et al.'s tagger has a mean span F1 of {} here; they report {}. On named entities, from as many "
            "words, it has {}.",
            [
                taggers.best_mean(STL),
                whole_mean(joshi_scores("span_f1", STL).values()),
                taggers.score(SystemKey(STL, LADDER[-1]), CONLL),
            ],
        ),
        "Does fine-tuning the encoder help?": (
            "It gives a mean span F1 of {}, where frozen embeddings give {}.",
            [taggers.best_mean(FINETUNE), taggers.best_mean(STL)],
        ),
        "Does the choice of score matter?": (
            "The predictions that have {} by spans have {} by tags. "
            + "Of {} comparisons of two taggers, the scores decide {} differently, {} of them beyond noise.".format(
                *reversal_counts(taggers.points())
            ),
            [taggers.best_mean(STL), taggers.best_mean(STL, "tag_f1")],
        ),
    }
    items = []
    for question, (answer, values) in answers.items():
        text = "This was not run in full." if None in values else answer.format(*map(percent, values), model=model)
        items.append(f"<li><strong>{question}</strong> {escape(text)}</li>")
    return Html(f'<ul class="study-findings">{"".join(items)}</ul>')


def headline_plot(board: Board, taggers: TaggingBoard) -> Picture:
    systems = {"majority class": MAJORITY, "distance alone": DISTANCE, "TF-IDF": TFIDF, "distilroberta-base": ENCODER}
    relations: Scores = {
        name: (board.mean_in_dataset(own), board.mean_cross_dataset(own)) for name, own in systems.items()
    }
    relations["ARIES's figures\n(RoBERTa-large)"] = paper_mean("ID"), paper_mean("CD")
    components: Scores = {
        name: (whole_mean(own.scores["span_f1"] for own in cell), whole_mean(own.scores["tag_f1"] for own in cell))
        for name, cell in zip(taggers.corpora, taggers.best_cells(STL), strict=True)
    }
    figure = Figure(figsize=(6.4, 6.2), layout="constrained")
    upper, lower = figure.subplots(2)
    sides = ("on its own corpus", "on the others"), ("by spans", "by tags")
    draw_dumbbells(upper, relations, sides[0], "Relations: one model, two kinds of test", "mean macro-F1 (%)")
    draw_dumbbells(lower, components, sides[1], "Components: one prediction, two scores", "F1 (%)")
    alt = f"{describe_dumbbells(relations, sides[0])} {describe_dumbbells(components, sides[1])}"
    caption = (
        f"Test scores, {board.profile} profile. ARIES's row is quoted from its paper, and differs in model, training "
        "size and split. The distance row leaves out amp. Below, each corpus's best single-task tagger."
    )
    return Picture(figure, f"Two dot plots. {alt}", caption)
