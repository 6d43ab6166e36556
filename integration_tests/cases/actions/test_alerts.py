"""From artifacts to delivered alerts: many assets break, go on failing, and recover together."""

import multiprocessing
import re
import shlex
from datetime import timedelta
from types import SimpleNamespace
from unittest.mock import ANY

import pytest

from harness import receivers
from harness.artifacts import Artifacts, freshness, result
from harness.project import REPOSITORY
from pillars.text.clock import now

pytestmark = pytest.mark.only("duckdb", "postgres")

MARKUP = "<!channel> <b>O'Neil</b> \\ {{ x }} %s 🚀"
MARTS = [f"mart_{number:02}" for number in range(60)]
FINANCE = {"owner": "finance"}


class Shop:
    def __init__(self, project, everyone, finance):
        self.project, self.everyone, self.finance = project, everyone, finance
        self.runs = runs = Artifacts(project.folder / "runs", schema=project.database.schema)
        feed = runs.source("raw.feed", meta={"owner": MARKUP})
        marts = [runs.model(name, feed) for name in MARTS]
        runs.exposure("board", marts[0])
        orders, notes = (runs.model(name, meta=FINANCE) for name in ("orders", "notes"))
        both = runs.model("both")
        self.mute = {"until": "2999-01-01", "reason": "moving"}
        moving = runs.model("moving", meta={"pillars": {"mute": self.mute}})
        function = runs.model("to_euros", kind="function", materialized="function")
        runs.model("prices", function)
        daily = {"pillars": {"run_every": "1 day"}}
        self.forgotten = [
            runs.model("nightly", meta=daily),
            runs.model("weekly", meta=daily | FINANCE),
        ]
        self.freshness_checks = [runs.test("pillars.freshness", to) for to in (feed, both)]
        self.unique_notes = runs.test("unique", notes, column_name="id")
        stale = freshness(now() - timedelta(days=3), 25, "fail")
        self.failures = {
            **dict.fromkeys(self.freshness_checks, stale),
            **{runs.test("unique", to, column_name="id"): "fail" for to in (orders, both, moving)},
            runs.test("not_null", notes, column_name="text", severity="warn"): "warn",
            runs.model("grants", meta=FINANCE): result("error", "permission denied"),
            function: result("error", "Database Error: type euro does not exist"),
        }
        routes = [{"webhook_env": "EVERYONE"}, {"webhook_env": "FINANCE", "owner": "finance"}]
        project.write("pillars.yml", {"routes": routes})

    def succeed(self, at):
        self.runs.build(at, dict.fromkeys(self.freshness_checks, freshness(at, sla_hours=25)))

    def fail(self, minutes_ago, more=None):
        scheduled = set(self.runs.nodes) - set(self.forgotten)
        at = now() - timedelta(minutes=minutes_ago)
        self.runs.build(at, self.failures | (more or {}), only=scheduled)

    def pillars(self, *arguments, code=0, **urls):
        """Runs the command, and adds what each route has received from it."""
        servers = {"EVERYONE": self.everyone, "FINANCE": self.finance}
        before = {name: len(server.received) for name, server in servers.items()}
        urls = {name: f"http://{to.address}/SECRET" for name, to in servers.items()} | urls
        done = self.project.pillars(*arguments, env=urls)
        assert done.code == code, done.output
        assert "SECRET" not in done.output
        done.everyone, done.finance = (to.received[before[name] :] for name, to in servers.items())
        return done


def first_failures(shop, story):
    shop.succeed(now() - timedelta(days=3))
    shop.fail(minutes_ago=60)
    shop.runs.ingest(shop.project)
    story.rehearsal = shop.pillars("alert", "--dry-run", FINANCE="")
    shop.everyone.status = 503
    story.refused = shop.pillars("alert", code=2)

    # The second command runs while the first waits for its answer, so it needs DuckDB's file.
    def compete():
        shop.everyone.on_request = lambda: None
        story.meanwhile = shop.pillars("alert")

    shop.everyone.status, shop.everyone.on_request = 200, compete
    story.retried = shop.pillars("alert")
    story.gate = shop.pillars("gate", "exposure:board", "moving", "--format", "markdown", code=1)
    story.status = shop.pillars("status")
    query = re.search(r"```sql\n(.*?)```", (REPOSITORY / "docs/incidents.md").read_text(), re.S)[1]
    query = query.replace("analytics_pillars", shop.project.history_schema)
    story.documented = shop.project.database.query(query)


def further_failures(shop, story):
    """Nine more runs, in which a second check fails and a mute ends. Then dbt dies."""
    shop.mute["until"] = "2024-01-01"
    for minutes_ago in range(50, 41, -1):
        shop.fail(minutes_ago, {shop.unique_notes: result("fail", failures=2)})
    shop.runs.ingest(shop.project)
    shop.project.write("packages.yml", "packages: [")
    shop.pillars("run", "--", "dbt", "build", code=2)

    shop.finance.status = 503
    shop.finance.on_request = lambda: multiprocessing.active_children()[0].terminate()
    story.terminated = shop.pillars("alert", code=143)
    shop.finance.status, shop.finance.on_request = 200, lambda: None
    story.resumed = shop.pillars("alert")

    *command, _ = shlex.split(about("notes", story.everyone)[-1]["commands"]["accept"])
    story.accepted = shop.pillars(*command[1:], MARKUP, "--by=sam")
    story.calm = shop.pillars("gate", "notes")
    story.undone = shop.pillars("accept", "notes", "--undo")
    story.blocked = shop.pillars("gate", "notes", "moving", code=1)


def recovery(shop, story):
    shop.project.database.query(
        f"insert into {shop.project.history_schema}.pillars_stored_alerts"
        " (incident_key, route, event, sent_at)"
        " values ('killed long ago', '*', 'claimed', timestamp '2024-03-09 12:00:00')"
    )
    shop.succeed(now())
    shop.runs.ingest(shop.project)
    story.without_url = shop.pillars("alert", code=2, FINANCE="")
    story.last = shop.pillars("alert")


@pytest.fixture(scope="module")
def story(new_project):
    project = new_project()
    assert project.dbt("run").code == 0
    with receivers.webhook() as everyone, receivers.webhook() as finance:
        shop = Shop(project, everyone, finance)
        story = SimpleNamespace(
            project=project, everyone=everyone.received, finance=finance.received
        )
        for chapter in (first_failures, further_failures, recovery):
            chapter(shop, story)
    return story


def about(name, messages):
    return [message for message in messages if message["asset_name"] == name]


def names(messages):
    return sorted(message["asset_name"] for message in messages)


def test_a_dry_run_sends_nothing(story):
    rehearsal = story.rehearsal
    assert "Would send to FINANCE: Quality incident: orders" in rehearsal.stdout
    assert "FINANCE (the variable is not set)" in rehearsal.stderr
    assert rehearsal.everyone == []


def test_ten_failures_and_a_pass_are_one_alert_and_one_recovery(story):
    opened, resolved = about("orders", story.everyone)
    assert about("orders", story.finance) == [opened, resolved | {"resolved_at": ANY}]
    assert (opened["event"], resolved["event"]) == ("opened", "resolved")
    assert opened["incident_id"] == resolved["incident_id"]
    assert (opened["pillar"], opened["rerun_selection"]) == ("quality", ["orders+"])
    assert (opened["check_name"], opened["check_label"]) == ("unique_orders_id", "unique on id")


def test_a_stale_source_that_skips_sixty_models_is_one_alert(story):
    opened, resolved = about("raw.feed", story.everyone)
    assert opened["title"] == "Freshness incident: raw.feed is stale, affecting 60 other assets"
    assert [asset["asset_name"] for asset in opened["affected_assets"]] == MARTS
    assert (opened["owner"], opened["affected_exposures"]) == (MARKUP, ["board"])
    assert resolved["owner"] == MARKUP
    assert f"Also affected (60): {', '.join(MARTS)}\n" in story.rehearsal.stdout
    assert story.gate.stdout.startswith("### Gate failed: 3 assets checked, 2 failing, 1 muted")


def test_only_the_route_that_failed_is_tried_again_and_never_twice_at_once(story):
    assert "Could not send to EVERYONE (the server answered 503)" in story.refused.stderr
    assert names(story.refused.finance) == ["grants", "notes", "orders", "weekly"]
    assert about("grants", story.refused.finance)[0]["error_class"] == "permissions"
    assert "Another `pillars alert` is sending" in story.meanwhile.stdout
    assert (len(story.retried.everyone), story.retried.finance) == (8, [])


def test_a_killed_sender_holds_nobody_up_and_a_missing_url_stops_only_its_route(story):
    assert "FINANCE (the variable is not set)" in story.without_url.stderr
    assert story.without_url.everyone and not story.without_url.finance
    assert story.last.finance and not story.last.everyone
    assert "SECRET" not in str(story.project.view("pillars_stored_alerts"))


def test_sigterm_records_what_was_sent_and_releases_the_claim(story):
    assert story.terminated.finance == []
    assert names(story.terminated.everyone + story.resumed.everyone) == ["dbt", "moving", "notes"]
    assert names(story.resumed.finance) == ["notes"]


def test_a_standing_warning_hides_no_new_failure(story):
    labels = [m["check_label"] for m in about("notes", story.everyone) if m["event"] == "opened"]
    assert labels == ["not_null on text", "unique on id"]


def test_a_mute_silences_alerts_and_the_gate_until_it_ends(story):
    assert about("moving", story.retried.everyone) == []
    assert [message["event"] for message in about("moving", story.everyone)] == [
        "opened",
        "resolved",
    ]
    assert "**Muted** `moving`: blocked" in story.gate.stdout
    assert "FAIL moving: blocked" in story.blocked.stdout


def test_one_check_is_accepted_and_that_is_taken_back(story):
    assert story.accepted.stdout.splitlines() == [
        f"Accepted notes (by the user sam): {MARKUP}",
        "  covers notes: unique on id",
        "  leaves notes: not_null on text",
    ]
    assert story.calm.stdout.startswith("Gate passed")
    assert story.undone.stdout == f"Took back the acceptance of notes by sam: {MARKUP}\n"
    assert "FAIL notes: blocked" in story.blocked.stdout


def test_the_command_the_alerts_and_the_documented_query_have_the_same_incidents(story):
    owners = {
        (row["root_cause_asset_name"], row["pillar"]): row["owner"] for row in story.documented
    }
    assert len(owners) == len(story.documented) == 10
    assert "10 open incidents." in story.status.stdout
    assert "10 incidents open." in story.retried.stdout
    told = {(m["asset_name"], m["pillar"]): m["owner"] for m in story.retried.everyone}
    assert told.items() <= owners.items()
    assert {("both", "quality"), ("both", "freshness")} <= set(told)


def test_a_model_that_was_skipped_for_a_function_has_its_error(story):
    [message] = [m for m in story.retried.everyone if "prices+" in m["rerun_selection"]]
    assert "type euro does not exist" in message["detail"]


def test_the_clock_alone_raises_one_alert_for_all_that_dbt_no_longer_runs(story):
    title = "Pipeline incident: nightly and 1 other asset are overdue; dbt may have stopped running"
    assert about("nightly", story.everyone)[0]["title"] == title
    assert about("weekly", story.finance)[0]["title"] == "Pipeline incident: weekly is overdue"


def test_a_crash_of_dbt_is_told_until_a_run_finishes(story):
    assert [message["title"] for message in about("dbt", story.everyone)] == [
        "Pipeline incident: dbt ended without results",
        "Resolved: dbt is running normally again.",
    ]
    assert "dbt build crashed" in story.blocked.stderr


def test_whatever_was_opened_is_resolved_once(story):
    assert "0 incidents open." in story.last.stdout
    for messages in (story.everyone, story.finance):
        opened = [m["incident_id"] for m in messages if m["event"] == "opened"]
        fixed = [m["incident_id"] for m in messages if m["resolution"] == "fixed"]
        assert sorted(set(opened)) == sorted(opened) == sorted(fixed)
        assert len(messages) == 2 * len(opened)
