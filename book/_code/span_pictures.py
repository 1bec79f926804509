"""Gold and predicted spans, drawn on their words."""

from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path

from aries_lib.components.settings import STL
from aries_lib.io.reading import read_json
from aries_lib.metrics import score_spans
from aries_lib.metrics.spans import Span, find_spans, span_tags
from book._code.markup import Html, Paragraph, percent
from book._code.tagging_board import TaggingBoard

QUOTE = Path(__file__).with_name("quote.json")
_STYLES = 4


def marked(sentence: str) -> tuple[list[str], list[str]]:
    """Words and tags, from text in which a span is written as [Type some words ]."""
    words: list[str] = []
    spans = []
    for word in sentence.split():
        if word.startswith("["):
            spans.append(Span(len(words), 0, word[1:]))
        elif word == "]":
            spans[-1] = spans[-1]._replace(end=len(words))
        else:
            words.append(word)
    return words, span_tags(spans, len(words))


def spans_picture(
    words: Sequence[str], gold: Sequence[str], systems: Mapping[str, Sequence[str]], caption: str
) -> Html:
    """A row for the gold spans, and one for each system with its scores. A span's type is written on it."""
    types = list(dict.fromkeys(span.type for tags in (gold, *systems.values()) for span in find_spans(tags)))

    def line(tags: Sequence[str]) -> str:
        shown = list(map(escape, words))
        for start, end, kind in find_spans(tags):
            shown[start] = f'<mark class="type-{types.index(kind) % _STYLES}"><b>{escape(kind)}</b> {shown[start]}'
            shown[end - 1] += "</mark>"
        return " ".join(shown)

    rows = [f"<dt>gold</dt><dd>{line(gold)}</dd>"]
    for name, tags in systems.items():
        scores = score_spans([gold], [tags])
        note = f"span F1 {percent(scores['span_f1'])}, tag F1 {percent(scores['tag_f1'])}"
        rows.append(f"<dt>{escape(name)}<small>{note}</small></dt><dd>{line(tags)}</dd>")
    return Html(
        f'<figure class="study-spans"><dl>{"".join(rows)}</dl><figcaption>{escape(caption)}</figcaption></figure>'
    )


def marked_picture(gold: str, systems: Mapping[str, str], caption: str) -> Html:
    return spans_picture(*marked(gold), {name: marked(own)[1] for name, own in systems.items()}, caption)


def quoted_picture(board: TaggingBoard) -> Html | Paragraph:
    """The one quoted passage, under the spans that the records hold for it."""
    quote = read_json(QUOTE)
    words, gold = marked(quote["text"])
    start, systems = quote["start"], {}
    for system in (own for own in board.systems if own.task == STL):
        for evaluation in board.cell(system, quote["corpus"])[:1]:
            if evaluation.words == quote["words"]:
                inside = [own for own in evaluation.spans() if start <= own.start < start + len(words)]
                shifted = [Span(own.start - start, own.end - start, own.type) for own in inside]
                systems[system.model] = span_tags(shifted, len(words))
    if not systems:
        return Paragraph(f"No single-task tagger was run on {quote['corpus']} in these results.")
    return spans_picture(words, gold, systems, quote["credit"])
