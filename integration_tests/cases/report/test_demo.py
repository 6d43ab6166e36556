"""The example shop's story, and its report as a reader uses it."""

import json
import re
import shutil
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect

from demo import pull_request, story
from harness.clock import stay_clear_of_midnight
from harness.databases import DuckDB
from harness.project import REPOSITORY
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
    stay_clear_of_midnight(480)  # the tests name today and yesterday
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


def day(status, days_ago):
    """Counted from the day of the shop's last build."""
    return datetime.fromisoformat(status["payments"]["last_run_at"]).date() - timedelta(days_ago)


def named(date):
    return f"{date.day} {date:%B}"


def marks_of(page):
    """The days of the strip that are not good."""
    labels = page.locator(".days li").evaluate_all("days => days.map(day => day.ariaLabel)")
    return [label.partition(" (")[0] for label in labels if not label.endswith(": good")]


def unwrapped(lines):
    return " ".join(line.strip() for line in lines)


def test_the_report_and_status_name_the_days_of_a_mart(shop, report, status, visit):
    yesterday, today = named(day(status, 1)), named(day(status, 0))
    page = visit(report, width=390, asset="model.shop.daily_revenue")
    expect(page.locator(".days")).to_be_in_viewport(ratio=1)
    answer = page.locator(".answer .words").inner_text()
    assert re.fullmatch(
        f"Do not use {yesterday}: it was built from payments, which had too few rows. "
        f"{today} is missing: .*. Earlier days are good. Ask finance-data about it.",
        answer,
    )
    assert marks_of(page) == [f"{yesterday}: wrong", f"{today}: not there yet"]
    assert "certified" not in page.inner_text(".answer, .verdict")

    _, *printed = story.run(shop, "pillars", "status", "daily_revenue").splitlines()
    assert unwrapped(printed).startswith(answer)
    (row,) = json.loads(story.run(shop, "pillars", "status", "daily_revenue", "--format", "json"))
    assert (row["answer"], row["answer_state"]) == (answer, "wrong")
    assert [(span["first_day"], span["state"]) for span in row["days"]] == [
        (str(day(status, 1)), "wrong"),
        (str(day(status, 0)), "not there yet"),
        (None, "good"),
    ]


def test_a_dashboards_page_status_and_alert_begin_alike(shop, report, status, visit):
    page = visit(report, exposure="trading_dashboard")
    answer = page.locator(".answer .words").inner_text()
    assert answer.startswith(f"Do not use {named(day(status, 5))} and {named(day(status, 1))}. ")
    lines = page.locator(".answer .tables li").all_text_contents()
    tables = ["daily_revenue", "marketing_spend", "product_margins"]
    assert [line.partition(":")[0] for line in lines] == tables

    printed = story.run(shop, "pillars", "status", "exposure:trading_dashboard").splitlines()
    assert unwrapped(printed).startswith(" - ".join([f"trading_dashboard: {answer}", *lines]))
    (shop / "pillars.yml").write_text("routes: [{webhook_env: HOOK, owner: finance-data}]")
    alerts = story.run(shop, "pillars", "alert", "--dry-run")
    assert alerts.count(f"Exposure trading_dashboard: {answer}") == 3
    assert "Exposure delivery_tracker" not in alerts


def test_the_documented_query_marks_a_charts_bad_days(shop, status):
    (query,) = re.findall(r"```sql\n(.*?)```", (REPOSITORY / "docs/report.md").read_text(), re.S)
    # Just after midnight, the mart was built before yesterday had a payment. Its input has the day.
    chart = "(select cast(paid_at as date) as paid_on, amount as revenue from main.payments)"
    query = query.replace("analytics.daily_revenue", chart).replace("analytics", "main")
    rows = DuckDB(shop).query(query)
    assert len({row["paid_on"] for row in rows}) == len(rows) > 90
    assert {row["paid_on"]: row["grade"] for row in rows if row["grade"]} == {
        day(status, 1): "wrong"
    }


def test_only_accepting_an_incident_makes_its_days_good(shop, status, visit, tmp_path):
    shutil.copytree(shop, tmp_path, symlinks=True, dirs_exist_ok=True)
    profiles = tmp_path / "profiles.yml"
    profiles.write_text(profiles.read_text().replace(str(shop), str(tmp_path)))
    sources = tmp_path / "models/staging/_sources.yml"
    mute = "{owner: logistics, pillars: {mute: {until: 2999-01-01, reason: new carrier}}}"
    sources.write_text(sources.read_text().replace("{owner: logistics}", mute))
    story.run(tmp_path, "pillars", "run", "--", "dbt", "test", "-s", "source:carrier", exit_code=1)
    story.run(tmp_path, "pillars", "ack", "payments")
    story.run(tmp_path, "pillars", "accept", "ads.spend", "--reason", "no campaign ran")
    story.run(tmp_path, "pillars", "report")

    def page_of(asset_id):
        return visit(tmp_path / "pillars-report.html", width=390, asset=asset_id)

    page = page_of("source.shop.carrier.shipments")
    expect(page.locator(".words")).to_contain_text("missing or incomplete")
    expect(page.locator(".notice")).to_contain_text("new carrier")
    page = page_of("model.shop.daily_revenue")
    expect(page.locator(".words")).to_have_text(re.compile("^Do not use.*finance-data is on it.$"))
    page = page_of("model.shop.marketing_spend")
    expect(page.locator(".words")).to_contain_text("Good to use.")
    assert not any("wrong" in mark for mark in marks_of(page))


def test_a_missing_day_broke_when_it_fell_due(report, status, visit):
    broke = visit(report, q="ads.spend").locator(".incident time").first
    expect(broke).to_contain_text(str(day(status, 4)))  # the day after it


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
    for _ in ("the strip of days", "the chart"):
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
    # At some hours, the first day that loses rows has too few to belong to the stretch.
    assert re.search(r"(all|9\d%) of the lost rows have ordered_at from ", diff)
    assert "the exposure trading_dashboard (finance-data)" in diff
    assert "Its SQL changed in the run that broke it" in why
