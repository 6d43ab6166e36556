"""Which pillar broke, from real builds to `pillars status`."""

import json
import re
from datetime import date, datetime, timedelta, timezone

import pytest
import yaml

from harness.project import REPOSITORY

NOW = datetime.now(timezone.utc).replace(tzinfo=None, microsecond=0)
LATER = NOW + timedelta(hours=2)
EVENTS = {"id": "bigint", "happened_at": "timestamp"}
STATES = (
    "pipeline_health",
    "data_quality_status",
    "freshness_status",
    "data_contract_status",
    "quality_certification",
    "incident_type",
)
STORIES = {
    "well": ("healthy", "passed", "fresh", "certified", "certified", None),
    "old_events": ("healthy", "passed", "stale", "warning", "certified", "freshness"),
    "breaks": ("failed", "unknown", "stale", "blocked", "certified", "pipeline"),
    "null_keys": ("healthy", "failed", "fresh", "blocked", "suspended", "quality"),
}
LOADED = datetime(2024, 3, 8, 2)
LATENESS = {0: 41200, 1: 3100, 2: 900, 3: 300}


def check(test, **arguments):
    return {f"pillars.{test}": {"arguments": arguments}}


def define(project):
    schema = project.database.schema
    hourly = check("freshness", timestamp_column="happened_at", sla="1 hour")
    key = [{"name": "id", "data_tests": ["not_null"]}]
    models = [{"name": name, "data_tests": [hourly], "columns": key} for name in STORIES]
    for name in STORIES:
        project.write(f"models/{name}.sql", f"select id, happened_at from {schema}.raw_{name}")
    project.write("models/passing_by.sql", "{{ config(materialized='ephemeral') }} select 1 as id")
    models.append({"name": "passing_by", "columns": key})
    past = {"as_of": "2024-03-09"}
    late = check(
        "late_arrivals",
        event_column="event_date",
        loaded_at_column="loaded_at",
        row_count_column="size",
        **past,
    )
    gaps = check("gaps", timestamp_column="day", **past)
    volume = check("volume_anomalies", timestamp_column="day", row_count_column="size", **past)
    tables = [
        {"name": "loads", "data_tests": [late]},
        {"name": "days", "data_tests": [gaps, volume]},
    ]
    sources = [{"name": "raw", "schema": schema, "tables": tables}]
    project.write("models/schema.yml", {"models": models, "sources": sources})


def build(project, now, missing_days):
    database = project.database
    newest = now - timedelta(minutes=5)
    rows = {"old_events": [(1, now - timedelta(hours=6))], "null_keys": [(None, newest)]}
    for name in STORIES:
        database.create_table(f"raw_{name}", EVENTS, rows.get(name, [(1, newest)]))
    days = [(date(2024, 3, day), 10 if day == 8 else 1000) for day in range(1, 9)]
    database.create_table(
        "days",
        {"day": "date", "size": "bigint"},
        [row for row in days if row[0] not in missing_days],
    )
    project.dbt("build", pillars_as_of=now)
    done = project.pillars("ingest")
    assert done.code == 0, done.output


@pytest.fixture(scope="module")
def stages(new_project):
    """The project after a second build, and the gaps that the first one found."""
    project = new_project(models={"shop": {"+materialized": "table"}})
    define(project)
    project.database.create_table(
        "loads",
        {"event_date": "date", "loaded_at": "timestamp", "size": "bigint"},
        [(LOADED.date() - timedelta(days=late), LOADED, size) for late, size in LATENESS.items()],
    )
    project.write("models/mends.sql", "select no_such_column")
    build(project, NOW, missing_days=[date(2024, 3, 6)])
    first_gaps = project.view("pillars_gaps")
    project.write("models/breaks.sql", "select id, no_such_column from {{ ref('well') }}")
    project.write("models/mends.sql", "select 1 as id")
    build(project, LATER, missing_days=[])
    return project, first_gaps


@pytest.fixture(scope="module")
def project(stages):
    return stages[0]


@pytest.fixture(scope="module")
def status(project):
    rows = json.loads(project.pillars("status", "--format", "json").stdout)
    return {row["asset_name"]: row for row in rows}


@pytest.mark.parametrize("story", STORIES)
def test_triage(status, story):
    assert tuple(status[story][state] for state in STATES) == STORIES[story]


def test_the_views_are_not_assets(status):
    assert set(status) == {*STORIES, "mends", "passing_by", "raw.loads", "raw.days"}


def test_an_ephemeral_model_is_judged_by_its_checks_alone(status):
    row = status["passing_by"]
    assert (row["pipeline_health"], row["data_contract_status"]) == ("unknown", "certified")


def test_a_failed_build_is_told_without_the_noise_of_its_message(status):
    row = status["breaks"]
    assert row["error_class"] == "missing_column"
    assert "no_such_column" in row["summary"]
    assert not any(noise in row["summary"] for noise in ("LINE", "^", "models/breaks.sql"))


def test_late_arrivals(project, status):
    rows = project.view("pillars_late_arrivals", "order by days_late")
    assert {row["days_late"]: row["row_count"] for row in rows} == LATENESS
    assert [round(row["pct_of_daily_load"], 2) for row in rows] == [90.55, 6.81, 1.98, 0.66]
    assert {
        (row["loaded_date"], row["recommended_lookback_days"], row["is_late"]) for row in rows
    } == {(LOADED.date(), 4, True)}
    assert status["raw.loads"]["freshness_status"] == "delayed"
    assert "lookback" in status["raw.loads"]["next_step"]


def test_a_backfilled_day_is_no_longer_a_gap(stages):
    project, before = stages
    after = project.view("pillars_gaps")
    assert [row["period_start"] for row in before if row["is_missing"]] == [datetime(2024, 3, 6)]
    assert len(after) == len(before) == 8
    assert not any(row["is_missing"] for row in after)


def test_anomalies(project):
    (row,) = project.view("pillars_anomalies", "where status = 'fail'")
    assert (row["asset_id"], row["period_start"]) == ("source.shop.raw.days", datetime(2024, 3, 8))
    assert (row["observed"], round(row["expected"])) == (10, 1000)


def test_without_the_logs_their_views_are_empty(project):
    assert project.view("pillars_query_performance") == []
    assert project.view("pillars_pipeline_runs", "where invocation_id is null") == []


def test_the_dashboard_queries_in_the_manual_return_rows(project):
    queries = re.findall(r"```sql\n(.*?)```", (REPOSITORY / "docs/views.md").read_text(), re.DOTALL)
    assert queries
    for query in queries:
        assert project.database.query(query.replace("analytics_pillars", project.history_schema))


def test_every_column_of_every_public_view_is_described(project):
    described = {
        (model["name"], column["name"])
        for path in (REPOSITORY / "models").rglob("*.yml")
        for model in yaml.safe_load(path.read_text())["models"]
        for column in model.get("columns", [])
        if column.get("description") and "stored" not in model["name"]
    }
    columns = project.database.query(
        "select table_name, column_name from information_schema.columns"
        f" where table_schema = '{project.history_schema}' and table_name not like '%stored%'"
        " and table_name like 'pillars%' and table_name <> 'pillars_key'"
    )
    assert {(row["table_name"], row["column_name"]) for row in columns} == described


@pytest.mark.only("duckdb")
def test_a_crash_is_shown_until_dbt_finishes_a_run(project, tmp_path):
    project = project.copy_to(tmp_path)
    assert "crashed" not in project.pillars("status").stdout
    project.write("models/broken.sql", "{{ ref('nowhere') }}")
    assert project.pillars("run", "--", "dbt", "build").code == 2
    assert "crashed" in project.pillars("status").stdout
    (project.folder / "models/broken.sql").unlink()
    assert project.pillars("run", "--", "dbt", "run", "--select", "well").code == 0
    assert "crashed" not in project.pillars("status").stdout
