"""`aries score relations`, the leaderboard and evaluate_system."""

import json
import re

import numpy as np
import pytest
from helpers import PROJECT, aries, real_documents, write
from sklearn.metrics import confusion_matrix, f1_score

from aries_lib.errors import AriesError
from aries_lib.metrics import interval
from aries_lib.metrics.intervals import confusion_interval
from aries_lib.relations import load_pairs
from aries_lib.study import evaluate_system, load_records
from aries_lib.study.scoring import score_files
from book._code.leaderboard import leaderboard
from book._code.markup import Table
from book._code.pages import TFIDF, ranked_records, study_board

GOLD = "id,label,split\n001,inference,test\n1,conflict,test\nNA,neutral,test\nd,neutral,dev\n"
TOWN = load_pairs("sample-town")


def score(gold, predicted, notes=None, **options):
    defaults = {"split": None, "against": None, "name": None, "results": None}
    return score_files(str(gold), predicted, **defaults | options, note=([] if notes is None else notes).append)


def saved(path, table):
    table.to_csv(path, index=False)
    return path


def test_the_command_joins_on_ids_and_agrees_with_scikit_learn(tmp_path):
    test = TOWN.part("test")
    guesses = np.random.RandomState(0).choice(TOWN.classes, len(test))
    predicted = saved(tmp_path / "p.csv", test.assign(predicted=guesses).iloc[::-1])
    scores = json.loads(aries("score", "relations", saved(tmp_path / "g.csv", TOWN.pairs), predicted, "--json").stdout)
    assert scores["macro_f1"] == pytest.approx(f1_score(test["label"], guesses, average="macro"))
    matrix = confusion_matrix(test["label"], guesses, labels=TOWN.classes).tolist()
    assert [list(row.values()) for row in scores["confusion"].values()] == matrix
    assert scores["interval"][0] < scores["macro_f1"] < scores["interval"][1]
    assert f"{scores['macro_f1']:.3f}" in aries("score", "relations", "sample-town", predicted).stdout


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("001,support\n1,attack", r"no prediction for 1 of 3 test pairs.*'NA'.*g\.csv, line 4"),
        ("001,support\n001,support", "line 3: the id '001' is on line 2 too"),
        ("01,support", "line 2: the id '01' is not in"),
        ("001,maybe", "line 2: unknown label 'maybe'"),
    ],
)
def test_a_faulty_prediction_is_refused_with_its_place(tmp_path, rows, message):
    with pytest.raises(AriesError, match=message):
        score(write(tmp_path / "g.csv", GOLD), write(tmp_path / "p.csv", f"id,label\n{rows}"))


def test_it_says_which_pairs_it_scored(tmp_path):
    gold, notes = write(tmp_path / "g.csv", GOLD), []
    assert [score(gold, gold, notes, split=split)["pairs"] for split in (None, "test")] == [4, 3]
    assert ["every split" in notes[0], "1 predictions" in notes[1]] == [True, True]
    with pytest.raises(AriesError, match="--split test"):
        score(gold, gold, name="mine")


def test_the_interval_for_very_many_documents_is_the_bootstraps(monkeypatch):
    counts = np.random.RandomState(0).poisson([[2, 0.2, 1], [0.1, 0.3, 0.2], [1, 0.1, 5]], (3000, 3, 3))
    exact = confusion_interval("0" * 16, counts, 3)
    monkeypatch.setattr("aries_lib.metrics.intervals.MOST_RESAMPLED", 10)
    assert vars(confusion_interval("0" * 16, counts, 3)) == pytest.approx(vars(exact), abs=0.001)


def test_a_published_systems_own_predictions_tie_with_it_and_only_like_data_is_ranked_together(tmp_path):
    real_documents("mtc")
    test, (published,) = load_pairs("mtc").part("test"), study_board().cell(TFIDF, "mtc", "mtc")
    names = {label[0]: label for label in published.classes}
    predicted = saved(tmp_path / "p.csv", test.assign(label=[names[letter] for letter in published.predicted]))
    scores = score(saved(tmp_path / "g.csv", test.iloc[::-1]), predicted, against="tfidf", name="<b>mine")
    assert (scores["against"]["difference"], scores["against"]["interval"]) == (0, [0, 0])
    assert scores["interval"] == pytest.approx([interval([published]).low, interval([published]).high])
    assert "against" in score("mtc", predicted)

    altered = saved(tmp_path / "mtc", test.assign(label=list(test["label"][::-1])))
    assert "against" not in score(altered, predicted, name="altered")
    tables = [[row[1].text for row in own.rows] for own in leaderboard(ranked_records()) if isinstance(own, Table)]
    assert ["altered"] in tables
    assert any({"<b>mine", "tfidf", "majority"} <= set(own) for own in tables)


def test_the_manuals_example_is_short_and_runs(runs):
    example = re.findall(r"```python\n(.*?)```", (PROJECT / "book/own/system.md").read_text(), re.DOTALL)[-1]
    assert len(example.splitlines()) < 15
    exec(example, namespace := {})
    train, test = TOWN.part("train"), load_pairs("sample-health").part("test")
    predicted = namespace["system"].fit(train[["premise", "conclusion"]], train["label"]).predict(test)
    expected = f1_score(test["label"], predicted, average="macro")
    assert namespace["matrix"].loc["sample-town", "sample-health"] == pytest.approx(expected, abs=1e-6)
    assert [record.parameters.model for record in load_records(runs)] == ["linear SVM"] * 3


def test_a_function_is_asked_once_for_each_pair_and_sees_no_label(runs):
    asked = []

    def batch(pairs):
        asked.extend(map(tuple, pairs.to_numpy()))
        return ["Neutral"] * len(pairs)

    corpora = ["sample-town", "sample-school"]
    matrix = evaluate_system(batch, corpora)
    assert matrix.to_numpy() == pytest.approx(0.8 / 3, abs=1e-6)
    assert (len(asked), {len(own) for own in asked}) == (len(set(asked)), {2})
    assert evaluate_system(lambda premise, conclusion: "neutral", corpora).equals(matrix)
    assert not runs.exists()
    for system, message in [(lambda pairs: ["neutral"], "1 labels for"), (lambda a, b: "yes", "Unknown label 'yes'")]:
        with pytest.raises(AriesError, match=message):
            evaluate_system(system, corpora)
