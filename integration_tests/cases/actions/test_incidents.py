"""Four mornings of real checks on real tables, each source with a story of its own.

twice   loads a day twice; four models read it. Next morning that is mended, and a key is null
lost    lacks a day for good; a dashboard reads it through two models
owed    lacks a day; someone acknowledges it, and backfills it when the check no longer looks
storm   lacks two days, which someone accepts. Next morning a column is null
weather changes from Fahrenheit to Celsius
"""

from datetime import datetime, time, timedelta, timezone
from types import SimpleNamespace

import pytest

from harness import receivers

pytestmark = pytest.mark.only("duckdb")  # the rules are Python, and the same on any database

# The views keep the real clock, so the last morning is yesterday's.
FIRST_MORNING = datetime.now(timezone.utc).date() - timedelta(days=6)
COLUMNS = {"day": "date", "region": "varchar", "size": "bigint", "reading": "bigint"}
OWNERS = {"sales": "sales", "refunds": "sales", "stock": "logistics", "visits": "marketing"}
ROUTES = {"everyone": None, "finance": "finance", "board": "board"}


def day(number):
    return FIRST_MORNING + timedelta(days=number)


def rows(*without, reading=lambda number: 68):
    return [
        (day(number), region, size + number % 3, reading(number) + number % 2)
        for number in range(-30, 6)
        if number not in without
        for region, size in (("north", 1000), ("south", 600))
    ]


def check(test, **arguments):
    return {f"pillars.{test}": {"arguments": {"timestamp_column": "day", **arguments}}}


def write_project(project):
    volume, gaps = (
        check("volume_anomalies", row_count_column="size"),
        check("gaps", window="3 days"),
    )
    by_region = check("volume_anomalies", row_count_column="size", partition_by="region")
    filled = {"name": "region", "data_tests": ["not_null"]}
    average = {"name": "reading", "data_tests": [check("metric_anomalies", metrics=["avg"])]}
    tables = {
        "twice": {"data_tests": [by_region, volume], "columns": [filled]},
        "lost": {"data_tests": [gaps]},
        "owed": {"data_tests": [gaps]},
        "storm": {"data_tests": [gaps], "columns": [filled]},
        "weather": {"columns": [average]},
    }
    models = [
        {"name": name, "config": {"meta": {"owner": owner}}, "data_tests": [volume]}
        for name, owner in OWNERS.items()
    ]
    models.append({"name": "ledger", "config": {"meta": {"owner": "finance"}}})
    reads = dict.fromkeys(OWNERS, "source('raw', 'twice')") | {
        "refunds": "ref('sales')",
        "staged": "source('raw', 'lost')",
        "ledger": "ref('staged')",
    }
    for name, parent in reads.items():
        project.write(f"models/{name}.sql", f"select * from {{{{ {parent} }}}}")
    dashboard = {"name": "board_pack", "type": "dashboard", "owner": {"name": "board"}}
    source = {"name": "raw", "schema": project.database.schema}
    project.write(
        "models/schema.yml",
        {
            "sources": [source | {"tables": [{"name": n} | t for n, t in tables.items()]}],
            "models": models,
            "exposures": [dashboard | {"depends_on": ["ref('ledger')"]}],
        },
    )
    routes = [
        {"webhook_env": name.upper()} | ({"owner": owner} if owner else {})
        for name, owner in ROUTES.items()
    ]
    project.write("pillars.yml", {"routes": routes})


@pytest.fixture(scope="module")
def story(new_project):
    project = new_project()
    database = project.database
    write_project(project)
    doubled = [row for row in rows() if row[0] == day(-1)]
    for name, content in {
        "twice": rows() + doubled,
        "lost": rows(-1),
        "owed": rows(-1),
        "storm": rows(-2, -1),
        "weather": rows(reading=lambda number: 68 if number < -1 else 20),
    }.items():
        database.create_table(name, COLUMNS, content)

    def pillars(*arguments, code=0, env=None):
        done = project.pillars(*arguments, env=env)
        assert done.code == code, done.output
        return done.stdout

    def morning(number, *selection):
        """Runs the checks, and returns what each route then hears, by asset."""
        as_of = datetime.combine(day(number), time(6))
        story.tested = project.dbt(
            "test", "--select", *selection or ["package:shop"], pillars_as_of=as_of
        )
        pillars("ingest")
        with receivers.webhook() as server:
            pillars("alert", env={to.upper(): f"http://{server.address}/{to}" for to in ROUTES})
        heard = {route: {} for route in ROUTES}
        for path, message in zip(server.paths, server.received, strict=True):
            heard[path[1:]].setdefault(message["asset_name"], []).append(message)
        return SimpleNamespace(**heard)

    assert project.dbt("run").code == 0
    story = SimpleNamespace(project=project, pillars=pillars)
    story.first = morning(0)
    story.exposures = project.view("pillars_exposure_status")
    story.acknowledged = pillars("ack", "owed", "--note", "asking the vendor", "--by", "O'Neil")
    story.accepted = pillars("accept", "storm", f"--dates={day(-2)}..{day(-1)}", "--reason=a storm")
    story.calm = project.pillars("gate", "storm")

    database.query(f"delete from {database.schema}.twice where day = date '{day(-1)}'")
    database.insert("twice", COLUMNS, [*doubled, (day(-200), None, 1, 1)])
    database.insert("storm", COLUMNS, [(day(0), None, 1, 1)])
    story.second = morning(1)
    story.third = morning(4, "source:raw.lost", "source:raw.owed", "source:raw.weather")
    story.learned = next(row for name, row in story.tested.results.items() if "weather" in name)
    pillars("accept", "weather", "--lasting", "--reason", "now in Celsius")
    story.explained = pillars("status", "lost", "owed")
    database.insert("owed", COLUMNS, doubled)
    story.fourth = morning(5, "source:raw.owed")
    return story


def events(messages):
    return [(message["event"], message["resolution"]) for message in messages]


def test_a_day_loaded_twice_is_one_alert_about_the_whole_source(story):
    assert set(story.first.everyone) == {
        f"raw.{name}" for name in ("twice", "lost", "owed", "storm", "weather")
    }
    [message] = story.first.everyone["raw.twice"]
    assert {row["asset_name"]: row["owner"] for row in message["affected_assets"]} == OWNERS
    leading = message["detail"].split(";")[0]
    assert "north" not in leading and "south" not in leading, message["detail"]


def test_a_fix_and_a_new_fault_in_one_run_are_both_told(story):
    fixed, opened = story.second.everyone["raw.twice"]
    assert events([fixed, opened]) == [("resolved", "fixed"), ("opened", None)]
    assert story.first.everyone["raw.twice"][0]["incident_id"] == fixed["incident_id"]
    assert opened["incident_id"] != fixed["incident_id"]
    assert "raw.twice has 1 null in region" in opened["title"]
    assert set(story.second.everyone) == {"raw.twice", "raw.storm"}


def test_a_day_that_nobody_backfills_stands_after_it_has_left_the_window(story):
    assert "raw.lost" not in story.third.everyone
    assert "raw.lost: freshness incident" in story.explained
    assert f"lost has no rows on {day(-1)}" in story.explained


def test_an_acknowledged_gap_stays_open_until_the_backfill(story):
    assert story.acknowledged == "Acknowledged 1 incident of raw.owed (by the user O'Neil).\n"
    assert "raw.owed" not in story.third.everyone
    assert "by O'Neil" in story.explained and "asking the vendor" in story.explained
    assert events(story.fourth.everyone["raw.owed"]) == [("resolved", "fixed")]


def test_a_change_of_unit_stands_though_the_check_has_learned_it(story):
    assert story.learned.status == "pass"
    assert "raw.weather" not in story.third.everyone
    assert events(story.fourth.everyone["raw.weather"]) == [("resolved", "accepted")]


def test_accepted_days_pass_the_gate_and_hide_nothing_else(story):
    assert "covers raw.storm: gaps" in story.accepted
    assert story.calm.code == 0, story.calm.output
    accepted, opened = story.second.everyone["raw.storm"]
    assert events([accepted, opened]) == [("resolved", "accepted"), ("opened", None)]
    assert opened["check_label"] == "not_null on region"


def test_the_owners_of_models_and_dashboards_downstream_hear_of_a_source(story):
    for route in (story.first.finance, story.first.board):
        assert list(route) == ["raw.lost"]
        assert route["raw.lost"][0]["affected_exposures"] == ["board_pack"]
    [exposure] = story.exposures
    assert exposure["incident_ids"] == story.first.board["raw.lost"][0]["incident_id"]
    assert (exposure["owner"], exposure["data_contract_status"]) == ("board", "warning")


def test_an_alert_has_the_sql_that_shows_the_failing_rows(story):
    command = story.second.everyone["raw.storm"][1]["commands"]["failing_rows"]
    assert [row["region"] for row in story.project.database.query(command)] == [None]
