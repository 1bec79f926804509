"""The published records, and the pages that are computed from them."""

import base64
import math
import re
import subprocess
import sys
from dataclasses import replace
from html import unescape
from itertools import product
from xml.etree import ElementTree

import nbformat
import pytest
import yaml
from helpers import PROJECT, real_documents, write
from myst_nb.core.read import read_myst_markdown_notebook
from PIL import Image
from sklearn.metrics import f1_score

from aries_lib.audit import AuditSettings
from aries_lib.commands.book import build_book
from aries_lib.components.runs import TaggingRecord
from aries_lib.corpora.registry import CORPORA, TAGGED
from aries_lib.errors import AriesError
from aries_lib.experiment import BaseRecord, RunParameters, ScoredSet
from aries_lib.experiment.record import write_record
from aries_lib.metrics import SpanEvaluation
from aries_lib.metrics.intervals import Estimate
from aries_lib.metrics.relations import scores_from_confusion
from aries_lib.relations.data import build_pairs
from aries_lib.relations.study import RelationStudy
from aries_lib.studies import STUDIES, studies_by_task, study_of
from aries_lib.study import load_records
from aries_lib.study.profiles import expand, load_profile, profile_path
from aries_lib.study.records import read_record
from aries_lib.transfer import TransferSettings
from book._code import audit, index, results, speed, transfer
from book._code.board import Board, SystemKey
from book._code.claims import claims_table, epochs_table
from book._code.corpora import counts_table
from book._code.cross_dataset import heatmap, trained_on_table
from book._code.exports import as_csv, as_latex
from book._code.in_dataset import in_dataset_table, learning_table
from book._code.leaderboard import leaderboard
from book._code.markup import Table, TableCell, TextBlock, distinct_names, percent
from book._code.not_run import NotRunNotice
from book._code.papers import ARIES_CORPORA, aries_matrix
from book._code.relations import ARCHITECTURES, DISTANCE, ENCODER, MAJORITY, TFIDF, compare, mean_scores
from book._code.taggers import TOP_RUNG, best_overall
from book._code.verdicts import gap_cell, points
from book._code.your_runs import your_runs

PUBLISHED_BY_STUDY = {study: results.book_records(study) for study in STUDIES}
PUBLISHED = PUBLISHED_BY_STUDY["relations"]
BOARD = results.relations_board()
NOISE = "cannot be told from noise"


def changed(record, **parameters):
    return record.model_copy(update={"parameters": record.parameters.model_copy(update=parameters)})


def with_curve(record, scores):
    curve = [{"epoch": epoch, "dev_macro_f1": score} for epoch, score in enumerate(scores, 1)]
    return record.model_copy(update={"curve": curve})


def on_other_corpus(record, corpus, **parameters):
    """A run's results on its own corpus, as if that had another name."""
    home = record.parameters.train
    at_home = [evaluation for evaluation in record.evaluations if evaluation.corpus == home]
    evaluations = [evaluation.model_copy(update={"corpus": corpus}) for evaluation in at_home]
    renamed = record.model_copy(update={"evaluations": evaluations, "data": {corpus: record.data[home]}})
    return changed(renamed, train=corpus, tests=(corpus,), **parameters)


def as_external(system, name, corpus, **parameters):
    """A baseline's results on mtc, as a user's."""
    return on_other_corpus(
        BOARD.runs(system, "mtc")[0], corpus, profile="external", task="external", model=name, **parameters
    )


def board_of(records, corpora=(), profile="cpu"):
    return Board("relations", profile, records, corpora)


def texts(cells):
    return [cell.text for cell in cells]


def test_published_records_are_runs_of_todays_profiles_and_methods(monkeypatch, tmp_path):
    monkeypatch.setattr("aries_lib.relations.study.is_missing", lambda name: False)
    profiles = "cpu", "tuning", "paper", str(PROJECT / "book/paper-check.yml")
    planned = {run.parameters for name in profiles for run in expand(load_profile(name))}
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mtc-de").mkdir()
    planned |= {run.parameters for run in expand(load_profile(str(PROJECT / "book/own/german.yml")))}
    records = [record for of_a_study in PUBLISHED_BY_STUDY.values() for record in of_a_study]
    assert len(records) == len(list(PROJECT.glob("results/*/*/*.json")))
    for record in records:
        assert record.parameters in planned
        task = record.parameters.task
        assert record.id == record.parameters.identity(record.data, study_of(task).tasks[task].method_version)
    for record in PUBLISHED:
        for evaluation in record.evaluations:
            from_counts = scores_from_confusion(evaluation.confusions.sum(0), evaluation.classes)
            assert evaluation.scores == pytest.approx(from_counts, abs=1e-6)
    assert sum(path.stat().st_size for path in (PROJECT / "results").rglob("*.json")) < 40e6


@pytest.mark.parametrize("name", ARIES_CORPORA)
def test_published_predictions_give_the_published_scores_on_todays_pairs(name):
    data = build_pairs(name, real_documents(name))
    gold = [label[0] for label in data.part("test")["label"]]
    classes = [label[0] for label in data.classes]
    for record in [record for record in BOARD.records if record.parameters.train == name]:
        assert record.data[name] == data.fingerprint
        evaluation = record.evaluation(name)
        expected = f1_score(gold, list(evaluation.predicted), labels=classes, average="macro")
        assert evaluation.scores["macro_f1"] == pytest.approx(expected, abs=1e-6)


def test_the_readme_repeats_the_published_figures():
    readme = " ".join((PROJECT / "README.md").read_text().split())
    small_models = ENCODER.model, "distilbert/distilgpt2", "google-t5/t5-small"
    systems = [SystemKey(task, model) for task in ("seqcls", "tokcls") for model in small_models]
    for system in (*systems, SystemKey("seqaln", small_models[-1]), TFIDF, DISTANCE, MAJORITY):
        scores = mean_scores(BOARD, system)
        assert f"| {scores.within} | {scores.matched} | {scores.across} |" in readme
    taggers = index.tagger_scores(results.components_board())
    assert f"span F1 of {taggers.by_spans} and a mean tag F1 of {taggers.by_tags}" in readme
    assert (
        f"taggers have a span F1 of {taggers.by_sentence}, where that paper has {index.papers_scores().tagger}."
        in readme
    )
    assert f"roberta-base has a span F1 of {taggers.fine_tuned}," in readme

    transferring = results.transfer_board()
    pooled_system, left_out_system = transfer.main_pair(transferring)
    pooled = index.view_scores(transferring, pooled_system)
    left_out = index.view_scores(transferring, left_out_system)
    assert f"frozen {pooled.model}" in readme
    assert (
        f"| text and context | {pooled.with_context} | {left_out.with_context} | {left_out.matched_with_context} |"
        in readme
    )
    assert f"| text only | {pooled.text_only} | {left_out.text_only} | {left_out.matched_text_only} |" in readme
    with_kin = percent(transferring.measure(left_out_system, results.DEBATES).mean())
    without_kin = percent(results.transfer_board(results.NO_KIN).measure(left_out_system).mean())
    assert f"have {with_kin} when one is left out, and {without_kin} when both are" in readme
    unseen = index.view_scores(results.transfer_board(results.UNSEEN), pooled_system)
    assert f"all eight has {unseen.with_context}, or {unseen.text_only} from text only" in readme

    encoder_per_batch, majority_per_batch = (index.weighted_per_batch(BOARD, system) for system in (ENCODER, MAJORITY))
    macro = mean_scores(BOARD, ENCODER).within
    assert f"{macro} reads {encoder_per_batch}, and the majority class has {majority_per_batch}" in readme
    assert f"{audit.unexplained_points(results.audit_board()).after} points stay unexplained" in readme
    links = audit.link_scores(results.structure_board())
    assert f"link F1 of {links.on_pairs} on the benchmark's pairs has {links.on_documents} on" in readme


def test_a_comparison_tells_two_set_ups_of_one_model_apart():
    tagger = SystemKey("tokcls", ENCODER.model)
    assert compare(BOARD, ENCODER, tagger).verdict.startswith("So distilroberta-base in tokcls is ahead")


@pytest.mark.parametrize(("high", "shown"), [(-0.0002, "−0.02"), (0.0002, "+0.02"), (0, "+0.0"), (0.003, "+0.3")])
def test_an_interval_shows_on_which_side_of_zero_it_ends(high, shown):
    gap = Estimate(-0.009, -0.018, high)
    assert points(gap) == f"−0.9 points (95% interval −1.8 to {shown})"
    assert gap_cell(gap) == TableCell("−0.9", f"−1.8 to {shown}")


def test_the_readmes_picture_shows_the_published_figures():
    plot = index.headline_plot(BOARD, results.components_board())
    with Image.open(PROJECT / "book/_static/headline.png") as picture:
        assert picture.info["Description"] == plot.alt, "Run `make picture`."


def test_the_book_states_the_profiles_caps():
    parts = load_profile("cpu").parts
    cpu = parts["relations"]
    pooled = TransferSettings(**parts["transfer"].settings)
    audited = AuditSettings(**parts["audit"].settings)
    method_page, transfer_page = (
        " ".join((PROJECT / "book" / name).read_text().split()) for name in ("method.md", "transfer.md")
    )
    assert f"trains on at most {cpu.train_pairs:,} pairs and chooses on at most {cpu.dev_pairs:,}" in method_page
    assert f"sample of at most {cpu.cross_pairs:,} test pairs" in method_page
    assert f"inputs have at most {cpu.settings['max_tokens']} tokens" in method_page
    assert (
        f"{audited.train_pairs:,} training, {audited.dev_pairs:,} development and {audited.test_pairs:,} test"
        in method_page
    )
    assert f"until they hold {audited.test_pairs:,} pairs" in method_page
    assert f"up to {pooled.dev_pairs:,} development pairs" in method_page
    assert f"up to {pooled.train_pairs:,} pairs of each corpus" in transfer_page


def plotted_texts(page):
    """What the browser will set in each plot of a built page."""
    drawings = map(base64.b64decode, re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', page))
    return {text for drawing in drawings for text in ElementTree.fromstring(drawing).itertext()}


def test_the_book_shows_a_partial_folder_with_gaps_and_a_users_names_as_text(tmp_path):
    folder = tmp_path / "mine"
    record = BOARD.runs(ENCODER, "mtc")[0]
    write_record(record, folder)
    write_record(changed(record, profile="<i>p", model="<b>$x_$"), folder)
    write_record(on_other_corpus(record, "语料", profile="实验🧪", model="模型🚀"), folder)
    write_record(results.components_board().runs(TOP_RUNG, "hotel")[0], folder)
    for task in ("audit", "structure", "left-out"):
        its_study = PUBLISHED_BY_STUDY[study_of(task).name]
        write_record(next(record for record in its_study if record.parameters.task == task), folder)
    site = build_book(folder, tmp_path).parent
    pages = {page.stem: page.read_text("utf-8") for page in (site / "book").glob("*.html")}

    assert f"<td>{percent(record.evaluation('mtc').scores['macro_f1'])}<small>" in pages["in-dataset"]
    assert ">not run<" in pages["in-dataset"]
    assert "minus tfidf is" not in pages["in-dataset"]
    assert "<strong>Does it transfer?</strong> This was not run in full." in pages["index"]
    assert pages["index"].count("This was not run in full.") == pages["index"].count("?</strong>")

    assert "<b>$x_$" in unescape(pages["your-runs"])
    for page in site.rglob("*.html"):
        assert not re.search(r"<b>\$x|<i>p", page.read_text("utf-8")), page
    assert "<h2>The 实验🧪 profile</h2>" in pages["your-runs"]
    assert {"语料", "模型🚀, seqcls", "<b>$x_$, seqcls"} <= plotted_texts(pages["your-runs"])
    assert 'download="leaderboard-语料.csv"' in pages["leaderboard"]


def test_with_no_record_every_chapter_runs_and_states_no_finding(monkeypatch, tmp_path):
    monkeypatch.setenv("ARIES_RESULTS", str(tmp_path))
    monkeypatch.setattr("IPython.display.display", lambda *shown: None)
    findings = 0
    for page in [*PROJECT.glob("book/*.md"), *PROJECT.glob("book/own/*.md")]:
        variables = {}
        for cell in read_myst_markdown_notebook(page.read_text("utf-8")).cells:
            if cell.cell_type == "code":
                exec(cell.source, variables)
            for passage in re.findall(r"^:::\{finding\}\n(.*?)^:::$", cell.source, re.DOTALL | re.MULTILINE):
                for paragraph in re.split(r"\n\n|\n- ", passage):
                    values = [repr(eval(name, variables)) for name in re.findall(r"\{eval\}`(.+?)`", paragraph)]
                    assert "not run" in values, paragraph
                    findings += 1
    assert findings > 20


def about_the_papers_corpora():
    """A mean or a table from each of the book's boards."""
    relations, components, transferring = (
        results.relations_board(),
        results.components_board(),
        results.transfer_board(),
    )
    return [
        index.headline_plot(relations, components).alt,
        counts_table().rows,
        epochs_table(relations).rows,
        percent(best_overall(components, "mtl").mean()),
        audit.sizes_table(results.audit_board()).rows,
        audit.documents_table(results.structure_board()).rows,
        [index.view_scores(transferring, system) for system in transfer.main_pair(transferring)],
        transfer.candidates_table(transferring).rows,
        index.view_scores(results.transfer_board(results.UNSEEN), transfer.main_pair(transferring)[0]),
    ]


def test_a_corpus_that_is_added_to_the_registry_and_the_profile_changes_nothing_about_the_papers(monkeypatch, tmp_path):
    before = about_the_papers_corpora()

    monkeypatch.setitem(CORPORA, "ninth", replace(CORPORA["mtc"], name="ninth"))
    monkeypatch.setitem(TAGGED, "seventh", replace(TAGGED["hotel"], name="seventh"))
    profile = yaml.safe_load(profile_path("cpu").read_text())
    for part in (profile, profile["audit"], profile["transfer"]):
        part["corpora"].append("ninth")
    profile["components"]["corpora"].append("seventh")
    write(tmp_path / "cpu.yml", yaml.safe_dump(profile))
    monkeypatch.setattr("aries_lib.study.profiles.BUILT_IN_FOLDER", tmp_path)
    assert about_the_papers_corpora() == before

    def rerun(record):
        """What the longer profile gives: a run tested on one more corpus, or one that learnt from it and did worse."""
        run = record.parameters
        if run.study == "relations":
            on_ninth = record.evaluations[-1].model_copy(update={"corpus": "ninth"})
            tested_more = record.model_copy(update={"evaluations": [*record.evaluations, on_ninth]})
            return [changed(tested_more, tests=(*run.tests, "ninth")), on_other_corpus(record, "ninth")]
        added = "seventh" if isinstance(record, TaggingRecord) else "ninth"
        emptied = record.model_copy(update={"evaluations": [], "trials": []})
        return [record, changed(emptied, train=f"{run.train},{added}" if len(run.trains) > 1 else added)]

    def rerun_records(study):
        return [new for record in PUBLISHED_BY_STUDY[study] for new in rerun(record)]

    monkeypatch.setattr(results, "book_records", rerun_records)
    assert about_the_papers_corpora() == before


def test_a_users_records_that_differ_only_in_split_variant_or_folder_are_told_apart(tmp_path):
    records = [
        as_external(TFIDF, "lab/mine", "data/en/test.csv"),
        as_external(MAJORITY, "lab/mine", "data/de/test.csv"),
        as_external(DISTANCE, "lab/mine", "data/en/test.csv", split="pair"),
        as_external(MAJORITY, "lab/mine", "data/en/test.csv", split="pair", variant="split=pair"),
    ]
    for number, record in enumerate(records):
        with_a_model = record.model_copy(update={"id": str(number), "data": record.data | {"model m": "0"}})
        write_record(with_a_model, tmp_path)
    scores = [record.evaluation(record.parameters.train).scores["macro_f1"] for record in records]
    english, german, by_pair, of_variant = scores
    assert len({percent(english), percent(german), percent(by_pair)}) == 3

    ranked = {}
    for shown in leaderboard(load_records(tmp_path)):
        if isinstance(shown, TextBlock):
            corpus = shown.text
        else:
            split = re.search(r"Split by (\w+)", shown.caption)[1]
            ranked |= {(corpus, split, row[1].text, row[1].note): row[2].text for row in shown.rows}
    assert ranked == {
        ("en/test.csv", "document", "lab/mine", "added by a user"): percent(english, 1),
        ("de/test.csv", "document", "lab/mine", "added by a user"): percent(german, 1),
        ("en/test.csv", "pair", "lab/mine", "added by a user"): percent(by_pair, 1),
        ("en/test.csv", "pair", "lab/mine", "added by a user, split=pair"): percent(of_variant, 1),
    }

    listed = {}
    for shown in your_runs(tmp_path):
        if isinstance(shown, TextBlock):
            heading = shown.text
        elif isinstance(shown, Table) and shown.name == "in-dataset-test":
            (row,) = shown.rows
            assert row[0] == TableCell("lab/mine", "external, 1 seed")
            listed[heading] = dict(zip(texts(shown.header[1:-1]), texts(row[1:-1]), strict=True))
    assert listed == {
        "Split by document": {"de/test.csv": percent(german), "en/test.csv": percent(english)},
        "Split by pair": {"test.csv": percent(by_pair)},
        "The external+split=pair profile": {"test.csv": percent(of_variant)},
    }


def test_a_path_is_shortened_only_as_far_as_it_stays_distinct():
    paths = ["mtc", "mine/mtc/", "/a/x/test.csv", "/b/x/test.csv", r"C:\data\essays", "owner/model"]
    assert list(distinct_names(paths).values()) == [
        "mtc",
        "mine/mtc/",
        "a/x/test.csv",
        "b/x/test.csv",
        "essays",
        "model",
    ]


def test_a_study_that_has_no_chapter_has_a_board_and_is_shown_among_a_users_runs(monkeypatch, tmp_path):
    class ToyRecord(BaseRecord):
        found: list[SpanEvaluation]

        def scored_sets(self):
            return (ScoredSet(self.parameters.label, 0, evaluation) for evaluation in self.found)

    class ToyStudy(RelationStudy):
        name = "toy"
        record_class = ToyRecord

    monkeypatch.setitem(STUDIES, "toy", ToyStudy())
    evaluation = results.components_board().measure(TOP_RUNG, "hotel").evaluations[0]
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


def test_a_table_holds_one_profile_and_no_mean_over_part_of_a_row():
    runs = BOARD.runs(MAJORITY, "mtc") + [changed(record, variant="x") for record in BOARD.runs(MAJORITY, "cdcp")]
    board = board_of(runs, ["mtc", "cdcp"])
    assert math.isnan(board.measure(MAJORITY, "cdcp").mean())
    assert in_dataset_table(board).rows[0][-1].text == "not run"
    assert "Mean on the diagonal: not run" in heatmap(board, MAJORITY).alt


def test_a_lead_is_a_finding_only_beyond_the_spread_between_seeds():
    def verdict(*stand_ins):
        """The encoder's seeds are played by other systems' records, whose order is known."""
        seeds = [
            changed(BOARD.runs(system, "abstrct")[0], task=ENCODER.task, model=ENCODER.model, seed=seed)
            for seed, system in enumerate(stand_ins)
        ]
        return compare(board_of(seeds + BOARD.runs(MAJORITY, "abstrct"), ["abstrct"]), ENCODER, MAJORITY).verdict

    assert "not yet a finding" in verdict(TFIDF)
    assert "distilroberta-base is ahead" in verdict(TFIDF, TFIDF)
    assert "and so not a finding" in verdict(TFIDF, MAJORITY)
    assert NOISE in verdict(MAJORITY, MAJORITY)


def test_each_claim_follows_the_records():
    """A whole grid, played by two real systems of which one is far ahead."""
    corpora = ["abstrct", "us2016", "amp"]

    def verdicts(is_strong):
        records = []
        for task, architecture in [*product(["seqcls", "tokcls"], ARCHITECTURES), ("seqaln", "encoder-decoder")]:
            stand_in, curve = (TFIDF, [0.5, 0.5]) if is_strong(task, architecture) else (MAJORITY, [0.3, 0.5])
            for corpus, seed in product(corpora, [1, 2]):
                record = changed(BOARD.runs(stand_in, corpus)[0], task=task, model=architecture, seed=seed)
                records.append(with_curve(record, curve).model_copy(update={"model": {"architecture": architecture}}))
        return [row[-1].text for row in claims_table(board_of(records, corpora)).rows]

    assert verdicts(lambda task, _: task == "seqcls") == ["holds", NOISE, NOISE, "holds", "holds", "fails", "holds"]
    assert verdicts(lambda _, architecture: architecture == "encoder")[1:] == ["fails", "fails", *[NOISE] * 4]
    assert verdicts(lambda *system: system == ("tokcls", "decoder"))[1:3] == ["holds", NOISE]
    assert {row[-1].text for row in claims_table(board_of([], ARIES_CORPORA)).rows} == {"not run"}


def test_a_run_does_not_converge_faster_for_stopping_early():
    def rising(record):
        epochs = 5 if record.parameters.task == "seqcls" else 3
        return with_curve(record, [0.1, 0.2, 0.3, 0.4, 0.5][:epochs])

    row = claims_table(board_of(map(rising, BOARD.records), ["mtc", "cdcp"])).rows[-1]
    assert texts(row[1:]) == ["+0.0", NOISE]


def test_learning_curves_are_averaged_over_whole_rows_only():
    curves = {
        ("seqcls", "mtc"): [0.2, 0.6, 0.6],
        ("seqcls", "cdcp"): [0.4, 0.2, 0.8],
        ("seqcls", "amp"): [0.9, 0.9, 1.0],
        ("tokcls", "mtc"): [0.1, 0.3],
        ("tokcls", "cdcp"): [0.3, 0.7],
        ("seqaln", "mtc"): [0.5],
    }
    records = [
        with_curve(changed(BOARD.runs(TFIDF, corpus)[0], task=task), scores)
        for (task, corpus), scores in curves.items()
    ]
    table = epochs_table(board_of(records, ["mtc", "cdcp", "amp"]))
    assert {heading.note: texts(cells) for heading, *cells in table.rows} == {
        "seqcls": ["30", "40", "70", "1 of 2"],
        "tokcls": ["20", "50", "n/a", "2 of 2"],
        "seqaln": ["not run"] * 4,
    }


def test_the_papers_figures_are_read_by_name():
    matrix = aries_matrix("seqcls", "encoder", list(ARIES_CORPORA))
    assert matrix.notna().all(axis=None)
    assert (matrix.loc["acsp", "qt30"], matrix.loc["qt30", "acsp"], matrix.loc["mtc", "mtc"]) == (0.56, 0.37, 0.63)


def test_a_planned_system_without_a_record_is_shown_as_not_run(monkeypatch, tmp_path):
    write_record(changed(BOARD.runs(ENCODER, "mtc")[0], profile="paper", model="FacebookAI/roberta-large"), tmp_path)
    monkeypatch.setenv("ARIES_RESULTS", str(tmp_path))
    table = in_dataset_table(results.planned_relations_board("paper"), paper=True)
    rows = {(heading.text, heading.note): texts(cells) for heading, *cells in table.rows}
    assert len(rows) == 14
    assert rows["DialoGPT-medium", "seqcls"] == ["not run"] * 9
    assert rows["ARIES's figures", "seqcls, DialoGPT-medium"][0] == "66"
    assert [text == "not run" for text in rows["roberta-large", "seqcls, 1 seed"]] == [False, *[True] * 8]


def test_one_training_corpus_stands_beside_the_papers_row():
    table = trained_on_table(BOARD, "mtc")
    columns = texts(table.header[1:])
    rows = {
        (heading.text, heading.note): dict(zip(columns, texts(cells), strict=True)) for heading, *cells in table.rows
    }
    scores = [record.evaluation("qt30").scores["macro_f1"] for record in BOARD.runs(ENCODER, "mtc")]
    assert rows["distilroberta-base", "seqcls, 3 seeds"]["qt30"] == percent(sum(scores) / 3)
    papers_row = rows["ARIES's figures", "seqcls, RoBERTa-large"]
    assert (papers_row["aaec"], papers_row["amp"], papers_row["mean"]) == ("31", "54*", "35")
    assert rows["ARIES's figures", "tokcls, RoBERTa-large"]["amp"] == "n/a"
    assert set(rows["ARIES's figures", "seqaln, T5-base"].values()) == {"not given", "41"}
    notice = trained_on_table(board_of([], profile="paper"), "mtc")
    assert notice._repr_html_() == "<p>Not run in these results: the paper profile, on mtc.</p>"


def test_damped_states_are_set_against_published_runs_that_differ_in_nothing_else():
    decoder = SystemKey("tokcls", "distilbert/distilgpt2")
    boards = speed.tuning_boards(PUBLISHED, decoder) | {"published": BOARD}
    gaps = []
    for record in boards["damped-states"].records:
        run = record.parameters
        (plain,) = BOARD.runs(decoder, run.train)
        assert run.settings.model_copy(update={"damped_states": False}) == plain.parameters.settings
        assert (run.seed, record.training_pairs) == (plain.parameters.seed, plain.training_pairs)
        damped, undamped = (either.evaluation(run.train, "dev").scores["macro_f1"] for either in (record, plain))
        gaps.append(damped - undamped)
    gap = speed.development_gap(boards, decoder, "damped-states", "published")
    assert gap.corpora == f"{len(gaps)} corpora"
    assert gap.points.startswith(f"{100 * sum(gaps) / len(gaps):+.1f} points")

    boards["published"] = board_of([])
    assert set(texts(speed.against_published_table(boards, decoder, "damped-states").rows[0][1:])) == {"not run"}
    assert isinstance(speed.development_gap(boards, decoder, "damped-states", "published"), NotRunNotice)


def test_each_check_of_the_paper_profile_changes_only_what_it_names():
    named = {"class_weight_power": "class-weights", "learning_rate": "high-rate", "epochs": "epochs"}
    paper = {(run.parameters.task, run.parameters.model): run.parameters for run in expand(load_profile("paper"))}
    for check in (run.parameters for run in expand(load_profile(str(PROJECT / "book/paper-check.yml")))):
        plain = paper[check.task, check.model]
        changes = {setting for setting, _ in set(check.settings) - set(plain.settings)}
        assert changes == {setting for setting, name in named.items() if name in check.variant} != set()
        assert (check.split, check.train_pairs, check.tests) == (plain.split, plain.train_pairs, ())


def test_what_the_book_says_of_the_full_size_runs_is_in_their_records():
    on_mtc = [record for record in PUBLISHED if record.parameters.train == "mtc"]
    runs = {(record.parameters.task, record.parameters.label): record for record in on_mtc}

    def answers(task, label, split="dev"):
        scored = runs[task, label].evaluation("mtc", split)
        return {name for name, count in zip(scored.classes, scored.confusions.sum((0, 1)), strict=True) if count}

    for split in ("dev", "test"):
        assert answers("seqcls", "paper", split) == {"neutral"}
        assert "inference" not in answers("seqaln", "paper", split)
    assert "inference" in answers("seqcls", "paper-check+class-weights")
    assert "inference" in answers("seqaln", "paper-check+class-weights-high-rate")
    for alone in ("class-weights", "high-rate"):
        assert "inference" not in answers("seqaln", f"paper-check+{alone}")
    dev = runs["seqaln", "paper"].evaluation("mtc", "dev")
    assert dev.confusions.sum((0, 2))[dev.classes.index("conflict")] == 7


def test_the_learning_table_gives_each_epoch_and_the_score_of_one_class():
    short = changed(BOARD.runs(SystemKey("tokcls", ENCODER.model), "mtc")[0], profile="paper")
    long = changed(BOARD.runs(ENCODER, "mtc")[0], profile="paper")
    table = learning_table([long, short], "mtc")
    assert texts(table.rows[0][1:]) == [percent(point["dev_macro_f1"]) for point in long.curve]
    assert texts(table.rows[1][4:]) == ["n/a", "n/a"]
    assert table.caption.endswith(f"scores {percent(BOARD.measure(MAJORITY, 'mtc', subset='dev').mean())}.")
    assert isinstance(learning_table(BOARD.records, "mtc"), NotRunNotice)


def test_a_record_survives_writing_and_the_later_of_two_counts(tmp_path):
    records = BOARD.runs(MAJORITY, "mtc") + BOARD.runs(MAJORITY, "cdcp")
    earlier, later = sorted(records, key=lambda record: record.finished)
    later = changed(later, train=earlier.parameters.train)
    assert read_record(write_record(earlier, tmp_path)) == earlier
    write_record(later, tmp_path)
    assert load_records(tmp_path) == [later]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", "not a result record"),
        ('{"format_version": 99}', "Upgrade"),
        ('{"format_version": 1}', "damaged"),
    ],
)
def test_a_faulty_record_is_named(tmp_path, text, message):
    write(tmp_path / "relations" / "x.json", text)
    with pytest.raises(AriesError, match=rf"x\.json.*{message}"):
        load_records(tmp_path)


def test_the_manuals_example_runs_and_only_training_imports_the_slow_libraries():
    example = re.search(r"```python\n(.*?)```", (PROJECT / "book/reference/library.md").read_text(), re.DOTALL)[1]
    modules = [
        "cli",
        "study.runner",
        "commands.book",
        "commands.score_relations",
    ]
    imports = "".join(f"import aries_lib.{name}\n" for name in modules)
    imports += "from book._code import audit, claims, components, index, spans, transfer, your_runs\n"
    code = f"import sys\n{imports}assert 'sklearn' not in sys.modules\n{example}assert 'torch' not in sys.modules"
    assert "p_value" in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_the_manuals_profiles_are_valid(tmp_path):
    examples = re.findall(r"```yaml\n(.*?)```", (PROJECT / "book/reference/runs.md").read_text(), re.DOTALL)
    profiles = [load_profile(str(write(tmp_path / "mine.yml", example))) for example in examples]
    assert [len(expand(profile)) for profile in profiles] == [6, 12, 9]


@pytest.mark.parametrize("task", studies_by_task())
def test_the_book_shows_an_executed_copy_of_todays_notebook(task):
    source, shown = (nbformat.read(PROJECT / folder / f"{task}.ipynb", 4) for folder in ("notebooks", "book/executed"))
    cells = [cell for cell in shown.cells if "injected-parameters" not in cell.metadata.get("tags", ())]
    assert [cell.source for cell in cells] == [cell.source for cell in source.cells], "run `make examples`"
    assert cells[-1].outputs[0].text.startswith(f"Wrote {task}-")


def test_an_exported_table_keeps_a_users_text_as_text():
    grid = [[("", ""), ("score", "")], [("=cmd|x", "50%_\\input{a}"), ("−1.5", "")]]
    assert as_csv(grid).splitlines()[1] == "'=cmd|x,50%_\\input{a},-1.5"
    assert r"=cmd\textbar{}x {\scriptsize (50\%\_\textbackslash{}input\{a\})} & $-$1.5 \\" in as_latex(grid, "", False)
