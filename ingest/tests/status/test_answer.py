"""The answer in everyday words, from rows as the views give them."""

from datetime import date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from harness.artifacts import freshness
from harness.mornings import Mornings, counts, day
from harness.status_rows import NOON, well
from pillars.status.answer import Answers
from pillars.status.days import Calendar, Days

# NOON is on 9 March.
BUILT = datetime(2024, 3, 9, 2)
LAST_NIGHT = datetime(2024, 3, 8, 22, 30)
WARNING = {"data_contract_status": "warning"}
SKIPPED = {"pipeline_health": "skipped", "last_successful_run_at": LAST_NIGHT, **WARNING}


def table(name, *parents, **columns):
    times = {"last_run_at": BUILT, "last_successful_run_at": BUILT}
    known = {"asset_id": name, "parent_ids": "\n".join(parents), "loaded_by": None}
    return well(name, **known | times | columns)


def check(name, status="pass", newest=None, at=BUILT):
    times = {
        "checked_at": at,
        "age_minutes": at and 60,
        "max_event_time": newest,
        "expected_by": None,
    }
    return {"asset_id": name, "status": status} | times


def bad(name, day=None, symptom="too_few_rows", grade="wrong", hours=24, **columns):
    start = datetime(2024, 3, day) if isinstance(day, int) else day
    period = {"period_start": start, "period_end": start and start + timedelta(hours=hours)}
    known = {"asset_id": name, "asset_name": name, "incident_id": "1", "is_inherited": False}
    return known | period | {"symptom": symptom, "grade": grade} | columns


def incident(root, *affected, **columns):
    known = {"root_cause_asset_id": root, "affected_asset_ids": "\n".join(affected)}
    taken = {"acknowledged_at": None, "acknowledged_by": None}
    return known | taken | {"state": "failed", "owner": "finance"} | columns


def answers(status, rows=(), incidents=(), checks=None, zone=timezone.utc):
    checks = [check(row["asset_id"]) for row in status] if checks is None else checks
    return Answers(Days(status, checks, rows, Calendar(NOON, zone)), incidents)


def said(rows=(), columns=WARNING, **more):
    return answers([table("orders", **columns)], rows, **more).of_asset("orders").text


def strip(answer):
    """The marks of 6 to 9 March."""
    return [
        next(s.mark.value for s in answer.spans if not s.first or s.first <= day <= s.last)
        for day in (date(2024, 3, number) for number in range(6, 10))
    ]


@pytest.fixture
def shop():
    status = [
        table("payments", data_contract_status="blocked", data_quality_status="failed"),
        table("revenue", "payments", **SKIPPED),
        table("totals", "payments", **WARNING),
        table("products"),
        table("notes", data_contract_status="unknown"),
    ]
    rows = [bad("payments", 8), bad("revenue", 8, is_inherited=True)]
    rows.append(bad("totals", is_inherited=True))
    checks = [check(row["asset_id"]) for row in status[:-1]]
    return answers(status, rows, [incident("payments", "revenue", "totals")], checks)


def test_a_skipped_mart_names_its_short_day_and_its_missing_one(shop):
    answer = shop.of_asset("revenue")
    assert answer.text == (
        "Do not use 8 March: it was built from payments, which had too few rows. 9 March is "
        "missing: the table has not been updated since 8 March at 22:30 UTC. Earlier days are "
        "good. Ask finance about it."
    )
    assert strip(answer) == ["good", "good", "wrong", "not there yet"]


def test_where_the_days_are_not_known_it_says_so_and_names_those_upstream(shop):
    answer = shop.of_asset("totals")
    assert answer.text == (
        "Do not use it for now: it was built from payments, which had too few rows on 8 March. "
        "Pillars cannot tell which days are affected. Ask finance about it."
    )
    assert strip(answer) == ["wrong"] * 4


@pytest.mark.parametrize(
    ("tables", "text", "marks"),
    [
        ("products", "Good to use.", ["good"] * 4),
        (
            "revenue",
            "Do not use 8 March. 9 March is missing. Earlier days are good. Ask finance about it.",
            ["good", "good", "wrong", "not there yet"],
        ),
        (
            "products\ntotals\nrevenue",
            "Do not use any figure from totals. In its other tables, do not use 8 March. 9 March "
            "is missing. Earlier days are good in revenue and products. Ask finance about it.",
            ["wrong"] * 4,
        ),
        (
            "notes\nproducts",
            "All days are good in products. Pillars cannot vouch for notes.",
            ["cannot tell"] * 4,
        ),
        (
            "metric.shop.sales",
            "Pillars cannot tell whether it is good: it reads no table that Pillars knows.",
            ["cannot tell"] * 4,
        ),
    ],
)
def test_an_exposure_sums_up_the_tables_that_it_reads(shop, tables, text, marks):
    answer = shop.of_exposure({"parent_ids": tables})
    assert (answer.text, strip(answer)) == (text, marks)
    assert all(line == shop.of_asset(key) for key, line in answer.tables.items())


def test_an_exposure_names_no_day_of_a_table_that_is_wrong_throughout():
    found = answers([table("orders", **WARNING)], [bad("orders", 8), bad("orders")])
    assert found.of_exposure({"parent_ids": "orders"}).text == "Do not use any figure from orders."


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ([bad("orders", 3)], "Do not use 3 March: it has too few rows. Other days are good."),
        (
            [bad("orders", day, "nulls:postcode", "unusual") for day in (1, 2, 5, 6, 7, 8)],
            "Take care with 1 March, 2 March and 5 March to 8 March: it has missing values in "
            "postcode. Other days are good.",
        ),
        (
            [bad("orders", day) for day in (1, 3, 5, 7)],
            "Do not use 4 days between 1 March and 7 March: it has too few rows. Other days are "
            "good.",
        ),
        (
            [bad("orders", 8, "avg:amount", "unusual"), bad("orders", 8, "too_many_rows")],
            "Do not use 8 March: it has too many rows. Earlier days are good.",
        ),
        (
            [bad("orders", day, f"nulls:{day}") for day in (5, 6, 7, 8)],
            "Do not use 5 March to 8 March: it has several faults. Earlier days are good.",
        ),
        (
            [bad("orders", datetime(2024, 3, 8, 23), "no_rows", hours=1)],
            "Do not use 8 March: it has missing rows. Earlier days are good.",
        ),
        (
            [bad("orders", datetime(2023, 2, 1), hours=28 * 24)],
            "Do not use 1 February 2023 to 28 February 2023: it has too few rows. Other days are "
            "good.",
        ),
        (
            [bad("orders", 8), bad("orders", None, None, "unusual")],
            "Do not use 8 March: it has too few rows. Take care with it for now: it has rows that "
            "fail a check. Pillars cannot tell which other days are affected.",
        ),
        (
            [bad("orders", 8, is_inherited=True)],
            "Do not use 8 March: it was built from a table that had a fault. Earlier days "
            "are good.",
        ),
    ],
)
def test_bad_periods_become_days(rows, text):
    assert said(rows) == text


@pytest.mark.parametrize("project_knows_the_zone", [True, False])
@pytest.mark.parametrize("name", ["Pacific/Auckland", "Asia/Kolkata", "America/Los_Angeles"])
def test_a_day_of_another_zone_has_its_own_date(name, project_knows_the_zone):
    start = datetime(2024, 3, 4, tzinfo=ZoneInfo(name)).astimezone(timezone.utc)
    zone = ZoneInfo(name) if project_knows_the_zone else timezone.utc
    text = said([bad("orders", start.replace(tzinfo=None))], zone=zone)
    assert text.startswith("Do not use 4 March:")


def test_a_stale_source_lacks_its_days_and_casts_doubt_on_those_downstream():
    source = table("feed", resource_type="source", last_successful_run_at=None, **WARNING)
    status = [source, table("staged", "feed", **WARNING), table("mart", "staged", **WARNING)]
    checks = [check("feed", "fail", datetime(2024, 3, 7, 15)), check("mart")]
    found = answers(status, checks=checks)
    assert found.of_asset("feed").text == (
        "7 March to 9 March are missing or incomplete: the table has had no new rows since "
        "7 March at 15:00 UTC. Earlier days are good."
    )
    assert found.of_asset("mart").text == (
        "7 March to 9 March are possibly incomplete: it is built from feed, which has had no new "
        "rows since 7 March at 15:00 UTC. Earlier days are good."
    )
    assert found.of_asset("staged").text.endswith(
        "Pillars cannot tell whether earlier days are good: nothing checks it."
    )


@pytest.mark.parametrize(
    ("last_row", "sla", "arguments", "rows", "lack", "first_in_doubt"),
    [
        (23, 2, {}, 1000, "are missing: the table has had no new rows since", 58),
        (2, 25, {}, 1000, "are missing: the table has had no new rows since", 58),
        (19, 2, {}, 1000, "are missing or incomplete", 57),  # more were due that day
        (15, 25, {}, None, "are missing or incomplete", 57),  # nothing has counted them
        (
            24,
            2,
            {"partition_by": "region"},
            1000,
            "incomplete: the table has had no new rows in",
            58,
        ),
    ],
)
def test_a_stale_table_lacks_no_more_than_the_evidence_shows(
    tmp_path, monkeypatch, last_row, sla, arguments, rows, lack, first_in_doubt
):
    monkeypatch.chdir(tmp_path)
    shop = Mornings(tmp_path)
    feed = shop.source("raw.feed")
    mart = shop.model("mart", feed)
    fresh = shop.test("pillars.freshness", feed, "is_fresh", severity="warn", **arguments)
    results = {fresh: freshness(day(57, last_row), sla, "fail")}
    if rows:
        results[shop.test("pillars.volume_anomalies", feed, severity="warn")] = counts(58)
    shop.morning(59, results)
    found = shop.pillars.explain("raw.feed+").answers
    assert lack in found[feed].text
    firsts = [span.first for key in (feed, mart) for span in found[key].spans if span.is_fault]
    assert firsts == [day(first_in_doubt).date()] * 2


def test_a_row_with_only_a_date_covers_its_day():
    assert said(checks=[check("orders", "fail", datetime(2024, 3, 8))]).startswith(
        "8 March and 9 March are missing: the table has had no new rows since 7 March."
    )


def test_a_day_that_is_not_due_is_not_there_yet_and_no_fault():
    found = answers([table("orders")], checks=[check("orders", newest=LAST_NIGHT)])
    for answer in (found.of_exposure({"parent_ids": "orders"}), found.of_asset("orders")):
        assert (answer.mark.value, strip(answer)) == ("good", ["good"] * 3 + ["not there yet"])
    assert answer.text == "Good to use. It has data up to 8 March at 22:30 UTC."


@pytest.mark.parametrize(
    ("columns", "statuses", "text"),
    [
        ({"data_contract_status": "unknown"}, [], "whether it is good: nothing checks it."),
        ({"data_contract_status": "unknown"}, ["learning"], "no check has confirmed"),
        (WARNING, ["pass", "error"], "no check has confirmed"),
        (SKIPPED, ["pass", "outdated"], "whether earlier days are good: no check has confirmed"),
        (WARNING, ["pass"], "whether it is good: there is a warning"),
        (SKIPPED | {"materialized": "view"}, ["pass"], "whether it is good: there is a warning"),
        ({"data_contract_status": "blocked", "data_quality_status": "failed"}, [], "Do not use it"),
        ({"data_contract_status": "blocked", "last_successful_run_at": None}, [], "Do not use it"),
    ],
)
def test_no_day_is_good_without_evidence(columns, statuses, text):
    checks = [check("orders", status) for status in statuses]
    answer = answers([table("orders", **columns)], checks=checks).of_asset("orders")
    assert text in answer.text
    assert "good" not in strip(answer)


@pytest.mark.parametrize(
    ("at", "is_good"), [(LAST_NIGHT, True), (LAST_NIGHT - timedelta(hours=1), False), (None, False)]
)
def test_a_skipped_check_counts_if_it_ran_on_the_present_rows(at, is_good):
    text = said([], SKIPPED, checks=[check("orders", "skipped", at=at)])
    assert ("Earlier days are good" in text) == is_good


def test_a_slow_run_spoils_no_day():
    slow = incident("orders", state="degraded")
    assert said([], WARNING | {"pipeline_health": "degraded"}, incidents=[slow]).startswith("Good")


@pytest.mark.parametrize(
    ("incidents", "ending"),
    [
        ([{"owner": None}], "Earlier days are good."),
        ([{"acknowledged_at": NOON}], "good. finance is on it."),
        ([{"acknowledged_at": NOON, "acknowledged_by": "ops", "owner": None}], "ops is on it."),
        (
            [{"acknowledged_at": NOON}, {"owner": "sales"}],
            "finance is on part of it. Ask sales about the rest.",
        ),
    ],
)
def test_someone_is_on_it_only_once_they_have_said_so(incidents, ending):
    incidents = [incident("orders", **columns) for columns in incidents]
    assert said([bad("orders", 8)], incidents=incidents).endswith(ending)
