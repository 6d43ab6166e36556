"""Stored state is a cache: whatever happens to it, status is as it was."""

import shutil
import time

import pytest

from harness.artifacts import result
from harness.mornings import Mornings, counts, day
from pillars.history import layout
from pillars.history.states.checkpoints import OWN_TABLES
from pillars.text.clock import now

pytestmark = pytest.mark.long

STATE = (*OWN_TABLES, layout.STATES, layout.ODD_RUNS)
VIEWS = ("asset_status", "open_incidents", "incidents", "checks", "bad_periods")
DAMAGE = {
    "deleted": [f"delete from {table}" for table in STATE],
    "dropped": [f"drop table {table}" for table in STATE],
    "memory cut short": [f"update {layout.MEMORY} set content = left(content, 200)"],
    "rows missing": [f"delete from {layout.ASSET_STATES} where asset_name = 'fact'"],
    "endings missing": [f"delete from {layout.INCIDENTS} where is_final"],
    "other rules": [
        f"update {layout.STATES} set rules_version = 0",
        f"update {layout.ASSET_STATES} set incident_id = null",
    ],
    "restored": [f"create or replace table {table} as from old_{table}" for table in STATE],
}


@pytest.fixture(scope="module", params=["whole", "pruned"])
def original(request, tmp_path_factory):
    """An incremental model still holds a bad day of long ago, and a failure is acknowledged."""
    folder = tmp_path_factory.mktemp("original")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return live(Mornings(folder), is_pruned=request.param == "pruned")


def live(shop, is_pruned):
    feed = shop.source("raw.feed")
    volume = shop.test("pillars.volume_anomalies", feed, severity="warn")
    shop.model("fact", feed, materialized="incremental")
    flaky, broken = shop.model("flaky"), shop.model("broken")
    unique = shop.test("unique", broken)
    for number in (1, 2, 3, 50, 51, 52):
        results = {volume: counts(number, {1: 300} if number == 2 else {})}
        results[unique] = result("fail", failures=2) if number > 1 else "pass"
        shop.morning(number, results | {flaky: "error" if number == 50 else "success"})
        if number == 3:
            shop.pillars.ack("broken", by="ana")
            shop.query(";".join(f"create table old_{table} as from {table}" for table in STATE))
    if is_pruned:
        assert shop.pillars.prune("30 days").results
    assert len(shop.alerts()) == 2
    shop.results = results
    return shop


@pytest.fixture
def shop(original, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop = Mornings(tmp_path)
    shop.nodes = original.nodes
    shutil.copy(original.file, shop.file)
    return shop


def views(shop):
    rows = {view: shop.query(f"from pillars_{view} order by all") for view in VIEWS}
    ticking = {"duration_minutes": 0, "age_minutes": 0}
    return {view: [row | ticking for row in rows[view]] for view in rows}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_state_is_worked_out_again(original, shop, damage, capsys):
    shop.query(";".join(DAMAGE[damage]))
    if damage == "memory cut short":  # it is read only when there is news
        shop.pillars.ingest(shop.parse(day(53)))
    assert shop.alerts() == []
    assert views(shop) == views(original)
    assert "missing" not in capsys.readouterr().err


@pytest.mark.parametrize("has_state", [True, False])
def test_missing_facts_are_told_of_and_end_nothing(original, shop, has_state, capsys):
    if has_state:
        shop.query(f"delete from {layout.LOADS} where finished_at > '{day(52)}'")
    else:
        shop.query(f"delete from {layout.RESULTS} where outcome = 'fail'")
        shop.query(";".join([*DAMAGE["deleted"], f"delete from {layout.BALANCES}"]))
    assert "resolved" not in shop.events()
    assert capsys.readouterr().err.count("Some facts are missing") == 1
    assert "certified" not in shop.contracts("model.shop.fact", "model.shop.broken")
    assert not shop.pillars.gate("broken")
    run = shop.build(now(), original.results)
    time.sleep(2)  # a run that seems to end in the future would be dated before the loss
    shop.pillars.ingest(run)
    assert shop.contracts("model.shop.flaky", "model.shop.broken") == ["certified", "blocked"]
