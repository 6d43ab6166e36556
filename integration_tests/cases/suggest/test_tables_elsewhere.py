"""Tables that a package declares, and those that a DuckDB in memory keeps in files."""

import pytest
import yaml

ROWS = """select n as id, timestamp '2024-06-12 23:30' - to_hours(n) as paid_at, n / 7 as amount
    from range(1000) as r (n)"""


@pytest.mark.only("duckdb")
def test_a_packages_source_gets_proposals_and_an_external_model_is_read(new_project):
    project = new_project(vars={"pillars_as_of": "2024-06-13 09:00"})
    output = {"type": "duckdb", "path": ":memory:"}
    project.write("profiles.yml", {"shop": {"target": "dev", "outputs": {"dev": output}}})
    project.write("models/payments.sql", "{{ config(materialized='external') }}" + ROWS)
    table = {"name": "charges", "config": {"meta": {"external_location": "payments.parquet"}}}
    listing = {"sources": [{"name": "billing", "tables": [table]}]}
    packages = yaml.safe_load((project.folder / "packages.yml").read_text())["packages"]
    project.write("packages.yml", {"packages": [*packages, {"local": "billing"}]})
    project.write("dbt_packages/billing/dbt_project.yml", {"name": "billing"})
    project.write("dbt_packages/billing/models/sources.yml", listing)
    assert project.dbt("run", "--select", "payments").code == 0
    declared = project.folder / "dbt_packages/billing/models/sources.yml"
    before = declared.read_text()

    done = project.pillars("suggest", "source:billing", "payments", "--write")
    assert done.code == 0 and "left out" not in done.stdout, done.output
    assert done.stdout.count("+ pillars.table_anomalies (timestamp_column: paid_at)") == 2
    assert "Add these tests to models/sources.yml in that package" in done.stdout
    assert declared.read_text() == before
    assert "pillars.freshness" in (project.folder / "models/_models.yml").read_text()
