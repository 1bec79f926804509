"""Downloads, from a server on loopback."""

import io
import re
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from helpers import write
from typer.testing import CliRunner

from aries_lib.cli import app
from aries_lib.corpora import archives, download, load_documents
from aries_lib.corpora.download import fetch
from aries_lib.corpora.registry import CORPORA, all_entries
from aries_lib.errors import AriesError

ESSAY = {
    "brat/a.txt": "It rains. Stay in.",
    "brat/a.ann": "T1\tPremise 0 8\tIt rains\nT2\tClaim 10 17\tStay in\nR1\tsupports Arg1:T1 Arg2:T2\n",
}


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


@pytest.fixture
def requested():
    return []


@pytest.fixture
def serve(no_corpora, monkeypatch, requested):
    """serve(body) makes `aaec` a one-essay corpus, whose download is `body`. The answers in `before` come first."""
    answers = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requested.append(self.path)
            body, status, withheld = answers.pop(0) if len(answers) > 1 else answers[0]
            self.send_response(status)
            self.send_header("Content-Length", str(len(body) + withheld))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(download, "RETRY_SECONDS", (0, 0))

    def offer(body, status=200, withheld=0, name="aaec", before=(), mirrors=(), **changes):
        answers[:] = [*before, (body, status, withheld)]
        url = f"http://127.0.0.1:{server.server_port}/"
        local = {
            "url": url,
            "mirrors": tuple(url + path for path in mirrors),
            "documents": 1,
            "links": {"inference": 1},
        }
        monkeypatch.setitem(CORPORA, name, replace(CORPORA[name], **local | changes))
        return CORPORA[name]

    yield offer
    server.shutdown()
    server.server_close()


def test_fetch_shows_the_licence_and_unpacks_nested_zips(serve):
    serve(zipped({"outer/inner.zip": zipped(ESSAY), "__MACOSX/outer/._inner.zip": "junk"}))
    result = CliRunner().invoke(app, ["data", "fetch", "aaec"])
    assert result.exit_code == 0
    assert "research use; no redistribution" in result.output
    assert "100%" in result.output
    assert load_documents("aaec")[0].links[0].label == "inference"
    serve(b"", status=500)
    assert CliRunner().invoke(app, ["data", "fetch", "aaec"]).exit_code == 0, "a whole copy is not fetched again"


def test_only_the_corpus_is_kept_from_an_archive_of_many(serve, no_corpora):
    fetch(serve(zipped({**ESSAY, "other/b.ann": "not brat"}), folder="brat"))
    assert [path.name for path in (no_corpora / "aaec").iterdir()] == ["brat"]


def test_a_corpus_of_plain_files(serve):
    fetch(serve(b"one two three four five\tso\t1\n", name="amp", links={"related": 4}))
    assert len(load_documents("amp")[0].links) == 4


@pytest.mark.parametrize(
    ("offer", "reason"),
    [
        ({"body": b"", "status": 404}, "404"),
        ({"body": b"<html>Log in</html>"}, "not a readable zip"),
        ({"body": zipped(ESSAY)[:50], "withheld": 500}, "IncompleteRead"),
        ({"body": zipped(ESSAY), "documents": 2}, "holds 1 documents"),
        ({"body": zipped({"README": "moved"})}, "not in the download"),
        ({"body": zipped({**ESSAY, "../../escaped": "x"})}, "outside its folder"),
        ({"body": zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped(ESSAY)})})})}, "too deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failed_download_leaves_nothing_and_says_what_to_do(serve, no_corpora, offer, reason):
    corpus = serve(**offer)
    with pytest.raises(AriesError, match=reason) as failure:
        fetch(corpus)
    assert corpus.url in str(failure.value)
    assert str(no_corpora / "aaec") in str(failure.value)
    assert list(no_corpora.iterdir()) == []


def test_an_archive_that_expands_too_far_is_refused(serve, monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 10_000)
    with pytest.raises(AriesError, match="unpacks to over"):
        fetch(serve(zipped({"big": "0" * 20_000})))


def test_an_earlier_copy_is_never_lost(serve, no_corpora):
    notes = write(no_corpora / "aaec" / "notes.md", "mine")
    with pytest.raises(AriesError):
        fetch(serve(b"", status=500))
    assert notes.read_text() == "mine"
    assert (fetch(serve(zipped(ESSAY))) / "notes.md").read_text() == "mine"


def test_status_tells_missing_from_damaged(no_corpora):
    for name, content in ESSAY.items():
        write(no_corpora / "aaec" / name, content)
    lines = {line.split()[0]: line for line in CliRunner().invoke(app, ["data", "status"]).stdout.splitlines()}
    assert "missing" in lines["mtc"]
    assert "aries data fetch mtc" in lines["mtc"]
    assert "damaged" in lines["aaec"]
    assert "402 documents" in lines["aaec"]


def test_a_passing_fault_is_tried_again(serve, requested):
    fetch(serve(zipped(ESSAY), before=[(b"", 503, 0), (zipped(ESSAY)[:50], 200, 500)]))
    assert requested == ["/"] * 3
    assert len(load_documents("aaec")) == 1


@pytest.mark.parametrize(
    "first",
    [[(b"", 404, 0)], [(b"<html>Moved</html>", 200, 0)], [(zipped({"README": "moved"}), 200, 0)], [(b"", 500, 0)] * 3],
    ids=["gone", "a page", "another archive", "down"],
)
def test_the_next_address_is_tried_when_one_gives_no_whole_copy(serve, requested, no_corpora, first):
    fetch(serve(zipped(ESSAY), before=first, mirrors=["second", "third"]))
    assert requested == ["/"] * len(first) + ["/second"]
    assert [path.name for path in (no_corpora / "aaec").iterdir()] == ["brat"]


def test_every_address_that_failed_is_named_with_its_reason(serve):
    with pytest.raises(AriesError, match=r"(?s)/\n +403.*/second\n +404"):
        fetch(serve(b"", status=404, before=[(b"", 403, 0)], mirrors=["second"]))


def test_an_address_in_a_repository_names_a_commit():
    addresses = [url for entry in all_entries().values() for url in (entry.url, *entry.mirrors) if "git" in url]
    assert any("abstrct" in url for url in addresses)
    assert all(re.search("/[0-9a-f]{40}", url) for url in addresses)
