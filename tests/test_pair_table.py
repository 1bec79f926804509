import csv

import pytest
from helpers import AWKWARD_PAIRS, aries, write
from hypothesis import given
from hypothesis import strategies as st

from aries_lib.errors import AriesError
from aries_lib.io.spreadsheet import guard, unguard
from aries_lib.relations import load_pairs

COLUMNS = ["id", "document", "premise", "conclusion", "label"]
ROWS = list(csv.reader(AWKWARD_PAIRS.splitlines()))[1:]


def rows_of(path):
    return load_pairs(path).pairs[COLUMNS].to_numpy().tolist()


def test_awkward_ids_and_text_are_unchanged(tmp_path):
    rows = rows_of(write(tmp_path / "pairs.csv", AWKWARD_PAIRS))
    assert rows == ROWS
    assert rows[2] == ["003", "b", "None", "NA", "neutral"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_table_as_a_spreadsheet_saves_it(tmp_path, encoding, delimiter):
    with (tmp_path / "pairs.csv").open("w", encoding=encoding, newline="") as file:
        shouted = [[*row[:4], {"inference": "Support"}.get(row[4], row[4].upper())] for row in ROWS]
        header = [name.title() for name in COLUMNS]
        csv.writer(file, delimiter=delimiter).writerows([["Café pairs"], [], header, *shouted, [""] * 5])
    assert rows_of(tmp_path / "pairs.csv") == ROWS


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("001,c,x,y,neutral", "on line 2 too"),
        ("005,c,x,y,maybe", "unknown label 'maybe'"),
        ("005,c,x,,neutral", "conclusion is empty"),
        ("005,c,x, with a comma,y,neutral", "6 cells under 5 columns"),
        ('005,c,"never closed,y,neutral', "double quotes"),
    ],
)
def test_faults_name_their_line(tmp_path, row, message):
    with pytest.raises(AriesError, match=rf"pairs\.csv, line 6: .*{message}"):
        load_pairs(write(tmp_path / "pairs.csv", AWKWARD_PAIRS + row))


def test_an_export_is_safe_in_a_spreadsheet_and_reads_back_the_same(tmp_path):
    source = write(tmp_path / "in.csv", AWKWARD_PAIRS)
    assert aries("data", "pairs", source, "-o", tmp_path / "out.csv").returncode == 0
    exported = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert list(exported[0]) == ["id", "document", "split", "premise", "conclusion", "label"]
    assert exported[3]["premise"] == "'=1+1, said the <b>minister</b>"
    assert load_pairs(tmp_path / "out.csv").fingerprint == load_pairs(source).fingerprint
    assert ',"=1+1, said' in aries("data", "pairs", source, "--verbatim").stdout


def test_an_export_never_overwrites_its_source(tmp_path):
    source = write(tmp_path / "in.csv", AWKWARD_PAIRS)
    assert "is the file being read" in aries("data", "pairs", source, "-o", source).stderr
    assert source.read_text() == AWKWARD_PAIRS


@given(st.text("'=+-@ a\t", max_size=5))
def test_guarding_is_safe_and_reversible(cell):
    assert not guard(cell).startswith(tuple("=+-@\t"))
    assert unguard(guard(cell)) == cell
