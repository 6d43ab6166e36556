"""`pillars ingest` on real artifacts of many dbt releases, and on bad input."""

import gzip
import json
import shutil

import pytest

from harness.artifacts import Artifacts, result
from harness.recorded import RECORDED
from harness.servers import free_port
from pillars.history import layout

RUN = "run"  # stands for a sound run's folder
RELEASES = sorted(RECORDED.glob("dbt-*"))
AWKWARD = 'it\'s "x" \\n \\ \\. %s %(a)s ? $$ {{ x }} {% no %} ; -- \t \u2028 größer 🚫\nnext line'


def everything(project):
    return {table: sorted(map(repr, project.view(table))) for table in layout.tables()}


def assert_refused(done, cause):
    assert done.code == 2, done.output
    (sentence,) = done.stderr.splitlines()
    assert cause in sentence


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """Some years older, since what is dated ahead of this machine's clock is refused."""
    folder = tmp_path_factory.mktemp("archive")
    for file in (path for release in RELEASES for path in release.iterdir()):
        copy = folder / file.relative_to(RECORDED)
        copy.parent.mkdir(exist_ok=True)
        content = gzip.decompress(file.read_bytes()).replace(b"2026-12-", b"2023-12-")
        copy.write_bytes(gzip.compress(content, compresslevel=1))
    return folder


@pytest.fixture(scope="module")
def backfilled(new_project, archive):
    project = new_project()
    return project, project.pillars("ingest", archive, env={"CI_JOB_URL": "https://ci.example/1"})


def test_every_recorded_file_is_loaded_or_skipped_with_a_reason(backfilled):
    project, done = backfilled
    files = [path for release in RELEASES for path in release.iterdir()]
    assert done.code == 0, done.output
    assert done.stderr.count("is not a real run") == 9
    loads = project.view(layout.LOADS)
    assert sum(load["kind"] != "rebuilds" for load in loads) == len(files) - 9
    assert {row["reason"] for row in project.view(layout.REBUILDS)} == {
        "empty"
    }  # the clone did nothing
    assert len(project.view(layout.RESULTS)) == sum(load["result_count"] or 0 for load in loads)


def test_a_backfill_does_not_claim_this_jobs_url(backfilled):
    assert {load["run_url"] for load in backfilled[0].view(layout.LOADS)} == {None}


def test_no_secret_or_local_path_is_stored(backfilled):
    stored = str(everything(backfilled[0]))
    assert "nightly-build" in stored
    assert "FAKE-" not in stored
    assert "/srv/shop" not in stored


def test_ingesting_twice_changes_nothing(backfilled, archive):
    project, _ = backfilled
    before = everything(project)
    done = project.pillars("ingest", archive)
    assert (done.code, "already ingested" in done.stdout) == (0, True)
    assert everything(project) == before


@pytest.fixture
def project(new_project):
    return new_project()


@pytest.mark.parametrize("copies", [1, 30], ids=["few-rows", "bulk"])
def test_messages_are_stored_as_written(project, tmp_path, copies):
    shop = Artifacts(tmp_path)
    messages = [AWKWARD] * copies + [
        "a\0b \x1b[31mred\x1b[0m \ud800",
        "start" + "é" * 200_000 + "end",
    ]
    models = [shop.model(f"m{copies}_{number:02}") for number in range(len(messages))]
    shop.build(
        "2024-03-01",
        {model: result("error", message) for model, message in zip(models, messages, strict=True)},
    )
    shop.ingest(project, "--run-url", "https://ci.example/7")
    rows = project.view(
        layout.RESULTS, f"where node_id like 'model.shop.m{copies}%' order by node_id"
    )
    *awkward, coloured, long = (row["message"] for row in rows)
    assert awkward == [AWKWARD] * copies
    assert coloured == "ab red "
    assert len(long) <= 8000
    assert (long[:5], "[truncated" in long, long[-3:]) == ("start", True, "end")
    assert {row["run_url"] for row in rows} == {"https://ci.example/7"}


def test_one_bad_file_does_not_stop_the_others(project, tmp_path):
    shop = Artifacts(tmp_path)
    shop.model("survivor")
    cut, _ = (shop.build(f"2024-03-0{day}") / "run_results.json" for day in (2, 3))
    whole = cut.read_text()
    cut.write_text(whole[:-20])
    assert_refused(project.pillars("ingest", tmp_path), f"{cut} is cut off")
    assert len(project.view(layout.RESULTS, "where node_id = 'model.shop.survivor'")) == 1
    cut.write_text(whole)
    shop.ingest(project)
    assert len(project.view(layout.RESULTS, "where node_id = 'model.shop.survivor'")) == 2


def test_results_without_a_manifest_are_credited_from_history(project, tmp_path):
    shop = Artifacts(tmp_path)
    orders = shop.model("known")
    test = shop.test("pillars.gaps", orders, severity="warn")
    shop.parse("2024-04-01")
    shop.ingest(project)
    shop.model("unheard_of")
    (shop.build("2024-04-02", {test: "error"}) / "manifest.json").unlink()
    shop.ingest(project)
    (row,) = project.view(layout.RESULTS, f"where node_id = '{test}'")
    assert (row["asset_id"], row["pillar"], row["severity"]) == (orders, "freshness", "warn")
    (node,) = project.view(layout.NODES, "where name = 'unheard_of'")
    assert not node["is_removed"]


def test_results_wait_for_a_broken_manifest_rather_than_lose_their_tables(project, tmp_path):
    shop = Artifacts(tmp_path)
    test = shop.test("unique", shop.model("patient"))
    manifest = shop.build("2024-05-01") / "manifest.json"
    whole = manifest.read_text()
    manifest.write_text(whole[:-20])
    refused = project.pillars("ingest", tmp_path)
    assert (refused.code, f"{manifest} is cut off" in refused.stderr) == (2, True), refused.output
    manifest.write_text(whole)
    shop.ingest(project)
    (row,) = project.view(layout.RESULTS, f"where node_id = '{test}'")
    assert row["asset_id"] == "model.shop.patient"


def test_another_projects_artifacts_are_refused(project, tmp_path):
    own, other = Artifacts(tmp_path / "own"), Artifacts(tmp_path / "other", project="bank")
    own.parse("2024-01-01")
    own.ingest(project)
    other.model("accounts")
    folder = other.build("2024-06-01")
    assert_refused(project.pillars("ingest", folder), "'bank'")
    assert_refused(
        project.pillars("ingest", folder, "--history-schema", project.history_schema), "'bank'"
    )
    (folder / "manifest.json").unlink()
    assert_refused(project.pillars("ingest", folder), "'bank'")
    assert project.view(layout.RESULTS, "where node_id = 'model.bank.accounts'") == []


@pytest.mark.only("duckdb")
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "run `dbt build` first"),
        (["nowhere"], "nowhere does not exist"),
        (["profiles.yml"], "not valid JSON"),
        (["dbt_packages"], "no dbt artifacts"),
        ([RUN, "--target", "prod"], "does not have a target named 'prod'"),
        (
            [RUN, "--profile", "bank"],
            "Could not find profile named 'bank'",
        ),
        ([RUN, "--profiles-dir", "nowhere"], "--profiles-dir"),
        ([RUN, "--project-dir", "nowhere"], "no dbt_project.yml"),
    ],
)
def test_a_wrong_argument_gets_one_sentence(project, tmp_path, arguments, cause):
    arguments = [Artifacts(tmp_path).build("2024-03-01") if at == RUN else at for at in arguments]
    assert_refused(project.pillars("ingest", *arguments), cause)


def with_output(project, folder, output):
    profile = {"shop": {"target": "dev", "outputs": {"dev": output}}}
    (folder / "profiles.yml").write_text(output if isinstance(output, str) else json.dumps(profile))
    return project.pillars(
        "ingest", Artifacts(folder).build("2024-03-01"), env={"DBT_PROFILES_DIR": str(folder)}
    )


@pytest.mark.only("duckdb")
@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ({"type": "redshift"}, "spark, trino, but this profile uses redshift"),
        ({"type": "snowflake"}, "pip install 'dbt-pillars[snowflake]', or keep history apart"),
        ({"type": "duckdb"}, "in memory"),
        ({"type": "duckdb", "path": "{{ env_var('NOT_SET') }}"}, "NOT_SET"),
        ({"type": "postgres", "password": "hunter2"}, "required"),
        ("shop:\n  password: hunter2\n   oops: [", "not valid YAML"),
    ],
)
def test_a_wrong_profile_gets_one_sentence(project, tmp_path, output, cause):
    done = with_output(project, tmp_path, output)
    assert_refused(done, cause)
    assert "hunter2" not in done.output


def test_an_unreachable_database_gets_one_sentence(project, tmp_path):
    is_file = project.database.kind == "duckdb"
    wrong = (
        {"path": str(tmp_path / "gone" / "a.duckdb")}
        if is_file
        else {"port": free_port(), "retries": 1}
    )
    assert_refused(
        with_output(project, tmp_path, project.database.profile() | wrong), "Cannot connect"
    )


@pytest.mark.only("duckdb")
def test_a_relative_duckdb_path_means_what_it_means_to_dbt(new_project, tmp_path):
    elsewhere, project = new_project(), new_project()
    project.write(
        "profiles.yml",
        {"shop": {"target": "dev", "outputs": {"dev": {"type": "duckdb", "path": "here.duckdb"}}}},
    )
    project.write("models/one.sql", "select 1 as id")
    shutil.rmtree(elsewhere.folder / "dbt_packages")
    places = ["--project-dir", project.folder, "--profiles-dir", project.folder]
    assert elsewhere.dbt("run", "--select", "one", *places).code == 0
    assert "Ingested 2 files" in elsewhere.pillars("ingest", *places).stdout
    assert len([*elsewhere.folder.glob("here.duckdb"), *project.folder.glob("here.duckdb")]) == 1
