"""The commands that are tested in a project of their own."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from harness import receivers, small_shop
from harness.artifacts import Artifacts
from harness.small_shop import FACT, day, orders

WAREHOUSES = ("spark", "databricks", "bigquery", "snowflake")


def test_the_self_test_of_history_holds(new_project):
    done = new_project().pillars("self-test")
    assert (done.code, "FAILED" in done.output) == (0, False), done.output
    assert "held   that is one incident" in done.output


@pytest.mark.only(*WAREHOUSES)
def test_diff_names_the_segment_that_a_filter_drops(new_project):
    project = new_project()
    small_shop.write(project)
    small_shop.load(project, orders(until=-25))
    copy = "{{ config(materialized='table') }} select * from {{ source('raw', 'raw_orders') }}"
    project.write("models/same.sql", copy)
    profiles = yaml.safe_load((project.folder / "profiles.yml").read_text())
    outputs = profiles["shop"]["outputs"]
    outputs["ci"] = outputs["dev"] | {"schema": f"{project.database.schema}_ci"}
    project.write("profiles.yml", profiles)
    models = ("--select", "fct_orders", "same")
    assert project.dbt("run", *models, "--target-path", "production").code == 0
    project.write("models/fct_orders.sql", f"{FACT} where channel = 'app'")
    project.write("models/same.sql", f"{copy} where amount > 0")
    assert (built := project.dbt("run", *models, "--target", "ci")).code == 0, built.output

    done = project.pillars(
        "diff", "--state", "production", "--target", "ci", env={"COLUMNS": "500"}
    )
    said = done.output.lower()
    assert "34% fewer rows (910 to 603)" in said, done.output
    assert "all of the lost rows have channel = web" in said
    assert "same (sql changed): no change in the data" in said


@pytest.mark.only(*WAREHOUSES)
def test_suggest_finds_the_time_and_the_key(new_project):
    project = new_project(vars={"pillars_as_of": f"{day(0):%Y-%m-%d}"})
    small_shop.load(project, orders(until=0))
    source = {"name": "raw", "schema": project.database.schema, "tables": [{"name": "raw_orders"}]}
    project.write("models/schema.yml", {"sources": [source]})
    done = project.pillars("suggest", "--write")
    assert done.code == 0, done.output
    written = yaml.safe_load((project.folder / "models/schema.yml").read_text())
    [table] = written["sources"][0]["tables"]
    tests = json.dumps(table["data_tests"])
    assert '"pillars.freshness": {"arguments": {"timestamp_column": "ordered_at"' in tests, (
        done.output
    )
    assert "pillars.table_anomalies" in tests, done.output
    [key] = table["columns"]
    assert (key["name"], [*key["data_tests"][0]]) == ("order_id", ["unique"])


@pytest.mark.only(*WAREHOUSES)
def test_ingests_at_once_store_each_run_once_and_prune_says_what_it_can(new_project, database_kind):
    project = new_project()
    runs = Artifacts(project.folder / "runs")
    model = runs.model("orders")
    first, *others = (runs.build(day(-n), {model: "success"}) for n in (300, 200, 100, 1))
    assert (done := project.pillars("ingest", first)).code == 0, done.output
    with ThreadPoolExecutor(4) as pool:
        raced = list(pool.map(lambda run: project.pillars("ingest", run), [*others, others[0]]))
    assert [done.output for done in raced if done.code] == []
    assert project.dbt("run", "--select", "+pillars_run_history").code == 0
    assert len(project.view("pillars_run_history")) == 4

    pruned = project.pillars("prune", "--keep", "30 days")
    if database_kind == "spark":
        assert (pruned.code, "Rows cannot be deleted" in pruned.output) == (2, True), pruned.output
    assert len(project.view("pillars_run_history")) == (4 if database_kind == "spark" else 1), (
        pruned.output
    )
    status = project.pillars("status", "orders", "--format", "json")
    assert f'"last_run_at": "{day(-1):%Y-%m-%d}' in status.output, status.output


@pytest.mark.only(*WAREHOUSES)
def test_a_history_file_is_moved_in_and_then_gated_watched_and_decided_on(new_project, tmp_path):
    project = new_project()
    runs = Artifacts(project.folder / "runs")
    unique = runs.test("unique", runs.model("orders"), column_name="id")
    file = ("--history-file", tmp_path / "history.duckdb")
    assert project.pillars("ingest", runs.build(day(-1), {unique: "fail"}), *file).code == 0
    assert (moved := project.pillars("move-history", *file)).code == 0, moved.output
    assert project.pillars("gate", "orders").code == 1

    project.write("pillars.yml", {"routes": [{"webhook_env": "HOOK"}]})
    with receivers.webhook() as server:
        hook = {"HOOK": f"http://{server.address}"}
        first, second = (project.pillars("alert", "--recheck", "4h", env=hook) for _ in range(2))
    assert [alert["event"] for alert in server.received] == ["opened"], first.output
    assert "History is not read again" in second.stdout
    for decision in (["ack", "orders"], ["accept", "orders", "--reason", "known"]):
        assert (done := project.pillars(*decision)).code == 0, done.output
    assert (gate := project.pillars("gate", "orders")).code == 0, gate.output
