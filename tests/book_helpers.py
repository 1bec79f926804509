"""The published records, and ways to make others from them."""

from aries_lib.experiment.record import write_record
from aries_lib.studies import STUDIES
from book._code import results
from book._code.board import Board
from book._code.relations import ENCODER

PUBLISHED_BY_STUDY = {study: results.book_records(study) for study in STUDIES}
PUBLISHED = PUBLISHED_BY_STUDY["relations"]
BOARD = results.relations_board()
NOISE = "within noise"
UNDECIDED = f"is {NOISE}"


def changed(record, **parameters):
    return record.model_copy(update={"parameters": record.parameters.model_copy(update=parameters)})


def with_curve(record, scores):
    curve = [{"epoch": epoch, "train_loss": 1 / epoch, "dev_macro_f1": score} for epoch, score in enumerate(scores, 1)]
    return record.model_copy(update={"curve": curve})


def on_other_corpus(record, corpus, **parameters):
    """A run's results on its own corpus, as if that had another name."""
    home = record.parameters.train
    at_home = [evaluation for evaluation in record.evaluations if evaluation.corpus == home]
    evaluations = [evaluation.model_copy(update={"corpus": corpus}) for evaluation in at_home]
    renamed = record.model_copy(update={"evaluations": evaluations, "data": {corpus: record.data[home]}})
    return changed(renamed, train=corpus, tests=(corpus,), **parameters)


def write_awkward_runs(folder):
    """A user's runs, whose names look like markup, or are in a script that the plots' font lacks."""
    record = BOARD.runs(ENCODER, "mtc")[0]
    write_record(changed(record, profile="<i>p", model="<b>$x_$"), folder)
    write_record(changed(record, profile="<i>p", model="模型🚀"), folder)
    write_record(on_other_corpus(record, "语料", profile="实验🧪", model="模型🚀"), folder)


def as_external(system, name, corpus, **parameters):
    """A baseline's results on mtc, as a user's."""
    return on_other_corpus(
        BOARD.runs(system, "mtc")[0], corpus, profile="external", task="external", model=name, **parameters
    )


def board_of(records, corpora=(), profile="cpu"):
    return Board("relations", profile, records, corpora)


def texts(cells):
    return [cell.text for cell in cells]
