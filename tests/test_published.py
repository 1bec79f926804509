"""The published records, and what the README and the chapters on ARIES say of them."""

import re
import subprocess
import sys
from itertools import product

import nbformat
import pytest
from book_helpers import (
    BOARD,
    NOISE,
    PUBLISHED,
    PUBLISHED_BY_STUDY,
    board_of,
    changed,
    texts,
    with_curve,
)
from helpers import PROJECT, real_documents, write
from PIL import Image
from sklearn.metrics import f1_score

from aries_lib.audit import AuditSettings
from aries_lib.experiment.record import write_record
from aries_lib.metrics.relations import scores_from_confusion
from aries_lib.relations.data import build_pairs
from aries_lib.studies import studies_by_task, study_of
from aries_lib.study.profiles import expand, load_profile
from aries_lib.transfer import TransferSettings
from book._code import audit, index, results, speed, transfer
from book._code.board import SystemKey
from book._code.claims import claims_table, epochs_table
from book._code.in_dataset import in_dataset_table
from book._code.markup import percent
from book._code.not_run import NotRunNotice
from book._code.papers import ARIES_CORPORA
from book._code.reconstruction import learning_table
from book._code.relations import ARCHITECTURES, DISTANCE, ENCODER, MAJORITY, TFIDF, mean_scores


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


def test_a_planned_system_without_a_record_is_shown_as_not_run(monkeypatch, tmp_path):
    write_record(changed(BOARD.runs(ENCODER, "mtc")[0], profile="paper", model="FacebookAI/roberta-large"), tmp_path)
    monkeypatch.setenv("ARIES_RESULTS", str(tmp_path))
    table = in_dataset_table(results.planned_relations_board("paper"), paper=True)
    rows = {(heading.text, heading.note): texts(cells) for heading, *cells in table.rows}
    assert len(rows) == 14
    assert rows["DialoGPT-medium", "seqcls"] == ["not run"] * 9
    assert rows["ARIES's figures", "seqcls, DialoGPT-medium"][0] == "66"
    assert [text == "not run" for text in rows["roberta-large", "seqcls, 1 seed"]] == [False, *[True] * 8]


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
