"""A real project breaks and is repaired, with its pre-hooks and its tables' comments watched."""

import csv
import io
import re
from types import SimpleNamespace

import pytest

pytestmark = pytest.mark.only("duckdb", "postgres")

DESCRIPTION = "One row per order: it's 100% \\ true.\n\nSecond paragraph 🚀"
OWNER = "O'Neil'; drop table x; --"
HOOKS = {
    "revenue": "ref('orders')",
    "tolerant": "ref('orders'), fail_on='stale'",
    "events": "source('raw', 'feed')",
    "legacy": "source('raw', 'retired')",
}
COMMENTS = {
    "duckdb": """
        select table_name as name, comment from duckdb_tables() where schema_name = '{0}'
        union all select view_name, comment from duckdb_views()
        where schema_name = '{0}' and not internal""",
    "postgres": """
        select relname as name, obj_description(oid, 'pg_class') as comment
        from pg_class where relnamespace = '{0}'::regnamespace""",
}


def write_project(project, note="Kept as a view."):
    for name, arguments in HOOKS.items():
        hook = f"{{{{ pillars.require_healthy({arguments}) }}}}"
        project.write(f"models/{name}.sql", f'{{{{ config(pre_hook="{hook}") }}}} select 1 as id')
    project.write("models/orders.sql", "select id from {{ source('raw', 'feed') }}")
    project.write("models/inline.sql", "{{ config(materialized='ephemeral') }} select 1 as id")
    project.write("seeds/Regions.csv", "id\n1\n")
    aging = {"loaded_at_field": "at_", "freshness": {"error_after": {"count": 1, "period": "day"}}}
    muted = {"meta": {"pillars": {"mute": {"until": "2999-01-01", "reason": "retired"}}}}
    orders = {
        "name": "orders",
        "description": DESCRIPTION,
        "config": {
            "materialized": "table",
            "persist_docs": {"relation": True},
            "meta": {"owner": OWNER, "pillars": {"pipeline_owner": "platform"}},
        },
        "columns": [{"name": "id", "data_tests": ["not_null"]}],
    }
    tables = [{"name": "feed", "config": aging}, {"name": "retired", "config": aging | muted}]
    project.write(
        "models/schema.yml",
        {
            "sources": [{"name": "raw", "schema": project.database.schema, "tables": tables}],
            "models": [
                orders,
                {"name": "tolerant", "description": note},
                {"name": "legacy", "columns": orders["columns"]},
            ],
            "seeds": [{"name": "Regions", "description": "Where we sell."}],
        },
    )


@pytest.fixture(scope="module")
def story(new_project):
    project = new_project()
    database = project.database
    write_project(project)
    columns = {"id": "integer", "at_": "timestamp"}
    for name in ("feed", "retired"):
        database.create_table(name, columns, [(1, "2024-03-01 00:00:00")])

    def dbt(*arguments):
        run = project.dbt(*arguments)
        ingested = project.pillars("ingest")
        assert ingested.code == 0, run.output + ingested.output
        return run

    def publish(*options):
        done = project.pillars("publish", *options)
        assert done.code == 0, done.output
        rows = database.query(COMMENTS[database.kind].format(database.schema))
        comments = {row["name"].lower(): row["comment"] for row in rows}
        return SimpleNamespace(said=done.stdout.split("\n")[-2], comments=comments)

    story = SimpleNamespace(project=project, without_views=project.pillars("gate"))
    story.first = dbt("build")
    story.rehearsed = publish("--dry-run")
    database.query(f"comment on view {database.schema}.legacy is 'Ask before dropping.'")
    story.published = publish()
    story.repeated = publish()

    database.insert("feed", columns, [(None, "2024-03-01 00:00:00")])
    write_project(project, note="Reworded.")
    renamed = {"name": "renamed", "columns": [{"name": "gone", "data_tests": ["not_null"]}]}
    source = {"name": "old", "schema": database.schema, "tables": [renamed]}
    database.create_table("renamed", columns)
    project.write("models/old.yml", {"sources": [source]})
    dbt("build", "--select", "orders", "source:old")
    dbt("source", "freshness")
    story.suspended = publish("--sources")
    project.write(
        "models/misused.sql",
        """{{ config(pre_hook="{{ pillars.require_healthy('a') }}") }} select 1""",
    )
    hook = "{{ pillars.require_healthy(source('old', 'renamed')) }}"
    project.write("models/careful.sql", f'{{{{ config(pre_hook="{hook}") }}}} select 1')
    story.untested = dbt("run", "--exclude", "package:pillars")
    story.status = {row["asset_name"]: row for row in project.view("pillars_asset_status")}
    story.unrouted = project.pillars("alert", "--dry-run")
    story.csv = project.pillars("status", "feed", "--format", "csv")
    story.gate = project.pillars("gate", "renamed", "legacy")
    story.empty = project.dbt("run", "--empty", "--select", "events")

    database.query(f"delete from {database.schema}.feed where id is null")
    story.repaired = dbt("build", "--select", "orders+", "events")
    story.restored = publish()
    return story


def test_the_gate_says_how_history_begins(story):
    assert story.without_views.code == 2
    assert "then `pillars ingest`" in story.without_views.stderr


def test_a_first_build_goes_ahead_and_says_that_it_was_unchecked(story):
    assert story.first.code == 0, story.first.output
    assert "orders has no recorded verdict, so revenue is built unchecked" in story.first.output


def test_the_hook_stops_on_a_blocked_input_even_when_it_was_just_rebuilt(story):
    assert story.untested["orders"].status == "success"
    assert story.untested["revenue"].status == "error"
    assert "model.shop.orders is blocked (quality)" in story.untested["revenue"].message
    assert "not_null on id" in story.untested["revenue"].message


def test_the_hook_stops_on_a_stale_source_until_it_is_measured_again(story):
    for run in (story.untested, story.repaired):
        assert "source.shop.raw.feed is stale (freshness)" in run["events"].message


def test_a_check_that_cannot_run_stops_the_hook_and_the_gate_and_an_outdated_pass_neither(story):
    assert "source.shop.old.renamed is errored (quality)" in story.untested["careful"].message
    assert story.gate.stdout.startswith("FAIL old.renamed: errored")
    assert story.gate.stdout.endswith("2 assets checked, 1 failing\n")


def test_a_table_that_was_rebuilt_and_not_tested_is_published_as_uncertified(story):
    assert "certification: uncertified;" in story.restored.comments["legacy"]


def test_the_hook_lets_through_other_states_a_muted_input_and_an_empty_run(story):
    assert story.untested["tolerant"].status == "success"
    assert story.untested["legacy"].status == "success"
    assert story.empty["events"].status == "success"


def test_a_stopped_model_joins_the_incident_of_its_input(story):
    assert story.status["revenue"]["incident_key"] == "quality:model.shop.orders"
    assert story.status["events"]["incident_key"] == "freshness:source.shop.raw.feed"


def test_alerts_can_be_rehearsed_before_there_are_routes(story):
    assert story.unrouted.code == 0, story.unrouted.output
    assert "Quality incident: orders has 1 null in id" in story.unrouted.stdout
    assert "pillars.yml yet" in story.unrouted.stderr


def test_status_as_csv(story):
    [row] = csv.DictReader(io.StringIO(story.csv.stdout))
    assert (row["asset_name"], row["freshness_status"]) == ("raw.feed", "stale")
    assert list(row) == list(story.status["raw.feed"])


def test_a_repair_takes_one_build(story):
    assert story.repaired["revenue"].status == "success", story.repaired["revenue"].message


def test_a_wrong_argument_is_named(story):
    assert "takes one ref() or source()" in story.untested["misused"].message


def test_the_summary_goes_below_the_description(story):
    unchecked = "[Pillars] certification: uncertified; contract: unknown"
    assert story.published.comments == {
        "orders": f"{DESCRIPTION}\n\n[Pillars] certification: certified; contract: certified; "
        f"owner: {OWNER}; pipeline owner: platform",
        "tolerant": f"Kept as a view.\n\n{unchecked}",
        "regions": f"Where we sell.\n\n{unchecked}",
        "legacy": "Ask before dropping.\n\n[Pillars] certification: certified; contract: certified",
        "revenue": unchecked,
        "events": unchecked,
        "feed": None,
        "retired": None,
    }


def test_nothing_is_written_in_a_dry_run_or_without_a_change(story):
    assert story.rehearsed.said == "6 comments to write, 0 unchanged."
    assert story.rehearsed.comments["orders"] == DESCRIPTION
    assert story.repeated.said == "0 comments written, 6 unchanged."


def test_comments_follow_status_and_descriptions(story):
    comments = story.suspended.comments
    assert comments["orders"].startswith(f"{DESCRIPTION}\n\n[Pillars] certification: suspended;")
    assert comments["tolerant"].startswith("Reworded.\n\n[Pillars]")
    assert comments["feed"] == "[Pillars] certification: uncertified; contract: warning"


def test_the_summary_returns_after_a_rebuild(story):
    # Their source is still stale, and trust in a table does not exceed that in its inputs.
    for name in ("orders", "revenue"):
        expected = re.sub(r"contract: \w+", "contract: warning", story.published.comments[name])
        assert story.restored.comments[name] == expected
    assert story.restored.said.endswith("2 tables not found.")


@pytest.mark.only("postgres")
def test_one_refusal_does_not_stop_the_other_comments(story):
    project, database = story.project, story.project.database
    role = f"{database.name}_publisher"
    database.query(
        f"create role {role} in role pg_read_all_data",
        f"alter view main.tolerant owner to {role}",
        "comment on view main.tolerant is null",
        "comment on table main.orders is null",
    )
    outputs = {"dev": database.profile() | {"role": role}}
    project.write("profiles.yml", {"shop": {"target": "dev", "outputs": outputs}})
    done = project.pillars("publish")
    assert done.code == 2
    assert "Could not comment on 1 table, starting with orders" in done.stderr
    assert "1 comment written" in done.stdout


@pytest.mark.only("duckdb")
def test_a_comment_that_cannot_be_read_does_not_stop_the_others(story):
    refuse_one = """
from pillars.history.writers.base import DatabaseError, Writer
def comments(writer, location, name, read=Writer.comments):
    if name == "legacy":
        raise DatabaseError(PermissionError("not yours"))
    return read(writer, location, name)
Writer.comments = comments"""
    done = story.project.pillars("publish", before=refuse_one)
    assert (done.code, "1 table, starting with legacy" in done.stderr) == (2, True), done.output
    assert re.search(r"written, [1-9]\d* unchanged", done.stdout)
