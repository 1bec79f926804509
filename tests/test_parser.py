"""The parser: its decoding against brute force, and a tiny one that is trained, saved and asked."""

import random
import textwrap
from dataclasses import replace

import networkx as nx
import pytest
import torch
from helpers import real_documents

from aries_lib.audit.whole import whole_documents
from aries_lib.corpora import Document, Link, Unit, load_documents
from aries_lib.corpora.forests import forest
from aries_lib.errors import AriesError
from aries_lib.figures.explaining import commonest_link_mistake
from aries_lib.relations import load_pairs
from aries_lib.relations.data import build_pairs
from aries_lib.relations.document_splits import FULLY_LINKED, split_documents
from aries_lib.structures import ParserCorpus, ParserSettings
from aries_lib.structures.adapting import starting_parser
from aries_lib.structures.neural import (
    Parser,
    build_parser,
    evaluate_parser,
    fit_parser,
    load_parser,
    parse_texts,
    parse_units,
)
from aries_lib.studies import ParserStudy
from aries_lib.study import start_run
from aries_lib.study.profiles import expand, load_profile, select
from aries_lib.study.records import read_record
from aries_lib.study.resolver import resolve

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


@pytest.fixture(scope="module")
def with_unlinked():
    """sample-town, other documents without their links, and an unlinked excerpt of each of its own."""
    town = load_documents("sample-town")
    others = [replace(document, id=f"other {document.id}", links=()) for document in load_documents("sample-health")]
    excerpts = [
        replace(each, id=f"part {each.id}", text=each.text + " ", units=each.units[:2], links=()) for each in town
    ]
    return build_pairs("sample-town", [*town, *others, *excerpts])


def test_a_document_without_links_has_one_split_and_stays_with_its_text(with_unlinked):
    ids = {split: [each.id for each in split_documents(with_unlinked, split)] for split in ("train", "dev", "test")}
    assert sorted(name for names in ids.values() for name in names) == sorted(with_unlinked.documents)
    for split, names in ids.items():
        linked = set(with_unlinked.part(split)["document"])
        assert {name.removeprefix("part ") for name in names if name.startswith("part ")} == linked
    assert [each.id for each in ParserCorpus.from_pairs(with_unlinked).train] == ids["train"]
    assert [each.id for each in whole_documents(with_unlinked, "test", 10**6)] == ids["test"]


def test_links_that_are_found_in_a_document_without_any_count_against_link_f1(parser, with_unlinked):
    run = start_run("parse", {"profile": "quick", "train": "sample-town", "tests": "sample-town"})
    before = evaluate_parser(parser, run)[-1]
    after = evaluate_parser(parser, replace(run, corpora={"sample-town": with_unlinked}))[-1]
    assert len(after.counts) == len(split_documents(with_unlinked, "test")) > 2 * len(before.counts)
    assert after.scores["link_recall"] == before.scores["link_recall"]
    assert after.scores["link_f1"] < before.scores["link_f1"]


@pytest.mark.parametrize(("train", "test"), [("mine", "sample-town"), ("sample-town", "mine")])
def test_an_unlinked_copy_in_another_corpus_is_kept_out_of_one_side(train, test):
    town = load_pairs("sample-town")
    copies = [replace(document, id=f"copy {document.id}", links=()) for document in town.documents.values()]
    corpora = {"sample-town": town, "mine": build_pairs("mine", [*load_documents("sample-health"), *copies])}

    def shared_texts(corpora):
        learnt = ParserCorpus.from_pairs(corpora[train])
        tested = split_documents(corpora[test], "test")
        return {each.text for each in [*learnt.train, *learnt.dev]} & {each.text for each in tested}

    parameters = resolve("parse", {}).model_copy(update={"train": train, "tests": (test,)})
    kept = ParserStudy().kept_apart(corpora, parameters)
    assert (shared_texts(kept), kept["sample-town"]) == (set(), town)
    assert kept["mine"].notes[-1].endswith(f"the same text: {len(shared_texts(corpora))} documents.")


@pytest.mark.parametrize(
    ("train", "tests", "split", "version"),
    [
        ("cdcp", "cdcp", "document", 2),
        ("cdcp", "cdcp", "official", 1),
        ("aaec", "aaec,cdcp", "document", 1),
        ("aaec,mtc", "cdcp", "document", 2),
        (".", ".", "document", 2),
    ],
)
def test_only_a_run_that_may_meet_a_document_without_links_has_the_later_version(train, tests, split, version):
    chosen = {"train": train, "tests": tuple(tests.split(",")), "split": split}
    assert ParserStudy().method_version(resolve("parse", {}).model_copy(update=chosen)) == version


@pytest.mark.parametrize("name", FULLY_LINKED)
def test_the_corpora_whose_runs_keep_their_version_have_a_link_in_every_document(name):
    assert all(document.links for document in real_documents(name))


class LowerCased(Parser):
    def read(self, text, units):
        return replace(super().read(text.lower(), units), text=text)


class MaxPooled(Parser):
    def add_heads(self, width):
        super().add_heads(width)
        self.unit_layer = torch.nn.Linear(width, self.unit_layer.out_features)

    def pool(self, states, bounds):
        return torch.stack([states[first:end].amax(0) for first, end in bounds])


class Sharper(Parser):
    def pair_scores(self, roles, cues, block):
        link_logits, pair_logits = super().pair_scores(roles, cues, block)
        return 2 * link_logits, pair_logits


class Unweighted(Parser):
    def loss(self, outputs, gold, label_weights):
        return super().loss(outputs, gold, torch.ones_like(label_weights))


@pytest.mark.parametrize("own", [LowerCased, MaxPooled, Sharper, Unweighted])
def test_an_override_changes_what_is_learnt_and_reopens_with_its_class(own, tiny_models, tmp_path):
    few, settings = [replace(CORPUS, train=CORPUS.train[:3])], ParserSettings(epochs=1, frozen_layers=0)
    plain, changed = (build_parser(tiny_models["roberta"], few, settings, 1, "cpu", kind) for kind in (None, own))
    assert fit_parser(plain, few)[0]["train_loss"] != fit_parser(changed, few)[0]["train_loss"]
    path = tmp_path / "parser.safetensors"
    changed.save(path)
    reopened = load_parser(path, "cpu", None if own is Unweighted else own)
    assert (reopened.score_units(CORPUS.dev[0]).link_chances == changed.score_units(CORPUS.dev[0]).link_chances).all()
    if own is not Unweighted:
        with pytest.raises(AriesError, match="Give that very class"):
            load_parser(path, "cpu")


def test_the_input_that_is_shown_is_the_text_between_control_tokens(parser):
    assert parser.input_texts(CORPUS.train[0]) == [f"<s>{CORPUS.train[0].text}</s>"]


@pytest.mark.parametrize(
    ("links", "said"),
    [
        ([("b", "a", "inference")], "Every link is right"),
        ([("b", "a", "conflict")], "1 of 1, is a link with the wrong label"),
        ([("b", "c", "inference")], "predicted: inference to “C”"),
        ([("a", "b", "inference"), ("c", "b", "inference")], "2 of 3, is a unit with a link too many"),
    ],
)
def test_the_mistake_that_is_shown_is_of_the_commonest_kind(links, said):
    gold = Document("d", None, tuple(Unit(name, name.upper()) for name in "abc"), (Link("b", "a", "inference"),))
    assert said in commonest_link_mistake([gold], [replace(gold, links=tuple(Link(*link) for link in links))])


def test_its_graphs_keep_the_rules_of_the_training_graphs(parser):
    grammar = parser.decoding().grammar
    broken = [document.text.replace(" the ", "\n\nThe ") for document in CORPUS.train]
    graphs = list(parse_texts(parser, [(str(number), text) for number, text in enumerate(broken)]))
    assert sum(len(graph.links) for graph in graphs) > len(graphs)
    for graph in graphs:
        kinds = {unit.id: unit.kind for unit in graph.units}
        assert all(kinds[link.conclusion] in grammar.conclusions[kinds[link.premise]] for link in graph.links)
        assert not any("\n" in graph.text[slice(*unit.spans[0])] for unit in graph.units)


def test_a_text_that_is_wrapped_to_a_width_has_the_same_graph(parser):
    text = " ".join(CORPUS.train[0].text.split())
    wrapped = textwrap.fill(text, 60, break_on_hyphens=False)
    plain, found = parse_texts(parser, [("essay", text), ("essay", wrapped)])
    assert found == replace(plain, text=wrapped)
    assert found.links


@pytest.fixture
def going_on(parser, tmp_path):
    """The run on a corpus that starts from the parser of sample-town."""
    parser.save(tmp_path / "parser.safetensors")
    given = {"model": parser.name, "start_from": str(tmp_path), "frozen_layers": 0, "device": "cpu"}
    return lambda corpus, **more: start_run("parse", given | {"train": corpus} | more)


def test_a_run_goes_on_from_a_trained_parser_and_is_known_by_its_weights(parser, going_on, tmp_path):
    run = going_on("sample-health")
    started = starting_parser(run)
    assert torch.equal(started.pair_layer.weight, parser.pair_layer.weight)
    assert started.learnt == parser.learnt > set()
    started.save(tmp_path / "parser.safetensors")
    assert going_on("sample-health").weights_file != run.weights_file


def test_a_run_finds_the_weights_of_an_earlier_one_by_its_profile(parser, going_on, tmp_path):
    def earlier(corpus):
        run = going_on(corpus, start_from="", results=str(tmp_path / "runs"))
        run.save([], parser, [{"epoch": 1, "dev_score": 0.5}])
        return run

    first = earlier("sample-town")
    given = {"start_from": first.parameters.label, "results": str(tmp_path / "runs")}
    assert starting_parser(going_on("sample-health", **given)).learnt == parser.learnt
    with pytest.raises(AriesError, match=r"has no weights from a run of .* and seed 2\. Make that run first"):
        going_on("sample-health", seed=2, **given)
    earlier("sample-school")
    with pytest.raises(AriesError, match="2 runs are of"):
        going_on("sample-health", **given)


def test_a_smaller_share_of_labelled_text_lies_within_a_larger_one(parser, tmp_path):
    runs = [start_run("parse", {"labelled_percent": percent, "results": str(tmp_path)}) for percent in (10, 50, 100)]
    small, half, whole = (run.parser_corpora[0] for run in runs)
    assert [(len(corpus.train), len(corpus.dev)) for corpus in (small, half, whole)] == [(2, 1), (7, 1), (14, 2)]
    assert (small.train, half.train) == (half.train[:2], whole.train[:7])
    assert set(small.dev_pairs["document"]) == {small.dev[0].id}
    assert [run.parameters.variant for run in runs] == ["labelled_percent=10", "labelled_percent=50", ""]
    record = read_record(runs[0].save([], parser, [{"epoch": 1, "dev_score": 0.5}]))
    pairs = runs[0].corpora["sample-town"].pairs
    assert record.training_pairs == sum((pairs["document"] == document.id).sum() for document in small.train)


def test_a_share_without_a_link_is_refused():
    unlinked = [replace(CORPUS.train[0], links=()), *CORPUS.train[1:]]
    with pytest.raises(AriesError, match="1% of sample-town leaves no link to learn from"):
        replace(CORPUS, train=unlinked).sample(1)


def test_every_head_start_of_the_adapting_profile_is_a_run_that_never_met_its_corpus():
    starts = {
        run.parameters.model: run.parameters for run in select(expand(load_profile("new-genres")), ["task=parse"])
    }
    runs = [run.parameters for run in select(expand(load_profile("adapting")), ["task=parse"])]
    distinct = {(run.train, run.labelled_percent, run.settings.start_from, run.seed) for run in runs}
    assert len(distinct) == len(runs) == 3 * 5 * (1 + 2)  # a head start, and two seeds afresh
    for run in runs:
        start = starts[run.model]
        assert run.train in set(start.tests) - set(start.trains)
        assert run.settings.start_from in ("", start.label)
        assert run.settings.model_copy(update={"start_from": ""}) == start.settings
        assert (
            resolve("parse", run.model_dump(include={"profile", "model", "variant", "train", "tests", "seed"})) == run
        )


def test_a_run_never_starts_from_a_parser_that_learnt_its_test_documents(going_on, parser, tmp_path):
    run = going_on("sample-town")
    starting_parser(run)
    swapped = run.corpora["sample-town"].pairs.replace({"split": {"train": "test", "test": "train"}})
    with pytest.raises(AriesError, match="has learnt from test documents of sample-town"):
        starting_parser(replace(run, corpora={"sample-town": replace(run.corpora["sample-town"], pairs=swapped)}))
    with pytest.raises(AriesError, match="there is no file"):
        going_on("sample-town", start_from=str(tmp_path / "absent"))
