"""Token classification's inputs and tags."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aries_lib.corpora import Link, Unit
from aries_lib.corpora.document import build_document, lay_out
from aries_lib.pretrained.checkpoints import load_checkpoint
from aries_lib.relations import Settings, load_pairs
from aries_lib.relations.data import build_pairs
from aries_lib.relations.inputs import NO_TAG
from aries_lib.relations.windows import BEGIN, INSIDE, tokcls_examples, window


@pytest.fixture(params=["bert", "roberta", "gpt2", "t5"])
def checkpoint(request, tiny_models):
    return load_checkpoint(tiny_models[request.param])


def words(checkpoint, example, places):
    return checkpoint.tokenizer.decode([example.ids[place] for place in places]).strip().lower()


def places_of(example, *tags):
    return [place for place, tag in enumerate(example.targets) if tag in tags]


@given(st.data(), st.integers(4, 40))
def test_a_window_fits_and_shows_the_candidate(data, room):
    ends = sorted(data.draw(st.lists(st.integers(0, 120), min_size=4, max_size=4, unique=True)))
    anchor, candidate = data.draw(st.permutations([range(*ends[:2]), range(*ends[2:])]))
    shown = window(120, anchor, candidate, room)
    assert len(shown) <= room
    assert shown == sorted(set(shown) & set(range(120)))
    assert set(candidate[: room // 2]) <= set(shown)
    assert set(anchor) & set(shown)
    if ends[3] - ends[0] <= room:
        assert {*anchor, *candidate} <= set(shown)


@pytest.mark.parametrize(("premise", "conclusion"), [(500, 501), (500, 3), (2, 998)])
def test_tags_sit_on_the_conclusion_in_a_document_of_7000_words(checkpoint, premise, conclusion):
    texts = [f"sentence {number} says very little at all" for number in range(1000)]
    texts[1] = "\u200b"  # has no token in BERT, and must not shift what follows
    text, spans = lay_out((str(n), sentence) for n, sentence in enumerate(texts))
    units = [Unit(str(n), sentence, (spans[str(n)],)) for n, sentence in enumerate(texts)]
    links = [Link(str(premise), str(conclusion), "inference"), Link("0", "1", "conflict")]
    data = build_pairs("long", [build_document("d", text, units, links)])
    related = data.pairs[data.pairs["label"] != "neutral"]
    empty, example = tokcls_examples(checkpoint, data, related, Settings(max_tokens=64), training=True)
    assert len(example.ids) == len(example.targets) <= 64
    assert words(checkpoint, example, places_of(example, BEGIN, INSIDE)) == texts[conclusion]
    assert places_of(example, BEGIN) == [example.pooled[1][0]]
    assert [words(checkpoint, example, places) for places in example.pooled] == [texts[premise], texts[conclusion]]
    assert places_of(empty, BEGIN) == [empty.pooled[1][0]]


def test_the_other_direction_tags_every_premise(checkpoint):
    data = load_pairs("sample-town")
    row = data.part("train").query("label == 'inference'").iloc[:1]
    (example,) = tokcls_examples(checkpoint, data, row, Settings(tagged="premises"), training=True)
    premises = data.pairs.merge(row[["document", "conclusion_unit"]]).query("label != 'neutral'")["premise"]
    assert len(places_of(example, BEGIN)) == len(premises)
    assert words(checkpoint, example, places_of(example, BEGIN, INSIDE)) == " ".join(premises).lower()


def test_an_input_does_not_depend_on_any_link(checkpoint):
    data = load_pairs("sample-town")
    unlinked = replace(
        data,
        documents={name: replace(document, links=()) for name, document in data.documents.items()},
        pairs=data.pairs.assign(label="neutral"),
    )
    first, second = (
        [
            (e.ids, e.pooled)
            for e in tokcls_examples(checkpoint, corpus, corpus.pairs, Settings(max_tokens=40), training)
        ]
        for corpus, training in ((data, True), (unlinked, False))
    )
    assert first == second


def test_held_out_candidates_are_masked_whatever_their_label(checkpoint):
    data = load_pairs("sample-town", "pair")
    train, masked = data.part("train"), set()
    examples = tokcls_examples(checkpoint, data, train, Settings(), training=True)
    for held_out in (data.part("dev"), data.part("test"), data.matched):
        unseen = tokcls_examples(checkpoint, data, held_out, Settings(), training=False)
        for row, candidate in zip(held_out.itertuples(), unseen, strict=True):
            for index in train.index[(train["document"] == row.document) & (train["premise_unit"] == row.premise_unit)]:
                assert {examples[index].targets[place] for place in candidate.pooled[1]} == {NO_TAG}
                masked.add(row.label)
    assert masked == set(data.classes)
