"""The self-test, and dialects that a project supplies."""

import re

import pytest
import yaml

from harness.descended_adapter import use_goose
from harness.project import REPOSITORY
from pillars.dbt import package
from pillars.history.writers import WRITERS

CHECKS = {path.stem for path in (REPOSITORY / "tests/generic").glob("*.sql")}
SELF_TEST = ("run-operation", "pillars.self_test")
DIALECT = """
{%% macro %s__pillars_dialect() %%}
    {{ return(dict(pillars.duckdb__pillars_dialect(), **%s)) }}
{%% endmacro %%}
"""
# A fragment that is wrong, and a check that must show it.
MISTAKES = {
    "gaps": {"to_local": "{0}"},
    "is_base64": {"matches_whole": "regexp_matches({0}, '{1}')"},
    "volume_anomalies": {"gather": "quantile_disc({0}, 0.5) over {1}"},
    "table_anomalies": {"row_hash": "1"},
}


def checks_that(word, run):
    return set(re.findall(rf"{word} +(\w+): ", run.output))


@pytest.mark.only("duckdb", "postgres", "spark", "databricks", "bigquery", "snowflake")
def test_every_check_holds_whatever_the_projects_settings(new_project):
    settings = {"pillars_timezone": "Asia/Kathmandu", "pillars_holidays": "2024-01-01..2024-12-31"}
    run = new_project().dbt(*SELF_TEST, pillars_as_of="2020-01-01", **settings)
    assert (run.code, checks_that("held", run)) == (0, CHECKS), run.output


@pytest.mark.only("duckdb")
def test_planted_mistakes_fail_it_and_nothing_is_written(new_project):
    project = new_project()
    fragments = {name: sql for mistake in MISTAKES.values() for name, sql in mistake.items()}
    project.write("macros/dialect.sql", DIALECT % ("duckdb", fragments))
    run = project.dbt(*SELF_TEST, "--args", {"only": [*MISTAKES, "row_count"]})
    assert (run.code, checks_that("FAILED", run)) == (1, set(MISTAKES)), run.output
    assert "held   row_count" in run.output
    assert "on duckdb: 2 of 6 held" in run.output
    assert project.database.query("select * from information_schema.tables") == []


@pytest.mark.only("duckdb")
def test_an_adapter_gets_its_projects_dialect_and_never_its_parents(new_project):
    project = new_project()
    run = use_goose(project)
    project.write("models/orders.sql", "select 1 as id")
    checked = {"name": "orders", "data_tests": [{"pillars.row_count": {"arguments": {"min": 2}}}]}
    project.write("models/schema.yml", {"models": [checked]})
    refused = run("dbt", "build").output
    assert "no SQL dialect for the adapter goose; add the macro goose__pillars_dialect" in refused
    assert "Found 1 model" in refused
    assert "OK created sql view model main.orders" in refused

    own = {"adapters": ["goose"], "grouped": "'just ' || {0}"}
    project.write("macros/dialect.sql", DIALECT % ("goose", own))
    assert "orders has just 1 row; expected at least 2" in run("dbt", "test").output


def test_each_dialect_has_a_writer_and_gets_the_views():
    enabled = yaml.safe_load((REPOSITORY / "dbt_project.yml").read_text())["models"]["pillars"]
    named = re.findall(r"'([a-z]+)'", enabled["+enabled"])
    assert package.adapters() == sorted(WRITERS) == sorted(named)
