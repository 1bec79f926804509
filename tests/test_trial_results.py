"""The published records of the audit and the transfer study, and what the chapters make of them."""

import pytest
from helpers import real_documents
from sklearn.metrics import f1_score

from aries_lib.audit import condition_pairs
from aries_lib.audit.whole import whole_documents
from aries_lib.metrics import interval
from aries_lib.relations.data import build_pairs
from aries_lib.relations.structures import window_pairs
from aries_lib.study import load_trial_records
from book._code import audit_tables, structure_tables, transfer_tables
from book._code.pages import trial_board
from book._code.trial_board import TrialBoard

BOARD, RECORDS = trial_board(), load_trial_records()


def letters(pairs):
    return [label[0] for label in pairs["label"]]


@pytest.mark.parametrize("name", ["mtc", "abstrct"])
def test_published_predictions_give_the_published_scores_on_todays_pairs(name):
    data = build_pairs(name, real_documents(name))
    audit = BOARD.lines("audit")[0].runs(name)[0]
    for trial in audit.trials:
        gold, (own,) = letters(condition_pairs(data, trial.name, audit.parameters.settings).test), trial.evaluations
        assert own.scores["macro_f1"] == pytest.approx(f1_score(gold, list(own.predicted), average="macro"), abs=1e-6)
    for line in BOARD.transfer_pair():
        (own,) = line.cell(name)
        theirs = f1_score(letters(data.part("test")), list(own.predicted), average="macro")
        assert own.scores["macro_f1"] == pytest.approx(theirs, abs=1e-6)

    line = BOARD.lines("structure")[0]
    gold = [letter != "n" for letter in letters(window_pairs(whole_documents(data, "test", 2000)))]
    (own,) = line.cell(name, subset="whole")
    missed = own.beyond
    theirs = f1_score(gold + [True] * missed, [letter != "n" for letter in own.predicted] + [False] * missed)
    assert own.scores["link_f1"] == pytest.approx(theirs, abs=1e-6)

    (sampled,) = line.cell(name, "benchmark")
    theirs = f1_score([one != "n" for one in letters(data.part("test"))], [one != "n" for one in sampled.predicted])
    assert interval([structure_tables._as_links(sampled)]).value == pytest.approx(theirs)


def test_the_system_that_meets_mtc2_is_the_one_that_development_pairs_chose():
    best = max(BOARD.lines("pooled"), key=transfer_tables.development_score)
    ((chosen,), (last,)) = best.records, BOARD.lines("pooled", "unseen")[0].records
    assert (last.parameters.model, last.parameters.settings) == (best.model, chosen.parameters.settings)
    assert last.trial().chosen == chosen.trial().chosen
    assert last.finished > max(own.finished for own in BOARD.transfer_pair()[1].records)


def test_a_run_on_other_corpora_does_not_pass_for_the_profiles():
    (record,) = BOARD.lines("pooled")[0].records
    other = record.model_copy(update={"parameters": record.parameters.model_copy(update={"train": "mtc,cdcp"})})
    assert [TrialBoard([own], "cpu").lines("pooled")[0].is_whole for own in (record, other)] == [True, False]


def test_nothing_is_concluded_from_part_of_the_corpora():
    board = TrialBoard([own for own in RECORDS if own.parameters.tests != ("mtc",)], "cpu")
    assert transfer_tables.mean_score(board.main("left-out")) is None
    assert "not run" in audit_tables.clear_changes(board).text
    assert transfer_tables.development_score(board.main("left-out")) is None
    assert "not both run" in audit_tables.size_gap(board, "nli-deberta-v3-base", "nli-deberta-v3-xsmall").text
    assert "No reader" in audit_tables.unexplained(board).text
    assert "not run" in structure_tables.benchmark_fall(board).text
