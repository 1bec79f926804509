import json
from dataclasses import replace

import numpy as np
import pytest
from helpers import PROJECT, write
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support

from aries_lib.corpora import Document, Link, Unit
from aries_lib.errors import AriesError
from aries_lib.metrics import Evaluation, LinkEvaluation, SpanEvaluation, interval, paired_test, score_relations
from aries_lib.metrics.evaluation import evaluate_labels
from aries_lib.metrics.intervals import confusion_interval
from aries_lib.metrics.span_evaluation import evaluate_spans
from aries_lib.metrics.table import LINK_METRICS, PAIR_METRICS, SPAN_METRICS, ratio
from aries_lib.relations.structures import evaluate_links
from aries_lib.study.records import read_record

THREE = ("inference", "conflict", "neutral")


def evaluation(gold, predicted, documents, corpus_classes=THREE, system_classes=THREE):
    return evaluate_labels(
        "x",
        "test",
        ids=list(map(str, range(len(gold)))),
        documents=list(map(str, documents)),
        gold=list(gold),
        predicted=list(predicted),
        corpus_classes=corpus_classes,
        system_classes=system_classes,
    )


def noisy(rng, gold, wrong):
    return np.where(rng.random(len(gold)) < wrong, rng.choice(THREE, len(gold)), gold)


@given(st.data(), st.sampled_from([THREE, ("inference", "neutral")]))
def test_scores_agree_with_scikit_learn(data, classes):
    rows = data.draw(st.lists(st.tuples(st.sampled_from(classes), st.sampled_from(THREE)), min_size=1))
    gold, predicted = zip(*rows, strict=True)
    scores = score_relations(gold, predicted, classes)
    theirs = precision_recall_fscore_support(gold, predicted, labels=classes, zero_division=0)
    for name, values in zip(("precision", "recall", "f1"), theirs, strict=False):
        assert [scores[f"{name}_{label}"] for label in classes] == pytest.approx(values)
        assert scores[f"macro_{name}"] == pytest.approx(values.mean())


def test_either_side_being_binary_collapses_both():
    binary = ("related", "neutral")
    on_amp = evaluation(["related", "neutral"], ["conflict", "neutral"], "ab", corpus_classes=binary)
    from_amp = evaluation(["conflict", "neutral"], ["related", "neutral"], "ab", system_classes=binary)
    for scored in (on_amp, from_amp):
        assert (scored.collapsed, scored.classes, scored.scores["macro_f1"]) == (True, binary, 1)
    assert on_amp.predicted == "cn"


def test_the_interval_agrees_with_scipys_bootstrap_of_documents():
    rng = np.random.default_rng(0)
    gold, documents = rng.choice(3, (30, 20)), np.repeat(range(30), 20)
    # Whole documents are easy or hard, so resampling pairs would give half the width.
    predicted = np.where(rng.random((30, 1)) < 0.5, gold, rng.choice(3, (30, 20)))
    ours = interval([evaluation(np.array(THREE)[gold.ravel()], np.array(THREE)[predicted.ravel()], documents)])

    def macro_f1(picked):
        return f1_score(gold[picked].ravel(), predicted[picked].ravel(), average="macro")

    theirs = stats.bootstrap([np.arange(30)], macro_f1, n_resamples=1000, method="percentile", rng=rng)
    assert ours.value == pytest.approx(macro_f1(np.arange(30)))
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs.confidence_interval), abs=0.02)


def test_the_paired_test_finds_a_real_difference_and_seldom_a_false_one():
    rng = np.random.default_rng(1)
    gold, documents = rng.choice(THREE, 400), np.repeat(range(40), 10)

    def system(wrong):
        return [evaluation(gold, noisy(rng, gold, wrong), documents)]

    better = paired_test(system(0.2), system(0.6))
    assert better.low > 0
    assert better.p_value < 0.01
    assert sum(paired_test(system(0.5), system(0.5)).p_value < 0.05 for _ in range(60)) <= 8
    same = system(0.5)
    assert vars(paired_test(same, same)) == {"value": 0, "low": 0, "high": 0, "p_value": 1}


def test_systems_scored_on_other_pairs_cannot_be_paired():
    with pytest.raises(AriesError, match="same data"):
        paired_test([evaluation(THREE, THREE, "abc")], [evaluation(THREE[:2], THREE[:2], "ab")])


def test_the_interval_for_very_many_documents_is_the_bootstraps(monkeypatch):
    counts = np.random.RandomState(0).poisson([[2, 0.2, 1], [0.1, 0.3, 0.2], [1, 0.1, 5]], (3000, 3, 3))
    exact = confusion_interval("0" * 16, counts, THREE)
    monkeypatch.setattr("aries_lib.metrics.intervals.MOST_RESAMPLED", 10)
    assert vars(confusion_interval("0" * 16, counts, THREE)) == pytest.approx(vars(exact), abs=0.001)


@pytest.mark.parametrize("sizes", [[200], [190, 4, 3, 2, 1], [100, 100]], ids=str)
def test_documents_that_cannot_be_resampled_give_way_to_pairs(sizes):
    rng = np.random.default_rng(0)
    gold, documents = rng.choice(THREE, 200), np.repeat(range(len(sizes)), sizes)
    first, second = noisy(rng, gold, 0.5), noisy(rng, gold, 0.5)
    grouped, ungrouped = (
        [[evaluation(gold, predicted, groups)] for predicted in (first, second)] for groups in (documents, range(200))
    )
    estimate = interval(grouped[0])
    assert estimate == interval(ungrouped[0])
    assert estimate.high - estimate.low > 0.1
    assert paired_test(*grouped).p_value > 0.05


@pytest.mark.parametrize(
    ("predicted", "system_classes", "message"),
    [
        (["inference", "related", "conflict"], THREE, r"prediction 2 \(for the pair '1'\): 'related' stands among"),
        (["related", "related", "conflict"], ("related", "neutral"), "prediction 3 .*'conflict' stands among"),
        (["neutral", "related", "neutral"], THREE, "prediction 2 .*not among the system's classes"),
        (THREE, (*THREE, "related"), "class 4: 'related'"),
        (["related", "maybe", "neutral"], ("related", "neutral"), "prediction 2 .*unknown label 'maybe'"),
    ],
)
def test_nothing_slips_into_the_two_class_task(predicted, system_classes, message):
    with pytest.raises(AriesError, match=message):
        evaluation(THREE, predicted, "abc", system_classes=system_classes)


def test_one_entry_adds_a_metric_for_pairs_and_leaves_the_stored_scores(monkeypatch):
    monkeypatch.setitem(
        PAIR_METRICS, "accuracy", lambda pairs: ratio(pairs.confusion.trace(0, 1, 2), pairs.confusion.sum((1, 2)))
    )
    rng = np.random.default_rng(0)
    gold, documents = rng.choice(THREE, 200), np.repeat(range(20), 10)
    good, poor = noisy(rng, gold, 0.2), noisy(rng, gold, 0.7)
    first, second = evaluation(gold, good, documents), evaluation(gold, poor, documents)
    assert first.score("accuracy") == interval([first], "accuracy").value == pytest.approx(accuracy_score(gold, good))
    gap = paired_test([first], [second], "accuracy")
    assert 0 < gap.low < gap.value == pytest.approx(accuracy_score(gold, good) - accuracy_score(gold, poor))
    assert "accuracy" not in first.scores
    with pytest.raises(AriesError, match="Did you mean 'accuracy'"):
        interval([first], "acuracy")
    with pytest.raises(AriesError, match="no f1_related here"):
        interval([first], "f1_related")


def test_one_entry_adds_a_metric_for_spans_or_links(monkeypatch):
    for table in (SPAN_METRICS, LINK_METRICS):
        monkeypatch.setitem(table, "surplus", lambda totals: totals.predicted - totals.gold)
    spans = evaluate_spans("x", "test", ["a"], [["w"] * 3], [["B-X", "O", "O"]], [["B-X", "B-X", "S-X"]])
    assert interval([spans], "surplus").value == 2

    units = tuple(Unit(str(place), "text", ((place, place + 1),)) for place in range(12))
    gold = Document("d", "x" * 12, units, (Link("1", "0", "conflict"),))
    beyond_the_window = replace(gold, links=(*gold.links, Link("11", "0", "inference")))
    assert interval([evaluate_links("x", [gold], [beyond_the_window])], "surplus").value == 1


def raised(*keys, by=0.01):
    def change(values):
        for key in keys[:-1]:
            values = values[next(iter(values)) if key is None else key]
        values[keys[-1]] += by

    return change


def rewritten(old, new):
    return lambda values: values.update(predicted=values["predicted"].replace(old, new, 1))


PAIRS, SPANS, LINKS = (
    "relations/cpu/baseline-tfidf-mtc-*",
    "components/cpu/stl-*-essays*",
    "audit/cpu/structure-*-mtc-*",
)


@pytest.mark.parametrize(
    ("pattern", "change", "message"),
    [
        (PAIRS, raised("scores", "macro_f1"), "macro_f1 as .*, but the counts give"),
        (PAIRS, raised("scores", "recall_conflict", by=float("nan")), "recall_conflict as nan"),
        (PAIRS, lambda values: values["scores"].update(accuracy=1), "accuracy, which the counts do not give"),
        (PAIRS, lambda values: values["scores"].pop("macro_f1"), "lacks macro_f1"),
        (PAIRS, rewritten("n", "c"), "different numbers of some label"),
        (PAIRS, lambda values: values.update(collapsed=True), "collapsed contradicts"),
        (SPANS, raised("scores", "span_f1"), "span_f1 as"),
        (SPANS, raised("scores", "tag_f1_without_o"), "tag_f1_without_o as"),
        (SPANS, raised("scores", "overlap_f1"), "overlap_f1 contradicts"),
        (SPANS, raised("types", None, "span_f1"), "the type '.*' has span_f1"),
        (SPANS, raised("errors", "missed", by=1), "errors contradicts"),
        (SPANS, rewritten(",0 ", ",1 "), "the type"),
        (LINKS, raised("scores", "link_f1"), "link_f1 as"),
        (LINKS, rewritten("i", "n"), "different numbers of links"),
    ],
)
def test_a_record_that_contradicts_its_counts_is_refused(tmp_path, pattern, change, message):
    path = min((PROJECT / "results").glob(pattern))
    read_record(path)
    values = json.loads(path.read_text("utf-8"))
    scored = [values] if "evaluations" in values else values["trials"]
    evaluations = [evaluation for part in scored for evaluation in part["evaluations"]]
    changed = next(evaluation for evaluation in evaluations if ("beyond" in evaluation) == (pattern == LINKS))
    change(changed)
    with pytest.raises(ValueError, match=message):
        {PAIRS: Evaluation, SPANS: SpanEvaluation, LINKS: LinkEvaluation}[pattern].model_validate(changed)
    with pytest.raises(AriesError, match=r"changed\.json is damaged"):
        read_record(write(tmp_path / "changed.json", json.dumps(values)))
