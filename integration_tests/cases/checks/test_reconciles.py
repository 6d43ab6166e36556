"""One source of orders, and the tables that SQL makes of it, well or badly."""

import hashlib
import json
import random
from collections import Counter
from datetime import date, timedelta

import pytest
import yaml

from harness.checks import Cases
from pillars.dbt.artifacts.checks import describe_check
from pillars.dbt.artifacts.payload import read_payload

LAST = date(2024, 3, 4)
COLUMNS = {"ordered_at": "date", "channel": "text", "amount": "double", "luck": "integer"}
CHANCE = random.Random(0)


def orders(ago, count):
    channels = ["web", "web", "app", "kiosk"]
    return [
        (LAST - timedelta(ago), channels[n % 4], CHANCE.randint(5, 50), CHANCE.randrange(100))
        for n in range(count)
    ]


def ago(days):
    return f"ordered_at = date '{LAST - timedelta(days)}'"


def on_last_days(days):
    return f"ordered_at > date '{LAST - timedelta(days)}'"


ORDERS = [row for n in range(1, 45) for row in orders(n, CHANCE.randint(80, 130))] + orders(0, 902)
PEOPLE = {"ordered_at": "date"} | dict.fromkeys(["ssn", "status", "bundle", "grade"], "text")
SOURCE = "source('raw', 'orders')"

CASES = Cases()
CASES.table("orders", COLUMNS, ORDERS)
CASES.table("copy", COLUMNS, ORDERS)
CASES.table("short", COLUMNS, ORDERS[:-75])
CASES.table("empty", COLUMNS)
CASES.table("people", PEOPLE, [(LAST, "078-05-1120", "terminal", "gold", "silver")])
CASES.table("nobody", PEOPLE)
BY_DAY = {}
for day, _, amount, _ in ORDERS:
    BY_DAY[day] = BY_DAY.get(day, 0) + amount
CASES.table(
    "daily", {"booked": "date", "cents": "double"}, [(d, 100 * a) for d, a in BY_DAY.items()]
)

CASES.table("untimed", COLUMNS, ORDERS + [(None, *row[1:]) for row in ORDERS[:500]])
HOLIDAY = ORDERS[:-900]
CASES.table("holiday", COLUMNS, HOLIDAY)


def summary(rows, products):
    """A row for each day and product, with one more product on the last day."""
    totals = Counter()
    for day, _, amount, luck in rows:
        totals[day, luck % (products if day == LAST else 4)] += amount
    return [(day, str(product), total, 0) for (day, product), total in totals.items()]


CASES.table("of_holiday", COLUMNS, summary(HOLIDAY, 4))
CASES.table("of_new_product", COLUMNS, summary(ORDERS, 5))


def check(name, where=None, table="copy", to=SOURCE, **arguments):
    """`where` plays the part of the model's SQL."""
    arguments = {"to": to, "timestamp_column": "ordered_at", "as_of": "2024-03-05"} | arguments
    CASES.check(name, table, "reconciles", config=where and {"where": where}, **arguments)


def of_daily(name, where=None, **arguments):
    names = {"timestamp_column": "booked", "to_timestamp_column": "ordered_at", "sum": "cents"}
    check(name, where, "daily", **(names | {"to_sum": "amount"} | arguments))


MONTH = {"window": "30 days", "sum": ["amount"]}
WEEKENDS = ", ".join(f"date '{LAST - timedelta(n)}'" for n in range(45) if n % 7 in (1, 2))
QUIET = {
    "same": (None, MONTH),
    "four_in_five": ("luck < 80", MONTH),
    "four_in_five_by_channel": ("luck < 80", MONTH | {"partition_by": "channel"}),
    "a_rare_filter": ("luck < 99", MONTH),
    "a_weekend_filter": (f"luck < 50 or ordered_at not in ({WEEKENDS})", {"window": "14 days"}),
    "a_fixed_share": ("luck < 80", MONTH | {"ratio": 0.8}),
    "filtered_alike": ("luck < 9", {"to_where": "luck < 9 -- few", "ratio": 1, "tolerance_pct": 0}),
    "signed": (None, MONTH | {"sum": "(luck - 49.5) / 7", "tolerance_pct": 0}),
    "weekly": (None, {"period": "week", "timezone": "Europe/Berlin"}),
    "ignored": (f"not {ago(0)}", {"ignore": str(LAST)}),
}
for name, (where, arguments) in QUIET.items():
    check(name, where, **arguments)

check("lost_rows", table="short", sum="amount")
check("lenient", table="short", tolerance_pct="10%")
check("extra_rows", to="source('raw', 'short')")
check("lost_day", f"not {ago(0)}", sum="amount")
check("lost_earlier", f"not ({ago(5)} and luck < 20)")
check("filter_tightens", f"luck < case when {ago(0)} then 50 else 80 end")
check("rebuilt_with_a_filter", "luck < 90", ratio=1)
check("kilometres", sum=f"amount * case when {ago(0)} then 2 else 1 end", to_sum="amount")
check("lost_channel", "channel <> 'kiosk'", partition_by="channel")
check("extra_channel", to_where="channel <> 'app'", partition_by="channel")
check("ten_bad_days", f"not ({on_last_days(10)} and luck < 20)")
check("mended", f"not ({on_last_days(4)} and not {ago(0)} and luck < 20)")
check("learned", f"not ({on_last_days(20)} and luck < 50)")
check("young", on_last_days(4), table="short")
check("too_young", f"{on_last_days(2)} and luck < 80")
check("never_built", table="empty")
check("nothing", table="empty", to="source('raw', 'nobody')")
check("quiet_day", as_of="2024-03-06")
of_daily("summary", window="30 days")
of_daily("summary_is_cut", sum=f"cents * case when booked = date '{LAST}' then 0.76 else 1 end")
of_daily("summary_is_rebuilt", sum="cents * 0.76", sum_ratio=100)
of_daily("summary_is_fixed", window="30 days", sum_ratio=100)
of_daily("summary_stopped", f"booked < date '{LAST - timedelta(3)}'")
NULLED = f"case when not ({ago(0)} and channel = 'app') then luck end"
check("nulled", count=["channel", NULLED], to_count=["channel", "luck"], ratio=1)
check("nulled_learned", count=NULLED, to_count="luck")
check("filled_in", count="luck", to_count=NULLED, ratio=1)
check("lost_rows_counted", table="short", count=["channel", "luck"], ratio=1)
check("untimed_lost", to="source('raw', 'untimed')", ratio=1)
check("untimed_kept", table="untimed", to="source('raw', 'untimed')", ratio=1)
for name, table in {"holiday": "holiday", "new_product": "orders"}.items():
    check(name, table=f"of_{name}", to=f"source('raw', '{table}')", sum="amount")
    check(
        f"{name}_fixed",
        table=f"of_{name}",
        to=f"source('raw', '{table}')",
        sum="amount",
        sum_ratio=1,
    )
for column in ("ssn", "status", "bundle", "grade"):
    shown = ["status", "bundle"]
    check(
        column, table="nobody", to="source('raw', 'people')", partition_by=column, show_values=shown
    )

REFUSED = {
    "it needs `to`": {"to": "orders"},
    "`to_sum` must name one column for each in `sum`": {"sum": "amount", "to_sum": ["a", "b"]},
    "`ratio` must be above 0": {"ratio": 0},
    "it needs numbers, and `ordered_at` is of the type date": {"sum": "ordered_at"},
}
for number, arguments in enumerate(REFUSED.values()):
    check(f"refused_{number}", **arguments)


def on_a_model(name, to):
    arguments = {"to": to, "as_of": "2024-03-05"}
    return {"pillars.reconciles": {"name": name, "arguments": arguments}}


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project(models={"pillars": {"+enabled": False}})
    CASES.install(project)
    content = yaml.safe_load((project.folder / "models/raw.yml").read_text())
    tables = {table["name"]: table for table in content["sources"][0]["tables"]}
    tables["people"]["columns"] = [{"name": "status", "config": {"tags": ["PII"]}}]
    accepted = {"accepted_values": {"arguments": {"values": ["silver"]}}}
    tables["nobody"]["columns"] = [{"name": "grade", "data_tests": [accepted]}]
    tests = [on_a_model("of_a_model", SOURCE), on_a_model("to_ephemeral", "ref('passing')")]
    meta = {"pillars": {"timestamp_column": "ordered_at"}}
    content["models"] = [{"name": "fct_orders", "config": {"meta": meta}, "data_tests": tests}]
    project.write("models/raw.yml", content)
    project.write("models/fct_orders.sql", "select * from {{ source('raw', 'short') }}")
    project.write(
        "models/passing.sql",
        f"{{{{ config(materialized='ephemeral') }}}} select * from {{{{ {SOURCE} }}}}",
    )
    return project


@pytest.fixture(scope="module")
def run(project):
    return project.dbt("build")


def said(result):
    return [(finding["symptom"], finding["detail"]) for finding in result.failing]


def ingested(result):
    return read_payload(result.raw["compiled_code"], lambda text: text)


@pytest.mark.parametrize("name", [*QUIET, "lenient", "filled_in", "summary", "summary_is_fixed"])
def test_a_table_that_keeps_its_ratio_passes(run, name):
    assert said(run[name]) == []
    assert {finding["status"] for finding in run[name].findings} == {"pass"}


@pytest.mark.parametrize("name", ["holiday", "holiday_fixed", "new_product", "new_product_fixed"])
def test_a_summary_whose_sums_match_may_gain_or_lose_a_group(run, name):
    assert {finding["status"] for finding in run[name].findings} == {"pass"}


def test_rows_with_no_time_must_be_kept_too(run):
    sentence = "copy has 0 rows with no time, and raw.untimed 500; expected them to match"
    assert said(run["untimed_lost"]) == [("too_few_rows", sentence)]
    assert said(run["untimed_kept"]) == []


def test_it_says_which_faults_it_would_see(run):
    assert run["same"].payload["sees"] == [
        "too_few_rows",
        "too_many_rows",
        "sum:amount",
        "avg:amount",
    ]
    assert run["kilometres"].payload["sees"][-1].startswith("amount as amount * case")


def test_lost_rows_give_one_finding_and_a_warning(run):
    sentence = "has 827 rows on 2024-03-04, and raw.orders 902; they usually match"
    assert said(run["lost_rows"]) == [("too_few_rows", f"short {sentence}")]
    assert said(run["of_a_model"]) == [("too_few_rows", f"fct_orders {sentence}")]
    assert said(run["young"]) == said(run["lost_rows"])
    [finding] = run["lost_rows"].failing
    assert (finding["expected"], finding["size"]) == (902, pytest.approx(75 / 902))
    assert (run["lost_rows"].status, run["lost_rows"].payload["pillar"]) == ("warn", "quality")
    assert (run["to_ephemeral"].status, run["to_ephemeral"].raw["failures"]) == ("warn", 1)


@pytest.mark.parametrize(
    ("name", "symptom", "words"),
    [
        ("extra_rows", "too_many_rows", "copy has 902 rows on 2024-03-04, and raw.short 827;"),
        ("lost_day", "too_few_rows", "copy has no rows on 2024-03-04, and raw.orders 902;"),
        ("never_built", "too_few_rows", "empty has no rows on 2024-03-04, and raw.orders 902"),
        ("filter_tightens", "too_few_rows", "raw.orders 902; their usual ratio is 0."),
        ("rebuilt_with_a_filter", "too_few_rows", "raw.orders 902; expected them to match"),
        ("ten_bad_days", "too_few_rows", "they usually match"),
        (
            "lost_channel",
            "too_few_rows",
            "copy [kiosk] has no rows on 2024-03-04, and raw.orders 225",
        ),
        ("extra_channel", "too_many_rows", "[app] has 225 rows on 2024-03-04, and raw.orders none"),
        ("nulled", "nulls:case", "filled in 677 rows on 2024-03-04, and raw.orders 902; expected"),
        ("nulled_learned", "nulls:case", "and raw.orders 902; they usually match"),
        ("lost_rows_counted", "too_few_rows", "short has 827 rows"),
        ("kilometres", "sum:amount", f"of {2 * BY_DAY[LAST]:,} on 2024-03-04, and raw.orders"),
        ("summary_is_cut", "sum:cents", "their usual ratio is 100"),
        ("summary_is_rebuilt", "sum:cents", "expected a ratio of 100"),
        ("summary_stopped", "too_few_rows", "daily has no rows on 2024-03-04"),
    ],
)
def test_a_fault_gets_one_finding_that_names_it(run, name, symptom, words):
    [(found, sentence)] = said(run[name])
    assert found.startswith(symptom) and words in sentence, sentence


def test_a_bad_period_is_still_reported_after_it_leaves_the_window(run):
    findings = run["lost_earlier"].payload["findings"]
    [bad] = [finding for finding in findings if finding["status"] == "fail"]
    assert (bad["period_start"][:10], bad["symptom"]) == ("2024-02-28", "too_few_rows")
    assert (run["lost_earlier"].status, len(findings)) == ("pass", 30)


def test_periods_before_a_table_began_are_not_owed(run):
    assert len(run["young"].payload["findings"]) == 4


@pytest.mark.parametrize("name", ["too_young", "nothing", "quiet_day"])
def test_without_evidence_it_cannot_tell(run, name):
    assert [finding["status"] for finding in run[name].findings] == ["learning"]


def test_a_learned_change_is_told_from_a_repair(run):
    assert ingested(run["learned"]).facts["is_new_normal"] is True
    assert ingested(run["mended"]).facts["is_new_normal"] is False


@pytest.mark.parametrize(
    ("column", "value", "is_named"),
    [
        ("ssn", "078-05-1120", False),
        ("status", "terminal", False),
        ("bundle", "gold", True),
        ("grade", "silver", True),
    ],
)
def test_only_a_plain_category_is_named(run, column, value, is_named):
    [finding] = run[column].failing
    digest = hashlib.md5(value.encode()).hexdigest()[:6]
    assert finding["partition_key"] == (value if is_named else "#1")
    assert finding["subject"] == (digest if is_named else None)
    assert (value in json.dumps(run[column].raw) + run.output) == is_named


@pytest.mark.parametrize(("number", "reason"), list(enumerate(REFUSED)))
def test_a_wrong_argument_is_refused(run, number, reason):
    assert f"pillars.reconciles on copy: {reason}" in run[f"refused_{number}"].message


@pytest.mark.parametrize(
    ("name", "asset"),
    [("of_a_model", "model.shop.fct_orders"), ("lost_rows", "source.shop.raw.short")],
)
def test_it_counts_toward_the_table_that_it_stands_under(project, run, name, asset):
    manifest = json.loads((project.folder / "target/manifest.json").read_text())
    test_id = run[name].raw["unique_id"]
    node = manifest["nodes"][test_id]
    row = describe_check(test_id, node, {}, manifest["parent_map"])
    assert (row["parent_ids"], row["other_input_ids"]) == (asset, "source.shop.raw.orders")
    unnamed = node | {"name": f"pillars_reconciles_{asset.split('.', 2)[2].replace('.', '_')}_x"}
    row = describe_check(test_id, unnamed, {}, manifest["parent_map"])
    assert row["check_label"] == "reconciles with raw.orders"
    assert row["check_id"].endswith(":raw.orders")
