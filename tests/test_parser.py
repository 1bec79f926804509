"""The parser: its decoding against brute force, and a tiny one that is trained, saved and asked."""

import random
from dataclasses import replace

import networkx as nx
import pytest

from aries_lib.errors import AriesError
from aries_lib.relations import load_pairs
from aries_lib.structures import ParserCorpus, ParserSettings
from aries_lib.structures.decoding import forest
from aries_lib.structures.neural import build_parser, fit_parser, load_parser, parse_texts, parse_units

CORPUS = ParserCorpus.from_pairs(load_pairs("sample-town"))
SETTINGS = ParserSettings(epochs=12, learning_rate=3e-3, head_learning_rate=3e-3, batch_tokens=100, frozen_layers=0)


def ends(document):
    return {(link.premise, link.conclusion) for link in document.links}


@pytest.fixture(scope="module")
def parser(tiny_models):
    trained = build_parser(tiny_models["roberta"], [CORPUS], SETTINGS, device="cpu")
    fit_parser(trained, [CORPUS], 1)
    return trained


def test_a_forest_keeps_each_link_that_leaves_it_one():
    draws = random.Random(1)
    for _ in range(200):
        offered = list(dict.fromkeys((draws.randrange(7), draws.randrange(7)) for _ in range(15)))
        kept = []
        for premise, conclusion in offered:
            if nx.is_branching(nx.DiGraph([(end, start) for start, end in [*kept, (premise, conclusion)]])):
                kept.append((premise, conclusion))
        assert forest(offered) == kept


def test_it_learns_its_training_documents_without_a_look_at_their_links(parser):
    blank = [
        replace(document, links=(), units=tuple(replace(unit, kind="?") for unit in document.units))
        for document in CORPUS.train
    ]
    found = list(parse_units(parser, blank))
    assert found == list(parse_units(parser, CORPUS.train))
    right = sum(len(ends(graph) & ends(gold)) for graph, gold in zip(found, CORPUS.train, strict=True))
    assert 2 * right / sum(len(document.links) for document in [*found, *CORPUS.train]) > 0.7


def test_a_saved_parser_gives_the_same_graphs_for_texts_of_any_length(parser, tmp_path):
    long = "\n".join(document.text for document in CORPUS.train * 3)
    texts = [("empty", ""), ("blank", " \n"), ("one", CORPUS.train[0].text), ("long", long)]
    graphs = list(parse_texts(parser, texts))
    parser.save(tmp_path / "parser.safetensors")
    assert list(parse_texts(load_parser(tmp_path / "parser.safetensors", "cpu"), texts[::-1])) == graphs[::-1]
    assert [bool(graph.units) for graph in graphs] == [False, False, True, True]
    assert graphs[-1].units[-1].spans[0][0] > 0.9 * len(long)
    for unit in graphs[-1].units:
        ((start, end),) = unit.spans
        assert unit.text == " ".join(long[start:end].split())


def test_a_split_by_pair_is_refused_since_it_would_show_the_test_links():
    with pytest.raises(AriesError, match="Split it by document"):
        ParserCorpus.from_pairs(load_pairs("sample-town", "pair"))
