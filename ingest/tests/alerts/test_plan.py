"""What a route hears as the views' incidents change from one `pillars alert` to the next."""

from datetime import timedelta
from functools import cache

import duckdb
import pytest

from harness.status_rows import NOON, broken, incident, situation, skipped, well
from pillars.alerts import ledger
from pillars.alerts.plan import plan_route
from pillars.alerts.routes import Route
from pillars.dbt.connection import OpenFile
from pillars.dbt.options import DbtOptions
from pillars.history import History, layout
from pillars.history.location import Location
from pillars.history.writers.duckdb import DuckDBWriter

LATER = NOON + timedelta(days=1)


class Listener:
    def __init__(self, **filters):
        self.route = Route("CHAT", False, ({key: {value} for key, value in filters.items()},))
        self.messages = []
        self.seen = {}
        self.readings_of_the_past = 0
        file = OpenFile(duckdb.connect(), "history.duckdb", "memory")
        self.history = History(DuckDBWriter(file, file), Location("memory", "main"), DbtOptions())
        self.history.prepare_tables()

    def hears(self, *incidents, ended="fixed", assets=None, **more):
        """`ended` has the resolution of those that ended, or the id that they merged into."""
        self.seen |= {row["incident_id"]: row for row in incidents}
        if assets is None:
            assets = [well(row["root_cause_asset_name"]) for row in self.seen.values()]

        def past():
            self.readings_of_the_past += 1
            rows = {}
            for key, row in self.seen.items():
                how = ended.get(row["root_cause_asset_name"]) if isinstance(ended, dict) else ended
                if how and row not in incidents:
                    rows[key] = {
                        "resolution": "merged" if how in self.seen else how,
                        "merged_into": how if how in self.seen else None,
                        "unrepaired_periods": "2024-03-01" if how == "unrepaired" else None,
                    }
            return rows

        now = situation(*incidents, assets=assets, endings=cache(past), **more)
        plan = plan_route(self.route, now, ledger.read(self.history)["CHAT"])
        entries = [ledger.delivered("CHAT", message) for message in plan.messages]
        self.history.append(layout.ALERTS, [*ledger.silent_changes(plan), *entries])
        self.messages += plan.messages
        return [message.title for message in plan.messages]


@pytest.fixture
def route():
    return Listener()


def alone(name, pillar, state, since=NOON, **columns):
    return incident(broken(name, pillar, state, since), **columns)


def overdue(*names, since=NOON):
    return [alone(name, "pipeline", "overdue", since, shared_cause="overdue") for name in names]


def test_an_id_that_comes_back_is_not_used_again(route):
    slow = alone("orders", "pipeline", "degraded")
    for incidents in ([slow], [slow], [], [], [slow], [slow], []):
        route.hears(*incidents)
    assert [message.event for message in route.messages] == ["opened", "resolved"] * 2
    ids = [message.incident_id for message in route.messages]
    assert slow["incident_id"] == ids[0] == ids[1] != ids[2] == ids[3]


def test_history_is_read_only_when_something_has_ended(route):
    for _ in range(3):
        route.hears(alone("orders", "quality", "failed"))
    assert route.readings_of_the_past == 0
    route.hears()
    route.hears()
    assert route.readings_of_the_past == 1


def test_an_incident_that_was_merged_ends_with_the_one_that_it_joined(route):
    stale, failed = alone("orders", "freshness", "stale"), alone("staging", "pipeline", "failed")
    route.hears(stale)
    merged = {"orders": failed["incident_id"]}
    assert route.hears(failed, ended=merged) == ["Pipeline incident: staging failed"]
    assert route.hears(ended=merged | {"staging": "accepted"}) == [
        "Closed: orders was accepted, so this no longer counts (freshness).",
        "Closed: staging was accepted, so this no longer counts (pipeline).",
    ]


def test_a_forecast_that_was_withdrawn_is_closed(route):
    late, accepted = overdue("a")[0], alone("b", "freshness", "stale")
    route.hears(late, accepted)
    assert route.hears(ended=None, accepted=lambda: {accepted["incident_id"]}) == [
        "Resolved: a is running normally again.",
        "Closed: b was accepted, so this no longer counts (freshness).",
    ]


def test_the_same_faults_under_another_id_are_not_told_again(route):
    failing = alone("orders", "quality", "failed")
    route.hears(failing)
    assert route.hears(failing | {"incident_id": "after a late file"}, ended=None) == []


def test_each_piece_of_news_is_told_once(route):
    for revision in (0, 0, 1, 1, 3, 2):
        route.hears(alone("orders", "quality", "warning", revision=revision))
    assert [message.event for message in route.messages] == ["opened", "escalated", "escalated"]


@pytest.mark.parametrize(
    ("resolution", "title", "tone"),
    [
        ("fixed", "Resolved: orders passes {} again.", "success"),
        (
            "unrepaired",
            "Closed: orders was not repaired, but its bad period is too old to count ({}).",
            "info",
        ),
        (
            "new_normal",
            "Closed: orders has a new normal, which its check has learned ({}).",
            "info",
        ),
        ("accepted", "Closed: orders was accepted, so this no longer counts ({}).", "info"),
        (
            "removed",
            "Closed: orders is no longer checked for this, so it may still be wrong ({}).",
            "info",
        ),
    ],
)
def test_only_a_fix_is_called_a_recovery(route, resolution, title, tone):
    route.hears(alone("orders", "quality", "failed", check_name="x_1", check_label="unique on id"))
    assert route.hears(ended=resolution) == [title.format("unique on id")]
    ending = route.messages[-1]
    assert (ending.event, ending.document["resolution"], ending.tone) == (
        "resolved",
        resolution,
        tone,
    )
    assert ("Still bad: 2024-03-01" in ending.lines()) == (resolution == "unrepaired")


def test_rows_that_came_late_leave_nothing_to_repair(route):
    route.hears(alone("charges", "freshness", "delayed", test_name="pillars.late_arrivals"))
    assert route.hears(ended="unrepaired") == [
        "Closed: charges has no more late rows. There is nothing to do."
    ]
    assert not any(line.startswith("Still bad") for line in route.messages[-1].lines())


def test_the_removal_of_an_asset(route):
    route.hears(alone("orders", "pipeline", "failed"))
    assert route.hears(ended="removed", assets=[]) == ["Closed: orders was removed."]


def test_a_warning_that_turns_into_an_error_is_told_once_more(route):
    pager = Listener(severity="error")
    for state in ("delayed", "stale", "stale", "delayed", "stale"):
        route.hears(alone("orders", "freshness", state))
        pager.hears(alone("orders", "freshness", state))
    assert [message.event for message in route.messages] == ["opened", "escalated"]
    assert [message.event for message in pager.messages] == ["opened"]
    assert len({message.incident_id for message in route.messages}) == 1


def test_a_standing_warning_hides_no_new_fault(route):
    warning = alone("orders", "quality", "warning")
    route.hears(warning)
    assert route.hears(warning, alone("orders", "quality", "failed", LATER)) == [
        "Quality incident: orders failed"
    ]


@pytest.mark.parametrize("sql", ["select * from `raw`", "select * from raw where " + "x" * 1000])
def test_sql_that_would_not_run_from_a_chat_is_only_in_the_json(route, sql):
    route.hears(incident(broken("raw", "quality", "failed"), failing_rows=sql))
    assert not [line for line in route.messages[0].lines() if line.startswith("Rows to check")]
    assert route.messages[0].document["commands"]["failing_rows"] == sql


def test_a_message_is_enough_to_act_on(route):
    source = broken("shop.raw", "quality", "failed", resource_type="source")
    check = {"check_name": "source_unique_x", "check_label": "unique on id", "test_name": "unique"}
    check["failing_rows"] = "select * from raw where id is null"
    row = incident(source, skipped("orders", source), affected_exposures="board", **check)
    assert route.hears(row, report_url="https://example.com/report.html?key=SIGNED") == [
        "Quality incident: shop.raw failed, affecting 1 other asset"
    ]
    assert route.messages[0].lines()[3:] == [
        "Rerun: dbt build --select source:shop.raw+",
        "Rows to check: select * from raw where id is null",
        "Why: pillars why shop.raw",
        "Acknowledge: pillars ack shop.raw",
        "Accept: pillars accept shop.raw --check 'unique on id' --reason 'why it is expected'",
        "Report: https://example.com/report.html?key=SIGNED#asset=source.shop.shop.raw",
        "Exposures: board",
        "Also affected (1): orders",
    ]
    assert "SIGNED" not in str(route.history.rows(f"select * from {layout.ALERTS}"))


def test_an_exposures_owner_is_first_told_which_days_to_use():
    owners = {"a": "sales", "b": "sales", "c": "sales", "board": "Finance", "elsewhere": "finance"}
    rows = [
        {"exposure_name": name, "owner": owner, "answer": "Do not use 8 March."}
        for name, owner in owners.items()
    ]
    failed = incident(broken("raw", "quality", "failed"), affected_exposures="a, b, board, c")
    for route, told in ((Listener(owner="finance"), ["board"]), (Listener(), ["a", "b", "c"])):
        route.hears(failed, exposures=rows, answers=lambda: rows)
        route.hears()
        opened, resolved = route.messages
        begins = [f"Exposure {name}: Do not use 8 March." for name in told]
        assert opened.lines()[: len(told) + 1] == [*begins, "Project: shop"]
        assert resolved.lines()[0] == "Project: shop"


def test_a_failure_says_what_has_gone_stale_behind_it(route):
    route.hears(
        incident(broken("staging", "pipeline", "failed"), broken("a", "freshness", "stale"))
    )
    assert route.messages[0].document["detail"].endswith("Now stale: a.")


def test_a_lagging_table_that_fails_for_itself_is_news(route):
    root = broken("staging", "pipeline", "failed")
    route.hears(incident(root, skipped("orders", root)))
    assert route.hears(alone("orders", "pipeline", "failed")) == [
        "Resolved: staging is running normally again.",
        "Pipeline incident: orders failed",
    ]


def test_muting_holds_messages_until_it_ends(route):
    assert route.hears(alone("orders", "pipeline", "failed", is_muted=True)) == []
    assert route.hears(alone("orders", "pipeline", "failed")) == [
        "Pipeline incident: orders failed"
    ]
    assert route.hears(assets=[well("orders", is_muted=True)]) == []
    assert route.hears() == ["Resolved: orders is running normally again."]


def test_an_outage_is_one_message_and_an_abandoned_model_hides_no_later_one(route):
    assert route.hears(*overdue("a", "b", "old")) == [
        "Pipeline incident: a and 2 other assets are overdue; dbt may have stopped running"
    ]
    assert route.hears(*overdue("old")) == []
    assert route.hears(*overdue("old"), *overdue("a", "b", since=LATER)) == [
        "Pipeline incident: a and 1 other asset are overdue; dbt may have stopped running"
    ]
    assert route.hears(ended={"a": "removed", "b": "fixed", "old": "fixed"}) == [
        "Resolved: a and 2 other assets are running normally again.",
        "Resolved: a and 1 other asset are running normally again.",
    ]


def test_an_overdue_model_that_then_fails_is_news(route):
    route.hears(*overdue("a", "b"))
    assert route.hears(alone("a", "pipeline", "failed")) == ["Pipeline incident: a failed"]
    assert route.hears(alone("a", "pipeline", "failed")) == []


def test_a_lost_connection_is_one_cause_and_other_errors_are_not(route):
    causes = {"a": "connection", "b": "connection", "c": None, "d": None}
    rows = [alone(name, "pipeline", "failed", shared_cause=to) for name, to in causes.items()]
    assert route.hears(*rows) == [
        "Pipeline incident: a and 1 other asset failed on a database connection",
        "Pipeline incident: c failed",
        "Pipeline incident: d failed",
    ]


def test_long_lists_are_cut_in_text_and_whole_in_json(route):
    root = broken("orders", "pipeline", "failed", pipeline_detail="x" * 200_000)
    route.hears(incident(root, *(skipped(f"m{number:04}", root) for number in range(2000))))
    [message] = route.messages
    assert message.lines()[-1].endswith("m0099 and 1,900 more")
    assert len("".join(message.lines())) < 2500
    assert len(message.document["affected_assets"]) == 2000


def test_a_datasource_that_stays_slow_for_weeks_is_told_once(route):
    slow = incident(
        broken("lake", "pipeline", "degraded", resource_type="datasource"), fault_ids=""
    )
    assert len(route.hears(slow)) == 1
    assert route.hears(slow | {"incident_id": "a week on"}, ended=None) == []
    assert route.hears() == ["Resolved: lake is running normally again."]
