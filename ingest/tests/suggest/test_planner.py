"""What is proposed for a table, before any replay. The tables are in an in-memory DuckDB."""

import re
from datetime import date, datetime, timezone

import duckdb
import pytest

from pillars.history.writers.duckdb import DuckDBWriter
from pillars.privacy import privacy_of
from pillars.suggest import model_sql, tables
from pillars.suggest.assets import Asset
from pillars.suggest.budget import keep_within_budget
from pillars.suggest.calendar import Calendar
from pillars.suggest.planner import Planner, leave_out_run_to_run
from pillars.suggest.proposals import (
    FRESHNESS,
    LATE_ARRIVALS,
    RECONCILES,
    SCHEMA_CHANGES,
    TABLE_ANOMALIES,
    Plan,
    Proposal,
)

NOW = datetime(2024, 6, 13, 9, tzinfo=timezone.utc)
# One row an hour for 60 days, until last midnight.
HOURS = "(select n, timestamp '2024-06-12 23:30' - to_hours(n) as t from range(1440) as r (n))"


def asset(name, columns, rows=HOURS, **facts):
    return Asset(name, "source", name, f"(select {columns} from {rows})", **facts)


def proposed(*assets):
    """For the last of the assets: each test's column, or else its arguments."""
    planner = Planner(DuckDBWriter(duckdb.connect(), None), Calendar(NOW), assets)
    *_, plan = map(planner.plan, assets)
    assert not plan.problem
    return {proposal.test: proposal.column or proposal.arguments for proposal in plan.kept}


@pytest.mark.parametrize(
    "time",
    [
        "t",
        "t at time zone 'UTC'",
        "cast(epoch(t) as bigint)",
        "epoch_ms(t)",
        "epoch_ns(t)",
        "strftime(t, '%Y-%m-%dT%H:%M:%SZ')",
    ],
)
def test_a_time_in_any_form(time):
    tests = proposed(asset("orders", f"{time} as created_at"))
    assert tests[TABLE_ANOMALIES] == {"timestamp_column": "created_at"}
    assert tests[FRESHNESS] == {"timestamp_column": "created_at", "sla": "36 hours"}


@pytest.mark.parametrize("time", ["cast(t as date)", "cast(strftime(t, '%Y%m%d') as integer)"])
def test_a_date_counts_from_its_end(time):
    assert proposed(asset("orders", f"{time} as date_key"))[FRESHNESS]["sla"] == "35 hours"


@pytest.mark.parametrize(
    "column",
    [
        "t - interval 20 year as birth_date",
        "t - interval 30 day as created_at",
        "case when n % 2 = 0 then t end as shipped_at",
        "timestamp '2024-06-13 06:00' as _loaded_at",
        "timestamp 'infinity' as created_at",
        "n as response_time",
        "strftime(t, '%d/%m/%Y') as order_date",
        't as "{{ created_at }}"',
    ],
)
def test_a_column_that_does_not_show_new_rows_is_not_used(column):
    assert proposed(asset("orders", column)) == {
        TABLE_ANOMALIES: {},
        SCHEMA_CHANGES: {"allow": "added"},
    }


def test_an_update_time_serves_freshness_alone():
    tests = proposed(asset("orders", "t as updated_at"))
    assert (tests[TABLE_ANOMALIES], tests[FRESHNESS]["timestamp_column"]) == ({}, "updated_at")


def test_the_time_of_a_first_event_gives_no_periods_unless_it_is_named():
    cohort = "t as first_ordered_at, n as lifetime_spend"
    tests = proposed(asset("customers", cohort))
    assert tests[TABLE_ANOMALIES] == {}
    assert tests[FRESHNESS]["timestamp_column"] == "first_ordered_at"
    named = asset("customers", cohort, event_columns={"first_ordered_at": "event_time"})
    assert proposed(named)[TABLE_ANOMALIES] == {"timestamp_column": "first_ordered_at"}
    orders = asset("orders", f"{cohort}, t as ordered_at")
    assert proposed(orders)[TABLE_ANOMALIES] == {"timestamp_column": "ordered_at"}


BATCH = "date_trunc('day', t) + interval 26 hour"


@pytest.mark.parametrize(
    ("columns", "periods", "freshness"),
    [
        (f"{BATCH} as _loaded_at, t as scheduled_at", "scheduled_at", "_loaded_at"),
        (f"{BATCH} as a, t as b", "b", "a"),
        ("t as created_at, t - interval 5 hour as b", "b", "b"),
        ("t - to_days(n % 300) as signed_up_at, t as b", "b", "b"),
        ("cast(t as date) as a, cast(t as date) - 1 as b", "b", "b"),
    ],
)
def test_periods_go_by_the_first_thing_that_happens_to_a_row(columns, periods, freshness):
    tests = proposed(asset("flights", columns))
    assert tests[TABLE_ANOMALIES]["timestamp_column"] == periods
    assert tests[FRESHNESS]["timestamp_column"] == freshness


def test_plans_give_periods_only_for_want_of_another_time_and_never_an_sla(monkeypatch):
    monkeypatch.setattr(tables, "date", type("date", (date,), {"today": NOW.date}))
    planned = "t + interval 30 day as a"
    assert proposed(asset("flights", f"{planned}, t as b"))[TABLE_ANOMALIES] == {
        "timestamp_column": "b"
    }
    tests = proposed(asset("flights", planned))
    assert tests[TABLE_ANOMALIES]["timestamp_column"] == "a" and FRESHNESS not in tests


def test_a_view_is_watched_in_full_if_it_is_the_first_with_a_time_or_its_source_is_not():
    view = model("stg", "t as created_at", parents=["raw"], is_pass_through=True)
    assert list(proposed(asset("raw", "t as created_at"), view)) == [RECONCILES]
    assert FRESHNESS in proposed(asset("raw", "strftime(t, '%d/%m/%Y') as created_at"), view)
    assert FRESHNESS in proposed(view)
    timeless = model("stg", "n % 7 as code", parents=["raw"], is_pass_through=True)
    assert list(proposed(asset("raw", "n % 7 as code"), timeless)) == [SCHEMA_CHANGES]


def test_keys():
    assert proposed(asset("orders", "n // 2 as customer_id, n as id"))["unique"] == "id"
    assert "unique" not in proposed(asset("items", "n // 2 as order_id"))
    assert "not_null" not in proposed(asset("orders", "n as id", tests={("unique", "code")}))
    half_tested = proposed(asset("orders", "n as id", tests={("unique", "id")}))
    assert "unique" not in half_tested and half_tested["not_null"] == "id"


def test_rows_past_the_bound_are_not_read(monkeypatch):
    monkeypatch.setattr(tables, "FIRST_ROWS", 100)
    key = "case when n < 100000 then n else error('read too far') end as id"
    assert proposed(asset("orders", key, "range(200000) as r (n)"))["unique"] == "id"


def test_with_history_apart_no_check_that_compares_runs_is_proposed():
    assets = [asset("events", "t as created_at"), asset("codes", "n % 7 as code")]
    plans = list(
        map(Planner(DuckDBWriter(duckdb.connect(), None), Calendar(NOW), assets).plan, assets)
    )
    assert {proposal.test for proposal in plans[1].kept} == {TABLE_ANOMALIES, SCHEMA_CHANGES}
    leave_out_run_to_run(plans)
    kept = [{proposal.test for proposal in plan.kept} for plan in plans]
    assert kept == [{TABLE_ANOMALIES, FRESHNESS}, set()]


def model(name, columns, rows=HOURS, materialized="table", **facts):
    relation = f"(select {columns} from {rows})"
    return Asset(name, "model", name, relation, materialized=materialized, **facts)


def unique_tests(table):
    plan = Planner(DuckDBWriter(duckdb.connect(), None), Calendar(NOW), [table]).plan(table)
    assert not plan.problem
    return [re.findall(r"(?<=cast\()\w+|^\w+$", p.column) for p in plan.kept if p.test == "unique"]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("from f left join planes p on f.tailnum = p.tailnum where seats > 1", [["tailnum"]]),
        ("from f JOIN planes\nUSING (TailNum)", [["tailnum"]]),
        ('from f join planes on upper(f.tail) = planes."tailnum"', [["tailnum"]]),
        ("from f join planes p on f.maker = p.maker and f.slot = p.slot", [["maker", "slot"]]),
        ("from f join planes p on f.maker = p.maker", []),
        ("select tailnum from planes -- join f on tailnum", []),
    ],
)
def test_what_is_joined_on_must_stay_unique(sql, expected):
    joins = [("flights", words) for words in model_sql.joins(sql)]
    columns = "n % 10 as maker, n // 10 as slot, 'N' || n as tailnum, n as seats"
    assert unique_tests(asset("planes", columns, joins=joins)) == expected
    assert ["tailnum"] not in unique_tests(
        asset("planes", columns, joins=joins, tests={("unique", "tailnum")})
    )


# Days differ in size, as real ones do.
UNEVEN = f"(from {HOURS} where n % 24 >= n // 24 % 7)"
FACT = "t as created_at, n / 7 as x, n as flight_number"
DAILY = "cast(t as date) as sold_on"
BY_DAY = {"timestamp_column": "sold_on", "to_timestamp_column": "created_at"}


@pytest.mark.parametrize(
    ("columns", "clause", "materialized", "expected"),
    [
        (FACT, "", "table", {"sum": ["x"], "count": ["flight_number"], "ratio": 1}),
        ("t as created_at, nullif(n % 3, 0) as flight_number", "", "table", {"ratio": 1}),
        (
            "t as created_at, n::double as flight_number",
            "",
            "table",
            {"count": ["flight_number"], "ratio": 1},
        ),
        (FACT, "where n % 5 > 0", "table", {"sum": ["x"]}),
        ("t as created_at", "where n % 5 = 0", "incremental", {}),
        ("t as created_at", "where n % 5 = 0", "table", None),
        (f"{BATCH} as _loaded_at", "", "incremental", None),
        (
            f"{DAILY}, count(*) as flights, sum(n / 7) as y",
            "group by 1, n % 4",
            "table",
            BY_DAY | {"sum": ["y"], "to_sum": ["x"], "row_count_column": "flights", "ratio": 1},
        ),
        (
            f"{DAILY}, sum(n / 7) as y",
            "group by 1, n % 4",
            "table",
            BY_DAY | {"sum": ["y"], "to_sum": ["x"], "sum_ratio": 1},
        ),
        (
            f"{DAILY}, count(*) as flights",
            "group by 1",
            "table",
            BY_DAY | {"row_count_column": "flights", "ratio": 1},
        ),
        (f"{DAILY}, avg(n) as y", "group by 1", "incremental", None),
    ],
)
def test_a_model_is_reconciled_with_the_parent_that_it_follows(
    columns, clause, materialized, expected
):
    shops = model("shops", "n as id, t as created_at", f"{HOURS} where n % 200 = 0")
    facts = {"parents": ["shops", "orders"], "is_summary": model_sql.groups_rows(clause)}
    child = model("child", columns, f"{UNEVEN} {clause}", materialized, **facts)
    tests = proposed(shops, model("orders", FACT, UNEVEN), child)
    if expected is not None:
        expected = {"to": "ref('orders')", "timestamp_column": "created_at"} | expected
    assert tests.get(RECONCILES) == expected
    is_exact = bool({"ratio", "sum_ratio"} & set(expected or ()))
    assert list(tests) == [RECONCILES] if is_exact else TABLE_ANOMALIES in tests


WHOLE = f"{FACT}, 3 - n as delay, 1 + n % 900 as distance, 1 + n % 40 as cost_centre"


@pytest.mark.parametrize("is_view", [False, True])
@pytest.mark.parametrize(
    ("elsewhere", "sums", "watched"),
    [
        ("", ["x", "delay"], ["distance", "cost_centre"]),
        ("select SUM(f.Distance * 1.6) from f", ["x", "delay", "distance"], ["cost_centre"]),
        ("select avg(coalesce(distance, 0))", ["x", "delay", "distance"], ["cost_centre"]),
        (
            "select sum(case when cost_centre then 1 end), sum(flight_number > 9) -- sum(distance)",
            ["x", "delay"],
            ["distance", "cost_centre"],
        ),
    ],
)
def test_a_copied_number_is_summed_if_it_is_known_to_be_a_size_and_else_watched(
    elsewhere, sums, watched, is_view
):
    other = model("other", "1 as one", summed=model_sql.summed(elsewhere))
    copy = model("fct", WHOLE, UNEVEN, parents=["raw"], is_pass_through=is_view)
    tests = proposed(asset("raw", WHOLE, UNEVEN), other, copy)
    assert (tests[RECONCILES]["sum"], tests[TABLE_ANOMALIES]["columns"]) == (sums, watched)


def test_a_number_that_keeps_its_name_but_not_its_values_is_watched():
    view = {"parents": ["raw"], "is_pass_through": True}
    scaled = model("stg", "t as created_at, n / 700 as x", UNEVEN, **view)
    assert proposed(asset("raw", FACT, UNEVEN), scaled)[TABLE_ANOMALIES]["columns"] == ["x"]
    timeless = proposed(asset("raw", "n / 7 as x"), model("stg", "n / 7 as x", **view))
    assert timeless == {TABLE_ANOMALIES: {"columns": ["x"]}}


def test_a_tied_model_is_watched_only_for_what_it_adds_or_if_the_tie_is_declined():
    raw, facts = asset("raw", FACT, UNEVEN), {"rows": UNEVEN, "parents": ["raw"]}
    joined = proposed(raw, model("fct", f"{FACT}, 'a' || n % 3 as region", **facts))
    assert list(joined) == [RECONCILES, TABLE_ANOMALIES]
    assert joined[TABLE_ANOMALIES] == {"timestamp_column": "created_at", "columns": ["region"]}
    declined = model("fct", FACT, tests={(RECONCILES, "")}, **facts)
    assert list(proposed(raw, declined)) == [TABLE_ANOMALIES, FRESHNESS]
    declined.suggestible_tests = [RECONCILES]
    assert proposed(raw, declined) == {}


def test_a_private_column_is_not_summed():
    manifest = {"nodes": {"fct": {"columns": {"x": {"tags": ["confidential"]}}}}}
    fact = model("fct", FACT, UNEVEN, parents=["raw"], privacy=privacy_of("fct", manifest))
    assert "sum" not in proposed(asset("raw", FACT, UNEVEN), fact)[RECONCILES]


def test_late_rows_are_watched_where_an_incremental_model_could_miss_them():
    columns = "t - interval 2 day as created_at, t as loaded_at"
    assert LATE_ARRIVALS not in proposed(asset("orders", columns))
    assert proposed(asset("orders", columns, feeds_an_incremental=True))[LATE_ARRIVALS] == {
        "event_column": "created_at",
        "loaded_at_column": "loaded_at",
        "late_after": "50 hours",
    }


@pytest.mark.parametrize("name", ["_airbyte_extracted_at", "_loaded_at", "stamped_at"])
def test_the_time_of_a_rows_last_update_gives_no_periods(name):
    days_back = "cast(floor(ln((n + 0.5) / 20000) / ln(0.96)) as integer)"  # 4% a day
    time = f"timestamp '2024-06-13 02:00' - to_days({days_back}) as {name}"
    tests = proposed(asset("customers", time, "range(20000) as r (n)"))
    assert (tests[TABLE_ANOMALIES], tests[FRESHNESS]["timestamp_column"]) == ({}, name)
    steady = proposed(asset("customers", f"t as {name}"))[TABLE_ANOMALIES]
    assert bool(steady) == ("airbyte" not in name)


def test_a_large_project_gets_what_matters_most_and_a_second_run_no_more():
    marts = [model(f"mart_{n:04}", "1") for n in range(1000)]
    assets = [*marts, model("z_read", "1", is_exposed=True), asset("z_source", "1")]

    def kept(chosen, pct=40):
        tests = (TABLE_ANOMALIES, SCHEMA_CHANGES)
        plans = [
            Plan(each, [Proposal(test, "") for test in tests if test not in each.suggestible_tests])
            for each in chosen
        ]
        keep_within_budget(plans, assets, pct)
        return {plan.asset: [each.test for each in plan.kept] for plan in plans if plan.kept}

    first = kept(assets)
    assert [each.name for each in first if SCHEMA_CHANGES in first[each]] == ["z_read", "z_source"]
    assert len(first) == 199  # 1,201 less twice 8, in sixes, and those two
    assert [each.name for each in kept(assets, pct=0)] == ["z_source"]
    assert kept(marts[-1:]) == {marts[-1]: [TABLE_ANOMALIES, SCHEMA_CHANGES]}
    for each, tests in first.items():
        each.suggestible_tests = tests
    assert kept(assets) == {}


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        ("t - interval 20 year as birth_date", "birth_date has no row in the last 400 days"),
        ("t as updated_at", "updated_at dates rows that go on changing"),
        ("case when n % 2 = 0 then t end as shipped_at", "shipped_at is null in over a fifth"),
        ("strftime(t, '%d/%m/%Y') as order_date", "order_date holds no times in a form"),
        ('t as "created (UTC)"', "no column says when a row happened or arrived"),
    ],
)
def test_a_table_without_periods_is_told_the_true_reason(column, reason):
    orders = asset("orders", column)
    plan = Planner(DuckDBWriter(duckdb.connect(), None), Calendar(NOW), [orders]).plan(orders)
    assert plan.proposals[0].reason.startswith(f"compared from run to run, as {reason}")
