"""The explorer's data. test_site.py tries its page."""

import json
import re

import pytest
from book_helpers import BOARD, board_of

from aries_lib.experiment.record import write_record
from book._code import explorer
from book._code.relations import ENCODER


def grids_of(records, folder, monkeypatch):
    for record in records:
        write_record(record, folder)
    monkeypatch.setattr(explorer, "results_folder", lambda: folder)
    page = explorer.explorer([], board_of([]))._repr_html_()
    (system,) = json.loads(re.search(r'id="explorer-data">(.*)</script>', page)[1])["systems"]
    return {grid["id"]: grid for grid in system["sets"]}


@pytest.mark.parametrize("trained", [["mtc"], ["aaec", "amp", "qt30"]])
def test_a_partly_run_system_shows_the_matched_sets_that_are_not_run(trained, tmp_path, monkeypatch):
    matched = grids_of([BOARD.runs(ENCODER, corpus)[0] for corpus in trained], tmp_path, monkeypatch)["matched"]
    assert matched["columns"] == ["mtc", "aaec", "cdcp", "acsp", "abstrct", "us2016", "qt30"]
    scored = [corpus for corpus, cell in zip(matched["columns"], matched["cells"][0], strict=True) if cell]
    assert scored == [corpus for corpus in trained if corpus != "amp"]


def test_a_system_with_no_matched_set_is_offered_none(tmp_path, monkeypatch):
    assert list(grids_of(BOARD.runs(ENCODER, "amp"), tmp_path, monkeypatch)) == ["test"]
