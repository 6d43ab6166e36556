"""A project that ran an earlier release upgrades in the middle of several incidents."""

from datetime import timedelta

import pytest

from harness import receivers
from harness.project import REPOSITORY
from harness.recorded import Release
from pillars.history import layout
from pillars.text.clock import now

TODAY = now().replace(hour=0, minute=0, second=0, microsecond=0)
BROKEN = {"raw.feed", "raw.events", "typo", "orders", "refunds"}
READ = ("asset_status", "incidents", "checks", "freshness", "pipeline_health", "data_quality")
KEPT = (layout.LOADS, layout.NODES, layout.RESULTS, layout.FINDINGS, "pillars_stored_alerts")


class Shop:
    def __init__(self, project, release, webhook):
        self.project, self.release, self.webhook = project, release, webhook
        self.route = {"HOOK": f"http://{webhook.address}/"}
        project.write("pillars.yml", {"routes": [{"webhook_env": "HOOK"}]})
        project.configure(models={"shop": {"+materialized": "table"}})
        project.write("models/mart.sql", "select * from {{ source('raw', 'feed') }}")

    def install(self, package):
        link = self.project.folder / "dbt_packages" / "pillars"
        link.unlink()
        link.symlink_to(package)

    def old(self, *arguments):
        done = self.release.pillars(self.project.folder, *arguments, **self.route)
        assert done.returncode == 0, done.stdout + done.stderr

    def new(self, *arguments):
        done = self.project.pillars(*arguments, env=self.route)
        assert done.code == 0, done.output

    def load(self, is_sound):
        days = [(TODAY - timedelta(days=age),) for age in range(9) if is_sound or age != 3]
        newest = now() - timedelta(days=0 if is_sound else 3)
        self.project.database.create_table("events", {"day": "timestamp"}, days)
        self.project.database.create_table("feed", {"loaded": "timestamp"}, [(newest,)])
        self.project.write("models/typo.sql", f"select {'1' if is_sound else 'nothing'} as id")
        for model in ("orders", "refunds"):
            self.project.write(f"models/{model}.sql", f"select {1 if is_sound else 9} as id")

    def describe(self, **accepted):
        """Each model has an `accepted_values` test for each of its lists."""
        freshness = {"timestamp_column": "loaded", "sla": "1 day"}
        gaps = {"arguments": {"timestamp_column": "day"}, "config": {"severity": "warn"}}
        tables = [
            {"name": "feed", "data_tests": [{"pillars.freshness": {"arguments": freshness}}]},
            {"name": "events", "data_tests": [{"pillars.gaps": gaps}]},
        ]
        models = [
            {"name": name, "columns": [{"name": "id", "data_tests": list(map(_accepts, lists))}]}
            for name, lists in accepted.items()
        ]
        source = {"name": "raw", "schema": self.project.database.schema, "tables": tables}
        self.project.write("models/schema.yml", {"sources": [source], "models": models})

    def sent(self):
        """The messages since the last call."""
        messages, self.webhook.received = self.webhook.received, []
        return sorted((sent["event"], sent["asset_name"], sent["incident_id"]) for sent in messages)


def _accepts(values):
    return {"accepted_values": {"arguments": {"values": values}}}


@pytest.fixture(scope="module", params=["0.1.0", "0.2.0", "0.3.0"])
def release(request, tmp_path_factory):
    return Release(request.param, tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module")
def shop(new_project, release):
    with receivers.webhook() as webhook:
        shop = Shop(new_project(), release, webhook)
        project = shop.project
        shop.install(release.folder)
        shop.load(is_sound=False)
        shop.describe(orders=[[1], [1, 9]], refunds=[[1]])
        assert project.dbt("build").code == 1
        shop.old("ingest")
        shop.old("alert")
        shop.opened = shop.sent()
        # 0.1 now moves the failing test of refunds to another id, and loses its failure.
        shop.describe(orders=[[1], [1, 9]], refunds=[[1], [1, 9]])
        assert project.dbt("run", "--select", "orders").code == 0
        shop.old("ingest")
        shop.before = {table: project.view(table) for table in KEPT}

        schema = project.history_schema
        project.database.query(
            *(
                f"create view main.own_{view} as select * from {schema}.pillars_{view}"
                for view in READ
            )
        )
        shop.too_early = project.pillars("alert", env=shop.route)
        shop.install(REPOSITORY)
        done = project.dbt("build", "--exclude", "refunds")
        assert done["pillars_asset_status"].status == "success", done.output
        shop.new("ingest")
        shop.new("alert")
        shop.repeated, shop.incidents = shop.sent(), project.view("pillars_open_incidents")
        yield shop


def test_the_new_command_works_before_the_package_is_upgraded(shop, release):
    has_left_views = "an earlier release" in shop.too_early.stderr
    assert (shop.too_early.code, has_left_views) == (0, release.version < "0.3")


def test_the_old_command_refuses_the_new_format(shop):
    for command in ("status", "ingest"):
        done = shop.release.pillars(shop.project.folder, command)
        assert (done.returncode, "has format 3" in done.stderr) == (2, True), done.stderr


@pytest.mark.only(
    "postgres"
)  # DuckDB binds a view anew, and refuses one whose columns have changed
def test_the_users_own_views_stay(shop):
    for view in READ:
        assert shop.project.database.query(f"select * from main.own_{view}")


def test_the_old_internal_views_are_gone(shop):
    rows = shop.project.database.query(
        "select table_name from information_schema.tables"
        f" where table_schema = '{shop.project.history_schema}'"
    )
    models = {file.stem for file in REPOSITORY.glob("models/**/*.sql")}
    assert {row["table_name"] for row in rows} == {*models, *layout.tables(), "pillars_key"}


def test_every_stored_row_is_as_it_was(shop):
    for table, before in shop.before.items():
        assert before, table
        after = [{name: row[name] for name in before[0]} for row in shop.project.view(table)]
        assert [row for row in before if row not in after] == []


def test_open_incidents_keep_their_ids_and_are_not_announced_again(shop):
    assert [(event, name) for event, name, _ in shop.opened] == [
        ("opened", name) for name in sorted(BROKEN)
    ]
    assert shop.repeated == []
    still_open = [
        ("opened", row["root_cause_asset_name"], row["incident_id"]) for row in shop.incidents
    ]
    assert sorted(still_open) == shop.opened


def test_each_ends_once_under_the_id_that_it_was_announced_with(shop):
    shop.load(is_sound=True)
    assert shop.project.dbt("build", "--exclude", "package:pillars").code == 0
    shop.new("ingest")
    shop.new("alert")
    shop.new("alert")
    assert shop.sent() == [("resolved", name, key) for _, name, key in shop.opened]
