"""Label mappings, and properties of every parser."""

import json
from itertools import accumulate
from xml.sax.saxutils import escape

import pytest
from helpers import write
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aries_lib.commands.score import read_tag_file
from aries_lib.components import load_tagged
from aries_lib.corpora import load_documents
from aries_lib.corpora.formats.conll import read_conll
from aries_lib.errors import AriesError
from aries_lib.relations import load_pairs

WORDS = st.text("abé<&#\"'", min_size=1, max_size=4)
TEXTS = st.lists(st.lists(WORDS, min_size=1, max_size=3).map(" ".join), min_size=3, max_size=3)
LINKS = st.lists(st.permutations(range(3)).map(lambda order: tuple(order[:2])), max_size=3, unique=True)
reusing_tmp_path = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)


def spans_of(texts):
    starts = accumulate((len(text) + 1 for text in texts), initial=0)
    return [(start, start + len(text)) for start, text in zip(starts, texts, strict=False)]


def brat(folder, texts, links, name="supports"):
    write(folder / "d.txt", " ".join(texts))
    units = [f"T{n}\tClaim {start} {end}\t{texts[n]}" for n, (start, end) in enumerate(spans_of(texts))]
    relations = [f"R{n}\t{name} Arg1:T{a} Arg2:T{b}" for n, (a, b) in enumerate(links)]
    return write(folder / "d.ann", "\n".join(units + relations))


def arggraph(folder, texts, links, name="sup"):
    units = "".join(
        f'<edu id="e{n}">{escape(text)}</edu><adu id="a{n}"/><edge id="s{n}" src="e{n}" trg="a{n}" type="seg"/>'
        for n, text in enumerate(texts)
    )
    edges = "".join(f'<edge id="c{n}" src="a{a}" trg="a{b}" type="{name}"/>' for n, (a, b) in enumerate(links))
    return write(folder / "D.XML", f"<arggraph>{units}{edges}</arggraph>")


def cdcp(folder, texts, links, name="reasons"):
    write(folder / "d.txt", " ".join(texts))
    values = {"prop_offsets": spans_of(texts), "prop_labels": [], "reasons": None, "evidences": None}
    return write(folder / "d.ann.json", json.dumps(values | {name: [[[a, a], b] for a, b in links]}))


def xaif(folder, texts, links, name="Default Inference"):
    nodes = [{"nodeID": n, "type": "I", "text": text} for n, text in enumerate(texts)]
    nodes += [{"nodeID": 9 + n, "type": "RA", "text": name} for n in range(len(links))]
    edges = [{"fromID": s, "toID": t} for n, (a, b) in enumerate(links) for s, t in ((a, 9 + n), (9 + n, b))]
    return write(
        folder / "d.xaif",
        json.dumps({"AIF": {"nodes": nodes, "edges": edges}, "text": f"<p>{escape(' '.join(texts))}</p>"}),
    )


def conll(folder, texts, links):
    return write(folder / "d.conll", "\n\n".join("\n".join(f"{word} O B-x" for word in text.split()) for text in texts))


def table(folder, texts, links):
    return write(folder / "d.tsv", "premise\tconclusion\tlabel\n" + "".join(f"x{text}\ty\tneutral\n" for text in texts))


def mapping(folder, texts, links):
    brat(folder, texts, links)
    return write(folder / "labels.yml", "supports: conflict\nother: ignore\n")


GRAPHS = {brat: "Pro", arggraph: "Pro", cdcp: "evidences", xaif: "Pro"}


@pytest.mark.parametrize("save", GRAPHS)
@reusing_tmp_path
@given(TEXTS, LINKS)
def test_any_graph_reads_back(tmp_path, save, texts, links):
    save(tmp_path, texts, links)
    (document,) = load_documents(tmp_path)
    units = sorted(document.units, key=lambda unit: unit.id)
    places = {unit.id: number for number, unit in enumerate(units)}
    assert [document.text[slice(*unit.spans[0])] for unit in units] == texts
    assert {(places[link.premise], places[link.conclusion]) for link in document.links} == set(links)


@reusing_tmp_path
@given(TEXTS)
def test_any_conll_file_reads_back(tmp_path, texts):
    path = conll(tmp_path, texts, [])
    assert [" ".join(passage.words) for passage in read_conll(path, "x")] == texts
    assert read_tag_file(path)[2] == [["B-x"] * len(text.split()) for text in texts]


@pytest.mark.parametrize("save", [*GRAPHS, conll, table, mapping])
@reusing_tmp_path
@given(
    st.floats(0, 1), st.integers(0, 12), st.sampled_from(["", "\n", "\t", '"', "9", "-", "[]", "null", "<", "\0", ":"])
)
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, save, where, cut, inserted):
    path = save(tmp_path, ["one two", "three", "four"], [(0, 1), (2, 1)])
    text = path.read_text()
    place = int(where * len(text))
    write(path, text[:place] + inserted + text[place + cut :])
    readers = (
        [read_tag_file, lambda file: read_conll(file, "x")] if save is conll else [lambda _: load_documents(tmp_path)]
    )
    for read in readers:
        try:
            read(path)
        except AriesError as error:
            assert str(tmp_path) in str(error)


@pytest.mark.parametrize(("save", "name"), GRAPHS.items())
def test_a_mapping_renames_or_ignores_a_relation(tmp_path, save, name):
    save(tmp_path, ["a", "b", "c"], [(0, 1)], name)
    write(tmp_path / "labels.yml", f"{name.upper()}: Attack")
    assert [link.label for link in load_documents(tmp_path)[0].links] == ["conflict"]
    write(tmp_path / "labels.yml", f"{name}: ignore")
    (document,) = load_documents(tmp_path)
    assert (document.links, len(document.otherwise_related)) == ((), 1)


def test_a_table_needs_a_mapping_for_its_own_labels(tmp_path):
    path = write(tmp_path / "p.csv", "premise,conclusion,label\na,b,1\nc,d,no\ne,f,same\n")
    with pytest.raises(AriesError, match=r"(?s)line 2: unknown label '1'.*labels\.yml"):
        load_pairs(path)
    write(tmp_path / "labels.yml", "1: support\nno: neutral\nsame: ignore\n")
    assert list(load_pairs(path).pairs["label"]) == ["inference", "neutral"]
    for text, message in {"1: yes": "line 1: unknown label 'yes'", "a: attack\nA: support": "line 2.*twice"}.items():
        write(tmp_path / "labels.yml", text)
        with pytest.raises(AriesError, match=rf"labels\.yml, {message}"):
            load_pairs(path)


def test_a_mapping_merges_and_drops_types_of_span(tmp_path):
    for split in ("train", "dev", "test"):
        write(tmp_path / f"{split}.txt", "a B-Major\nb B-Claim\nc B-Aside\n")
    write(tmp_path / "labels.yml", "major: Claim\nAside: O\n")
    assert load_tagged(tmp_path, "full").train[0].tags == ("B-Claim", "B-Claim", "O")
