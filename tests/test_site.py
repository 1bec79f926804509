"""The built book, in Chromium with no network."""

import csv
import io
import os
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

import pytest
from helpers import PROJECT
from playwright.sync_api import expect, sync_playwright

from aries_lib.commands.book import build_book
from aries_lib.metrics import interval
from aries_lib.study.profiles import expand, load_profile, select
from book._code.markup import percent
from book._code.relations import ENCODER
from book._code.results import relations_board

CHROMIUM = os.environ.get("ARIES_CHROMIUM") or next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH, or its path in ARIES_CHROMIUM")
BOARD = relations_board()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Built with no corpus and no model in reach."""
    folder = tmp_path_factory.mktemp("site")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("ARIES_DATA", "ARIES_RUNS", "HF_HOME", "HF_HUB_CACHE"):
            patch.setenv(name, str(folder / "nothing"))
        patch.setenv("HF_HUB_OFFLINE", "1")
        return build_book(PROJECT / "results", folder).parent


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    """At phone width. A script error, a failed request or one for the network fails the test."""
    context = browser.new_context(offline=True, viewport={"width": 390, "height": 800})
    faults = []
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))
    page.on("requestfailed", lambda request: faults.append(f"{page.url}: {request.url}"))
    yield page
    context.close()
    assert faults == []


def test_every_page_opens_with_its_links_and_images_and_fits_a_phone(site, page):
    anchors, links = {}, set()
    paths = [*sorted((site / "book").rglob("*.html")), site / "search.html", site / "genindex.html"]
    assert len(paths) > 30
    for path in paths:
        page.goto(path.as_uri())
        assert page.evaluate("[...document.images].filter(image => !image.naturalWidth).length") == 0, path
        for alt in page.locator("article img").evaluate_all("images => images.map(image => image.alt)"):
            assert " " in alt, f"{path} has an image with no description"
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path
        anchors[path] = page.locator("[id]").evaluate_all("nodes => nodes.map(node => node.id)")
        links |= set(page.locator("a[href]").evaluate_all("links => links.map(link => link.href)"))
    local_links = [link for link in map(urlsplit, links) if link.scheme == "file"]
    for link in local_links:
        target = Path(url2pathname(link.path))
        assert target.is_file(), link
        assert not link.fragment or unquote(link.fragment) in anchors[target], link


def test_a_findings_values_stand_in_its_sentence(site, page):
    page.goto((site / "book" / "index.html").as_uri())
    within = percent(BOARD.measure(ENCODER).mean())
    expect(page.locator(".study-finding li").first).to_contain_text(f"has a mean macro-F1 of {within}, and TF-IDF")
    assert "not run" not in page.locator(".study-finding").inner_text()


def test_equations_are_laid_out(site, page):
    page.goto((site / "book" / "setups.html").as_uri())
    above, below = (part.bounding_box() for part in page.locator("mfrac").first.locator("> *").all())
    assert above["y"] + above["height"] <= below["y"]
    assert "\\" not in page.locator("article").inner_text()


def test_a_table_downloads_as_csv_and_latex(site, page):
    page.goto((site / "book" / "in-dataset.html").as_uri())
    files = {}
    for kind in ("CSV", "LaTeX"):
        with page.expect_download() as download:
            page.get_by_role("link", name=kind).first.click()
        files[kind] = download.value.path().read_text("utf-8-sig")
    row = next(row for row in csv.DictReader(io.StringIO(files["CSV"])) if row["row"] == "distilroberta-base")
    assert row["aaec"] == percent(BOARD.measure(ENCODER, "aaec").mean())
    assert f"& {row['aaec']} {{\\scriptsize ({row['aaec, detail'].replace('–', '--')})}}" in files["LaTeX"]


def test_the_explorer_shows_a_cells_matrix_interval_and_command(site, page):
    page.goto((site / "book" / "explorer.html").as_uri())
    page.select_option("[name=task]", "baseline")
    page.select_option("[name=task]", "seqcls")
    page.select_option("[name=model]", "distilroberta-base (cpu profile)")
    page.get_by_role("button", name="trained on aaec, tested on mtc").click()
    page.select_option("[name=metric]", "f1_conflict")

    seeds = [record.evaluation("mtc") for record in BOARD.runs(ENCODER, "aaec")]
    estimate = interval(seeds, "f1_conflict")
    assert estimate.value == pytest.approx(sum(seed.scores["f1_conflict"] for seed in seeds) / len(seeds), abs=1e-6)
    expect(page.locator(".detail .score")).to_contain_text(f"of {100 * estimate.low:.1f} to {100 * estimate.high:.1f}")
    counts = sum(seed.confusions.sum(0) for seed in seeds)
    assert page.locator(".detail td").all_inner_texts() == list(map(str, counts.flat))
    command = page.locator(".detail pre").inner_text().split()
    runs = select(expand(load_profile(command[3])), command[5::2])
    assert {(run.parameters.task, run.parameters.model, run.parameters.train) for run in runs} == {
        ("seqcls", ENCODER.model, "aaec")
    }

    page.select_option("[name=task]", "mtl")
    page.locator(".map button").first.click()
    expect(page.locator(".detail")).to_contain_text("spurious")
