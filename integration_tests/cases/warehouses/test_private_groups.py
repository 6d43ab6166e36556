"""Each warehouse reads the key in a subquery, wherever a check hides a value."""

import json

import pytest

from harness import planted
from pillars.dbt.options import DbtOptions
from pillars.history import open_history
from pillars.history.layout import LOADS
from pillars.history.migration import migrate_if_due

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
        planted.check("volume_anomalies", **BY_GROUP),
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


@pytest.mark.only("spark")
def test_an_upgrade_masks_parquet_tables_also_after_a_kill(new_project):
    project = new_project()
    options = DbtOptions(project.folder, project.folder, history_schema=project.history_schema)
    marker = {"load_id": "a", "format_version": 2, "kind": "crash", "message": "password=zq"}
    with open_history(options, may_create=True) as history:
        history.prepare_tables()
        history.append(LOADS, [marker, marker | {"load_id": "b", "message": "no space"}])
        loads, execute = history.relation(LOADS), history.execute

        def killed_in_overwrite(sql):
            if sql.startswith("insert overwrite") and LOADS in sql:
                execute(f"truncate table {loads}")
                raise KeyboardInterrupt
            execute(sql)

        history.execute = killed_in_overwrite
        with pytest.raises(KeyboardInterrupt):
            migrate_if_due(history)
        history.execute = execute
        migrate_if_due(history)
        rows = history.rows(f"select message from {loads} where kind = 'crash' order by load_id")
        assert [row["message"] for row in rows] == ["password=*****", "no space"]
        assert not [name for name in history.writer.tables(history.location) if "__" in name]
