"""The published records, and what the README and the chapters on ARIES say of them."""

import re
import subprocess
import sys
from itertools import product
from statistics import mean

import nbformat
import pytest
from book_helpers import (
    BOARD,
    NOISE,
    PUBLISHED,
    PUBLISHED_BY_STUDY,
    UNDECIDED,
    board_of,
    changed,
    texts,
    with_curve,
)
from helpers import PROJECT, real_documents, write
from PIL import Image
from sklearn.metrics import f1_score

from aries_lib.comparing.systems import SystemKey
from aries_lib.figures import results_table
from aries_lib.metrics.relations import scores_from_confusion
from aries_lib.relations.data import build_pairs
from aries_lib.relations.trials import PLAIN
from aries_lib.studies import studies_by_task
from aries_lib.study.profiles import expand, load_profile
from book._code import genres, index, parser, reconstruction, results
from book._code.claims import claim_verdicts, claims_table, epochs_table
from book._code.in_dataset import in_dataset_table, large_encoder
from book._code.longer_training import catching_up
from book._code.markup import percent
from book._code.papers import ARIES_CORPORA
from book._code.relations import (
    ARCHITECTURES,
    CONTROLS,
    ENCODER,
    IN_DOCUMENT,
    LARGE_ALIGNER,
    LARGE_DECODER,
    LARGE_ENCODER,
    LARGE_T5,
    MAJORITY,
    TFIDF,
    against_position,
    compare,
    mean_scores,
)
from book._code.without_cloze import without_cloze


def test_published_records_are_runs_of_todays_profiles_and_methods(monkeypatch, tmp_path):
    monkeypatch.setattr("aries_lib.relations.study.is_missing", lambda name: False)
    profiles = "cpu", "tuning", "paper", "steps", "reconstructed", "official"
    profiles += "reconstructed-tuning", "official-tuning", "large", "large-tuning", "genres", "ready"
    profiles += "languages", "new-genres", "adapting"
    planned = {run.parameters for name in profiles for run in expand(load_profile(name))}
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mtc-de").mkdir()
    planned |= {run.parameters for run in expand(load_profile(str(PROJECT / "book/own/german.yml")))}
    records = [record for of_a_study in PUBLISHED_BY_STUDY.values() for record in of_a_study]
    assert len(records) == len(list(PROJECT.glob("results/*/*/*.json")))
    for record in records:
        assert record.parameters in planned
        assert record.id == record.parameters.identity(record.data, record.method_version)
        assert results.is_current(record)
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
    for system in (ENCODER, IN_DOCUMENT, TFIDF, *CONTROLS.values(), MAJORITY):
        scores = mean_scores(BOARD, system)
        assert f"| {scores.within} | {scores.matched} | {scores.across} |" in readme
    assert against_position(BOARD, ENCODER).beats == "loses to"
    assert against_position(BOARD, ENCODER, "matched").noise == NOISE

    large = mean_scores(results.large_board(), LARGE_ENCODER)
    against = large_encoder(results.large_board(), BOARD)
    assert (against.over_position.noise, against.matched.beats) == (NOISE, "beats")
    assert f"roberta-large, on two statements alone | {large.within} | {large.matched} | {large.across} |" in readme

    parsed = [parser.parser_scores(""), parser.parser_scores("", subset="matched"), parser.across_corpora()]
    assert f"parser for each corpus | {' | '.join(percent(scores.mean()) for scores in parsed)} |" in readme

    steps = reconstruction.steps_to_the_paper()
    attempt, gaps = reconstruction.reproduction(steps), reconstruction.gaps_to_the_paper(steps.last_attempt)
    assert (attempt.score, attempt.noise) == (attempt.papers, NOISE)
    assert f"matches its mean of {attempt.papers} over seven corpora" in readme
    assert f"up to {percent(max(map(abs, gaps.values())))} points off" in readme
    assert (
        f"we are {percent(-mean(gaps[name] for name in reconstruction.WITH_THE_PAPERS_LABELS))} points short" in readme
    )


def test_the_last_step_changes_what_the_chapter_says():
    steps = reconstruction.steps_to_the_paper()
    changed_pairs = []
    for corpus in reconstruction.AVERAGED_CORPORA:
        before, after = (step.by_corpus[corpus].records[0] for step in (steps.large_model, steps.prose))
        assert before.parameters.settings.model_copy(update={"form": "prose"}) == after.parameters.settings
        if before.data[corpus] != after.data[corpus]:
            changed_pairs.append(corpus)
    assert changed_pairs == ["mtc", "abstrct"]
    assert steps.large_model.failed_corpora == ["aaec"]


def test_the_large_model_leads_on_a_new_genre_only_where_distance_is_no_help():
    assert genres.parser_against(genres.LARGE_WITH_NEARNESS).noise == NOISE
    assert genres.parser_against(genres.LARGE, subset="matched").beats == "loses to"
    assert genres.nearness_on("abstrct").beats == "loses to"


def test_the_nearness_that_meets_the_court_rulings_has_a_direction():
    (record,) = results.new_genres_board("relations").measure(LARGE_ENCODER, "demosthenes").records
    assert record.chosen["prior_signed"]


def test_twice_the_epochs_close_about_half_of_the_decoders_gap_and_on_qt30_nearly_all():
    def best(label, model, corpus):
        (record,) = [
            each
            for each in PUBLISHED
            if (each.parameters.label, SystemKey.of(each.parameters), each.parameters.train) == (label, model, corpus)
        ]
        return max(point["dev_macro_f1"] for point in record.curve)

    def share_closed(*corpora):
        runs = ("large", LARGE_DECODER), ("large-tuning+six-epochs", LARGE_DECODER), ("large", LARGE_ENCODER)
        usual, longer, encoder = (mean(best(*run, corpus) for corpus in corpora) for run in runs)
        return (longer - usual) / (encoder - usual)

    assert share_closed("aaec", "qt30") == pytest.approx(0.5, abs=0.1)
    assert 0.9 < share_closed("qt30") < 1
    assert catching_up().longer == percent(
        mean(best("large-tuning+six-epochs", LARGE_DECODER, corpus) for corpus in results.SLOW_CORPORA)
    )


def test_the_large_models_that_the_book_calls_still_learning_are_so_on_most_corpora():
    at_the_end = {(row[0].text, row[0].note): row[-1].text for row in epochs_table(results.large_board()).rows}
    for system in (LARGE_ENCODER, LARGE_DECODER, LARGE_ALIGNER):
        assert int(at_the_end[system.name, system.task].split()[0]) > 7 / 2


def test_the_check_without_the_cloze_changes_only_the_form_and_reads_no_test_pair():
    with_cloze = results.large_board().measure(LARGE_T5, results.PARSED_CORPORA).records
    plain = results.separator_board().measure(LARGE_T5, results.PARSED_CORPORA, subset="dev").records
    for before, after in zip(with_cloze, plain, strict=True):
        assert before.parameters.settings.model_copy(update={"form": "separator"}) == after.parameters.settings
        assert before.data[before.parameters.train] == after.data[after.parameters.train]
        assert {evaluation.subset for evaluation in after.evaluations} == {"dev"}
    best = [max(point["dev_macro_f1"] for point in record.curve) for record in plain]
    assert without_cloze().separator == percent(mean(best))


def test_the_cloze_gives_most_of_the_lead_over_alignment_and_the_rest_needs_the_failed_run():
    plain = without_cloze()
    assert int(plain.cloze) - int(plain.separator) > int(plain.separator) - int(plain.seqaln) > 0
    assert plain.speed == plain.over_tokcls == "is within noise"
    assert plain.where_it_learnt.endswith("is within noise.")


def test_without_the_corpus_of_the_failed_run_only_the_verdict_on_the_matched_sets_changes():
    whole = results.large_board()
    (failed,) = {record.parameters.train for record in whole.records if record.failure}
    others = [corpus for corpus in whole.corpora if corpus != failed]
    without = board_of([record for record in whole.records if record.parameters.train != failed], others, "large")
    assert failed == "aaec"
    before, after = (vars(claim_verdicts(board)) for board in (whole, without))
    assert after == before | {"set_up_matched": "is within noise"}


def test_a_claim_that_rests_on_a_failed_run_is_marked():
    table = claims_table(results.large_board())
    marked = [claim.text[0] for claim, _, gap, _ in table.rows if gap.shown.endswith("‡")]
    assert [record.parameters.task for record in results.large_board().records if record.failure] == ["seqaln"]
    assert marked == ["1", "4", "5"]
    assert "failed to learn" in table.caption


def test_about_half_of_the_gain_from_context_on_a_new_corpus_is_acsps():
    board = results.transfer_board()

    def gain(corpus):
        with_context, text_only = (
            board.measure(board.main_system("left-out"), corpus, trial=view).mean() for view in (PLAIN, "text-only")
        )
        return with_context - text_only

    assert gain("acsp") / sum(map(gain, results.PARSED_CORPORA)) == pytest.approx(0.5, abs=0.1)


def test_only_the_cues_to_position_move_the_parsers_choosing_score_by_a_point():
    scores = {
        (variant, record.parameters.model): max(point["dev_score"] for point in record.curve)
        for variant, board in results.parser_tuning_boards("tuning").items()
        for record in board.records
    }
    plain = scores["", ENCODER.model]
    assert [variant for (variant, _), score in scores.items() if abs(score - plain) >= 0.01] == ["no-position-cues"]


@pytest.mark.parametrize("name", [*results.PARSED_CORPORA, "demosthenes"])
def test_only_abstracts_and_rulings_mostly_give_the_reason_first(name):
    links = build_pairs(name, real_documents(name)).part("train").query("label != 'neutral'")
    assert ((links["premise_unit"] < links["conclusion_unit"]).mean() > 0.5) == (name in ("abstrct", "demosthenes"))


def test_the_readmes_picture_shows_the_published_figures():
    plot = index.headline_plot(BOARD, results.large_board(), results.components_board())
    with Image.open(PROJECT / "book/_static/headline.png") as picture:
        assert picture.info["Description"] == plot.alt, "Run `make picture`."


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

    assert verdicts(lambda task, _: task == "seqcls") == ["holds", UNDECIDED, "holds", "holds", "fails", "holds"]
    assert verdicts(lambda _, architecture: architecture == "encoder")[1:] == ["fails", *[UNDECIDED] * 4]
    assert verdicts(lambda *system: system == ("tokcls", "decoder"))[1:3] == ["holds", "fails"]
    assert {row[-1].text for row in claims_table(board_of([], ARIES_CORPORA)).rows} == {"not run"}


def test_across_corpora_token_classification_leads_and_the_decoder_gains_little_as_the_chapter_says():
    def gain(model):
        compared = compare(BOARD, SystemKey("tokcls", model), SystemKey("seqcls", model), "cross-dataset")
        return int(compared.first) - int(compared.second)

    assert 0 < gain("distilbert/distilgpt2") < 4 < min(gain(ENCODER.model), gain("google-t5/t5-small"))


@pytest.mark.parametrize(
    ("model", "variant"),
    [
        ("google-t5/t5-base", "middle-rate"),
        ("openai-community/gpt2-medium", "line-breaks"),
        ("FacebookAI/roberta-large", "middle-rate"),
    ],
)
def test_a_large_model_has_the_settings_that_are_best_on_development_pairs(model, variant):
    def chosen(run):
        return run.settings.learning_rate, run.settings.line_breaks

    tuning = [record for record in PUBLISHED if record.parameters.profile == "reconstructed-tuning"]
    tried = [record for record in tuning if record.parameters.model == model]
    best = max(tried, key=lambda record: max(point["dev_macro_f1"] for point in record.curve)).parameters
    planned = [run.parameters for run in expand(load_profile("reconstructed"))]
    assert (len(tried), best.variant) == (3, variant)
    assert {chosen(run) for run in planned if run.model == model} == {chosen(best)}


def test_a_large_model_is_published_only_in_the_form_that_is_best_on_development_pairs():
    def forms(records):
        return {record.parameters.settings.form for record in records}

    tuning = [record for record in PUBLISHED if record.parameters.profile == "large-tuning"]
    tuning = [record for record in tuning if record.parameters.train == "us2016"]
    assert tuning
    for record in PUBLISHED:
        if record.parameters.label in ("large", "reconstructed+other-documents"):
            tried = [run for run in tuning if run.parameters.model == record.parameters.model]
            best = max(tried, key=lambda run: max(point["dev_macro_f1"] for point in run.curve)).parameters.variant
            expected = {"seqcls": best, "tokcls": best.replace("cloze", "prose"), "seqaln": "separator"}
            assert (len(forms(tried)), forms([record])) == (3, {expected[record.parameters.task]})


def test_the_large_profile_is_the_papers_whole_grid(monkeypatch):
    monkeypatch.setattr("aries_lib.relations.study.is_missing", lambda name: False)
    runs = [run.parameters for run in expand(load_profile("large"))]
    assert (len(runs), sum(len(run.tests) - 1 for run in runs)) == (53, 350)


def test_speed_of_learning_is_compared_only_under_one_schedule():
    def verdict(tasks):
        def rising(record):
            is_short = record.parameters.task in tasks
            return with_curve(record, [0.1, 0.3, 0.3] if is_short else [0.1, 0.2, 0.3, 0.4, 0.5])

        return texts(claims_table(board_of(map(rising, BOARD.records), ["mtc", "cdcp"])).rows[-1][2:])

    assert verdict(["tokcls"]) == ["+0.0", UNDECIDED]
    assert verdict(["tokcls", "seqaln"]) == ["not run"] * 2


def test_a_run_that_failed_to_learn_is_told_by_its_loss_or_its_answers_and_marked():
    def with_losses(system, *losses):
        curve = [{"epoch": epoch, "train_loss": loss} for epoch, loss in enumerate(losses, 1)]
        return BOARD.runs(system, "abstrct")[0].model_copy(update={"curve": curve})

    assert with_losses(TFIDF, 1, 0.85, 0.95).failure == with_losses(TFIDF, 1).failure == ""
    assert "loss" in with_losses(TFIDF, 1, 0.95, 0.91).failure
    assert "never answers inference" in with_losses(MAJORITY, 1, 0.5).failure
    assert not any(record.failure for record in BOARD.records)
    table = in_dataset_table(board_of([with_losses(TFIDF, 1, 1), *BOARD.runs(TFIDF, "mtc")], ["mtc", "abstrct"]))
    assert [cell.shown[-1] == "‡" for cell in table.rows[0][1:]] == [False, True, True]
    assert "failed to learn" in table.caption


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
    assert [len(expand(profile)) for profile in profiles] == [6, 12, 9, 3]


@pytest.mark.parametrize("task", studies_by_task())
def test_the_book_shows_an_executed_copy_of_todays_notebook(task):
    source, shown = (nbformat.read(PROJECT / folder / f"{task}.ipynb", 4) for folder in ("notebooks", "book/executed"))
    cells = [cell for cell in shown.cells if "injected-parameters" not in cell.metadata.get("tags", ())]
    assert [cell.source for cell in cells] == [cell.source for cell in source.cells], "run `make examples`"
    assert cells[-1].outputs[0].text.startswith(f"Wrote {task}-")


def test_no_two_exported_scores_have_the_same_name():
    table = results_table(record for records in PUBLISHED_BY_STUDY.values() for record in records)
    assert not table.drop(columns="value").duplicated().any()
    assert "overlap_span_f1" in set(table["metric"])
