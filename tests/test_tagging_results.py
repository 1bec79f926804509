"""The published taggers' records, and what the chapters compute from them."""

from dataclasses import replace
from itertools import product

import pytest
from seqeval.metrics import f1_score

from aries_lib.components import load_tagged
from aries_lib.components.data import evaluate_tags
from aries_lib.components.nudging import nudged_tags
from aries_lib.corpora.registry import ARGUMENT_CORPORA, SIZES
from aries_lib.corpora.tagged import is_tagged_missing
from aries_lib.io.reading import read_json
from aries_lib.metrics.spans import span_tags
from aries_lib.study import load_tagging_records
from book._code.pages import tagging_board
from book._code.span_pictures import QUOTE, marked
from book._code.tagging_board import LADDER, TaggingBoard
from book._code.tagging_findings import findings_table, reversal_counts
from book._code.tagging_tables import finetuning_choice_table

BOARD = tagging_board()
TOWN = load_tagged("sample-town", "full")
NOISE = "cannot be told from noise"


def real(name):
    if is_tagged_missing(name):
        pytest.skip(f"{name} is not under ARIES_DATA")
    return load_tagged(name)


@pytest.mark.parametrize("name", ARGUMENT_CORPORA)
def test_published_spans_give_the_published_score_under_seqeval(name):
    data = real(name)
    gold = [tag for passage in data.test for tag in passage.tags]
    record = BOARD.runs(BOARD.best("stl", name), name)[0]
    assert record.data[name] == data.fingerprint
    own = record.evaluation(name)
    assert own.scores["span_f1"] == pytest.approx(f1_score([gold], [span_tags(own.spans(), len(gold))]), abs=1e-6)


def test_the_fine_tuned_tagger_has_the_settings_that_did_best_on_development_data():
    records = load_tagging_records()
    _, *rows = finetuning_choice_table(records, BOARD).rows
    best = max(rows, key=lambda row: int(row[-1].text))[0].text
    chosen = {own.parameters.settings for own in records if own.parameters.variant == best}
    assert chosen == {own.parameters.settings for own in BOARD.records if own.parameters.task == "finetune"}


def test_the_quoted_review_is_the_corpuss_own():
    quote = read_json(QUOTE)
    words, tags = marked(quote["text"])
    whole = [two for own in real(quote["corpus"]).test for two in zip(own.words, own.tags, strict=True)]
    assert whole[quote["start"] :][: len(words)] == list(zip(words, tags, strict=True))


def board_of(spoilt):
    """A whole grid on the sample. `spoilt(task, rung, subset)` is the share of its spans that a system gets wrong."""
    template, records = next(own for own in BOARD.records if own.evaluations), []
    data = replace(TOWN, dev=TOWN.train, test=TOWN.train)
    for task, rung in product(["stl", "mtl"], LADDER):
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
    return TaggingBoard(records, "cpu")


def test_each_finding_follows_the_records():
    def verdicts(board):
        return [row[-1] for row in findings_table(board).rows]

    agreeing = board_of(lambda task, rung, _: 0.75 if (task, rung) == ("stl", LADDER[-1]) else 1.0)
    assert verdicts(agreeing) == ["holds"] * 6
    contrary = board_of(lambda task, rung, _: 0.3 if task == "stl" else 0.0)
    assert verdicts(contrary) == ["holds", NOISE, "fails", "fails", "fails", "fails"]
    assert reversal_counts(contrary.points()) == (4 * 15, 0, 0)
    assert set(verdicts(TaggingBoard([], "cpu", ARGUMENT_CORPORA))) == {"not run"}


def test_the_best_rung_is_chosen_on_development_data():
    board = board_of(lambda _, rung, subset: 0.0 if (rung == "chars") == (subset == "dev") else 1.0)
    assert (board.best("stl", TOWN.name).model, board.best_mean("stl")) == ("chars", 0)
