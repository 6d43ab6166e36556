"""Tables that were replaced without a result that counts, from ingest to prune."""

import shutil
import time

import pytest

from harness.artifacts import Artifacts, result
from pillars import Project
from pillars.dbt.artifacts.rebuilds import FILE_CLOCK
from pillars.history import layout


def test_a_rebuild_still_outdates_a_pass_after_a_prune(new_project):
    project = new_project()
    shop = Artifacts(project.folder / "runs")
    orders, kept, broken = shop.model("orders"), shop.model("kept"), shop.model("broken")
    shop.test("unique", orders)
    shop.build("2024-03-01")
    shop.build("2024-03-02", {broken: "error"}, only=[orders], empty=True)
    shop.build("2024-03-03", {kept: result("success", "No-op")}, only=[orders], command="clone")
    shop.build("2024-03-04", only=[kept], sample={"start": "2024-03-01"})
    shop.ingest(project)

    def rebuilds():
        counted = f"load_id in (select load_id from {project.history_schema}.{layout.LOADS})"
        rows = project.view(layout.REBUILDS, f"where {counted} order by rebuilt_at")
        return [(row["asset_id"], row["reason"]) for row in rows]

    assert rebuilds() == [(orders, "empty"), (orders, "clone"), (kept, "sample")]
    done = project.pillars("prune", "--keep", "1 day")
    assert done.code == 0, done.output
    assert rebuilds() == []
    (check,) = Project(project.folder, profiles_dir=project.folder).explain("orders").checks
    assert (check["status"], "2024-03-03" in check["detail"]) == ("outdated", True)


@pytest.mark.only("duckdb")
@pytest.mark.parametrize("is_elsewhere", [False, True])
def test_a_run_whose_results_were_overwritten_outdates_the_passes_of_its_tables(
    new_project, is_elsewhere
):
    project = new_project(models={"pillars": {"+enabled": False}})
    output = project.database.profile()
    outputs = {"prod": output, "dev": output | {"schema": "dev"}}
    project.write("profiles.yml", {"shop": {"target": "prod", "outputs": outputs}})
    names = ["rebuilt", "built_in_dev", "tested"]
    for name in names:
        project.write(f"models/{name}.sql", "select 1 as id")
    columns = [{"name": "id", "data_tests": ["unique"]}]
    project.write("models/schema.yml", {"models": [{"name": n, "columns": columns} for n in names]})
    apart = ("--history-file", project.folder / "history.duckdb")
    project.dbt("build")
    project.pillars("ingest", *apart)

    project.dbt("run", "--select", "built_in_dev", "--target", "dev")
    project.dbt("run", "--select", "rebuilt")
    project.dbt("test", "--select", "tested")
    copy = shutil.copytree(project.folder / "target", project.folder / "copy")
    if is_elsewhere:  # where only the artifacts and the log were sent
        shutil.rmtree(copy / "run")
        shutil.rmtree(project.folder / "target" / "run")
        shutil.move(project.folder / "logs" / "dbt.log", copy)
    assert "that built rebuilt were overwritten" in project.pillars("ingest", copy, *apart).stderr
    assert "overwritten" not in project.pillars("ingest", *apart).stderr
    status = Project(project.folder, history_file=apart[1]).status()
    assert {row["asset_name"]: row["data_contract_status"] for row in status} == {
        "rebuilt": "unknown",
        "built_in_dev": "certified",
        "tested": "certified",
    }


@pytest.fixture
def small_shop(new_project):
    """A source with a test and a check, and a model that has none."""
    project = new_project(models={"pillars": {"+enabled": False}})
    project.database.query("create schema raw")
    project.database.query("create table raw.feed as select 1 as id, now() as loaded_at")
    tests = [{"unique": {"arguments": {"column_name": "id"}}}, "pillars.row_count"]
    config = dict.fromkeys(["event_time", "loaded_at_field"], "loaded_at")
    config["freshness"] = {"error_after": {"count": 1, "period": "day"}}
    table = {"name": "feed", "config": config, "data_tests": tests}
    project.write("models/schema.yml", {"sources": [{"name": "raw", "tables": [table]}]})
    project.write("models/orders.sql", "select * from {{ source('raw', 'feed') }}")
    project.history = project.folder / "history.duckdb"
    project.ingest_apart = lambda: project.pillars("ingest", "--history-file", project.history)
    return project


def statuses_of_feed(project):
    checks = Project(project.folder, history_file=project.history).explain("raw.feed").checks
    return [check["status"] for check in checks if check["test_name"] != "source_freshness"]


@pytest.mark.only("duckdb")
@pytest.mark.parametrize(("is_v2", "then"), [(False, ["docs", "generate"]), (True, ["run"])])
def test_a_test_whose_result_was_overwritten_outdates_its_pass(small_shop, is_v2, then):
    small_shop.uses_dbt_v2 = is_v2
    for command in (["build"], ["build", "--empty"], ["run"]):
        small_shop.dbt(*command)
        assert "overwritten" not in small_shop.ingest_apart().stderr
    assert statuses_of_feed(small_shop) == ["pass", "pass"]

    small_shop.dbt("test")
    small_shop.dbt(*then)
    assert "that tested raw.feed were overwritten" in small_shop.ingest_apart().stderr
    assert "overwritten" not in small_shop.ingest_apart().stderr
    assert statuses_of_feed(small_shop) == ["outdated", "outdated"]


@pytest.mark.only("duckdb")
def test_a_trial_of_dbt_v2_is_no_real_run(small_shop):
    small_shop.uses_dbt_v2 = True
    small_shop.dbt("build")
    assert "not a real run" not in small_shop.ingest_apart().stderr
    for selection in ([], ["--select", "test_name:row_count"]):
        for flag, *value in (["--empty"], ["--sample", "3 days"]):
            small_shop.dbt("build", flag, *value, *selection)
            assert f"`dbt build {flag}` is not a real run" in small_shop.ingest_apart().stderr
    small_shop.dbt("run")
    assert "overwritten" not in small_shop.ingest_apart().stderr


@pytest.mark.only("duckdb")
def test_a_build_of_dbt_v2_that_lost_its_manifest_makes_nothing_green(small_shop):
    small_shop.uses_dbt_v2 = True
    tests = [{"not_null": {"arguments": {"column_name": "id"}}}]
    small_shop.write("models/orders.yml", {"models": [{"name": "orders", "data_tests": tests}]})

    def status_after(*commands):
        for command in commands:
            small_shop.dbt(*command.split())
        small_shop.ingest_apart()
        [row] = Project(small_shop.folder, history_file=small_shop.history).status("orders")
        return row["data_contract_status"]

    assert status_after("source freshness", "build") == "certified"
    assert status_after("build --empty", "parse") == "unknown"


@pytest.mark.only("duckdb")
def test_a_copied_folder_is_not_taken_for_a_killed_run(small_shop):
    small_shop.dbt("build")
    small_shop.ingest_apart()
    small_shop.dbt("test")
    time.sleep(FILE_CLOCK.total_seconds())
    copy = small_shop.folder / "copy"
    shutil.copytree(small_shop.folder / "target", copy, copy_function=shutil.copy)
    shutil.rmtree(small_shop.folder / "target")
    done = small_shop.pillars("ingest", copy, "--history-file", small_shop.history)
    assert (done.code, "without a result" in done.output) == (0, False), done.output


@pytest.mark.only("duckdb")
def test_another_targets_freshness_is_not_stored_once_its_manifest_is_gone(small_shop):
    output = small_shop.database.profile()
    outputs = {"prod": output, "dev": output | {"schema": "dev"}}
    small_shop.write("profiles.yml", {"shop": {"target": "prod", "outputs": outputs}})
    small_shop.dbt("source", "freshness", "--target", "dev")
    small_shop.dbt("build")
    alone = shutil.copy(small_shop.folder / "target" / "sources.json", small_shop.folder)
    for paths, code in (([alone], 2), ([], 0)):
        done = small_shop.pillars("ingest", *paths)
        assert (done.code, "from the dbt target 'dev'" in done.stderr) == (code, True), done.output
    shutil.rmtree(small_shop.folder / "logs")
    for paths, code in (([alone], 2), ([], 0)):
        done = small_shop.pillars("ingest", *paths)
        assert (done.code, "not say which target" in done.stderr) == (code, True), done.output
    assert small_shop.view(layout.LOADS, "where kind = 'sources'") == []
    assert small_shop.pillars("ingest", alone, "--target", "prod").code == 0
