"""The chapter's code for the new genres, on records that are made from published ones for each planned run."""

from statistics import fmean

import pytest
from book_helpers import NOISE, PUBLISHED_BY_STUDY, changed, texts
from helpers import real_documents

from aries_lib.relations.data import build_pairs
from aries_lib.structures.corpus import ParserCorpus
from aries_lib.study.profiles import expand, load_profile
from book._code import adapting, genres, new_genres, results
from book._code.markup import NOT_APPLICABLE, percent
from book._code.not_run import NotRunNotice

PLANNED = [run.parameters for name in ("new-genres", "adapting") for run in expand(load_profile(name))]
ADAPTING = [run for run in PLANNED if (run.profile, run.task) == ("adapting", "parse")]
# Fifteen parsers with different scores, each with every kind of evaluation on mtc.
DONORS = [record for record in PUBLISHED_BY_STUDY["structures"] if record.parameters.profile == "languages"]
(POSITION,) = [
    record
    for record in PUBLISHED_BY_STUDY["relations"]
    if (record.parameters.label, record.parameters.model) == ("genres+without-essays", "position")
]


def on_mtc(record, subset):
    return next(each for each in record.evaluations if (each.corpus, each.subset) == ("mtc", subset))


def donor_of(run):
    return DONORS[PLANNED.index(run) % len(DONORS)] if run.task == "parse" else POSITION


def as_if_run(run):
    donor = donor_of(run)
    found = [each for each in donor.evaluations if each.corpus == "mtc" and each.subset != "dev"]
    evaluations = [each.model_copy(update={"corpus": name}) for name in run.tests for each in found]
    return donor.model_copy(update={"parameters": run, "evaluations": evaluations})


RECORDS = [as_if_run(run) for run in PLANNED if run.task in ("parse", "baseline")]


@pytest.fixture
def publish(monkeypatch):
    def with_records(records):
        def book_records(study):
            others = [each for each in PUBLISHED_BY_STUDY[study] if each.parameters not in PLANNED]
            return [*others, *(record for record in records if record.parameters.study == study)]

        monkeypatch.setattr(results, "book_records", book_records)

    return with_records


def test_each_point_of_a_curve_is_the_run_with_that_share_and_start(publish):
    publish(RECORDS)
    for run in ADAPTING:
        start = adapting.HEAD_START if run.settings.start_from else adapting.AFRESH
        shown = adapting.adapted(start, run.labelled_percent, run.train, "test").records
        its_seeds = [each for each in ADAPTING if (each.label, each.train) == (run.label, run.train)]
        assert [each.parameters for each in shown] == its_seeds
    assert {run.labelled_percent for run in ADAPTING} == set(adapting.SHARES) - {0}
    (unadapted,) = adapting.adapted(adapting.HEAD_START, 0, "reviews", "whole").records
    assert (unadapted.parameters.profile, unadapted.parameters.model) == ("new-genres", "FacebookAI/xlm-roberta-base")


def test_the_saving_sets_half_with_a_head_start_against_all_without(publish):
    def mean(label):
        return percent(
            fmean(on_mtc(donor_of(run), "whole").scores["link_f1"] for run in ADAPTING if run.label == label)
        )

    publish(RECORDS)
    saving = adapting.against_afresh(adapting.HEAD_START, 50, 100)
    assert (saving.first, saving.second) == (mean("adapting+head-start-50"), mean("adapting"))


def test_a_share_that_was_not_run_leaves_a_gap_in_its_line_and_no_finding(publish):
    missing = ("adapting+head-start-50", "unsc")
    publish([record for record in RECORDS if (record.parameters.label, record.parameters.train) != missing])
    lines = [list(line.get_xdata()) for line in adapting.adapting_plot().figure.axes[0].lines if len(line.get_xdata())]
    assert lines == [[0, 1, 2, 3], [5], [1, 2, 3, 4, 5]]
    assert isinstance(adapting.against_afresh(adapting.HEAD_START, 50, 100), NotRunNotice)


def test_a_system_that_reads_only_english_is_not_shown_as_unrun_on_german(publish):
    publish(RECORDS)
    rows = {row[0].text: texts(row[1:]) for row in new_genres.new_genres_table().rows}
    assert rows[genres.LARGE] == ["not run", "not run", NOT_APPLICABLE]
    assert rows[genres.CONTROL] == [percent(on_mtc(POSITION, "test").scores["macro_f1"])] * 3
    assert new_genres.against_position(genres.PARSER).corpora == "3"


def test_a_parser_that_learnt_from_a_new_genre_is_not_shown_as_meeting_it_anew(publish):
    publish([changed(record, train=f"{record.parameters.train},unsc") for record in RECORDS])
    assert isinstance(new_genres.new_genres_table(), NotRunNotice)


def published_link_f1(label, task="parse"):
    study = "structures" if task == "parse" else "audit"
    records = [record for record in PUBLISHED_BY_STUDY[study] if record.parameters.label == label]
    assert {record.parameters.train for record in records} == set(results.NEW_GENRES)
    scored = [record if task == "parse" else record.trial("plain") for record in records]
    return fmean(each.scores["link_f1"] for run in scored for each in run.evaluations if each.subset == "whole")


def test_the_published_gains_are_differences_of_the_records_own_scores():
    same_text, twice_the_text = (row[1].text.value for row in adapting.gains_table().rows)
    with_head_start = published_link_f1("adapting+head-start-6")
    assert same_text == pytest.approx(100 * (with_head_start - published_link_f1("adapting+afresh-6")), abs=0.01)
    assert twice_the_text == pytest.approx(100 * (with_head_start - published_link_f1("adapting+afresh-12")), abs=0.01)
    assert adapting.against_linear_rival(6).second == percent(published_link_f1("adapting", "structure"))


def test_the_published_records_bear_out_the_chapters_words():
    same_text, twice_the_text = (
        [cell.text.value for cell in row[1:] if cell.bounds] for row in adapting.gains_table().rows
    )
    assert same_text[0] == max(same_text), "worth most when text is scarce"
    assert min(twice_the_text) > -1.5, "about as much as twice the text, or more"
    assert adapting.against_afresh(adapting.AFRESH, 50, 100).noise == NOISE, "the last comparison shows little"
    assert new_genres.against_position(genres.PARSER).noise == NOISE, "the parser's lead is gone"

    rows = {row[0].text: row[1:] for row in new_genres.new_genres_table().rows}
    leads = [
        ours.text.value > rule.text.value for ours, rule in zip(rows[genres.PARSER], rows[genres.CONTROL], strict=True)
    ]
    assert leads == [corpus == "reviews" for corpus in results.NEW_GENRES], "it leads only on the reviews"

    def mean_gain(corpus):
        """In macro-F1, over the shares."""
        with_head_start, afresh = (
            fmean(adapting.adapted(start, share, corpus, "test").mean() for share in adapting.SHARES[1:])
            for start in (adapting.HEAD_START, adapting.AFRESH)
        )
        return with_head_start - afresh

    assert mean_gain("demosthenes") < 0.01 < min(mean_gain("unsc"), mean_gain("reviews")), "little on the rulings"


def test_on_the_matched_sets_the_control_is_the_one_that_learnt_from_matched_pairs():
    (record,) = [each for each in results.new_genres_board("relations").records if "matched" in each.parameters.model]
    its_mean = fmean(record.evaluation(corpus, "matched").scores["macro_f1"] for corpus in results.NEW_GENRES)
    assert new_genres.against_position(genres.PARSER, "matched").second == percent(its_mean)
    assert [row[0].text for row in new_genres.new_genres_table("matched").rows][-1] == genres.MATCHED_CONTROL
    assert genres.MATCHED_CONTROL not in [row[0].text for row in new_genres.new_genres_table().rows]


@pytest.mark.parametrize(("corpus", "about"), [("unsc", 8), ("demosthenes", 3), ("reviews", 50)])
def test_the_smallest_share_has_about_as_many_documents_as_the_book_says(corpus, about):
    sample = ParserCorpus.from_pairs(build_pairs(corpus, real_documents(corpus))).sample(adapting.SHARES[1])
    assert len(sample.train) + len(sample.dev) == pytest.approx(about, rel=0.05)
