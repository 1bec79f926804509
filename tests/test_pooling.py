"""One model of pairs for several corpora, and the prior of nearness."""

from dataclasses import replace
from math import log

import numpy as np
import pandas as pd
import pytest
from helpers import baseline, write, write_profile

from aries_lib.comparing.systems import gather_systems
from aries_lib.errors import AriesError
from aries_lib.figures.scores import results_table
from aries_lib.labels import THREE_CLASSES
from aries_lib.relations import evaluate, load_pairs
from aries_lib.relations.baselines import fit_baseline
from aries_lib.relations.pooling import even_parts, pooled
from aries_lib.relations.position import position_cues
from aries_lib.relations.prior import NearnessPrior, fit_prior
from aries_lib.study import load_records, start_run
from aries_lib.study.profiles import expand, load_profile, select
from aries_lib.study.resolver import resolve
from book._code.markup import Table
from book._code.your_runs import your_runs

TOWN, HEALTH, SCHOOL = CORPORA = [load_pairs(f"sample-{name}") for name in ("town", "health", "school")]
TWO = "sample-town,sample-health"


def table_of(path, pairs):
    return str(write(path, pairs[["id", "premise", "conclusion", "label", "split"]].to_csv(index=False)))


def answered(run, label):
    return [evaluate(data, name, pairs, [label] * len(pairs), data.classes) for data, name, pairs in run.test_sets()]


@pytest.mark.parametrize(
    ("cap", "sizes"), [(30, [10, 10, 10]), (101, [40, 20, 41]), (9999, [168, 20, 168]), (None, [168, 20, 168])]
)
def test_the_cap_is_shared_evenly_and_a_small_corpus_leaves_its_rest_to_the_others(cap, sizes):
    corpora = [TOWN, replace(HEALTH, pairs=HEALTH.part("train", 20)), replace(TOWN, name="again")]
    parts = even_parts(corpora, "train", cap)
    assert [len(part) for part in parts.values()] == sizes
    assert parts[TOWN.name].equals(TOWN.part("train", sizes[0]))


def test_joined_corpora_have_every_class_and_keep_documents_of_one_name_apart():
    renamed = dict(zip(HEALTH.documents, TOWN.documents, strict=False))
    pairs = HEALTH.pairs[HEALTH.pairs["label"] != "conflict"].replace({"document": renamed})
    documents = {new: replace(HEALTH.documents[old], id=new) for old, new in renamed.items()}
    corpora = [replace(HEALTH, classes=("inference", "neutral"), pairs=pairs, documents=documents), TOWN]
    data = pooled(corpora, even_parts(corpora, "train", None))
    assert data.classes == THREE_CLASSES
    alone = np.vstack([position_cues(each, each.part("train")) for each in corpora])
    assert np.array_equal(position_cues(data, data.pairs), alone)
    assert len(fit_baseline("position-matched", data, data.pairs, data.pairs).train)


def test_a_corpus_that_cannot_be_joined_is_named(tmp_path):
    untyped = TOWN.pairs.replace({"label": {"inference": "related", "conflict": "related"}})
    for pairs, fault in [(untyped, "does not tell inference"), (TOWN.part("train"), "has no development pairs")]:
        run = start_run("seqcls", {"train": f"sample-health,{table_of(tmp_path / 'mine.csv', pairs)}", "tests": ""})
        with pytest.raises(AriesError, match=f"mine.csv {fault}"):
            run.training_data()


def test_a_run_learns_and_chooses_on_its_training_corpora_and_is_scored_on_whole_sets(runs):
    caps = {"train_pairs": 50, "dev_pairs": 20, "cross_pairs": 5}
    run = start_run("seqcls", {"train": TWO, "tests": SCHOOL.name, **caps})
    pairs = run.training_data().pairs
    assert pairs.groupby(["split", pairs["id"].str.split(":").str[0]]).size().to_dict() == {
        (split, data.name): size for split, size in (("train", 25), ("dev", 10)) for data in (TOWN, HEALTH)
    }
    run.save(answered(run, "neutral"))
    (record,) = load_records(runs)
    assert record.training_pairs == 50
    assert [(each.corpus, each.subset, len(each.predicted)) for each in record.evaluations] == [
        (TOWN.name, "dev", 10),
        (HEALTH.name, "dev", 10),
        (SCHOOL.name, "test", len(SCHOOL.part("test"))),
        (SCHOOL.name, "matched", len(SCHOOL.matched)),
    ]
    assert record.headline_evaluations() == [record.evaluation(SCHOOL.name)]


def test_a_class_that_is_never_answered_counts_over_all_the_development_sets(runs):
    run = start_run("seqcls", {"train": [data.name for data in CORPORA], "tests": ""})
    run.save(answered(run, "neutral"), curve=[{"epoch": 1, "train_loss": 1, "dev_macro_f1": 0}])
    assert max((data.part("dev")["label"] == "inference").sum() for data in CORPORA) < 10
    assert "never answers inference" in load_records(runs)[0].failure


def test_no_training_corpus_brings_in_a_tested_text(tmp_path):
    leaking = pd.concat([HEALTH.pairs, SCHOOL.part("test").assign(split="train")])
    run = start_run("seqcls", {"train": f"sample-town,{table_of(tmp_path / 'mine.csv', leaking)}"})
    learnt = set(run.training_data().pairs["premise"])
    assert learnt & set(HEALTH.part("train")["premise"])
    assert not learnt & set(SCHOOL.part("test")["premise"])


def test_several_corpora_make_another_system_and_a_path_with_a_comma_is_one_corpus(tmp_path):
    assert resolve("seqcls", {"train": TWO}).label == f"quick+train={TWO}"
    path = table_of(tmp_path / "town, 2024.csv", TOWN.pairs)
    alone = resolve("seqcls", {"train": path})
    assert (alone.trains, alone.label) == ((path,), "quick")
    assert "together" not in alone.stated()


@pytest.mark.parametrize(
    ("others", "message"),
    [
        ([baseline("tfidf") | {"left_out": ["sample-town"]}], "Add `together`"),
        ([baseline("tfidf") | {"together": True, "left_out": ["sample-town"]}], "no corpus to learn from"),
        ([baseline("majority") | {"together": True}], "listed twice"),
        ([{"task": "tokcls", "model": "x", "together": True}], "`together` is for seqcls and baseline"),
    ],
)
def test_a_faulty_joint_system_is_refused(tmp_path, others, message):
    with pytest.raises(AriesError, match=message):
        load_profile(str(write_profile(tmp_path / "mine.yml", baseline("majority"), *others)))


def test_the_genres_profile_has_the_parsers_folds_and_the_large_profiles_settings():
    def planned(profile, *only):
        return [run.parameters for run in select(expand(load_profile(profile)), only)]

    folds = [(run.variant, run.trains, run.tests) for run in planned("cpu", "task=parse") if "without" in run.variant]
    runs = planned("genres")
    assert [(run.variant, run.trains, run.tests) for run in runs] == 3 * folds
    large = planned("large", "task=seqcls", "architecture=encoder")[0]
    for run in runs[:4]:
        assert (run.model, run.train_pairs, run.dev_pairs) == (large.model, large.train_pairs, large.dev_pairs)
        assert run.settings == large.settings.model_copy(update={"prior": True, "form": "cloze"})
    for run in runs:
        assert resolve(run.task, run.model_dump(include={"profile", "model", "variant", "train", "tests"})) == run


def test_the_new_genres_are_scored_by_systems_with_the_settings_of_their_own_profiles():
    def methods(profile):
        runs = (run.parameters for run in expand(load_profile(profile)))
        return {(run.task, run.model, run.settings, getattr(run, "train_pairs", None)) for run in runs}

    assert methods("new-genres") <= methods("genres") | methods("cpu") | methods("languages")


def pairs_at(links, neutrals):
    labels = ["inference"] * len(links) + ["neutral"] * len(neutrals)
    return pd.DataFrame({"distance": [*links, *neutrals], "label": labels})


def test_the_prior_is_the_log_odds_at_each_distance_and_is_added_to_the_links_alone():
    training, asked = pairs_at([1, 1, 1, -1], [-1, 6, 40]), pairs_at([1, -1, 9, 3], [])
    assert NearnessPrior(training, False, 1).log_odds(asked) == pytest.approx([log(5 / 2), log(5 / 2), log(1 / 3), 0])
    assert NearnessPrior(training, True, 1).log_odds(asked) == pytest.approx([log(4), 0, log(1 / 3), 0])
    logits = pd.DataFrame([[0, 0.5, 2], [0.5, 0, 1], [2, 0, 0], [1, 0, 0]], columns=THREE_CLASSES)
    assert NearnessPrior(training, False, 1).predict(asked, logits) == ["neutral", *["inference"] * 3]
    assert NearnessPrior(training, False, 2).predict(asked, logits) == ["conflict", "inference", "neutral", "inference"]


@pytest.mark.parametrize(("other_direction", "is_signed"), [(1, True), (-1, False)])
def test_distance_has_a_sign_only_if_that_carries_over_from_the_other_corpora(other_direction, is_signed):
    """A corpus's own pairs always favour a sign. The large corpus would also outvote the small one in a joint count."""

    def corpus(direction, size):
        return pairs_at([direction] * 2 * size, [-direction, 5, -5] * size)

    training = {TOWN.name: corpus(1, 50), HEALTH.name: corpus(other_direction, 5)}
    undecided = {name: pd.DataFrame(0.0, pairs.index, THREE_CLASSES) for name, pairs in training.items()}
    scored = [(data, "dev", training[data.name], undecided[data.name]) for data in (TOWN, HEALTH)]
    prior = fit_prior(training, [*scored, (SCHOOL, "test", None, None)])
    assert (prior.is_signed, len(prior.training)) == (is_signed, 275)


def test_the_weight_is_the_one_that_mends_the_development_pairs():
    pairs = pairs_at([1] * 9, [4] * 9)
    logits = pd.DataFrame({"inference": [-4.0] * 9 + [4.0] * 9, "conflict": -99.0, "neutral": 0.0})
    assert 1.5 * log(10) < 4 < 2 * log(10)
    assert fit_prior({TOWN.name: pairs}, [(TOWN, "dev", pairs, logits)]).weight == 2


@pytest.mark.parametrize("side", ["train", "tests"])
def test_the_prior_refuses_a_corpus_without_positions(tmp_path, side):
    with pytest.raises(AriesError, match=r"mine\.csv has no positions.*set prior to false"):
        start_run("seqcls", {side: table_of(tmp_path / "mine.csv", HEALTH.pairs), "prior": True})


@pytest.fixture
def with_prior(runs):
    """One system's records on two test corpora. It answers neutral without the prior, and conflict with it."""
    for tests in (SCHOOL.name, TOWN.name):
        run = start_run("seqcls", {"train": TWO, "tests": tests, "prior": True})
        run.save(answered(run, "neutral"), with_position=answered(run, "conflict"))
    return runs


def test_the_tables_say_which_scores_see_position(with_prior):
    systems = gather_systems([], load_records(with_prior)).values()
    assert [system.sees for system in systems] == ["the two texts", "the two texts and positions"]
    *_, scores = (shown for shown in your_runs(with_prior) if isinstance(shown, Table))
    assert [row[0].text for row in scores.rows] == ["plain", "with-position"]


def test_scores_with_the_prior_are_listed_apart(with_prior):
    table = results_table(load_records(with_prior)).query("metric == 'recall_conflict'")
    label = f"quick+train={TWO}+prior=True"
    assert set(zip(table["profile"], table["test"], table["value"], strict=True)) == {
        (name, data.name, recall)
        for name, recall in ((label, 0), (f"{label}+with-position", 1))
        for data in (SCHOOL, TOWN)
    }


def test_runs_are_chosen_by_the_corpora_that_they_leave_out():
    chosen = select(expand(load_profile("genres")), ["left_out=us2016+qt30,cdcp", "task=seqcls"])
    assert [run.parameters.tests for run in chosen] == [("us2016", "qt30"), ("cdcp",)]
