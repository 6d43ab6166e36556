"""History that an earlier release wrote keeps working, and pruning leaves current state alone.

recorded/format-1/history.json is never edited: a later format gets a folder of its own.
"""

import json
from datetime import datetime, timedelta, timezone

import pytest

from harness.artifacts import Artifacts, finding, findings, result
from harness.recorded import RECORDED
from pillars.dbt.artifacts.payload import read_payload
from pillars.dbt.artifacts.secrets import Scrubber
from pillars.history import layout
from pillars.history.migration.leftovers import CACHES

pytestmark = pytest.mark.only("duckdb", "postgres")

GOLDEN = json.loads((RECORDED / "format-1" / "history.json").read_text())
STATES = ("pipeline_health", "data_quality_status", "freshness_status", "root_cause_asset_id")
NOW = datetime.now(timezone.utc).replace(tzinfo=None, microsecond=0)


def install(project, tables):
    database = project.database
    own, database.schema = database.schema, project.history_schema
    database.query(f"create schema {database.schema}")
    for name, table in tables.items():
        database.create_table(name, table["columns"], table["rows"])
    database.schema = own


def states(project):
    rows = project.view("pillars_asset_status")
    return {row["asset_name"]: [row[name] for name in STATES] for row in rows}


@pytest.fixture(scope="module")
def project(new_project):
    project = new_project()
    install(project, GOLDEN)
    done = project.dbt(
        "run", "--select", "+pillars_asset_status", "+pillars_pipeline_health", "+pillars_gaps"
    )
    assert done.code == 0, done.output
    assert {tuple(row[:3]) for row in states(project).values()} == {("unknown",) * 3}
    done = project.pillars("status")
    assert done.code == 0, done.output
    project.first_states, project.first_gaps = states(project), project.view("pillars_gaps")
    return project


def test_the_first_format_still_reads(project):
    assert project.first_states == {
        "raw.orders": ["unknown", "unknown", "stale", "source.shop.raw.orders"],
        "orders": ["failed", "unknown", "unknown", "model.shop.orders"],
        "revenue": ["skipped", "unknown", "unknown", "model.shop.orders"],
    }
    assert [row["status"] for row in project.first_gaps] == ["fail"]


@pytest.mark.only("duckdb")
def test_columns_are_only_ever_added(database_kind):
    for name in GOLDEN.keys() - set(CACHES):
        assert GOLDEN[name]["columns"].items() <= layout.sql_types(name, "duckdb").items()


@pytest.mark.only("duckdb")
def test_findings_of_the_first_format_still_read(database_kind):
    line = json.dumps(json.loads((RECORDED / "format-1" / "findings.json").read_text()))
    payload = read_payload(f"\n  -- pillars-findings: {line}\nselect 1", Scrubber())
    assert (payload.outcome, payload.facts["expected_by"]) == ("fail", datetime(2024, 3, 14))
    assert payload.facts["detail"] == "orders has no rows on 2024-03-13"
    assert [
        (row["partition_key"], row["period_start"].day, row["observed"], row["days_late"])
        for row in payload.findings
    ] == [
        ("it's | eu", 13, 0, None),
        (None, 12, 45000, None),
        (None, 11, 900, 2),
    ]


@pytest.fixture(scope="module")
def shop(project):
    """Goes on from the golden history: 200 daily builds, then a retry that is ingested first."""
    shop = Artifacts(project.folder / "runs")
    alive, dropped = shop.source("raw.orders"), shop.source("raw.refunds")
    orders = shop.model("orders")
    shop.model("revenue", orders)
    abandoned = shop.model("abandoned")
    gaps = shop.test("pillars.gaps", alive, severity="warn")
    shop.build(NOW - timedelta(days=201), {abandoned: "error"})
    shop.source_freshness(
        NOW - timedelta(days=200), dict.fromkeys([alive, dropped], NOW - timedelta(days=200))
    )
    usual = set(shop.nodes) - {abandoned}
    for age in range(200, 0, -1):
        at = NOW - timedelta(days=age)
        shop.build(at, {gaps: findings(finding(at.date(), 5))}, only=usual)
    shop.source_freshness(NOW - timedelta(minutes=30), {alive: NOW - timedelta(hours=1)})
    shop.build(NOW - timedelta(minutes=20), {orders: result("error", "boom")}, only=usual)
    retried = shop.build(NOW - timedelta(minutes=10), only=usual - {gaps}, retry=True)
    assert project.pillars("ingest", retried).code == 0
    assert "already ingested" in shop.ingest(project).stdout
    return shop


def test_a_retry_ingested_before_its_failure_still_heals(project, shop):
    rows = {row["asset_name"]: row for row in project.view("pillars_pipeline_health")}
    assert [rows[name]["pipeline_health"] for name in ("orders", "revenue")] == ["healthy"] * 2
    assert rows["orders"]["retries"] == 1
    assert len(project.view(layout.RESULTS, "where message = 'boom'")) == 1


def test_a_source_that_drops_out_of_the_file_does_not_stay_fresh(project, shop):
    found = states(project)
    assert (found["raw.orders"][2], found["raw.refunds"][2]) == ("fresh", "unknown")


def test_prune_deletes_old_history_and_keeps_current_state(project, shop):
    def sizes():
        return [
            len(project.view(table)) for table in (layout.RESULTS, layout.FINDINGS, layout.LOADS)
        ]

    killed_long_ago = "('20240101T000000-killed', 'x', localtimestamp)"
    in_progress = f"('{NOW:%Y%m%dT%H%M%S}-running', 'x', localtimestamp)"
    project.database.query(
        f"insert into {project.history_schema}.{layout.RESULTS} (load_id, node_id, run_at)"
        f" values {killed_long_ago}, {in_progress}"
    )
    status, before = states(project), sizes()
    planned = project.pillars("prune", "--keep", "90 days", "--dry-run")
    assert (planned.code, sizes()) == (0, before), planned.output

    done = project.pillars("prune", "--keep", "90 days")
    lost = [old - new for old, new in zip(before, sizes(), strict=True)]
    for report in (planned.stdout, done.stdout):
        assert f"{lost[0]} results, {lost[1]} findings" in report
        assert f"{lost[2]} loads" in report
    assert states(project) == status
    assert status["abandoned"][0] == "failed"
    cutoff = f"timestamp '{NOW - timedelta(days=90)}'"
    assert (
        project.view(layout.RESULTS, f"where node_id = 'model.shop.orders' and run_at < {cutoff}")
        == []
    )
    assert len(project.view(layout.FINDINGS)) in (89, 90)
    assert [row["load_id"][-7:] for row in project.view(layout.RESULTS, "where node_id = 'x'")] == [
        "running"
    ]


@pytest.mark.only("duckdb")
@pytest.mark.parametrize("keep", ["90", "6m"])
def test_prune_refuses_a_length_that_could_be_a_slip(project, keep):
    done = project.pillars("prune", "--keep", keep)
    assert (done.code, "days" in done.stderr) == (2, True)


@pytest.mark.only("duckdb", "postgres", "trino")
def test_an_older_format_gains_what_it_lacks_and_a_newer_one_is_refused(new_project):
    project = new_project()
    loads = GOLDEN[layout.LOADS]
    older = {
        "columns": {name: kind for name, kind in loads["columns"].items() if name != "labels"},
        "rows": [
            [value for name, value in zip(loads["columns"], row, strict=True) if name != "labels"]
            for row in loads["rows"]
        ],
    }
    install(project, {layout.LOADS: older})
    shop = Artifacts(project.folder / "runs")
    shop.build("2025-01-01", env={"JOB": "nightly"})
    shop.ingest(project)
    assert len(project.view(layout.LOADS)) == len(loads["rows"]) + 4  # two are the migration's
    assert len(project.view(layout.LOADS, "where labels like '%nightly%'")) == 1

    project.database.query(
        f"update {project.history_schema}.{layout.LOADS} set format_version = 99"
    )
    for command in (["ingest", shop.build("2025-01-02")], ["status"], ["prune", "--keep", "1 day"]):
        done = project.pillars(*command)
        assert (done.code, "format 99" in done.stderr, "upgrade" in done.stderr) == (2, True, True)
