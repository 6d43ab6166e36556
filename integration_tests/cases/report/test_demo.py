"""The example shop's story, and its report as a reader uses it."""

import json
import re
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from demo import pull_request, story
from harness.clock import stay_clear_of_midnight
from harness.databases import DuckDB
from pillars.status.reading import selected

ROOT_CAUSES = {
    "product_costs": ("pipeline", "pipeline_health", "failed"),
    "export_to_crm": ("pipeline", "pipeline_health", "degraded"),
    "payments": ("quality", "data_quality_status", "failed"),
    "helpdesk.tickets": ("quality", "data_quality_status", "warning"),
    "carrier.shipments": ("freshness", "freshness_status", "stale"),
    "ads.spend": ("freshness", "freshness_status", "delayed"),
    "store.app_events": ("freshness", "freshness_status", "delayed"),
}
HELD_UP = {
    "product_margins": "product_costs",
    "daily_revenue": "payments",
    "stg_shipments": "carrier.shipments",
    "deliveries": "carrier.shipments",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    database = DuckDB(folder)
    story.copy_shop(folder, database)
    stay_clear_of_midnight()
    story.play(folder, database)
    return folder


@pytest.fixture(scope="module")
def status(shop):
    rows = json.loads(story.run(shop, "pillars", "status", "--format", "json"))
    return {row["asset_name"]: row for row in rows}


@pytest.fixture(scope="module")
def report(shop):
    story.run(shop, "pillars", "report")
    return shop / "pillars-report.html"


def names_in_list(page):
    return page.locator(".assets tbody a").all_inner_texts()


def test_each_fault_opens_one_incident_and_nothing_else_does(status):
    causes = {name: row["root_cause_asset_name"] for name, row in status.items()}
    expected = {name: name for name in ROOT_CAUSES} | HELD_UP
    assert {name: cause for name, cause in causes.items() if cause} == expected
    for name, (incident_type, column, state) in ROOT_CAUSES.items():
        assert (status[name]["incident_type"], status[name][column]) == (incident_type, state)
    assert status["daily_revenue"]["affected_exposures"] == "trading_dashboard"
    assert status["orders"]["data_contract_status"] == "certified"
    assert {row["as_of"] for row in status.values()} == {None}


def test_the_report_is_small(report):
    assert report.stat().st_size < 1_000_000


def test_incidents_come_first_each_with_its_evidence(report, visit):
    page = visit(report)
    assert page.locator("section h2").all_inner_texts() == ["Open incidents", "Exposures", "Assets"]
    assert set(page.locator(".incident h3").all_inner_texts()) == set(ROOT_CAUSES)

    def card(name):
        return page.locator(".incident", has=page.get_by_role("heading", name=name))

    error = card("product_costs").locator("pre")
    expect(error).to_contain_text('Could not convert string "*****" to DECIMAL')
    expect(card("carrier.shipments").locator(".meter")).to_contain_text("SLA26 h")
    expect(card("carrier.shipments")).to_contain_text("deliveries, stg_shipments")
    expect(card("ads.spend").locator(".strip .missing")).to_have_count(3)
    expect(card("helpdesk.tickets").locator("figcaption")).to_have_text("Rows with channel = chat")
    for name in ("payments", "export_to_crm", "store.app_events"):
        expect(card(name).locator("canvas")).to_be_visible()
        expect(card(name).get_by_role("group", name=", 1 fault.")).to_be_visible()


def test_the_list_spells_out_the_states_of_the_views(report, status, visit):
    shown = visit(report).locator(".assets tbody :is(a, .badge)").all_text_contents()
    pillars = ("pipeline_health", "data_quality_status", "freshness_status")
    assert [
        re.sub("^(no checks|no runs|no verdict|not applicable)$", "unknown", text) for text in shown
    ] == [
        row[column]
        for row in status.values()
        for column in ("asset_name", "data_contract_status", *pillars)
    ]


def test_the_search_selects_what_the_command_line_does(report, status, visit):
    page = visit(report)
    for selectors in (
        "+payments",
        "+tag:finance",
        "tag:core source:ads",
        "source:store.orders deliveries",
        "exposure:trading_dashboard",
        "owner:finance-data owner:Logistics",
    ):
        page.get_by_role("searchbox").fill(selectors)
        expected = selected(list(status.values()), selectors.split())
        assert set(names_in_list(page)) == {row["asset_name"] for row in expected}, selectors
    page = visit(report)
    page.get_by_role("link", name="1 stale").click()
    expect(page.locator(".assets tbody a, .incident h3")).to_have_text(["carrier.shipments"] * 2)


def test_a_source_links_to_the_pipeline_that_loads_it(report, visit):
    page = visit(report, asset="source.shop.ads.spend")
    page.locator(".asset .facts div", has_text="Loaded by").get_by_role("link").click()
    expect(page.locator(".asset h1")).to_have_text("load_ad_spend pipeline")
    expect(page.locator(".history .badge")).to_have_text("fixed")


def test_a_stale_source_broke_when_it_fell_due_and_was_noticed_by_the_build(report, visit):
    card = visit(report, q="carrier.shipments").locator(".incident")
    broke, noticed = map(datetime.fromisoformat, card.locator("time").all_text_contents())
    newest = broke - timedelta(hours=12)  # its warn_after
    assert f"from {newest:%Y-%m-%d %H:%M}" in card.locator(".sentence").inner_text()
    assert noticed - broke > timedelta(hours=4)


def test_the_keyboard_reaches_an_asset_reads_its_chart_and_returns(report, visit):
    page = visit(report)
    page.keyboard.press("/")
    page.keyboard.type("quality:failed")
    page.keyboard.press("Enter")
    expect(page.locator(".asset h1")).to_be_focused()
    chart = page.locator(".asset figure.band")
    expect(chart.locator("canvas")).to_be_visible()
    page.keyboard.press("Tab")
    expect(chart.locator(".readout")).to_contain_text("payments loaded")
    page.keyboard.press("ArrowLeft")
    expect(chart.locator(".readout")).to_have_text(re.compile(r"^\w+ [\d-]+: \d+, allowed from"))
    page.keyboard.press("Escape")
    expect(page.get_by_role("searchbox")).to_be_focused()
    assert names_in_list(page) == ["payments"]


def test_every_page_fits_a_phone(report, status, visit):
    page = visit(report)
    page.set_viewport_size({"width": 390, "height": 800})
    for name, row in status.items():
        page.evaluate("id => location.hash = `asset=${id}`", row["asset_id"])
        expect(page.locator(".asset h1")).to_have_text(f"{name} {row['resource_type']}")
        expect(page.locator(".asset .plot:not(:has(canvas))")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    for address in (
        {},
        {"view": "history"},
        {"view": "coverage"},
        {"exposure": "trading_dashboard"},
    ):
        page = visit(report, width=390, **address)
        expect(page.locator(".plot:not(:has(canvas))")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_every_total_is_the_length_of_the_list_that_it_leads_to(report, status, visit):
    def number_in(text):
        return int(re.search(r"\d+", text)[0])

    page, totals = visit(report), {}
    for card in page.locator(".totals").all():
        assert sum(map(number_in, card.locator("a").all_inner_texts())) == len(status)
    for address in ({}, {"view": "coverage"}, {"exposure": "trading_dashboard"}):
        for link in visit(report, **address).locator("a[href^='#q=']").all():
            if link.inner_text()[0].isdigit():
                totals[link.get_attribute("href")] = number_in(link.inner_text())
    assert len(totals) > 15
    for address, total in totals.items():
        page.evaluate("address => location.hash = address", address)
        expect(page.locator(".assets tbody a"), address).to_have_count(total)


def test_on_a_phone_the_worst_incident_and_a_tables_faulty_chart_are_on_the_first_screen(
    report, visit
):
    page = visit(report, width=390)
    expect(page.locator(".incident .sentence").first).to_be_in_viewport(ratio=1)
    page = visit(report, width=390, asset="model.shop.payments")
    expect(page.locator("figure.faulty")).to_be_in_viewport()


@pytest.fixture(scope="module")
def merged(shop, tmp_path_factory):
    """A copy of the shop after its pull request, and what was printed on the way."""
    folder, said = tmp_path_factory.mktemp("merged"), []
    pull_request.play(shop, folder, said.append)
    story.run(folder, "pillars", "report")
    return folder, said


def test_after_the_pull_request_a_page_says_whether_its_sql_changed(merged, visit):
    report = merged[0] / "pillars-report.html"
    code = visit(report, asset="model.shop.orders").locator(".code")
    expect(code).to_have_text(re.compile("Its SQL changed in the run of .* in commit 4f2a9c1"))
    expect(code.get_by_role("link")).to_have_attribute("href", pull_request.CI_JOB["BUILD_URL"])
    code = visit(report, asset="model.shop.payments").locator(".code")
    expect(code).to_contain_text("Its SQL did not change in its 2 runs")


def test_the_pull_request_shows_its_broken_join_before_and_after_it_is_merged(merged):
    _, diff, _, why = merged[1]
    assert re.match(r"orders \(SQL changed\): [\d.]+% fewer rows", diff)
    assert "all of the lost rows have ordered_at from " in diff
    assert "the exposure trading_dashboard (finance-data)" in diff
    assert "Its SQL changed in the run that broke it" in why
