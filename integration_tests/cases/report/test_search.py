"""The report's search, and its place in the address."""

import pytest
from playwright.sync_api import expect

from harness.report_content import START, asset, check, exposure, incident

STALE = {"freshness_status": "stale", "data_contract_status": "warning"}
BLOCKED = {"data_quality_status": "failed", "data_contract_status": "blocked"}
BOARD = {"exposures": ["board"]}
ASSETS = [
    asset("orders_daily", "orders", owner="Data Team", tags=["core"], **BLOCKED, **BOARD),
    asset("shop.raw_orders", resource_type="source", owner="platform", **STALE, **BOARD),
    asset("orders", "shop.raw_orders", owner="sales, finance", tags=["core_eu"], **BOARD),
    asset("refunds.v2", quality_owner="finance", checks=[check("unique", "outdated")]),
]
INCIDENTS = [
    incident("orders_daily"),
    incident("shop.raw_orders", affected_asset_ids=["orders"]),
    incident("dbt", resource_type="dbt", pillar="pipeline"),
]


@pytest.fixture
def report(write):
    exposures = [exposure("board", "orders_daily"), exposure("board_eu", owner="finance")]
    return write(ASSETS, incidents=INCIDENTS, exposures=exposures)


def shown(page, selector):
    return " ".join(page.locator(selector).all_text_contents())


def test_what_each_search_finds(report, visit):
    page = visit(report)
    raw = "shop.raw_orders"
    for text, expected in {
        # assets, incidents, exposures
        "ORDERS": (f"orders orders_daily {raw}", f"orders_daily {raw}", "board"),
        "raw_orders": (raw, raw, "board"),
        "fresh": ("orders_daily orders refunds.v2", f"orders_daily {raw}", "board"),
        "freshness:stale": (raw, raw, "board"),
        "orders blocked": ("orders_daily", "orders_daily", "board"),
        "orders refunds": ("orders refunds.v2", raw, "board"),
        "+orders": (f"orders {raw}", raw, "board"),
        "tag:core": ("orders_daily", "orders_daily", "board"),
        "tag:core source:shop": (f"orders_daily {raw}", f"orders_daily {raw}", "board"),
        "exposure:board stale": (raw, raw, ""),
        "exposure:board_eu": ("", "", "board_eu"),
        "owner:finance": ("orders refunds.v2", raw, "board board_eu"),
        'owner:"data team"': ("orders_daily", "orders_daily", "board"),
        "owner:fin": ("", "", ""),
        "checks:outdated": ("refunds.v2", "", ""),
        "dbt": ("", "dbt", ""),
        '(.* " + constructor': ("", "", ""),
    }.items():
        page.get_by_role("searchbox").fill(text)
        places = (".assets tbody a", ".incident h3", ".exposures tbody th")
        assert tuple(shown(page, place) for place in places) == expected, text


def test_a_search_is_in_the_address_and_survives_reload_and_back(report, visit):
    page = visit(report)
    box, names = page.get_by_role("searchbox"), page.locator(".assets tbody a")
    assert box.bounding_box()["y"] < page.locator("h1").bounding_box()["y"]
    box.press_sequentially("tag:core ")
    assert page.url.endswith("#q=tag:core+")
    page.reload()
    expect(box).to_have_value("tag:core ")
    names.click()
    expect(page.locator(".asset h1")).to_contain_text("orders_daily")
    page.go_back()
    expect(box).to_have_value("tag:core ")
    expect(names).to_have_text(["orders_daily"])
    page.get_by_role("link", name="Coverage").click()
    expect(page.locator("h1")).to_have_text("Checks on 0 of 1 asset for this search")
    page.go_back()
    page.go_back()
    expect(box).to_have_value("")
    expect(names).to_have_count(len(ASSETS))


def test_enter_opens_the_exact_name(report, visit):
    page = visit(report)
    for text, heading in {
        "orders": "orders model",
        "exposure:board": "board exposure",
        "refunds": "refunds.v2 model",
        "board": "board exposure",
        "rd_e": "board_eu exposure",
        "boa": "board exposure",
    }.items():
        page.keyboard.press("/")
        page.keyboard.type(text)
        page.keyboard.press("Enter")
        expect(page.locator("h1:visible")).to_have_text(heading)


@pytest.mark.parametrize("view", ["", "history", "coverage"])
@pytest.mark.parametrize("text", ["ordres", "owner:nobody", "orders overdue"])
def test_a_search_that_finds_nothing_says_so(report, visit, view, text):
    expect(visit(report, view=view, q=text).locator("h1")).to_have_text(
        f"Nothing matches “{text}” the whole project has 3 open incidents"
    )


def test_a_search_never_reads_as_an_all_clear(report, visit):
    whole = "the whole project has 3 open incidents"
    page = visit(report, q="refunds")
    expect(page.locator("h1")).to_have_text(f"“refunds” finds 1 asset {whole}")
    page.get_by_role("link", name="Last 30 days").click()
    expect(page.locator("h1")).to_have_text(f"Nothing matches “refunds” {whole}")


def test_words_that_the_page_prints_find_what_they_stand_beside(write, visit):
    unknown = {"data_quality_status": "unknown", "owner": "a"}
    table = {"relation_schema": "main", "relation_identifier": "fct", "tags": ["core"]}
    assets = [
        asset("bare", **unknown),
        asset("held", data_quality_status="warning", owner="logistics"),
        asset("young", checks=[check("volume", "learning")], **unknown),
        asset("loader", resource_type="pipeline", **unknown),
        asset(
            "idle",
            pipeline_health="unknown",
            owner="No Checks Team",
            checks=[check("a", "skipped")],
        ),
        asset("orders", checks=[check("unique on id", "fail")], **BLOCKED, **table),
    ]
    failed = incident("orders", detail="7 rows are doubled in bare", acknowledged_at=START)
    ended = incident("young", resolved_at=START, resolution="new_normal", state="warning")
    page = visit(write(assets, incidents=[failed], ended=[ended]))
    for text, expected in {
        "no checks": ("bare held", ""),
        "No verdict": ("young idle", ""),
        "no runs": ("idle", ""),
        "not applicable": ("loader", ""),
        "quality: no checks": ("bare", ""),
        'owner:"no checks team"': ("idle", ""),
        "Owner: No Checks Team": ("idle", ""),
        "owner: logistics": ("held", ""),
        "tag: core": ("orders", "orders"),
        "main.fct": ("orders", "orders"),
        "Table: main.fct": ("orders", "orders"),
        "quality: failed": ("orders", "orders"),
        "No owner": ("orders", "orders"),
        "With a verdict": ("orders", "orders"),
        "unique on id": ("orders", "orders"),
        "learning": ("young", ""),
        "acknowledged": ("", "orders"),
        "rows are doubled": ("", "orders"),
        "bare": ("bare", ""),
    }.items():
        page.get_by_role("searchbox").fill(text)
        assert (shown(page, ".assets tbody a"), shown(page, ".incident h3")) == expected, text
    page.get_by_role("searchbox").fill("new normal")
    page.locator("h1", has_text="Only ended incidents match").get_by_role("link").click()
    expect(page.locator(".history tbody a")).to_have_text(["young"])


def test_part_of_an_exposures_name_puts_it_first(write, visit):
    exposures = [exposure("kpis", "orders"), exposure("board_pack", "orders")]
    page = visit(write([asset("orders", exposures=["kpis", "board_pack"])], exposures=exposures))
    page.get_by_role("searchbox").fill("pack")
    expect(page.locator("tbody th a")).to_have_text(["board_pack", "kpis", "orders"])


def test_a_search_survives_a_reload_on_an_assets_page(report, visit):
    page = visit(report, q="tag:core")
    page.locator(".assets tbody a").click()
    page.locator(".node", has_text="raw_orders").click()
    expect(page.locator(".asset h1")).to_contain_text("raw_orders")
    page.reload()
    expect(page.get_by_role("searchbox")).to_have_value("tag:core")
    page.keyboard.press("Escape")
    expect(page.locator(".assets tbody a")).to_have_text(["orders_daily"])
