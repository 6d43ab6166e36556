"""Each warehouse reads the key in a subquery, wherever a check hides a value."""

import json

import pytest

from harness import planted

BY_GROUP = {"timestamp_column": "seen_at", "partition_by": "diagnosis"}


@pytest.mark.only("trino", "spark", "bigquery", "snowflake")
def test_groups_are_numbered_without_a_key_and_have_digests_with_one(new_project):
    project = new_project()
    columns = {"seen_at": "timestamp", "diagnosis": "text"}
    project.database.create_table("visits", columns, [row[:2] for row in planted.visits()][::8])
    checks = [
        planted.check("table_anomalies", timestamp_column="seen_at"),
        planted.check("gaps", **BY_GROUP),
        planted.check("freshness", sla="2 days", **BY_GROUP),
        planted.check("row_count", min=235, partition_by="diagnosis"),
        planted.check("not_empty", column_name="seen_at", partition_by="diagnosis"),
    ]
    table = {"name": "visits", "data_tests": checks, "config": {"tags": ["hipaa"]}}
    source = {"name": "raw", "schema": project.database.schema, "tables": [table]}
    project.write("models/raw.yml", {"sources": [source]})
    for selector, label in [("row_count", "#3"), ("source:raw", "#3fa2c91b07de")]:
        run = project.dbt("test", "--select", selector)
        payloads = {name: json.dumps(result.payload) for name, result in run.results.items()}
        assert planted.leaks(payloads) == {}
        assert {len(each["partition_key"]) for each in run["row_count"].failing} == {len(label)}
        if label == "#3":
            assert project.pillars("ingest").code == 0
    assert len(payloads) == len(checks)
