"""Private values and secrets go into every input. No output holds one, or a plain digest of one."""

import json
import re
from hashlib import md5

import pytest

from harness import planted, pull_requests, receivers
from pillars import Project
from pillars.dbt.artifacts.error_sentences import cause_in
from pillars.status.failing_rows import FailingRows

BY_GROUP = {"timestamp_column": "at", "partition_by": "diagnosis"}
MODELS = [name.partition(".")[0] for name in planted.FAILING_MODELS]


@pytest.fixture(scope="module")
def clinic(new_project):
    project = new_project()
    planted.plant(
        project,
        planted.check("gaps", **BY_GROUP),
        planted.check("freshness", sla="24 hours", **BY_GROUP),
        planted.check("reconciles", to="source('raw', 'raw_visits')", **BY_GROUP),
    )
    project.outputs, project.runs, log = {}, [], project.folder / "logs/dbt.log"
    # The first run has no key, the second makes its profiles under one, and the third recalls them.
    for number, command in enumerate(["build", "test", "test"]):
        run = project.dbt(command)
        project.runs.append(run)
        project.outputs[f"said {number}"] = str(re.findall("Pillars .*", log.read_text()))
        tests = {name: each.raw for name, each in run.results.items() if name not in MODELS}
        project.outputs[f"results {number}"] = json.dumps(tests)
        assert project.pillars("ingest").code == 0
        if command == "build":  # dbt itself prints the errors of the models
            log.unlink()
    project.outputs["log"] = log.read_text()
    with receivers.webhook() as hook:
        for command in [
            ["alert"],
            ["ack", "visits", "--note", "reloading with password=zqnote"],
            ["status"],
            ["status", "visits", "loader", *project.runs[0].results.keys() & MODELS],
            ["status", "--format", "json"],
            ["gate"],
            ["publish"],
            ["why"],
            ["report", "--output", "report.html"],
            ["ingest", "--history-file", "apart.duckdb"],
        ]:
            done = project.pillars(*command, env={"HOOK": f"http://{hook.address}/"})
            assert done.code == (command == ["gate"]), done.output
            project.outputs[" ".join(command)] = done.output
        project.alerts = hook.received
    shop = Project(project.folder, profiles_dir=project.folder)
    project.outputs["Python"] = repr([shop.why(), shop.explain(), shop.gate()])
    project.outputs["webhook"] = json.dumps(project.alerts)
    project.outputs["report"] = (project.folder / "report.html").read_text()
    project.outputs["file"] = (project.folder / "apart.duckdb").read_bytes().decode("latin-1")
    project.outputs |= diffs(project)
    return project


def diffs(project):
    """Of a pull request that drops most rows of one diagnosis, and changes every salary."""
    output = project.database.profile()
    outputs = {"dev": output, "ci": output | {"schema": f"{project.database.schema}_ci"}}
    project.write("profiles.yml", {"shop": {"target": "dev", "outputs": outputs}})
    pull_requests.keep_manifest(project)
    project.write(
        "models/visits.sql",
        'select "at", diagnosis, category, surname, account, salary + 1 as salary'
        " from {{ source('raw', 'raw_visits') }} where account <> 'north'",
    )
    assert project.dbt("run", "--target", "ci", "--select", "visits").code == 0
    command = ["diff", "visits", "--state", "prod", "--format"]
    assert "zq flu" in project.pillars(*command, "text", "--show-values").stdout
    return {form: project.pillars(*command, form).output for form in ("text", "markdown", "json")}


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


def test_a_group_or_a_value_that_gets_its_digest_is_no_news(clinic):
    rows = clinic.view("pillars_stored_incidents", "where asset_name = 'visits'")
    assert {row["revision"] for row in rows} == {0}


def test_a_group_of_an_unmarked_column_is_named_unless_it_is_a_person(clinic):
    first, second, third = (
        [g["partition_key"] for g in run["by_run"].findings] for run in clinic.runs
    )
    assert sorted(first) == ["#3", "north", "south"] and sorted(second) == sorted(third)
    [gap] = clinic.runs[2]["by_account"].failing
    assert sorted(third) == [gap["partition_key"], "north", "south"]
    newest = "where check_name = 'by_account' order by run_at desc limit 1"
    [result] = clinic.view("pillars_stored_results", newest)
    note = FailingRows.read(result["failing_rows"])
    rows = clinic.database.query(f"select account from {note.relation} where {note.partition[0]}")
    assert {row["account"] for row in rows} == {planted.ACCOUNTS[0]}


@pytest.mark.only("duckdb")
def test_a_models_own_error_keeps_the_words_of_its_code(clinic):
    rows = clinic.view("pillars_stored_results", "where outcome = 'failed'")
    assert {row["node_id"].split(".")[2]: cause_in(row["message"]) for row in rows}.items() >= {
        "guarded": "Invalid Input Error: unknown: *****",
        "asking": "unknown: *****",
        "raising": "ValueError: unknown: *****",
        "looking_up": "KeyError: '*****'",
    }.items()
