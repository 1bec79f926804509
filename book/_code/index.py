"""The first page: the figure that sums up the study."""

from matplotlib.figure import Figure

from aries_lib.components.settings import STL
from book._code.board import Board
from book._code.papers import CROSS_DATASET, IN_DATASET, aries_encoder_mean
from book._code.plots import Plot, draw_dumbbells
from book._code.relations import DISTANCE, ENCODER, MAJORITY, TFIDF, measure_in
from book._code.taggers import best_by_corpus


def headline_plot(relations: Board, components: Board) -> Plot:
    systems = {
        "always “neutral”": MAJORITY,
        "distance alone": DISTANCE,
        "counting words": TFIDF,
        f"our small model\n({ENCODER.name})": ENCODER,
    }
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
        end_names=("same kind of text", "other kinds"),
        title="Naming relations",
        unit="mean F1 (%)",
    )
    lower_in_words = draw_dumbbells(
        lower,
        component_scores,
        end_names=("by whole statements", "by words"),
        title="Finding statements",
        unit="F1 (%)",
    )
    caption = (
        "Test scores. ARIES's row is quoted from its paper, and is of a larger model under other "
        "conditions. The lower plot has a row for each of six collections of texts."
    )
    return Plot(figure, f"Two dot plots. {upper_in_words} {lower_in_words}", caption)
