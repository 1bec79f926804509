"""The published records, and the pages that are computed from them."""

import re
import subprocess
import sys
from html import unescape
from itertools import product

import nbformat
import pytest
from helpers import PROJECT, real_documents, write
from PIL import Image
from sklearn.metrics import f1_score

from aries_lib.audit import AuditSettings
from aries_lib.audit.settings import WAY
from aries_lib.commands.book import build_book
from aries_lib.corpora.registry import ARIES_CORPORA
from aries_lib.errors import AriesError
from aries_lib.experiment.record import write_record
from aries_lib.metrics.intervals import Estimate
from aries_lib.metrics.relations import scores_from_confusion
from aries_lib.relations.data import build_pairs
from aries_lib.studies import studies_by_task, study_of
from aries_lib.study import load_records
from aries_lib.study.profiles import expand, load_profile
from aries_lib.study.records import all_records, read_record
from aries_lib.transfer import TransferSettings
from book._code.audit_tables import unexplained_points
from book._code.board import Board, SystemKey
from book._code.claims import claims_table, epochs_table
from book._code.exports import as_csv, as_latex
from book._code.full_size import learning_table
from book._code.headline import batch_figure, headline_plot
from book._code.heatmaps import heatmap
from book._code.markup import Cell, percent
from book._code.pages import ENCODER, planned_board, study_board, tagging_board, trial_board
from book._code.paper import paper_matrix
from book._code.relation_tables import in_dataset_table, trained_on_table
from book._code.speed import against_published
from book._code.structure_tables import link_f1
from book._code.transfer_tables import VIEWS, mean_score, placed_corpora
from book._code.verdicts import compare, gap_cell, points

PUBLISHED = load_records()
BOARD = study_board()
MAJORITY, TFIDF = SystemKey("baseline", "majority"), SystemKey("baseline", "tfidf")
ARCHITECTURES = ["encoder", "decoder", "encoder-decoder"]
NOISE = "cannot be told from noise"


def changed(record, **parameters):
    return record.model_copy(update={"parameters": record.parameters.model_copy(update=parameters)})


def test_published_records_are_runs_of_todays_profiles_and_methods(monkeypatch, tmp_path):
    monkeypatch.setattr("aries_lib.relations.study.is_missing", lambda name: False)
    profiles = "cpu", "tuning", "paper", str(PROJECT / "book/paper-check.yml")
    planned = {run.parameters for name in profiles for run in expand(load_profile(name))}
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mtc-de").mkdir()
    planned |= {run.parameters for run in expand(load_profile(str(PROJECT / "book/own/german.yml")))}
    assert len(all_records()) == len(list(PROJECT.glob("results/*/*/*.json")))
    for record in all_records():
        assert record.parameters in planned
        task = record.parameters.task
        assert record.id == record.parameters.identity(record.data, study_of(task).tasks[task].method_version)
    for record in PUBLISHED:
        for own in record.evaluations:
            assert own.scores == pytest.approx(scores_from_confusion(own.confusions.sum(0), own.classes), abs=1e-6)
    assert sum(path.stat().st_size for path in (PROJECT / "results").rglob("*.json")) < 40e6


@pytest.mark.parametrize("name", ARIES_CORPORA)
def test_published_predictions_give_the_published_scores_on_todays_pairs(name):
    data = build_pairs(name, real_documents(name))
    gold = [label[0] for label in data.part("test")["label"]]
    for record in (own for own in BOARD.records if own.parameters.train == name):
        assert record.data[name] == data.fingerprint
        own = record.evaluation(name)
        theirs = f1_score(gold, list(own.predicted), labels=[label[0] for label in data.classes], average="macro")
        assert own.scores["macro_f1"] == pytest.approx(theirs, abs=1e-6)


def test_the_readme_repeats_the_published_figures():
    readme = " ".join((PROJECT / "README.md").read_text().split())
    gpt2, t5 = (SystemKey("seqcls", model) for model in ("distilbert/distilgpt2", "google-t5/t5-small"))
    aligner = SystemKey("seqaln", t5.model)
    taggers = [SystemKey("tokcls", system.model) for system in (ENCODER, gpt2, t5)]
    for system in (ENCODER, gpt2, t5, aligner, *taggers, TFIDF, SystemKey("baseline", "distance"), MAJORITY):
        scores = (
            BOARD.mean_in_dataset(system),
            BOARD.mean_in_dataset(system, "matched"),
            BOARD.mean_cross_dataset(system),
        )
        assert "| {} | {} | {} |".format(*map(percent, scores)) in readme
    spans, tags = (percent(tagging_board().best_mean("stl", metric)) for metric in ("span_f1", "tag_f1"))
    assert f"span F1 of {spans} and a mean tag F1 of {tags}" in readme
    assert f"roberta-base has a span F1 of {percent(tagging_board().best_mean('finetune'))}," in readme

    trials = trial_board()
    pooled, left_out = trials.transfer_pair()
    assert f"frozen {pooled.name}" in readme
    for view in ("plain", "text-only"):
        scores = (
            mean_score(pooled, view),
            mean_score(left_out, view),
            mean_score(left_out, view, "matched", placed_corpora(left_out)),
        )
        assert "| {} | {} | {} | {} |".format(VIEWS[view], *map(percent, scores)) in readme
    scores = (mean_score(own, corpora=["us2016", "qt30"]) for own in (left_out, trials.lines("left-out", "no-kin")[-1]))
    assert "have {} when one is left out, and {} when both are".format(*map(percent, scores)) in readme
    scores = (mean_score(trials.lines("pooled", "unseen")[0], view) for view in ("plain", "text-only"))
    assert "all eight has {}, or {} from text only".format(*map(percent, scores)) in readme
    scores = BOARD.mean_in_dataset(ENCODER), batch_figure(BOARD, ENCODER), batch_figure(BOARD, MAJORITY)
    assert "{} reads {}, and the majority class has {}".format(*map(percent, scores)) in readme
    assert f"{percent(unexplained_points(trials.main('audit', WAY[-1]))[1])} points stay unexplained" in readme
    scores = (link_f1(trials.main("structure", subset="whole"), "benchmark", own) for own in ("test", "whole"))
    assert "link F1 of {} on the benchmark's pairs has {} on".format(*map(percent, scores)) in readme


def test_a_comparison_tells_two_set_ups_of_one_model_apart():
    aligner, classifier = (SystemKey(task, "google-t5/t5-small") for task in ("seqaln", "seqcls"))
    assert "t5-small in seqaln minus t5-small in seqcls is" in compare(BOARD, aligner, classifier).text


@pytest.mark.parametrize(("high", "shown"), [(-0.0002, "−0.02"), (0.0002, "+0.02"), (0, "+0.0"), (0.003, "+0.3")])
def test_an_interval_shows_on_which_side_of_zero_it_ends(high, shown):
    gap = Estimate(-0.009, -0.018, high)
    assert points(gap) == f"−0.9 points (95% interval −1.8 to {shown})"
    assert gap_cell(gap) == Cell("−0.9", f"−1.8 to {shown}")


def test_the_readmes_picture_shows_the_published_figures():
    with Image.open(PROJECT / "book/_static/headline.png") as picture:
        assert picture.info["Description"] == headline_plot(BOARD, tagging_board()).alt, "Run `make picture`."


def test_the_book_states_the_profiles_caps():
    parts = load_profile("cpu").parts
    cpu, pooled = parts["relations"], TransferSettings(**parts["transfer"].settings)
    method, transfer = (
        " ".join((PROJECT / "book" / name).read_text().split()) for name in ("method.md", "transfer.md")
    )
    audit = AuditSettings(**parts["audit"].settings)
    assert f"trains on at most {cpu.train_pairs:,} pairs and chooses on at most {cpu.dev_pairs:,}" in method
    assert f"sample of at most {cpu.cross_pairs:,} test pairs" in method
    assert f"inputs have at most {cpu.settings['max_tokens']} tokens" in method
    assert f"{audit.train_pairs:,} training, {audit.dev_pairs:,} development and {audit.test_pairs:,} test" in method
    assert f"until they hold {audit.test_pairs:,} pairs" in method
    assert f"up to {pooled.dev_pairs:,} development pairs" in method
    assert f"up to {pooled.train_pairs:,} pairs of each corpus" in transfer


def test_the_book_shows_a_partial_folder_with_gaps_and_a_users_names_as_text(tmp_path):
    (record,) = (own for own in BOARD.runs(ENCODER, "mtc") if own.parameters.seed == 1)
    write_record(record, tmp_path / "mine")
    write_record(changed(record, profile="<i>p", model="<b>$x_$"), tmp_path / "mine")
    write_record(tagging_board().runs(SystemKey("stl", "chars+glove+bert"), "hotel")[0], tmp_path / "mine")
    for task in ("audit", "structure", "left-out"):
        write_record(trial_board().lines(task)[0].records[0], tmp_path / "mine")
    site = build_book(tmp_path / "mine", tmp_path).parent
    chapter, own_runs = ((site / "book" / f"{name}.html").read_text() for name in ("in-dataset", "your-runs"))
    assert f"<td>{percent(record.evaluation('mtc').scores['macro_f1'])}<small>" in chapter
    assert ">not run<" in chapter
    assert "<b>$x_$" in unescape(own_runs)
    for page in site.rglob("*.html"):
        assert not re.search(r"<b>\$x|<i>p", page.read_text()), page
    assert "This was not run in full." in (site / "book" / "index.html").read_text()


def test_a_table_holds_one_profile_and_no_mean_over_part_of_a_row():
    runs = BOARD.runs(MAJORITY, "mtc") + [changed(own, variant="x") for own in BOARD.runs(MAJORITY, "cdcp")]
    board = Board(runs, "cpu", ["mtc", "cdcp"])
    assert board.score(MAJORITY, "cdcp", "cdcp") is None
    assert in_dataset_table(board).rows[0][-1].text == "not run"
    assert "Mean on the diagonal: not run" in heatmap(board, MAJORITY).alt


def test_a_lead_is_a_finding_only_beyond_the_spread_between_seeds():
    def verdict(*stand_ins):
        """The encoder's seeds are played by other systems' records, whose order is known."""
        seeds = [
            changed(record, task=ENCODER.task, model=ENCODER.model, seed=seed)
            for seed, system in enumerate(stand_ins)
            for record in BOARD.runs(SystemKey("baseline", system), "abstrct")
        ]
        board = Board(seeds + BOARD.runs(MAJORITY, "abstrct"), "cpu")
        board.corpora = ["abstrct"]
        return compare(board, ENCODER, MAJORITY).text

    assert "not yet a finding" in verdict("tfidf")
    assert "distilroberta-base is ahead" in verdict("tfidf", "tfidf")
    assert "and so not a finding" in verdict("tfidf", "majority")
    assert "cannot be told from noise" in verdict("majority", "majority")


def test_each_claim_follows_the_records():
    """A whole grid, played by two real systems of which one is far ahead."""

    def verdicts(is_strong):
        records = []
        for task, architecture in [*product(["seqcls", "tokcls"], ARCHITECTURES), ("seqaln", "encoder-decoder")]:
            strong = is_strong(task, architecture)
            curve = [{"epoch": 1, "dev_macro_f1": 0.5 if strong else 0.3}, {"epoch": 2, "dev_macro_f1": 0.5}]
            for name, seed in product(ARIES_CORPORA, [1, 2]):
                record = changed(
                    BOARD.runs(TFIDF if strong else MAJORITY, name)[0], task=task, model=architecture, seed=seed
                )
                records.append(record.model_copy(update={"model": {"architecture": architecture}, "curve": curve}))
        board = Board(records, "cpu")
        board.corpora = ["abstrct", "us2016", "amp"]
        return [row[-1] for row in claims_table(board).rows]

    assert verdicts(lambda task, _: task == "seqcls") == ["holds", NOISE, NOISE, "holds", "holds", "fails", "holds"]
    assert verdicts(lambda _, architecture: architecture == "encoder")[1:] == ["fails", "fails", *[NOISE] * 4]
    assert verdicts(lambda *system: system == ("tokcls", "decoder"))[1:3] == ["holds", NOISE]
    assert {row[-1] for row in claims_table(Board([], "cpu", list(ARIES_CORPORA))).rows} == {"not run"}


def test_a_run_does_not_converge_faster_for_stopping_early():
    def rising(record):
        epochs = range(1, 6 if record.parameters.task == "seqcls" else 4)
        return record.model_copy(update={"curve": [{"epoch": epoch, "dev_macro_f1": epoch / 10} for epoch in epochs]})

    _, gap, verdict = claims_table(Board(map(rising, BOARD.records), "cpu")).rows[-1]
    assert (gap.text, verdict) == ("+0.0", NOISE)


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
        changed(BOARD.runs(TFIDF, name)[0], task=task).model_copy(
            update={"curve": [{"epoch": epoch, "dev_macro_f1": score} for epoch, score in enumerate(scores, 1)]}
        )
        for (task, name), scores in curves.items()
    ]
    board = Board(records, "cpu")
    board.corpora = ["mtc", "cdcp", "amp"]
    assert {heading.note: cells for heading, *cells in epochs_table(board).rows} == {
        "seqcls": ["30", "40", "70", "1 of 2"],
        "tokcls": ["20", "50", "n/a", "2 of 2"],
        "seqaln": ["not run"] * 4,
    }


def test_the_papers_figures_are_read_by_name():
    matrix = paper_matrix("seqcls", "encoder", list(ARIES_CORPORA))
    assert matrix.notna().all(axis=None)
    assert (matrix.loc["acsp", "qt30"], matrix.loc["qt30", "acsp"], matrix.loc["mtc", "mtc"]) == (0.56, 0.37, 0.63)


def test_a_planned_system_without_a_record_is_shown_as_not_run(monkeypatch, tmp_path):
    write_record(changed(BOARD.runs(ENCODER, "mtc")[0], profile="paper", model="FacebookAI/roberta-large"), tmp_path)
    monkeypatch.setenv("ARIES_RESULTS", str(tmp_path))
    rows = {heading: cells for heading, *cells in in_dataset_table(planned_board("paper"), paper=True).rows}
    assert len(rows) == 14
    assert rows[Cell("DialoGPT-medium", "seqcls")] == [Cell("not run")] * 9
    assert rows[Cell("ARIES's figures", "seqcls, DialoGPT-medium")][0] == "66"
    assert [cell.text == "not run" for cell in rows[Cell("roberta-large", "seqcls, 1 seed")]] == [False, *[True] * 8]


def test_one_training_corpus_stands_beside_the_papers_row():
    table = trained_on_table(BOARD, "mtc")
    rows = {heading: dict(zip(table.header[1:], cells, strict=True)) for heading, *cells in table.rows}
    scores = [record.evaluation("qt30").scores["macro_f1"] for record in BOARD.runs(ENCODER, "mtc")]
    assert rows[Cell("distilroberta-base", "seqcls, 3 seeds")]["qt30"].text == percent(sum(scores) / 3)
    theirs = rows[Cell("ARIES's figures", "seqcls, RoBERTa-large")]
    assert (theirs["aaec"], theirs["amp"], theirs["mean"]) == ("31", "54*", "35")
    assert rows[Cell("ARIES's figures", "tokcls, RoBERTa-large")]["amp"] == "n/a"
    assert set(rows[Cell("ARIES's figures", "seqaln, T5-base")].values()) == {"not given", "41"}
    assert "was not run on mtc" in trained_on_table(Board([], "paper"), "mtc").text


def test_damped_states_are_set_against_published_runs_that_differ_in_nothing_else():
    decoder = SystemKey("tokcls", "distilbert/distilgpt2")
    damped = [own for own in PUBLISHED if own.parameters.variant == "damped-states"]
    gaps = []
    for record in damped:
        own = record.parameters
        (plain,) = BOARD.runs(decoder, own.train)
        assert own.settings.model_copy(update={"damped_states": False}) == plain.parameters.settings
        assert (own.seed, record.training_pairs) == (plain.parameters.seed, plain.training_pairs)
        first, second = (run.evaluation(own.train, "dev").scores["macro_f1"] for run in (record, plain))
        gaps.append(first - second)
    _, sentence = against_published(PUBLISHED, BOARD, decoder, "damped-states")
    assert f"{len(gaps)} corpora, damped-states minus published is {100 * sum(gaps) / len(gaps):+.1f}" in sentence.text
    table, sentence = against_published(PUBLISHED, Board([], "cpu"), decoder, "damped-states")
    assert table.rows[0][1:] == [*["not run"] * len(gaps), Cell("not run")]
    assert "not both run" in sentence.text


def test_each_check_of_the_paper_profile_changes_only_what_it_names():
    named = {"class_weight_power": "class-weights", "learning_rate": "high-rate", "epochs": "epochs"}
    paper = {(run.parameters.task, run.parameters.model): run.parameters for run in expand(load_profile("paper"))}
    for check in (run.parameters for run in expand(load_profile(str(PROJECT / "book/paper-check.yml")))):
        plain = paper[check.task, check.model]
        changes = {setting for setting, _ in set(check.settings) - set(plain.settings)}
        assert changes == {setting for setting, name in named.items() if name in check.variant} != set()
        assert (check.split, check.train_pairs, check.tests) == (plain.split, plain.train_pairs, ())


def test_what_the_book_says_of_the_full_size_runs_is_in_their_records():
    runs = {(own.parameters.task, own.parameters.label): own for own in PUBLISHED if own.parameters.train == "mtc"}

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
    systems = SystemKey("tokcls", ENCODER.model), ENCODER
    short, long = (changed(BOARD.runs(system, "mtc")[0], profile="paper") for system in systems)
    table = learning_table([long, short], "mtc")
    assert [cell.text for cell in table.rows[0][1:]] == [percent(point["dev_macro_f1"]) for point in long.curve]
    assert table.rows[1][4:] == ["n/a", "n/a"]
    assert table.caption.endswith(f"scores {percent(BOARD.score(MAJORITY, 'mtc', 'mtc', 'dev'))}.")
    assert "was not run" in learning_table(BOARD.records, "mtc").text


def test_a_record_survives_writing_and_the_later_of_two_counts(tmp_path):
    earlier, later = sorted(BOARD.runs(MAJORITY, "mtc") + BOARD.runs(MAJORITY, "cdcp"), key=lambda own: own.finished)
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
    imports += "import book._code.pages, book._code.headline, book._code.status\n"
    code = f"import sys\n{imports}assert 'sklearn' not in sys.modules\n{example}assert 'torch' not in sys.modules"
    assert "p_value" in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_the_manuals_profiles_are_valid(tmp_path):
    examples = re.findall(r"```yaml\n(.*?)```", (PROJECT / "book/reference/runs.md").read_text(), re.DOTALL)
    assert [len(expand(load_profile(str(write(tmp_path / "mine.yml", own))))) for own in examples] == [6, 12, 9]


@pytest.mark.parametrize("task", studies_by_task())
def test_the_book_shows_an_executed_copy_of_todays_notebook(task):
    source, shown = (nbformat.read(PROJECT / own / f"{task}.ipynb", 4) for own in ("notebooks", "book/executed"))
    cells = [cell for cell in shown.cells if "injected-parameters" not in cell.metadata.get("tags", ())]
    assert [cell.source for cell in cells] == [cell.source for cell in source.cells], "run `make examples`"
    assert cells[-1].outputs[0].text.startswith(f"Wrote {task}-")


def test_an_exported_table_keeps_a_users_text_as_text():
    grid = [[("", ""), ("score", "")], [("=cmd|x", "50%_\\input{a}"), ("−1.5", "")]]
    assert as_csv(grid).splitlines()[1] == "'=cmd|x,50%_\\input{a},-1.5"
    assert r"=cmd\textbar{}x {\scriptsize (50\%\_\textbackslash{}input\{a\})} & $-$1.5 \\" in as_latex(grid, "", False)
