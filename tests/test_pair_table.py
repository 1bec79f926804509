"""A table of pairs as a corpus, and `aries data pairs`."""

import csv
import json

import pytest
from helpers import AWKWARD_PAIRS, write
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from aries_lib.cli import app
from aries_lib.errors import AriesError
from aries_lib.io.spreadsheet import guard, unguard
from aries_lib.relations import load_pairs

COLUMNS = ["id", "document", "premise", "conclusion", "label"]
ROWS = list(csv.reader(AWKWARD_PAIRS.splitlines()))[1:]


def export(*arguments):
    return CliRunner().invoke(app, ["data", "pairs", *map(str, arguments)], catch_exceptions=False)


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
    assert export(source, "-o", tmp_path / "out.csv").exit_code == 0
    exported = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert list(exported[0]) == ["id", "document", "split", "premise", "conclusion", "label"]
    assert exported[3]["premise"] == "'=1+1, said the <b>minister</b>"
    assert load_pairs(tmp_path / "out.csv").fingerprint == load_pairs(source).fingerprint
    assert ',"=1+1, said' in export(source, "--verbatim").stdout


ESSAY = {
    "a.txt": "It rains. Stay in.",
    "a.ann": "T1\tPremise 0 8\tIt rains\nT2\tClaim 10 17\tStay in\nR1\tsupports Arg1:T1 Arg2:T2\n",
}
GRAPH = json.dumps({"nodes": [{"nodeID": "1", "type": "I", "text": "Stay in", "start": 0, "end": 7}], "edges": []})
CORPORA = {"table": {"pairs.csv": AWKWARD_PAIRS}, "brat": ESSAY}


def folder_of(folder, files):
    for name, content in files.items():
        write(folder / name, content)
    return folder


@pytest.mark.parametrize("files", CORPORA.values(), ids=CORPORA)
def test_an_export_never_overwrites_a_file_of_its_corpus(tmp_path, files):
    files = files | {"labels.yml": "pro: inference"}
    for name, content in files.items():
        with pytest.raises(AriesError, match="a file being read"):
            export(folder_of(tmp_path, files), "-o", tmp_path / name)
        assert (tmp_path / name).read_text() == content


@pytest.mark.parametrize("files", CORPORA.values(), ids=CORPORA)
def test_an_export_into_the_folder_leaves_the_corpus_as_it_was(tmp_path, files):
    before = load_pairs(folder_of(tmp_path, files)).fingerprint
    for _ in range(2):
        result = export(tmp_path, "-o", tmp_path / "out.csv")
    assert f"an export: {tmp_path / 'out.csv'}" in result.stderr
    assert load_pairs(tmp_path).fingerprint == before


def test_an_export_is_not_put_beside_a_table_that_looks_just_like_it(tmp_path):
    export("sample-town", "-o", tmp_path / "pairs.csv")
    with pytest.raises(AriesError, match="could not be told from the corpus"):
        export(tmp_path, "-o", tmp_path / "again.csv")
    assert not (tmp_path / "again.csv").exists()


@pytest.mark.parametrize("files", CORPORA.values(), ids=CORPORA)
def test_no_other_file_takes_the_place_of_the_corpus(tmp_path, files):
    before = load_pairs(folder_of(tmp_path, files)).fingerprint
    strays = {"a-graph.json": GRAPH, "new-predicted.csv": "premise,conclusion,label\na,b,conflict"}
    strays |= {"about.json": '{"title": "x"}', "pom.xml": "<project/>", "prompts.csv": "essay;prompt\n1;Why?"}
    data = load_pairs(folder_of(tmp_path, strays))
    assert data.fingerprint == before
    assert "a-graph.json" in data.notes[0]


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"pairs.csv": AWKWARD_PAIRS, "map.json": GRAPH}, r"map\.json.*pairs\.csv"),
        ({"pairs.csv": AWKWARD_PAIRS, **ESSAY}, r"a\.ann.*pairs\.csv"),
        ({"pairs.csv": AWKWARD_PAIRS, "more.csv": AWKWARD_PAIRS}, r"more\.csv.*pairs\.csv"),
        ({"pairs.csv": "first,second,label\na,b,attack", "a-graph.json": GRAPH}, r"pairs\.csv.*a-graph\.json"),
        ({"other.csv": "id,document,split,premise,conclusion,label\n1,a,test,x,y,attack", **ESSAY}, r"a\.ann.*other"),
    ],
)
def test_a_folder_of_two_corpora_is_refused_with_both_names(tmp_path, files, named):
    with pytest.raises(AriesError, match=f"more than one corpus.*{named}"):
        load_pairs(folder_of(tmp_path, files))


SPLIT_TABLE = """id,split,premise,conclusion,label
1,train,The bus is full,Run more buses,inference
2,train,Drivers are scarce,Run more buses,conflict
3,train,It is cold,Run more buses,neutral
4,dev,It is cold,Run more buses,neutral
5,dev,It is May,Lower the fare,neutral
6,test,the bus is full.,Run more buses,inference
7,test,It is May,Lower the fare,neutral
8,train,Run more buses,The bus is full,neutral
"""


def test_a_pair_that_is_scored_does_not_train_and_the_output_says_so(tmp_path):
    source = write(tmp_path / "pairs.csv", SPLIT_TABLE)
    data = load_pairs(source)
    assert [list(data.part(split)["id"]) for split in ("train", "dev", "test")] == [["2", "8"], ["4"], ["6", "7"]]
    lines = export(source).stderr.splitlines()
    assert lines[0] == "Kept out of training, since the dev or test split has the same pair: 2 rows (ids 1, 3)"
    assert lines[1].endswith("1 row (id 5)")
    assert [line.split() for line in lines[2:]] == [
        ["pairs", "inference", "conflict", "neutral", "all"],
        ["train", "0", "1", "1", "2"],
        ["dev", "0", "0", "1", "1"],
        ["test", "1", "0", "1", "2"],
        ["all", "1", "1", "3", "5"],
    ]


def test_a_short_pair_in_two_documents_is_not_both_trained_on_and_tested(tmp_path):
    rows = [f"d{n},{premise},So do I,support\n" for n in range(10) for premise in ("I agree", f"Reason {n}")]
    pairs = load_pairs(write(tmp_path / "pairs.csv", "document,premise,conclusion,label\n" + "".join(rows))).pairs
    assert set(pairs["split"][pairs["premise"] == "I agree"]) == {"test"}


def test_one_shared_conclusion_does_not_make_a_tables_own_test_split_one_document(tmp_path):
    rows = [
        f"{split},Reason {split} {n},The town should run more buses,support\n"
        for split in ("train", "test")
        for n in range(9)
    ]
    data = load_pairs(write(tmp_path / "pairs.csv", "split,premise,conclusion,label\n" + "".join(rows)))
    assert data.part("test")["document"].nunique() == 9


@pytest.mark.parametrize("large", range(12))
def test_a_large_document_never_fills_a_drawn_test_split(tmp_path, large):
    rows = [f"d{n},Reason {n} {k},Claim {n},support\n" for n in range(12) for k in range(40 if n == large else 4)]
    data = load_pairs(write(tmp_path / "pairs.csv", "document,premise,conclusion,label\n" + "".join(rows)))
    assert data.part("test")["document"].value_counts(normalize=True).max() <= 0.5


def test_a_table_in_a_json_file_is_no_argument_map(tmp_path):
    write(tmp_path / "pairs.json", json.dumps([dict(zip(COLUMNS, row, strict=True)) for row in ROWS], indent=1))
    assert rows_of(tmp_path) == rows_of(tmp_path / "pairs.json") == ROWS


def test_all_unknown_labels_are_reported_at_once(tmp_path):
    source = write(tmp_path / "pairs.csv", "premise,conclusion,label\na,b,pro\nc,d,attack\ne,f,con\ng,h,Pro\n")
    with pytest.raises(AriesError, match=r"line 2: unknown label 'pro'\.\n.*line 4: unknown label 'con'\. Use"):
        load_pairs(source)


@given(st.text("'=+-@ a\t", max_size=5))
def test_guarding_is_safe_and_reversible(cell):
    assert not guard(cell).startswith(tuple("=+-@\t"))
    assert unguard(guard(cell)) == cell
