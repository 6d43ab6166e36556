"""An old day's values are nulled in a source, and its row count stays. History starts in a file."""

import json
from datetime import datetime, timedelta

import pytest

from harness.checks import Cases
from pillars import Project

pytestmark = pytest.mark.only("duckdb", "postgres")

START, TODAY, SPOILED = datetime(2024, 3, 1), 40, 28
COLUMNS = {"at": "timestamp", "id": "bigint", "amount": "double"}
# As on BigQuery, each statement reports its bytes.
BILLING = """
{% macro statement(name=none, fetch_result=false, auto_begin=true, language="sql") %}
    {% if execute %}
        {% set response, table = adapter.execute(caller(), auto_begin, fetch_result) %}
        {% if name == "pillars_query" %}
            {% do log("billed to " ~ model.name, info=true) %}
            {% set response = {"bytes_processed": 1, "bytes_billed": 10} %}
        {% endif %}
        {% do store_result(name, response=response, agate_table=table) %}
    {% endif %}
{% endmacro %}
"""


ROWS = [
    (START + timedelta(days=day, minutes=30 * n), day * 100 + n, 100 + n % 7)
    for day in range(TODAY)
    for n in range(40)
]
SOURCES = ("orders", "viewed", "unrelated")
KEPT_OF_20 = {"shrunk": 16, "trimmed": 18}


@pytest.fixture(scope="module")
def runs(new_project):
    project = new_project()
    project.write("macros/billing.sql", BILLING)
    timing, cases, models = {"timestamp_column": "at"}, Cases(), []
    for name in SOURCES:
        cases.table(name, COLUMNS, ROWS)
        cases.check(name, name, "table_anomalies", **timing)
    for name in KEPT_OF_20:
        cases.table(name, {"id": "bigint"}, [(n,) for n in range(20)])
        cases.check(name, name, "table_anomalies")
    cases.install(project)
    for name, source, kind in [("fact", "orders", "incremental"), ("staged", "viewed", "view")]:
        call = f"source('raw', '{source}')"
        project.write(f"models/{name}.sql", f"select * from {{{{ {call} }}}}")
        compared = timing | {"to": call, "sum": ["amount"]}
        tests = [{"pillars.reconciles": {"name": f"{name}_matches", "arguments": compared}}]
        models.append({"name": name, "config": {"materialized": kind}, "data_tests": tests})
    own = {"pillars.table_anomalies": {"name": "of_fact", "arguments": timing}}
    models[0]["data_tests"].append(own)
    project.write("models/marts.yml", {"models": models})
    file = project.folder / "pillars.duckdb"
    pillars = Project(project.folder, profiles_dir=project.folder)
    apart = Project(project.folder, profiles_dir=project.folder, history_file=file)

    def run(hour, *command, env=None):
        as_of = START + timedelta(days=TODAY, hours=hour)
        done = project.dbt(*command, "--exclude", "package:pillars", env=env, pillars_as_of=as_of)
        assert done.code == 0, done.output
        (apart if env else pillars).ingest()
        return done

    done = [run(6, "build", "--exclude", *KEPT_OF_20, env={"PILLARS_HISTORY_FILE": str(file)})]
    apart.move_history()
    # This one has profiles to recall. The others are measured afresh under history's new key.
    project.dbt("test", "-s", "unrelated", pillars_as_of=START + timedelta(days=TODAY, hours=6))
    pillars.ingest()
    spoil = "update {}.{} set amount = null where id between {} and {}"
    for name in SOURCES:
        ids = SPOILED * 100, SPOILED * 100 + 99
        project.database.query(spoil.format(project.database.schema, name, *ids))
    done.append(run(7, "test"))
    for name, kept in KEPT_OF_20.items():
        project.database.query(f"delete from {project.database.schema}.{name} where id >= {kept}")
    done.append(run(8, "test"))
    incidents = [row["root_cause_asset_name"] for row in pillars.incidents()]
    done.append(run(9, "build", "--full-refresh", "--select", "fact"))
    status = {row["asset_name"]: row["data_contract_status"] for row in pillars.status()}
    return project, done, incidents, status


def bad_days(result):
    found = (row for row in result.payload["findings"] if row["status"] == "fail")
    return {(datetime.fromisoformat(row["period_start"]) - START).days for row in found}


def test_a_check_recalls_the_profiles_of_a_history_that_was_moved(runs):
    _, (_, _, third, _), *_ = runs
    assert json.loads(third["of_fact"].payload["baseline"])["profiles"] == {}


def test_the_next_run_finds_the_day_whether_or_not_another_check_reads_the_table(runs):
    _, (_, second, *_), incidents, _ = runs
    assert [bad_days(second[name]) for name in (*SOURCES, "fact_matches")] == [{SPOILED}] * 4
    assert sorted(incidents) == ["raw.orders", "raw.shrunk", "raw.unrelated", "raw.viewed"]


def test_a_full_refresh_from_that_source_certifies_nothing(runs):
    _, (*_, refreshed), _, status = runs
    assert (bad_days(refreshed["fact_matches"]), bad_days(refreshed["of_fact"])) == (
        set(),
        {SPOILED},
    )
    assert status["fact"] == "warning"


def test_a_small_table_may_lose_a_tenth_of_its_rows_but_not_a_fifth(runs):
    _, (_, _, third, _), *_ = runs
    assert (third["shrunk"].status, third["trimmed"].status) == ("warn", "pass")


def test_a_check_costs_the_sum_of_its_queries(runs):
    project, (first, *_), *_ = runs
    stored = project.view("pillars_stored_results", "where bytes_billed > 0 order by run_at")
    costs = {row["check_name"]: (row["bytes_processed"], row["bytes_billed"]) for row in stored[:6]}
    queries = {name: first.stdout.count(f"billed to {name}") for name in costs}
    assert costs == {name: (count, 10 * count) for name, count in queries.items()}
    assert queries["orders"] > queries["fact_matches"] > 0
