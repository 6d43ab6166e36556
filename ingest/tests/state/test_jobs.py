"""Jobs that crash, lag behind, arrive late or have the wrong time turn nothing green."""

from datetime import timedelta

import pytest

from harness.artifacts import Artifacts, freshness, result
from harness.mornings import Mornings, counts, day
from pillars.dbt.artifacts.runs import crashed_run
from pillars.history.ingestion import Ingestion
from pillars.progress import Progress
from pillars.text.clock import now

pytestmark = pytest.mark.long


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop = Mornings(tmp_path)
    shop.orders, shop.other = shop.model("orders"), shop.model("other")
    shop.unique = shop.test("unique", shop.orders, column_name="id")
    return shop


@pytest.mark.parametrize("selection", ["--select tag:nightly", None])
def test_a_crash_stays_open_until_its_own_job_finishes(shop, selection):
    shop.morning(1)
    crash(shop, 2, selection=selection)
    shop.morning(2, only=[shop.other], hour=9, select=["other"])
    assert shop.endings() == [None]
    shop.morning(3, only=[shop.orders], select=["tag:nightly"])
    assert shop.endings() == ["fixed"]


def crash(shop, number, command="build", selection=None):
    run = crashed_run(command, "killed", {}, day(number, 6), day(number, 7))
    run.marker["selection"] = selection
    Ingestion(shop.pillars.options, Progress()).ingest([], run)


def told(shop, at):
    shop.pillars = shop.at(at)
    shop.pillars.ingest(shop.parse(day(1)))  # which sets the views' clock
    return [(one["event"], one["asset_name"]) for one in shop.alerts()]


def test_a_crash_and_the_deadlines_that_are_missed_for_it_are_one_incident(shop):
    for model in (shop.orders, shop.other):
        shop.nodes[model]["config"]["meta"]["pillars"]["run_every"] = "30 hours"
    age = shop.test("pillars.freshness", shop.orders)
    shop.pillars = shop.at(day(2, 8))
    shop.morning(1, {age: freshness(day(1, 5), 28)})
    crash(shop, 2)
    assert told(shop, day(2, 8)) == [("opened", "dbt")]
    forecast = shop.query("from pillars_stored_incidents order by state_id, valid_from nulls first")
    assert (forecast[-1]["asset_name"], forecast[-1]["affected_assets"]) == ("dbt", "orders, other")
    assert told(shop, day(2, 10)) == told(shop, day(3)) == []
    (incident,) = shop.open_incidents()
    assert incident["affected_assets"] == "orders, other"
    assert shop.status()[shop.other]["root_cause_asset_name"] == "dbt"
    shop.morning(2, {age: freshness(day(1, 5), 28, "fail")}, hour=23, command="test", only=())
    crash(shop, 3)
    assert told(shop, day(3, 8)) == []
    shop.morning(4, {age: freshness(day(4, 5), 28)})
    assert (told(shop, day(4, 8)), shop.endings()) == ([("resolved", "dbt")], ["fixed"])


@pytest.mark.parametrize(
    ("command", "selection", "roots"),
    [
        ("build", "", ["dbt"]),
        ("run", "--select tag:nightly", ["dbt", "other"]),
        ("test", "", ["dbt", "orders", "other"]),
    ],
)
def test_a_crash_explains_only_the_tables_of_its_job(shop, command, selection, roots):
    for model in (shop.orders, shop.other):
        shop.nodes[model]["config"]["meta"]["pillars"]["run_every"] = "30 hours"
    shop.morning(1, only=[shop.orders], select=["tag:nightly"])
    shop.morning(1, only=[shop.other], select=["tag:hourly"], hour=7)
    crash(shop, 2, command, selection)
    assert sorted(row["root_cause_asset_name"] for row in shop.open_incidents()) == roots


def test_a_checkout_that_lacks_a_failing_test_does_not_end_its_failure(shop):
    shop.morning(1, {shop.unique: "fail"})
    del shop.nodes[shop.unique]
    shop.morning(2, only=[shop.other])
    assert shop.contracts(shop.orders) == ["blocked"]
    shop.morning(3)
    assert (shop.contracts(shop.orders), shop.endings()) == (["certified"], ["removed"])


@pytest.mark.parametrize("is_stored_by_it", [False, True])
def test_a_pass_on_a_fast_clock_hides_no_later_failure(shop, monkeypatch, is_stored_by_it):
    ahead = timedelta(minutes=10)
    with monkeypatch.context() as fast:
        if is_stored_by_it:
            fast.setattr("pillars.history.loading.now", lambda: now() + 2 * ahead)
        shop.pillars.ingest(shop.build(now() + ahead))
    failure = {shop.unique: result("fail", seconds=0)}
    shop.pillars.ingest(shop.build(now(), failure, only=(), command="test"))
    assert shop.contracts(shop.orders) == ["blocked"]


@pytest.mark.parametrize("kind", ["rule", "run", "period"])
def test_an_earlier_run_with_the_same_failure_changes_no_id_or_acknowledgement(shop, kind):
    volume = shop.test("pillars.volume_anomalies", shop.orders, severity="warn")
    failure = {"rule": {shop.unique: "fail"}, "run": {shop.orders: "error"}}
    failure = failure.get(kind, {volume: counts(3, {2: 0})})
    shop.morning(1)
    shop.morning(3, failure, hour=9)
    shop.pillars.ack("orders", by="ana")
    (told,) = shop.alerts()
    shop.morning(3, failure)
    (incident,) = shop.open_incidents()
    assert (incident["incident_id"], incident["acknowledged_by"]) == (told["incident_id"], "ana")
    assert incident["opened_at"] < day(3, 7) and shop.alerts() == []


@pytest.mark.parametrize("name", ["sales", "orders.v1"])
def test_a_model_that_is_renamed_and_keeps_its_table_keeps_its_past(shop, name):
    known = shop.test("accepted_values", shop.orders, column_name="status")
    failures = dict.fromkeys([shop.unique, known], result("fail", failures=2))
    shop.morning(1, failures)
    shop.pillars.accept("orders", check="accepted_values", reason="old codes")
    (told,) = shop.alerts()
    shop.nodes = {key: node for key, node in shop.nodes.items() if "orders" not in key}
    renamed = shop.model(name)
    shop.nodes[renamed]["alias"] = "orders"
    tests = [("unique", "id"), ("accepted_values", "status")]
    failures = {shop.test(t, renamed, column_name=c): result("fail", failures=2) for t, c in tests}
    shop.morning(2, failures)
    (incident,) = shop.open_incidents()
    assert (incident["incident_id"], incident["root_cause_asset_name"]) == (
        told["incident_id"],
        name,
    )
    assert shop.status()[renamed]["failed_checks_count"] == 1 and shop.alerts() == []


def test_printed_commands_work_as_pasted_from_anywhere(shop, tmp_path_factory, monkeypatch):
    shop.morning(1, {shop.unique: "fail"})
    (told,) = shop.alerts()
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    shop.paste(told["commands"]["acknowledge"])
    assert shop.open_incidents()[0]["acknowledged_at"]
    shop.paste(told["commands"]["accept"])
    assert shop.endings() == ["accepted"]


def test_a_model_that_is_renamed_into_a_new_table_keeps_its_schedule(shop):
    feed = shop.source("raw.feed")
    old = Artifacts.model(shop, "sales", feed)
    for number in (1, 2, 3):
        shop.morning(number)
    del shop.nodes[old]
    renamed, unrelated = Artifacts.model(shop, "revenue", feed), Artifacts.model(shop, "new")
    shop.morning(4)
    healths = [shop.status()[key]["pipeline_health"] for key in (renamed, unrelated)]
    assert healths == ["overdue", "healthy"]
