import json

import pytest
from helpers import write
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import f1_score, precision_score, recall_score
from seqeval.scheme import BILOU, IOB2, IOBES
from sklearn import metrics
from typer.testing import CliRunner

from aries_lib.cli import app
from aries_lib.commands.score import read_tag_file
from aries_lib.errors import AriesError
from aries_lib.metrics import score_spans
from aries_lib.metrics.span_evaluation import evaluate_spans
from aries_lib.metrics.spans import find_spans


def tagged(prefixes, types=("-A", "-B-C")):
    """Gold and predicted sequences, which agree often enough to share spans."""
    tag = st.sampled_from(["O", *(prefix + kind for prefix in prefixes for kind in types)])
    token = st.one_of(tag.map(lambda same: (same, same)), st.tuples(tag, tag))
    sequences = st.lists(st.lists(token, min_size=1, max_size=12), min_size=1, max_size=4)
    return sequences.map(lambda rows: [[[token[side] for token in row] for row in rows] for side in (0, 1)])


def check_against_seqeval(gold, predicted, strict, **options):
    ours = score_spans(gold, predicted, strict=strict)
    for name, theirs in {"precision": precision_score, "recall": recall_score, "f1": f1_score}.items():
        assert ours[f"span_{name}"] == pytest.approx(theirs(gold, predicted, zero_division=0, **options))
    by_type = f1_score(gold, predicted, average=None, zero_division=0, **options)
    assert [scores["span_f1"] for scores in ours["types"].values()] == pytest.approx(list(by_type))


@given(st.one_of(tagged("BI"), tagged("BIES"), tagged("BI", [""])))
def test_the_default_agrees_with_seqeval(sides):
    check_against_seqeval(*sides, strict=False)


@given(st.one_of(tagged("BI"), tagged("BIES")))
def test_strict_agrees_with_seqeval(sides):
    closed = any(tag[0] in "ES" for side in sides for row in side for tag in row)
    check_against_seqeval(*sides, strict=True, mode="strict", scheme=IOBES if closed else IOB2)


@given(tagged("BILU"))
def test_bilou_agrees_with_seqeval(sides):
    """seqeval's default mode knows L and U only as E and S."""
    as_bioes = [
        [[tag[0].translate(str.maketrans("LU", "ES")) + tag[1:] for tag in row] for row in side] for side in sides
    ]
    assert score_spans(*sides) == score_spans(*as_bioes)
    assert score_spans(*sides)["span_f1"] == pytest.approx(f1_score(*as_bioes, zero_division=0))
    closed = sides != as_bioes
    check_against_seqeval(*sides, strict=True, mode="strict", scheme=BILOU if closed else IOB2)


@given(tagged("BI"))
def test_tag_f1_agrees_with_scikit_learn_and_overlap_with_brute_force(sides):
    ours = score_spans(*sides)
    gold, predicted = ([tag for row in side for tag in row] for side in sides)
    assert ours["tag_f1"] == pytest.approx(metrics.f1_score(gold, predicted, average="macro"))
    if inside := sorted({*gold, *predicted} - {"O"}):
        assert ours["tag_f1_without_o"] == pytest.approx(
            metrics.f1_score(gold, predicted, labels=inside, average="macro")
        )
    touched = [
        any(tag != "O" and tag[2:] == span.type for tag in found[span.start : span.end])
        for true, found in zip(*sides, strict=True)
        for span in find_spans(true)
    ]
    assert ours["overlap_recall"] == pytest.approx(sum(touched) / max(len(touched), 1))
    assert sum(ours["errors"].values()) - ours["errors"]["spurious"] == len(touched)


@given(tagged("BI"), st.randoms(use_true_random=False))
def test_sentence_span_f1_is_seqevals_on_the_sentences_alone(sides, rng):
    words = [rng.choices(["word", "word", ".", "?", "e.g."], k=len(row)) for row in sides[0]]
    by_sentence = [[], []]
    for side, sentences in zip(sides, by_sentence, strict=True):
        for row_words, row in zip(words, side, strict=True):
            sentences.append([])
            for word, tag in zip(row_words, row, strict=True):
                sentences[-1].append(tag)
                if word in (".", "?"):
                    sentences.append([])
    expected = f1_score(*by_sentence, zero_division=0)
    assert score_spans(*sides, words=words)["sentence_span_f1"] == pytest.approx(expected)
    evaluation = evaluate_spans("x", "test", list(map(str, range(len(words)))), words, *sides)
    assert evaluation.score("sentence_span_f1") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("gold", "predicted", "outcome", "count"),
    [
        ("B I O", "B I I", "boundary", 1),
        ("B-X I-X", "B-Y I-Y", "type", 1),
        ("B I I", "B O B", "split", 1),
        ("B I B", "B I I", "merged", 2),
        ("B I", "O O", "missed", 1),
        ("O O", "B B", "spurious", 2),
    ],
)
def test_each_kind_of_error(gold, predicted, outcome, count):
    errors = score_spans([gold.split()], [predicted.split()])["errors"]
    assert {name: found for name, found in errors.items() if found} == {outcome: count}


OPENS_WITH_I = "Cars\tB-Claim\tI-Claim\npollute\tI-Claim\tI-Claim\n.\tO\tO\n"


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        (OPENS_WITH_I, [], {"span_f1": 1, "mode": "conlleval"}),
        (OPENS_WITH_I, ["--strict"], {"span_f1": 0, "mode": "strict IOB2"}),
        ("a B-P B-P\nb I-P I-P\nc B-P I-P\nd I-P I-P\n", [], {"span_f1": 0, "gold_spans": 2, "predicted_spans": 1}),
        ("a B-Major-Claim B-Minor-Claim\n\nb B-Major-Claim B-Major-Claim\n", [], {"span_f1": 0.5}),
        ("-DOCSTART- O O\r\n\r\n# B-C B-C\r\n1 I-C I-C\r\n\r\nIt B-P O", [], {"span_precision": 1, "span_recall": 0.5}),
        ("a B-P B-P\n" + "b I-P I-P\n" * 9 + ". O I-P\n", [], {"span_f1": 0, "overlap_f1": 1}),
        ("a I-X I-X\n \nNew York\tI-X\tI-X\t\n", [], {"gold_spans": 2}),
        ("a B-C B-C\nb L-C L-C\nc U-P U-P\nd U-P O\n", ["--strict"], {"span_f1": 0.8, "mode": "strict BILOU"}),
        ("a B-Main Claim B-Main Claim\nb O O\nc B-Main Claim O\n", [], {"span_recall": 0.5}),
    ],
    ids=[
        "opens with I",
        "strict",
        "adjacent",
        "hyphen in type",
        "hash token",
        "one too long",
        "sentence end",
        "BILOU",
        "space",
    ],
)
def test_files_with_known_answers(tmp_path, text, flags, expected):
    command = ["score", "spans", str(write(tmp_path / "a.conll", text)), *flags]
    scores = json.loads(CliRunner().invoke(app, [*command, "--json"]).output)
    assert {name: scores[name] for name in expected} == expected
    assert f"Mode: {scores['mode']}" in CliRunner().invoke(app, command).output


@pytest.mark.parametrize("line", ["b I-X", "b I-X Claim", "I O"])
def test_a_faulty_line_is_named(tmp_path, line):
    with pytest.raises(AriesError, match=r"a\.conll, line 2"):
        read_tag_file(write(tmp_path / "a.conll", f"a B-X B-X\n{line}\n"))
