"""Pipelines outside dbt and query latency, from logs that the user supplies."""

from datetime import date, datetime, timedelta

import pytest

from harness.artifacts import Artifacts
from harness.samples import days, hours, run_log
from pillars.text.clock import now

NOW = "2024-03-14 05:29"
RUN_LOG = {
    "pipeline_name": "text",
    "batch_date": "date",
    "start_time": "timestamptz",
    "end_time": "timestamp",
    "status": "text",
    "target_table": "text",
    "rows_loaded": "integer",
    "error_message": "text",
}
QUERY_LOG = {
    "started_at": "timestamptz",
    "duration_ms": "integer",
    "datasource": "text",
    "user_name": "text",
    "status": "text",
}
VARIABLES = {
    "pillars_run_log": "{{ source('ops', 'run_log') }}",
    "pillars_query_log": "{{ source('ops', 'query_log') }}",
    "pillars_timezone": "Australia/Sydney",
    "pillars_holidays": ["2024-03-14"],
}


def run(name, start, minutes=10, rows=5000, status="success", target=None, error=None):
    end = None if status == "running" else start + timedelta(minutes=minutes)
    return (name, start.date(), f"{start}+00:00", end, status, target, rows, error)


def usual(name, **facts):
    return [run(name, start, **facts) for start in days("2024-03-01 02:00", "2024-03-13 02:00")]


TODAY = datetime(2024, 3, 14, 2)
RUNS = [
    *(
        run("orders_pipeline", end.replace(minute=0), end.minute, rows)
        for _, end, rows in run_log()
    ),
    *usual("steady"),
    run("steady", TODAY, status="running"),
    run("steady", TODAY, status="SUCCESS"),
    *usual("fails", target="Raw.Payments"),
    run("fails", TODAY, status="partial", target="Raw.Payments", error="disk\nfull"),
    *usual("also_loads_payments", target="payments"),
    *usual("hangs"),
    run("hangs", TODAY, status="running"),
    *usual("in_progress"),
    run("in_progress", datetime(2024, 3, 14, 5, 20), status="running"),
    run("hangs_at_once", TODAY, status="running", target="raw.clicks"),
    run("never_ends", datetime(2024, 3, 5, 2)),
    run("never_ends", datetime(2024, 3, 6, 2), status="running"),
    *(run(word, TODAY, status=word.upper()) for word in ("timeout", "cancelled", "killed")),
    run("sydney", datetime(2024, 3, 12, 20), minutes=0, target="raw.tills"),
    *usual("slows"),
    run("slows", TODAY, minutes=50),
    *usual("shrinks"),
    run("shrinks", TODAY, rows=100),
    *usual("retries"),
    run("retries", TODAY, status="failed"),
    run("retries", TODAY + timedelta(hours=1)),
    *usual("catches_up")[:-2],
    run("catches_up", TODAY, minutes=30, rows=15_000),
    *usual("makes_up")[:-1],
    run("makes_up", TODAY - timedelta(days=1), status="failed"),
    run("makes_up", TODAY, rows=10_000),
    *usual("doubles"),
    run("doubles", TODAY, rows=10_000),
    *usual("overshoots")[:-1],
    run("overshoots", TODAY, rows=50_000),
    *usual("replaced", target="raw.stock")[:5],
    *usual("replaces", target="raw.stock")[8:],
    *usual("dies", target="prices")[:5],
    run("by_hand", TODAY, target="prices"),
    run("backfills", TODAY, status="ERROR"),
    ("backfills", date(2024, 3, 1), *run("", TODAY + timedelta(hours=1))[2:]),
    run("fails_one_table", TODAY, status="failed", target="ledger"),
    run("fails_one_table", TODAY + timedelta(hours=1), target="products"),
    run("mends_one_table", TODAY - timedelta(days=1), status="failed", target="ledger"),
    run("mends_one_table", TODAY, target="products"),
    *(
        run("quiet_weekends", start, rows=500 if start.weekday() > 4 else 5000)
        for start in days("2023-11-06 02:00", str(TODAY))
    ),
    *(
        run("quiet_nights", start, rows=5000 if 8 <= start.hour < 20 else 100)
        for start in hours("2024-03-03 00:00", "2024-03-14 05:00")
    ),
]
QUERIES = [
    ("2024-03-10 09:00:00+00:00", 300, "mart", "ada", "timed out"),
    ("2024-03-11 09:00:00+00:00", 300, "mart", "ada", "ok"),
    *(("2024-03-12 23:30:00+00:00", 100 * n, "lake", "ada", "ok") for n in range(1, 101)),
    ("2024-03-13 08:00:00+00:00", 200, "lake", "ada", "ok"),
    ("2024-03-13 09:00:00+00:00", 100, "mart", None, "ok"),
    ("2024-03-13 10:00:00+00:00", 300, "mart", "ada", "TIMEOUT"),
]


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project(vars=VARIABLES)
    project.database.create_table("run_log", RUN_LOG, RUNS)
    project.database.create_table("query_log", QUERY_LOG, QUERIES)
    failing = {"name": "error_message", "data_tests": ["not_null"]}
    tables = [{"name": "run_log", "columns": [failing]}, {"name": "query_log"}]
    source = {"name": "ops", "schema": project.database.schema, "tables": tables}
    project.write("models/ops.yml", {"sources": [source]})
    # Neither --empty nor a failing test on the log may keep the views from reading it.
    built = project.dbt("build", "--empty", pillars_as_of=NOW)
    assert built["pillars_asset_status"].status == "success", built.output

    shop = Artifacts(project.folder / "runs")
    shop.exposure("takings", shop.source("raw.payments", meta={"owner": "finance"}))
    shop.source("raw.clicks", meta={"pillars": {"max_duration": "1 hour"}})
    shop.source("raw.tills", meta={"pillars": {"run_every": "26 hours", "days": "mon-fri"}})
    shop.source("raw.stock")
    shop.parse(NOW)
    shop.ingest(project)
    return project


@pytest.fixture(scope="module")
def status(project):
    return {row["asset_name"]: row for row in project.view("pillars_asset_status")}


@pytest.fixture(scope="module")
def runs(project):
    return project.view("pillars_pipeline_runs", "order by started_at")


@pytest.fixture(scope="module")
def incidents(project):
    return project.view("pillars_incidents", "order by opened_at")


@pytest.mark.parametrize(
    ("name", "health"),
    [
        ("orders_pipeline", "overdue"),
        ("steady", "healthy"),
        ("fails", "failed"),
        ("hangs", "degraded"),
        ("in_progress", "healthy"),
        ("hangs_at_once", "degraded"),
        ("never_ends", "degraded"),
        ("timeout", "failed"),
        ("cancelled", "failed"),
        ("killed", "failed"),
        ("slows", "degraded"),
        ("shrinks", "degraded"),
        ("retries", "healthy"),
        ("catches_up", "healthy"),
        ("makes_up", "healthy"),
        ("doubles", "degraded"),
        ("overshoots", "degraded"),
        ("dies", "overdue"),
        ("raw.stock", "healthy"),
        ("backfills", "failed"),
        ("fails_one_table", "failed"),
        ("mends_one_table", "healthy"),
        ("quiet_weekends", "healthy"),
        ("quiet_nights", "healthy"),
    ],
)
def test_an_outside_pipeline_is_an_asset(status, incidents, name, health):
    assert status[name]["pipeline_health"] == health
    still_open = [row for row in incidents if row["asset_name"] == name and not row["resolved_at"]]
    since = [] if health == "healthy" else [status[name]["broken_since"]]
    assert [row["opened_at"] for row in still_open] == since


def test_throughput_and_moving_average(runs):
    rows = [row for row in runs if row["pipeline_name"] == "orders_pipeline"]
    speeds = [round(row["rows_per_second"], 1) for row in rows]
    assert speeds == [53.8, 55.3, 49.8, 4.2, 52.6, 48.0, 54.0, 54.2]
    averages = [round(row["moving_avg_duration_minutes"], 2) for row in rows]
    assert averages == [14, 13.5, 14, 10.75, 11.4, 12.17, 12.14, 12.14]
    assert [row["batch_date"] for row in rows if row["is_volume_anomaly"]] == [date(2024, 3, 4)]


def test_only_odd_runs_are_marked(runs):
    assert {row["pipeline_name"] for row in runs if row["is_slow"]} == {
        "hangs",
        "hangs_at_once",
        "never_ends",
        "slows",
    }
    odd = {row["pipeline_name"] for row in runs if row["is_volume_anomaly"]}
    assert odd == {"orders_pipeline", "shrinks", "doubles", "overshoots"}


def test_a_success_that_mends_nothing_is_still_listed(runs):
    statuses = [row["status"] for row in runs if row["pipeline_name"] == "backfills"]
    assert statuses == ["failed", "success"]


def test_the_next_step_tells_few_rows_from_a_slow_run(status):
    assert "its rows" in status["shrinks"]["next_step"]
    assert "a lock" in status["slows"]["next_step"]


def test_a_source_has_the_health_of_its_worst_pipeline(status):
    source, pipeline = status["raw.payments"], status["fails"]
    assert (source["pipeline_health"], source["summary"]) == (
        "failed",
        "The last run failed: disk full",
    )
    assert source["incident_key"] == pipeline["incident_key"] == "pipeline:pipeline.fails"
    assert (pipeline["owner"], pipeline["affected_exposures"]) == ("finance", "takings")
    assert status["hangs_at_once"]["broken_since"] == TODAY + timedelta(hours=1)


@pytest.fixture(scope="module")
def health(project):
    return {row["asset_name"]: row for row in project.view("pillars_pipeline_health")}


def test_a_second_run_of_a_batch_is_a_retry(health):
    assert {name: row["retries"] for name, row in health.items() if row["retries"]} == {
        "retries": 1
    }


def test_run_every_is_counted_on_local_days(health):
    """From Wednesday 07:00 in Sydney, past a holiday, to Friday 09:00."""
    assert health["sydney"]["next_run_due_at"] == datetime(2024, 3, 14, 22)


def test_query_performance(project):
    rows = project.view("pillars_query_performance")
    by_key = {
        (row["query_date"].day, row["level"], row["datasource"], row["user_name"]): row
        for row in rows
    }
    slow = by_key[12, "user", "lake", "ada"]
    assert (slow["query_count"], slow["avg_duration_ms"], slow["max_duration_ms"]) == (
        100,
        5050,
        10000,
    )
    assert slow["p95_duration_ms"] == pytest.approx(9505, rel=0.02)
    assert slow["p99_duration_ms"] == pytest.approx(9901, rel=0.02)
    assert (slow["long_running_count"], slow["timeout_count"], slow["is_slow"]) == (50, 0, True)
    total = by_key[13, "day", None, None]
    assert (total["query_count"], total["timeout_count"]) == (3, 1)
    assert by_key[13, "user", "mart", "unknown"]["is_slow"] is False


def test_a_slow_day_or_a_timeout_opens_an_incident_on_the_datasource(incidents):
    assert [
        (row["asset_name"], row["opened_at"], row["resolved_at"])
        for row in incidents
        if row["resource_type"] == "datasource"
    ] == [
        ("mart", datetime(2024, 3, 10, 9), datetime(2024, 3, 11, 9)),
        ("lake", datetime(2024, 3, 12, 23, 30), datetime(2024, 3, 13, 8)),
        ("mart", datetime(2024, 3, 13, 10), None),
    ]
    assert len({row["incident_id"] for row in incidents}) == len(incidents)


def test_a_pipeline_that_another_has_replaced_is_no_longer_overdue(status, incidents):
    assert status["replaced"]["pipeline_health"] == "unknown"
    assert [row["resolution"] for row in incidents if row["asset_name"] == "replaced"] == [
        "removed"
    ]


@pytest.mark.only("duckdb")
def test_the_views_show_new_rows_before_any_command_has_read_them(project, tmp_path):
    project, at = project.copy_to(tmp_path), datetime(2024, 3, 14, 4)
    new = [run("steady", at, status="failed"), run("orders_pipeline", at), run("new", at)]
    project.database.create_table("run_log", RUN_LOG, RUNS + new)
    status = {row["asset_name"]: row for row in project.view("pillars_asset_status")}
    assert [status[row[0]]["pipeline_health"] for row in new] == ["failed", "healthy", "healthy"]
    assert status["steady"]["summary"] == "The last run failed."


@pytest.mark.only("duckdb")
def test_rows_that_are_written_late_count_as_if_they_had_come_in_order(project, tmp_path):
    project = project.copy_to(tmp_path)
    late = [
        run("steady", datetime(2024, 3, 11, 20), status="failed"),
        run("quiet_nights", TODAY + timedelta(minutes=20), status="failed", target="other"),
        run("fails_one_table", TODAY + timedelta(minutes=20), target="ledger"),
    ]
    project.database.create_table("run_log", RUN_LOG, RUNS + late)
    assert project.pillars("accept", "dies", "--reason", "retired").code == 0
    health = {
        row["asset_name"]: row["pipeline_health"] for row in project.view("pillars_asset_status")
    }
    names = ("steady", "quiet_nights", "fails_one_table", "dies")
    assert [health[name] for name in names] == ["healthy", "failed", "healthy", "unknown"]
    (mended,) = project.view("pillars_incidents", "where asset_name = 'steady'")
    assert (mended["opened_at"].day, mended["resolved_at"].day) == (11, 12)
    for command in (["prune", "--keep", f"{(now() - datetime(2024, 3, 8)).days} days"], ["status"]):
        assert project.pillars(*command).code == 0
    assert project.view("pillars_incidents", "where asset_name = 'steady'") == [mended]


@pytest.mark.only("duckdb")
def test_a_failing_test_on_a_log_does_not_skip_the_views(project, tmp_path):
    project = project.copy_to(tmp_path)
    built = project.dbt("build", pillars_as_of=NOW, pillars_slow_query="250 ms")
    assert built["source_not_null_ops_run_log_error_message"].status == "fail"
    assert built["pillars_asset_status"].status == "success"
    rows = project.view("pillars_query_performance", "where level = 'day' order by query_date")
    assert [row["long_running_count"] for row in rows] == [1, 1, 98, 1]


@pytest.mark.only("duckdb")
def test_wrong_vars_are_named(project, tmp_path):
    built = project.copy_to(tmp_path).dbt(
        "run",
        "--select",
        "stg_pillars__run_log stg_pillars__query_log",
        pillars_run_log=VARIABLES["pillars_query_log"],
        pillars_slow_query="soon",
    )
    assert "pillars_run_log has no column pipeline_name" in built["stg_pillars__run_log"].message
    assert "`pillars_slow_query` must be a duration" in built["stg_pillars__query_log"].message
