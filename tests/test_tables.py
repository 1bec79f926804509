"""The table reader, against what the csv module, json and openpyxl write."""

import csv
import json
import zipfile

import pytest
from helpers import write
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from aries_lib.errors import AriesError
from aries_lib.io.spreadsheet import guard
from aries_lib.io.tables import named, read_columns


def read_table(*arguments):
    lines, columns = read_columns(*arguments)
    return zip(lines, zip(*columns, strict=True), strict=True)


CELLS = st.text("ab1 ,;|\t\"'=\né#\\", min_size=1, max_size=6).map(str.strip).filter(bool)
ROWS = st.lists(st.lists(CELLS, min_size=2, max_size=2), min_size=1, max_size=5)
reusing_tmp_path = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def cells_of(path):
    return [list(cells) for _, cells in read_table(path, named("id", "label"), {})]


def workbook(path, *sheets):
    book = Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@reusing_tmp_path
@given(
    ROWS,
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([[], [["My results"], []], [["sep=;"]]]),
)
def test_any_delimited_file_reads_back(tmp_path, rows, delimiter, encoding, ending, title):
    with (tmp_path / "t.csv").open("w", encoding=encoding, newline="") as file:
        body = [["x", guard(label), guard(name)] for name, label in rows]
        csv.writer(file, delimiter=delimiter, lineterminator=ending).writerows(
            [*title, ["n", "Label", "ID"], *body, []]
        )
    assert cells_of(tmp_path / "t.csv") == rows


@reusing_tmp_path
@given(ROWS)
def test_json_lines_read_back(tmp_path, rows):
    lines = [json.dumps({"ID": guard(name), "notes": [1], "label": guard(label)}) for name, label in rows]
    assert cells_of(write(tmp_path / "t.jsonl", "\r\n\r\n".join(lines).encode("utf-8-sig"))) == rows


def test_two_files_joined_into_one_read_whole(tmp_path):
    rows = [[f"p{number}", "neutral"] for number in range(700)]
    text = "\ufeffID,Label\n" + "".join(f"{name},{label}\n" for name, label in rows)
    assert cells_of(write(tmp_path / "t.csv", text * 2 + "```")) == rows * 2


def test_a_workbook_with_a_cover_sheet_a_title_and_numbers(tmp_path):
    table = [["Results"], [], [None, "ID", "Label"], [None, 7.0, "Support"], [], [None, "001", 0]]
    path = workbook(tmp_path / "t.XLSX", [["read me"]], table)
    assert list(read_table(path, named("id", "label"), named("split"))) == [
        (4, ("7", "Support", "")),
        (6, ("001", "0", "")),
    ]
    with pytest.raises(AriesError, match="each hold a table"):
        cells_of(workbook(tmp_path / "two.xlsx", table, table))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.jsonl", '{"id": 1, "label": "a"}\n{"id": 2}', "line 2: the label is empty"),
        ("t.jsonl", '{"id": 1, "label": "a"}\n[1]', "line 2: not a JSON object"),
        ("t.jsonl", "[" * 100_000, "line 1: not a JSON object"),
        ("t.csv", "id,label\n", "no rows under the header"),
        ("t.csv", "id,label,Label\n1,a,b", "two columns are called 'label'"),
        ("t.csv", "1,a\n2,b", "columns id, label"),
        ("t.csv", b"\x89PNG\0\0", "Save it as UTF-8"),
        ("t.xlsx", "id,label", "not a readable xlsx file"),
    ],
    ids=range(8),
)
def test_a_fault_is_named(tmp_path, name, content, message):
    with pytest.raises(AriesError, match=f"{name}.*{message}"):
        cells_of(write(tmp_path / name, content))


def test_what_is_too_large_or_expands_is_refused(tmp_path, monkeypatch):
    good = workbook(tmp_path / "good.xlsx", [["id", "label"], ["a", "b"]])
    with zipfile.ZipFile(good) as source, zipfile.ZipFile(tmp_path / "entities.xlsx", "w") as target:
        for name in source.namelist():
            prefix = b'<!DOCTYPE x [<!ENTITY a "aaaa">]>' * name.startswith("xl/worksheets/")
            target.writestr(name, prefix + source.read(name))
    with pytest.raises(AriesError, match="not a readable xlsx file"):
        cells_of(tmp_path / "entities.xlsx")
    for module in ("io.tables", "io.reading"):
        monkeypatch.setattr(f"aries_lib.{module}.MAX_FILE_BYTES", 10)
    for path in (good, write(tmp_path / "t.csv", "id,label\na,b")):
        with pytest.raises(AriesError, match="over 10 bytes"):
            cells_of(path)
