"""The pages that are computed from records."""

import base64
import math
import re
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import pytest
import yaml
from book_helpers import (
    BOARD,
    NOISE,
    PUBLISHED_BY_STUDY,
    board_of,
    changed,
    on_other_corpus,
    texts,
)
from helpers import PROJECT, real_documents, write
from myst_nb.core.read import read_myst_markdown_notebook

from aries_lib.audit.whole import whole_documents
from aries_lib.commands.book import build_book
from aries_lib.components.runs import TaggingRecord
from aries_lib.corpora.registry import CORPORA, TAGGED
from aries_lib.errors import AriesError
from aries_lib.experiment.record import write_record
from aries_lib.metrics.intervals import Estimate
from aries_lib.relations.data import build_pairs
from aries_lib.relations.structures import window_pairs
from aries_lib.studies import study_of
from aries_lib.study import load_records
from aries_lib.study.profiles import profile_path
from aries_lib.study.records import read_record
from book._code import audit, documents, index, results, transfer
from book._code.board import SystemKey
from book._code.claims import epochs_table
from book._code.corpora import counts_table
from book._code.cross_dataset import heatmap
from book._code.examples import microtext
from book._code.in_dataset import in_dataset_table
from book._code.markup import TableCell, distinct_names, percent
from book._code.papers import ARIES_CORPORA, aries_matrix
from book._code.relations import ENCODER, MAJORITY, TFIDF, compare, within_against_across
from book._code.taggers import LARGEST_TAGGER, best_overall
from book._code.verdicts import gap_cell, points


@pytest.mark.parametrize(
    "compared",
    [
        compare(BOARD, ENCODER, SystemKey("tokcls", ENCODER.model)),
        compare(BOARD, ENCODER, TFIDF, "cross-dataset"),
        within_against_across(BOARD, ENCODER),
    ],
)
def test_a_stated_difference_is_that_of_the_two_stated_scores(compared):
    points = float(compared.points.split()[0].replace("−", "-"))
    assert points == pytest.approx(int(compared.first) - int(compared.second), abs=1)


@pytest.mark.parametrize(("high", "shown"), [(-0.0002, "−0.02"), (0.0002, "+0.02"), (0, "+0.0"), (0.003, "+0.3")])
def test_an_interval_shows_on_which_side_of_zero_it_ends(high, shown):
    gap = Estimate(-0.009, -0.018, high)
    assert points(gap) == f"−0.9 points (95% interval −1.8 to {shown})"
    assert gap_cell(gap) == TableCell("−0.9", f"−1.8 to {shown}")


def plotted_texts(page):
    """What the browser will set in each plot of a built page."""
    drawings = map(base64.b64decode, re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', page))
    return {text for drawing in drawings for text in ElementTree.fromstring(drawing).itertext()}


def test_the_book_shows_a_partial_folder_with_gaps_and_a_users_names_as_text(tmp_path):
    folder = tmp_path / "mine"
    record = BOARD.runs(ENCODER, "mtc")[0]
    write_record(record, folder)
    write_record(changed(record, profile="<i>p", model="<b>$x_$"), folder)
    write_record(changed(record, profile="<i>p", model="模型🚀"), folder)
    write_record(on_other_corpus(record, "语料", profile="实验🧪", model="模型🚀"), folder)
    write_record(results.components_board().runs(LARGEST_TAGGER, "hotel")[0], folder)
    for task in ("audit", "structure", "left-out"):
        its_study = PUBLISHED_BY_STUDY[study_of(task).name]
        write_record(next(record for record in its_study if record.parameters.task == task), folder)
    site = build_book(folder, tmp_path).parent
    pages = {page.stem: page.read_text("utf-8") for page in (site / "book").glob("*.html")}

    assert f"<td>{percent(record.evaluation('mtc').scores['macro_f1'])}<small>" in pages["in-dataset"]
    assert ">not run<" in pages["in-dataset"]
    assert "counting words. distilroberta-base has a mean" not in pages["in-dataset"]
    assert pages["index"].count("This was not run in full.") == 7
    assert "<strong>" not in pages["index"].partition("study-finding")[2].partition("</ol>")[0]

    assert "<b>$x_$" in unescape(pages["your-runs"])
    for page in site.rglob("*.html"):
        assert not re.search(r"<b>\$x|<i>p", page.read_text("utf-8")), page
    assert "<h2>The 实验🧪 profile</h2>" in pages["your-runs"]
    assert {"模型🚀, seqcls", "<b>$x_$, seqcls"} <= plotted_texts(pages["your-runs"])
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
                for paragraph in re.split(r"\n\n|\n- |\n\d\. ", passage):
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
        documents.documents_table(results.structure_board()).rows,
        transfer.pooled_against_left_out(transferring),
        transfer.candidates_table(transferring).rows,
        transfer.unseen_table(results.transfer_board(results.UNSEEN)).rows,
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
    assert verdict(TFIDF, TFIDF).endswith("is beyond noise.")
    assert "is within noise, since the seed alone" in verdict(TFIDF, MAJORITY)
    assert verdict(MAJORITY, MAJORITY).endswith(f"is {NOISE}.")


def test_the_papers_figures_are_read_by_name():
    matrix = aries_matrix("seqcls", "encoder", list(ARIES_CORPORA))
    assert matrix.notna().all(axis=None)
    assert (matrix.loc["acsp", "qt30"], matrix.loc["qt30", "acsp"], matrix.loc["mtc", "mtc"]) == (0.56, 0.37, 0.63)


def test_a_heatmaps_download_has_our_cells_and_the_papers():
    ours, theirs = heatmap(BOARD, ENCODER, paper=True).data.sections
    scores = [record.evaluation("qt30").scores["macro_f1"] for record in BOARD.runs(ENCODER, "mtc")]
    assert texts(ours.rows[0])[::8] == ["mtc", percent(sum(scores) / 3, 1)]
    assert (texts(theirs.rows[0])[2], texts(theirs.rows[0])[5], theirs.rows[0][2].quoted) == ("30.9", "54.2*", True)


def test_the_running_example_is_the_corpuss_own():
    quote = microtext()
    data = build_pairs("mtc", real_documents("mtc"))
    assert list(quote["units"].values()) == [unit.text for unit in data.documents[quote["document"]].units]
    for subset, pairs in (("test", data.part("test")), ("whole", window_pairs(whole_documents(data, "test", 2000)))):
        quoted = quote["sets"][subset]["pairs"]
        assert len(quoted) == (pairs["document"] == quote["document"]).sum()
        for name, (place, label) in quoted.items():
            expected = [*map(quote["units"].get, name.split(" → ")), label]
            assert list(pairs.iloc[place][["premise", "conclusion", "label"]]) == expected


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
