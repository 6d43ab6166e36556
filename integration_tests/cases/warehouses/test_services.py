"""What the real adapters send to the three services, held against what those are known to do."""

import re
from concurrent import futures

import pytest

from harness import fake_databricks
from harness.artifacts import Artifacts
from harness.small_shop import day
from pillars.dbt.connection import load_profile
from pillars.dbt.options import DbtOptions
from pillars.history.writers import open_writer
from pillars.history.writers.base import DatabaseError

RULE = {"freshness": {"error_after": {"count": 1, "period": "day"}}}


def writer_of(project, **settings):
    output = project.database.profile() | settings
    project.write("profiles.yml", {"shop": {"target": "dev", "outputs": {"dev": output}}})
    options = DbtOptions(project.folder, project.folder)
    return open_writer(load_profile(options), options, None)


@pytest.mark.only("duckdb", "databricks", "bigquery", "snowflake")
def test_publish_leaves_alone_a_table_whose_last_change_is_its_freshness(
    new_project, database_kind
):
    project = new_project()
    configs = {"by_metadata": RULE, "by_column": RULE | {"loaded_at_field": "id"}, "untimed": {}}
    for name in configs:
        project.database.create_table(name, {"id": "bigint"})
    tables = [{"name": name, "config": config} for name, config in configs.items()]
    source = {"name": "raw", "schema": project.database.schema, "tables": tables}
    project.write("models/schema.yml", {"sources": [source]})
    project.write("models/orders.sql", "{{ config(materialized='table') }} select 1 as id")
    assert project.dbt("run", "--select", "orders").code == project.pillars("ingest").code == 0

    first, second = (project.pillars("publish", "--sources") for _ in range(2))
    assert first.code == 0, first.output
    if database_kind == "duckdb":  # where a comment moves no such time
        assert second.stdout == "0 comments written, 4 unchanged.\n"
    else:
        assert "raw.by_metadata: skipped, since `dbt source freshness`" in first.stdout
        assert second.stdout.endswith("0 comments written, 3 unchanged, 1 skipped.\n")


@pytest.mark.only("databricks")
def test_the_first_ingest_needs_no_right_to_create_a_schema_that_exists(new_project):
    project = new_project()
    runs = Artifacts(project.folder / "runs")
    run = runs.build(day(-1), {runs.model("orders"): "success"})
    no_right = {fake_databricks.NO_NEW_SCHEMAS: "1"}
    assert "PERMISSION_DENIED" in project.pillars("ingest", run, env=no_right).stderr
    project.database.query(f"create schema {project.history_schema}")
    assert (done := project.pillars("ingest", run, env=no_right)).code == 0, done.output


@pytest.mark.only("databricks")
def test_persist_docs_describes_a_view_in_the_statement_that_makes_it(new_project):
    project = new_project(models={"+persist_docs": {"relation": True, "columns": True}})
    assert (built := project.dbt("build", "--select", "+pillars_gaps")).code == 0, built.output
    sent = fake_databricks.statements(project)
    [made] = [sql for sql in sent if re.match(r"create or replace view \S+pillars_gaps", sql)]
    assert re.search(r"`\w+` comment '", made)
    assert [sql for sql in sent if re.match("alter|comment", sql, re.IGNORECASE)] == []


@pytest.mark.only("snowflake")
def test_a_build_names_the_schema_as_snowflake_stores_it(new_project):
    project = new_project()
    for _ in range(2):
        (project.folder / "logs/dbt.log").unlink(missing_ok=True)
        assert (built := project.dbt("run", "--select", "pillars_history")).code == 0, built.output
    log = (project.folder / "logs/dbt.log").read_text()
    assert f"columns where table_schema = '{project.history_schema.upper()}' and" in log
    assert "create table" not in log


@pytest.mark.only("bigquery")
def test_history_is_partitioned_and_clustered_by_what_it_is_looked_up_by(new_project):
    project = new_project()
    assert project.dbt("run", "--select", "pillars_history").code == 0
    log = (project.folder / "logs/dbt.log").read_text()
    layouts = dict(re.findall(r"not exists \S+pillars_stored_(\w+)` \(.*?\) (.*)", log))
    by_check = "cluster by asset_id, baseline_key, check_id, load_id"
    for table in ("results", "findings"):
        assert layouts[table] == f"partition by datetime_trunc(run_at, month) {by_check}"
    assert layouts["asset_states"].startswith("cluster by state_id")


@pytest.mark.only("bigquery")
def test_a_job_has_the_profiles_settings_and_is_cancelled_when_it_times_out(
    new_project, monkeypatch
):
    from google.cloud import bigquery

    def never_done(job, timeout):
        raise futures.TimeoutError

    cancelled = []
    project = new_project()
    monkeypatch.setattr(bigquery.QueryJob, "result", never_done)
    monkeypatch.setattr(bigquery.QueryJob, "cancel", lambda job: cancelled.append(job))
    settings = {"priority": "batch", "reservation": "small", "maximum_bytes_billed": 10**9}
    with (
        writer_of(project, job_execution_timeout_seconds=7, **settings) as writer,
        pytest.raises(DatabaseError, match="cancelled after 7 seconds"),
    ):
        writer.run("select 1")
    [sent] = [job.to_api_repr()["configuration"] for job in cancelled]
    assert (sent["reservation"], sent["jobTimeoutMs"]) == ("small", "7000")
    assert (
        sent["query"].items() >= {"priority": "BATCH", "maximumBytesBilled": "1000000000"}.items()
    )


@pytest.mark.only("bigquery")
def test_a_structs_fields_keep_their_case_so_that_a_cast_keeps_its_json(new_project, monkeypatch):
    from google.cloud.bigquery import SchemaField

    user = SchemaField("user", "RECORD", fields=[SchemaField("userId", "INTEGER")])
    with writer_of(new_project()) as writer:
        with monkeypatch.context() as patch:  # the local server cannot describe a struct
            patch.setattr(writer, "_fetch", lambda sql: ([("user", user)], []))
            [(_, kind)] = writer.columns_in("users")
        assert kind == "struct<`userId` int64>"
        _, rows = writer.run(f"select to_json_string(cast(struct(1 as userId) as {kind})) as text")
    assert rows == [('{"userId":1}',)]
