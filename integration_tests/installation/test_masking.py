"""What an earlier release stored of private values is masked, and its findings go on."""

import json
import re

import pytest

from harness import planted, receivers
from harness.project import REPOSITORY
from harness.recorded import Release


@pytest.mark.only("duckdb")
@pytest.mark.parametrize("version", ["0.2.0", "0.3.0"])
def test_an_upgrade_masks_history_and_still_recognises_its_values(new_project, tmp_path, version):
    project, release = new_project(), Release(version, tmp_path)
    highest = {"column_name": "salary", "metrics": ["max", "min"], "timestamp_column": "at"}
    whole = planted.check("table_anomalies", "whole_table")
    planted.plant(project, planted.check("metric_anomalies", **highest), whole)
    package = project.folder / "dbt_packages" / "pillars"
    package.unlink()
    package.symlink_to(release.folder)
    project.dbt("build")
    with receivers.webhook() as hook:
        route = {"HOOK": f"http://{hook.address}/"}
        for command in (["ingest"], ["alert"], ["ack", "visits", "--note", "password=zqnote"]):
            done = release.pillars(project.folder, *command, **route)
            assert done.returncode == 0, done.stdout + done.stderr
        assert "pillars_stored_findings" in planted.leaks(planted.stored(project))
        file, later = tmp_path / "history.duckdb", tmp_path / "later.duckdb"
        assert release.pillars(project.folder, "ingest", "--history-file", file).returncode == 0
        assert b"zq hiv" in file.read_bytes()

        package.unlink()
        package.symlink_to(REPOSITORY)
        status = project.pillars("status", "visits")
        assert status.code == 0, status.output
        # In a file, no byte is left either. Nor is one stored when that run is ingested only now.
        for command, path in [("status", file), ("ingest", later)]:
            assert (done := project.pillars(command, "--history-file", path)).code == 0, done.output
            assert "visits" in project.pillars("status", "--history-file", path).stdout
            assert not re.search(b"zq hiv|zq new|zq@|987,650,00", path.read_bytes()), command
        project.dbt("run", "--select", "package:pillars")
        assert planted.leaks(planted.stored(project) | {"status": status.output}) == {}
        records = project.view("pillars_stored_results", "where baseline like '%witnesses%'")
        # Only the sums of `salary` have ten digits.
        assert records or version == "0.2.0"
        assert not re.search(r"\d{10} \d{10}", str([row["baseline"] for row in records]))
        findings = project.view("pillars_stored_findings", "where status = 'fail'")
        assert any("has category = ***** in 50% of rows" in row["detail"] for row in findings)

        hook.received.clear()
        run = project.dbt("test", "--exclude", "metric_anomalies")
        [lost] = run["volume_anomalies"].failing
        assert lost["partition_key"] in {row["partition_key"] for row in findings}
        assert not [each for each in run["table_anomalies"].failing if not each["period_start"]]
        for command in ("ingest", "alert"):
            assert project.pillars(command, env=route).code == 0
    assert [each["title"] for each in hook.received if each["asset_name"] == "visits"] == []
    if version == "0.3.0":  # 0.2 did not store which values a finding was about
        results = project.view("pillars_stored_results", "where check_name = 'table_anomalies'")
        old, new = ({f["subject"] for f in json.loads(row["bad_findings"])} for row in results)
        assert old == new and len(old) == 2
