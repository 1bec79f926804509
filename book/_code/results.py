"""The records that the book is built from, and the boards that its chapters show. `aries book` sets the environment."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from aries_lib.comparing.systems import SystemKey
from aries_lib.components.settings import MTL
from aries_lib.corpora.official import OFFICIAL
from aries_lib.corpora.registry import CONLL
from aries_lib.experiment import BaseRecord, RunParameters
from aries_lib.experiment.folders import published_folder, runs_folder
from aries_lib.experiment.profile import PlannedRun
from aries_lib.structures.settings import PARSE
from aries_lib.studies import (
    STUDIES,
    AuditStudy,
    ComponentStudy,
    ParserStudy,
    PromptingStudy,
    RelationStudy,
    TransferStudy,
)
from aries_lib.study.profiles import load_profile
from aries_lib.study.records import records_of
from aries_lib.transfer.settings import LEFT_OUT, POOLED
from book._code.board import Board, with_positions
from book._code.papers import ARIES_CORPORA, JOSHI_CORPORA

BOOK_PROFILE = "cpu"
MAIN_MODEL = SystemKey("seqcls", "distilbert/distilroberta-base")
# What the chapters say that their runs were tested on. Like the papers' corpora, these follow no registry or profile.
AUDITED_CORPORA = ("mtc", "aaec", "abstrct", "us2016")
DEBATES = ("us2016", "qt30")
UNSEEN_CORPUS = "mtc2"
# The variants of the transferring system: with both debates left out, and tested on the unseen corpus.
NO_KIN, UNSEEN = "no-kin", "unseen"
# The variant of large-tuning that tries a longer training and no form, and its corpora.
SIX_EPOCHS = "six-epochs"
SLOW_CORPORA = ("aaec", "qt30")
PARSED_CORPORA = tuple(with_positions(ARIES_CORPORA))
OFFICIAL_CORPORA = ("aaec", "abstrct", "cdcp")
# The parser's variants: one for all corpora, and one "without-" each genre.
TOGETHER = "together"
GENRES = {"essays": ("mtc", "aaec"), "science": ("acsp", "abstrct"), "debates": DEBATES, "comments": ("cdcp",)}
MICROTEXTS = ("mtc", "mtc-de", "mtc-it", "mtc-ru", "mtc-fa")
NEW_GENRES = ("unsc", "demosthenes", "reviews")
# The variant of the runs on whole documents that takes every test document, and not a sample.
WHOLE_TEST_SPLIT = "whole-test-split"


def results_folder() -> Path:
    return Path(os.environ.get("ARIES_RESULTS") or published_folder())


def users_folder() -> Path | None:
    """The folder that the book is built from if it is the user's, and else their runs folder, if there is one."""
    is_published = results_folder().resolve() == published_folder().resolve()
    folder = runs_folder() if is_published else results_folder()
    return folder if folder.is_dir() else None


def book_records(study: str) -> list[Any]:
    """One study's records in the results folder. A page reads them once, however many boards it has."""
    return list(_read_once(study, results_folder().resolve()))


@cache
def _read_once(study: str, folder: Path) -> list[Any]:
    return records_of(study, STUDIES[study].record_class, folder)


def is_current(record: BaseRecord) -> bool:
    """Whether today's method made it. Only such a run's links count, since an earlier one skipped documents."""
    return record.method_version == STUDIES[record.parameters.study].method_version(record.parameters)


def relations_board(profile: str = BOOK_PROFILE) -> Board:
    return _board(RelationStudy.name, profile, ARIES_CORPORA)


def large_board() -> Board:
    """ARIES's grid at the paper's model sizes, with a row for each system whether or not it was run."""
    return _planned_board(RelationStudy.name, "large", ARIES_CORPORA)


def longer_training_board() -> Board:
    """The large decoder with twice the epochs, on development pairs only."""
    return _planned_board(RelationStudy.name, "large-tuning", SLOW_CORPORA, SIX_EPOCHS)


def separator_board() -> Board:
    """The large models with the paper's form of input, on development pairs only."""
    return _planned_board(RelationStudy.name, "large-tuning", PARSED_CORPORA, "separator")


def prompting_board(variant: str = "") -> Board:
    return _board(PromptingStudy.name, f"{BOOK_PROFILE}+{variant}" if variant else BOOK_PROFILE, ARIES_CORPORA)


def prompt_tuning_boards() -> list[Board]:
    """One for each prompt that was tried."""
    labels = {
        run.label for record in book_records(PromptingStudy.name) if (run := record.parameters).profile == "tuning"
    }
    return [_board(PromptingStudy.name, label, ARIES_CORPORA) for label in sorted(labels)]


def sentence_trained_board() -> Board:
    """The taggers that read one sentence at a time."""
    return _board(ComponentStudy.name, f"{BOOK_PROFILE}+sentences", JOSHI_CORPORA)


def components_board(profile: str = BOOK_PROFILE) -> Board:
    return _board(ComponentStudy.name, profile, JOSHI_CORPORA)


def audit_board() -> Board:
    return _planned_board(AuditStudy.name, BOOK_PROFILE, AUDITED_CORPORA)


def structure_board(variant: str = "") -> Board:
    """The runs on whole documents."""
    return _planned_board(AuditStudy.name, BOOK_PROFILE, ARIES_CORPORA, variant)


def transfer_board(variant: str = "") -> Board:
    corpora = {"": ARIES_CORPORA, NO_KIN: DEBATES, UNSEEN: (UNSEEN_CORPUS,)}[variant]
    return _planned_board(TransferStudy.name, BOOK_PROFILE, corpora, variant)


def parser_board(variant: str = "") -> Board:
    return _planned_board(ParserStudy.name, BOOK_PROFILE, PARSED_CORPORA, variant)


def genre_board(genre: str) -> Board:
    """The systems for pairs that learnt from all the other genres."""
    return _planned_board(RelationStudy.name, "genres", GENRES[genre], f"without-{genre}")


def languages_board(study: str) -> Board:
    return _planned_board(study, "languages", MICROTEXTS)


def new_genres_board(study: str = ParserStudy.name) -> Board:
    return _planned_board(study, "new-genres", NEW_GENRES)


def adapting_board(variant: str = "", study: str = ParserStudy.name) -> Board:
    return _planned_board(study, "adapting", NEW_GENRES, variant)


def official_board() -> Board:
    return _planned_board(ParserStudy.name, OFFICIAL, OFFICIAL_CORPORA)


def parser_tuning_boards(profile: str) -> dict[str, Board]:
    """By variant."""
    records = book_records(ParserStudy.name)
    labels = {run.variant: run.label for record in records if (run := record.parameters).profile == profile}
    return {variant: Board(ParserStudy.name, labels[variant], records) for variant in sorted(labels)}


def _board(study: str, label: str, corpora: Sequence[str]) -> Board:
    records = [record for record in book_records(study) if _trained_as_the_book_says(record.parameters)]
    return Board(study, label, records, corpora)


@cache
def _grid(study: str, profile: str) -> list[PlannedRun]:
    return list(STUDIES[study].grid(load_profile(profile)))


def _planned_board(study: str, profile: str, corpora: Sequence[str], variant: str = "") -> Board:
    """The profile gives the systems and their order, and nothing else."""
    label = f"{profile}+{variant}" if variant else profile
    planned = [run for run in _grid(study, profile) if run.parameters.label == label]
    systems = {SystemKey.of(run.parameters) for run in planned}
    records = [record for record in _board(study, label, corpora).records if SystemKey.of(record.parameters) in systems]
    return Board(study, label, records, corpora, planned)


def _trained_as_the_book_says(parameters: RunParameters) -> bool:
    """A run that learnt from other corpora is another system. What else a run was tested on does not matter."""
    trained_on = set(parameters.trains)
    if parameters.task == MTL:
        return trained_on == set(JOSHI_CORPORA)
    if parameters.task == POOLED:
        return trained_on == set(ARIES_CORPORA)
    if parameters.profile == "adapting":
        return parameters.train in NEW_GENRES
    if (parameters.task == PARSE and parameters.variant) or parameters.profile in ("genres", "new-genres"):
        return trained_on == set(PARSED_CORPORA) - set(GENRES.get(parameters.variant.removeprefix("without-"), ()))
    if parameters.task == LEFT_OUT:
        left_out = set(ARIES_CORPORA) - trained_on
        is_a_fold = left_out == set(DEBATES) if parameters.variant == NO_KIN else len(left_out) == 1
        return is_a_fold and trained_on <= set(ARIES_CORPORA)
    return parameters.train in (*ARIES_CORPORA, *MICROTEXTS, *JOSHI_CORPORA, CONLL)
