"""What needs history inside the warehouse, and the commands that read its tables.

The shop is built twice. The second time a filter has cut the app's cheap orders out of the fact,
and all of its orders yesterday.
"""

import re
from datetime import timedelta
from types import SimpleNamespace

import pytest

from harness import small_shop
from harness.small_shop import FACT, day, orders
from pillars.dbt.models import model_names
from pillars.report import series

pytestmark = pytest.mark.only("duckdb", "spark", "databricks", "bigquery", "snowflake")

LOG = {
    **{"pipeline_name": "text", "batch_date": "date", "status": "text"},
    **{"start_time": "timestamptz", "end_time": "timestamp"},
}
QUERIES = {"started_at": "timestamp", "duration_ms": "double", "status": "text"}
BY_DAY = {"timestamp_column": "ordered_at"}
CHECKS = {
    "table": {"pillars.table_anomalies": {"arguments": BY_DAY, "config": {"severity": "error"}}},
    "volume": {"pillars.volume_anomalies": {"arguments": BY_DAY, "config": {"severity": "error"}}},
    "schema": {"pillars.schema_changes": {}},
    "by_run": {"pillars.volume_anomalies": {}},
    "late": {"pillars.late_arrivals": {"arguments": BY_DAY | {"loaded_at_column": "(ordered_at)"}}},
    "gaps": {"pillars.gaps": {"arguments": BY_DAY | {"due_after": "24 hours"}}},
}


def logged(number, status):
    began = day(number) + timedelta(hours=2)
    return ("loader", began.date(), status, f"{began}+00:00", began + timedelta(minutes=14))


@pytest.fixture(scope="module")
def shop(new_project):
    logs = {"pillars_run_log": "load_log", "pillars_query_log": "query_log"}
    project = new_project(vars={k: f"{{{{ source('raw', '{v}') }}}}" for k, v in logs.items()})
    database = project.database
    database.create_table("load_log", LOG, [logged(-2, "success"), logged(-1, "failed")])
    database.create_table("query_log", QUERIES, [(day(-1), 60000, "timeout"), (day(-1), 10, "ok")])
    small_shop.write(project, *({t: {"name": k, **v[t]} for t in v} for k, v in CHECKS.items()))
    small_shop.load(project, orders(until=0))
    clock = {"pillars_as_of": f"{day(0):%Y-%m-%d}"}
    assert (views := project.dbt("run", "--select", "package:pillars")).code == 0, views.output
    first = project.dbt("build", "--select", "package:shop", **clock)
    assert first.code == project.pillars("ingest").code == 0, first.output

    project.write(
        "models/fct_orders.sql",
        f"{FACT} where channel = 'web' or amount > 11"
        f" and ordered_at < '{day(-1):%Y-%m-%d} 00:00:00+00:00'",
    )
    second = project.dbt("build", "--select", "fct_orders", **clock)
    assert (ingested := project.pillars("ingest")).code == 0, ingested.output
    return SimpleNamespace(project=project, first=first, second=second)


def test_checks_recall_their_earlier_runs(shop):
    assert shop.second["volume"].status == "fail"
    assert [row["status"] for row in shop.first["schema"].findings] == ["learning"]
    assert {row["status"] for row in shop.second["schema"].findings} == {"pass"}
    assert "changed_past" in {row["metric"] for row in shop.second["table"].failing}


def test_every_view_answers(shop):
    views = {name: shop.project.view(name) for name in model_names()}
    assert [name for name, rows in views.items() if not rows] == []
    incidents = {row["root_cause_asset_name"]: row for row in views["pillars_open_incidents"]}
    assert sorted(incidents) == ["default", "fct_orders", "loader"]
    [board] = views["pillars_exposure_status"]
    assert (board["data_contract_status"], board["incidents"]) == (
        "blocked",
        "quality incident in fct_orders",
    )
    runs = [row for row in views["pillars_pipeline_runs"] if row["is_logged"]]
    assert sorted((row["started_at"], row["duration_minutes"]) for row in runs) == [
        (day(number) + timedelta(hours=2), 14) for number in (-2, -1)
    ]
    levels = {row["level"]: row["timeout_count"] for row in views["pillars_query_performance"]}
    assert levels == {"day": 1, "datasource": 1, "tier": 1, "user": 1}


def test_require_healthy_stops_the_mart(shop):
    run = shop.project.dbt("run", "--select", "revenue", "--target-path", "refused")
    assert "require_healthy stopped the build: model.shop.fct_orders is blocked" in run.output


def test_why_names_the_segment_and_the_changed_sql(shop):
    why = shop.project.pillars("why", "fct_orders", env={"COLUMNS": "500"})
    assert "channel = app" in why.output, why.output
    assert "Its SQL changed" in why.output


def test_publish_keeps_the_description(shop):
    first, second = (shop.project.pillars("publish") for _ in range(2))
    assert (first.code, "certification: suspended" in first.output) == (0, True), first.output
    assert "2 unchanged" in second.output, second.output


def test_the_report_has_every_kind_of_chart(shop, tmp_path):
    done = shop.project.pillars("report", "--output", tmp_path / "report.html")
    assert done.code == 0, done.output
    kinds = set(re.findall(r'"kind":"(\w+)"', (tmp_path / "report.html").read_text()))
    assert kinds >= {kind.name for kind in (series.BAND, series.GAPS, series.LATENESS, series.RUNS)}


def test_the_run_log_is_read_with_history_in_a_file(shop, tmp_path):
    apart = ("--history-file", tmp_path / "history.duckdb")
    assert (ingested := shop.project.pillars("ingest", *apart)).code == 0, ingested.output
    status = shop.project.pillars("status", "loader", "--format", "json", *apart)
    assert '"pipeline_health": "failed"' in status.output, status.output
