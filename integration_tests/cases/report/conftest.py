from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from harness import browser
from harness.report_content import START
from pillars.report.page import render

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def tab():
    """One page for a module's tests, far from UTC, and the list of what it did wrong."""
    with browser.chromium() as chromium:
        page, complaints = chromium.new_page(timezone_id="Pacific/Auckland"), []
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda r: r.is_navigation_request() or complaints.append(r.url))
        yield page, complaints


@pytest.fixture
def visit(tab):
    """Opens a report. The test fails if the page logs an error or asks for anything but itself."""
    page, complaints = tab
    complaints.clear()

    def open_report(path, width=1280, **address):
        page.goto("about:blank")
        page.set_viewport_size({"width": width, "height": 720})
        page.goto(f"{path.as_uri()}#{urlencode(address)}")
        return page

    yield open_report
    assert complaints == []


@pytest.fixture
def write(tmp_path):
    """Writes a report of content that is given, and not read from the views."""

    def write_report(assets, **content):
        path = tmp_path / "report.html"
        content = {"written_at": START, "today": START, "days": 30, "assets": assets} | content
        path.write_text(render(content), encoding="utf-8")
        return path

    return write_report
