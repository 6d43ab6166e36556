"""Private values and secrets go into every input. No output holds one, or a plain digest of one."""

import json
import re
from hashlib import md5

import pytest

from harness import planted, receivers
from pillars.status.failing_rows import FailingRows

BY_GROUP = {"timestamp_column": "at", "partition_by": "diagnosis"}


@pytest.fixture(scope="module")
def clinic(new_project):
    project = new_project()
    planted.plant(
        project,
        planted.check("gaps", **BY_GROUP),
        planted.check("freshness", sla="24 hours", **BY_GROUP),
        planted.check("reconciles", to="source('raw', 'raw_visits')", **BY_GROUP),
    )
    project.outputs, project.runs = {}, []
    # The first run has no key, the second makes its profiles under one, and the third recalls them.
    for number, command in enumerate(["build", "test", "test"]):
        run = project.dbt(command)
        project.runs.append(run)
        tests = {name: each.raw for name, each in run.results.items() if name != "broken"}
        project.outputs[f"results {number}"] = json.dumps(tests)
        assert project.pillars("ingest").code == 0
    # dbt itself prints the database's error.
    log = (project.folder / "logs/dbt.log").read_text().splitlines()
    project.outputs["log"] = "\n".join(
        line for line in log if not re.search("INT32|integer:", line)
    )
    with receivers.webhook() as hook:
        for command in [
            ["alert"],
            ["ack", "visits", "--note", "reloading with password=zqnote"],
            ["status"],
            ["status", "visits", "loader", "broken"],
            ["status", "--format", "json"],
            ["gate"],
            ["why"],
            ["report", "--output", "report.html"],
        ]:
            done = project.pillars(*command, env={"HOOK": f"http://{hook.address}/"})
            assert done.code == (command == ["gate"]), done.output
            project.outputs[" ".join(command)] = done.output
        project.alerts = hook.received
    project.outputs["webhook"] = json.dumps(project.alerts)
    project.outputs["report"] = (project.folder / "report.html").read_text()
    return project


def test_no_output_and_nothing_stored_holds_a_planted_value(clinic):
    found = planted.leaks(clinic.outputs | planted.stored(clinic))
    assert not found, "\n".join(map(str, found.items()))
    assert planted.leaks({"a": "[zq flu]"}) and planted.leaks({"a": md5(b"zq flu").hexdigest()})


def test_the_key_is_nowhere_but_in_its_table(clinic):
    [row] = clinic.view("pillars_key")
    everything = clinic.outputs | planted.stored(clinic)
    assert [name for name, text in everything.items() if row["secret"] in text] == ["pillars_key"]


def test_the_faults_are_still_told(clinic):
    for name in ("table_anomalies", "volume_anomalies", "distribution_shift", "row_count", "gaps"):
        assert all(run[name].failing for run in clinic.runs), name
    assert "login refused: password=*****" in clinic.outputs["webhook"]
    [run] = clinic.view("pillars_pipeline_runs", "where pipeline_name = 'loader'")
    assert run["message"] == "login refused: password=*****"


def test_a_group_keeps_its_label_and_its_rows_can_be_found(clinic):
    labels = [run["row_count"].failing[0]["partition_key"] for run in clinic.runs]
    assert labels[0] == "#3" and labels[1] == labels[2] and len(labels[1]) == 13
    newest = "where check_name = 'row_count' order by run_at desc limit 1"
    [result] = clinic.view("pillars_stored_results", newest)
    rows = clinic.database.query(FailingRows.read(result["failing_rows"]).sql())
    assert {row["diagnosis"] for row in rows} == {planted.DIAGNOSES[0]}
