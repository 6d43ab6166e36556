"""History in a file or in another output gives the same answers, and never another history's."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone

import duckdb
import pytest
import yaml

from harness import processes
from harness.artifacts import Artifacts
from harness.recorded import MAIN_RELEASE, RECORDED
from pillars import PillarsError, Project
from pillars.dbt import models
from pillars.history import variables

FILE = ("--history-file", "history.duckdb")
SNOWFLAKE = {"type": "snowflake", "account": "none", "database": "DW", "schema": "PROD"}


def ago(hours):
    return datetime.now(timezone.utc).replace(tzinfo=None) - timedelta(hours=hours)


def shop_in(folder, project="shop", schema="PROD"):
    shop = Artifacts(folder / "runs", project, schema)
    shop.unique = shop.test("unique", shop.model("orders", database="DW"), column_name="id")
    return shop


def refusal(call, *arguments, **named):
    with pytest.raises(PillarsError) as raised:
        call(*arguments, **named)
    return str(raised.value)


def on_file(path, statement):
    with duckdb.connect(path) as connection:
        return connection.execute(statement).fetchall()


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty folder to work in."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def failing_history(tmp_path_factory):
    folder = tmp_path_factory.mktemp("apart")
    shop = shop_in(folder)
    run = shop.build(ago(5), {shop.unique: "fail"}, target="prod")
    assert processes.run("pillars", ["ingest", run, *FILE], folder).code == 0
    return folder / FILE[1]


@pytest.fixture
def history(here, failing_history):
    """One in which a test of prod's `orders` has failed. The copy's name is not the original's."""
    return Project(history_file=shutil.copy(failing_history, here / "pillars.duckdb"))


def test_every_command_works_in_an_empty_folder_on_artifacts_alone(here):
    def pillars(*arguments):
        return processes.run("pillars", arguments, here, {"PILLARS_HISTORY_FILE": FILE[1]})

    runs = ["build_test_fails.json.gz", "source_freshness_mixed.json.gz"]
    ingested = pillars("ingest", *(MAIN_RELEASE / name for name in runs))
    assert (ingested.code, ingested.stderr) == (0, "Started a new history in history.duckdb.\n")
    gate = pillars("gate", "stg_orders")
    assert (gate.code, "found 1 failing row" in gate.stdout) == (1, True)

    shop = Project(history_file=FILE[1])
    status = {row["asset_name"]: row for row in shop.status()}
    assert status["stg_orders"]["data_contract_status"] == "blocked"
    assert "stale" in {row["freshness_status"] for row in status.values()}
    titles = []
    shop.alert(dry_run=True, on_message=lambda route, message: titles.append(message.title))
    assert any("stg_orders" in title for title in titles)
    assert shop.ack("stg_orders", by="ana").decided_by == "ana"
    assert shop.report().assets == len(status)
    assert shop.prune("3650 days").results == 0
    assert "needs history inside the warehouse" in refusal(shop.publish)
    assert {path.name for path in here.iterdir()} == {"history.duckdb", "pillars-report.html"}


def test_a_wrong_path_is_never_a_pass_and_is_left_as_it_was(here):
    run = shop_in(here).build(ago(1))
    (here / "notes.json").write_text('{"asset_name": "orders"}')
    on_file("warehouse.duckdb", "create table orders as select 1 as id")
    on_file("empty.duckdb", "select 1")
    for path, reason in {
        "runs": "is a folder",
        "notes.json": "not a valid DuckDB database",
        "warehouse.duckdb": "not a history file",
    }.items():
        assert reason in refusal(Project(history_file=path).gate)
        assert reason in refusal(Project(history_file=path).ingest, run)
    for path in ("histroy.duckdb", ":memory:"):
        assert "There is no history file" in refusal(Project(history_file=path).gate)
    assert "There is no history in" in refusal(
        Project(history_file="empty.duckdb").alert, dry_run=True
    )
    assert "There is no folder" in refusal(Project(history_file="lost/h.duckdb").ingest, run)
    assert "either" in refusal(Project(history_file="h.duckdb", history_target="other").gate)

    assert on_file("warehouse.duckdb", "show tables") == [("orders",)]
    made = {"runs", "notes.json", "warehouse.duckdb", "empty.duckdb"}
    assert {path.name for path in here.iterdir()} == made


def test_a_pass_from_another_project_or_environment_ends_no_failure(here, history):
    other, dev = shop_in(here, project="bank"), shop_in(here, schema="DEV_ANA")
    assert "from the project 'bank', not from 'shop'" in refusal(
        history.ingest, other.build(ago(4))
    )
    in_dev = dev.build(ago(4))
    assert "such as DW.DEV_ANA, but this history's models are in DW.PROD" in refusal(
        history.ingest, in_dev
    )
    without_the_test = shop_in(here)
    del without_the_test.nodes[without_the_test.unique]
    staging = without_the_test.build(ago(4), target="staging")
    assert "target 'staging', but this history is that of 'prod'" in refusal(
        history.ingest, staging
    )
    as_staging = Project(history_file="pillars.duckdb", target="staging")
    assert "that of 'prod'" in refusal(as_staging.ingest, without_the_test.parse(ago(4)))
    built = {"status": "success", "execution_time": 1, "relation_name": "`DW`.`DEV_ANA`.`orders`"}
    for bare, reason in [
        (other.build(ago(3)), "from the project 'bank'"),
        (dev.build(ago(3), {"model.shop.orders": built}), "such as DW.DEV_ANA"),
    ]:
        (bare / "manifest.json").unlink()
        assert reason in refusal(history.ingest, bare)
    assert not history.gate().passed

    assert "not of 'dev'" in refusal(Project(history_file="pillars.duckdb", target="dev").gate)
    (here / "dbt_project.yml").write_text("name: bank")
    assert "belongs to the project 'shop', not 'bank'" in refusal(history.gate)
    (here / "dbt_project.yml").unlink()

    history.ingest(in_dev, moved=True)
    history.ingest(dev.build(ago(2), target="renamed"))
    assert history.gate().passed


def test_a_run_that_names_no_target_is_of_the_default_one(here):
    (here / "dbt_project.yml").write_text("{name: shop, profile: shop}")
    (here / "profiles.yml").write_text("shop: {target: prod}")
    shop, history = shop_in(here), Project(history_file=FILE[1])
    history.ingest(shop.build(ago(3), {shop.unique: "fail"}, profiles_dir=str(here)))
    in_a_copy = shop.build(ago(2), target="dev")
    assert "this history is that of 'prod'" in refusal(history.ingest, in_a_copy)
    history.ingest(shop.build(ago(1), target="prod"))
    assert history.gate().passed


def test_a_failed_test_without_its_manifest_fails_the_gate(here):
    shop, history = shop_in(here), Project(history_file=FILE[1])
    bare = shop.build(ago(2), {shop.unique: "fail"})
    (bare / "manifest.json").unlink()
    history.ingest(bare)
    (objection,) = history.gate().failures
    assert "no manifest says which table" in objection.facts["why"]
    history.ingest(shop.build(ago(1)))
    assert history.gate().passed


def test_the_views_take_the_projects_vars_and_keep_them_without_it(here, history, capsys):
    def contract():
        return history.status("raw.payments")[0]["data_contract_status"]

    shop = shop_in(here)
    shop.test("not_null", shop.source("raw.payments"), column_name="id")
    run = shop.build(ago(3))
    written = {
        "pillars": {"pillars_max_check_age": "{{ env_var('UNSET_AGE', '2 hours') }}"},
        "pillars_run_log": "{{ source('ops', 'runs') }}",
        "pillars_timezone": "australia/sydney",
        "pillars_holidays": [ago(0).date()],
    }
    (here / "dbt_project.yml").write_text(yaml.safe_dump({"name": "shop", "vars": written}))
    history.ingest(run)
    (here / "dbt_project.yml").unlink()
    assert contract() == "unknown"
    assert "nothing in pillars_run_log is monitored" in capsys.readouterr().err

    mistaken = Project(history_file="pillars.duckdb", vars={"pillars_timezone": "Mars/Olympus"})
    assert "The var pillars_timezone: 'Mars/Olympus' is not" in refusal(mistaken.ingest, run)

    history.ingest(shop.build(ago(2.5), vars={"pillars_as_of": f"{ago(2):%Y-%m-%d %H:%M}"}))
    assert contract() == "certified"
    history.ingest(shop.build(ago(2.4)))
    assert contract() == "unknown"


def test_history_remembers_every_var_that_the_models_read():
    asked = set()

    class Watched(dict):
        def get(self, name, default=None):
            asked.add(name)
            return default

    compiler = models.Compiler(models.Home("db", "main", str), "duckdb", Watched(), list, {})
    for name in [*models.model_names()]:
        compiler.model(name)
    asked.remove("_pillars_unmasked")  # set by Pillars itself, for one command
    assert asked and asked <= set(variables.REMEMBERED)


def test_the_first_command_after_an_upgrade_builds_the_views_again(history, monkeypatch):
    (before,) = history.incidents()
    for statement in (
        "create or replace view pillars_asset_status as select 1 as of_an_earlier_release",
        "create view int_pillars__retired as select 1",
        "alter table pillars_stored_nodes drop column quality_owner",
    ):
        on_file("pillars.duckdb", statement)
    monkeypatch.setattr(models, "fingerprint", lambda: "of a later release")
    assert not history.gate().passed
    assert history.incidents()[0]["incident_id"] == before["incident_id"]
    assert on_file("pillars.duckdb", "select asset_name from pillars_asset_status") == [("orders",)]
    assert ("int_pillars__retired",) not in on_file("pillars.duckdb", "show tables")


def test_commands_take_turns_and_say_when_the_file_stays_locked(here):
    shop = shop_in(here)
    runs = [shop.build(ago(2)), shop.build(ago(1), {shop.unique: "fail"})]
    with ThreadPoolExecutor() as pool:
        done = pool.map(lambda run: processes.run("pillars", ["ingest", run, *FILE], here), runs)
        assert [each.code for each in done] == [0, 0]
    assert on_file(FILE[1], "select count(*) from pillars_history") == [(4,)]
    with duckdb.connect(FILE[1]):
        locked = processes.run("pillars", ["gate", *FILE], here, {"PILLARS_LOCK_WAIT": "1 second"})
    assert (locked.code, "Another process still holds" in locked.stderr) == (2, True)


def test_run_wraps_a_dbt_whose_adapter_is_not_installed(here):
    (here / "dbt_project.yml").write_text("{name: shop, profile: shop}")
    (here / "profiles.yml").write_text(
        json.dumps({"shop": {"target": "prod", "outputs": {"prod": SNOWFLAKE}}})
    )
    (here / "target").mkdir()
    v2 = RECORDED / "dbt-2.0.0a4"
    (here / "dbt").write_text(f"""#!/bin/sh
        test "$PILLARS_HISTORY_FILE" = history.duckdb || exit 9
        test "$2" = --crash && exit 2
        gzip -dc {v2}/manifest.json.gz > target/manifest.json
        gzip -dc {v2}/build_no_driver.json.gz > target/run_results.json
        exit 1""")
    (here / "dbt").chmod(0o755)

    assert "with --history-file" in processes.run("pillars", ["status"], here).stderr
    built = processes.run("pillars", ["run", *FILE, "--", "./dbt", "build"], here)
    assert (built.code, "Ingested 2 files into history.duckdb" in built.stderr) == (1, True)
    shop = Project(history_file=FILE[1])
    assert "failed" in shop.status().columns["pipeline_health"]
    crashed = processes.run("pillars", ["run", *FILE, "--", "./dbt", "build", "--crash"], here)
    assert (crashed.code, shop.gate().crash["exit_code"]) == (2, 2)


def test_reading_a_file_imports_no_dbt(history):
    code = "import sys, pillars; pillars.Project(history_file='pillars.duckdb').gate(); "
    code += "print(*sys.modules)"
    assert "dbt" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


@pytest.mark.only("duckdb", "postgres")
def test_another_output_gets_the_views_that_dbt_would_build(new_project):
    project = new_project(
        vars={"pillars_timezone": "Asia/Tokyo", "pillars_max_check_age": "3 days"}
    )
    own = project.database.profile()
    outputs = {"dev": own, "prod": SNOWFLAKE, "monitoring": own | {"schema": "apart"}}
    project.write("profiles.yml", {"shop": {"target": "dev", "outputs": outputs}})
    project.write("models/orders.sql", "select 1 as id")
    hook = "{{ config(pre_hook=\"{{ pillars.require_healthy(ref('orders')) }}\") }}"
    project.write("models/revenue.sql", hook + "select * from {{ ref('orders') }}")
    built = project.dbt("run", env={"PILLARS_HISTORY_TARGET": "monitoring"})
    assert "require_healthy needs history inside the warehouse" in built["revenue"].message

    shop = shop_in(project.folder)
    run = shop.build(ago(1), {shop.unique: "fail"})
    options = {"profiles_dir": project.folder, "target": "prod"}
    assert "a target's own runs" in refusal(
        Project(project.folder, history_target="dev", **options).ingest, run
    )
    Project(project.folder, history_target="monitoring", **options).ingest(run)
    as_its_own = Project(project.folder, profiles_dir=project.folder, target="monitoring")
    assert "another target's, kept apart" in refusal(as_its_own.ingest, run)
    elsewhere = ["--history-target", "monitoring", "--profile", "shop", "--profiles-dir"]
    gate = processes.run("pillars", ["gate", *elsewhere, project.folder], project.folder.parent)
    assert (gate.code, "unique on id" in gate.stdout) == (1, True)

    def views(schema):
        rows = project.database.query(
            f"select * from information_schema.columns where table_schema = '{schema}'"
        )
        return {
            (row["table_name"], row["column_name"], row["data_type"])
            for row in rows
            if row["table_name"] in models.model_names()
        }

    ours = views("apart_pillars")
    assert {view for view, _, _ in ours} == set(models.model_names())
    assert ours == views(project.history_schema)
    assert project.database.query("select state from apart_pillars.pillars_open_incidents") == [
        {"state": "failed"}
    ]


def test_a_first_ingest_that_meets_a_full_disk_leaves_nothing_that_the_next_refuses(here):
    run = shop_in(here).build(ago(1))
    limited = f"ulimit -f 4; exec pillars ingest {run} {' '.join(FILE)}"
    assert subprocess.run(["sh", "-c", limited], env=processes.environment()).returncode != 0
    history = Project(history_file=FILE[1])
    assert history.ingest(run).loaded == 2


def test_the_first_status_of_a_project_without_tests_says_what_to_do(here):
    shop = Artifacts(here / "runs")
    shop.model("orders")
    Project(history_file=FILE[1]).ingest(shop.build(ago(1)))
    assert (
        "`pillars suggest --write` adds" in processes.run("pillars", ["status", *FILE], here).stdout
    )
