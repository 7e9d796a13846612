"""The HTML pages, in a real browser."""

import random
import shutil
from pathlib import Path

import pytest

from clinic import build_agent, run_qc
from clinic.report.issue_views import marked
from clinic.report.run_page import run_page
from clinic.study.demo import make_study
from tests.conftest import ROOT
from tests.study.conftest import edit

HOSTILE = "</td><img src=x onerror=window.hit=1><script>window.hit=1</script>"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with playwright.sync_playwright() as driver:
        started = driver.chromium.launch(executable_path=chromium, args=quiet)
        yield started
        started.close()


@pytest.fixture
def visit(browser):
    """Opens a file offline, and fails on any error in it and on anything that it loads."""
    context = browser.new_context(viewport={"width": 1280, "height": 800}, offline=True)
    page, trouble = context.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda r: r.is_navigation_request() or trouble.append(r.url))

    def go(path):
        page.goto(Path(path).resolve().as_uri())
        return page

    yield go
    context.close()
    assert trouble == []


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    make_study(60).write(folder)
    edit(folder / "qc/adsl.csv", ",YEARS,", f",{HOSTILE},")
    return run_qc(folder, out=folder / "out").report


def test_the_first_screen_has_the_verdict_the_grid_and_the_worst_causes(visit, report):
    page = visit(report)
    assert "FAIL" in page.inner_text("h1")
    for part in ("h1", "#grid", "#worst"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] < 800, part
    assert page.locator(".worst li").first.inner_text().startswith("CRITICAL")
    assert page.evaluate("[...document.links].filter(a => !document.querySelector(a.hash))") == []
    assert page.evaluate(
        "[...document.querySelectorAll('.badge')].every(b => /[✓✕?]/.test(b.innerText))"
    )


def test_the_keyboard_reaches_example_rows_and_the_filters(visit, report):
    page = visit(report)
    page.keyboard.press("/")
    page.keyboard.type("aduru")
    shown = page.locator(".issue:visible")
    assert shown.count() == 1
    for _ in range(6):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert shown.locator("mark").first.inner_text() == "S"
    page.locator(".worst a").first.press("Enter")
    page.wait_for_selector("#issue-0[open]:visible")
    page.select_option("[name=dataset]", "ADVS")
    assert {row.get_attribute("data-dataset") for row in shown.all()} == {"ADVS"}


def test_paper_gets_everything_and_no_width_hides_anything(visit, report):
    page = visit(report)
    page.fill("[name=search]", "aduru")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(".issue[open]:visible").count() == page.locator(".issue").count() > 10
    assert page.locator("figure:visible").count() and page.locator(".map svg:visible").count()
    for width in (1280, 700, 380):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_cells_text_stays_text(visit, report):
    page = visit(report)
    assert HOSTILE in page.text_content("#issues").replace("␣", " ")
    assert page.evaluate("[window.hit ?? 0, document.images.length]") == [0, 0]


def test_each_number_of_an_answer_leads_to_its_step(visit):
    state = build_agent(ROOT / "data/production").run("mean age by planned treatment in adsl")
    Path("run.html").write_text(run_page(state), "utf-8")
    page = visit("run.html")
    links = page.locator(".answer a")
    assert links.count() == 3
    for link in links.all():
        link.click()
        row = page.locator("details[open] tr:has(:target)")
        assert row.locator("b").inner_text() == link.inner_text()


def test_the_characters_that_differ_are_marked_far_into_a_value():
    base, other = marked("x" * 500 + "a b", "x" * 500 + "ab")
    assert "<mark>␣</mark>" in base and "<mark>" not in other


def test_the_report_stays_under_5_mb_when_everything_differs():
    rand = random.Random(1)
    for side in ("production", "qc"):
        header = ",".join(f"V{n}" for n in range(1000))
        rows = [",".join("".join(rand.choices("<>&", k=90)) for _ in range(1000)) for _ in range(5)]
        Path(side).mkdir()
        lines = [f"USUBJID,{header}", *(f"S{n},{row}" for n, row in enumerate(rows))]
        Path(side, "adsl.csv").write_text("\n".join(lines), "utf-8")
    page = run_qc("production", "qc").report.read_bytes()
    assert 500_000 < len(page) < 5_000_000
    assert page.count(b'<details class="issue"') < 1000
    assert b"more in findings.csv" in page
