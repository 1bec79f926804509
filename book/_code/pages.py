"""Where the book's pages find their records. `aries book` sets the environment."""

import os
from pathlib import Path

from aries_lib.corpora.registry import ARGUMENT_CORPORA, ARIES_CORPORA, CONLL
from aries_lib.experiment.folders import published_folder, runs_folder
from aries_lib.relations.runs import Record
from aries_lib.relations.settings import BASELINE, EXTERNAL
from aries_lib.study import load_records, load_tagging_records, load_trial_records
from aries_lib.study.profiles import load_profile
from book._code.board import Board, SystemKey
from book._code.tagging_board import TaggingBoard
from book._code.trial_board import TrialBoard

ENCODER = SystemKey("seqcls", "distilbert/distilroberta-base")
MAJORITY, TFIDF, DISTANCE = (SystemKey(BASELINE, name) for name in ("majority", "tfidf", "distance"))


def results_folder() -> Path:
    return Path(os.environ.get("ARIES_RESULTS") or published_folder())


def study_board(profile: str = "cpu") -> Board:
    """The eight corpora's runs. A user's runs on other corpora are on the page of their own runs."""
    records = [own for own in load_records(results_folder()) if set(own.parameters.corpora) <= set(ARIES_CORPORA)]
    return Board(records, profile, ARIES_CORPORA)


def planned_board(profile: str) -> Board:
    """With a row for each of the profile's systems, so that one without a record shows as not run."""
    board = study_board(profile)
    for system in load_profile(profile).parts["relations"].systems:
        board.architectures.setdefault(SystemKey(system.task, system.model), system.architecture or "")
    return board


def tagging_board(profile: str = "cpu") -> TaggingBoard:
    """Runs on one of the six corpora or the control, or on all six together."""
    known = {ARGUMENT_CORPORA, *((name,) for name in (*ARGUMENT_CORPORA, CONLL))}
    records = [own for own in load_tagging_records(results_folder()) if own.parameters.corpora in known]
    return TaggingBoard(records, profile, ARGUMENT_CORPORA)


def trial_board() -> TrialBoard:
    return TrialBoard(load_trial_records(results_folder()), "cpu")


def own_folder() -> Path | None:
    """The folder that the book is built from if it is the user's, and else their runs folder, if there is one."""
    folder = runs_folder() if results_folder().resolve() == published_folder().resolve() else results_folder()
    return folder if folder.is_dir() else None


def ranked_records() -> list[Record]:
    """The book's records, the systems that the user has added, and the published ones to set those against."""
    added = [own for own in load_records(folder) if own.parameters.task == EXTERNAL] if (folder := own_folder()) else []
    return [*load_records(results_folder()), *added, *(load_records() if added and published_folder().is_dir() else [])]
