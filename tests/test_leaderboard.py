"""The leaderboard, and the page of a user's runs."""

import re
from dataclasses import replace
from itertools import product

import pytest
from book_helpers import BOARD, PUBLISHED_BY_STUDY, as_external, changed, on_other_corpus, texts

from aries_lib.comparing.systems import RANKED_CORPORA, SystemKey, best_on_development, gather_systems
from aries_lib.corpora.registry import CORPORA
from aries_lib.experiment import BaseRecord, RunParameters, ScoredSet
from aries_lib.experiment.record import write_record
from aries_lib.metrics import SpanEvaluation
from aries_lib.studies import STUDIES, RelationStudy
from aries_lib.study import load_records
from book._code import results
from book._code.board import Board
from book._code.documents import WHOLE, main_linker
from book._code.leaderboard import benchmark_tables, other_tables
from book._code.markup import Folded, Table, TableCell, TextBlock, percent
from book._code.names import built_in_profiles
from book._code.other_boards import parser_tables, tagger_tables
from book._code.parser import parser_links, parser_scores, pooled_scores, rival_links
from book._code.ranking import without_repeats
from book._code.relations import DISTANCE, ENCODER, MAJORITY, TFIDF, measure_in
from book._code.status import other_profiles
from book._code.taggers import LARGEST_TAGGER
from book._code.your_runs import your_runs

ALL_PUBLISHED = [record for records in PUBLISHED_BY_STUDY.values() for record in records]
OF_BASELINES = [record for corpus in BOARD.corpora for one in (TFIDF, MAJORITY) for record in BOARD.runs(one, corpus)]
PARSER, TOGETHER = "Parser: distilroberta-base", "Parser: distilroberta-base, one for all corpora"
LARGE = "Sequence classification: roberta-large, at ARIES's size"


def by_name(shown):
    """Each table's cells, by its name, its row's heading and its column's."""
    tables = [part.table if isinstance(part, Folded) else part for part in shown]
    return {
        table.name: {row[0].text: dict(zip(texts(table.header), row, strict=True)) for row in table.rows}
        for table in tables
    }


def relation_tables(records):
    return list(benchmark_tables(without_repeats(gather_systems(records).values())))


@pytest.fixture(autouse=True)
def read_once(monkeypatch):
    monkeypatch.setattr("book._code.other_boards.all_records", lambda _: ALL_PUBLISHED)


def test_a_users_records_that_differ_only_in_split_variant_or_folder_are_told_apart(tmp_path):
    records = [
        as_external(TFIDF, "lab/mine", "data/en/test.csv"),
        as_external(MAJORITY, "lab/mine", "data/de/test.csv"),
        as_external(DISTANCE, "lab/mine", "data/en/test.csv", split="pair"),
        as_external(MAJORITY, "lab/mine", "data/en/test.csv", split="pair", variant="second"),
    ]
    for number, record in enumerate(records):
        with_a_model = record.model_copy(update={"id": str(number), "data": record.data | {"model m": "0"}})
        write_record(with_a_model, tmp_path)
    scores = [record.evaluation(record.parameters.train).scores["macro_f1"] for record in records]
    english, german, by_pair, of_variant = scores
    assert len({percent(english), percent(german), percent(by_pair)}) == 3

    ranked = {}
    for shown in other_tables(list(gather_systems([], load_records(tmp_path)).values())):
        corpus, split = re.match(r"On (\S+): .* Split by (\w+)", shown.caption).groups()
        ranked |= {(corpus, split, row[0].text): row[2].text for row in shown.rows}
    assert ranked == {
        ("en/test.csv", "document", "lab/mine"): percent(english, 1),
        ("de/test.csv", "document", "lab/mine"): percent(german, 1),
        ("en/test.csv", "pair", "lab/mine@split=pair"): percent(by_pair, 1),
        ("en/test.csv", "pair", "lab/mine@second"): percent(of_variant, 1),
    }

    listed = {}
    for shown in your_runs(tmp_path):
        if isinstance(shown, TextBlock):
            heading = shown.text
        elif isinstance(shown, Table) and shown.name == "in-dataset-test":
            (row,) = shown.rows
            assert row[0] == TableCell("lab/mine", "1 seed")
            listed[heading] = dict(zip(texts(shown.header[1:-1]), texts(row[1:-1]), strict=True))
    assert listed == {
        "de/test.csv, split by document": {"test.csv": percent(german)},
        "en/test.csv, split by document": {"test.csv": percent(english)},
        "en/test.csv, split by pair": {"test.csv": percent(by_pair)},
        "The external+second profile": {"test.csv": percent(of_variant)},
    }


def test_a_study_that_has_no_chapter_has_a_board_and_is_shown_among_a_users_runs(monkeypatch, tmp_path):
    class ToyRecord(BaseRecord):
        found: list[SpanEvaluation]

        def scored_sets(self):
            return (ScoredSet(self.parameters.label, 0, evaluation) for evaluation in self.found)

    class ToyStudy(RelationStudy):
        name = "toy"
        record_class = ToyRecord

    monkeypatch.setitem(STUDIES, "toy", ToyStudy())
    evaluation = results.components_board().measure(LARGEST_TAGGER, "hotel").evaluations[0]
    parameters = RunParameters(
        study="toy", profile="p", task="guess", model="m", train="hotel", tests=("hotel",), seed=1
    )
    record = ToyRecord.finishing_now(parameters, {"hotel": "0"}, 1, seconds=1, found=[evaluation])
    write_record(record, tmp_path)

    assert Board("toy", "p", [record]).measure(SystemKey("guess", "m")).mean() == evaluation.scores["span_f1"]
    runs, heading, scores = your_runs(tmp_path)
    assert (runs.rows[0][1], heading.text) == (TableCell("guess", "m"), "The p profile")
    assert scores.header[1:] == [TableCell("hotel", "test")]
    assert texts(scores.rows[0]) == ["plain", percent(evaluation.scores["span_f1"])]


def test_each_table_of_a_users_run_names_its_one_score(tmp_path):
    parser = parser_scores("", "mtc")
    write_record(parser.records[0], tmp_path)
    _, _, pairs, links = your_runs(tmp_path)
    assert (pairs.metric, links.metric) == ("macro-F1 in percent", "link F1 in percent")
    assert "macro-F1" not in links.caption
    assert texts(links.rows[0])[-1] == percent(parser_scores("", "mtc", WHOLE).mean())


def test_status_has_every_profile_that_is_built_in_or_has_a_record():
    page = (results.results_folder().parent / "book" / "status.md").read_text("utf-8")
    in_sections = re.findall(r'profile_status\(records, "(.+?)"', page)
    assert sorted(re.findall(r'"([\w-]+)"', page.partition("## Other profiles")[2])) == sorted(in_sections)
    shown = other_profiles(ALL_PUBLISHED, in_sections)
    others = [part.text.split()[1] for part in shown if isinstance(part, TextBlock) and part.tag == "h3"]
    recorded = {record.parameters.profile for record in ALL_PUBLISHED}
    assert sorted([*in_sections, *others]) == sorted({*built_in_profiles(), *recorded})


def test_the_relations_board_has_the_chapters_means_and_no_row_twice():
    main, folded, *_ = shown = relation_tables(ALL_PUBLISHED)
    rows = by_name(shown)["relations"]
    row = rows["Sequence classification: distilroberta-base"]
    for column, kind in {"mean": "in-dataset", "matched": "matched", "across": "cross-dataset"}.items():
        assert row[column].text == percent(measure_in(BOARD, ENCODER, kind, RANKED_CORPORA).mean(), 1)
    assert (row["sees"].text, row["system"].link) == ("two texts", "in-dataset.html")
    assert rows[TOGETHER]["mean"].text == percent(parser_scores("together").mean(), 1)
    pooled = rows["Pooled system: nli-deberta-v3-base"]
    assert (pooled["mean"].text, pooled["sees"].text) == (percent(pooled_scores().mean(), 1), "document")
    means = [float(row["mean"].text) for row in rows.values() if row["rank"].text]
    assert means == sorted(means, reverse=True)

    titles = [row[0].text for row in (*main.rows, *folded.table.rows)]
    assert len(set(titles)) == len(titles)
    assert "Pooled system: position only" in set(titles) - set(rows)


def test_the_parsers_boards_have_the_chapters_scores_and_keep_a_sample_of_documents_apart():
    tables = by_name(parser_tables())
    for (title, variant), corpus in product([(PARSER, ""), (TOGETHER, "together")], RANKED_CORPORA):
        assert tables["links"][title][corpus].text == percent(parser_links(variant, corpus).mean(), 1)
    assert tables["links"][TOGETHER]["mean"].text == percent(parser_links().mean(), 1)
    assert next(iter(tables["links"])) in (PARSER, TOGETHER)
    structures = results.structure_board()
    ((title, row),) = tables["links-other-documents"].items()
    assert row["mean"].text == percent(structures.measure(main_linker(structures), subset=WHOLE).mean(), 1)
    assert title not in tables["links"]
    official = results.official_board()
    for corpus in official.corpora:
        score = official.measure(official.main_system("parse"), corpus).mean("relation_f1")
        assert tables["graphs"][f"{PARSER}, official split"][corpus].text == percent(score, 1)


def test_the_taggers_board_has_the_chapters_scores_and_folds_the_smaller_sizes():
    main, folded = tagger_tables()
    row = by_name([main])["taggers"]["Single-task tagger: chars+glove+bert"]
    assert row["mean"].text == percent(results.components_board().measure(LARGEST_TAGGER).mean(), 1)
    assert {row[0].note.split()[0] for row in main.rows} == {"21k"}
    assert {"1k", "6k", "12k"} <= {row[0].note.split()[0] for row in folded.table.rows}


def as_large(train):
    """tfidf's run, as one of the large profile whose cells across corpora are a smaller sample."""
    record = BOARD.runs(TFIDF, train)[0]

    def smaller(evaluation):
        if evaluation.corpus == train:
            return evaluation
        return evaluation.model_copy(update={"pairs": evaluation.pairs[::-1], "predicted": evaluation.predicted[:300]})

    record = record.model_copy(update={"evaluations": list(map(smaller, record.evaluations))})
    return changed(record, profile="large", task="seqcls", model="FacebookAI/roberta-large")


def test_a_large_run_joins_the_board_as_partly_run_and_then_with_the_size_of_its_cells_across():
    row = by_name(relation_tables([*OF_BASELINES, as_large("mtc"), as_large("aaec")]))["relations"][LARGE]
    assert (row["rank"].text, row["mean"].text, row["mean"].note) == ("", "partly run", "2 of 7")
    assert texts(row[column] for column in ("across", "cdcp", "amp")) == ["not run"] * 3
    assert row["aaec"].text == percent(BOARD.measure(TFIDF, "aaec").mean(), 1)

    rows = by_name(relation_tables([*OF_BASELINES, *map(as_large, RANKED_CORPORA)]))["relations"]
    large, usual = rows[LARGE], rows["Baseline: tfidf"]
    assert (large["rank"].text, large["mean"].text, large["amp"].text) == ("1", usual["mean"].text, "not run")
    assert (large["across"].text, large["across"].note) == (usual["across"].text, "300 pairs")
    assert (usual["across"].note, usual["across"].best, large["across"].best) == ("", True, False)


def test_on_one_corpus_a_system_has_that_corpus_training_size_and_not_that_of_a_cell_across():
    tfidf = gather_systems(OF_BASELINES)["tfidf"]
    on_mtc, on_qt30 = (BOARD.runs(TFIDF, corpus)[0].training_pairs for corpus in ("mtc", "qt30"))
    assert on_mtc < on_qt30
    assert tfidf.on(["mtc"]).trained_on == f"that corpus, up to {on_mtc:,} pairs"


def test_a_partly_run_system_is_not_the_best_by_its_few_development_scores():
    easiest = max(RANKED_CORPORA, key=lambda corpus: BOARD.measure(TFIDF, corpus, subset="dev").mean())
    systems = gather_systems([*OF_BASELINES, as_large(easiest)])
    assert systems["roberta-large@large"].development_score > systems["tfidf"].development_score
    assert best_on_development(list(systems.values())).name == "tfidf"


def test_a_corpus_beyond_the_benchmark_has_its_own_table_and_moves_no_mean(monkeypatch):
    monkeypatch.setitem(CORPORA, "rulings", replace(CORPORA["mtc"], name="rulings", language="Latin", genre="law"))
    more = on_other_corpus(BOARD.runs(TFIDF, "aaec")[0], "rulings")
    main, beyond = relation_tables([*OF_BASELINES, more])
    assert main.rows == relation_tables(OF_BASELINES)[0].rows
    assert (texts(beyond.header), dict(beyond.header[-1].marks)) == (
        ["system", "sees", "rulings"],
        {"language": "Latin", "genre": "law"},
    )
    assert texts(beyond.rows[0]) == ["Baseline: tfidf", "two texts", percent(BOARD.measure(TFIDF, "aaec").mean(), 1)]
    before, after = (gather_systems(records)["tfidf"] for records in (OF_BASELINES, [*OF_BASELINES, more]))
    assert before.development_score == after.development_score


def test_the_links_of_a_run_that_an_earlier_method_made_are_not_shown(monkeypatch):
    def dated(version):
        return [record.model_copy(update={"method_version": record.method_version + version}) for record in current]

    current = parser_links().records[:1]
    for version, is_shown in ((0, True), (-1, False)):
        monkeypatch.setattr(results, "book_records", lambda _, version=version: dated(version))
        assert parser_links().is_whole == is_shown
        assert parser_scores("together").is_whole


def test_the_parser_and_its_cheap_rivals_are_scored_on_the_very_same_documents():
    ours, theirs = parser_links().evaluations, rival_links("previous-unit").evaluations
    assert [each.test_set for each in ours] == [each.test_set for each in theirs]
