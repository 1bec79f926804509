"""The published taggers' records, and what the chapters compute from them."""

from dataclasses import replace
from itertools import pairwise, product

import pytest
from seqeval.metrics import f1_score

from aries_lib.components import load_tagged
from aries_lib.components.data import evaluate_tags
from aries_lib.components.nudging import nudged_tags
from aries_lib.corpora.registry import SIZES
from aries_lib.corpora.tagged import is_tagged_missing
from aries_lib.io.reading import read_json
from aries_lib.metrics.spans import span_tags
from book._code.board import Board
from book._code.components import findings_table, finetuning_choice_table
from book._code.papers import JOSHI_CORPORA
from book._code.results import book_records, components_board
from book._code.spans import REVIEWS_FILE, reversal_counts, review_picture, sharpest_reversal, words_and_tags
from book._code.taggers import STACKS, best_by_corpus, best_overall

BOARD = components_board()
TOWN = load_tagged("sample-town", "full")
UNDECIDED = "is within noise"


def real(name):
    if is_tagged_missing(name):
        pytest.skip(f"{name} is not under ARIES_DATA")
    return load_tagged(name)


@pytest.mark.parametrize("name", JOSHI_CORPORA)
def test_published_spans_give_the_published_score_under_seqeval(name):
    data = real(name)
    gold = [tag for passage in data.test for tag in passage.tags]
    record = best_by_corpus(BOARD, "stl")[name].records[0]
    assert record.data[name] == data.fingerprint
    evaluation = record.evaluation(name)
    expected = f1_score([gold], [span_tags(evaluation.spans(), len(gold))])
    assert evaluation.scores["span_f1"] == pytest.approx(expected, abs=1e-6)

    words = [word for passage in data.test for word in passage.words]
    ends = [0, *(place for place, word in enumerate(words, 1) if word in (".", "!", "?")), len(words)]
    sides = (gold, span_tags(evaluation.spans(), len(gold)))
    by_sentence = f1_score(*([tags[start:end] for start, end in pairwise(ends)] for tags in sides))
    assert evaluation.scores["sentence_span_f1"] == pytest.approx(by_sentence, abs=1e-6)


def test_the_fine_tuned_tagger_has_the_settings_that_did_best_on_development_data():
    records = book_records("components")
    _, *rows = finetuning_choice_table(records, BOARD).rows
    best_variant = max(rows, key=lambda row: int(row[-1].text))[0].text
    chosen = {record.parameters.settings for record in records if record.parameters.variant == best_variant}
    assert chosen == {record.parameters.settings for record in BOARD.records if record.parameters.task == "finetune"}


def test_the_quoted_reviews_are_the_corpuss_own():
    reviews = read_json(REVIEWS_FILE)
    passages = real(reviews["corpus"]).test
    for excerpt in reviews["excerpts"].values():
        words, tags = words_and_tags(excerpt["text"])
        quoted = slice(excerpt["start"], excerpt["start"] + len(words))
        assert [word for passage in passages for word in passage.words][quoted] == words
        assert [tag for passage in passages for tag in passage.tags][quoted] == tags


def test_the_two_scores_disagree_on_the_quoted_reviews_as_the_chapter_says():
    assert "span F1 40, tag F1 91" in review_picture(BOARD, "opening", "").markup
    assert "span F1 80, tag F1 40" in review_picture(BOARD, "extra", "").markup


def board_of(spoilt):
    """A whole grid on the sample. `spoilt(task, rung, subset)` is the share of its spans that a system gets wrong."""
    template = next(record for record in BOARD.records if record.evaluations)
    data = replace(TOWN, dev=TOWN.train, test=TOWN.train)
    records = []
    for task, rung in product(["stl", "mtl"], STACKS):
        evaluations = [
            evaluate_tags(data, subset, nudged_tags(data.train, spoilt(task, rung, subset), 1, 0))
            for subset in ("dev", "test")
        ]
        for size, seed in product(SIZES, [1, 2]):
            changes = {
                "task": task,
                "model": rung,
                "train": TOWN.name,
                "tests": (TOWN.name,),
                "size": size,
                "seed": seed,
            }
            parameters = template.parameters.model_copy(update=changes)
            records.append(template.model_copy(update={"parameters": parameters, "evaluations": evaluations}))
    return Board("components", "cpu", records)


def test_each_finding_follows_the_records():
    def verdicts(board):
        return [row[-1].text for row in findings_table(board).rows]

    agreeing = board_of(lambda task, rung, _: 0.75 if (task, rung) == ("stl", STACKS[-1]) else 1.0)
    assert verdicts(agreeing) == ["holds"] * 6
    contrary = board_of(lambda task, rung, _: 0.3 if task == "stl" else 0.0)
    assert verdicts(contrary) == ["holds", UNDECIDED, "fails", "fails", "fails", "fails"]
    assert vars(reversal_counts(contrary)) == {"contests": str(4 * 15), "reversed": "0", "clear": "0"}
    nearest = sharpest_reversal(contrary)
    assert (nearest.kind, nearest.outcome) == ("nearest thing to a reversal", "does not lose")
    assert set(verdicts(Board("components", "cpu", [], JOSHI_CORPORA))) == {"not run"}


def test_records_without_sentence_counts_are_not_run_by_sentence():
    def of_format_1(record):
        evaluations = [evaluation.model_copy(update={"sentence_counts": None}) for evaluation in record.evaluations]
        return record.model_copy(update={"evaluations": evaluations})

    board = Board("components", "cpu", map(of_format_1, board_of(lambda *_: 0.5).records))
    assert {row[-1].text for row in findings_table(board, "sentence_span_f1").rows} == {"not run"}
    assert "not run" not in {row[-1].text for row in findings_table(board).rows}


def test_the_best_stack_is_chosen_on_development_data():
    board = board_of(lambda _, rung, subset: 0.0 if (rung == "chars") == (subset == "dev") else 1.0)
    best = best_overall(board, "stl")
    assert (best.system.model, best.mean()) == ("chars", 0)
