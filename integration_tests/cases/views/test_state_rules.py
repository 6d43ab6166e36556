"""The rules of the monitoring views, on one history that holds a story for each."""

import json
import random
from datetime import datetime

import pytest

from cases.views.state_stories import INCIDENTS, NOW, REMOVED, STATUS, STORIES

KEYS = {
    "pillars_history": "load_id",
    "pillars_asset_status": "asset_id",
    "pillars_pipeline_health": "asset_id",
    "pillars_data_quality": "asset_id",
    "pillars_freshness": "asset_id",
    "pillars_checks": "asset_id, check_id",
    "pillars_open_incidents": "incident_id",
    "pillars_exposure_status": "exposure_id",
    "pillars_incidents": "incident_id",
    "pillars_run_history": "invocation_id, unique_id",
    "pillars_pipeline_runs": "asset_id, started_at",
    "pillars_monitoring_report": "invocation_id, check_id",
    "pillars_anomalies": "check_id, partition_key, metric, period_start",
    "pillars_gaps": "check_id, partition_key, metric, period_start",
    "pillars_late_arrivals": "check_id, loaded_date, days_late",
    "pillars_query_performance": "query_date, datasource, tier, user_name",
}


def short(asset_id):
    return asset_id.split(".", 2)[2]


def by_name(rows):
    return {row["asset_name"]: row for row in rows}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return STORIES.write(tmp_path_factory.mktemp("runs"))


@pytest.fixture(scope="module")
def project(new_project, folders):
    """Ingested out of order: the run that splits a streak of failures comes last."""
    project = new_project()
    built = project.dbt("run", pillars_as_of=NOW)
    assert built.code == 0, built.output
    late = random.Random(0).sample(folders, 30)
    late += [folder for folder in folders if folder.name.startswith("20240315-02")]
    for batch in (set(folders) - set(late), set(late)):
        done = project.pillars("ingest", *sorted(batch))
        assert done.code == 0, done.output
    return project


@pytest.fixture(scope="module")
def status(project):
    return {row["asset_id"]: row for row in project.view("pillars_asset_status")}


@pytest.fixture(scope="module")
def incidents(project):
    return project.view("pillars_incidents", "order by opened_at")


@pytest.mark.parametrize("asset", [asset for asset in STATUS if "waits_" not in asset], ids=short)
def test_state(status, asset):
    assert {column: status[asset][column] for column in STATUS[asset]} == STATUS[asset]


def test_a_stale_source_and_sixty_skipped_models_are_one_incident(status, incidents):
    waiting = [asset for asset in STATUS if "waits_" in asset]
    assert len(waiting) == 60
    for asset in waiting:
        assert {column: status[asset][column] for column in STATUS[asset]} == STATUS[asset]
    assert not [row for row in incidents if row["asset_id"] in waiting]


@pytest.mark.parametrize(
    "asset", [asset for asset in INCIDENTS if "waits_" not in asset], ids=short
)
def test_incidents(incidents, asset):
    def minute(time):
        return time and f"{time:%m-%d %H:%M}"

    assert [
        (row["pillar"], minute(row["opened_at"]), minute(row["resolved_at"]))
        for row in incidents
        if row["asset_id"] == asset
    ] == INCIDENTS[asset]


def test_open_incidents_are_the_same_in_every_view(project, status, incidents):
    rows = project.view("pillars_open_incidents")
    listed = sorted(
        (row["incident_id"], row["root_cause_asset_id"], row["opened_at"]) for row in rows
    )
    still_open = [row for row in incidents if not row["resolved_at"]]
    assert listed == sorted(
        (row["incident_id"], row["asset_id"], row["opened_at"]) for row in still_open
    )
    assert {row["incident_id"] for row in status.values() if row["incident_type"]} == {
        row["incident_id"] for row in rows
    }


def test_an_ending_says_how_it_came(incidents):
    endings = {row["asset_name"]: row["resolution"] for row in incidents}
    names = ("fails_ten_times", "retried", "mended_slowly", "removed", "failing_check_removed")
    assert [endings[name] for name in names] == [None, "fixed", "fixed", "removed", "removed"]


def test_a_failed_batch_comes_with_the_command_that_reruns_it(status):
    assert status["model.shop.batch_left_out"]["next_step"].endswith(
        "dbt run --select batch_left_out"
        " --event-time-start 2024-03-12T00:00:00 --event-time-end 2024-03-12T00:00:01"
    )


def test_an_exposure_is_as_good_as_the_worst_that_it_reads(project):
    (row,) = project.view("pillars_exposure_status")
    assert (row["exposure_name"], row["owner"]) == ("revenue", "Analytics")
    assert (row["data_contract_status"], row["upstream_assets_count"]) == ("warning", 61)
    assert row["incidents"] == "freshness incident in raw.feed"


@pytest.mark.only("duckdb")
def test_the_public_views_pass_dbt_tests_of_their_keys(project):
    for view, key in KEYS.items():
        project.write(
            f"tests/{view}_key.sql",
            f"select {key} from {{{{ ref('{view}') }}}} group by {key}"
            f" having count(*) > 1 or {key.split(',')[0]} is null",
        )
    done = project.dbt("test", pillars_as_of=NOW)
    assert [result.status for result in done.results.values()] == ["pass"] * len(KEYS), done.output


def test_every_incident_says_what_broke_and_what_to_do(status):
    broken = [row for row in status.values() if row["incident_type"]]
    assert all(row["summary"] and row["next_step"] and row["broken_since"] for row in broken)
    steps = {name: row["next_step"] for name, row in by_name(broken).items()}
    assert "grant" in steps["fails_below_stale"]
    assert "behind not_null" in steps["fails_ten_times"]
    assert "Backfill" in steps["gap"]
    assert "loads this source" in steps["raw.origin"]
    assert "raw.feed" in steps["waits_59"]
    for pillar in ("quality", "freshness"):
        assert all(row[f"{pillar}_next_step"] for row in broken if row[f"{pillar}_broken_since"])


def test_a_removed_model_stays_in_history_only(project, status):
    assert REMOVED not in status
    (run,) = project.view("pillars_run_history", f"where unique_id = '{REMOVED}'")
    assert (run["status"], run["command"]) == ("error", "build")


def test_pipeline_health(project):
    rows = by_name(project.view("pillars_pipeline_health"))
    assert [rows[name]["retries"] for name in ("retried", "after_retry", "mended")] == [1, 0, 0]
    assert rows["partial"]["last_run_status"] == "partial success"
    assert rows["partial"]["last_successful_run_at"] is None
    assert rows["slow"]["duration_seconds"] == 600
    assert rows["slow"]["detail"] == "The run took 10 min; expected about 2 min."
    assert rows["declared_weekend"]["next_run_due_at"] == datetime(2024, 3, 18, 20, 0, 1)


def test_data_quality(project):
    rows = by_name(project.view("pillars_data_quality"))
    assert rows["one_pass_hides_no_failure"]["failed_checks"] == "unique_one_pass_hides_no_failure"
    assert (rows["passes"]["failed_checks_count"], rows["passes"]["failed_checks"]) == (0, None)
    assert (rows["learns"]["learning_checks_count"], rows["passes"]["checks_count"]) == (1, 1)


def test_freshness(project):
    row = by_name(project.view("pillars_freshness"))["expired_table"]
    assert row["expected_by"] == datetime(2024, 3, 18, 4)
    assert (row["delay_minutes"], row["sla_minutes"]) == (8 * 60, 3 * 60)


def test_pipeline_runs(project):
    rows = project.view("pillars_pipeline_runs", "order by started_at")
    was_slow = [row for row in rows if row["pipeline_name"] == "was_slow"]
    assert [row["is_slow"] for row in was_slow] == [False] * 10 + [True, False]
    assert was_slow[-1]["rows_per_second"] == 50
    last = [row for row in rows if row["pipeline_name"] == "slow_after_full_refreshes"][-1]
    assert last["moving_avg_duration_minutes"] == pytest.approx(1315 / 7 / 60)


def test_the_report_has_every_verdict(project):
    clauses = "where asset_id = 'model.shop.fails_ten_times' order by created_at"
    rows = project.view("pillars_monitoring_report", clauses)
    assert [row["status"] for row in rows] == ["pass"] + ["fail"] * 10
    assert str(rows[0]["check_date"]) == "2024-03-08"


def test_status_lists_the_worst_first_and_says_that_it_is_a_replay(project, status):
    done = project.pillars("status", env={"COLUMNS": "80"})
    assert done.code == 0, done.output
    assert "pillars_as_of" in done.stderr
    lines = done.stdout.splitlines()
    assert max(map(len, lines)) <= 80
    order = [line.split()[0] for line in lines if line.strip()]
    assert order.index("partial") < order.index("raw.feed")
    assert "passes" not in order
    assert f"{len(status) - 50} assets are not listed" in " ".join(done.stdout.split())
    assert "[bold]x" in done.stdout
    assert "\x1b" not in done.stdout


def test_status_as_json(project, status):
    rows = json.loads(project.pillars("status", "--format", "json").stdout)
    assert {row["asset_id"] for row in rows} == set(status)
    assert by_name(rows)["expired_table"]["broken_since"] == "2024-03-18T04:00:00+00:00"


def test_status_explains_an_asset(project):
    done = project.pillars("status", "stale_summary", "anomaly", env={"COLUMNS": "200"})
    assert "raw.origin -> staging -> joined -> stale_mart -> stale_summary" in done.stdout
    assert "it loaded 5 rows" in done.stdout


def test_status_refuses_an_unknown_asset(project):
    done = project.pillars("status", "stale_sumary")
    assert done.code == 2
    assert "did you mean stale_summary?" in done.stderr
