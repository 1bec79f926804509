"""The first page: the numbers of its findings, and one figure."""

from statistics import mean

from matplotlib.figure import Figure

from aries_lib.components.settings import FINETUNE, STL
from aries_lib.corpora.registry import CONLL
from aries_lib.relations.views import TEXT_ONLY
from book._code.board import Board, SystemKey
from book._code.markup import InlineText, InlineValues, percent
from book._code.papers import CROSS_DATASET, IN_DATASET, aries_encoder_mean, joshi_scores
from book._code.plots import Plot, draw_dumbbells
from book._code.relations import DISTANCE, ENCODER, MAJORITY, TFIDF, measure_in
from book._code.taggers import BY_SENTENCE, TOP_RUNG, best_by_corpus, best_overall, with_sentence_counts


def papers_scores() -> InlineValues:
    """ARIES's encoder `within` a corpus and `across` corpora, and the span F1 of Joshi et al.'s `tagger`."""
    return InlineValues(
        within=percent(aries_encoder_mean(setting=IN_DATASET)),
        across=percent(aries_encoder_mean(setting=CROSS_DATASET)),
        tagger=percent(mean(joshi_scores("span_f1", STL).values())),
    )


def weighted_per_batch(relations: Board, system: SystemKey) -> InlineText:
    return percent(relations.measure(system).mean("batch_weighted_f1"))


def view_scores(transfer: Board, system: SystemKey) -> InlineValues:
    """A transferring system's mean macro-F1 with the document and without, on the test splits and the matched sets."""
    return InlineValues(
        model=system.name,
        with_context=percent(transfer.measure(system).mean()),
        text_only=percent(transfer.measure(system, trial=TEXT_ONLY).mean()),
        matched_with_context=percent(transfer.measure(system, subset="matched").mean()),
        matched_text_only=percent(transfer.measure(system, subset="matched", trial=TEXT_ONLY).mean()),
    )


def tagger_scores(components: Board) -> InlineValues:
    """The means of the best frozen and fine-tuned taggers, and the top rung's span F1 on named entities."""
    frozen = best_overall(components, STL)
    return InlineValues(
        by_spans=percent(frozen.mean("span_f1")),
        by_sentence=percent(with_sentence_counts(frozen).mean(BY_SENTENCE)),
        by_tags=percent(frozen.mean("tag_f1")),
        named_entities=percent(components.measure(TOP_RUNG, CONLL).mean()),
        fine_tuned=percent(best_overall(components, FINETUNE).mean()),
    )


def headline_plot(relations: Board, components: Board) -> Plot:
    systems = {"majority class": MAJORITY, "distance alone": DISTANCE, "TF-IDF": TFIDF, ENCODER.name: ENCODER}
    relation_scores = {
        name: (relations.measure(system).mean(), measure_in(relations, system, "cross-dataset").mean())
        for name, system in systems.items()
    }
    relation_scores["ARIES's figures\n(RoBERTa-large)"] = (
        aries_encoder_mean(setting=IN_DATASET),
        aries_encoder_mean(setting=CROSS_DATASET),
    )
    component_scores = {
        corpus: (best.mean("span_f1"), best.mean("tag_f1")) for corpus, best in best_by_corpus(components, STL).items()
    }
    figure = Figure(figsize=(6.4, 6.2), layout="constrained")
    upper, lower = figure.subplots(2)
    upper_in_words = draw_dumbbells(
        upper,
        relation_scores,
        end_names=("on its own corpus", "on the others"),
        title="Relations: one model, two kinds of test",
        unit="mean macro-F1 (%)",
    )
    lower_in_words = draw_dumbbells(
        lower,
        component_scores,
        end_names=("by spans", "by tags"),
        title="Components: one prediction, two scores",
        unit="F1 (%)",
    )
    caption = (
        f"Test scores, {relations.label} profile. ARIES's row is quoted from its paper, and differs in model, training "
        "size and split. The distance row leaves out amp. Below, each corpus's best single-task tagger."
    )
    return Plot(figure, f"Two dot plots. {upper_in_words} {lower_in_words}", caption)
